"""Holds a reply to a job's checks."""

from collections.abc import Callable, Collection

from dna_ci import checks as evaluators
from dna_ci import limits
from dna_ci.checks.patterns import TooSlow
from dna_ci.checks.text import REGEX_CHECKS, TEXT_CHECKS, ignores_case, run_text_check
from dna_ci.errors import DnaCiError, Undecided
from dna_ci.evals.values import Check, CheckResult, Job, Reply, Result

OFFLINE_TARGETS = ("prompt", "file")
BUILT_IN_TARGETS = (*OFFLINE_TARGETS, "llm")


def is_live(job: Job, registered: Collection[str]) -> bool:
    """Whether running the job takes a model or the user's own code."""
    if job.target_type not in OFFLINE_TARGETS or job.target_type in registered:
        return True
    return any(map(evaluators.needs_model, job.spec["checks"]))


def score(
    job: Job,
    reply: Reply,
    judge: evaluators.Judge | None = None,
    text_check: Callable[[Check, str], CheckResult] = run_text_check,
    evaluate: Callable[..., CheckResult] = evaluators.evaluate,
) -> Result:
    try:
        checks = tuple(
            text_check(check, reply.text)
            if check["type"] in TEXT_CHECKS
            else evaluate(check, job, reply, judge)
            for check in job.spec["checks"]
        )
    except DnaCiError as error:
        unanswered = isinstance(error, Undecided)
        return Result("error", error=error.message, unanswered=unanswered, reply=reply)
    passed = bool(checks) and all(check.passed for check in checks)
    return Result("passed" if passed else "failed", checks, reply=reply)


def run_offline(
    job: Job,
    text_check: Callable[[Check, str], CheckResult] = run_text_check,
    evaluate: Callable[..., CheckResult] = evaluators.evaluate,
) -> Result:
    if job.prompt is None:
        return Result("error", error=f"target raised: {job.error}")
    return score(job, Reply(job.prompt), None, text_check, evaluate)


def timed_part(check: Check) -> str:
    """The pattern or schema of a check that can run out of time; empty for any other check."""
    if check["type"] in REGEX_CHECKS:
        return str(check.get("value"))
    return repr(check.get("schema")) if check["type"] == "json_schema" else ""


class OfflineRunner:
    """Runs offline jobs, holding each distinct check to each distinct prompt once."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], tuple[Job, Result]] = {}
        self._known: dict[tuple[object, ...], CheckResult] = {}
        self.slow: dict[str, TooSlow] = {}  # By `timed_part`.

    def run(self, job: Job) -> Result:
        # Both commits share the spec of an unchanged case. Keeping the job keeps its id taken.
        key = (id(job.spec), job.prompt, job.error)
        if key not in self._results:
            self._results[key] = job, run_offline(job, self._check, self._evaluate)
        return self._results[key][1]

    def _check(self, check: Check, text: str) -> CheckResult:
        key = (check["type"], check.get("value"), ignores_case(check), text)
        known = self._known.get(key)
        if known is None:
            known = self._known[key] = self._attempt(run_text_check, check, text)
        return known

    def _evaluate(self, check: Check, *rest: object) -> CheckResult:
        return self._attempt(evaluators.evaluate, check, *rest)

    def _attempt(self, run: Callable[..., CheckResult], check: Check, *rest: object) -> CheckResult:
        if self.slow and (part := timed_part(check)):
            if part in self.slow:
                raise self.slow[part].with_traceback(None)
            if len(self.slow) >= limits.SLOW_CHECKS:
                raise Undecided("the pattern was not tried, since others ran out of time")
        try:
            return run(check, *rest)
        except TooSlow as error:
            self.slow[timed_part(check)] = error
            raise
