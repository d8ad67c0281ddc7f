"""What the build writes: the port contract, the model description and the files around it."""

import io
import math
import platform
import runpy
import shutil
import sys
import zipfile
from importlib import metadata
from types import SimpleNamespace

import fmpy
import pytest
from fmpy.validation import validate_fmu
from handmade import check_case
from lxml import etree
from master import MODELS, PROJECT, Master, aetherion, in_new_process

from aetherion_core import __version__, builds, files
from aetherion_core.compiler import platforms
from aetherion_core.errors import AetherionError
from aetherion_core.fmi.archive import standalone
from fmus import F16Autopilot

ENVIRONMENT = {
    **{f"wind.{w}_mps": ("m/s", 0) for w in ("north", "east", "down")},
    "atm.deltaT_K": ("K", 0),
    "atm.deltaP_sl_Pa": ("Pa", 0),
    "solver.max_step_s": ("s", 0),
}
PARAMETERS = {
    "F16Plant": {
        "vt0_fps": ("ft/s", 565.685),
        "alt0_ft": ("ft", 10013),
        "lat0_deg": ("deg", 36.0191667),
        "lon0_deg": ("deg", -75.6744444),
        "heading0_deg": ("deg", 45),
        "roll0_deg": ("deg", 0),
        "xcg_from_ac_ft": ("ft", 1.132),
        "solver.abs_tol": (None, 1e-12),
        "solver.rel_tol": (None, 1e-10),
        **{f"turb.sigma_{a}_mps": ("m/s", 0) for a in "uvw"},
        **{f"turb.L_{a}_m": ("m", 533.4) for a in "uvw"},
        "turb.seed": (None, 1),
        **ENVIRONMENT,
    },
    "TwoStageRocket": {
        "lat0_deg": ("deg", 0),
        "lon0_deg": ("deg", 0),
        "alt0_m": ("m", 0),
        "azimuth0_deg": ("deg", 90),
        "pitch0_deg": ("deg", 55.22),
        "roll0_deg": ("deg", 0),
        "stg1.separation_time_s": ("s", 0),
        "stg2.ignition_time_s": ("s", 0),
        **{f"v{w}0_mps": ("m/s", 0) for w in ("North", "East", "Down")},
        **ENVIRONMENT,
    },
}
SHARED_OUTPUTS = """alt_m lat_deg lon_deg yaw_rad pitch_rad roll_rad p_rad_s q_rad_s r_rad_s v_north_m_s v_east_m_s
v_down_m_s mach qbar_Pa vt_m_s aero_Fx_N aero_Fy_N aero_Fz_N aero_Mx_Nm aero_My_Nm aero_Mz_Nm rho_kg_m3 T_K P_Pa
a_m_s g_m_s2 specificForce_x_m_s2 specificForce_y_m_s2 specificForce_z_m_s2 thrust_N mass_kg """
OUTPUTS = {
    "F16Plant": SHARED_OUTPUTS
    + """alpha_deg beta_deg wind_north_m_s wind_east_m_s wind_down_m_s gust_u_m_s
    gust_v_m_s gust_w_m_s gust_p_rad_s gust_q_rad_s gust_r_rad_s""",
    "TwoStageRocket": SHARED_OUTPUTS + "altRate_m_s mdot_kgs stg1_fuel_used_kg stg2_fuel_used_kg staged",
}
AUTOPILOT_INPUTS = {
    "cmd.altCmd_ft": 10013,
    "cmd.keasCmd_kt": 287.809,
    "cmd.baseChiCmd_deg": 45,
    "cmd.latOffset_ft": 0,
    "cmd.circlePoleSW": 0,
    "fb.alt_m": 3051.96,
    "fb.vt_m_s": 172.42,
    "fb.rho_kg_m3": 0.9033,
    "fb.alpha_deg": 2.6538,
    "fb.beta_deg": 0,
    "fb.roll_rad": 0,
    "fb.pitch_rad": 0.0463,
    "fb.yaw_rad": 0.7854,
    "fb.p_rad_s": 0,
    "fb.q_rad_s": 0,
    "fb.r_rad_s": 0,
    "fb.lat_deg": 36.0192,
    "fb.lon_deg": -75.6744,
}


def describe(folder):
    return fmpy.read_model_description(str(folder))


@pytest.mark.parametrize("model", MODELS)
def test_fmpy_finds_no_problem(dist, unpacked, kind, model, release_unless):
    release_unless(kind + model in ("F16Plant", "F16Autopilot", "pythonfmu/F16Autopilot"))
    description = describe(unpacked(kind + model))
    assert validate_fmu(str(dist / f"{kind}{model}.fmu")) == []
    assert description.version == __version__ == "1.1.0"
    abilities = description.coSimulation
    assert abilities.canGetAndSetFMUstate == abilities.canSerializeFMUstate == (model != "F16Autopilot")
    assert not abilities.needsExecutionTool


