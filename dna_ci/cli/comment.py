"""`dna-ci comment`: post a report that a job without a write token saved. It may be forged."""

import os
from argparse import ArgumentParser, Namespace

from dna_ci import limits
from dna_ci.cli import console, options
from dna_ci.compare.report import Report
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit, Invalid
from dna_ci.forge.publish import post
from dna_ci.model.diagnostic import Note
from dna_ci.pipeline.reproduce import harmless_part
from dna_ci.report.headline import headline
from dna_ci.report.saved import from_json

_UNCONFIRMED = (
    "The pull request's own job reported this override; the job that posts cannot confirm it."
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("saved", metavar="REPORT", help="A file that `check --report` wrote.")
    options.add(parser, "comment", "comment_key", "comment_author", "ca_bundle")


def run(args: Namespace) -> int:
    """Exits 0 whatever the verdict: the job that made the report is the required check."""
    report = from_json(_read(args.saved))
    with console.open_context(args) as context:
        event, github = context.event, context.github
        if not (event and github and github.repository):
            message = "`comment` needs GITHUB_EVENT_NAME, GITHUB_REPOSITORY and GITHUB_TOKEN"
            raise Invalid(message, "run it in a workflow, with `pull-requests: write`")
        head = event.tested_commit()
        report = redacted(_vetted(report, head), context.redactor)
        console.out(headline(report))
        if args.comment == "never":
            return Exit.PASS
        warnings = [f"no comment was posted: no open pull request ends in {head[:7]}"]
        if number := github.find_pull(event, report.base.ref):
            warnings = post(
                report,
                event,
                github,
                number,
                head=head,
                always=args.comment == "always",
                key=args.comment_key,
                author=args.comment_author,
            )
    for warning in warnings:
        console.err(f"warning: {warning}")
    return Exit.PASS


def _read(path: str) -> bytes:
    hint = "download the artifact that holds the file from `dna-ci check --report FILE`"
    if not os.path.isfile(path):
        raise Invalid(f"the report {path} is not a file", hint)
    try:
        with open(path, "rb") as file:
            return file.read(limits.REPORT_BYTES + 1)
    except OSError as error:
        raise Invalid(f"the report {path} cannot be read: {error.strerror}", hint) from None


def _vetted(report: Report, head: str) -> Report:
    if report.head.sha not in (None, head):
        message = f"the report is about {report.head.sha:.7}, but the run tested {head[:7]}"
        raise Invalid(message, "download the artifact of the run that started this job")
    reproduce = harmless_part(report.reproduce)
    notes = (*report.notes, Note("notice", _UNCONFIRMED)) if report.override else report.notes
    return report._replace(head=report.head._replace(sha=head), reproduce=reproduce, notes=notes)
