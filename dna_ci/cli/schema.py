"""`dna-ci schema`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console
from dna_ci.errors import Exit, Invalid
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.sources.dna.schemas import KINDS, schema


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", help=f"One of {', '.join(KINDS)}.")


def run(args: Namespace) -> int:
    kind = {name.lower(): name for name in KINDS}.get(args.kind.lower())
    if kind is None:
        hint = did_you_mean(args.kind, KINDS, f"the Kinds are {', '.join(KINDS)}")
        raise Invalid(f"there is no schema for {args.kind!r}", hint)
    console.out_json(schema(kind))
    return Exit.PASS
