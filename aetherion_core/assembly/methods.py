"""The methods that a component may have, and the rules that each must keep."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

from aetherion_core.assembly.flow import Flow, flow_of, leaves, spread
from aetherion_core.assembly.netlist import Netlist, Part, Word
from aetherion_core.errors import suggestion
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.fields import CONDITION, MEMORY, OUTPUT, PARAMETER, STATE
from aetherion_core.modelling.places import ModelError, Place

EVALUATE, DERIVATIVE, SAMPLE, MEASURE, REST = "evaluate", "derivative", "sample", "measure", "rests_at"
QUESTIONS = (DERIVATIVE, "time_to_event_s", "crossing", "longest_substep_s", "measure_period_s")  # no changes
ACTIONS = (
    "on_event", "on_crossing", "before_step", "after_substep", "adopt", "prepare", "start", SAMPLE, MEASURE,
)  # fmt: skip
_PAIRS = (("time_to_event_s", "on_event"), ("crossing", "on_crossing"), ("measure_period_s", MEASURE))


class Method:
    def __init__(self, netlist: Netlist, part: Part, kind: str) -> None:
        self.part, self.kind, self.place = part, kind, part.sheet.place
        self.function: Any = None
        self.copies: dict[Word, Word] = {}  # for REST: each held state, and what it starts at
        if kind == REST:
            held = (
                w for name in part.of_kind(STATE) if name not in part.integrated for w in part.words(name)
            )
            self.copies = {word: rest for word in held if (rest := netlist.rest_of(word))}
            self.flow = Flow(dict.fromkeys(self.copies.values(), self.place))
            self.flow.writes = {word: frozenset([rest]) for word, rest in self.copies.items()}
        else:
            self.function = inspect.getattr_static(part.component, kind)
            if not isinstance(self.function, Equations):
                self._require_plain()
            self.flow = flow_of(part, self.function)
        self.reads = list(
            dict.fromkeys(map(netlist.root, sorted(self.flow.reads, key=partial(_rank, netlist))))
        )
        self.result_shape = self._result_shape()
        self.results: list[Word] = leaves(self.result_shape) if kind in QUESTIONS else []
        given = zip(self.results, spread(self.result_shape, self.flow.result), strict=False)
        self.sources = {
            word: {netlist.root(source) for source in sources}
            for word, sources in (*self.flow.writes.items(), *given)
        }

    def _require_plain(self) -> None:
        code = getattr(self.function, "__code__", None)
        if code:
            self.place = Place(code.co_filename, code.co_firstlineno)
        if code is None or code.co_argcount != 1:
            raise ModelError(self.place, f"{self.kind} must be a plain method that takes only `self`.")

    def _result_shape(self) -> Any:
        """The words that take what the method returns, nested alike."""
        if self.kind != DERIVATIVE:
            return Word(self.part.name, f"{self.kind}()")
        rates = []
        for name in self.part.integrated:
            field = self.part.fields[name]
            words = [rate_of(word) for word in self.part.words(name)]
            rates.append(tuple(words[:3]) if field.is_attitude else field.nested(words))
        return rates[0] if len(rates) == 1 else tuple(rates)


def _rank(netlist: Netlist, read: Word) -> tuple[Word, ...]:
    """An order that is the same whichever law drives the plant, so that its code is the same too."""
    root = netlist.root(read)
    is_plants_output = netlist.field(root).kind == OUTPUT and not netlist.parts[root.part].is_law
    return (root, read) if is_plants_output else (Word("", ""), read)


def rate_of(state: Word) -> Word:
    return state._replace(field=f"der({state.field})")


def _check_writes(part: Part, method: Method, computed: set[str]) -> None:
    for word, place in method.flow.written_at.items():
        kind, name = part.fields[word.field].kind, word.field
        if method.kind in QUESTIONS:
            raise ModelError(place, f"{method.kind} only returns a value. Set {name} in evaluate or sample.")
        if kind not in (OUTPUT, CONDITION, STATE, MEMORY):
            raise ModelError(
                place, f"the {kind} {name} cannot be set in a method. Use a local name or a State."
            )
        if method.kind == EVALUATE and kind in (STATE, MEMORY):
            cause = "it runs at trial points too. Return a rate from derivative, or set it in sample."
            raise ModelError(place, f"evaluate cannot set the {kind} {name}: {cause}")
        if method.kind != EVALUATE and name in computed:
            raise ModelError(place, f"{name} is set in both evaluate and {method.kind}. Keep to one.")


def _check_outputs(part: Part, methods: dict[str, Method], computed: set[str]) -> None:
    written = {word.field for method in methods.values() for word in method.flow.written_at}
    for name in part.of_kind(OUTPUT, CONDITION):
        if name not in written and "stored_as" not in part.fields[name].options:
            own = (key for key, value in vars(type(part.component)).items() if inspect.isfunction(value))
            hint = "" if methods else suggestion(next(own, "?"), (EVALUATE, SAMPLE))
            place = part.fields[name].place if name in vars(type(part.component)) else part.sheet.place
            raise ModelError(place, f"nothing sets the output {name}. Set it in evaluate or sample.{hint}")
    for word in (word for name in computed for word in part.words(name)):
        flow, name = methods[EVALUATE].flow, word.field + part.fields[word.field].suffix(word.at)
        if word in flow.reads:
            cause = f"{name} is read before it is set. To remember a value, use a State and sample."
            raise ModelError(flow.reads[word], cause)
        if word not in flow.always_writes:
            place = flow.written_at.get(word, methods[EVALUATE].place)
            raise ModelError(place, f"evaluate must set {name} on every path. Give it a value first.")


def _check_set(part: Part, methods: dict[str, Method]) -> None:
    for pair in _PAIRS:
        for kind, other in (pair, pair[::-1]):
            if kind in methods and other not in methods:
                raise ModelError(methods[kind].place, f"a component with {kind} needs {other} too.")
    for method in methods.values():
        if method.kind in QUESTIONS and not method.flow.always_returns:
            raise ModelError(method.place, f"{method.kind} must return a value on every path.")
    if DERIVATIVE in methods and not part.integrated:
        raise ModelError(methods[DERIVATIVE].place, "derivative needs a State to integrate. Declare one.")
    period = part.fields.get("period_s")
    if SAMPLE in methods and (not period or period.kind != PARAMETER or period.options.get("tunable")):
        cause = "a component with sample needs a fixed period: declare `period_s = Parameter('s', 0.02)`."
        raise ModelError(methods[SAMPLE].place, cause)
    changed = {word.field for method in methods.values() for word in method.flow.written_at}
    for name in part.of_kind(STATE):
        options = part.fields[name].options
        if not (name in changed or name in part.integrated or {"rests_at", "stored_as"} & options.keys()):
            cause = f"nothing changes the state {name}. Return its rate from derivative, or set it in sample."
            raise ModelError(part.fields[name].place, cause)


def methods_of(netlist: Netlist, part: Part) -> Iterator[Method]:
    methods = {
        kind: Method(netlist, part, kind) for kind in (EVALUATE, *QUESTIONS, *ACTIONS) if part.has(kind)
    }
    computed = {word.field for word in methods[EVALUATE].flow.written_at} if EVALUATE in methods else set()
    for method in methods.values():
        _check_writes(part, method, computed)
    _check_outputs(part, methods, computed)
    _check_set(part, methods)
    if (rest := Method(netlist, part, REST)).copies:
        yield rest
    yield from methods.values()
