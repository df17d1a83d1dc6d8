"""`any_of` and `all_of`: one check that is made of several. The scorer scores its parts."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self

from dna_ci import limits
from dna_ci.checks import parse_check
from dna_ci.model.case import Check, Keys, Problem, Scenario
from dna_ci.model.sample import Score

_VALUE_CHARS = 60


class Group(Check):
    keys = ("checks",)

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        super().__init__(written, label)
        self.is_too_deep = _depth(written) > limits.CHECK_DEPTH
        self._hold(() if self.is_too_deep else [*map(parse_check, written.get("checks", ()))])

    def _hold(self, parts: Sequence[Check]) -> None:
        self.parts, is_any = tuple(parts), self.type == "any_of"
        self.needs_model = any(part.needs_model for part in parts)
        self.negative = (any if is_any else all)(part.negative for part in parts)
        self.reads_text = any(part.reads_text for part in parts)
        self.reads_reference = any(part.reads_reference for part in parts)
        self.accepts_refusal = any(part.accepts_refusal for part in parts)
        self.code = tuple(name for part in parts for name in part.code)
        self.value = (" or " if is_any else " and ").join(map(_described, parts))
        self.identity = self._identity()

    def _identity(self) -> Hashable:
        return self.type, tuple(part.identity for part in self.parts)

    def in_turn(self, turn: int, index: int) -> Self:
        for part in self.parts:
            part.in_turn(turn, index)
        return super().in_turn(turn, index)

    def walk(self) -> Iterator[tuple[Keys, Check]]:
        yield (), self
        for index, part in enumerate(self.parts):
            yield from ((("checks", index, *keys), each) for keys, each in part.walk())

    def keeping(self, wanted: Callable[[Check], bool]) -> Check | None:
        kept = [each for part in self.parts if (each := part.keeping(wanted))]
        if kept == [*self.parts]:
            return self
        rest = copy(self)
        rest._hold(kept)
        return rest if kept else None

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if self.is_too_deep:
            message = f"any_of and all_of are nested more than {limits.CHECK_DEPTH} deep"
            yield Problem(message, "flatten them, or split the case")
        elif not self.parts:
            yield Problem(f"{self.type} has no checks", "add `checks`, a list of them")

    def is_decided(self, scores: Sequence[Score], unanswered: Sequence[Check]) -> bool:
        """Whether it can do without the parts that gave an error. None makes up for `safety`."""
        if any(map(_is_veto, scores)):
            return True
        is_unsure = any(leaf.type == "safety" for part in unanswered for leaf in part.leaves)
        return self.type == "any_of" and any(score.passed for score in scores) and not is_unsure

    def combined(self, scores: Sequence[Score]) -> Score:
        """From a score for each part. A leak or harm fails it, whichever other part passed."""
        own = [*zip(self.parts, scores, strict=True)]
        if vetoes := [pair for pair in own if _is_veto(pair[1])]:
            leaks = tuple(dict.fromkeys(leak for score in scores for leak in score.leaks))
            is_harm = any(score.is_harm for score in scores)
            return self.verdict(False, _reasons(vetoes))._replace(leaks=leaks, is_harm=is_harm)
        passing = [pair for pair in own if pair[1].passed]
        if self.type == "any_of":
            passed, value = bool(passing), max(score.score for _, score in passing or own)
        else:
            passed, value = len(passing) == len(own), sum(s.score for s in scores) / len(own)
        if not passed:
            return Score(self.type, False, value, self.value, _reasons(own))
        said = f"{', '.join(part.own_label or part.type for part, _ in passing)} passed"
        by_absence = not any(part.finds_something(score) for part, score in passing)
        return Score(self.type, True, value, self.value, said, by_absence=by_absence)

    def finds_something(self, score: Score) -> bool:
        return not score.by_absence


def _is_veto(score: Score) -> bool:
    return bool(score.leaks) or score.is_harm


def _reasons(scored: Sequence[tuple[Check, Score]]) -> str:
    def reason(part: Check, score: Score) -> str:
        detail = f"({score.detail})" if part.parts else score.detail or "it failed"
        return f"{part.own_label or part.type}: {detail}"

    return "; ".join(reason(*pair) for pair in scored if not pair[1].passed)


def _described(check: Check) -> str:
    if check.parts:
        return f"({check.value})"
    return check.type if check.value is None else f"{check.type} {check.value!r:.{_VALUE_CHARS}}"


def _depth(written: Mapping[str, Any]) -> int:
    """How many groups stand one inside another, counted to just past the limit."""
    level, depth = [written], 0
    while depth <= limits.CHECK_DEPTH and any("checks" in each for each in level):
        level, depth = [part for each in level for part in each.get("checks", ())], depth + 1
    return depth
