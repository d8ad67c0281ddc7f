"""`aetherion run` against FMPy, its scenario files, and its checkpoints on disk."""

import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from master import COMMAND, PROJECT, TURBULENCE, aetherion

from aetherion_core import studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies import plots
from aetherion_core.studies.plots import ground_track
from aetherion_core.studies.results import tables

DOUBLET = PROJECT / "examples" / "doublet.toml"
STICK = "time,ctrl.el_deg,ctrl.pwr_pct\n0,-3.25,14\n0.5,-4.5,20\n0.5,-2,20\n1,-3,60.5\n"


def scenario(folder, text, csv=None):
    if csv is not None:
        (folder / "stick.csv").write_text(csv, encoding="utf-8", newline="")
    (folder / "s.toml").write_text(text, encoding="utf-8")
    return folder / "s.toml"


def with_table(folder, csv, more=""):
    return scenario(
        folder, f'model = "F16Plant"\nduration_s = 1.2\nstep_s = 0.1\ninputs = "stick.csv"\n{more}', csv
    )


def test_a_run_has_the_bits_that_fmpy_gets(load):
    rows = studies.run(DOUBLET, TURBULENCE)
    plant = load("F16Plant").start({"vt0_fps": 600, "alt0_ft": 15_000, **TURBULENCE})
    flight = [plant.read()]
    for offset_deg, count in ((0, 50), (-1, 50), (1, 50), (0, 850)):
        flight += list(plant.set({"ctrl.el_deg": plant["trim.el_deg"] + offset_deg}).fly(count))
    assert np.array_equal(rows[plant.outputs], flight)
    assert rows["time"].tolist() == [round(0.02 * i, 2) for i in range(1001)]


def test_commands_and_the_end_need_not_lie_on_the_grid(load, tmp_path):
    commands = "".join(
        f"[[commands]]\ntime_s = {t}\nctrl.el_deg = {v}\n" for t, v in ((0.27, -6), (0.23, -9))
    )
    rows = studies.run(scenario(tmp_path, f'MODEL = "f16plant"\nduration_s = 0.55\nstep_s = 0.1\n{commands}'))
    plant = (
        load("F16Plant")
        .start()
        .step(0.23)
        .set({"ctrl.el_deg": -9})
        .step(0.04)
        .set({"ctrl.el_deg": -6})
        .step(0.28)
    )
    assert rows["time"].tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.55]
    assert rows["out.q_rad_s"].iloc[-1] == pytest.approx(plant["out.q_rad_s"], rel=1e-6)


def test_a_table_is_interpolated_or_held(tmp_path):
    linear = studies.run(with_table(tmp_path, STICK))["ctrl.el_deg"][1:]
    assert linear.tolist() == pytest.approx(
        [-3.25, -3.5, -3.75, -4, -4.25, -2, -2.2, -2.4, -2.6, -2.8, -3, -3]
    )
    held = studies.run(with_table(tmp_path, STICK, 'interpolation = "hold"'))["ctrl.el_deg"][1:]
    assert held.tolist() == [-3.25] * 5 + [-2] * 5 + [-3] * 2


