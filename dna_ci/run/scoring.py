"""Holds a transcript to a case's checks."""

from collections.abc import Iterable

from dna_ci import limits
from dna_ci.checks.patterns import TooSlow
from dna_ci.checks.text import TextCheck
from dna_ci.errors import DnaCiError, Invalid, Undecided
from dna_ci.model.case import Case, Check, Problem
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.sample import Ask, Sample, Score, Transcript
from dna_ci.model.suite import Suite


def no_model(*_: object) -> Transcript:
    raise Undecided("a check needs a model, and this run calls none")


class Scorer:
    def __init__(self) -> None:
        self.faults: dict[Check, Problem] = {}  # The checks that could not be applied.
        self._slow: dict[Check, TooSlow] = {}
        self._known: dict[tuple[object, str], Score] = {}

    def score(
        self, case: Case, transcript: Transcript, ask: Ask = no_model, *, remember: bool = False
    ) -> Sample:
        """With `remember`, each distinct text check is held to each distinct text once."""
        score = self._remembered if remember else self._attempt
        try:
            scores = tuple([score(check, case, transcript, ask) for check in case.checks])
        except DnaCiError as error:
            return Sample("error", (), transcript, error.message, isinstance(error, Undecided))
        passed = bool(scores) and all(each.passed for each in scores)
        return Sample("passed" if passed else "failed", scores, transcript)

    def _remembered(self, check: Check, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if not isinstance(check, TextCheck):
            return self._attempt(check, case, transcript, ask)
        key = (check.identity, transcript.text)
        if key not in self._known:
            self._known[key] = self._attempt(check, case, transcript, ask)
        return self._known[key]

    def _attempt(self, check: Check, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if self._slow and check.may_be_slow:
            if check in self._slow:
                raise self._slow[check].with_traceback(None)
            if len(self._slow) >= limits.SLOW_CHECKS:
                raise Undecided("the pattern was not tried, since others ran out of time")
        try:
            return check.score(case, transcript, ask)
        except Invalid as error:
            if isinstance(error, TooSlow):
                self._slow[check] = error
            if not check.needs_model:
                code = "slow-regex" if isinstance(error, TooSlow) else "bad-check"
                self.faults[check] = Problem(error.message, error.hint or "", code)
            raise

    def unusable(self, suites: Iterable[Suite]) -> list[Diagnostic]:
        """An error for each check of these suites that has turned out not to be applicable."""
        cases = ((suite, case) for suite in suites for case in suite.cases) if self.faults else ()
        found = (
            suite.fault(case, check, self.faults[check])
            for suite, case in cases
            for check in case.checks
            if check in self.faults
        )
        return list(dict.fromkeys(found))
