"""`dna-ci audit`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, date, datetime, time
from functools import partial

from dna_ci.cli import console, options
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit
from dna_ci.ledger.entry import FORMAT, Entry
from dna_ci.ledger.verify import Verification
from dna_ci.pipeline.audited.history import logged
from dna_ci.report.history import audit_log
from dna_ci.report.plain import inert
from dna_ci.wording import count

ACTIONS = ("publish", "refusal", "override", "bar-removed", "test-user", "run")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="A", help="Only this agent's entries.")
    parser.add_argument("--action", choices=ACTIONS, help="Only entries of this kind.")
    for flag, clock in (("--since", time.min), ("--until", time.max)):
        parser.add_argument(
            flag,
            metavar="DATE",
            type=partial(_moment, clock=clock),
            help="A day or a moment, which is included. In UTC, unless it names a zone.",
        )
    parser.add_argument("--verify", action="store_true", help="Check that nothing was altered.")
    options.add(parser, "scope", "path", "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        if args.verify:
            return _show_verdict(context.ledger.verify(), args.json)
        every, redactor = context.ledger.entries(), context.redactor
    found = [entry for entry in every if _matches(entry, args)]
    if args.json:
        console.out_json({"format": FORMAT, "entries": [entry.as_json() for entry in found]})
    elif found:
        log = tuple(map(logged, found))
        console.out(audit_log(redacted(log, redactor) if redactor else log))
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


def _moment(text: str, clock: time) -> datetime:
    try:
        if len(text) <= len("2030-12-31"):
            return datetime.combine(date.fromisoformat(text), clock, UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 2030-12-31 or 2030-12-31T09:30") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
