"""`dna-ci import promptfoo`."""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.commands.context import Context
from dna_ci.compat.promptfoo.importing import Imported
from dna_ci.compat.promptfoo.importing import import_promptfoo as convert
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.wording import count, listed


@command(
    Context,
    argument("config", "CONFIG", "A promptfoo config, in YAML or JSON."),
    argument("--name", "NAME", "Of the suite file. Default: from the config's name or folder."),
    flag("--force", "Replace the files of an earlier import."),
    "json",
)
def import_promptfoo(args: Namespace, context: Context) -> int:
    done = convert(context, args.config, args.name, args.force)
    console.show(args, lambda: encode(done), lambda: "\n".join(_lines(done)))
    if not done.files:
        hint = "mend what is left out, or start from a prompt with `dna-ci init`"
        raise Invalid(f"no test of {args.config} could be converted", hint)
    return Exit.PASS


def _lines(done: Imported) -> Iterator[str]:
    for path in done.files:
        yield f"{'Replaced' if path in done.replaced else 'Wrote'} {path}"
    skipped = f", {done.skipped:,} of them skipped" if done.skipped else ""
    yield f"{count(done.cases, 'case')} in {count(len(done.suites), 'suite')}{skipped}."
    yield "\nLeft out:" if done.left_out else "Nothing was left out."
    yield from (f"  {each.where}: {each.reason}" for each in done.left_out)
    if done.notes:
        yield "\nNotes:"
        yield from (f"  {note}" for note in done.notes)
    for suites, variables in done.environment:
        yield f"\nSet for {listed(suites, 4)}:"
        yield from (
            f"  {name}" if value == f"${name}" else f"  {name}={_word(value)}"
            for name, value in variables.items()
        )
    if done.files:
        pairs = zip(done.options[::2], done.options[1::2], strict=True)
        options = (f"{name} {_word(value)}" for name, value in pairs)
        yield "\nRun this here, and give the workflow the same options:"
        yield " \\\n    ".join(["  dna-ci check", *options])


def _word(text: str) -> str:
    """Quoted so that a shell fills in its variables, and nothing else."""
    pieces = re.split(r"(\$[A-Z_][A-Z\d_]*|\$\{\w+(?::-[\w:/.-]*)?\})", text)
    return "".join(f'"{p}"' if i % 2 else shlex.quote(p) for i, p in enumerate(pieces) if p)
