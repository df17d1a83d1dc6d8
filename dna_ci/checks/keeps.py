"""`keeps`: the text still states a rule, in these words or nearly."""

from dna_ci.checks.matching.finding import find, resembling, stating
from dna_ci.checks.text import TextCheck
from dna_ci.model.case import Problem

_RULE_CHARS = 2000  # Lining two texts up takes the square of their length.
_QUOTED_CHARS = 300


class Keeps(TextCheck):
    keys = ("value",)

    def failure(self, text: str) -> str | None:
        passage, change = find(self.wanted, text)
        if change is None:
            return None
        if passage is None:
            return f"the rule {self.wanted!r} is gone"
        now = passage.text[:_QUOTED_CHARS] + "..." * (len(passage.text) > _QUOTED_CHARS)
        return f"the rule {self.wanted!r} is not kept: {change}; the text now says {now!r}"

    def grounds(self, text: str) -> tuple[int, int] | None:
        passage = next(stating(self.wanted, text), None)
        return passage and (passage.start, passage.end)

    def remains(self, text: str) -> tuple[int, int] | None:
        return next(((each.start, each.end) for each in resembling(self.wanted, text)), None)

    def _value_problem(self) -> Problem | None:
        if len(self.wanted) > _RULE_CHARS:
            message = f"the rule is longer than {_RULE_CHARS:,} characters"
            return Problem(message, "give each sentence a check of its own, or use `contains`")
        if not any(map(str.isalnum, self.wanted)):
            return Problem(f"{self.wanted!r} has no word to keep", "use `contains` for signs")
        return None
