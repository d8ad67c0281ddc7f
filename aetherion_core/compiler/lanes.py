"""Turns a scalar function's LLVM text into one that works on three sets of values, in vector registers.

Only doubles and truth values get lanes. Branches, indices and memory follow the first lane, and any other
lane that would have gone another way is reported, for the caller to redo. So a lane that is not reported has
the scalar code's bits, whatever that code is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

LANES = 3  # a register has four, and the last repeats the third
READ, WRITE = "lane_read", "lane_write"  # (words, first) and (words, first, value)

_NAME = r'%(?:"[^"]*"|[-\w.$]+)'
_VALUE = rf"{_NAME}|[-+\w.]+"
_ARITHMETIC = re.compile(
    r"(fadd|fsub|fmul|fdiv|fneg|fcmp \w+|and|or|xor|freeze)(?: disjoint)? (double|i1) (.*)"
)
_SELECT = re.compile(rf"select i1 ({_VALUE}), (double|i1) ({_VALUE}), \2 ({_VALUE})")
_PHI = re.compile(r"phi (double|i1) (.*)")
_TO_NUMBER = re.compile(rf"([us]itofp)(?: nneg)? i1 ({_VALUE}) to double")
_CALL = re.compile(r"(?:tail )?call [^@]*\b(double|void) @([\w.]+)\((.*)\)")
_ELEMENTWISE = re.compile(r"llvm\.(fabs|sqrt|copysign|floor|ceil|rint|trunc)\.f64")
_METADATA = re.compile(r"(, !\w[\w.]* !\d+)+$| #\d+$")


class _Line(NamedTuple):
    result: str
    body: str  # of an instruction, or the whole of any other line


def _arguments(text: str) -> list[tuple[str, str]]:
    """Each one's type and value."""
    return [(argument.split()[0], re.findall(_VALUE, argument)[-1]) for argument in text.split(", ")]


def _has_lanes(body: str) -> bool:
    """Whether the instruction has a form with lanes."""
    call = _CALL.fullmatch(body)
    if call and call[1] == "double":
        return all(kind == "double" for kind, _ in _arguments(call[3]))
    return any(form.fullmatch(body) for form in (_ARITHMETIC, _SELECT, _PHI, _TO_NUMBER))


