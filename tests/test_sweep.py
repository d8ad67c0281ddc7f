"""Monte Carlo sweeps: on threads, after a kill, and on a real Dask cluster on loopback."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from master import COMMAND, PROJECT, aetherion

from aetherion_core import studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies.models import built_in_archives
from aetherion_core.studies.monte_carlo import packing, statistics, sweeping, workers
from aetherion_core.studies.scenario import Dispersion

GUSTY, SHORT = PROJECT / "examples" / "gusty_turn.toml", {"duration_s": 12.0}


def same_results(first, second):
    for name in ("runs", "histories", "envelope"):
        pd.testing.assert_frame_equal(
            *(pd.read_parquet(f / f"{name}.parquet") for f in (first, second)), check_exact=True
        )


def test_results_do_not_depend_on_workers_or_batches(tmp_path, monkeypatch):
    one = studies.sweep(GUSTY, 60, tmp_path / "one", overrides=SHORT, workers=1)
    monkeypatch.setattr(statistics, "_VALUES_IN_MEMORY", 10_000)
    studies.sweep(GUSTY, 60, tmp_path / "five", overrides=SHORT, workers=5)
    same_results(tmp_path / "one", tmp_path / "five")

    runs = one.runs
    assert runs["turb.seed"].nunique() == 60 and runs["atm.deltaT_K"].tolist() == [-15, 0, 15] * 20
    assert runs["xcg_from_ac_ft"].between(0.9, 1.3).all() and runs["wind.east_mps"].std() == pytest.approx(
        8, rel=0.25
    )
    finals = runs["out.alt_m:final"]
    assert one.summary.set_index("quantity").loc["out.alt_m:final", "p95"] == np.percentile(finals, 95)
    assert one.envelope.set_index(["output", "time"]).loc[("out.alt_m", 12.0), "p5"] == np.percentile(
        finals, 5
    )
    assert (tmp_path / "one" / "envelope.png").stat().st_size > 20_000

    alone = studies.replay(tmp_path / "one", 17, extremes=True)
    ends = [alone["out.alt_m"].iloc[-1], alone["out.alt_m:min"].min(), alone["out.alt_m:max"].max()]
    assert ends == runs.filter(like="out.alt_m").loc[17].tolist()
    assert not set(
        studies.sweep(GUSTY, 3, tmp_path / "other", seed=2, overrides=SHORT).runs["turb.seed"]
    ) & set(runs["turb.seed"])


@pytest.mark.parametrize("controller", ["", "F16Autopilot"])
def test_a_run_inherits_nothing_from_those_before_it(tmp_path, monkeypatch, no_sweep_plot, controller):
    """Runs that cannot start, that hit the ground, that stop and that fly on share one instance."""
    stick = "ctrl.el_deg = -1" if not controller else "cmd.altCmd_ft = 300"
    (tmp_path / "mixed.toml").write_text(f"""
        model = "F16Plant"
        controller = "{controller}"
        duration_s = 1
        parameters = {{ gamma0_deg = -3, turb.sigma_w_mps = 2, imu.on = true }}
        commands = [{{ time_s = 0.505, relative = true, {stick} }}]
        requirements = [{{ port = "out.alt_m", relative = true, min = -5 }}]
        stops = [{{ port = "out.vt_m_s", above = 190, from_s = 0.3 }}]
        dispersions = {{ vt0_fps = {{ grid = [50, 560, 700] }}, alt0_ft = {{ grid = [5000, 3] }} }}
    """)
    monkeypatch.setattr(sweeping, "SHARE_S", 1e3)  # so that shares grow, and fly in groups, on any machine
    monkeypatch.setattr(workers, "_SHARES_A_THREAD", 1)
    shared = studies.sweep(tmp_path / "mixed.toml", 150, tmp_path / "shared", workers=1).runs
    assert set(shared["status"]) == {"ok", "ground", "failed"} and shared["stopped_by"].nunique() == 2
    monkeypatch.setattr(sweeping, "SHARE_S", 0.0)
    studies.sweep(tmp_path / "mixed.toml", 150, tmp_path / "singly")
    same_results(tmp_path / "shared", tmp_path / "singly")


def test_runs_for_which_a_task_had_no_time_are_flown_later(tmp_path, monkeypatch, no_sweep_plot):
    monkeypatch.setattr("aetherion_core.studies.monte_carlo.outcome.SHARE_S", 0.0)
    runs = studies.sweep("nasa-11", 200, tmp_path, overrides={"duration_s": 0.1}, workers=1).runs
    assert runs["run"].tolist() == list(range(200))


def test_packing_loses_no_bit():
    random = np.random.default_rng(3)
    for runs, samples, outputs in random.integers(1, 9, (20, 3)).tolist():
        bits = random.integers(0, 2**64, (runs, 3, samples, outputs), np.uint64)
        unpacked = packing.unpack(packing.pack(bits.view(float)), runs, samples, outputs)
        assert np.array_equal(unpacked.view(np.uint64), bits)


@pytest.mark.parametrize("damage", ["DELETE FROM blocks", "UPDATE blocks SET packed = substr(packed, 1, 40)"])
def test_a_damaged_history_is_named(tmp_path, no_sweep_plot, damage):
    studies.sweep("nasa-11", 1, tmp_path, overrides={"duration_s": 1})
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database, database:
        database.execute(damage)
    with pytest.raises(AetherionError, match="is damaged: a run's history"):
        studies.replay(tmp_path, 0)


def test_a_failed_run_is_a_row_with_its_reason(tmp_path):
    vary = ("--vary", "pitch0_deg=grid:55,-60,200", "--set", "alt0_m=-1", "--set", "duration_s=30")
    assert "3 runs, 2 failed" in aetherion("sweep", "nasa-17", "--runs", 3, *vary, "-o", tmp_path, expect=1)
    runs = pd.read_parquet(tmp_path / "runs.parquet")
    assert runs["status"].tolist() == ["ok", "failed", "failed"]
    assert "sank below" in runs["reason"][1] and "pitch0_deg cannot be set to 200" in runs["reason"][2]
    assert pd.read_csv(tmp_path / "summary.csv")["min"][0] == pytest.approx(runs["out.alt_m:final"][0])
    assert "sank below" in aetherion("replay", tmp_path, 1, expect=1)


def test_headings_near_south_do_not_average_north(tmp_path):
    vary = {"heading0_deg": Dispersion("uniform", (175.0, 185.0))}
    envelope = studies.sweep("nasa-11", 20, tmp_path, overrides={"duration_s": 1}, vary=vary).envelope
    yaw = envelope[envelope["output"] == "out.yaw_rad"]
    assert np.degrees(yaw["max"] - yaw["min"]).max() < 10


def test_another_sweeps_folder_is_left_alone(tmp_path):
    studies.sweep(GUSTY, 2, tmp_path, overrides=SHORT)
    before = (tmp_path / "runs.parquet").read_bytes()
    with pytest.raises(AetherionError, match="differs in duration_s, seed"):
        studies.sweep(GUSTY, 2, tmp_path, seed=5)
    assert (tmp_path / "runs.parquet").read_bytes() == before


def journalled(folder):
    try:
        with closing(
            sqlite3.connect(f"{(folder / 'journal.sqlite').as_uri()}?mode=rw", uri=True)
        ) as database:
            return database.execute("SELECT count(*) FROM runs").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return studies.sweep(GUSTY, 120, tmp_path_factory.mktemp("undisturbed")).folder


@pytest.mark.release
def test_a_killed_sweep_resumes_and_loses_no_finished_run(tmp_path, undisturbed):
    process = subprocess.Popen([*COMMAND, "sweep", GUSTY, "--runs", "100000", "-o", tmp_path])
    try:
        wait_for(lambda: journalled(tmp_path) >= 20, process)
    finally:
        process.kill()
        process.wait()
    kept, reports = journalled(tmp_path), []
    studies.sweep(GUSTY, 120, tmp_path, workers=1, progress=lambda done, total: reports.append(done))
    assert kept >= 20 and all(done > min(kept, 120) for done in reports)
    same_results(tmp_path, undisturbed)


@pytest.mark.release
def test_a_dask_cluster_that_loses_a_worker(tmp_path, undisturbed):
    from distributed import Client

    dask, loopback, file = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard"],
        tmp_path / "scheduler.json",
    )
    loopback += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *loopback], cwd=tmp_path)]
    try:
        for name in "ab":  # each with a folder and a cache of its own, as on another machine
            (tmp_path / name).mkdir()
            environment = {**os.environ, "AETHERION_CACHE": str(tmp_path / name / "cache")}
            processes.append(
                subprocess.Popen(
                    [*dask, "worker", "--nthreads", "1", "--no-nanny", *loopback],
                    cwd=tmp_path / name,
                    env=environment,
                )
            )
        with Client(scheduler_file=str(file), timeout="60s") as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address

        def kill_one_midway(done, total):
            if done >= 30:
                processes[1].kill()

        studies.sweep(GUSTY, 120, tmp_path / "out", scheduler=address, progress=kill_one_midway)
        assert processes[1].wait(10) != 0 and processes[2].poll() is None
    finally:
        for process in processes:
            process.kill()
            process.wait()
    same_results(tmp_path / "out", undisturbed)


def plant_archive(path, note):
    """The built-in plant, as an archive with other bytes."""
    shutil.copy(built_in_archives(["F16Plant"])[0], path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("documentation/note.txt", note)


def test_a_sweep_keeps_its_fmu_and_refuses_another(tmp_path, no_sweep_plot):
    path, folder = tmp_path / "Own.fmu", tmp_path / "out"
    scenario = studies.Scenario(str(path), duration_s=0.1)
    plant_archive(path, "first")
    first = studies.sweep(scenario, 1, folder).runs
    assert (folder / "flown.fmu").read_bytes() == path.read_bytes()

    plant_archive(path, "second")
    with pytest.raises(AetherionError, match=r"another FMU .* name .*flown\.fmu"):
        studies.sweep(scenario, 2, folder)
    path.write_bytes(b"no longer an FMU")
    assert studies.replay(folder, 0)["out.alt_m"].iloc[-1] == first["out.alt_m:final"][0]
    assert len(studies.sweep(replace(scenario, model=str(folder / "flown.fmu")), 2, folder).runs) == 2
    path.unlink()
    assert len(studies.sweep(scenario, 3, folder).runs) == 3

    plant_archive(folder / "flown.fmu", "third")
    with pytest.raises(AetherionError, match="is not the FMU that the sweep flew"):
        studies.replay(folder, 0)


def test_a_built_in_model_goes_on_with_the_kept_fmu_after_an_upgrade(tmp_path, no_sweep_plot, monkeypatch):
    scenario = studies.Scenario("F16Plant", duration_s=0.1)
    studies.sweep(scenario, 1, tmp_path)
    with pytest.raises(AetherionError, match="another FMU than F16ClosedLoop"):
        studies.sweep(replace(scenario, model="F16ClosedLoop"), 2, tmp_path)
    monkeypatch.setattr("aetherion_core.studies.models.built_in_archives", None)
    assert len(studies.sweep(scenario, 2, tmp_path).runs) == 2 and len(studies.replay(tmp_path, 1)) == 6


def interrupt(*_):
    raise KeyboardInterrupt


def test_an_interrupt_does_not_wait_for_many_coarse_steps():
    coarse = studies.Scenario("F16ClosedLoop", duration_s=1e5, step_s=20)
    with pytest.raises(studies.RunInterrupted) as ending:
        studies.run(coarse, progress=lambda done, total: done > 1 and interrupt())
    rows = ending.value.rows
    assert 2 < len(rows) < 1000 and rows["time"].tolist() == [20 * row for row in range(len(rows))]


def test_an_interrupted_sweep_abandons_the_runs_in_flight(tmp_path):
    """The second run would take hours."""
    vary = {"control.period_s": Dispersion("grid", (-1, 1e-4))}
    endless = studies.Scenario("F16ClosedLoop", duration_s=1e6, step_s=1, dispersions=vary)
    with pytest.raises(KeyboardInterrupt):
        studies.sweep(endless, 2, tmp_path, workers=2, progress=interrupt)
    assert journalled(tmp_path) == 1
