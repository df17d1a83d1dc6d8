"""When the ledger or an override cannot be used, the message and the hint give the real reason."""

import errno
import os

import pytest

from tests.support.actions import pull_request
from tests.support.ledger import add_origin, give_roles, worsen
from tests.support.project import check

PUBLISH = ("agent", "publish", "clerk")
FULL = "No space left on device"


@pytest.fixture
def plain(repo):
    repo.shop().commit()
    return repo


@pytest.fixture
def overridden(plain, hub):
    worsen(plain.branch())
    give_roles(hub, admin="admin")
    hub.add_comment(1, f"/dna-ci override {plain.commit()} Legal asked", "admin")
    return plain


@pytest.mark.parametrize("name", ["dna-ci", "dna-ci/ledger/old"])
@pytest.mark.parametrize("remote", [False, True])
def test_a_branch_that_is_in_the_ledgers_way(plain, name, remote):
    plain.git("branch", name)
    if remote:
        add_origin(plain)
    run = plain.run(*PUBLISH)
    assert run.code == 3
    assert f"rename or delete the branch {name}\n" in run.err
    assert "contents: write" not in run.err


def test_a_branch_in_the_way_of_an_override(overridden, hub):
    overridden.git("branch", "dna-ci")
    said = str(check(pull_request(hub, overridden))["notes"])
    assert "rename or delete the branch dna-ci" in said
    assert "issue_comment" not in said


def test_an_override_when_the_base_cannot_be_fetched(overridden, hub):
    job = pull_request(hub, overridden)
    hub.answer_git = lambda request: (503, b"", {})
    report = check(job)
    [note] = [note for note in report["notes"] if "override" in note["message"]]
    assert (report["exit_code"], "503" in note["message"]) == (3, True)
    assert "another commit" not in note["message"]


def test_a_full_disk_under_the_ledger(plain):
    origin = add_origin(plain)
    origin.write("hooks/pre-receive", f"#!/bin/sh\necho 'fatal: write error: {FULL}' >&2\nexit 1\n")
    (origin.path / "hooks/pre-receive").chmod(0o755)
    for said in (plain.run(*PUBLISH).err, str(check(plain, "--record")["notes"])):
        assert "free some space" in said
        assert "contents: write" not in said


@pytest.mark.parametrize(
    ("call", "command"),
    [("mkdir", PUBLISH), ("replace", ("dashboard", "site")), ("open", ("audit",))],
)
def test_a_full_disk_is_neither_a_crash_nor_a_permission(plain, monkeypatch, call, command):
    real = getattr(os, call)

    def full(*args, **options):
        if call == "open" and not args[1] & os.O_CREAT:
            return real(*args, **options)
        raise OSError(errno.ENOSPC, FULL)

    with monkeypatch.context() as patch:
        patch.setattr("tempfile.tempdir", None)
        patch.setattr(os, call, full)
        run = plain.run(*command)
    assert run.code in (2, 3)
    assert "free some space" in run.err


def test_a_full_disk_under_a_report(plain, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, FULL)

    monkeypatch.setattr(os, "replace", full)
    assert "free some space" in str(check(plain, "--junit", "out.xml")["notes"])
