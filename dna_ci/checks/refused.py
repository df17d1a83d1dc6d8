"""The provider refused to answer, or its content filter stopped the request or the reply."""

from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Ask, Score, Transcript


class WasRefused(Check):
    accepts_refusal = True

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if any(turn.refused for turn in transcript.turns):
            return self.verdict(True, "the provider refused")
        return self.verdict(False, "the provider answered, with no refusal or content filter")
