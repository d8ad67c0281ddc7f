"""The time, for any part that asks for it."""

from aetherion_core.modelling import Component, Output


class Clock(Component):
    """Every system has one. Read it with `Input("s", source="clock.time_s")`."""

    time_s = Output("s", "As the master counts it", private=True, stored_as="now.time_s")
    elapsed_s = Output("s", "Since the start", private=True, stored_as="now.elapsed_s")
    start_s = Output("s", "The master's start time", private=True, stored_as="clock.start_s")
    substep_s = Output(
        "s", "In after_substep, that sub-step's length", private=True, stored_as="now.substep_s"
    )
