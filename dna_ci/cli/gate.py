"""`dna-ci eval gate`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit
from dna_ci.pipeline.check import add_usage
from dna_ci.pipeline.experiments.names import run_named_gates
from dna_ci.report.experiments import render_verdict
from dna_ci.report.json_report import to_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="NAME", help="The experiment.")
    options.add(parser, *options.WHERE, "default_branch", "json", *options.LIVE)


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        runs = run_named_gates(context, args.experiment)
        gates = tuple(gate for each in runs for gate in each.gates)
        report = Report(head=context.commits.head, trusted=context.commits.trusted, gates=gates)
        report = redacted(add_usage(report, context), context.redactor)
    console.warn(dict.fromkeys(found for each in runs for found in each.dataset.diagnostics))
    code = exit_code(report)
    if args.json:
        whole = to_json(report)
        keys = ("format", "verdict", "exit_code", "head", "trusted", "gates", "usage", "notes")
        console.out_json({**{key: whole[key] for key in keys}, "passed": code == Exit.PASS})
    else:
        console.out(render_verdict(report, colour=console.colour()))
    return code
