"""`dna-ci check`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import DnaCiError, Exit
from dna_ci.pipeline.check import check
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.validate import note_of
from dna_ci.report import json_report, terminal


def configure(parser: ArgumentParser) -> None:
    options.add(parser, *options.CHECK)


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        report = check(context)
        if args.html and report.scopes:
            from dna_ci.pipeline.coverage import measure
            from dna_ci.pipeline.validate import loadable

            views, _ = loadable(context.head.select(context.settings.scopes))
            report = report._replace(coverage=measure(views))
        return deliver(_placed(report, context), context, args)


def _placed(report: Report, context: Context) -> Report:
    """The report, with what a forge needs to show the test merge's lines on the head."""
    merge = report.pull_request and context.commits.test_merge
    if not (merge and context.workspace.repository):
        return report
    from dna_ci.review.shifts import with_shifts

    return with_shifts(report, context.head.tree, context.workspace.repository, merge)


def deliver(report: Report, context: Context, args: Namespace) -> Exit:
    """Send a report everywhere that `options.OUTPUT` and the environment ask for."""
    if report.watchers:
        from dna_ci.review.unguarded import without_caught

        # Only now are the gates in, and the results of every leg of a matrix.
        report = without_caught(report)
    if context.redactor:
        report = redacted(report, context.redactor)
    try:
        _write_files(report, args)
    except DnaCiError as error:
        # As a note, so that the comment and the outputs still agree with the exit code.
        report = report._replace(notes=(*report.notes, note_of(error)))
    if args.json:
        console.out_json(json_report.to_json(report))
    else:
        console.out(terminal.render(report, colour=console.colour()))
    if any(name.startswith("GITHUB_") for name in context.env):
        _tell_forge(report, context, args)
    return exit_code(report)


def _write_files(report: Report, args: Namespace) -> None:
    if args.junit:
        from dna_ci.report import junit

        console.write_file(args.junit, junit.render(report))
    if args.html:
        from dna_ci.report import html

        console.write_file(args.html, html.render(report))
    if args.report:
        console.write_file(args.report, console.to_json(json_report.to_json(report)))


def _tell_forge(report: Report, context: Context, args: Namespace) -> None:
    from dna_ci.forge.publish import publish
    from dna_ci.report import annotations

    if context.env.get("GITHUB_ACTIONS"):
        console.commands(annotations.render(report), on_stderr=args.json)
    try:
        event, github = context.event, context.github
    except DnaCiError:
        event = github = None  # The report already says why.
    warnings = publish(
        report,
        env=context.env,
        event=event,
        forge=github,
        # Of a matrix, only `merge` has the verdict.
        comment="never" if report.shard or context.settings.live.dry_run else args.comment,
        comment_key=args.comment_key,
        comment_author=args.comment_author,
        report_path=args.report,
    )
    for warning in warnings:
        console.err(f"warning: {warning}")
