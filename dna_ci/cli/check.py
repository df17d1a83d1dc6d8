"""`dna-ci check`, and `merge` and `comment`, which start from the reports that it saved."""

import os
from argparse import Namespace

from dna_ci import limits
from dna_ci.cli import console
from dna_ci.cli.command import argument, command
from dna_ci.cli.options import OPTIONS, OUTPUT
from dna_ci.commands import check as checking
from dna_ci.commands import recording
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.reproduce import harmless_part
from dna_ci.comparison.exit_code import exit_code
from dna_ci.comparison.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import DnaCiError, Exit, Invalid
from dna_ci.model.diagnostic import Note, note_of
from dna_ci.report.json_report import to_json
from dna_ci.report.saved import from_json
from dna_ci.review.unguarded import without_caught

_UNCONFIRMED = (
    "The pull request's own job reported this override; the job that posts cannot confirm it."
)


@command(HistoryContext, *OPTIONS)
def check(args: Namespace, context: HistoryContext) -> int:
    context.comment_author = args.comment_author
    return _deliver(checking.check(context, coverage=bool(args.html)), args, context)


@command(
    HistoryContext,
    argument(
        "reports",
        "REPORT",
        "What each shard wrote with `check --shard I/N --report FILE`.",
        nargs="+",
    ),
    *OUTPUT,
    "record",
)
def merge(args: Namespace, context: HistoryContext) -> int:
    reports = [_read(path, "download every shard's report first") for path in args.reports]
    return _deliver(recording.merge(reports, context), args, context)


@command(
    HistoryContext,
    argument("saved", "REPORT", "A file that `check --report` wrote."),
    *("comment", "comment_key", "comment_author", "ca_bundle"),
)
def comment(args: Namespace, context: HistoryContext) -> int:
    """Posts a report that may be forged. Exits 0: the job that made it is the required check."""
    from dna_ci.cli.outputs import post_saved

    report = _read(
        args.saved, "download the artifact that holds the file from `dna-ci check --report FILE`"
    )
    event, forge = context.event, context.forge
    if not (event and forge and forge.repository):
        message = "`comment` needs GITHUB_EVENT_NAME, GITHUB_REPOSITORY and GITHUB_TOKEN"
        raise Invalid(message, "run it in a workflow, with `pull-requests: write`")
    head = event.tested_commit()
    if report.head.sha not in (None, head):
        message = f"the report is about {report.head.sha:.7}, but the run tested {head[:7]}"
        raise Invalid(message, "download the artifact of the run that started this job")
    report = report._replace(
        head=report.head._replace(sha=head), reproduce=harmless_part(report.reproduce)
    )
    report = report.noted(Note("notice", _UNCONFIRMED)) if report.override else report
    post_saved(redacted(report, context.redactor), args, event, forge)
    return Exit.PASS


def _read(path: str, hint: str) -> Report:
    try:
        if not os.path.isfile(path):
            raise Invalid("the report is not a file", hint)
        with open(path, "rb") as file:
            return from_json(file.read(limits.REPORT_BYTES + 1))
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}", hint) from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.message}", error.hint) from None


def _deliver(report: Report, args: Namespace, context: HistoryContext) -> Exit:
    """Sends a report everywhere that the options and the environment ask for."""
    report = without_caught(report)  # Only now are the results of every leg of a matrix in.
    report = redacted(report, context.redactor)
    in_a_job = report.event or any(name.startswith("GITHUB_") for name in context.host.env)
    if args.json and not (in_a_job or args.junit or args.html or args.report):
        console.out_json(to_json(report))
        return exit_code(report)
    from dna_ci.cli import outputs

    try:
        outputs.write_files(report, args)
    except DnaCiError as error:
        # As a note, so that the comment and the outputs still agree with the exit code.
        report = report.noted(note_of(error))
    outputs.print_report(report, args)
    if in_a_job:
        outputs.tell_forge(report, args, context)
    return exit_code(report)
