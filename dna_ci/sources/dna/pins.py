"""EvalBaseline documents, and the saved runs that they pin."""

from collections.abc import Iterator, Mapping
from typing import Any

from dna_ci.documents.document import Document
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.recorded import Recorded
from dna_ci.model.suite import Pin
from dna_ci.sources.dna.folder import DnaFolder


def read(pin: Document, runs: Mapping[str, Document]) -> Pin:
    suite, run = pin.spec["suite"], runs.get(pin.spec["run_name"])
    results = {}
    for case, row in rows_by_case(run.spec if run else {}).items():
        failed = [check for check in row.get("checks") or () if not check["passed"]]
        named = frozenset((check["type"], str(check.get("value"))) for check in failed)
        finders = ("safety", "any_of", "all_of")
        leaks = tuple(str(check.get("detail")) for check in failed if check["type"] in finders)
        results[case] = Recorded(row["status"], named, leaks=leaks)
    why = fault(run, suite) if run else "its run is gone"
    return Pin(pin.name, suite, str(pin.spec.get("pinned_at", "")), results, why)


def rows_by_case(spec: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The last row of each case that a run did not skip."""
    rows = {row["case"]: row for row in spec.get("results") or ()}
    return {case: row for case, row in rows.items() if row["status"] != "skipped"}


def fault(run: Document, suite: str) -> str | None:
    """Why a run cannot be a suite's baseline."""
    if run.spec["suite"] != suite:
        return f"the run {run.name!r} is of suite {run.spec['suite']!r}, not {suite!r}"
    if all(row["status"] == "skipped" for row in run.spec["results"]):
        return f"the run {run.name!r} has no results, so nothing could regress against it"
    return None


def lint(folder: DnaFolder, scope: str) -> Iterator[Diagnostic]:
    pins = folder.records(scope, "EvalBaseline").values()
    for pin in (each for each in pins if each.path.startswith(f"{folder.path_of(scope)}/")):
        name, suite = pin.spec["run_name"], pin.spec["suite"]
        run, at = folder.records(scope, "EvalRun").get(name), ("spec", "run_name")
        hint = f"run `dna-ci eval run {suite} --save`, pin that run, and commit both files"
        if run is None and name not in folder.rejected(scope, "EvalRun"):
            message = f"the pinned run {name!r} is gone, or git ignores it"
            yield pin.diagnostic("missing-run", message, hint, at=at, subject=name)
        elif run and (why := fault(run, suite)):
            yield pin.diagnostic("bad-pin", why, hint, at=at, subject=name)
