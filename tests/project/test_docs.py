"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.project import ROOT

PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def run_session(repo, session):
    """Each `$` line must exit as its comment says, and print the lines below it, if any."""
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        line, _, printed = step.partition("\n")
        program, *args = shlex.split(line, comments=True)
        if program != "dna-ci":
            subprocess.run([program, *args], cwd=repo.path, check=True)
            continue
        run = repo.run(*args)
        assert run.code == int(line.partition("# exit ")[2] or 0), run.out + run.err
        assert not printed or run.out == printed


@pytest.mark.parametrize("name", ["getting-started", "cases", "moving-from-dna"])
def test_the_examples_of_a_page_run(repo, name, monkeypatch):
    if name != "getting-started":
        shutil.copytree(ROOT / "examples" / ".dna", repo.path / ".dna")
    monkeypatch.chdir(repo.path)
    found = blocks(ROOT / "docs" / f"{name}.md")
    assert "console" in dict(found)
    for language, text in found:
        if file := re.match(r"(?:#|<!--) (\S+\.(?:yaml|md))(?: -->)?\n", text):
            repo.write(file[1], text[file.end() :]).commit()
        elif language == "console":
            run_session(repo, text)
        elif language == "python":
            exec(text, {})


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_demo_prints_what_the_readme_shows():
    demo = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True)
    assert demo.returncode == 0, demo.stderr
    shown = dict(blocks(ROOT / "README.md"))["text"]
    printed = [line.rstrip() for line in demo.stdout.decode().splitlines()]
    assert shown in "\n".join(printed)
