"""What masters do when they load an FMU."""

import ctypes
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from fmpy import fmi2
from master import MODELS, TURBULENCE, Master, in_new_process

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files or /proc")
FUNCTIONS = """GetTypesPlatform GetVersion SetDebugLogging Instantiate FreeInstance SetupExperiment
EnterInitializationMode ExitInitializationMode Terminate Reset GetReal GetInteger GetBoolean GetString SetReal
SetInteger SetBoolean SetString GetFMUstate SetFMUstate FreeFMUstate SerializedFMUstateSize SerializeFMUstate
DeSerializeFMUstate GetDirectionalDerivative SetRealInputDerivatives GetRealOutputDerivatives DoStep CancelStep
GetStatus GetRealStatus GetIntegerStatus GetBooleanStatus GetStringStatus"""


def instantiate(master, name=b"raw", kind=fmi2.fmi2CoSimulation, guid=None, uri=None):
    """Past FMPy's wrapper, which would choose the arguments itself."""
    guid = guid or master.description.guid.encode()
    master.log.clear()
    return master.fmu.fmi2Instantiate(name, kind, guid, uri, ctypes.byref(master.callbacks), 0, 0)


@linux_only
@pytest.mark.parametrize("model", MODELS)
def test_only_fmi_is_exported_and_glibc_2_17_is_enough(unpacked, model):
    with (unpacked(model) / "binaries" / "linux64" / f"{model}.so").open("rb") as file:
        elf = ELFFile(file)
        exported = {
            s.name for s in elf.get_section_by_name(".dynsym").iter_symbols() if s["st_shndx"] != "SHN_UNDEF"
        }
        needed = {tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")}
        versions = [
            v.name for _, group in elf.get_section_by_name(".gnu.version_r").iter_versions() for v in group
        ]
    assert exported == {f"fmi2{name}" for name in FUNCTIONS.split()}
    assert {name for name in needed if not name.startswith("ld-linux")} <= {"libc.so.6", "libm.so.6"}
    assert max(tuple(map(int, name.removeprefix("GLIBC_").split("."))) for name in versions) <= (2, 17)


@linux_only
def test_2000_cycles_leave_memory_and_files_flat(unpacked):
    growth = in_new_process(
        """
import os
plant = Master(Path(sys.argv[1]))
def cycles(count):
    for _ in range(count):
        plant.fmu.fmi2FreeInstance(plant.fmu.component)
        plant.fmu.instantiate(callbacks=plant.callbacks)
        plant.start(TURBULENCE).step().checkpoint()
    return int(Path("/proc/self/statm").read_text().split()[1]), len(os.listdir("/proc/self/fd"))
before = cycles(300)
print(*np.subtract(cycles(2000), before))
""",
        unpacked("F16Plant"),
    )
    pages, open_files = map(int, growth.split())
    assert pages < 50 and open_files == 0  # an instance is more than a page


def test_instances_do_not_disturb_one_another(load, kind):
    setups = [
        ("F16Plant", TURBULENCE),
        ("F16Plant", {**TURBULENCE, "turb.seed": 2}),
        ("F16Autopilot", {"fb.q_rad_s": 0.01}),
        ("TwoStageRocket", {}),
    ]

    def fresh():
        return [load(kind + model).start(values) for model, values in setups]

    solo = [master.fly(200) for master in fresh()]
    masters = fresh()
    interleaved = zip(*([master.step().read() for master in masters] for _ in range(200)), strict=True)
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda master: master.fly(200), fresh()))
    for alone, in_turn, in_thread in zip(solo, interleaved, threaded, strict=True):
        assert np.array_equal(alone, in_turn) and np.array_equal(alone, in_thread)


@pytest.mark.parametrize("prefix", ["file:", "file://", "file://localhost", None])
def test_awkward_folders_and_every_form_of_uri(unpacked, tmp_path, prefix):
    folder = shutil.copytree(unpacked("F16Plant"), tmp_path / "a b" / "{x}%é")
    plant = Master(folder)
    uri = prefix and (prefix + (folder / "resources").as_uri().removeprefix("file://")).encode()
    plant.fmu.component = instantiate(plant, uri=uri)
    assert plant.start().step()["out.alt_m"] == pytest.approx(3051.9624)

    (folder / "resources" / "F16_aero.dml").write_text("edited")  # shows that the folder was really found
    plant.fmu.reset()
    if prefix:
        with plant.refused("F16_aero.dml has been edited"):
            plant.start()


def test_a_wrong_guid_or_model_exchange_gives_null_and_a_message(load):
    plant = load("F16Plant")
    assert not instantiate(plant, name=b"100%s #r1# %n", guid=b"{wrong}")
    assert plant.log[0].startswith("100%s #r1# %n: Wrong guid")
    assert not instantiate(plant, kind=fmi2.fmi2ModelExchange)
    assert "co-simulation only" in plant.log[0]
