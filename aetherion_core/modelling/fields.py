"""What a component declares: its inputs, outputs, parameters and states."""

import math
import sys
from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypedDict, Unpack, overload

import numpy as np

from aetherion_core.modelling.places import ModelError, caller

type Text = str | tuple[str, ...]  # for a vector, it may be one for each element
type Shape = int | tuple[int, int]
type Vector = Any  # has NumPy's arithmetic

INPUT, OUTPUT, PARAMETER, STATE, MEMORY, UNKNOWN, CONDITION = (
    "Input", "Output", "Parameter", "State", "Memory", "Unknown", "Condition",
)  # fmt: skip
MOST_IN_A_VECTOR, MOST_IN_MEMORY = 144, 10_000


class Options(TypedDict, total=False):
    name: Text  # of its port. By default part.field
    private: bool  # it is no port
    minimum: float
    maximum: float
    nominal: float  # a typical size, which scales perturbations
    period: float  # of an angle that wraps round
    boolean: bool
    whole: bool
    tunable: bool  # a parameter that may change in flight
    source: Text  # what drives an input that has no wire: a port's name, or part.field
    follows: str  # what an input starts at, if the master leaves it alone
    ignores_default: bool  # while the input still follows, a write of its default changes nothing
    trim: (
        str | float
    )  # what an input or parameter is during the trim: an Unknown, which it then follows, or a number
    rests_at: Field[Any]  # what a state starts at, and is during the trim
    when: Field[Any]  # an Unknown or a Condition counts only while this parameter or state is not 0
    discrete: bool  # a state that `derivative` does not cover
    is_tally: bool  # a state that others drive, but that barely acts back on them, so it is solved on its own
    gates: str  # a state: while it is 0, that method is passed over, and what it reads is not computed
    is_disturbance: bool  # an input that acts from the instant when it is set, even between a law's ticks
    derivative_of: Text  # an output that is the rate of these, which stand for the body's states
    is_cache: bool  # a memory that may be lost when a checkpoint moves to another build
    if_absent: float  # its value from a checkpoint that lacks it, if that is not its default
    stored_as: str  # its name in checkpoints


class Field[Value]:
    kind: ClassVar[str]
    is_attitude: ClassVar[bool] = False
    is_array: ClassVar[bool] = False  # read by index where it lies, and never as a whole

    def __init__(self, unit: Text, shape: Any, default: Any, description: Text, options: Options) -> None:
        self.unit, self.description, self.options, self.place = unit, description, options, caller()
        self.shape: tuple[int, ...] = (shape,) if isinstance(shape, int) else tuple(shape)
        self.size, self.attribute = math.prod(self.shape), ""
        if wrong := options.keys() - Options.__annotations__.keys():
            raise ModelError(self.place, f"{self.kind} has no option {min(wrong)!r}.")
        most = MOST_IN_MEMORY if self.is_array else MOST_IN_A_VECTOR
        if not (0 < self.size <= most and len(self.shape) <= 2):
            raise ModelError(self.place, f"give a vector or a matrix of from 1 to {most:,} numbers.")
        for text in (unit, description, options.get("name", "")):
            if not (isinstance(text, str) or (isinstance(text, tuple) and len(text) == self.size)):
                cause = f"{text!r} must be text. The unit comes first, as in Parameter('s', 0.5)."
                raise ModelError(self.place, cause)
        self.is_boolean = options.get("boolean", isinstance(default, bool))
        self.defaults: list[float | None] = [None] * self.size
        if default is not None:
            try:
                self.defaults = np.broadcast_to(np.array(default, float), self.shape).ravel().tolist()
            except TypeError, ValueError:
                cause = f"the default {default!r} must be a number, or numbers in the field's shape."
                raise ModelError(self.place, cause) from None

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...
    @overload
    def __get__(self, component: object, owner: type) -> Value: ...
    def __get__(self, component: Any, owner: type) -> Any:
        return self if component is None else component._sheet.read(self.attribute, sys._getframe(1))

    def __set__(self, component: Any, value: Value) -> None:
        component._sheet.write(self.attribute, value, sys._getframe(1))

    @property
    def limits(self) -> tuple[float, float]:
        return self.options.get("minimum", -math.inf), self.options.get("maximum", math.inf)

    def suffix(self, index: int) -> str:
        """What follows the field's name in an element's."""
        return f"[{','.join(map(str, np.unravel_index(index, self.shape)))}]" if self.shape else ""

    def nested(self, items: Sequence[Any]) -> Any:
        """An item for each element, as tuples in the field's shape."""
        if len(self.shape) < 2:
            return tuple(items) if self.shape else items[0]
        width = self.shape[1]
        return tuple(tuple(items[first : first + width]) for first in range(0, self.size, width))


