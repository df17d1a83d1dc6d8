"""`dna-ci dashboard`."""

import os
from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit
from dna_ci.pipeline.audited.dashboard import gather
from dna_ci.report.dashboard.pages import site


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="The folder to write the site to.")
    options.add(parser, *options.WHERE, "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        board = gather(context)
        pages = site(redacted(board, context.redactor) if context.redactor else board)
    paths = {os.path.join(args.out, name): text for name, text in pages.items()}
    for path, text in paths.items():
        console.write_file(path, text)
    if args.json:
        console.out_json({"files": list(paths)})
    else:
        console.out(f"Wrote {next(iter(paths))}")
    return Exit.PASS
