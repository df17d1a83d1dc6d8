"""What a case can be put to. Each built-in target is imported when a case first names it."""

from functools import cache
from typing import Protocol

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Transcript
from dna_ci.tables import load

# Each type, with its module and class. `--target` adds the team's own, which are in `apps.py`.
TARGETS = {
    "prompt": "prompt.PromptText",
    "file": "prompt.PromptText",
    "llm": "llm.Llm",
}


class Target(Protocol):
    live: bool  # It makes calls, and may answer otherwise each time.
    replayable: bool  # It can be run for the base, and `Case.key` holds all that it reads.

    def run(self, case: Case, ask: Ask) -> Transcript:
        """Raises Undecided when there is no answer."""


@cache
def built_in(kind: str) -> Target | None:
    return load(__name__, TARGETS[kind])() if kind in TARGETS else None
