"""The prompt itself as the answer, so that checks read what an agent is told."""

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Transcript


class PromptText:
    live = False
    replayable = True

    def run(self, case: Case, ask: Ask) -> Transcript:
        return Transcript.of(case.subject.prompt or "")
