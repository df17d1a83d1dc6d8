"""The git branch under the ledger: on the remote if there is one, else in the user's clone."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from dna_ci.errors import Undecided
from dna_ci.files.git import Git, GitFailed, decode
from dna_ci.files.objects import Objects
from dna_ci.files.repository import Repository
from dna_ci.files.writes import hand_over

NAME = "dna-ci/ledger"
REF = f"refs/heads/{NAME}"
_PARENT = REF.rpartition("/")[0]
# Git holds a ref's lock for microseconds. One that outlasts this was left by a killed process.
_LOCK_SECONDS = 2


class Branch:
    """The branch in the user's clone. A `tip` is None where it does not exist yet."""

    def __init__(self, repository: Repository, git: Git, objects: Objects) -> None:
        self._repository = repository
        self._git = git
        self._objects = objects

    def tip(self) -> str | None:
        return self._local(REF).get(REF)

    def in_the_way(self) -> str | None:
        """A branch beside which ours cannot exist, since git keeps their names as paths."""
        clashing = (
            ref for ref in self._neighbours() if ref == _PARENT or ref.startswith(f"{REF}/")
        )
        return next((ref.removeprefix("refs/heads/") for ref in clashing), None)

    def _neighbours(self) -> Mapping[str, str]:
        return self._local(_PARENT)

    def _local(self, prefix: str) -> dict[str, str]:
        listed = self._repository.git.text(
            "for-each-ref", "--format=%(objectname) %(refname)", prefix
        )
        return {ref: sha for sha, _, ref in (line.partition(" ") for line in listed.split("\n"))}

    def read(self, tip: str | None, *paths: str) -> dict[str, bytes]:
        """The files at or under these paths."""
        if tip is None or not paths:
            return {}
        listing = decode(self._git.run("ls-tree", "-r", "-z", tip, "--", *paths))
        rows = (record.partition("\t") for record in listing.split("\0")[:-1])
        blobs = {path: about.split()[2] for about, _, path in rows if " blob " in about}
        return {path: self._objects.blob(blob, blobs.values()) for path, blob in blobs.items()}

    def messages(self, tip: str) -> str:
        """What every commit of the branch says."""
        return _messages(self._git, tip)

    def advance(self, tip: str | None, files: Mapping[str, bytes], message: str) -> None:
        """Commit files on top of `tip`. Fails if the branch is no longer there."""
        stream = commit_stream("refs/dna-ci/new", files, message, tip)
        # The reset leaves that ref unwritten: only the objects are wanted.
        stream += b"get-mark :1\nreset refs/dna-ci/new\n\ndone\n"
        self._move(
            tip, decode(self._git.run("fast-import", "--quiet", "--done", stdin=stream)).strip()
        )

    def _move(self, old: str | None, new: str) -> None:
        patience = [("core.filesRefLockTimeout", str(_LOCK_SECONDS * 1000))]
        try:
            self._git.run("update-ref", REF, new, old or "", config=patience)
        except GitFailed:
            path = self._git.text("rev-parse", "--git-path", f"{REF}.lock")
            lock = os.path.join(self._git.folder, path)
            with suppress(OSError):
                if abs(time.time() - os.stat(lock).st_mtime) >= _LOCK_SECONDS:
                    os.remove(lock)
            raise
        self._hand_over()

    def _hand_over(self) -> None:
        """Gives git's files back to the clone's owner, since in a container we are root."""
        root = self._repository.root
        if hasattr(os, "geteuid") and os.geteuid() == 0 != os.stat(root).st_uid:
            common = os.path.join(root, self._git.text("rev-parse", "--git-common-dir"))
            for folder, folders, files in os.walk(common):
                for name in (*folders, *files):
                    hand_over(os.path.join(folder, name))


class RemoteBranch(Branch):
    """Worked on in a scratch repository, which fetches one commit and only the files read."""

    def tip(self) -> str | None:
        tip = self._objects.advertised(REF).tips.get(REF)
        if tip is None and super().tip():
            message = f"the branch {NAME} is in this clone, but not on the remote"
            raise Undecided(message, f"keep its entries with `git push origin {NAME}`")
        return tip and self._objects.require(tip)

    def messages(self, tip: str) -> str:
        history = self._repository.scratch()
        partial = [("remote.origin.promisor", "true")]
        history.run("fetch", "-q", "--no-tags", "--filter=tree:0", "origin", tip, config=partial)
        return _messages(history, tip)

    def _neighbours(self) -> Mapping[str, str]:
        return self._objects.advertised(_PARENT, f"{REF}/*").tips

    def _move(self, old: str | None, new: str) -> None:
        # Never forced, so the remote refuses it if another job pushed first. A thin pack would
        # need old files that were not fetched.
        self._git.run("push", "--quiet", "--no-thin", "origin", f"{new}:{REF}")


def open_branch(repository: Repository) -> Branch:
    if repository.remote is None:
        return Branch(repository, repository.git, repository.objects)
    scratch = repository.scratch()
    return RemoteBranch(repository, scratch, Objects(scratch))


def commit_stream(ref: str, files: Mapping[str, bytes], message: str, parent: str | None) -> bytes:
    """One commit for `git fast-import`, which needs no index and reads only the folders changed."""
    parts: Sequence[bytes] = (
        f"commit {ref}\nmark :1\n".encode(),
        f"committer dna-ci <dna-ci@invalid> {int(time.time())} +0000\n".encode(),
        _data(message.encode()),
        f"from {parent}\n".encode() if parent else b"",
        *(f"M 100644 inline {path}\n".encode() + _data(data) for path, data in files.items()),
    )
    return b"".join(parts) + b"\n"


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _messages(git: Git, tip: str) -> str:
    return git.text("rev-list", "--format=%B", tip)
