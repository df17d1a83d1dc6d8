"""Each expected fact is in the reply; without facts, the reply is close to the expected one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript

_CLOSE_ENOUGH = 0.6
# Scripts that put no space between words are compared a character at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"""
    (?P<sign>(?<![^\s(:=])[-−](?=\d))?
    (?:
        (?P<dotted>[1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{2,}}|\.000))(?!\d|\.\d)
      | (?P<grouped>[1-9]\d{{0,2}}(?:(?:[,'’_]\d{{3}})+|(?:[ ]\d{{3}})+)(?!\d)(?:\.\d+)?)
      | (?P<version>\d+(?:\.\d+){{2,}})
      | (?P<plain>\d+(?:[.,]\d+)?)
    )
    | [^\W\d_{_UNSPACED}]+ | [{_UNSPACED}] | [$€£¥%+#<>]
    """,
    re.VERBOSE,
)


class ReferenceMatch(Check):
    keys = ("value", "threshold")

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not all(map(_tokens, self._facts(scenario) or scenario.expected or [""])):
            hint = "give the case `expected_facts` or `expected`, with a word or number in each"
            yield Problem("reference_match has nothing to compare the reply with", hint)

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        said = _tokens(transcript.readings[-1])
        if facts := self._facts(case.scenario):
            missing = [repr(fact) for fact in facts if not _holds(said, _tokens(fact))]
            score = (len(facts) - len(missing)) / len(facts)
            needed = self.written.get("threshold", 1)
            reason = f"missing {', '.join(missing)}" if missing else "every fact is there"
        else:
            score = max(_similarity(said, _tokens(each)) for each in case.scenario.expected)
            needed = self.written.get("threshold", _CLOSE_ENOUGH)
            reason = f"similarity to the expected reply is {score:.2f}, and {needed} is needed"
        return Score(self.type, score >= needed, score, self.value, reason)

    def _facts(self, scenario: Scenario) -> tuple[str, ...]:
        return scenario.facts if self.value is None else (str(self.value),)


def _holds(said: list[str], fact: list[str]) -> bool:
    """Looks for whole words and numbers, so that `30 days` is not found in `130 days`."""
    text, wanted = f" {' '.join(said)} ", " ".join(fact)
    return f" {wanted} " in text or (len(fact[-1]) > 2 and f" {wanted}s " in text)


def _similarity(said: list[str], expected: list[str]) -> float:
    """1 if the reply holds the expected one whole, else the F1 score of their words."""
    if _holds(said, expected):
        return 1.0
    shared = (Counter(said) & Counter(expected)).total()
    return 2 * shared / (len(said) + len(expected))


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return [_canonical(match) for match in _TOKEN.finditer(plain)]


def _canonical(match: re.Match[str]) -> str:
    if match["dotted"]:
        number = match["dotted"].replace(".", "")
    elif match["grouped"]:
        number = re.sub(r"[^\d.]", "", match["grouped"])
    elif match["plain"]:
        number = match["plain"].replace(",", ".")
    else:
        return match[0]
    number = number.rstrip("0").rstrip(".") if "." in number else number
    return f"-{number}" if match["sign"] else number
