"""The plant's unit: a system's continuous part, with the scheduler and the integrator round it."""

import math
from collections.abc import Callable
from typing import Any

from aetherion_core.assembly.messages import NOW, as_text
from aetherion_core.assembly.methods import DERIVATIVE, MEASURE, Method, rate_of
from aetherion_core.assembly.netlist import Word
from aetherion_core.assembly.rewriter import define
from aetherion_core.assembly.script import Dispatch, Script
from aetherion_core.assembly.trimming import Trim, rests
from aetherion_core.compiled import Record, compiled, inlined, keep, words_of
from aetherion_core.compiler.unit import Entries
from aetherion_core.dynamics import error_control, readings
from aetherion_core.kernel import crossings, scheduler
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.record import (
    FLOW_FRESH,
    HEAD_SLOTS,
    LOADS_FRESH,
    MOTION_FRESH,
    PATH_FRESH,
    STALE,
    STATES_FRESH,
)


@inlined
def _stand_still(model: Record, elapsed_s: float, duration_s: float) -> tuple[int, float, bool]:
    return OK, duration_s, False


@inlined
def never_crosses(model: Record, elapsed_s: float, may_arm: bool) -> tuple[int, int, float]:
    return OK, 0, math.inf


@inlined
def never_reads(model: Record, elapsed_s: float, step_s: float) -> int:
    return OK


@inlined
def _no_handler(model: Record, gives_up: bool) -> int:
    return OK


