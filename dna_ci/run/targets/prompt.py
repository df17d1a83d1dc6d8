"""The prompt itself as the answer, so that checks read what an agent is told."""

from functools import lru_cache

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Transcript

_as_reply = lru_cache(maxsize=64)(Transcript.of)  # Many cases read one prompt.


class PromptText:
    live = False
    replayable = True

    def run(self, case: Case, ask: Ask) -> Transcript:
        return _as_reply(case.subject.prompt or "")
