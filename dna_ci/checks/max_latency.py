"""The reply came within a time limit."""

import re
from collections.abc import Iterator

from dna_ci.errors import Invalid
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript


class MaxLatency(Check):
    keys = ("value",)

    @property
    def seconds(self) -> float:
        """The limit, or 0 if the check gives none that can be read."""
        found = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e-\d+)?) ?(ms|s)?", str(self.value).strip())
        return float(found[1]) / (1000 if found[2] == "ms" else 1) if found else 0.0

    def finds_something(self, score: Score) -> bool:
        return False

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not self.seconds:
            hint = "give `value` in seconds, such as 2.5, or with a unit, such as 800ms"
            yield Problem("max_latency has no time limit", hint)

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if case.target.type in OFFLINE_TARGETS and not transcript.latency:
            message = f"max_latency has nothing to time on a {case.target.type} target"
            raise Invalid(message, "use it with an llm or a registered target")
        reason = f"the reply took {transcript.latency:.3g} s, and the limit is {self.seconds:g} s"
        return self.verdict(transcript.latency <= self.seconds, reason)
