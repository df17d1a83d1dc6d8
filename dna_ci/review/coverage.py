"""What share of the prompts' paragraphs and rules the cases guard."""

from collections.abc import Iterable
from typing import NamedTuple

from dna_ci.compare.report import Passage, PromptCoverage


class Share(NamedTuple):
    guarded: int
    total: int

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> "Share":
        flags = [passage.guarded for passage in passages]
        return cls(sum(flags), len(flags))

    @property
    def percent(self) -> float | None:
        """Rounded down to a tenth, so that 100 always means all."""
        return self.guarded * 1000 // self.total / 10 if self.total else None

    def reaches(self, minimum: float) -> bool:
        return self.guarded * 100 >= minimum * self.total - 1e-9


class Unused(NamedTuple):
    """A skill or guardrail that is in no prompt."""

    kind: str
    name: str
    path: str


class Coverage(NamedTuple):
    prompts: tuple[PromptCoverage, ...]
    passages: tuple[Passage, ...]  # Each once, however many prompts hold it.
    without_cases: tuple[PromptCoverage, ...]  # No suite runs a case on these, live or not.
    unused: tuple[Unused, ...]
    live_cases: int  # These two kinds of case guard nothing.
    failing_cases: int

    @property
    def share(self) -> Share:
        return Share.of(self.passages)


def by_file(passages: Iterable[Passage]) -> dict[str, list[Passage]]:
    files: dict[str, list[Passage]] = {}
    for passage in passages:
        files.setdefault(passage.path, []).append(passage)
    return files
