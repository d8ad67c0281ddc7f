"""Gives a unit its function with lanes, and on x86 a second copy of its hot code, for AVX2."""

import re
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from aetherion_core.compiler.lanes import READ, WRITE, widened

# A unit's scalar entry point, what is made of it, and what it reads and writes with. See compiled.py.
SCALAR, WIDE, MOVING, KEEP = (f"aetherion_{name}" for name in ("one_lane", "side_by_side", "moving", "keep"))
HAS_LANES, _HAS_AVX2 = "aetherion_has_lanes", "aetherion_has_avx2"  # the second is in fmi2.c
_HOT_ENTRIES = ("aetherion_advance", "aetherion_observe")
_AVX2 = '"target-features"="+avx2" "tune-cpu"="x86-64-v3"'

_AS_SCALARS = f"""
define double @{MOVING}(ptr %words, i64 %slot, i64 %first) alwaysinline {{
  %place = getelementptr double, ptr %words, i64 %slot
  %value = load double, ptr %place
  ret double %value
}}"""
_AS_LANES = f"""
declare double @{READ}(ptr, i64) nounwind willreturn memory(none)
declare void @{WRITE}(ptr, i64, double) nounwind willreturn memory(inaccessiblemem: write)
define double @{MOVING}(ptr %words, i64 %slot, i64 %first) {{
  %value = call double @{READ}(ptr %words, i64 %first)
  ret double %value
}}
define i64 @{KEEP}(ptr %words, i64 %first, double %value) {{
  call void @{WRITE}(ptr %words, i64 %first, double %value)
  ret i64 0
}}"""
_NO_LANES = f"define i64 @{WIDE}(ptr %words) {{ ret i64 -1 }}"


def _link(module: Any, text: str) -> None:
    part = llvm.parse_assembly(text)
    part.triple, part.data_layout = module.triple, module.data_layout
    module.link_in(part)


def _make_internal(module: Any, *names: str) -> None:
    for function in (f for f in module.functions if f.name in names):
        function.linkage = "internal"


def _wide_text(module: Any, simplify: Callable[[Any], None]) -> str:
    """A module with only the wide function, made from the scalar one with everything inlined."""
    alone = module.clone()
    _link(alone, _AS_LANES)
    for function in (f for f in alone.functions if not f.is_declaration and f.name != SCALAR):
        function.linkage = "internal"
        function.add_function_attribute("alwaysinline")
    simplify(alone)
    simplify(alone)

    def rewritten(found: re.Match[str]) -> str:
        return f"define i64 @{WIDE}(ptr {found[1]}) nounwind noinline {{\n{widened(found[2])}\n}}"

    return re.sub(
        rf"^define [^\n]*@{SCALAR}\(ptr [^\n]*?(%[^ )]+)\)[^\n]*\n(.*?)^}}",
        rewritten,
        str(alone),
        flags=re.M | re.S,
    )


def _complete(module: Any, wide_text: str, has_lanes: bool) -> None:
    _link(module, f"{wide_text}\ndefine i64 @{HAS_LANES}(ptr %words) {{ ret i64 {has_lanes:d} }}")
    _make_internal(module, WIDE, HAS_LANES)


def _dispatcher(entry: Any) -> str:
    arguments = ", ".join(f"{argument.type} %a{place}" for place, argument in enumerate(entry.arguments))
    return f"""
declare i64 @{entry.name}.avx2({arguments})
declare i64 @{entry.name}.baseline({arguments})
define i64 @{entry.name}({arguments}) {{
  %flag = load i32, ptr @{_HAS_AVX2}
  %has = icmp ne i32 %flag, 0
  %chosen = select i1 %has, ptr @{entry.name}.avx2, ptr @{entry.name}.baseline
  %fault = tail call i64 %chosen({arguments})
  ret i64 %fault
}}"""


def _add_avx2_copy(module: Any, wide_text: str) -> None:
    copy, dispatchers = module.clone(), [_dispatcher(module.get_function(name)) for name in _HOT_ENTRIES]
    _complete(copy, wide_text, True)
    _complete(module, _NO_LANES, False)
    _make_internal(copy, *{f.name for f in copy.functions if not f.is_declaration} - {*_HOT_ENTRIES})
    for name in _HOT_ENTRIES:
        copy.get_function(name).name, module.get_function(name).name = f"{name}.avx2", f"{name}.baseline"
    _link(module, re.sub(r"^(define .*) {$", rf"\1 {_AVX2} {{", str(copy), flags=re.M))
    _link(module, "\n".join([f"@{_HAS_AVX2} = external global i32", *dispatchers]))
    _make_internal(module, *(name + end for name in _HOT_ENTRIES for end in (".avx2", ".baseline")))


def simplify_with_lanes(module: Any, simplify: Callable[[Any], None]) -> None:
    """`simplify` is a run of the optimiser that does not vectorise. The copies share it."""
    names = {function.name for function in module.functions}
    wide_text = _wide_text(module, simplify) if {SCALAR, WIDE} <= names else _NO_LANES
    _link(module, _AS_SCALARS)
    _make_internal(module, SCALAR, MOVING)
    simplify(module)
    if WIDE not in names:
        return
    if module.triple.startswith("x86_64"):
        _add_avx2_copy(module, wide_text)
    else:
        _complete(module, wide_text, True)
