"""Writes ports.md from the port tables: python docs/make_ports.py"""

from pathlib import Path

from aetherion_core.assembly.built_in import model_of_slave
from aetherion_core.fmi.description import port_tables
from fmus import F16Autopilot, F16ClosedLoop, F16Plant, TwoStageRocket

INTRODUCTION = """\
<!-- Generated from the components' declarations by docs/make_ports.py. -->
# Ports

Bind by name: value references may change between releases. Parameters are fixed once initialisation ends,
apart from those marked tunable. The default elevator and throttle are the default flight's trim; an
input still at that value is replaced by the trim of the flight that you set up. The locals serve
[linearisation](masters.md#directional-derivatives).
"""


def page() -> str:
    lines = [INTRODUCTION]
    plant_ports = model_of_slave(F16Plant).ports
    inherited = {port.name for port in plant_ports if port.causality != "input"}
    for slave in (F16Plant, F16Autopilot, F16ClosedLoop, TwoStageRocket):
        blueprint = model_of_slave(slave).blueprint
        ports = blueprint.ports
        lines += [f"## {blueprint.name}\n", f"{blueprint.description}\n"]
        if slave is F16ClosedLoop:
            lines.append("It has F16Plant's parameters and outputs, and these:\n")
            ports = tuple(port for port in ports if port.name not in inherited)
        for title, (header, *rows) in port_tables(ports).items():
            lines += [f"### {title}\n", f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
            lines += [*(f"| `{name}` | {' | '.join(cells)} |" for name, *cells in rows), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("ports.md").write_text(page(), encoding="utf-8")
