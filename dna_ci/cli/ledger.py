"""`dna-ci audit` and `dashboard`."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Collection
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import WHERE
from dna_ci.commands.dashboard import static_site
from dna_ci.commands.history import HistoryContext
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit, Invalid
from dna_ci.files.writes import cannot_write
from dna_ci.ledger.entry import FORMAT, Entry
from dna_ci.ledger.typed import logged
from dna_ci.ledger.verify import Verification
from dna_ci.report.dashboard.site import is_own
from dna_ci.report.history import audit_log
from dna_ci.report.plain import inert
from dna_ci.wording import count

_MOMENT = "A day or a moment, which is included. In UTC, unless it names a zone."
ACTIONS = ("publish", "refusal", "override", "bar-removed", "test-user", "run")


def _moment(text: str, clock: time) -> datetime:
    try:
        if len(text) <= len("2030-12-31"):
            return datetime.combine(date.fromisoformat(text), clock, UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 2030-12-31 or 2030-12-31T09:30") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@command(
    HistoryContext,
    argument("--agent", "A", "Only this agent's entries."),
    argument("--action", None, "Only entries of this kind.", choices=ACTIONS),
    argument("--since", "DATE", _MOMENT, type=partial(_moment, clock=time.min)),
    argument("--until", "DATE", _MOMENT, type=partial(_moment, clock=time.max)),
    flag("--verify", "Check that nothing was altered."),
    "scope",
    "path",
    "json",
    "ca_bundle",
)
def audit(args: Namespace, context: HistoryContext) -> int:
    if args.verify:
        return _show_verdict(context.ledger.verify(), args.json)
    every, redactor = context.ledger.entries(), context.redactor
    found = [entry for entry in every if _matches(entry, args)]
    if args.json:
        console.out_json({"format": FORMAT, "entries": [entry.as_json() for entry in found]})
    elif found:
        log = tuple(map(logged, found))
        console.out(audit_log(redacted(log, redactor)))
    else:
        console.out("No entry matches." if every else "The ledger has no entries.")
    return Exit.PASS


def _show_verdict(verdict: Verification, as_json: bool) -> int:
    if as_json:
        facts = {"entries": verdict.entries, "head": verdict.head, "problems": verdict.problems}
        console.out_json({"valid": not verdict.problems, **facts})
    elif verdict.problems:
        console.out("\n  ".join(["The ledger is damaged:", *map(inert, verdict.problems)]))
    else:
        head = f", ending in {verdict.head}" if verdict.head else ""
        console.out(f"The ledger is intact: {count(verdict.entries, 'entry', 'entries')}{head}.")
    return Exit.REGRESSION if verdict.problems else Exit.PASS


def _matches(entry: Entry, args: Namespace) -> bool:
    return (
        args.agent in (None, entry.agent)
        and args.action in (None, entry.action)
        and (not args.scopes or entry.scope in args.scopes)
        and (args.since is None or entry.moment >= args.since)
        and (args.until is None or entry.moment <= args.until)
    )


@command(
    HistoryContext,
    argument("out", "OUT", "The folder to write the site to."),
    *WHERE,
    "default_branch",
    "json",
    "ca_bundle",
)
def dashboard(args: Namespace, context: HistoryContext) -> int:
    pages = static_site(context)
    others, outdated = _other_files(Path(args.out), pages)
    # Among a team's own pages, this file would stop GitHub from building them.
    pages |= {} if others else {".nojekyll": ""}
    paths = [os.path.join(args.out, name) for name in pages]
    for path, text in zip(paths, pages.values(), strict=True):
        console.write_file(path, text)
    for old in outdated:
        old.unlink()
    console.show(args, lambda: {"files": paths}, lambda: f"Wrote {paths[0]}")
    return Exit.PASS


def _other_files(folder: Path, pages: Collection[str]) -> tuple[set[Path], set[Path]]:
    """Others' files in the folder, and our own pages of things that are gone.

    Raises Invalid if a page would replace another's file.
    """
    try:
        for path in (folder / name for name in pages):
            if path.is_file() and (found := path.read_bytes()) and not is_own(found):
                hint = f"remove it, or give the dashboard its own folder, such as {folder}/quality"
                raise Invalid(f"{path} is not a dashboard's page, so nothing was written", hint)
        rest = {path for path in folder.glob("[!.]*") if path.name not in pages}
        ours = {
            p for p in rest if p.match("dna-ci-*.html") and p.is_file() and is_own(p.read_bytes())
        }
        return rest - ours, ours
    except OSError as error:
        raise cannot_write(str(folder), error) from error
