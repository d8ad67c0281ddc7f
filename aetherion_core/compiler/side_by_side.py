"""Gives a unit its function with lanes."""

import re
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from aetherion_core.compiler.lanes import READ, WRITE, widened

# A unit's scalar entry point, what is made of it, and fmi2.c's test of the processor. See compiled.py.
SCALAR, WIDE, HAS_LANES = "aetherion_one_lane", "aetherion_side_by_side", "aetherion_has_lanes"
MOVING, KEEP = "aetherion_moving", "aetherion_keep"

_AS_SCALARS = f"""
define double @{MOVING}(ptr %words, i64 %slot, i64 %first, i64 %stride) alwaysinline {{
  %place = getelementptr double, ptr %words, i64 %slot
  %value = load double, ptr %place
  ret double %value
}}"""
_AS_LANES = f"""
declare double @{READ}(ptr, i64, i64) nounwind willreturn memory(none)
declare void @{WRITE}(ptr, i64, i64, double) nounwind willreturn memory(inaccessiblemem: write)
define double @{MOVING}(ptr %words, i64 %slot, i64 %first, i64 %stride) {{
  %value = call double @{READ}(ptr %words, i64 %first, i64 %stride)
  ret double %value
}}
define i64 @{KEEP}(ptr %words, i64 %first, i64 %stride, double %value) {{
  call void @{WRITE}(ptr %words, i64 %first, i64 %stride, double %value)
  ret i64 0
}}"""
_NO_LANES = (
    f"define i64 @{WIDE}(ptr %words) {{ ret i64 7 }}\ndefine i64 @{HAS_LANES}(ptr %words) {{ ret i64 0 }}"
)


def _link(module: Any, text: str) -> None:
    part = llvm.parse_assembly(text)
    part.triple, part.data_layout = module.triple, module.data_layout
    module.link_in(part)


def _wide_text(module: Any, optimise: Callable[[Any], None], attributes: str) -> str:
    """A module with only the wide function, made from the scalar one with everything inlined."""
    alone = module.clone()
    _link(alone, _AS_LANES)
    for function in (f for f in alone.functions if not f.is_declaration and f.name != SCALAR):
        function.linkage = "internal"
        function.add_function_attribute("alwaysinline")
    optimise(alone)

    def rewritten(found: re.Match[str]) -> str:
        return (
            f"define i64 @{WIDE}(ptr {found[1]}) nounwind noinline {attributes} {{\n{widened(found[2])}\n}}"
        )

    return re.sub(
        rf"^define [^\n]*@{SCALAR}\(ptr [^\n]*?(%[^ )]+)\)[^\n]*\n(.*?)^}}",
        rewritten,
        str(alone),
        flags=re.M | re.S,
    )


def provide_lanes(module: Any, optimise: Callable[[Any], None]) -> None:
    """`optimise` must not vectorise."""
    names, is_x86 = {function.name for function in module.functions}, module.triple.startswith("x86_64")
    if SCALAR in names and WIDE in names:
        _link(module, _wide_text(module, optimise, '"target-features"="+avx2"' * is_x86))
    elif WIDE in names:
        _link(module, _NO_LANES)
    if MOVING in names:
        _link(module, _AS_SCALARS)
    for function in map(module.get_function, names & {SCALAR, WIDE, HAS_LANES, MOVING}):
        if not function.is_declaration:
            function.linkage = "internal"
