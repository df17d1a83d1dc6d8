"""How a command finds its base and its repository."""

import os
import shutil

import pytest

from tests.support.project import Project

PROMPT = "You are a polite clerk."


def finds_the_clerk(run):
    assert (run.code, PROMPT in run.out) == (0, True), run.err


@pytest.mark.parametrize("kind", ["repo", "folder"])
@pytest.mark.parametrize(
    ("args", "env"),
    [
        (["--path", "../agents"], {}),
        (["--path", "../agents/.dna/"], {"DNA_BASE_DIR": "nowhere"}),
        ([], {"DNA_BASE_DIR": "../agents"}),
        ([], {"DNA_SOURCE_URL": "file://../agents/.dna", "DNA_BASE_DIR": "nowhere"}),
    ],
)
def test_the_base_is_named_relative_to_the_working_directory(request, kind, args, env):
    project = request.getfixturevalue(kind).shop("agents/.dna/shop").write("app/.dna/x/a.md", "")
    finds_the_clerk(project.run("prompt", *args, env=env, cwd="app"))


def test_a_file_url_may_be_absolute_and_escaped(folder, repo):
    url = (folder.shop("my scopes/shop").path / "my scopes").as_uri()
    finds_the_clerk(repo.run("prompt", env={"DNA_SOURCE_URL": url}))


def test_other_sources_are_refused_without_showing_their_password(folder):
    run = folder.shop().run("prompt", env={"DNA_SOURCE_URL": "postgres://dev:hunter2@db/dna"})
    assert run.code == 2
    assert "postgres: source" in run.err
    assert "hunter2" not in run.err


def test_a_base_in_another_repository_obeys_that_one(folder, repo, workspace):
    repo.shop().write(".gitignore", "draft.yaml\n").write(".dna/shop/draft.yaml", "")
    space = workspace(folder, str(repo.path))
    assert (space.root, space.roots(space.tree)) == (str(repo.path), [".dna"])
    assert space.tree.kind(".dna/shop/draft.yaml") is None


def test_outside_git_the_root_is_the_working_directory_or_the_bases_parent(folder, workspace):
    folder.shop("a/b/.dna/shop").write("other/x", "")
    assert workspace(folder, "a/b").root == str(folder.path)
    assert workspace(folder, "../a/b", cwd="other").root == str(folder.path / "a/b")


def test_the_repository_may_lie_below_the_working_directory(folder, workspace):
    Project(folder.path / "app").init().shop().commit()
    assert workspace(folder).repository.root == str(folder.path / "app")
    Project(folder.path / "other").init().shop().commit()
    run = folder.run("validate")
    assert run.code == 2
    assert "several repositories: app, other" in run.err


def test_every_base_that_git_does_not_ignore_is_found(repo, workspace):
    for base in (".dna", "a/b/.dna", "gone/.dna", "vendor/.dna", ".dna-cache/x/.dna"):
        repo.shop(f"{base}/shop")
    sha = repo.write(".gitignore", "vendor\n").write("file/.dna", "").commit()
    shutil.rmtree(repo.shop("new/.dna/shop").path / "gone")
    space = workspace(repo, cwd="a")
    assert space.roots(space.tree) == [".dna", "a/b/.dna", "new/.dna"]
    assert space.roots(space.repository.tree(sha)) == [".dna", "a/b/.dna", "gone/.dna"]


def test_one_base_is_the_nearest_or_the_only_one(repo):
    repo.shop("a/.dna/shop").write("a/src/main.py", "")
    finds_the_clerk(repo.run("prompt"))
    repo.add("Agent", "other", "b/.dna/shop")
    finds_the_clerk(repo.run("prompt", cwd="a/src"))
    run = repo.run("prompt")
    assert run.code == 2
    assert "several bases: a/.dna, b/.dna" in run.err


@pytest.mark.parametrize("args", [["prompt"], ["prompt", "--path", "build/scopes"]])
def test_a_base_that_git_wholly_ignores_is_read_when_asked_for(repo, args):
    repo.write(".gitignore", ".dna\nbuild\n").shop().shop("build/scopes/shop").commit()
    finds_the_clerk(repo.run(*args))


def test_an_empty_library_folder_does_no_harm(repo):
    (repo.shop().path / ".dna/_lib").mkdir()
    finds_the_clerk(repo.run("prompt"))
    assert repo.run("validate").code == 0


def test_a_base_that_is_not_there(repo):
    run = repo.run("prompt", "--path", "nowhere")
    assert run.code == 2
    assert "nowhere is not a folder" in run.err


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_the_users_own_link_to_a_repository_is_followed(folder, repo):
    (folder.path / "link").symlink_to(repo.shop().path)
    finds_the_clerk(folder.run("prompt", "--path", "link/.dna"))


def test_a_hooks_variables_do_not_lead_git_astray(repo):
    repo.shop().commit()
    env = {"GIT_DIR": "elsewhere", "GIT_INDEX_FILE": "other", "GIT_LITERAL_PATHSPECS": "1"}
    finds_the_clerk(repo.run("prompt", env=env))


def test_a_repository_without_git_is_not_read_blindly(repo):
    run = repo.shop().run("prompt", env={"PATH": str(repo.path / "nowhere")})
    assert run.code == 3
    assert "git is not on the PATH" in run.err
