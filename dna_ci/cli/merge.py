"""`dna-ci merge`: one verdict and one comment for the legs of a matrix."""

from argparse import ArgumentParser, Namespace

from dna_ci import limits
from dna_ci.cli import console, options
from dna_ci.cli.check import deliver
from dna_ci.compare.report import Report
from dna_ci.errors import Invalid
from dna_ci.pipeline.merge import merge
from dna_ci.report.saved import from_json


def configure(parser: ArgumentParser) -> None:
    text = "What each leg wrote with `check --shard I/N --report FILE`."
    parser.add_argument("reports", nargs="+", metavar="REPORT", help=text)
    options.add(parser, *options.OUTPUT, "record", "ca_bundle")


def run(args: Namespace) -> int:
    reports = [_read(path) for path in args.reports]
    with console.open_context(args) as context:
        shifts = tuple(dict.fromkeys(shift for leg in reports for shift in leg.shifts))
        return deliver(merge(reports, context)._replace(shifts=shifts), context, args)


def _read(path: str) -> Report:
    try:
        with open(path, "rb") as file:
            return from_json(file.read(limits.REPORT_BYTES + 1))
    except OSError as error:
        hint = "download every leg's report first"
        raise Invalid(f"cannot read {path}: {error.strerror}", hint) from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.message}", error.hint) from None
