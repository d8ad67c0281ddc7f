"""Where the integrator keeps things in an instance's record.

An increment is the states' change from the step's start, in this order:

- coupled: the body's velocity and rates, then components' states that other states drive;
- the body's position and turn. In `states`, the attitude's quaternion takes the turn's place;
- lone: states that no other drives, such as an actuator's. While they all stand still, they are passed over.

The record's shapes give the counts, so the compiler sees them as constants.
"""

from aetherion_core.compiled import LANE_COUNT, Buffer, Fields, Lanes, Record, doubles, inlined, lanes

VELOCITY, RATES, BODY_COUPLED = 0, 3, 6


def fields(coupled: int, lone: int, has_body: bool) -> tuple[Fields, Fields]:
    """The workspace, for which all zeros is valid, and the scratch space."""
    size, lone_rows = coupled + lone + 6 * has_body, max(lone, 1)
    work = [
        *doubles(increments=(size, LANE_COUNT), inverses=(coupled, coupled, LANE_COUNT)),
        *doubles(lone_inverses=(lone_rows, LANE_COUNT)),
        *doubles("factored_s", "contraction", "previous_s", "lone_moves", previous_slope=size),
        # For each lone state: its column of the Jacobian, and then its diagonal term.
        *doubles(lone=(lone_rows, coupled + 1 if lone else 1), jacobian=(coupled, coupled)),
    ]
    scratch = [
        # The stages have the states, the time and the time elapsed.
        *doubles(stages=(size + has_body + 2, LANE_COUNT), slopes=(size, LANE_COUNT)),
        *doubles(parts=(coupled, LANE_COUNT), start=size + has_body, start_slope=size, slope=size),
        *doubles("fault", "per_speed_squared", to_earth=9, real_inverse=(coupled, coupled)),
        ("pair_inverse", "c16", (coupled, coupled)),
    ]
    return work, scratch


@inlined
def counts(model: Record) -> tuple[int, int, int, bool]:
    """Where the position and the lone states start, the size of an increment, and whether there is a body."""
    coupled, size = len(model.work.radau.jacobian), len(model.work.radau.previous_slope)
    has_body = len(model.states) > size
    return coupled, coupled + 6 * has_body, size, has_body


@inlined
def state_of(model: Record, i: int) -> int:
    """The place in `states` of an increment's element, unless that is the turn."""
    _, first_lone, _, has_body = counts(model)
    return i + (has_body and i >= first_lone)


@inlined
def scale_of(model: Record, i: int) -> float:
    """What a component's state is measured against."""
    return max(abs(model.scratch.radau.start[state_of(model, i)]), 1.0)


@inlined
def weight_of(model: Record, i: int) -> float:
    """Of its square in a relative measure: velocity over speed, position over a second's travel, radians."""
    position, first_lone, _, has_body = counts(model)
    if has_body and (i < RATES or position <= i < position + 3):
        return model.scratch.radau.per_speed_squared
    is_angular = has_body and (i < BODY_COUPLED or position <= i < first_lone)
    return 1.0 if is_angular else 1.0 / (scale_of(model, i) * scale_of(model, i))


@inlined
def triple(rows: Buffer, at: int) -> tuple[Lanes, Lanes, Lanes]:
    """A vector at each stage."""
    return lanes(rows[at]), lanes(rows[at + 1]), lanes(rows[at + 2])
