"""`dna-ci experiment run` and `eval gate`."""

from argparse import Namespace
from functools import partial

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import LIVE, WHERE, number
from dna_ci.commands.experiments import run_experiment, run_gate
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.last_run import check_last
from dna_ci.comparison.exit_code import exit_code
from dna_ci.comparison.metrics import why_unanswered
from dna_ci.comparison.report import Report
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit, Invalid, Undecided
from dna_ci.report.experiments import render_run, render_verdict
from dna_ci.report.failed_items import failed_items, failed_json
from dna_ci.report.json_report import to_json
from dna_ci.report.scores import scores_json
from dna_ci.run.masking import mask_for

NAME = argument("experiment", "NAME", "The experiment.")
_SHARED = (*WHERE, "default_branch", "json", *LIVE)
_GATE_KEYS = ("format", "verdict", "exit_code", "head", "trusted", "gates", "usage", "notes")
REPEAT = argument(
    "--repeat",
    "N",
    "How many answers to draw for each item. Default: the experiment's `repeat`.",
    type=number(int, 1, 100),
)
MODEL = argument("--model", "M", "Try another model in the agent's place. The judges stay.")


@command(HistoryContext, NAME, REPEAT, MODEL, "case", *_SHARED)
def experiment_run(args: Namespace, context: HistoryContext) -> int:
    """Shows a missed gate and does not fail on it, which is the job of `eval gate`."""
    done, kept = run_experiment(context, args.experiment, args.repeat, args.model)
    runner = context.runner
    # With one definition in view, saying whose it is would only confuse.
    gates = tuple(gate._replace(defined_by="trusted") for gate in done.gates)
    notes = (*(() if args.dry_run else done.dataset.notes), *runner.notes)
    report = redacted(Report(gates=gates, usage=runner.usage).noted(*notes), context.redactor)
    scores = scores_json(done, partial(mask_for, redact=context.redactor))
    data = redacted({**scores, "run": kept and kept.id}, context.redactor)
    data["only_cases"] = [*dict.fromkeys(context.settings.cases)]
    console.warn(done.dataset.diagnostics)
    if args.json:
        console.out_json({**data, "usage": encode(report.usage), "notes": encode(report.notes)})
    elif args.dry_run:
        console.out("\n".join(n.message for n in report.notes) or "dry run: no call is needed")
    else:
        console.out(render_run(data, report, colour=console.colour()))
    if not done.items:
        hint = f"add items, or approve drafts: `dna-ci dataset review {done.dataset.name}`"
        raise Invalid(f"nothing to check: {done.dataset.name!r} has no approved item", hint)
    if not args.dry_run and (reason := why_unanswered(done.items)):
        raise Undecided(reason)
    return Exit.PASS


@command(
    HistoryContext,
    NAME,
    flag("--last", "Hold the gate to the last run's scores, and call nothing."),
    argument("--run", "RUN", "Like --last, for an earlier run."),
    *_SHARED,
)
def eval_gate(args: Namespace, context: HistoryContext) -> int:
    runner, commits, read = context.runner, context.commits, {}
    if args.last or args.run:
        gates, kept, reports = check_last(context, args.experiment, args.run)
        read = {"runs": [run.id for run in kept]}
    else:
        runs = run_gate(context, args.experiment)
        gates = tuple(gate for run in runs for gate in run.gates)
        reports = tuple(run.report for run in runs if run.report)
        console.warn(dict.fromkeys(found for run in runs for found in run.dataset.diagnostics))
    report = Report(commits.head, trusted=commits.trusted, gates=gates, usage=runner.usage)
    report = redacted(report.noted(*runner.notes), context.redactor)
    code, whole = exit_code(report), to_json(report)
    data = {**{key: whole[key] for key in _GATE_KEYS}, "passed": code == Exit.PASS, **read}
    failed = redacted(failed_items(gates, reports), context.redactor)
    console.show(
        args,
        lambda: {**data, "failed": failed_json(failed)},
        lambda: render_verdict(report, failed, colour=console.colour()),
    )
    return code
