"""What the working folder and a commit show, in every shape that a clone can have."""

import os
import random

import pytest

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.files.tree import Unreadable, join
from tests.support.gitspy import git_calls, git_folder
from tests.support.project import Project

SKILL = ".dna/shop/skills/refunds/SKILL.md"
posix = pytest.mark.skipif(os.name == "nt", reason="needs links and FIFOs")


def files(tree, folder=""):
    found = {}
    for name in tree.entries(folder):
        path = join(folder, name)
        if tree.kind(path) == "folder":
            found.update(files(tree, path))
        else:
            found[path] = tree.read(path) if tree.kind(path) == "file" else tree.kind(path)
    return found


def both(space):
    return space.tree, space.repository.tree(space.repository.commit("HEAD"))


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
    return Project(repo.path.parent / "clone")


@posix
@pytest.mark.parametrize("seed", range(4))
def test_a_commit_and_its_checkout_show_the_same_files(repo, workspace, seed):
    rng = random.Random(seed)
    names = ["a", "a-b", "a.b", "a0", "é ü", "日本", "-x", ":(top)", "*", "t\tb", "n\nl", '"q"']
    written = {}
    for number in range(60):
        folder = "/".join(rng.choices(names, k=rng.randrange(4)))
        written[join(folder, f"{rng.choice(names)}{number}.md")] = rng.randbytes(rng.randrange(99))
    for path, data in written.items():
        repo.write(path, data)
    repo.commit()
    for tree in both(workspace(repo)):
        assert files(tree) == written
    for tree in both(workspace(repo)):  # Without walking there first.
        assert {path: tree.read(path) for path in list(written)[:9]}.items() <= written.items()


def test_only_tracked_and_new_files_show(repo, workspace):
    repo.write(".gitignore", "*.log\nbuild/\n").write("kept.log", "1").write(".env.example", "2")
    repo.git("add", "-f", "kept.log")
    repo.write("gone.md", "3").commit()
    repo.remove("gone.md").write("new.md", "4").write("other.log", "5").write("build/x.md", "6")
    repo.write(".env", "7").write("app/.env.local", "8")
    assert set(files(workspace(repo).tree)) == {".gitignore", "kept.log", ".env.example", "new.md"}
    for path in (".git", ".git/config", ".env", "other.log", "build/x.md", "gone.md", "a\0b"):
        assert workspace(repo).tree.kind(path) is None


def test_in_ci_the_only_untracked_files_are_generated_documents(repo, workspace):
    repo.commit()
    documents = {".dna/s/eval-cases/made.yaml", ".dna/s/skills/made/SKILL.md"}
    for path in (*documents, "gha-creds.json", "kube.yaml", ".dna/s/token.txt", ".dna/s/notes.md"):
        repo.write(path, "x")
    assert set(files(workspace(repo, env={"CI": "true"}).tree)) == documents


def test_the_cache_is_read_although_ignored_and_lent_to_a_commit(repo, workspace):
    repo.write(".gitignore", ".dna-cache\n").shop("app/.dna/shop").commit()
    cached = "app/.dna-cache/shop/github-acme-skills/tone/SKILL.md"
    repo.write(cached, "cached").write("app/.dna-cache/shop/.env", "secret")
    for tree in both(workspace(repo)):
        assert tree.read(cached) == b"cached"
        assert files(tree, "app/.dna-cache") == {cached: b"cached"}
        assert list(tree.entries("app")) == [".dna", ".dna-cache"]


def test_a_commit_with_a_cache_of_its_own_keeps_it(repo, workspace):
    repo.write(".dna-cache/s/a.md", "old").commit()
    repo.write(".dna-cache/s/a.md", "new").write(".dna-cache/s/b.md", "new")
    assert files(both(workspace(repo))[1]) == {".dna-cache/s/a.md": b"old"}


def test_a_cache_that_the_change_commits_is_not_lent_to_its_baseline(repo, workspace):
    base = repo.commit()
    repo.write(".dna-cache/s/a.md", "planted").commit()
    assert files(workspace(repo).repository.tree(base)) == {}


def test_stored_runs_show_only_when_asked_for(repo, workspace):
    repo.write(".gitignore", "eval-runs/\neval-baselines/\n").shop().commit()
    stored = {".dna/shop/eval-runs/run.yaml", ".dna/shop/eval-baselines/pin.yaml"}
    for path in (*stored, ".dna/shop/eval-runs/notes.txt"):
        repo.write(path, "x")
    plain = set(files(workspace(repo).tree))
    assert set(files(workspace(repo, stored_runs=True).tree)) - plain == stored


@posix
@pytest.mark.parametrize("kind", ["repo", "folder"])
def test_a_fifo_is_never_opened(request, workspace, kind):
    project = request.getfixturevalue(kind).shop()
    if kind == "repo":
        project.commit()
    os.mkfifo(project.remove(SKILL).path / SKILL)
    assert workspace(project).tree.entries(".dna/shop/skills/refunds") == {}


def test_outside_git_the_env_file_stays_hidden(folder, workspace):
    folder.shop().write(".env", "secret").write("a/.git/config", "secret").write("a/p.md", "p")
    shown = {path for path in files(workspace(folder).tree) if not path.startswith(".dna/")}
    assert shown == {"a/p.md"}


