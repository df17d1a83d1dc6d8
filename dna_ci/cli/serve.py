"""`dna-ci serve`."""

from argparse import Namespace

from dna_ci.cli import console
from dna_ci.cli.command import argument, command
from dna_ci.cli.options import LIVE, WHERE, number
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import Exit, Invalid
from dna_ci.tables import load

_PORT = "The port on 127.0.0.1. Default: 0, which picks a free one."
# A dry run would publish an agent that has no bar, so it is not offered.
_RUNNING = (name for name in LIVE if name != "dry_run")


@command(
    HistoryContext,
    argument("--port", "N", _PORT, type=number(int, 0, 65535), default=0),
    *WHERE,
    "default_branch",
    *_RUNNING,
)
def serve(args: Namespace, context: HistoryContext) -> int:
    try:
        opening = load("dna_ci.web", "server.Server")
    except ModuleNotFoundError as error:
        hint = "install dna-ci with its extra, `dna-ci[serve]`; `dna-ci dashboard OUT` needs none"
        raise Invalid(f"`dna-ci serve` needs the package {error.name}", hint) from None
    context.head.select(context.settings.scopes)  # A wrong folder is told here, not in a browser.
    server = opening(context.settings, context.host, args.port)
    console.out(server.url)
    console.err("Open that address in a browser, and keep it to yourself. Ctrl-C stops the server.")
    server.run()
    return Exit.PASS
