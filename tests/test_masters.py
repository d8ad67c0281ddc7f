"""Real masters and other platforms: C, valgrind, Wine, QEMU, libcosim, PyFMI and FMPy's SSP runner."""

import os
import shutil
import struct
import subprocess
import zipfile

import numpy as np
import pytest
from master import COMMAND, MODELS, PROJECT, TURBULENCE, in_new_process

from aetherion_core import builds
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.compiler.platforms import PLATFORMS


@pytest.fixture(scope="module")
def every_platform(tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    builds.build(folder, ["all"])
    return folder


def run_c_master(folder, load, model, platform, scratch, launcher=(), uri=None):
    """The C master's three results, and FMPy's for the same flight on this machine."""
    shutil.copytree(PROJECT / "tests" / "masters", scratch, dirs_exist_ok=True)
    toolchain.compile_c(platform.targets[0], ["master.c", "-o", "master.exe"], scratch)
    fmpy_run = load(model)
    values = TURBULENCE if "turb.seed" in fmpy_run.variables else {}
    names = fmpy_run.outputs[:28]
    references = [f"{fmpy_run.references([name])[0]}={value}" for name, value in values.items()]
    library = folder / "binaries" / platform.folder / (model + platform.suffix)
    arguments = [
        library,
        fmpy_run.description.guid,
        uri or (folder / "resources").as_uri(),
        fmpy_run.references(names)[0],
        len(names),
        *references,
    ]
    result = subprocess.run(
        [*launcher, scratch / "master.exe", *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr[-3000:]
    rounds = np.array([line.split() for line in result.stdout.splitlines()], float)
    assert len(rounds) == 3 and (rounds == rounds[0]).all()
    return rounds[0], fmpy_run.start(values).step(0.1, 450).read(names)


@pytest.mark.skipif(
    platforms.host().folder == "darwin64", reason="the C master is built for the first target only"
)
@pytest.mark.parametrize("model", MODELS)
def test_a_c_master_with_no_python(unpacked, load, tmp_path, model):
    assert np.array_equal(*run_c_master(unpacked(model), load, model, platforms.host(), tmp_path))


@pytest.mark.release
@pytest.mark.parametrize("model", MODELS)
def test_valgrind_finds_no_leak_and_no_invalid_access(unpacked, load, tmp_path, model):
    valgrind = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]
    result, expected = run_c_master(unpacked(model), load, model, platforms.host(), tmp_path, valgrind)
    assert result == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.release
def test_the_windows_binaries_under_wine(every_platform, unpacked, load, tmp_path, monkeypatch):
    monkeypatch.setenv("WINEPREFIX", str(tmp_path / "wine"))
    monkeypatch.setenv("WINEDEBUG", "-all")
    monkeypatch.setenv("WINEDLLOVERRIDES", "mscoree,mshtml=")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    try:
        for model in MODELS:
            folder = unpacked(every_platform / f"{model}.fmu")
            result, expected = run_c_master(folder, load, model, PLATFORMS["win64"], tmp_path, ["wine"])
            assert result == pytest.approx(expected, rel=1e-5, abs=1e-5), model
        edited = shutil.copytree(folder / "resources", tmp_path / "a b é")
        (edited / "F16_aero.dml").write_text("edited")
        with pytest.raises(AssertionError, match=r"F16_aero\.dml has been edited"):
            run_c_master(
                folder,
                load,
                model,
                PLATFORMS["win64"],
                tmp_path,
                ["wine"],
                edited.as_uri().replace("///", "///Z:/"),
            )
    finally:
        subprocess.run(["wineserver", "-k"])


@pytest.mark.release
@pytest.mark.parametrize("model", ["F16ClosedLoop", "TwoStageRocket"])
def test_a_baseline_processor_flies_the_same_bits_as_one_with_avx2(unpacked, load, tmp_path, model):
    """Neither has FMA, with which the C library would round otherwise."""
    without, with_avx2 = (
        run_c_master(
            unpacked(model), load, model, PLATFORMS["linux64"], tmp_path, ["qemu-x86_64", "-cpu", cpu]
        )
        for cpu in ("qemu64", "qemu64,+ssse3,+sse4.1,+sse4.2,+xsave,+avx,+avx2")
    )
    assert np.array_equal(without[0], with_avx2[0])
    assert without[0] == pytest.approx(without[1], rel=1e-5, abs=1e-5)


@pytest.mark.release
def test_the_arm64_linux_binaries_under_qemu(every_platform, unpacked, load, tmp_path):
    for model in MODELS:
        folder, qemu = (
            unpacked(every_platform / f"{model}.fmu"),
            ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
        )
        result, expected = run_c_master(folder, load, model, PLATFORMS["linux-arm64"], tmp_path, qemu)
        assert result == pytest.approx(expected, rel=1e-5, abs=1e-5), model


@pytest.mark.release
@pytest.mark.parametrize("model", MODELS)
def test_the_mac_binary_holds_both_processors(every_platform, model):
    with zipfile.ZipFile(every_platform / f"{model}.fmu") as archive:
        binaries = {name for name in archive.namelist() if name.startswith("binaries/")}
        content = archive.read(f"binaries/darwin64/{model}.dylib")
    assert binaries == {
        f"binaries/{path}"
        for path in (
            f"linux64/{model}.so",
            f"win64/{model}.dll",
            f"darwin64/{model}.dylib",
            f"aarch64-darwin/{model}.dylib",
            f"aarch64-linux/{model}.so",
        )
    }
    assert struct.unpack_from(">II", content) == (0xCAFEBABE, 2)
    for at, processor in ((8, 0x01000007), (28, 0x0100000C)):
        listed, _, offset, size, _ = struct.unpack_from(">5I", content, at)
        magic, built_for, _, file_type = struct.unpack_from("<4I", content, offset)
        assert (listed, magic, built_for, file_type) == (processor, 0xFEEDFACF, processor, 6)
        assert b"_fmi2DoStep" in content[offset : offset + size]


@pytest.mark.release
def test_two_builds_are_byte_identical(every_platform, tmp_path):
    """The second is from another folder, with an empty cache."""
    for name in ("aetherion_core", "fmus", "resources"):
        shutil.copytree(PROJECT / name, tmp_path / name)
    shutil.copy(PROJECT / "LICENSE", tmp_path)
    environment = {**os.environ, "AETHERION_CACHE": str(tmp_path / "cache"), "TZ": "Pacific/Auckland"}
    subprocess.run([*COMMAND, "build", "--platform", "all"], cwd=tmp_path, env=environment, check=True)
    archives = [path.relative_to(every_platform) for path in every_platform.rglob("*.*")]
    assert len(archives) == 9
    assert [
        name
        for name in archives
        if (tmp_path / "dist" / name).read_bytes() != (every_platform / name).read_bytes()
    ] == []


def test_the_ssp_climbs_in_fmpy(dist):
    code = """
from types import SimpleNamespace as Named
from fmpy.ssp.simulation import simulate_ssp
climb = Named(parameters=[Named(name="autopilot.cmd.altCmd_ft", value=10113.0)])
rows = simulate_ssp(sys.argv[1], stop_time=30.0, step_size=0.005, parameter_set=climb)
print(rows["plant.out.alt_m"][-1] / 0.3048, max(np.ptp(rows["autopilot." + name][-100:]) for name in CONTROLS))
"""
    altitude_ft, control_swing = map(float, in_new_process(code, dist / "F16.ssp").split())
    assert altitude_ft == pytest.approx(10_113, abs=1) and control_swing < 0.01


def after_result(printed):
    """libcosim prints its own log around ours."""
    return printed.partition("RESULT")[2].splitlines()[0].split()


def test_the_ssp_climbs_in_libcosim(dist, load):
    pytest.importorskip("libcosimpy")
    code = """
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimObserver import CosimObserver
execution, observer = CosimExecution.from_ssp_file(sys.argv[1]), CosimObserver.create_last_value()
plant, autopilot = map(execution.slave_index_from_instance_name, ("plant", "autopilot"))
execution.add_observer(observer)
execution.real_initial_value(autopilot, int(sys.argv[2]), 10113.0)
assert execution.step(6000)
print("RESULT", execution.status().current_time, observer.last_real_values(plant, [int(sys.argv[3])])[0] / 0.3048)
"""
    references = load("F16Autopilot").references(["cmd.altCmd_ft"]) + load("F16Plant").references(
        ["out.alt_m"]
    )
    nanoseconds, altitude_ft = map(float, after_result(in_new_process(code, dist / "F16.ssp", *references)))
    assert nanoseconds == 30e9 and altitude_ft == pytest.approx(10_113, abs=1)


@pytest.mark.parametrize("model", ["TwoStageRocket", "F16ClosedLoop"])
def test_libcosim_flies_as_fmpy_does(dist, load, model):
    pytest.importorskip("libcosimpy")
    code = """
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave
execution, observer = CosimExecution.from_step_size(500_000_000), CosimObserver.create_last_value()
slave = CosimLocalSlave(sys.argv[1], "flown")
index = execution.add_local_slave(slave)
execution.add_observer(observer)
assert execution.step(100)
print("RESULT", observer.last_real_values(index, [int(sys.argv[2])])[0])
"""
    master = load(model).start().step(0.5, 100)
    assert (
        float(after_result(in_new_process(code, dist / f"{model}.fmu", *master.references(["out.alt_m"])))[0])
        == master["out.alt_m"]
    )


@pytest.mark.release
def test_pyfmi_flies_couples_and_rolls_back(dist, load, tmp_path, kind):
    code = """
import sys
from pyfmi import Master, load_fmu
def fresh(name):
    return load_fmu(f"{sys.argv[1]}/{name}.fmu")
rocket = fresh("TwoStageRocket")
result = rocket.simulate(final_time=50, options={"ncp": 100, "silent_mode": True})
state = rocket.get_fmu_state()
rocket.set_fmu_state(rocket.deserialize_fmu_state(rocket.serialize_fmu_state(state)))
plant, autopilot = fresh("F16Plant"), fresh("F16Autopilot")
autopilot.set("cmd.altCmd_ft", 10113.0)
wires = [(plant, "out." + name[3:], autopilot, name) for name in autopilot.get_input_list() if name.startswith("fb.")]
wires += [(autopilot, name, plant, name) for name in autopilot.get_output_list()]
master = Master([plant, autopilot], wires)
options = master.simulate_options()
options["step_size"] = 0.005
master.simulate(final_time=30, options=options)
print(result.final("out.alt_m"), rocket.get("out.alt_m")[0], plant.get("out.alt_m")[0] / 0.3048)
"""
    python = os.environ.get("AETHERION_PYFMI_PYTHON", "python")
    result = subprocess.run([python, "-c", code, dist / kind], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    simulated_m, restored_m, climbed_ft = map(float, result.stdout.split()[-3:])
    assert simulated_m == restored_m == load("TwoStageRocket").start().step(0.5, 100)["out.alt_m"]
    assert climbed_ft == pytest.approx(10_113, abs=1)


def test_fmpys_own_simulation_loop(dist, load, kind):
    from fmpy import simulate_fmu

    rows = simulate_fmu(
        str(dist / f"{kind}F16ClosedLoop.fmu"), stop_time=20, start_values={"cmd.altCmd_ft": 10_113}
    )
    assert (
        rows["out.alt_m"][-1]
        == load("F16ClosedLoop").start({"cmd.altCmd_ft": 10_113}).step(20.0)["out.alt_m"]
    )