class Plant:
    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch, self.layout = dispatch, dispatch.rewriter.layout
        self.diagram, self.messages = self.layout.diagram, dispatch.rewriter.messages
        self.trim = Trim(dispatch)

    def _results(self, kind: str) -> list[Word]:
        return [method.results[0] for method in self.diagram.of_kind(kind)]

    def _gathering(self, name: str, words: list[Word]) -> Any:
        script = Script(self.dispatch)
        script.gather("results", words)
        return script.function(name, "words, results")

    def _rate_words(self) -> list[Word]:
        known = {word for method in self.diagram.of_kind(DERIVATIVE) for word in method.results}
        return [rate for rate in map(rate_of, self.diagram.states) if rate in known]

    def _compute_rates(self, script: Script, store: Callable[[int, str], str]) -> None:
        rates, body = self._rate_words(), {word for words in self.diagram.body for word in words}
        # Switches' branches come first. Among the body's arithmetic, they would crowd its registers.
        for step in self.diagram.steps(rates):
            if isinstance(step, Method) and not self.diagram.behind(step.reads) & body:
                script.compute(step.sources)
        first_lone = len(rates) - self.diagram.lone_count
        for indices in (range(first_lone, len(rates)), range(first_lone)):
            script.compute(rates[index] for index in indices)
            script.add(*(store(index, self.layout.text(rates[index])) for index in indices))

    def rates(self) -> Any:
        script = Script(self.dispatch)
        self._compute_rates(script, "results[{}] = {}".format)
        return script.function("rates", "words, results")

    def _one_lane(self) -> Entries:
        """The rates again, for the compiler to give a lane to each stage.

        A law is in another unit, so it cannot have lanes. One that is the same at every stage has run at the
        step's start, and its results stand.
        """
        laws = [
            step
            for step in self.diagram.steps(self._rate_words())
            if isinstance(step, Method) and step.part.is_law
        ]
        followed = self.diagram.behind([word for law in laws for word in law.reads])
        if not self.diagram.states or any(map(self.layout.lanes_of, followed)):
            return {}
        script = Script(self.dispatch)
        script.done.update(laws)
        call = script.bind(keep) + "(words, {}, {})"
        self._compute_rates(script, lambda index, value: call.format(self.layout.slopes_of(index), value))
        return {script.function("aetherion_one_lane", "words", lambda entry: entry): "double*"}

    def _each(self, kind: str) -> Any:
        script = Script(self.dispatch)
        for method in self.diagram.of_kind(kind):
            gates = (n for n, field in method.part.fields.items() if field.options.get("gates") == kind)
            words = [self.layout.text(Word(method.part.name, name)) for name in gates]
            script.indent = ""
            script.add(f"if {' and '.join(words) or True}:")
            script.indent = "    "
            script.run(method)
            script.add(f"words[{HEAD_SLOTS['freshness']}] = {STALE}")
        return script.function(kind, "words")

    def _one_of(self, kind: str, complaint: str) -> Any:
        script = Script(self.dispatch)
        for which, method in enumerate(self.diagram.of_kind(kind)):
            fault = self.messages.add(f"{as_text(str(method.part))} failed at t = {NOW} s: {complaint}")
            script.indent = ""
            script.add(f"if which == {which}:", f"    if gives_up: return {fault}")
            script.indent = "    "
            script.run(method)
        return script.function(kind, "words, which, gives_up", compiled)

    def _longest_substep(self) -> Any:
        script, caps = Script(self.dispatch), self._results("longest_substep_s")
        script.compute(caps)
        script.add(f"result[0] = {script.bind(math.inf)}")
        script.add(*(f"result[0] = min(result[0], {self.layout.text(cap)})" for cap in caps))
        return script.function("longest_substep", "words, result")

    def _time_to_reading(self) -> Any:
        script, sensors = Script(self.dispatch), self.diagram.of_kind(MEASURE)
        script.add(f"result[0] = {script.bind(math.inf)}")
        for sensor, period in zip(sensors, self._results("measure_period_s"), strict=True):
            if self.diagram.acts_at_once(sensor):
                script.compute([period])
                arguments = f"words[{HEAD_SLOTS['now.elapsed_s']}], {self.layout.text(period)}"
                script.add(f"result[0] = min(result[0], {script.bind(readings.time_to_tick_s)}({arguments}))")
        return script.function("time_to_reading", "words, result")

    def _readings(self) -> Any:
        periods = self._results("measure_period_s")
        if not periods:
            return never_reads
        measure = self._one_of(
            MEASURE, f"its period must be 0, or at least {readings.SHORTEST_PERIOD_S:g} s."
        )
        return readings.reader(self._gathering("periods", periods), measure, len(periods))

    def _observe(self) -> Any:
        script, published = Script(self.dispatch), [w for w in self.layout.slots if w in self.layout.signals]
        extra_rates = {rate_of(word) for word in self.diagram.states}
        fields = [
            w for w in published if w.field in self.diagram.netlist.parts[w.part].fields or w in extra_rates
        ]
        for level in (FLOW_FRESH, MOTION_FRESH, LOADS_FRESH, PATH_FRESH, STATES_FRESH):
            words = [
                w
                for w in fields
                if (STATES_FRESH if w in extra_rates else self.diagram.freshness([w])) == level
            ]
            script.add(f"if wanted < {level}: return 0")
            script.compute(words)
            script.publish(words)
        return script.function("observe", "words, wanted", compiled)

    def settle(self) -> Any:
        """Put the continuous states at rest. A crossing that starts below zero waits until it has risen."""
        resting = rests(self.diagram)
        script = Script(self.dispatch, resting)
        script.compute(resting)
        script.copies, script.done = None, set()
        script.compute(self._results("crossing"))
        for which, word in enumerate(self._results("crossing")):
            script.add(f"model.disarmed[{which}] = {self.layout.text(word)} < 0.0")
        script.lines.insert(0, "words = words_of(model)")
        return script.function("aetherion_settle", "model", lambda entry: entry)

    def _adopt(self) -> Any:
        script = Script(self.dispatch)
        for method in self.diagram.of_kind("adopt"):  # from the record, where the caller has changed them
            script.add(
                f"fault = {script.bind(self.dispatch.run_own)}({self.dispatch.numbers[method]}, words)"
            )
        return script.function("aetherion_adopt_states", "words", lambda entry: entry)

    def _integrator(self) -> tuple[scheduler.Integrate, scheduler.OnCrossing]:
        if not self.diagram.states:
            return _stand_still, _no_handler
        rates, values = self.rates(), self._results("crossing")
        lowest = (
            crossings.watcher(self._gathering("crossings", values), len(values)) if values else never_crosses
        )

        read = self._readings()

        @inlined
        def flow(model: Record, from_s: float, for_s: float, is_watching: bool, is_for_good: bool) -> Any:
            return error_control.advance(rates, lowest, read, model, from_s, for_s, is_watching, is_for_good)

        @inlined
        def integrate(model: Record, elapsed_s: float, duration_s: float) -> tuple[int, float, bool]:
            fault, done_s, _, _ = flow(model, elapsed_s, duration_s, False, True)
            return fault, done_s if fault else duration_s, False

        if not values:
            return integrate, _no_handler
        complaint = "its crossing comes again and again, and time does not move on. Give it some hysteresis."
        return crossings.locator(flow, lowest, self._one_of("on_crossing", complaint))

    def entries(self) -> Entries:
        observe, events = self._observe(), self._results("time_to_event_s")
        hooks = scheduler.Hooks(
            self._each("before_step"),
            self._longest_substep(),
            self._each("after_substep"),
            self._gathering("times_to_events", events),
            self._one_of("on_event", "its event is still due after on_event. Move it on there."),
            len(events),
            self._time_to_reading(),
            observe,
        )
        is_inert = not self.diagram.of_kind(DERIVATIVE, "on_event", "before_step", "after_substep")
        advance = scheduler.scheduler(hooks, *self._integrator(), is_inert)

        def entry(name: str, parameters: str, function: Callable[..., int]) -> Any:
            return define(
                name, parameters, [f"return run({parameters})"], {"run": function, "words_of": words_of}
            )

        return {
            self.dispatch.entry(): "int64_t, double*",
            entry("aetherion_trim", "model", self.trim.function): "Record*",
            self.settle(): "Record*",
            entry("aetherion_advance", "model, step_s, purpose", advance): "Record*, double, int64_t",
            entry("aetherion_observe", "words, wanted", observe): "double*, double",
            self._adopt(): "double*",
            **self._one_lane(),
        }
