"""The Python API, which keeps the names and shapes of DNA's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from dna_ci.checks import CHECKS, class_of
from dna_ci.checks.text import TextCheck
from dna_ci.commands.context import Context
from dna_ci.compat import runs
from dna_ci.compat.kernel import Instance, Kernel, this_process
from dna_ci.compat.runs import compare
from dna_ci.errors import Invalid
from dna_ci.model.sample import Score
from dna_ci.model.settings import LiveOptions, Settings
from dna_ci.report.plain import format_diagnostic

__all__ = ["CHECK_TYPES", "EvalTargetPort", "Kernel", "apply_checks", "compare", "run_suite"]

CHECK_TYPES = tuple(kind for kind, where in CHECKS.items() if where.startswith("text."))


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
    checks: Mapping[str, Callable[[dict[str, Any]], object]] | None = None,
) -> dict[str, Any]:
    """Run a suite and return its EvalRun. Nothing is written.

    `targets` maps a target's type to your object, and `checks` the name of a custom check to your
    function. An unknown suite raises ValueError, and so does whatever makes `dna-ci eval run`
    exit 2.
    """
    base_dir = (kernel.kernel if isinstance(kernel, Instance) else kernel).base_dir
    # The caller's objects need not be safe for threads.
    threads = 1 if targets or checks else LiveOptions().concurrency
    live = LiveOptions(no_cache=True, concurrency=threads)
    host = this_process()._replace(objects=targets or {}, checks=checks or {})
    with Context(Settings(base_dir, live=live), host) as context:
        own = runs.open_scope(context.head, scope, suite_name)
        suite = runs.find_suite(own, suite_name)
        run = runs.run_suite(own, suite, context.runner, host.redactor).document
        run["metadata"]["name"] = run_name or run["metadata"]["name"]
        if faults := runs.blocking(own, context.runner):
            raise InvalidDocuments("\n".join(map(format_diagnostic, faults)), run)
    if run["spec"]["total"] == run["spec"]["skipped"]:
        raise InvalidDocuments(f"no case of suite {suite_name!r} ran", run)
    return run


def apply_checks(text: str, checks: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Hold a text to checks of the `CHECK_TYPES`, and return one row for each."""

    def one(written: Mapping[str, Any]) -> Score:
        kind, value = written.get("type"), written.get("value")
        if kind not in CHECK_TYPES:
            return Score(str(kind), False, 0.0, value, f"unknown check type {kind!r}")
        check = class_of(kind)(written)
        assert isinstance(check, TextCheck)
        has_value = value is not None and (value != "" or kind == "equals")
        detail = check.failure(text) if has_value else "the check has no value"
        return check.verdict(detail is None, detail)

    return [runs.check_row(one(check), check.get("label")) for check in checks]
