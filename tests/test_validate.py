"""`aetherion validate` and its reports."""

import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from lxml import etree, html
from master import aetherion

from aetherion_core import studies
from aetherion_core.studies.validation import comparison, report


@pytest.mark.release
def test_the_command_passes_and_its_page_stands_alone(tmp_path):
    said = aetherion("validate", "--report", tmp_path / "r.html", "--junit", tmp_path / "j.xml")
    assert "111 of 111 within tolerance" in said
    assert len(etree.parse(tmp_path / "j.xml").findall(".//testcase")) == 111
    links = [link for _, _, link, _ in html.parse(tmp_path / "r.html").getroot().iterlinks()]
    assert len(links) == 41 and all(link.startswith(("#", "data:image/png")) for link in links)


def test_a_miss_is_reported(tmp_path, monkeypatch):
    monkeypatch.setitem(comparison.TOLERANCES, "nasa-12", (1e-9, 1, 1, 1, 1, 1))
    result = studies.validate(cases=["nasa-11", "NASA-12"])
    report.write_junit(result, tmp_path / "j.xml")
    assert not result.passed and len(result.results) == 12
    assert [
        f.getparent().get("classname") for f in etree.parse(tmp_path / "j.xml").iterfind(".//failure")
    ] == ["nasa-12"]


def test_a_missing_reference_is_an_error(tmp_path):
    assert "Atmos_01_sim_04.csv" in aetherion("validate", "--reference", tmp_path, expect=1)


def test_whole_trajectories_pass_and_a_changed_one_exits_1(nasa_file, tmp_path):
    folder = shutil.copytree(
        nasa_file("Atmos_11_sim_05.csv").parent, tmp_path / "runs", copy_function=shutil.copyfile
    )
    assert studies.validate(folder).passed
    run = pd.read_csv(folder / "Atmos_16_sim_05.csv")
    run.loc[777, "altitudeMsl_ft"] += 0.1
    run.to_csv(folder / "Atmos_16_sim_05.csv", index=False)
    assert re.search(r"nasa-16 +altitude_ft .* MISS", aetherion("validate", "--reference", folder, expect=1))


@pytest.mark.release
def test_a_browser_shows_every_picture(tmp_path):
    page = tmp_path / "r.html"
    report.write_report(studies.validate(), page)
    probe = "<script>onload = () => document.title = [...document.images].filter(i => i.naturalWidth > 999).length</script>"
    page.write_text(page.read_text() + probe)
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    quiet += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        "chromium",
        "--headless",
        *quiet,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    assert "<title>20</title>" in subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
