"""The manual's examples run as they are printed, and its links and generated page are current."""

import re
import runpy
import shlex
import shutil

import pytest
from master import PROJECT, aetherion, in_new_process

from aetherion_core import studies

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page):
    """Each block's kind and code, and the file that it is, if its first line is a comment with a file's name."""
    for kind, code in re.findall(r"^```(\w[\w ]*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        named = re.match(r"# (\w+\.(?:py|toml))\n", code)
        yield kind, code, named and named[1]


def examples():
    for page in PAGES:
        for number, (kind, code, file) in enumerate(blocks(page)):
            if kind.split()[0] in ("python", "sh", "toml") and not file:
                marks = [pytest.mark.release] if kind.endswith("release") else []
                yield pytest.param(page, kind.split()[0], code, id=f"{page.stem}-{number}", marks=marks)


@pytest.mark.parametrize(("page", "language", "code"), list(examples()))
def test_the_example_runs(dist, tmp_path, page, language, code):
    for _, content, file in blocks(page):
        if file:
            (tmp_path / file).write_text(content, encoding="utf-8")
    for folder, name in (
        (dist, "dist"),
        (PROJECT / "examples", "examples"),
        (PROJECT / "resources", "resources"),
    ):
        shutil.copytree(folder, tmp_path / name)
    if language == "python":
        assert "Warning" not in in_new_process(f"exec({code!r}, {{}})", cwd=tmp_path)
    elif language == "toml":
        (tmp_path / "example.toml").write_text(code)
        assert (studies.sweep(tmp_path / "example.toml", 3, tmp_path / "out").runs["status"] == "ok").all()
    else:
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            assert program == "aetherion" and aetherion(*arguments, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_page_of_ports_is_current():
    expected = runpy.run_path(str(PROJECT / "docs" / "make_ports.py"))["page"]()
    assert (PROJECT / "docs" / "ports.md").read_text(encoding="utf-8") == expected, (
        "run: python docs/make_ports.py"
    )


def test_ci_runs_the_readmes_test_command():
    command = next(
        line for line in PAGES[0].read_text(encoding="utf-8").splitlines() if line.endswith("bin/pytest")
    )
    assert command in (PROJECT / ".ci" / "run").read_text()
