"""The team's own code as a check. A document only names it, and `--check` says what runs."""

from collections.abc import Iterator, Mapping
from typing import Any

from dna_ci.errors import NoVerdict
from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.diagnostic import respell
from dna_ci.model.sample import Score, Transcript
from dna_ci.model.turns import as_json, as_written

# What the code is told of a case. Each is part of `Case.key`, so an edit to it affects the case.
_TOLD = ("input", "expected", "expected_facts", "context", "vars")
_ANSWER = ("passed", "score", "reason")
_FORMS = "give true, false or {passed, score, reason}, with a score from 0 to 1"


class Custom(Check):
    keys = ("name", "with")
    reads_reference = True

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        super().__init__(written, label)
        self.value = written.get("name")
        self.code = (self.value,) if self.value else ()

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not self.value or "=" in self.value:
            hint = "add `name`, the N of `--check N=python:MODULE:NAME` or `N=command:CMD`"
            yield Problem("the custom check names no code", hint)

    def question(self, case: Case, transcript: Transcript) -> str:
        """What its code is given, as one JSON object."""
        opening = () if self.turn else case.scenario.opening
        told = {key: case.written[key] for key in _TOLD if key in case.written}
        return as_json(
            {
                "reply": transcript.text,
                "transcript": as_written((*opening, *transcript.turns)),
                "case": {"name": case.name, **told},
                "with": self.written.get("with", {}),
            }
        )

    def read(self, answer: object) -> Score:
        """Raises NoVerdict for all but the agreed forms: a truthy value is no pass."""
        given: Mapping[str, Any] = answer if isinstance(answer, Mapping) else {"passed": answer}
        passed, score, reason = (_plain(given.get(key)) for key in _ANSWER)
        for key in given.keys() - _ANSWER:
            # A score under a misspelt key would count as 1.
            if score is None and (guess := respell(str(key).lower(), ["score"])):
                raise NoVerdict(f"it gave the key {key!r}", guess)
        is_number = isinstance(score, int | float) and not isinstance(score, bool)
        is_score = score is None or (is_number and 0 <= score <= 1)
        if not (isinstance(passed, bool) and is_score and isinstance(reason, str | None)):
            raise NoVerdict(f"it gave {answer!r}", _FORMS)
        said = reason or f"{self.value} {'passed' if passed else 'failed'}"
        return Score(self.type, passed, float(passed if score is None else score), self.value, said)


def _plain(value: Any) -> Any:
    """A scalar of NumPy or the like, which any comparison of its numbers gives, as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value
