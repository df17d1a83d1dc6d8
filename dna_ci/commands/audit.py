"""The audit log, and all that one of its entries holds."""

from collections.abc import Iterator

from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.history import BarItems, Gated, Logged, Publication, RunRecord, ScoredItem
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Invalid
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.store import Ledger
from dna_ci.ledger.typed import logged, typed
from dna_ci.release import evidence
from dna_ci.report.dashboard.values import EntryDetail
from dna_ci.report.history import run_name


def entries_of(context: HistoryContext) -> list[Entry]:
    """Those of the chosen scopes, oldest first."""
    named, every = context.settings.scopes, context.entries
    return [entry for entry in every if entry.scope in (None, *named)] if named else every


def log_of(context: HistoryContext) -> list[Logged]:
    return [*map(logged, entries_of(context))]


def entry_detail(context: HistoryContext, number: int) -> EntryDetail:
    entry = next((each for each in entries_of(context) if each.number == number), None)
    if entry is None:
        raise Invalid(f"the ledger has no entry {number}", "the audit log lists those that it has")
    is_attempt = entry.action in ("publish", "refusal") and "bar" in entry.data
    publication = evidence.publication(entry) if is_attempt else None
    items = [*_items(context.ledger, entry, publication)] if publication else []
    gated, reason = typed(Gated, entry), entry.data.get("reason")
    detail = EntryDetail(
        logged(entry),
        entry.hash,
        reason if isinstance(reason, str) else None,
        publication,
        typed(RunRecord, entry) if entry.action == "run" else None,
        tuple(dict.fromkeys((*gated.gates, *gated.enforced_gates))),
        tuple(sorted(items, key=lambda item: item.status == "passed")),
    )
    return redacted(detail, context.redactor)


def _items(ledger: Ledger, entry: Entry, publication: Publication) -> Iterator[ScoredItem]:
    for position, run in enumerate(publication.attempt.trials):
        asked = typed(
            list[dict[str, object]], entry, ledger.attachment(entry, f"dataset {position}")
        )
        questions = {str(item.get("name")): _question(item.get("input")) for item in asked}
        where = run_name(run)
        for item in typed(BarItems, entry, ledger.attachment(entry, f"scores {position}")).items:
            yield item._replace(question=questions.get(item.name), where=where)


def _question(asked: object) -> str | None:
    if isinstance(asked, list):
        turns = (turn for turn in asked if isinstance(turn, dict))
        return "\n".join(f"{turn.get('role')}: {turn.get('content', '')}" for turn in turns)
    return None if asked is None else str(asked)
