import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dna_ci.errors import Undecided
from dna_ci.files.git import Git, GitFailed
from dna_ci.ledger.entry import Draft
from tests.support.gitspy import as_another_user
from tests.support.ledger import (
    BRANCH,
    add_origin,
    append,
    entries,
    ledger_of,
    refuse_pushes,
    tampering,
)
from tests.support.project import Project


@pytest.fixture(params=["local", "origin"])
def holder(request, repo):
    """The repository in which the branch lives."""
    repo.write("file.txt", "committed").commit()
    return add_origin(repo) if request.param == "origin" else repo


@pytest.fixture
def origin(repo):
    repo.commit()
    return add_origin(repo)


def note(text, **more):
    return Draft("note", "dev", data={"text": text}, **more)


def texts(repo):
    with ledger_of(repo) as ledger:
        assert ledger.verify().problems == ()
        return [entry.data["text"] for entry in ledger.entries()]


def test_each_entry_holds_the_hash_of_the_one_before(repo, holder):
    assert entries(repo) == []
    append(repo, note("a"))
    append(repo, note("b"), note("c"))
    first, second, third = entries(repo)
    assert (first.previous, second.previous, third.previous) == (None, first.hash, second.hash)
    assert texts(repo) == ["a", "b", "c"]
    assert holder.git("rev-list", "--count", BRANCH) == "2"
    holder.git("fsck", "--strict")


def test_the_working_tree_and_index_stay_as_they_are(repo, holder):
    repo.write("file.txt", "staged").git("add", "file.txt")
    repo.write("file.txt", "edited")
    index = (repo.path / ".git/index").read_bytes()
    append(repo, note("a"))
    assert (repo.path / ".git/index").read_bytes() == index
    assert repo.git("status", "--porcelain", "--branch") == "## main\nMM file.txt"
    assert not repo.git("for-each-ref", "refs/dna-ci")


def test_with_a_remote_nothing_is_written_to_the_clone(repo, origin):
    before = sorted(repo.path.rglob("*"))
    append(repo, note("a"))
    assert sorted(repo.path.rglob("*")) == before


def test_keys_and_attachments_are_found_across_pages(repo, holder):
    append(repo, note("old", keys=("k",)), note("new", keys=("k",), attachments={"big": [1, "é"]}))
    append(repo, *(note(str(number)) for number in range(98)))
    append(repo, *(note(str(number)) for number in range(150)))
    with ledger_of(repo) as ledger:
        found = ledger.latest("k")
        assert (found.data, ledger.attachment(found, "big")) == ({"text": "new"}, [1, "é"])
        assert ledger.latest("other") is None
    assert len(texts(repo)) == 250


def test_sha256_repositories(tmp_path):
    repo = Project(tmp_path / "repo")
    repo.git("init", "-q", "--object-format=sha256")
    append(repo, note("a"))
    append(repo, note("b"))
    assert texts(repo) == ["a", "b"]


def test_secrets_are_removed_from_what_an_entry_says(repo, holder):
    secret = "sk-0123456789abcdef"
    draft = Draft("note", secret, data={"a": [secret]}, keys=("key",), attachments={"a": secret})
    with ledger_of(repo, secret) as ledger:
        ledger.append(draft)
        assert ledger.latest("key").actor == "[REDACTED]"
    assert secret not in holder.git("log", "--patch", BRANCH)


def test_twenty_writers_at_once_lose_nothing(repo, holder):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda number: append(repo, note(number)), range(20)))
    assert sorted(texts(repo)) == list(range(20))


KILLED = """
import os, sys
from dna_ci.ledger.entry import Draft
from dna_ci.ledger.store import Ledger
from dna_ci.files.git import Git
from dna_ci.files.repository import Repository
from dna_ci.redaction import Redactor

steps, run = [int(sys.argv[1])], Git.run
def dying(*args, **options):
    out = run(*args, **options)
    steps[0] -= 1
    return out if steps[0] else os._exit(9)
Git.run = dying
draft = Draft("note", "dev", data={"text": "x"})
Ledger(Repository(os.getcwd(), os.environ), Redactor()).append(draft)
"""


def test_a_kill_after_any_step_leaves_a_valid_ledger(repo, holder, tmp_path):
    append(repo, note("first"))
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    step = 1
    while code := subprocess.call(
        [sys.executable, "-c", KILLED, str(step)], cwd=repo.path, env=env
    ):
        assert code == 9
        assert texts(repo) in (["first"], ["first", "x"])
        step += 1
    assert step > 4
    assert texts(repo) == ["first", "x", "x"]


def test_the_lock_of_a_killed_git_does_not_block_later_writers(repo, monkeypatch):
    monkeypatch.setattr("dna_ci.ledger.branch._LOCK_SECONDS", 0)
    append(repo, note("a"))
    repo.write(f".git/refs/heads/{BRANCH}.lock", "")
    append(repo, note("b"))
    assert texts(repo) == ["a", "b"]


def test_a_push_whose_answer_is_lost_is_not_repeated(repo, origin, monkeypatch):
    run = Git.run

    def deaf(self, *args, **options):
        out = run(self, *args, **options)
        if args[0] == "push":
            monkeypatch.undo()
            append(repo, note("another job"))
            raise GitFailed("push", "the connection was reset")
        return out

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Git, "run", deaf)
        assert append(repo, note("once"))[0].number == 1
    assert texts(repo) == ["once", "another job"]


def test_a_remote_that_vanishes_during_a_push_is_reported_as_unknown(repo, origin, monkeypatch):
    run = Git.run

    def vanishing(self, *args, **options):
        if args[0] == "push":
            origin.path.rename(origin.path.with_name("gone"))
        return run(self, *args, **options)

    monkeypatch.setattr(Git, "run", vanishing)
    with pytest.raises(Undecided, match="cannot tell whether"):
        append(repo, note("a"))


@as_another_user
def test_root_leaves_the_clone_to_its_owner(repo):
    for path in (repo.path, *repo.path.rglob("*")):
        os.chown(path, 1001, 1001)
    append(repo, note("a"))
    assert {path.stat().st_uid for path in repo.path.rglob("*")} == {1001}


def test_a_refused_push_says_what_the_job_needs(repo, origin):
    refuse_pushes(origin)
    with pytest.raises(Undecided, match="cannot write to the ledger") as raised:
        append(repo, note("a"))
    assert "contents: write" in raised.value.hint


def test_an_unreachable_origin_is_not_an_empty_ledger(repo, origin):
    repo.git("remote", "set-url", "origin", str(repo.path / "gone"))
    with ledger_of(repo) as ledger:
        for use in (ledger.entries, ledger.verify, lambda: ledger.latest("k")):
            with pytest.raises(Undecided, match="cannot reach the remote"):
                use()
        with pytest.raises(Undecided, match="cannot reach the remote"):
            ledger.append(note("a"))
    assert not repo.git("branch", "--list", BRANCH)


def test_a_local_ledger_is_not_abandoned_when_a_remote_is_added(repo):
    repo.commit()
    append(repo, note("a"))
    add_origin(repo).git("branch", "-D", BRANCH)
    with pytest.raises(Undecided, match="not on the remote"):
        entries(repo)


def test_a_later_format_is_neither_read_nor_extended(repo):
    append(repo, note("a"))
    with tampering(repo) as files:
        files.replace("head.json", '"format":1', '"format":2')
    with ledger_of(repo) as ledger:
        for use in (ledger.entries, lambda: ledger.latest("k"), lambda: ledger.append(note("b"))):
            with pytest.raises(Undecided, match="format 2"):
                use()
