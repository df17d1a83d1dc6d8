"""`dna-ci prompt`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.errors import Exit


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", nargs="?", help="Default: the default agent.")
    options.add_one_scope(parser)
    parser.add_argument("--tenant", metavar="T", help="Apply this tenant's overlay.")
    parser.add_argument("--live", action="store_true", help="Print the published prompt.")
    options.add(parser, "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        if args.live:
            from dna_ci.pipeline.audited.evidence import live_prompt

            console.exact(live_prompt(context, args.scope, args.agent, args.tenant))
            return Exit.PASS
        view = context.view(args.scope)
        console.warn(view.composer.tenant_diagnostics(view.name, args.tenant))
        if args.tenant and args.tenant not in view.base.tenants(view.name):
            console.err(f"warning: tenant {args.tenant!r} has no overlay in scope {view.name!r}")
        console.exact(view.prompt(args.agent, args.tenant).text)
    return Exit.PASS