@pytest.mark.parametrize("model", PARAMETERS)
def test_the_plants_have_the_ports_of_the_contract(unpacked, model):
    variables = describe(unpacked(model)).modelVariables
    variables = variables[: [v.name for v in variables].index("state.u_m_s")]  # ours come after
    parameters = [v for v in variables if v.causality == "parameter"]
    assert {v.name: (v.unit, float(v.start)) for v in parameters} == PARAMETERS[model]
    assert {v.name for v in parameters if v.variability != "fixed"} <= {"stg2.ignition_time_s", "turb.seed"}
    outputs = {v.name[4:] for v in variables if v.causality == "output" and v.name.startswith("out.")}
    assert outputs == set(OUTPUTS[model].split())


def test_the_autopilot_starts_at_its_design_point(load, kind):
    autopilot = load(kind + "F16Autopilot").start()
    starts = {name: float(v.start) for name, v in autopilot.variables.items() if v.causality == "input"}
    assert starts == pytest.approx(AUTOPILOT_INPUTS, rel=5e-4)
    assert autopilot.read() == pytest.approx([-25 * 0.1296382327486013, 0, 0, 13.90191130965607], abs=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_both_kinds_have_the_same_ports_and_their_own_guid(unpacked, model):
    standalone, python = describe(unpacked(model)), describe(unpacked(f"pythonfmu/{model}"))
    ports = [
        [(v.name, v.valueReference, v.unit, v.start, v.min) for v in d.modelVariables]
        for d in (standalone, python)
    ]
    assert ports[0] == ports[1]
    assert standalone.guid != python.guid


def test_units_are_defined_in_si(unpacked):
    units = {unit.name: unit.baseUnit for unit in describe(unpacked("F16ClosedLoop")).unitDefinitions}
    assert (units["ft/s"].m, units["ft/s"].s, units["ft/s"].factor) == (1, -1, 0.3048)
    assert (units["deg"].rad, units["deg"].factor) == (1, pytest.approx(math.pi / 180))
    assert (units["N.m"].kg, units["N.m"].m, units["N.m"].s) == (1, 2, -2)
    assert units["kt"].factor == pytest.approx(1852 / 3600)


def test_fmpy_takes_start_values_in_display_units(unpacked):
    def first_row(model, **start_values):
        return fmpy.simulate_fmu(str(unpacked(model)), stop_time=0.02, start_values=start_values)[0]

    row = first_row("F16Plant", alt0_ft=(3000, "m"), vt0_fps=(180, "m/s"), heading0_deg=(1, "rad"))
    assert [row[f"out.{name}"] for name in ("alt_m", "vt_m_s", "yaw_rad")] == pytest.approx([3000, 180, 1])
    in_degrees, in_radians = (
        first_row("F16Autopilot", **{"fb.roll_rad": roll}) for roll in ((0.5, "deg"), math.radians(0.5))
    )
    assert in_degrees["ctrl.ail_deg"] == pytest.approx(in_radians["ctrl.ail_deg"]) != 0
    with pytest.raises(Exception, match="not defined"):  # it would become 283 K of difference
        first_row("F16Plant", **{"atm.deltaT_K": (10, "degC")})
    for unit in describe(unpacked("F16Plant")).unitDefinitions:  # FMPy plots in the first
        assert [shown.name for shown in unit.displayUnits[:1]] in ([], [unit.name])


def test_every_archive_has_the_licence_and_says_what_it_needs(dist):
    for path in dist.rglob("*.*"):
        with zipfile.ZipFile(path) as archive:
            licence = archive.read("documentation/licenses/license.txt").decode()
            says_more = "documentation/externalDependencies.txt" in archive.namelist()
        assert licence.endswith((PROJECT / "LICENSE").read_text(encoding="utf-8"))
        assert says_more == (path.parent.name == "pythonfmu")


def test_no_archive_holds_a_path_of_the_machine_that_built_it(dist):
    for path in dist.rglob("*.fmu"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                content = archive.read(name)
                assert bytes(PROJECT / "aetherion_core") not in content, (path, name)
                assert b"site-packages" not in content, (path, name)


def test_each_processors_code_is_in_the_folder_that_fmi_gives_it(tmp_path):
    def library_path(target):
        (tmp_path / target.name).write_text(target.name)
        return tmp_path / target.name

    blueprint = F16Autopilot().blueprint
    model = SimpleNamespace(
        name="M", blueprint=blueprint, ports=(), guid="", decks={}, library_path=library_path
    )
    with zipfile.ZipFile(io.BytesIO(standalone(model, platforms.resolve(["all"])))) as archive:
        found = {name: archive.read(name) for name in archive.namelist() if name.startswith("binaries/")}
    assert found == {
        "binaries/linux64/M.so": b"linux64",
        "binaries/aarch64-linux/M.so": b"linux-arm64",
        "binaries/win64/M.dll": b"win64",
        "binaries/darwin64/M.dylib": b"darwin64",
        "binaries/aarch64-darwin/M.dylib": b"darwin64",
    }


def test_the_ssp_names_a_master_for_omsimulator(dist):
    with zipfile.ZipFile(dist / "F16.ssp") as archive:
        root = etree.fromstring(archive.read("SystemStructure.ssd"))
    first = "ssd:System/ssd:Annotations/ssc:Annotation[1][@type='org.openmodelica']"  # it matches prefixes
    path = f"{first}/oms:Annotations/oms:SimulationInformation/oms:FixedStepMaster"
    (master,) = root.xpath(path, namespaces=root.nsmap)
    assert (master.get("description"), master.get("stepSize")) == ("oms-ma", "0.005")


def test_a_python_archive_leaves_nothing_behind_an_instance(unpacked):
    code = """
import gc
master = Master(Path(sys.argv[1]))
def cycles(count):
    for _ in range(count):
        master.fmu.fmi2FreeInstance(master.fmu.component)
        master.fmu.instantiate(callbacks=master.callbacks)
    gc.collect()
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    return sys.getallocatedblocks()
before = cycles(100)
print(cycles(200) - before)
"""
    assert int(in_new_process(code, unpacked("pythonfmu/F16Autopilot"))) < 100  # under one for each


def test_an_archive_carries_its_decks_and_a_page_of_ports(dist, resources):
    with zipfile.ZipFile(dist / "F16Plant.fmu") as archive:
        assert archive.read("resources/F16_aero.dml") == (resources / "F16_aero.dml").read_bytes()
        assert b"<td>turb.L_u_m</td><td>m</td><td>533.4</td>" in archive.read("documentation/index.html")


def test_an_edited_deck_is_refused_and_a_missing_folder_is_not(unpacked, tmp_path, kind):
    folder = shutil.copytree(unpacked(kind + "F16Plant"), tmp_path / "copy")
    deck = folder / "resources" / "F16_prop.dml"
    deck.write_bytes(deck.read_bytes().replace(b"12680", b"12681"))
    plant = Master(folder)
    with plant.refused("F16_prop.dml has been edited", "aetherion build --decks"):
        plant.start()
    deck.unlink()
    assert Master(folder).start()["trim.el_deg"] == pytest.approx(-3.23276, abs=1e-5)


def test_the_script_and_the_command_write_the_same_bytes(dist, tmp_path):
    from subprocess import run
    from sys import executable

    run([executable, PROJECT / "build_fmus.py", "--out", tmp_path / "script"], check=True)
    assert "Wrote" in aetherion("build", "--out", tmp_path / "command")
    for archive in (*dist.rglob("*.fmu"), dist / "F16.ssp"):
        for other in ("script", "command"):
            assert (tmp_path / other / archive.relative_to(dist)).read_bytes() == archive.read_bytes()


def test_the_script_explains_an_intel_mac(monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(sys.modules, "venv", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "subprocess", SimpleNamespace())  # nothing may be installed
    with pytest.raises(SystemExit, match=r"Intel Macs.*--platform darwin64"):
        runpy.run_path(str(PROJECT / "build_fmus.py"), run_name="__main__")


def test_a_deck_that_fails_its_own_checks_is_not_built(tmp_path, resources):
    decks = shutil.copytree(resources, tmp_path / "decks")
    wrong = check_case([("PWR", "pct", 0), ("ALT", "ft", 0), ("RMACH", "nd", 0)], [("FEX", "lbf", -1, 0.1)])
    deck = decks / "F16_prop.dml"
    deck.write_bytes(deck.read_bytes().replace(b"</DAVEfunc>", f"{wrong}</DAVEfunc>".encode()))
    script = PROJECT / "examples" / "stuck_elevator.py"
    for build in (builds.build, lambda out, decks: builds.build_file(script, out, ["linux64"], decks)):
        with pytest.raises(AetherionError, match=r"F16_prop\.dml:\d+: 1 of \d+ checked values miss"):
            build(tmp_path / "out", decks=decks)
    assert not (tmp_path / "out").exists()


def test_a_failed_build_leaves_the_old_archives(tmp_path, resources):
    decks = shutil.copytree(resources, tmp_path / "decks")
    (decks / "F16_gnc.dml").write_text("<DAVEfunc>")
    (tmp_path / "F16Plant.fmu").write_bytes(b"old")
    with pytest.raises(AetherionError, match=r"F16_gnc\.dml:1: not well-formed"):
        builds.build(tmp_path, decks=decks)
    with pytest.raises(ZeroDivisionError), files.replacing(tmp_path / "F16Plant.fmu") as draft:
        draft.write_bytes(b"half" * (1 // 0))
    assert {path.name for path in tmp_path.iterdir()} == {"decks", "F16Plant.fmu"}
    assert (tmp_path / "F16Plant.fmu").read_bytes() == b"old"
