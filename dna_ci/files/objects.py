"""Commits, trees and blobs: from the user's clone where it has them, else from its remote."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.files.git import Git, GitFailed, decode, is_sha
from dna_ci.files.listing import SUBMODULE, Listing

_LISTING_BYTES = 8 * limits.FILE_BYTES
_NEIGHBOUR_BYTES = 256 * 2**10
_DEPTHS = (32, 1024, 2**31 - 1)  # The last is how git spells "all of it".
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")
_FETCH_CONFIG = (
    # Set only while fetching. Otherwise git would fetch each missing blob on its own.
    ("remote.origin.promisor", "true"),
    ("remote.origin.partialCloneFilter", "blob:none"),
    # A borrowed commit may lack its blobs, so the server must not count on our having any.
    ("fetch.negotiationAlgorithm", "noop"),
    ("core.alternateRefsPrefixes", "refs/none"),
    ("fetch.unpackLimit", "1"),
)
_ACCESS_HINT = (
    "check the network and the credentials; a workflow's token needs `contents: read`, "
    "and a private CA needs --ca-bundle"
)


class Advertised(NamedTuple):
    tips: dict[str, str]  # Full ref name -> commit.
    default_branch: str | None


class Objects:
    def __init__(self, scratch: Git) -> None:
        self._git = scratch
        self._blobs: dict[str, bytes] = {}
        self._sizes: dict[str, int] = {}

    def advertised(self, *refs: str) -> Advertised:
        """Which of these refs the remote has, and where they point."""
        patterns = [pattern for ref in refs for pattern in (ref, ref + "^{}")]
        try:
            listed = self._git.text("ls-remote", "--symref", "--", "origin", *patterns)
        except GitFailed as error:
            raise Undecided(f"cannot reach the remote: {error.reason}", _ACCESS_HINT) from None
        tips, default_branch = {}, None
        # Not `splitlines`: a branch's name may hold Unicode's other line breaks.
        for value, _, ref in (line.partition("\t") for line in listed.split("\n")):
            if is_sha(value):
                tips[ref.removesuffix("^{}")] = value
            elif ref == "HEAD":
                default_branch = value.removeprefix("ref: refs/heads/")
        return Advertised(tips, default_branch)

    def lookup(self, name: str) -> str | None:
        """The commit that an id, branch, tag or full ref stands for on the remote."""
        if is_sha(name):
            return name
        refs = (name, f"refs/heads/{name}", f"refs/tags/{name}")
        tips = self.advertised(*refs).tips
        return next((tips[ref] for ref in refs if ref in tips), None)

    def require(self, sha: str) -> str:
        """Make sure that a commit is here."""
        if not is_sha(sha):
            raise Undecided(f"{sha!r} is not the id of a commit")
        if self._missing([sha]):
            self._fetch([sha], f"commit {sha[:7]}", depth=1)
        return sha

    def parents(self, sha: str) -> list[str]:
        """A commit's parents, read from itself: a shallow clone hides them from `git log`."""
        header = self._git.text("cat-file", "commit", self.require(sha)).partition("\n\n")[0]
        return [line[7:] for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        """The merge base, or None. Fetches as much history as it takes to be sure."""
        if one == other:
            return one
        for depth in _DEPTHS:
            found = self._git.ask("merge-base", one, other)
            cut = self._cut_off(one, other, *([f"^{found}"] if found else []))
            if not cut or found in (one, other):
                return found
            self._fetch(cut, "the history back to the merge base", depth)
        return self._git.ask("merge-base", one, other)

    def listing(self, sha: str) -> Listing:
        # With `-t`, a tree of endless empty folders runs into the limit too.
        command = ("ls-tree", "-r", "-t", "-z", self.require(sha))
        try:
            output = self._git.bounded(_LISTING_BYTES, *command)
        except GitFailed:  # A treeless clone has commits without their trees.
            self._fetch([sha], f"the files of commit {sha[:7]}", depth=1)
            output = self._git.bounded(_LISTING_BYTES, *command)
        records = (record.partition("\t") for record in decode(output).split("\0")[:-1])
        listing = Listing()
        listing.add({path: record for record, _, path in records if record[0] != "0"})
        return listing

    def blob(self, wanted: str, neighbours: Iterable[str] = ()) -> bytes:
        """A blob. If git has to be asked, the small ones among `neighbours` come along."""
        if wanted not in self._blobs:
            batch = [oid for oid in dict.fromkeys((wanted, *neighbours)) if oid not in self._blobs]
            self._require_blobs(batch)
            if self._sizes[wanted] > limits.FILE_BYTES:
                return bytes(limits.FILE_BYTES + 1)
            self._load(wanted, batch[1:])
        return self._blobs[wanted]

    def check_out(self, sha: str, folder: str) -> Listing:
        """Writes a commit into an empty folder. Git refuses each path that would lead outside."""
        listing = self.listing(sha)
        files = (path for path in listing.records if listing.mode(path) != SUBMODULE)
        self._require_blobs({*map(listing.object_id, files)})
        index = os.path.join(self._git.folder, f"index-{os.urandom(8).hex()}")
        env = {"GIT_DIR": self._git.folder, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index}
        self._git.run("read-tree", "--reset", "-u", sha, env=env)
        return listing

    def _require_blobs(self, oids: Iterable[str]) -> None:
        if missing := self._missing(oids):
            self._fetch(missing, "the content of files that this clone lacks")
            if self._missing(missing):
                raise Undecided("the remote did not send all the files that were asked for")

    def _load(self, wanted: str, neighbours: Iterable[str]) -> None:
        batch, room = [wanted], limits.FILE_BYTES
        for oid in neighbours:
            if self._sizes[oid] <= min(room, _NEIGHBOUR_BYTES):
                batch.append(oid)
                room -= self._sizes[oid]
        output = self._git.run("cat-file", "--batch", "--buffer", stdin=_lines(batch))
        at = 0
        for oid in batch:
            start = output.index(b"\n", at) + 1
            at = start + self._sizes[oid] + 1
            self._blobs[oid] = output[start : at - 1]

    def _missing(self, oids: Iterable[str]) -> list[str]:
        unknown = [oid for oid in oids if oid not in self._sizes]
        if unknown:
            output = self._git.run("cat-file", "--batch-check", "--buffer", stdin=_lines(unknown))
            rows = (line.split() for line in decode(output).splitlines())
            self._sizes.update({row[0]: int(row[2]) for row in rows if len(row) == 3})
        return [oid for oid in unknown if oid not in self._sizes]

    def _cut_off(self, *revisions: str) -> list[str]:
        """The commits in a range whose parents have not been fetched."""
        shallow = shallow_commits(self._git.folder)
        listed = self._git.text("rev-list", *revisions).split() if shallow else []
        return [sha for sha in listed if sha in shallow and self.parents(sha)]

    def _fetch(self, oids: Collection[str], what: str, depth: int | None = None) -> None:
        if not self._git.has_origin:
            hint = "add the remote `origin`, or clone with the full history"
            raise Undecided(f"cannot fetch {what}: the repository has no remote", hint)
        options = [f"--depth={depth}"] if depth else []
        try:
            self._git.run(
                *_FETCH, *options, "--stdin", "origin", stdin=_lines(oids), config=_FETCH_CONFIG
            )
        except GitFailed as error:
            raise Undecided(f"cannot fetch {what}: {error.reason}", _ACCESS_HINT) from None


def shallow_commits(git_folder: str) -> set[str]:
    """The commits whose parents a shallow clone leaves out."""
    try:
        with open(os.path.join(git_folder, "shallow"), encoding="ascii") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def _lines(oids: Iterable[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()
