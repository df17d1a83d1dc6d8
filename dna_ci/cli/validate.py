"""`dna-ci validate`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.pipeline.validate import validate
from dna_ci.report import json_report, terminal
from dna_ci.wording import count


def configure(parser: ArgumentParser) -> None:
    options.add(parser, *options.WHERE, "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        report = redacted(validate(context), context.redactor)
    for note in report.notes:
        console.problem(note.message, note.hint)
    if args.json:
        console.out_json(json_report.to_json(report))
    elif report.scopes:
        listed = terminal.render_diagnostics(report.diagnostics, colour=console.colour())
        console.out(listed + _totals(report))
    return exit_code(report)


def _totals(report: Report) -> str:
    errors = sum(found.severity == "error" for found in report.diagnostics)
    warnings = count(len(report.diagnostics) - errors, "warning")
    return f"{count(len(report.scopes), 'scope')}: {count(errors, 'error')}, {warnings}"
