"""Source files that a change moved or renamed, so that an edit in one is still seen as an edit."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from dna_ci.model.prompt import Prompt, Span
from dna_ci.review.blame import NEW, OLD, FileDiff

Read = Callable[[str], bytes | None]


class Sources:
    """The files behind the prompts that changed, each under the path that it has today."""

    def __init__(self, old: Read, new: Read) -> None:
        self._old, self._new = old, new
        self._in_place = cache(lambda path: FileDiff(old(path), new(path)))
        self._moved_to: dict[str, str] = {}
        self._moved: dict[str, FileDiff] = {}

    def file(self, path: str) -> FileDiff:
        return self._moved.get(path) or self._in_place(path)

    def relocated(self, before: Prompt, after: Prompt) -> Prompt:
        """The base's prompt, with today's paths. Its moves are found when it is traced."""

        def trace() -> tuple[Span, ...]:
            self._find_moves(before, after)
            to = self._moved_to
            if not to:
                return before.spans
            return tuple(s._replace(path=to.get(s.path, s.path)) for s in before.spans)

        return Prompt(before.name, before.text, trace)

    def _find_moves(self, before: Prompt, after: Prompt) -> None:
        gone = [path for path in _paths(before) if self.file(path).is_gone]
        came = [path for path in _paths(after) if self.file(path).is_new] if gone else []
        homes: dict[tuple[str, ...], str] = {}
        for path in came:
            homes |= dict.fromkeys(self._marks(path, NEW), path)
        for path in gone if came else ():
            marks = self._marks(path, OLD)
            votes = Counter(homes[mark] for mark in marks if mark in homes)
            likest = [home for home, shared in votes.most_common(1) if shared * 2 >= len(marks) - 1]
            home = homes.get(marks[0]) or next(iter(likest), None)
            if home and home not in self._moved and path not in self._moved:
                self._moved_to[path] = home
                self._moved[home] = FileDiff(self._old(path), self._new(home))
                # Its old place explains nothing any more.
                self._moved[path] = FileDiff(b"", b"")

    def _marks(self, path: str, side: int) -> list[tuple[str, ...]]:
        """A file is known by its folder and name, or else by half of its lines."""
        lines = dict.fromkeys(self.file(path).lines[side])
        worded = ((line,) for line in lines if any(map(str.isalnum, line)))
        return [("", *path.split("/")[-2:]), *worded]


def _paths(prompt: Prompt) -> list[str]:
    return sorted({span.path for span in prompt.spans})
