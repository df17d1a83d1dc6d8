"""`dna-ci coverage`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit, Invalid
from dna_ci.pipeline.coverage import survey
from dna_ci.pipeline.diagnose import diagnose_all
from dna_ci.report import coverage as report
from dna_ci.wording import count


def configure(parser: ArgumentParser) -> None:
    percent = options.number(float, 0, 100)
    parser.add_argument(
        "--min",
        metavar="PERCENT",
        type=lambda text: percent(text.removesuffix("%")),
        help="Exit 1 when less than this share of all paragraphs and rules is guarded.",
    )
    options.add(parser, *options.WHERE, "json", "html", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        views = context.head.select(context.settings.scopes)
        coverage = redacted(survey(views), context.redactor)
        # Afterwards, since a pattern is known to be too slow only once it has run.
        errors = [found for found in diagnose_all(views) if found.severity == "error"]
    if errors:
        console.warn(errors)
        message = f"the documents have {count(len(errors), 'error')}, so coverage would mislead"
        raise Invalid(message, "mend them first")
    if not coverage.passages:
        hint = "add an agent with an instruction, or run `dna-ci init FILE`"
        raise Invalid("nothing to measure: no prompt has any text", hint)
    if args.html:
        console.write_file(args.html, report.to_html(coverage, args.min))
    if args.json:
        console.out_json(report.to_json(coverage, args.min))
    else:
        console.out(report.render(coverage, args.min, colour=console.colour()))
    return Exit.PASS if coverage.share.reaches(args.min or 0) else Exit.REGRESSION
