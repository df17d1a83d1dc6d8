"""Where a report's lines, which are those of the test merge, stand in the pull request's head."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from os.path import basename, splitext

from dna_ci.comparison.report import Report, Shift
from dna_ci.errors import DnaCiError
from dna_ci.files.repository import Repository
from dna_ci.files.tree import Tree
from dna_ci.model.sample import BROKEN
from dna_ci.review.blame import OLD, FileDiff

_MOST_CANDIDATES = 200  # For the old name of one file. Each may have to be fetched.


def with_shifts(report: Report, checkout: Tree, repository: Repository, merge: str) -> Report:
    assert report.head.sha
    head = _Head(checkout, repository, report.head.sha, merge)
    # A file that the change deleted has the base's lines, and no link.
    places = (
        place for place in dict.fromkeys(_places(report)) if checkout.kind(place[0]) == "file"
    )
    found = (head.find(*place) for place in places)
    return report._replace(test_merge=merge, shifts=tuple(s for s in found if s[:2] != s[2:]))


def _places(report: Report) -> Iterator[tuple[str, int]]:
    yield from ((found.path, found.line) for found in report.diagnostics)
    yield from ((hunk.path, hunk.line) for hunk in report.hunks)
    yield from ((gate.path, gate.line) for gate in report.gates)
    yield from ((weak.path, weak.line) for weak in report.weakened)
    for case in (case for suite in report.suites for case in suite.cases if case.status in BROKEN):
        yield case.path, case.line
        for failure in case.failures:
            yield case.path, failure.line
            if (cause := failure.cause) and cause.path and cause.line:
                yield cause.path, cause.line


class _Head:
    def __init__(self, checkout: Tree, repository: Repository, sha: str, merge: str) -> None:
        self._checkout = checkout
        self._repository = repository
        self._sha, self._merge = sha, merge
        self._version = cache(self._find_version)

    def find(self, path: str, line: int) -> Shift:
        there, file = self._version(path)
        if file is None or file.edited(OLD, line):
            return Shift(path, line)
        return Shift(path, line, there, file.today(OLD, line) if file.changed else line)

    def _find_version(self, path: str) -> tuple[str | None, FileDiff | None]:
        """A file's path in the head, and its changes from the checkout to there."""
        # A head that cannot be fetched must not change the verdict: links then go to the merge.
        with suppress(DnaCiError):
            tree, text = self._repository.tree(self._sha), self._checkout.read(path)
            if there := path if tree.kind(path) == "file" else self._old_name(path, text):
                return there, FileDiff(text, tree.read(there))
        return None, None

    def _old_name(self, path: str, text: bytes) -> str | None:
        """Of the files that the merge lacks, the likest, if it has half of these lines."""
        alike = (other for other in self._lost if splitext(other)[1] == splitext(path)[1])
        ranked = sorted(alike, key=lambda other: basename(other) != basename(path))
        blobs = {other: self._lost[other] for other in ranked[:_MOST_CANDIDATES]}
        lines, read = set(text.splitlines()), self._repository.objects.blob
        shared = {
            other: len(lines.intersection(read(blob, blobs.values()).splitlines()))
            for other, blob in blobs.items()
        }
        likest = max(shared, key=shared.__getitem__, default=None)
        return likest if likest and shared[likest] * 2 >= len(lines) else None

    @cached_property
    def _lost(self) -> dict[str, str]:
        head, merge = map(self._repository.objects.listing, (self._sha, self._merge))
        gone = sorted(head.records.keys() - merge.records.keys())
        return {path: head.object_id(path) for path in gone if head.kind(path) == "file"}
