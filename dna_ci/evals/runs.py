"""The EvalRun document, as DNA writes it, and the comparison of two of them."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.evals.values import BROKEN, Change, CheckResult, Result
from dna_ci.sources.dna.kinds import EVAL_API

EXCERPT_CHARS = 200

_LISTS: dict[Change, str] = {
    "regression": "regressions",
    "improvement": "improvements",
    "unchanged": "unchanged",
    "added": "added",
    "removed": "removed",
}


def change_between(before: str | None, now: str | None) -> Change:
    """A skipped case counts as absent."""
    absent = (None, "skipped")
    if before in absent or now in absent:
        return "added" if now not in absent else "unchanged" if before in absent else "removed"
    # Errors count too: otherwise breaking a case's target would be a way past the gate.
    if before == "passed" and now in BROKEN:
        return "regression"
    return "improvement" if before in BROKEN and now == "passed" else "unchanged"


def compare(run_spec: Mapping[str, Any], baseline_spec: Mapping[str, Any]) -> dict[str, Any]:
    """Sort the cases of two runs into `regressions`, `improvements`, `unchanged`, `added` and
    `removed`, and say whether the first `has_regressions`. Each argument is a run's `spec`.
    """
    now, before = rows_by_case(run_spec), rows_by_case(baseline_spec)
    lists: dict[str, list[str]] = {name: [] for name in _LISTS.values()}
    for case in sorted(now.keys() | before.keys()):
        statuses = (side.get(case, {}).get("status") for side in (before, now))
        lists[_LISTS[change_between(*statuses)]].append(case)
    return {**lists, "has_regressions": bool(lists["regressions"])}


def rows_by_case(spec: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The last row of each case that was not skipped."""
    rows = {row["case"]: row for row in spec.get("results") or ()}
    return {case: row for case, row in rows.items() if row["status"] != "skipped"}


def result_row(case: str, target_type: str | None, result: Result, excerpt: str) -> dict[str, Any]:
    row: dict[str, Any] = {"case": case}
    if target_type and result.status != "skipped":
        row["target_type"] = target_type
    row["status"] = result.status
    if result.status == "error":
        row["error"] = result.error
    elif result.status != "skipped":
        row["checks"] = [check_row(check) for check in result.checks]
        row["output_excerpt"] = excerpt
    return row


def check_row(check: CheckResult) -> dict[str, Any]:
    row: dict[str, Any] = {"type": check.type, "passed": check.passed}
    if check.value is not None:
        # DNA's schema for a run allows text and whole numbers only.
        row["value"] = str(check.value) if isinstance(check.value, float) else check.value
    if check.detail is not None:
        row["detail"] = check.detail
    return row


def run_document(
    suite: str,
    target: Mapping[str, Any] | None,
    rows: Sequence[Mapping[str, Any]],
    started: float,
    name: str | None = None,
) -> dict[str, Any]:
    statuses = [row["status"] for row in rows]
    default_name = f"run-{suite}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime(started))}"
    return {
        "apiVersion": EVAL_API,
        "kind": "EvalRun",
        "metadata": {"name": name or default_name},
        "spec": {
            "suite": suite,
            "started_at": timestamp(started),
            "finished_at": timestamp(time.time()),
            "target": dict(target or {"type": "prompt"}),
            "total": len(rows),
            "passed": statuses.count("passed"),
            "failed": statuses.count("failed"),
            "errored": statuses.count("error"),
            "skipped": statuses.count("skipped"),
            "results": list(rows),
        },
    }


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(seconds))
