"""`dna-ci diff`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit
from dna_ci.pipeline.explain import explain
from dna_ci.pipeline.subjects import require_prompts
from dna_ci.report import json_report, terminal

_KEYS = ("format", "head", "base", "prompts", "hunks", "notes")


def configure(parser: ArgumentParser) -> None:
    options.add(parser, *options.WHERE, "base", "default_branch", "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        views = context.head.select(context.settings.scopes)
        commits = context.commits
        report = explain(Report(commits.head, commits.base, notes=commits.notes), context)
        report = redacted(report, context.redactor)
        if args.json:
            whole = json_report.to_json(report)
            console.out_json({key: whole[key] for key in _KEYS})
        for note in report.notes:
            console.problem(note.message, note.hint, "note")
        if not args.json:
            console.out(terminal.render_prompts(report, colour=console.colour()))
        require_prompts(views)
    if report.base.sha and not args.json and not report.prompts:
        console.out("No prompt changed.")
    return Exit.PASS
