"""A command that works in one scope finds it in any `.dna` folder, as `check` does."""

import subprocess
import sys

import pytest

DESK = ("--scope", "desk")


@pytest.fixture(params=[".dna/shop", "a/.dna/shop"])
def both(repo, request):
    repo.shop(request.param).shop("b/.dna/desk")
    repo.add("Agent", "porter", "b/.dna/desk", instruction="Carry.").commit()
    return repo


def test_prompts_and_saved_runs(both):
    assert both.run("prompt", "porter", *DESK).out.startswith("Carry.")
    assert both.run("prompt", "porter", env={"DNA_SCOPE_DEFAULT": "desk"}).code == 0
    name = both.run("eval", "run", "all", "--save", "--json", *DESK).json["run"]["metadata"]["name"]
    assert (both.path / f"b/.dna/desk/eval-runs/{name}.yaml").exists()
    for command in (("show", name), ("pin", name), ("run", "all", "--baseline", "baseline-all")):
        assert both.run("eval", *command, *DESK).code == 0
    assert len(both.run("eval", "list", "--json", *DESK).json["runs"]) == 1


@pytest.mark.parametrize("scope", [DESK, ()])
def test_publishing(both, scope):
    assert both.run("agent", "publish", "porter", *scope).code == 0
    assert both.run("agent", "evidence", "porter", "--json", *scope).json["live"]
    assert both.run("prompt", "porter", "--live", *scope).out.startswith("Carry.")
    assert both.run("prompt", "porter", "--live", "--path", "b").code == 0


def test_a_name_in_two_folders_needs_a_path_unless_one_is_nearest(both):
    both.add("Agent", "porter", "c/.dna/desk", instruction="Lift.").commit()
    for command in (("prompt", "porter"), ("agent", "publish", "porter")):
        run = both.run(*command, *DESK)
        assert run.code == 2
        assert all(word in run.err for word in ("b/.dna", "c/.dna", "--path"))
    assert both.run("prompt", "porter", *DESK, cwd="c").out.startswith("Lift.")


def test_a_path_is_not_looked_beyond(both):
    assert both.run("prompt", "clerk", "--scope", "shop", "--path", "b").code == 2


def test_a_mistyped_scope_is_named(repo):
    run = repo.shop("a/.dna/shop").shop("b/.dna/desk").run("prompt", "--scope", "dsk")
    assert (run.code, "no scope named 'dsk'" in run.err, "desk" in run.err) == (2, True, True)


def test_the_library(both):
    program = (
        "from dna_ci import Kernel, run_suite\n"
        "print(Kernel.quick('desk').build_prompt('porter').strip()[:6])\n"
        "print(run_suite(Kernel(), 'desk', 'all')['spec']['passed'])"
    )
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=both.path, capture_output=True, text=True)
    assert done.stdout.split() == ["Carry.", "2"], done.stderr


def test_init(both):
    assert (
        both.write("rules.md", "Never promise a date.\n").run("init", "rules.md", *DESK).code == 0
    )
