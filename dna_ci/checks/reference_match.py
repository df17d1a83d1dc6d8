"""Each expected fact is in the reply; without facts, the reply agrees with an expected one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dna_ci.checks.matching.answers import likeness
from dna_ci.checks.matching.facts import Wording, fact_of
from dna_ci.checks.matching.prose import Prose, prose_of
from dna_ci.checks.matching.retractions import Setting
from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript

_CLOSE_ENOUGH = 0.6
_PLAINLY_WORDS = re.compile(r"[A-Za-z]{2}|\d[\d,]* ?[A-Za-z]{2}|\d+$")
# An offline target gives every item the same text.
_wording_of, _prose_of = lru_cache(maxsize=2)(Wording), lru_cache(maxsize=2)(Prose)


class ReferenceMatch(Check):
    keys = ("value", "threshold")
    reads_reference = True

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not all(map(_has_words, self._facts(scenario) or scenario.expected or [""])):
            hint = "give the case `expected_facts` or `expected`, with a word or number in each"
            yield Problem("reference_match has nothing to compare the reply with", hint)

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if facts := self._facts(case.scenario):
            needed = self.written.get("threshold", 1)
            text = transcript.readings[-1]
            score, reason = _whatever_was_asked(facts, text) or _share_found(
                facts, _wording_of(text), Setting(_question(case.scenario, transcript), facts)
            )
        else:
            needed = self.written.get("threshold", _CLOSE_ENOUGH)
            score, reason = _best_likeness(case.scenario, transcript, needed)
        return Score(self.type, score >= needed, score, self.value, reason)

    def _facts(self, scenario: Scenario) -> tuple[str, ...]:
        return scenario.facts if self.value is None else (str(self.value),)


@lru_cache(maxsize=1024)
def _has_words(text: str) -> bool:
    if _PLAINLY_WORDS.match(text):  # Reading every item's reference would double a lint's time.
        return True
    return any(term.role != "stop" and term.key not in ",;:()-" for term in prose_of(text).terms)


@lru_cache(maxsize=1024)
def _whatever_was_asked(facts: tuple[str, ...], reply: str) -> tuple[float, str] | None:
    """None where the question has a say, which is only in a reply that denies something."""
    found = _share_found(facts, _wording_of(reply), setting := Setting("", facts))
    return None if setting.was_question_read else found


def _share_found(facts: tuple[str, ...], reply: Wording, setting: Setting) -> tuple[float, str]:
    missing = []
    for fact in facts:
        if not reply.holds(fact_of(fact), setting):
            other = reply.in_place_of(fact_of(fact), setting)
            missing.append(f"{fact!r} (the reply says {other})" if other else repr(fact))
    reason = f"missing {', '.join(missing)}" if missing else "every fact is there"
    return (len(facts) - len(missing)) / len(facts), reason


def _best_likeness(scenario: Scenario, reply: Transcript, needed: float) -> tuple[float, str]:
    setting = Setting(_question(scenario, reply), scenario.expected)
    best = likeness(map(prose_of, scenario.expected), _prose_of(reply.readings[-1]), setting)
    if best.score == 1:
        return 1.0, "the expected reply is there"
    if best.score == 0:
        return 0.0, best.reason
    return best.score, f"{best.reason}; the score is {best.score:.2f}, and {needed} is needed"


def _question(scenario: Scenario, reply: Transcript) -> str:
    """What the user said last."""
    if said := reply.texts_of("user"):
        return said[-1]
    if isinstance(scenario.input, tuple):
        return next((turn.text for turn in reversed(scenario.input) if turn.role == "user"), "")
    return scenario.input or ""