@pytest.mark.parametrize("options", [(), ("--filter=blob:none",)])
def test_files_outside_a_sparse_cone_are_read_from_git(repo, workspace, options):
    repo.shop().write("app/main.py", "").write("prompts/a.md", "Be brief.").commit()
    sparse = clone(repo, "--sparse", *options)
    sparse.git("sparse-checkout", "set", "--sparse-index", "app")
    assert not (sparse.path / ".dna").exists()
    before, space = git_folder(sparse), workspace(sparse)
    assert space.tree.read("prompts/a.md") == b"Be brief."
    assert space.roots(space.tree) == [space.nearest_root()] == [".dna"]
    assert files(space.tree) == files(workspace(repo).tree)
    assert git_folder(sparse) == before


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_never_filled_in(repo, workspace, kind):
    old = repo.shop().commit()
    repo.replace(SKILL, "30 days", "a week").commit()
    partial = clone(repo, f"--filter={kind}")
    before = git_folder(partial)
    assert b"30 days" in workspace(partial).repository.tree(old).read(SKILL)
    assert git_folder(partial) == before
    partial.git("remote", "set-url", "origin", str(repo.path.parent / "gone"))
    with pytest.raises(Undecided, match="cannot fetch"):
        workspace(partial).repository.tree(old).read(SKILL)


def with_submodule(repo):
    library = Project(repo.path.parent / "library").init()
    library.write("tone/SKILL.md", "first").write(".gitignore", "*.key\n").commit()
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.shop().git("submodule", "add", "-q", library.path.as_uri(), "vendor/library")
    return library, repo.commit()


def test_a_submodule_is_read_at_the_commit_that_each_side_names(repo, workspace):
    library, old = with_submodule(repo)
    library.write("tone/SKILL.md", "second").commit()
    repo.git("submodule", "update", "-q", "--remote")
    repo.commit()
    shallow = clone(repo, "--depth=1", "--recurse-submodules", "--shallow-submodules")
    shallow.write("vendor/library/private.key", "secret")
    space, skill = workspace(shallow), "vendor/library/tone/SKILL.md"
    assert [tree.read(skill) for tree in both(space)] == [b"second", b"second"]
    assert space.repository.tree(old).read(skill) == b"first"
    assert list(space.tree.entries("vendor/library")) == [".gitignore", "tone"]


def test_a_submodule_that_is_not_checked_out_is_absent(repo, workspace):
    with_submodule(repo)
    assert [tree.kind("vendor/library") for tree in both(workspace(clone(repo)))] == ["absent"] * 2


def test_a_named_base_in_a_submodule_belongs_to_the_outer_repository(repo, workspace):
    with_submodule(repo)
    Project(repo.path / "vendor/library").shop().write(".dna/shop/private.key", "secret")
    space = workspace(repo, "vendor/library")
    assert (space.root, space.nearest_root()) == (str(repo.path), "vendor/library/.dna")
    assert space.tree.kind("vendor/library/.dna/shop/private.key") is None
    assert space.tree.read(f"vendor/library/{SKILL}")


def test_an_ignored_clone_inside_the_repository_stays_hidden(repo, workspace):
    repo.write(".gitignore", "private\n").commit()
    Project(repo.path / "private").init().write("key.md", "secret").commit()
    assert workspace(repo).tree.kind("private/key.md") is None


def test_a_linked_worktree(repo, workspace):
    repo.shop().commit()
    repo.git("worktree", "add", "-q", "../linked")
    for tree in both(workspace(Project(repo.path.parent / "linked"))):
        assert files(tree) == files(workspace(repo).tree)


def test_a_shallow_sha256_clone(folder, workspace):
    folder.git("init", "-q", "--object-format=sha256")
    old = folder.shop().commit()
    folder.replace(SKILL, "30 days", "a week").commit()
    assert len(old) == 64
    assert b"30 days" in workspace(clone(folder, "--depth=1")).repository.tree(old).read(SKILL)


@posix
def test_links_work_where_git_writes_them_as_plain_files(repo, workspace):
    repo.write("shared/tone.md", "Be kind.")
    (repo.path / "tone.md").symlink_to("shared/tone.md")
    repo.commit()
    plain = clone(repo, "--config", "core.symlinks=false")
    assert plain.read("tone.md") == "shared/tone.md"
    assert [tree.read("tone.md") for tree in both(workspace(plain))] == [b"Be kind."] * 2


def test_a_file_past_the_limit_is_refused_and_spares_its_neighbours(repo, workspace, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    repo.write(".dna/large.md", "x" * 1001).write(".dna/small.md", "x" * 1000).commit()
    for tree in both(workspace(repo)):
        assert len(tree.read(".dna/small.md")) == 1000
        with pytest.raises(Unreadable, match="larger than"):
            tree.read(".dna/large.md")


def test_one_git_process_lists_only_the_base(repo, workspace):
    repo.shop().write("src/main.py", "").commit()
    with git_calls() as calls:
        space = workspace(repo, stored_runs=True)
        assert len(files(space.tree, space.nearest_root())) == 6
    assert [call[-1] for call in calls] == [":(literal).dna"]


def test_a_plain_folder_starts_no_git(folder, workspace):
    with git_calls() as calls:
        assert len(files(workspace(folder.shop()).tree)) == 6
    assert calls == []


def test_blobs_come_in_bulk_and_are_shared_between_commits(repo, workspace):
    for number in range(100):
        repo.write(f".dna/shop/skills/{number}/SKILL.md", f"skill {number}")
    shas = repo.commit(), repo.write(".dna/shop/new.md", "new").commit()
    repository = workspace(repo).repository
    with git_calls() as calls:
        old, new = (files(repository.tree(sha)) for sha in shas)
    assert sum("--batch" in call for call in calls) == 2
    assert len(old) == 100
    assert all(new[path] is data for path, data in old.items())
