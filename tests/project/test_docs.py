"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from dna_ci.cli.main import COMMANDS, parser_for
from tests.support.manual import blocks, examples, follow
from tests.support.project import ROOT

PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]
OPTION = r"--[a-z][a-z-]*"
OF_OTHER_PROGRAMS = {"--build-arg", "--only"}


@pytest.mark.parametrize("name", ["cases", "moving-from-dna"])
def test_the_examples_of_a_page_run_on_the_example_scope(repo, name, monkeypatch):
    shutil.copytree(ROOT / "examples" / ".dna", repo.path / ".dna")
    repo.commit()
    monkeypatch.chdir(repo.path)
    follow(repo, f"docs/{name}.md")


@pytest.mark.parametrize("name", ["reports", "other-ci"])
def test_the_shell_examples_of_a_page_run(repo, name):
    repo.shop().commit()
    lines = "".join(examples(f"docs/{name}.md", "sh")).splitlines()
    commands = [line.partition(" > ")[0].split()[1:] for line in lines if line.startswith("dna-ci")]
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    assert {repo.run(*words).code for words in commands} == {0}


def test_the_readme_leads_from_a_prompt_to_a_regression(repo):
    init, _, check = examples("README.md", "sh")[1].splitlines()
    repo.write("prompt.md", "Be brief.\n\nNever promise a date.\n").commit()
    assert repo.run(*shlex.split(init, comments=True)[1:]).code == 0
    run = repo.write("prompt.md", "Be brief.\n").run(*shlex.split(check, comments=True)[1:])
    assert (run.code, "Never promise a date." in run.out) == (1, True)


def test_each_option_that_the_manual_names_exists():
    helps = " ".join(parser_for(command).format_help() for command in COMMANDS)
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    spans = re.findall(r"`([^`\n]+)`", text)
    ours = [span for span in spans if span.startswith(("--", "dna-ci ", *COMMANDS))]
    named = set(re.findall(OPTION, " ".join(ours))) - OF_OTHER_PROGRAMS
    assert named and named - set(re.findall(OPTION, helps)) == set()


def test_the_workflow_examples_use_inputs_that_exist():
    def used(node):
        if isinstance(node, dict) and "OWNER/dna_ci" in str(node.get("uses")):
            yield from node.get("with", ())
        elif isinstance(node, dict | list):
            for part in node.values() if isinstance(node, dict) else node:
                yield from used(part)

    texts = [text for page in PAGES for text in examples(page, "yaml")]
    texts += [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/workflows/*")]
    names = {name for text in texts for name in used(list(yaml.safe_load_all(text)))}
    inputs = yaml.safe_load((ROOT / "action.yml").read_bytes())["inputs"]
    assert names and names - inputs.keys() == set()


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


def test_no_retired_model_is_named():
    retired = r"\b(?:gpt-(?:3\.5|4|5(?!\.\d))|o[134](?:-mini|-pro)?\b|claude-(?:[123]|instant))"
    shipped = (path for folder in ("examples", "dna_ci") for path in (ROOT / folder).rglob("*"))
    texts = (path for path in shipped if path.is_file() and path.suffix != ".pyc")
    found = {
        str(path): names
        for path in (*PAGES, ROOT / "action.yml", *texts)
        if (names := re.findall(retired, path.read_bytes().decode(errors="replace")))
    }
    assert found == {}
