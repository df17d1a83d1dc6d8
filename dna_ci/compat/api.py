"""The Python API, which keeps the names and shapes of DNA's."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from dna_ci.checks.text import TEXT_CHECKS, run_text_check
from dna_ci.errors import Invalid
from dna_ci.evals.runs import check_row, compare
from dna_ci.evals.values import CheckResult, Job, Result
from dna_ci.pipeline import eval_run
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.kernel import Instance, Kernel
from dna_ci.pipeline.settings import Settings
from dna_ci.redaction import Redactor
from dna_ci.report.plain import format_diagnostic
from dna_ci.run.options import LiveOptions

__all__ = ["CHECK_TYPES", "EvalTargetPort", "Kernel", "apply_checks", "compare", "run_suite"]

CHECK_TYPES = TEXT_CHECKS


@runtime_checkable
class EvalTargetPort(Protocol):
    """Your own code as the thing under test."""

    def run(
        self, target: dict[str, Any], case: dict[str, Any], *, kernel: Kernel, scope: str
    ) -> str:
        """The text to check. `target` and `case` are copies of the target and the case's spec."""


class InvalidDocuments(Invalid, ValueError):
    """Eval documents have faults that could hide a failure. `run` has the valid cases' results."""

    def __init__(self, message: str, run: dict[str, Any]) -> None:
        super().__init__(message)
        self.run = run


def run_suite(
    kernel: Kernel | Instance,
    scope: str,
    suite_name: str,
    *,
    targets: Mapping[str, EvalTargetPort] | None = None,
    run_name: str | None = None,
) -> dict[str, Any]:
    """Run a suite and return its EvalRun. Nothing is written.

    `targets` maps a target's type to your object. An unknown suite raises ValueError, and so does
    whatever makes `dna-ci eval run` exit 2.
    """
    base_dir = (kernel.kernel if isinstance(kernel, Instance) else kernel).base_dir
    # The caller's objects need not be safe for threads.
    live = LiveOptions(no_cache=True, concurrency=1 if targets else LiveOptions().concurrency)
    redactor = Redactor.from_env(os.environ)
    settings = Settings(path=base_dir, live=live)
    with Context(settings, os.environ, redactor, python_targets=targets) as context:

        def run_live(jobs: Sequence[Job]) -> list[Result]:
            return [samples[0] for samples in context.session.run(jobs)]

        view = context.view(scope)
        suite = eval_run.find_suite(view, suite_name)
        runners = eval_run.Runners(targets or (), run_live, redactor)
        run = eval_run.run_suite(view, suite, runners, every_case=False, name=run_name)
        if faults := eval_run.blocking(view):
            raise InvalidDocuments("\n".join(map(format_diagnostic, faults)), run)
    if run["spec"]["total"] == run["spec"]["skipped"]:
        raise InvalidDocuments(f"no case of suite {suite_name!r} ran", run)
    return run


def apply_checks(text: str, checks: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Hold a text to checks of the `CHECK_TYPES`, and return one row for each."""

    def one(check: Mapping[str, Any]) -> CheckResult:
        kind, value = check.get("type"), check.get("value")
        if kind not in CHECK_TYPES:
            return CheckResult(str(kind), False, 0.0, value, f"unknown check type {kind!r}")
        if value is None or (value == "" and kind != "equals"):
            return CheckResult(kind, False, 0.0, value, "the check has no value")
        return run_text_check(check, text)

    return [check_row(one(check)) for check in checks]
