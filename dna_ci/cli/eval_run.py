"""`dna-ci eval run`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.cli import console, options
from dna_ci.cli.eval_scope import open_view
from dna_ci.compat.eval_text import comparison_lines, run_lines
from dna_ci.errors import Exit
from dna_ci.evals.runs import compare
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.evals.values import Job, Result
from dna_ci.pipeline import eval_run
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import diagnose_partly
from dna_ci.pipeline.view import ScopeView


class _Live:
    """Runs live jobs, and keeps the names of those whose target or judge gave no answer."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.unanswered: list[str] = []

    def run(self, jobs: Sequence[Job]) -> list[Result]:
        results = [samples[0] for samples in self._context.session.run(jobs)]
        # To DNA, a type that nobody registered is an error like any other, and so it stays.
        known = (*BUILT_IN_TARGETS, *self._context.settings.live.registered)
        self.unanswered += [
            job.case
            for job, result in zip(jobs, results, strict=True)
            if result.unanswered and job.target_type in known
        ]
        return results


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE")
    options.add_one_scope(parser)
    parser.add_argument("--save", action="store_true", help="Keep the result as an EvalRun.")
    text = "Compare with this pin, and fail only on a regression."
    parser.add_argument("--baseline", dest="pin", metavar="NAME", help=text)
    options.add(parser, "json", *options.LIVE)


def run(args: Namespace) -> int:
    with console.open_context(args, stored_runs=True) as context:
        view = open_view(context, args)
        live = _Live(context)
        outcome = _run(context, view, live, args)
        console.warn(diagnose_partly(view))
        if context.session_opened:
            console.tell_usage(context.session)
        if args.json:
            console.out_json(outcome)
        else:
            console.out(_text(view.name, outcome))
        return Exit.INVALID if eval_run.blocking(view) else _exit_code(outcome, live, args)


def _run(context: Context, view: ScopeView, live: _Live, args: Namespace) -> dict[str, Any]:
    suite = eval_run.find_suite(view, args.suite)
    # Before the run, so that a mistyped pin costs no model call.
    pinned = eval_run.pinned_run(view, args.pin, suite.name) if args.pin else None
    runners = eval_run.Runners(context.settings.live.registered, live.run, context.redactor)
    result = eval_run.run_suite(view, suite, runners, every_case=pinned is not None)
    save = args.save and not args.dry_run
    if save:
        from dna_ci.pipeline.saving import save_run

        result = save_run(context.workspace.root, view, result, context.redactor)
    outcome = {"run": result, "saved": save}
    if pinned:
        outcome["baseline"] = {"name": args.pin, "run_name": pinned.name}
        outcome["compare"] = compare(result["spec"], pinned.spec)
    return outcome


def _text(scope: str, outcome: Mapping[str, Any]) -> str:
    result = outcome["run"]
    lines = [f"suite: {result['spec']['suite']} (scope {scope})", *run_lines(result["spec"])]
    if outcome["saved"]:
        lines.append(f"saved: EvalRun/{result['metadata']['name']}")
    if pin := outcome.get("baseline"):
        lines += comparison_lines(pin["name"], pin["run_name"], outcome["compare"])
    return "\n".join(lines)


def _exit_code(outcome: Mapping[str, Any], live: _Live, args: Namespace) -> Exit:
    spec = outcome["run"]["spec"]
    if spec["total"] == spec["skipped"] and not args.dry_run:
        console.err(f"error: no case of suite {spec['suite']!r} ran\n  hint: add or unskip one")
        return Exit.INVALID
    if "compare" not in outcome:
        return Exit.REGRESSION if spec["failed"] or spec["errored"] else Exit.PASS
    compared = outcome["compare"]
    failing = {row["case"] for row in spec["results"] if row["status"] in ("failed", "error")}
    unseen = {
        "fail, and the baseline does not hold them": sorted(failing & set(compared["added"])),
        "are in the baseline but did not run": compared["removed"],
    }
    for what, cases in unseen.items():
        if cases:
            console.err(f"warning: these cases {what}: {', '.join(cases)}")
    if live.unanswered:
        console.err(f"error: these cases got no answer: {', '.join(live.unanswered)}")
    return Exit.REGRESSION if compared["has_regressions"] or live.unanswered else Exit.PASS
