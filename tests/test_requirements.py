"""Requirements and stops: their verdicts, the exit status, and the files that carry them."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree, html
from master import PROJECT
from scipy.io import loadmat
from scipy.stats import binomtest

from aetherion_core import studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies import Command, Dispersion, Requirement, Scenario, Stop

pytestmark = pytest.mark.usefixtures("no_sweep_plot")
KICK = Scenario(
    "F16Plant", "kick", 6.0, commands=(Command(1, {"ctrl.rdr_deg": 4}), Command(1.5, {"ctrl.rdr_deg": 0}))
)
TOML = """model = "F16Plant"
duration_s = 1
[[requirements]]
name = "<b>high</b> & dry"
port = "out.alt_m"
min = 3000
"""


@pytest.fixture(scope="module")
def every_step():
    return studies.run(KICK).set_index("time")


def test_margins_are_of_every_step_in_the_window_whatever_is_recorded(every_step):
    random = np.random.default_rng(4)
    windows = np.sort(random.integers(0, 301, (30, 2))) * 0.02
    limits = np.sort(random.normal(0, 1, (30, 2)))
    asked = tuple(
        Requirement("OUT.beta_deg", *pair, *window) for pair, window in zip(limits, windows, strict=True)
    )
    rows = studies.run(replace(KICK, requirements=asked, output_step_s=3.0, outputs=("out.alt_m",)))
    for found, (low, high), window in zip(rows.attrs["verdicts"], limits, windows.round(9), strict=True):
        beta = every_step["out.beta_deg"][window[0] : window[1]]
        margins = np.minimum(beta - low, high - beta)
        assert (found["margin"], found["time_s"]) == (margins.min(), margins.idxmin())
        assert found["verdict"] == ("pass" if margins.min() >= 0 else "MISS")
    assert not rows.attrs["passed"] and list(rows.columns) == ["time", "out.alt_m"]


def test_relative_final_boolean_and_wrapping_limits(every_step):
    asked = (
        Requirement("out.alt_m", max=50, relative=True),
        Requirement("out.beta_deg", min=-1, to_s=3, at_end=True),
        Requirement("out.beyond_tables", max=0),
        Requirement("out.course_deg", 395, 415),
    )
    rows, height = studies.run(replace(KICK, requirements=asked)), every_step["out.alt_m"]
    course = 10 - (every_step["out.course_deg"] - 45).abs().max()
    expected = [50 - (height.max() - height[0]), every_step["out.beta_deg"][3.0] + 1, 0, course]
    assert [found["margin"] for found in rows.attrs["verdicts"]] == pytest.approx(expected) and rows.attrs[
        "passed"
    ]


def test_a_stop_ends_the_run_at_its_step_and_a_window_that_is_not_flown_is_no_pass(every_step):
    asked = (Requirement("out.alt_m", min=0), Requirement("out.alt_m", min=0, from_s=5))
    rows = studies.run(
        replace(KICK, stops=(Stop("out.beta_deg", above=0.7),), requirements=asked, output_step_s=1)
    )
    assert rows["time"].tolist() == [0, 1, every_step.index[every_step["out.beta_deg"] > 0.7][0]]
    assert rows.attrs["stopped_by"] == "out.beta_deg above 0.7"
    assert [found["verdict"] for found in rows.attrs["verdicts"]] == ["pass", "NOT REACHED"]
    assert len(studies.run(replace(KICK, stops=(Stop("out.alt_m", below=1e4),)))) == 1


def test_the_impact_is_judged():
    dive = {"start.trimmed": False, "pitch0_deg": -20, "alt0_ft": 200}
    asked = (Requirement("out.v_down_m_s", max=3, at_end=True),)
    rows = studies.run(Scenario("F16Plant", parameters=dive, requirements=asked, expect_ground=True))
    assert rows.attrs["verdicts"][0]["margin"] == 3 - rows.attrs["impact"]["sink_m_s"]


def test_a_resumed_run_remembers_its_margins(tmp_path):
    scenario = replace(
        KICK, requirements=(Requirement("out.beta_deg", max=1), Requirement("out.alt_m", -1, relative=True))
    )
    whole = studies.run(scenario, checkpoint_at_s=4, checkpoint_file=tmp_path / "c")
    assert studies.run(scenario, resume=tmp_path / "c").attrs["verdicts"] == whole.attrs["verdicts"]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('[[requirements]]\nport = "out.alt_m"', "out.alt_m has no limit"),
        ("[[requirements]]\nmin = 1", "needs a port"),
        ('[[requirements]]\nport = "out.alt"\nmin = 1', "Did you mean 'out.alt_m'"),
        ('[[requirements]]\nport = "out.alt_m"\nminimum = 1', "Did you mean 'min'"),
        ('[[requirements]]\nport = "out.alt_m"\nmin = 2\nmax = 1', "wrong way round"),
        ('[[requirements]]\nport = "out.alt_m"\nmin = "2"', "without quotes"),
        ('[[requirements]]\nport = "out.alt_m"\nmin = 2\nfrom_s = 200', "the run ends at 180 s"),
        ('[[requirements]]\nport = "out.alt_m"\nmin = 2\nfrom_s = 2\nto_s = 1', "window"),
        ('[[requirements]]\nport = "out.alt_m"\nmin = 2\n' * 2, "given twice"),
        ('[requirements]\nport = "out.alt_m"\nmin = 2', "must be a list"),
        ('[[stops]]\nport = "out.alt_m"\nmin = 2', "Choose from: above, below"),
        ("allowed_share = 5", "as in 0.05"),
    ],
)
def test_a_bad_requirement_is_explained(tmp_path, text, phrase):
    (tmp_path / "s.toml").write_text(f'model = "F16Plant"\n{text}')
    with pytest.raises(AetherionError, match=phrase):
        studies.run(tmp_path / "s.toml")


def failures_in(path):
    return [case.get("name") for case in etree.parse(path).iterfind(".//testcase[failure]")]


def test_run_prints_its_verdicts_and_exits_on_a_miss(command, tmp_path):
    (tmp_path / "s.toml").write_text(TOML)
    assert "pass" in command("run s.toml -o a.parquet --junit a.xml") and not failures_in(tmp_path / "a.xml")
    said = command("run s.toml --set alt0_ft=9000 --junit a.xml", expect=1)
    assert "MISS" in said and "-256.8" in said and failures_in(tmp_path / "a.xml") == ["<b>high</b> & dry"]


def test_a_sweep_may_allow_a_share(command, tmp_path):
    (tmp_path / "s.toml").write_text(TOML)
    line = f"sweep s.toml --runs 10 --vary alt0_ft=grid:{'10000,' * 8}9000,1e7 --junit j.xml"
    assert "FAIL: 8 of 10 runs pass" in command(line, expect=1) and len(failures_in(tmp_path / "j.xml")) == 2
    command(line, "--allow", 0.19, expect=1)
    said = command(line, "--allow", 0.2, "--save", "runs.mat")
    bound = binomtest(8, 10, alternative="greater").proportion_ci(0.95).low
    assert f"at least {int(1000 * bound) / 10} %" in said and not failures_in(
        tmp_path / "sweep" / "junit.xml"
    )
    assert loadmat(tmp_path / "runs.mat", simplify_cells=True)["status"].tolist() == ["ok"] * 9 + ["failed"]
    page = html.parse(tmp_path / "sweep" / "report.html")
    assert "<b>high</b> & dry" in page.xpath("//h2/text()") and not page.xpath(
        "//*[starts-with(@src, 'http')]"
    )
    replays = page.xpath("//code/text()")
    assert replays[:2] == [f"aetherion replay sweep {run} --plot run{run}.png" for run in (9, 8)]
    assert "MISS" in command("replay sweep 8", expect=1)


def test_the_dispersions_that_drive_a_margin_are_found(tmp_path):
    asked = (Requirement("out.wind_east_m_s", -9, 9), Requirement("out.alt_m", min=3000))
    vary = {
        name: Dispersion("normal", (mean, 3.0))
        for name, mean in {"wind.east_mps": 0, "alt0_ft": 1e4, "lon0_deg": 0}.items()
    }
    scenario = Scenario("F16Plant", duration_s=0.02, requirements=asked, outputs=("out.mach",))
    drivers = studies.sweep(scenario, 200, tmp_path, vary=vary).judgement.drivers
    assert drivers[["dispersion", "worst_at"]].to_numpy().tolist() == [
        ["wind.east_mps", "both ends"],
        ["alt0_ft", "low values"],
    ]
    assert (drivers["share"] > 0.8).all()


def test_the_ci_example_passes_until_its_gain_is_changed(tmp_path):
    example = PROJECT / "examples" / "ci" / "damper.toml"
    assert studies.sweep(example, 20, tmp_path / "passing").judgement.passed
    assert not studies.sweep(
        example, 20, tmp_path / "failing", overrides={"damper.gain_s": 0.1}
    ).judgement.passed


@pytest.mark.release
def test_the_report_renders_in_a_browser(tmp_path):
    studies.sweep(PROJECT / "examples" / "ci" / "damper.toml", 60, tmp_path, overrides={"damper.gain_s": 0.3})
    measure = """<script>onload = () => document.title = [document.images[0].naturalWidth > 0,
        document.querySelector("svg circle").getBoundingClientRect().width > 1,
        document.documentElement.scrollWidth <= innerWidth].join()</script>"""
    (tmp_path / "alone").mkdir()
    page = tmp_path / "alone" / "report.html"
    page.write_text((tmp_path / "report.html").read_text(encoding="utf-8") + measure, encoding="utf-8")
    line = [
        shutil.which("chromium"),
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
    ]
    shown = subprocess.run([*line, page.as_uri()], capture_output=True, text=True, timeout=120).stdout
    assert "<title>true,true,true</title>" in shown and "FAIL" in shown


def test_matlab_gets_the_ports_under_their_own_names(command, tmp_path):
    command("run nasa-13.3 --set duration_s=20 -o turn.mat --checkpoint-at 10")
    rows, saved = (
        studies.run("nasa-13.3", {"duration_s": 20}),
        loadmat(tmp_path / "turn.mat", simplify_cells=True),
    )
    for name in rows:
        group, _, field = name.rpartition(".")
        assert np.array_equal(saved[group][field] if group else saved[field], rows[name])
    assert "rows from 0 s" in command("run nasa-13.3 --resume turn.checkpoint -o turn.mat", expect=1)


def test_tacview_gets_the_track(command, tmp_path):
    rows = studies.run(replace(KICK, name="a,b\n-1", step_s=0.002))
    studies.write_table(rows, tmp_path / "kick.acmi")
    kind, version, header, *lines = (tmp_path / "kick.acmi").read_text(encoding="utf-8").splitlines()
    assert (kind, version) == ("FileType=text/acmi/tacview", "FileVersion=2.2") and header.endswith(
        r"Title=a\,b -1"
    )
    assert [float(line[1:]) for line in lines[::2]] == pytest.approx(np.arange(601) / 100)
    assert "Type=Air+FixedWing" in lines[1]
    last = rows.iloc[-1]
    expected = [
        *last[["out.lon_deg", "out.lat_deg", "out.alt_m"]],
        *(np.degrees(last[f"out.{a}_rad"]) for a in ("roll", "pitch", "yaw")),
    ]
    assert list(map(float, lines[-1].split(",")[1].removeprefix("T=").split("|"))) == pytest.approx(
        expected, abs=1e-3
    )
    (tmp_path / "s.toml").write_text('model = "F16Plant"\noutputs = ["out.alt_m"]')
    assert "needs the outputs out.lon_deg, out.lat_deg" in command("run s.toml -o s.acmi", expect=1)