@pytest.mark.parametrize(
    "csv",
    [
        STICK.replace(",", ";").replace(".25", ",25").replace(".5", ",5"),
        "\ufeff" + STICK.replace(",", "\t").replace("\n", "\r\n"),
        "Stick test, time history\n\n" + STICK.replace("\n", ",,\n\n") + ",,\n",
        STICK.upper().replace("TIME", '"Time (s)"').replace(",", ", "),
        STICK.replace("\n", ",ok\n# checked\n").replace("ok", "Remarks", 1),
        "# " + STICK.replace(",", "  "),
        *(STICK.replace("time", name) for name in ("t_s", "time_sec", "Time [sec]", "t/s")),
        STICK.replace("\n", "\ns,deg,%\n", 1),
        STICK.replace("\n", "\n-,-,%\n", 1),
        STICK.replace("\n", ",note\n").replace(",", " "),
        STICK.replace("_deg", "_deg (DEG)").replace("\n", "\n[s],,[pct]\n", 1),
        pd.read_csv(io.StringIO(STICK)).to_csv(),
        pd.read_csv(io.StringIO(STICK)).assign(note=["a\n2 lines", '5" nose', "", "#4"]).to_csv(index=False),
        "note," + STICK.replace("\n0", "\n#1 pull,0").replace("\n1,", '\n# a remark,"\n"#2",1,'),
        STICK.replace("\n0.5", '\n# by hand,"roughly\n0.5', 1),
    ],
)
def test_a_table_as_people_save_it(tmp_path, csv):
    pd.testing.assert_frame_equal(
        studies.run(with_table(tmp_path, csv)), studies.run(with_table(tmp_path, STICK))
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_in_any_of_excels_encodings(tmp_path, encoding):
    path, minus = with_table(tmp_path, ""), "-" if encoding == "cp1252" else "\N{MINUS SIGN}"
    text = f"time,ctrl.el_deg,note\r\ns,°,\r\n0,{minus}1,Böe\r\n0.1,{minus}2.5,\r\n"
    (tmp_path / "stick.csv").write_bytes(text.encode(encoding))
    assert studies.run(path)["ctrl.el_deg"][1:3].tolist() == [-1, -2.5]


@pytest.mark.parametrize(
    "header", ["time_ms,ctrl.el_deg [rad],ctrl.pwr_pct (frac)", "time,ctrl.el_deg,ctrl.pwr_pct\nms,rad,nd"]
)
def test_a_tables_units_are_converted(tmp_path, header):
    rows = studies.run(with_table(tmp_path, f"{header}\n0,0,0.2\n1000,-0.1,0.4\n"))
    assert rows.loc[6, ["ctrl.el_deg", "ctrl.pwr_pct"]].tolist() == pytest.approx([np.degrees(-0.05), 30])


@pytest.mark.parametrize(
    ("csv", "message"),
    [
        ("time;ctrl.el_deg\n0;1,250\n", r"stick\.csv:2: 1,250 may hold a decimal or a thousands comma"),
        ("time,ctrl.el_deg\n0,1,5\n", r"stick\.csv:2: .*no name"),
        ("time,ctrl.el_deg\n0,1\n1,\n", r"stick\.csv:3: ctrl.el_deg is empty"),
        ("time,ctrl.el_deg\n1,1\n0,1\n", r"stick\.csv:3: time goes back"),
        ("time,ctrl.el_deg\n0,1\n#REF!,2\n", r"stick\.csv:3: time is '#REF!'"),
        ('time,ctrl.el_deg,note\n0,1,\n1,2,"up\n2,3,down\n', r"stick\.csv:3: a quote"),
        ('time,ctrl.el_deg,note\n0,1,"up\n1,2,by 5"\n2,3,\n', r"stick\.csv:2: a quote"),
        ('time,ctrl.el_deg,note\n0,1,"up\n1,,down\n', r"stick\.csv:2: a quote"),
        ("time,ctrl.pwr_pct [-]\n0,1\n", "Write % or frac"),
        ("time,ctrl.el_deg\ns,m\n0,1\n", "gives ctrl.el_deg in m"),
        ("time,ctrl.el_deg [grad]\n0,1\n", "gives ctrl.el_deg in grad"),
        ("time,ctrl.el_deg [rad]\ns,deg\n0,1\n", r"stick\.csv:2: ctrl.el_deg is in deg here, but in rad"),
        ("time [ft],ctrl.el_deg\n0,1\n", "time is in ft"),
        ("time,ctrl.el_deg\n500,1\n501,2\n", "from 500 to 501 s, outside the run"),
        ("time,ctrl.el_deg\n-9,1\n-8,2\n", "from -9 to -8 s, outside the run"),
        ("0,1\n1,2\n", "no header row"),
        ("time,ctrl.elev_deg\n0,1\n", "Did you mean 'ctrl.el_deg'"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, csv, message):
    with pytest.raises(AetherionError, match=message):
        studies.run(with_table(tmp_path, csv))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("duration = 5", "Did you mean 'duration_s'"),
        ('duration_s = "5"', "must be a finite number"),
        ("step_s = 0", "must be a positive number"),
        ("duration_s = 1e12", "over the limit"),
        ("output_step_s = 0.03", "multiple of step_s"),
        ('outputs = ["alt_m"]', "Did you mean 'out.alt_m'"),
        ("[parameters]\nturb.sigma_w = 1", "Did you mean 'turb.sigma_w_mps'"),
        ("[parameters]\nlat0_deg = 100", "lat0_deg cannot be set to 100"),
        ("[parameters]\nduration_s = 5", "must stand above the first"),
        ("[[commands]]\ntime_s = 1", "sets no port"),
        ("[[commands]]\nctrl.el_deg = 1", "needs time_s"),
        ("[[commands]]\ntime_s = 1\nvt0_fps = 1", "cannot change in flight"),
        ("[dispersions]\nvt0_fps = { gauss = [1, 2] }", "Unknown distribution 'gauss'"),
        ("step_s = ", r"s\.toml: .*line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_scenario_is_explained(tmp_path, text, message):
    with pytest.raises(AetherionError, match=message):
        studies.run(scenario(tmp_path, f'model = "F16Plant"\n{text}\n'))


@pytest.mark.parametrize(
    ("source", "overrides", "at_s"), [(DOUBLET, TURBULENCE, 1.5), ("nasa-13.4", {}, 25), ("nasa-17", {}, 30)]
)
def test_resuming_continues_bit_for_bit(tmp_path, source, overrides, at_s):
    whole = studies.run(source, overrides, at_s, tmp_path / "saved")
    pd.testing.assert_frame_equal(whole, studies.run(source, overrides), check_exact=True)
    resumed = studies.run(source, overrides, resume=tmp_path / "saved")
    pd.testing.assert_frame_equal(
        resumed, whole[whole["time"] >= at_s].reset_index(drop=True), check_exact=True
    )


@pytest.mark.release
def test_branching_from_the_command_line(tmp_path):
    aetherion("run", "nasa-13.1", "-o", "a.csv", "--checkpoint-at", 10, "--plot", "a.png", cwd=tmp_path)
    branch = ("--set", "cmd.altCmd_ft=9900", "--set", "duration_s=40")
    aetherion("run", "nasa-13.1", "-o", "b.parquet", "--resume", "a.checkpoint", *branch, cwd=tmp_path)
    first, second = (
        pd.read_csv(tmp_path / "a.csv"),
        pd.read_parquet(tmp_path / "b.parquet"),
    )
    assert second.iloc[0].tolist() == pytest.approx(first.iloc[100].tolist(), rel=1e-15)
    assert second["out.alt_m"].iloc[-1] / 0.3048 == pytest.approx(9900, abs=1)
    assert (tmp_path / "a.png").stat().st_size > 20_000

    saved = tmp_path / "a.checkpoint"
    for source, overrides, message in (
        ("nasa-13.1", {"vt0_fps": 600}, "vt0_fps is a fixed parameter"),
        ("nasa-11", {}, "belongs to F16ClosedLoop"),
    ):
        with pytest.raises(AetherionError, match=message):
            studies.run(source, overrides, resume=saved)
    saved.write_text(saved.read_text().replace('"time_s": 10.0', '"time_s": 11.0'))
    with pytest.raises(AetherionError, match="damaged"):
        studies.run("nasa-13.1", resume=saved)


def test_a_failed_run_keeps_its_rows(tmp_path):
    said = aetherion(
        "run",
        "nasa-17",
        "--set",
        "pitch0_deg=-60",
        "--set",
        "alt0_m=-1",
        "-o",
        tmp_path / "out.csv",
        expect=1,
    )
    rows = pd.read_csv(tmp_path / "out.csv")
    assert "has no ground" in said and "sank below" in said and f"Kept the {len(rows)} rows" in said
    assert -5000 < rows["out.alt_m"].iloc[-1] < -4900


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupted_run_keeps_its_rows(tmp_path):
    endless = ("--set", "duration_s=1e7", "--set", "output_step_s=100", "--checkpoint-at", "1000")
    process = subprocess.Popen(
        [*COMMAND, "run", "nasa-16", *endless, "-o", "out.csv"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None and not (tmp_path / "out.checkpoint").exists():
        time.sleep(0.02)
    os.kill(process.pid, signal.SIGTERM)
    assert "interrupted" in process.communicate()[1] and process.returncode == 130
    assert pd.read_csv(tmp_path / "out.csv")["time"].iloc[-1] >= 1000


def test_a_wrong_output_name_is_refused_before_the_flight(tmp_path):
    assert ".csv or .parquet" in aetherion("run", "nasa-11", "-o", tmp_path / "out.xlsx", expect=1)
    assert "Did you mean 'nasa-13.3'" in aetherion("run", "nasa13.3", expect=1)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    tables.write_table(pd.DataFrame({"=1+1": [-1.5], "note": ["@x"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == ['"\'=1+1","note"', '-1.5,"\'@x"']


@pytest.mark.parametrize("case", ["nasa-15", "nasa-16"])
def test_the_ground_track_is_a_circle_at_the_pole_and_the_date_line(case):
    rows = studies.run(case, {"duration_s": 300}).iloc[800:]
    east, north, _ = ground_track.project(rows["out.lat_deg"].to_numpy(), rows["out.lon_deg"].to_numpy())
    radius_km = np.hypot(east - (east.max() + east.min()) / 2, north - (north.max() + north.min()) / 2)
    # The law flies a little outside its circle. At the top of this one, latitude alone gives the radius.
    radius_deg = 90 - rows["out.lat_deg"].mean() if case == "nasa-15" else rows["out.lat_deg"].max()
    assert radius_km == pytest.approx(111.32 * radius_deg, rel=0.005)


def test_the_rockets_events_are_marked():
    events = plots.rocket_events(studies.run("nasa-17"))
    assert events == [(37.4, "burnout 1"), (134.2, "separation"), (134.2, "ignition 2"), (195.4, "burnout 2")]
