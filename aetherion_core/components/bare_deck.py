"""Any one deck as a part with no state: its outputs follow its inputs at once."""

from aetherion_core.components.decks import DeckPart
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.lowering import lower
from aetherion_core.modelling import Input, Output
from aetherion_core.modelling.equations import Equations

MAX_PORTS = 5000


class BareDeck(DeckPart):
    """Its ports are the deck's inputs and outputs by varID, with whatever else its check cases set or read.

    Args:
        deck: Any DAVE-ML deck.
    """

    part_name = "deck"

    def __init__(self, deck: Deck) -> None:
        cases = deck.definitions.check_cases
        settable = {*deck.inputs, *(var_id for case in cases for var_id in case.inputs)}
        readable = {
            *deck.outputs,
            *(wanted.var_id for case in cases for wanted in case.expectations),
        } - settable
        if not readable or len(settable) + len(readable) > MAX_PORTS:
            raise DeckError(
                deck.path, 1, f"an FMU needs at least one output, and takes at most {MAX_PORTS} ports"
            )
        inputs = {
            f"given_{i}": v for i, v in enumerate(v for v in deck.variables.values() if v.var_id in settable)
        }
        outputs = {
            f"result_{i}": v for i, v in enumerate(v for v in deck.variables.values() if v.var_id in readable)
        }
        for number, (field, v) in enumerate(inputs.items()):
            start = min(max(v.initial_value or 0.0, v.minimum), v.maximum)
            meaning = v.description or v.name
            self.declare(
                **{field: Input(v.units, start, meaning, name=v.var_id, stored_as=f"given.v{number}")}
            )
        self.declare(
            **{field: Output(v.units, v.description or v.name, name=v.var_id) for field, v in outputs.items()}
        )

        self.bindings, equations = {"": Binding(deck)}, Equations(self)
        given = {v.var_id: equations.read(field)[0] for field, v in inputs.items()}
        results = lower(deck.definitions, equations.graph, given, [v.var_id for v in outputs.values()])
        self.evaluate = equations.define(
            {field: [node] for field, node in zip(outputs, results, strict=True)}
        )
        equations.program.require_compilable(deck.path)
