"""Holds a transcript to a case's checks."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache
from typing import Protocol

from dna_ci import limits
from dna_ci.checks.groups import Group
from dna_ci.checks.patterns import TooSlow
from dna_ci.checks.text import TextCheck
from dna_ci.errors import DnaCiError, Invalid, NoVerdict, Undecided
from dna_ci.model.case import Case, Check, Problem
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.sample import Ask, Sample, Score, Transcript
from dna_ci.model.suite import Suite

Result = Score | DnaCiError  # Of one check.


class Code(Protocol):
    """What runs custom checks. It is slow to import, so it is opened on demand."""

    def fault(self, name: str) -> NoVerdict | None: ...

    def score(self, check: Check, case: Case, transcript: Transcript) -> Score: ...

    def each(self, work: Callable[[Case], Sample], cases: Sequence[Case]) -> list[Sample]: ...

    def quiet(self) -> AbstractContextManager[None]: ...

    def close(self) -> None: ...


def no_model(*_: object) -> Transcript:
    raise Undecided("a check needs a model, and this run calls none")


class Scorer:
    def __init__(self, registered: Iterable[str], open_code: Callable[[], Code]) -> None:
        self.registered = frozenset(registered)  # The names of the custom checks that can run.
        self.faults: dict[Check, Problem] = {}  # The checks that could not be applied.
        self._open_code = open_code
        self._slow: dict[Check, TooSlow] = {}
        self._known: dict[tuple[object, str], Result] = {}
        self._shared = lru_cache(maxsize=1024)(sample_of)

    def apart(self) -> "Scorer":
        """One whose faults are not this one's. It runs no custom check."""
        return Scorer((), self._open_code)

    @cached_property
    def code(self) -> Code:
        return self._open_code()

    def code_fault(self, names: Iterable[str]) -> NoVerdict | None:
        """Why one of these custom checks cannot run at all."""
        for name in names:
            if fault := self.code.fault(name) if name in self.registered else _unregistered(name):
                return fault
        return None

    def score(
        self, case: Case, transcript: Transcript, ask: Ask = no_model, *, remember: bool = False
    ) -> Sample:
        """With `remember`, each distinct text check is held to each distinct text once.

        Cases that come out alike then share one sample.
        """
        attempt = self._remembered if remember else self.attempt
        results = tuple([attempt(check, case, transcript, ask) for check in case.checks])
        return (self._shared if remember else sample_of)(case.checks, results, transcript)

    def attempt(self, check: Check, case: Case, transcript: Transcript, ask: Ask) -> Result:
        try:
            return self._score(check, case, transcript, ask)
        except Invalid as error:
            if isinstance(error, TooSlow) and not check.parts:
                self._slow[check] = error
            if not check.asks_model(case) or any(part in self.faults for part in check.parts):
                code = "slow-regex" if isinstance(error, TooSlow) else "bad-check"
                self.faults[check] = Problem(error.message, error.hint or "", code)
            return error
        except DnaCiError as error:
            return error

    def _remembered(self, check: Check, case: Case, transcript: Transcript, ask: Ask) -> Result:
        if not isinstance(check, TextCheck):
            return self.attempt(check, case, transcript, ask)
        key = (check.identity, transcript.text)
        if key not in self._known:
            self._known[key] = self.attempt(check, case, transcript, ask)
        return self._known[key]

    def _score(self, check: Check, case: Case, transcript: Transcript, ask: Ask) -> Score:
        if isinstance(check, Group):
            results = [self.attempt(part, case, transcript, ask) for part in check.parts]
            scores, error = _settled(check.parts, results)
            own = zip(check.parts, results, strict=True)
            unanswered = [part for part, result in own if not isinstance(result, Score)]
            if error and not check.is_decided(scores, unanswered):
                raise error.with_traceback(None)
            return check.combined(scores)
        if check.code:
            if fault := self.code_fault(check.code):
                raise NoVerdict(fault.message, fault.hint)
            return self.code.score(check, case, transcript)
        if self._slow and check.may_be_slow:
            if check in self._slow:
                raise self._slow[check].with_traceback(None)
            if len(self._slow) >= limits.SLOW_CHECKS:
                raise Undecided("the pattern was not tried, since others ran out of time")
        return check.score(case, transcript, ask)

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


def sample_of(checks: Sequence[Check], results: Sequence[Result], transcript: Transcript) -> Sample:
    """A check that gives an error leaves a sample without scores, unless another found a leak."""
    scores, error = _settled(checks, results)
    if error is None:
        passed = bool(scores) and all(each.passed for each in scores)
        return Sample("passed" if passed else "failed", scores, transcript)
    sample = Sample("error", (), transcript, error.message, isinstance(error, Undecided))
    if any(each.leaks for each in scores):
        sample = Sample("failed", scores, transcript, error.message)
    return sample._replace(code_fault=told(error)) if isinstance(error, NoVerdict) else sample


def told(fault: NoVerdict) -> str:
    return f"{fault.message}; {fault.hint}"


def _settled(
    checks: Sequence[Check], results: Sequence[Result]
) -> tuple[tuple[Score, ...], DnaCiError | None]:
    """A score for each check, where an error is a failure, and the error that counts most."""
    scores, worst = [], None
    for check, result in zip(checks, results, strict=True):
        if isinstance(result, Score):
            scores.append(result)
            continue
        scores.append(check.verdict(False, result.message))
        if worst is None or (isinstance(result, NoVerdict) and not isinstance(worst, NoVerdict)):
            worst = result
    return tuple(scores), worst


def _unregistered(name: str) -> NoVerdict:
    return NoVerdict(
        f"the custom check {name!r} is not registered",
        f"add --check {name}=python:MODULE:NAME or {name}=command:CMD"
        f" (in a workflow, `check: {name}=...` under `with`)",
    )
