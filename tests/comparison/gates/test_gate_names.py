"""A gate is named with its scope, since several scopes can inherit one experiment."""

import pytest

from tests.support.project import check
from tests.support.quality import ITEMS, experiment, forget


def inheriting(project, *scopes):
    for scope in scopes:
        library = f"{scope.rpartition('/')[0]}/_lib"
        experiment(project.add("Dataset", "goldens", library, items=ITEMS), scope=library)
        forget(project, scope=scope)
    project.commit()
    return project.branch()


@pytest.mark.parametrize(
    ("scopes", "names"),
    [
        ((".dna/north", ".dna/south"), ("north/quality", "south/quality")),
        (("a/.dna/shop", "b/.dna/shop"), ("a/.dna/shop/quality", "b/.dna/shop/quality")),
    ],
)
def test_each_format_tells_the_gates_apart(repo, model, tmp_path, scopes, names):
    forget(inheriting(repo, *scopes), "seats", scope=scopes[0])
    forget(repo, "seats", "export", scope=scopes[1])
    junit, page = tmp_path / "junit.xml", tmp_path / "page.html"
    shown = [repo.run("check", "--junit", junit, "--html", page).out]
    shown += [repo.run("eval", "gate", "quality").out, junit.read_text(), page.read_text()]
    for text in shown:
        assert all(name in text for name in names), text
    for text in shown[:3]:
        assert f"{names[1]} missed its gate: " in text
        assert f"{names[0]} missed" not in text
    assert shown[1].lstrip().startswith(f"{names[1]} missed its gate\n")


def test_a_gate_that_ran_in_one_scope_is_named_as_idle_in_the_other(repo, model):
    forget(inheriting(repo, ".dna/north", ".dna/south"), "seats", scope=".dna/north")
    [note] = check(repo)["notes"]
    assert note["message"].endswith("experiments quality in south")
