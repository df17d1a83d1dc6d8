"""`--path` names the folder that holds the scopes, and is easily given one of them."""

import pytest

from tests.support.project import contains, document

COMMANDS = ["check", "validate", "deploy", "prompt clerk", "eval run all", "agent publish clerk"]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("root", [".dna", "agents"])
def test_a_scope_is_refused_with_the_options_that_were_meant(repo, root, command):
    repo.shop(f"{root}/shop").commit()
    run = repo.run(*command.split(), "--path", f"{root}/shop")
    assert (run.code, f"--path {root} --scope shop" in run.out + run.err) == (2, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_scope_with_no_genome_that_the_environment_names(repo, command):
    repo.add("Agent", "clerk", instruction="Hello.").add("EvalSuite", "all")
    repo.add("EvalCase", "hello", target={"agent": "clerk"}, checks=[contains("Hello")]).commit()
    run = repo.run(*command.split(), env={"DNA_BASE_DIR": ".dna/shop"})
    assert (run.code, "is a scope" in run.out + run.err) == (2, True)


@pytest.mark.parametrize("scope", ["team/agents", ".dna/scopes/shop"])
def test_a_folder_of_scopes_may_have_any_name_and_so_may_they(repo, scope):
    run = repo.shop(scope).run("eval", "run", "all", "--path", scope.rpartition("/")[0])
    assert run.code == 0


def test_a_dna_folder_is_never_a_scope(repo):
    repo.write(".dna/agents/clerk.yaml", document("Agent", "clerk", instruction="Hello."))
    assert repo.run("prompt", "clerk", "--path", ".dna").code == 0
