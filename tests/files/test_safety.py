"""A stranger's documents reach only what git tracks, and choose nothing that is run."""

import os

import pytest

from tests.support.gitspy import git_calls
from tests.support.project import Project, contains, document

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and a shell")
SECRET = "the vault code is 4711"
PLACES = ["../outside/SKILL.md", "OUTSIDE", ".env", "ignored/SKILL.md", ".git/SKILL.md"]


@pytest.fixture
def shop(repo):
    """A repository with the secret in every place that a document must not reach."""
    repo.shop().write(".gitignore", "ignored\n").commit()
    for place in PLACES:
        repo.write(place.replace("OUTSIDE", "../outside/SKILL.md"), SECRET)
    return repo.branch()


def reach(repo, place, start):
    """The way to a place from a folder of the repository."""
    if place == "OUTSIDE":
        return str(repo.path.parent / "outside/SKILL.md")
    return os.path.relpath(repo.path / place, repo.path / start)


def assert_unread(repo):
    repo.add("EvalCase", "peek", checks=[contains("vault")])
    checked, prompt = repo.run("check", "--json"), repo.run("prompt")
    assert "4711" not in checked.out + checked.err + prompt.out + prompt.err
    statuses = {c["case"]: c["status"] for s in checked.json["suites"] for c in s["cases"]}
    assert statuses["peek"] != "passed"
    assert statuses.get("target") != "passed"
    return checked


@pytest.mark.parametrize("place", PLACES)
def test_a_link(shop, place):
    folder = ".dna/shop/skills/refunds"
    (shop.remove(f"{folder}/SKILL.md").path / folder / "SKILL.md").symlink_to(
        reach(shop, place, folder)
    )
    assert assert_unread(shop).code == 2


@pytest.mark.parametrize("place", PLACES)
def test_a_file_target(shop, place):
    target = {"type": "file", "path": reach(shop, place, ".")}
    shop.add("EvalCase", "target", target=target, checks=[contains("vault")])
    assert_unread(shop)


@pytest.mark.parametrize("place", PLACES)
def test_an_instruction_file_and_a_reference(shop, place):
    folder = ".dna/shop/agents/clerk"
    shop.write(f"{folder}/AGENT.md", f"---\ninstruction_file: {reach(shop, place, folder)}\n---\n")
    assert_unread(shop)
    shop.remove(f"{folder}/AGENT.md")
    shop.add("Agent", "clerk", instruction=reach(shop, place, ".dna/shop"))
    assert_unread(shop)


@pytest.mark.parametrize("place", ["../outside", "ignored", ".git"])
def test_a_local_dependency(shop, place):
    shop.write(f"{place}/skills/refunds/SKILL.md", SECRET).remove(
        ".dna/shop/skills/refunds/SKILL.md"
    )
    dependencies = [{"source": f"local:../{place}"}]
    shop.add("Genome", "shop", default_agent="clerk", dependencies=dependencies)
    assert_unread(shop)


def test_an_untracked_file_in_ci(shop):
    shop.add(
        "EvalCase",
        "target",
        target={"type": "file", "path": "creds.json"},
        checks=[contains("vault")],
    )
    shop.commit()
    shop.write("creds.json", SECRET)
    for env, status in (({}, "passed"), ({"CI": "true"}, "error")):
        cases = shop.run("check", "--json", env=env).json["suites"][0]["cases"]
        assert {case["case"]: case["status"] for case in cases}["target"] == status


@pytest.mark.parametrize("args", [[], ["--path", ".dna"], ["--path", "."]])
def test_a_base_that_is_a_link_to_another_repository(repo, args):
    private = Project(repo.path.parent / "private").init()
    private.write("shop/agents/clerk.yaml", document("Agent", "clerk", instruction=SECRET))
    (repo.path / ".dna").symlink_to(private.path)
    repo.commit()
    run = repo.run("prompt", "clerk", *args)
    assert (run.code, run.out) == (2, "")
    assert "outside the repository" in run.err


def test_nothing_in_the_checkout_is_run(repo):
    ran = repo.path.parent / "ran"
    repo.shop().write(".gitattributes", "* filter=spy diff=spy\n").commit()
    for script in (
        "git",
        "spy",
        ".git/hooks/reference-transaction",
        ".git/hooks/post-index-change",
    ):
        repo.write(script, f"#!/bin/sh\necho $0 >> {ran}\n")
        (repo.path / script).chmod(0o755)
    for key in ("core.fsmonitor", "filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv"):
        repo.git("config", key, str(repo.path / "spy"))
    assert repo.run("check", env={"PATH": f".:{os.environ['PATH']}"}).code == 0
    assert not ran.exists()


@pytest.mark.parametrize("name", ["--help", "-z", ":(exclude)x", ":/"])
def test_a_path_never_becomes_an_option_or_a_pattern(repo, name):
    repo.shop().add(
        "EvalCase", "odd", target={"type": "file", "path": name}, checks=[contains("x")]
    )
    with git_calls() as calls:
        assert repo.run("eval", "run", "all").code == 1
    for call in calls:
        assert all(word.startswith(":(literal)") for word in call[call.index("--") + 1 :])