class _Widener:
    def __init__(self, lines: list[_Line]) -> None:
        self.lines, self.count = lines, 0
        self.spread: dict[
            str, tuple[str, str]
        ] = {}  # for a value without lanes: its type, and its copy with them
        self.varying = {line.result for line in lines if f"@{READ}(" in line.body}
        widened = [
            (line.result, set(re.findall(_NAME, line.body))) for line in lines if _has_lanes(line.body)
        ]
        size = 0
        while size != (size := len(self.varying)):
            for result, operands in widened:
                if operands & self.varying:
                    self.varying.add(result)
        self.out: list[str] = []

    def new(self, body: str) -> str:
        self.count += 1
        self.out.append(f"%lanes.{self.count} = {body}")
        return f"%lanes.{self.count}"

    def wide(self, kind: str, value: str) -> str:
        if value in self.varying or value in ("poison", "undef"):
            return value
        if not value.startswith("%"):
            return f"splat ({kind} {value})"
        return self.spread.setdefault(value, (kind, f"%spread.{len(self.spread)}"))[1]

    def lane(self, value: str, lane: int) -> str:
        return (
            self.new(f"extractelement <4 x double> {value}, i64 {lane}") if value in self.varying else value
        )

    def gathered(self, values: list[str]) -> str:
        """The instruction that puts one value in each lane."""
        vector = "poison"
        for lane, value in enumerate(values):
            vector = self.new(f"insertelement <4 x double> {vector}, double {value}, i64 {lane}")
        return f"insertelement <4 x double> {vector}, double {values[-1]}, i64 3"

    def report(self, bits: str) -> None:
        known, frozen = self.new("load i4, ptr %astray"), self.new(f"freeze i4 {bits}")
        self.out.append(f"store i4 {self.new(f'or i4 {known}, {frozen}')}, ptr %astray")

    def first_lane(self, kind: str, value: str, is_truncated: bool) -> str:
        """For an instruction that takes one value for all lanes."""
        if kind == "i1":
            bits = self.new(f"bitcast <4 x i1> {value} to i4")
            first = self.new(f"trunc i4 {bits} to i1")
            self.report(self.new(f"xor i4 {bits}, {self.new(f'sext i1 {first} to i4')}"))
            return first
        if is_truncated:  # to an index, so only the whole part must agree
            compared, kind, test = (
                self.new(f"call <4 x double> @llvm.trunc.v4f64(<4 x double> {value})"),
                "double",
                "fcmp une",
            )
        else:
            compared, kind, test = self.new(f"bitcast <4 x double> {value} to <4 x i64>"), "i64", "icmp ne"
        firsts = self.new(
            f"shufflevector <4 x {kind}> {compared}, <4 x {kind}> poison, <4 x i32> zeroinitializer"
        )
        self.report(
            self.new(f"bitcast <4 x i1> {self.new(f'{test} <4 x {kind}> {compared}, {firsts}')} to i4")
        )
        return self.lane(value, 0)

    def place(self, arguments: list[tuple[str, str]]) -> str:
        (_, words), (_, first) = arguments[:2]
        return self.new(f"getelementptr double, ptr {words}, i64 {first}")

    def call(self, function: str, arguments: list[tuple[str, str]]) -> str:
        if function == READ:
            return f"load <4 x double>, ptr {self.place(arguments)}, align 8"
        if _ELEMENTWISE.fullmatch(function):
            wide = ", ".join(f"<4 x double> {self.wide(*argument)}" for argument in arguments)
            return f"call <4 x double> @{function.removesuffix('f64')}v4f64({wide})"
        each = (
            ", ".join(f"double {self.lane(value, lane)}" for _, value in arguments) for lane in range(LANES)
        )
        return self.gathered([self.new(f"call double @{function}({given})") for given in each])

    def with_lanes(self, body: str) -> str:
        if found := _ARITHMETIC.fullmatch(body):
            operands = (self.wide(found[2], value) for value in re.findall(_VALUE, found[3]))
            return f"{found[1]} <4 x {found[2]}> {', '.join(operands)}"
        if found := _SELECT.fullmatch(body):
            test, kind = f"{'<4 x i1>' if found[1] in self.varying else 'i1'} {found[1]}", found[2]
            return f"select {test}, " + ", ".join(
                f"<4 x {kind}> {self.wide(kind, v)}" for v in found.groups()[2:]
            )
        if found := _PHI.fullmatch(body):
            pairs = re.findall(rf"\[ ({_VALUE}), ({_NAME}) \]", found[2])
            return f"phi <4 x {found[1]}> " + ", ".join(
                f"[ {self.wide(found[1], v)}, {block} ]" for v, block in pairs
            )
        if found := _TO_NUMBER.fullmatch(body):
            return f"{found[1]} <4 x i1> {found[2]} to <4 x double>"
        (_, function, arguments), *_ = _CALL.findall(body)
        return self.call(function, _arguments(arguments))

    def without_lanes(self, body: str) -> str:
        def narrowed(found: re.Match[str]) -> str:
            if found[0] not in self.varying:
                return found[0]
            kind = re.findall(r"\b(double|i1)\b", body[: found.start()])[-1]
            return self.first_lane(kind, found[0], body.startswith("fptosi"))

        return re.sub(_NAME, narrowed, body)

    def instructions(self, line: _Line) -> list[str]:
        self.out = []
        if f"@{WRITE}(" in line.body:
            arguments = _arguments(_CALL.findall(line.body)[0][2])
            value, place = self.wide(*arguments[2]), self.place(arguments)
            self.out.append(f"store <4 x double> {value}, ptr {place}, align 8")
        elif line.body.startswith("ret "):
            astray = self.new("load i4, ptr %astray")
            self.out.append(f"ret i64 {self.new(f'zext i4 {astray} to i64')}")
        else:
            body = (
                self.with_lanes(line.body) if line.result in self.varying else self.without_lanes(line.body)
            )
            self.out.append(f"{line.result} = {body}" if line.result else body)
        return self.out

    def text(self) -> Iterator[str]:
        rewritten, waiting = list(map(self.instructions, self.lines)), list[str]()
        has_label = self.lines[0].body.endswith(":")
        rewritten[0][has_label:has_label] = ["%astray = alloca i4", "store i4 0, ptr %astray"]
        for line, instructions in zip(self.lines, rewritten, strict=True):
            if not line.body.startswith("phi "):  # nothing may come between those
                yield from waiting
                waiting = []
            yield from instructions
            if line.result in self.spread:
                kind, name = self.spread[line.result]
                pair = f"<4 x {kind}> {name}.first, <4 x {kind}> poison"
                waiting += [
                    f"{name}.first = insertelement <4 x {kind}> poison, {kind} {line.result}, i64 0",
                    f"{name} = shufflevector {pair}, <4 x i32> zeroinitializer",
                ]


def widened(body: str) -> str:
    """For a function that takes only pointers. It then returns a bit for each lane that went astray."""
    lines = []
    for text in filter(None, (line.partition("  ; ")[0].strip() for line in body.splitlines())):
        found = re.fullmatch(rf"({_NAME}) = (.*)", text)
        result, instruction = found.groups() if found else ("", text)
        lines.append(_Line(result, _METADATA.sub("", _METADATA.sub("", instruction))))
    return "\n".join(_Widener(lines).text())
