"""`dna-ci experiment run`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from dna_ci.cli import console, options
from dna_ci.compare.metrics import why_unanswered
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit, Invalid, Undecided
from dna_ci.pipeline.check import add_usage
from dna_ci.pipeline.experiments import names
from dna_ci.pipeline.experiments.runs import Runner
from dna_ci.report.experiments import render_run


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="NAME", help="The experiment.")
    text = "How many answers to draw for each item. Default: the experiment's `repeat`."
    parser.add_argument("--repeat", type=options.number(int, 1, 100), metavar="N", help=text)
    options.add(parser, *options.WHERE, "default_branch", "json", *options.LIVE)


def run(args: Namespace) -> int:
    """A missed gate is shown, and changes no exit code: that is the job of `eval gate`."""
    with console.open_context(args) as context:
        definition = names.find(context, args.experiment)
        if args.repeat:
            experiment = replace(definition.experiment, repeat=args.repeat)
            definition = replace(definition, experiment=experiment)
        done = Runner(context).run(definition.view, definition, "change")
        # With one definition in view, saying whose it is would only confuse.
        gates = tuple(gate._replace(defined_by="trusted") for gate in done.gates)
        report = redacted(add_usage(Report(gates=gates), context), context.redactor)
        data = context.redactor.json(done.as_json(replies=True))
    console.warn(done.dataset.diagnostics)
    if args.json:
        console.out_json({**data, "usage": encode(report.usage), "notes": encode(report.notes)})
    elif args.dry_run:
        console.out(
            "\n".join(note.message for note in report.notes) or "dry run: no call is needed"
        )
    else:
        console.out(render_run(data, report, colour=console.colour()))
    if not done.items:
        hint = f"add items, or approve drafts: `dna-ci dataset review {done.dataset.name}`"
        raise Invalid(f"nothing to check: {done.dataset.name!r} has no approved item", hint)
    if not args.dry_run and (reason := why_unanswered(done.items)):
        raise Undecided(reason)
    return Exit.PASS
