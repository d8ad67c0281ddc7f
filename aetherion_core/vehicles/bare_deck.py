"""Any one deck as a model with no state: its outputs follow its inputs at once."""

from collections.abc import Mapping

from aetherion_core.compiled import Record, compiled
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.lowering import lower
from aetherion_core.daveml.program import Program
from aetherion_core.fmi.ports import Port, input_port, output
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.layout import Layout
from aetherion_core.kernel.vehicle import Storage, Vehicle
from aetherion_core.vehicles.ports import completed

MAX_PORTS = 5000
_STORAGE = Storage(observed=("result",))


def deck_ports(deck: Deck) -> tuple[Port, ...]:
    """The deck's inputs and outputs by varID, with whatever else its check cases set or read."""
    cases = deck.definitions.check_cases
    settable = {*deck.inputs, *(var_id for case in cases for var_id in case.inputs)}
    readable = {
        *deck.outputs,
        *(expected.var_id for case in cases for expected in case.expectations),
    } - settable
    if not readable or len(settable) + len(readable) > MAX_PORTS:
        raise DeckError(
            deck.path, 1, f"an FMU needs at least one output, and takes at most {MAX_PORTS} ports"
        )
    inputs = [v for v in deck.variables.values() if v.var_id in settable]
    outputs = [v for v in deck.variables.values() if v.var_id in readable]
    starts = [min(max(v.initial_value or 0.0, v.minimum), v.maximum) for v in inputs]
    return (
        *(
            input_port(v.var_id, v.units, start, v.description or v.name, stored_as=f"given.v{i}")
            for i, (v, start) in enumerate(zip(inputs, starts, strict=True))
        ),
        *(
            output(v.var_id, v.units, v.description or v.name, stored_as=f"result.v{i}")
            for i, v in enumerate(outputs)
        ),
    )


def bare_deck(ports: tuple[Port, ...], decks: Mapping[str, Binding]) -> Vehicle:
    inputs = [port.name for port in ports if port.is_settable]
    outputs = [port.name for port in ports if not port.is_settable]
    graph = Graph()
    given = {name: graph.input() for name in inputs}
    program = Program(graph, lower(decks["deck"].deck.definitions, graph, given, outputs))
    program.require_compilable(decks["deck"].deck.path)
    slots = Layout(ports, _STORAGE).ports.slot.tolist()
    evaluate = program.in_place(slots[: len(inputs)], slots[len(inputs) :])

    @compiled
    def observe(model: Record, with_loads: bool) -> int:
        evaluate(model.words)
        return OK

    feedthrough = {name: {inputs[used] for used in program.inputs_of(i)} for i, name in enumerate(outputs)}
    return Vehicle(completed(ports, {}, feedthrough), _STORAGE, observe)
