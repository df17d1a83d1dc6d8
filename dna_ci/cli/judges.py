"""`dna-ci judge agreement`."""

from argparse import Namespace

from dna_ci.cli import console
from dna_ci.cli.command import argument, command
from dna_ci.cli.options import LIVE, WHERE
from dna_ci.commands.context import Context
from dna_ci.commands.judges import judge_agreement as measure
from dna_ci.errors import Exit, Invalid, Undecided
from dna_ci.report.appraisal import appraisal_json, render_appraisal

_NAME = argument("experiment", "EXPERIMENT", "The experiment whose evaluators to measure.")


@command(Context, _NAME, *WHERE, "json", *LIVE)
def judge_agreement(args: Namespace, context: Context) -> int:
    """Shows an evaluator that cannot be trusted, and does not fail on it."""
    found = measure(context, args.experiment)
    if args.json:
        console.out_json(appraisal_json(found))
    elif args.dry_run:
        console.out("\n".join(note.message for note in found.notes))
    else:
        console.out(render_appraisal(found, colour=console.colour()))
    if found.unscored:
        first = min(found.unscored, key=lambda each: each.unanswered)
        share = f"{len(found.unscored):,} of {found.passing + found.failing:,}"
        kind = Undecided if first.unanswered else Invalid
        raise kind(f"{share} could not be scored, such as {first.name}: {first.error}")
    return Exit.PASS