def element(text: Text, index: int) -> str:
    return text if isinstance(text, str) else text[index]


def each(template: str, labels: Sequence[str]) -> tuple[str, ...]:
    """A name or a description for each element of a vector."""
    return tuple(template.format(label) for label in labels)


class Input(Field[float]):
    """A value from a wire. With a `default` it may be left unwired, and is then an input of the FMU."""

    kind = INPUT

    def __init__(
        self, unit: str, default: float | None = None, description: str = "", **options: Unpack[Options]
    ) -> None:
        super().__init__(unit, (), default, description, options)


class Output(Field[float]):
    """A result. `evaluate` computes it at every instant; one that `sample` sets is held in between."""

    kind = OUTPUT

    def __init__(self, unit: str, description: str = "", **options: Unpack[Options]) -> None:
        super().__init__(unit, (), 0.0, description, options)


class Parameter(Field[float]):
    """A setting that a master, a scenario or a sweep can change before the run."""

    kind = PARAMETER

    def __init__(self, unit: str, default: float, description: str = "", **options: Unpack[Options]) -> None:
        super().__init__(unit, (), default, description, options)


class State(Field[float]):
    """A value that lasts. It is integrated if the component has a `derivative`, and otherwise held."""

    kind = STATE

    def __init__(
        self, unit: str, start: float = 0.0, description: str = "", **options: Unpack[Options]
    ) -> None:
        super().__init__(unit, (), start, description, options)


class VectorInput(Field[Vector]):
    """Inputs in the shape of a vector or a matrix. Wire them with a list."""

    kind = INPUT

    def __init__(
        self,
        unit: Text,
        shape: Shape,
        default: Any = None,
        description: Text = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(unit, shape, default, description, options)


class VectorOutput(Field[Vector]):
    """Outputs in the shape of a vector or a matrix."""

    kind = OUTPUT

    def __init__(self, unit: Text, shape: Shape, description: Text = "", **options: Unpack[Options]) -> None:
        super().__init__(unit, shape, 0.0, description, options)


class VectorParameter(Field[Vector]):
    """Parameters in the shape of their `default`."""

    kind = PARAMETER

    def __init__(self, unit: Text, default: Any, description: Text = "", **options: Unpack[Options]) -> None:
        super().__init__(unit, np.shape(default), default, description, options)


class ArrayParameter(Field[Vector]):
    """`size` parameters that are read by index, such as a column of a table. They cannot be wired."""

    kind, is_array = PARAMETER, True

    def __init__(
        self, unit: str, size: int, default: Any = 0.0, description: str = "", **options: Unpack[Options]
    ) -> None:
        super().__init__(unit, size, default, description, options)


class VectorState(Field[Vector]):
    """States in the shape of a vector or a matrix."""

    kind = STATE

    def __init__(
        self, unit: Text, shape: Shape, start: Any = 0.0, description: Text = "", **options: Unpack[Options]
    ) -> None:
        super().__init__(unit, shape, start, description, options)


class Attitude(VectorState):
    """A quaternion, whose derivative is given as three body rates."""

    is_attitude = True


class Memory(Field[Vector]):
    """`size` numbers, zero at the start, that are read and set by index: a delay line, say."""

    kind, is_array = MEMORY, True

    def __init__(self, size: int, **options: Unpack[Options]) -> None:
        super().__init__("", size, 0.0, "", options)


class Unknown(Field[float]):
    """A value that the trim finds. There must be as many that count as there are Conditions.

    Args:
        guesses: Where to start. The trim tries the first of every Unknown, then the second, and so on.
        longest_move: The most that one iteration may change it.
        too_low, too_high: The error if the trim ends at a limit. {field} gives one of the part's values.
    """

    kind = UNKNOWN

    def __init__(
        self,
        unit: str,
        guesses: Sequence[float] = (0.0,),
        description: str = "",
        longest_move: float = math.inf,
        too_low: str = "",
        too_high: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(unit, (), 0.0, description, options)
        self.guesses, self.longest_move = tuple(guesses), longest_move
        self.too_low, self.too_high = too_low, too_high


class Condition(Field[float]):
    """A value that `evaluate` computes, and that the trim makes zero."""

    kind = CONDITION

    def __init__(self, unit: str, **options: Unpack[Options]) -> None:
        super().__init__(unit, (), 0.0, "", {**options, "private": True})
