"""`dna-ci eval run`, `list`, `show` and `pin`, which print what DNA's own commands do."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.cli import console
from dna_ci.cli.command import ONE_SCOPE, argument, command, flag
from dna_ci.cli.options import LIVE
from dna_ci.compat import eval_text, runs, saving
from dna_ci.compat.runs import EvalContext
from dna_ci.errors import Exit, Invalid, Undecided
from dna_ci.sources.dna import pins
from dna_ci.sources.dna.scope import DnaScope
from dna_ci.sources.named_scopes import other_scopes
from dna_ci.sources.project import Scope

_DESCRIPTION_CHARS = 60
_RUN = argument("run_name", "RUN")


@command(
    EvalContext,
    argument("suite", "SUITE"),
    *ONE_SCOPE,
    flag("--save", "Keep the result as an EvalRun."),
    argument(
        "--baseline", "NAME", "Compare with this pin, and fail only on a regression.", dest="pin"
    ),
    "case",
    "json",
    *LIVE,
)
def eval_run(args: Namespace, context: EvalContext) -> int:
    scope, runner = runs.open_scope(context.head, args.scope, args.suite), context.runner
    suite = runs.find_suite(scope, args.suite)
    names = context.settings.cases
    # Before the run, so that a mistyped pin costs no model call.
    keeper = runs.with_records(scope) if args.pin or args.save else None
    pinned = runs.pinned_run(keeper, args.pin, suite.name) if keeper and args.pin else None
    run, lost, fault = runs.run_suite(
        scope, suite, runner, context.redactor, every_case=bool(pinned), only=names
    )
    if (save := args.save and not args.dry_run) and keeper:
        run = saving.save_run(context.workspace.root, keeper, run, context.redactor)
    result: dict[str, Any] = {"run": run, "saved": save}
    if pinned:
        result["baseline"] = {"name": args.pin, "run_name": pinned.name}
        result["compare"] = runs.compare(run["spec"], runs.with_only(pinned.spec, names))
    if names:
        result["only_cases"] = [*dict.fromkeys(names)]
    console.warn([*scope.diagnostics(), *runner.scorer.unusable(scope.suites.values())])
    console.tell_usage(runner)
    console.show(args, lambda: result, lambda: _run_text(scope.name, result))
    if runs.blocking(scope, runner):
        return Exit.INVALID
    if fault:
        raise Undecided(fault)
    return _exit_code(result, lost, args.dry_run)


def _run_text(scope: str, result: Mapping[str, Any]) -> str:
    run = result["run"]
    lines = [f"suite: {run['spec']['suite']} (scope {scope})", *eval_text.run_lines(run["spec"])]
    if names := result.get("only_cases"):
        lines.append(f"only {', '.join(names)} ran, so this is not the result of the suite")
    if result["saved"]:
        lines.append(f"saved: EvalRun/{run['metadata']['name']}")
    if pin := result.get("baseline"):
        lines += eval_text.comparison_lines(pin["name"], pin["run_name"], result["compare"])
    return "\n".join(lines)


def _exit_code(result: Mapping[str, Any], unanswered: Sequence[str], dry_run: bool) -> Exit:
    spec, compared = result["run"]["spec"], result.get("compare")
    if spec["total"] == spec["skipped"] and not dry_run:
        raise Invalid(f"no case of suite {spec['suite']!r} ran", "add or unskip one")
    if not compared:
        return Exit.REGRESSION if spec["failed"] or spec["errored"] else Exit.PASS
    failing = {row["case"] for row in spec["results"] if row["status"] in ("failed", "error")}
    unseen = {
        "warning: these cases fail, and the baseline does not hold them": sorted(
            failing & set(compared["added"])
        ),
        "warning: these cases are in the baseline but did not run": compared["removed"],
        "error: these cases got no answer": unanswered,
    }
    for what, cases in (each for each in unseen.items() if each[1]):
        console.err(f"{what}: {', '.join(cases)}")
    return Exit.REGRESSION if compared["has_regressions"] or unanswered else Exit.PASS


@command(EvalContext, *ONE_SCOPE, "json")
def eval_list(args: Namespace, context: EvalContext) -> int:
    scope = runs.open_scope(context.head, args.scope)
    scope.refuse_if_broken()
    console.warn(scope.eval_errors if isinstance(scope, DnaScope) else [])
    suites = _rows(scope, "EvalSuite", "description", "cases")
    suites = [{**suite, "cases": len(suite["cases"] or ())} for suite in suites]
    suites += _of_suite_files(context, args.scope)
    saved = _rows(scope, "EvalRun", "suite", "passed", "failed", "total", "finished_at")
    pinned = _rows(scope, "EvalBaseline", "suite", "run_name")
    if args.json:
        console.out_json(
            {"scope": scope.name, "suites": suites, "runs": saved, "baselines": pinned}
        )
        return Exit.PASS
    for row in suites:
        row["cases"] = row["cases"] or "all"
        row["description"] = context.redactor(row["description"] or "")[:_DESCRIPTION_CHARS]
    saved = [{**row, "result": f"{row['passed']}/{row['total']} passed"} for row in saved]
    console.out(f"scope: {scope.name}")
    _table("suites", ("name", "cases", "description"), suites)
    _table("runs", ("name", "suite", "result", "finished_at"), saved)
    _table("baselines", ("name", "suite", "run_name"), pinned)
    return Exit.PASS


def _of_suite_files(context: EvalContext, name: str | None) -> Iterator[dict[str, Any]]:
    """`eval run` finds these whichever scope is the default."""
    for scope in (each for each in other_scopes(context.head) if name in (None, each.name)):
        console.warn([*filter(None, [scope.fatal()])])
        for suite in scope.suites.values():
            yield {"name": suite.name, "description": scope.path, "cases": len(suite.cases)}


def _rows(scope: Scope, kind: str, *keys: str) -> list[dict[str, Any]]:
    documents = scope.records(kind).values() if isinstance(scope, DnaScope) else ()
    return [{"name": each.name, **{key: each.spec.get(key) for key in keys}} for each in documents]


def _table(title: str, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    console.out(f"\n{title}:")
    if cells := [[str(row[column] or "") for column in columns] for row in rows]:
        console.out("\n".join(eval_text.table_lines(columns, cells)))
    else:
        console.err("(no rows)")


@command(EvalContext, _RUN, *ONE_SCOPE, "json")
def eval_show(args: Namespace, context: EvalContext) -> int:
    scope = runs.with_records(runs.open_scope(context.head, args.scope))
    saved = runs.find(scope, "EvalRun", args.run_name)
    spec = saved.spec
    title = f"EvalRun/{saved.name}  (suite {spec['suite']}, scope {scope.name})"
    times = f"started {spec.get('started_at')} · finished {spec.get('finished_at')}"
    lines = [title, times, *eval_text.run_lines(spec)]
    console.show(args, lambda: {"name": saved.name, "spec": spec}, lambda: "\n".join(lines))
    return Exit.PASS


@command(
    EvalContext,
    _RUN,
    *ONE_SCOPE,
    argument("--name", None, "The pin's name. Default: baseline-SUITE."),
    argument("--label", "TEXT", "A note to keep with the pin."),
)
def eval_pin(args: Namespace, context: EvalContext) -> int:
    scope = runs.with_records(runs.open_scope(context.head, args.scope))
    saved = runs.find(
        scope, "EvalRun", args.run_name, "save one with `dna-ci eval run SUITE --save`"
    )
    suite = saved.spec["suite"]
    if fault := pins.fault(saved, suite):
        raise Invalid(fault, "pin a run in which cases ran")
    name = args.name or f"baseline-{suite}"
    saving.save_pin(context.workspace.root, scope, saved, name, args.label)
    console.out(f"pinned: EvalBaseline/{name} → EvalRun/{saved.name} (suite {suite})")
    return Exit.PASS
