"""The audit log, and one entry of it as evidence."""

from collections.abc import Sequence

from dna_ci.comparison.history import Logged, ScoredItem
from dna_ci.comparison.report import Answer, CheckResult
from dna_ci.report import history
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.paging import paged
from dna_ci.report.dashboard.values import EntryDetail
from dna_ci.report.reading import Readout, Side, of_sides
from dna_ci.search import matching


def audit_page(log: Sequence[Logged]) -> Page:
    """Every entry, for the browser to search."""
    values = {"found": paged(log[::-1], size=len(log) or 1), "total": len(log)}
    return Page(address("history.audit"), "Audit log", "dashboard/audit.html", values, "audit.js")


def search_page(log: Sequence[Logged], words: str, kind: str, number: int) -> Page:
    """One page of the entries of a kind that hold every word."""
    of_kind = (each for each in reversed(log) if kind in ("", each.action, history.kind(each)))
    found = matching(words, of_kind, _text)
    kinds = sorted(set(map(history.kind, log)))
    values = {"found": paged(found, number), "total": len(log), "kinds": kinds}
    return Page(address("history.audit"), "Audit log", "dashboard/audit.html", values)


def entry_page(detail: EntryDetail, number: int = 1) -> Page:
    logged, items = detail.logged, paged(detail.items, number)
    facts = [("When", history.when(logged.time)), ("By", logged.actor)]
    facts += [("Commit", logged.commit[:12])] if logged.commit else []
    facts += history.grounds(detail.publication.attempt) if detail.publication else ()
    facts += [("Reason", detail.reason)] if detail.reason else []
    values = {
        "detail": detail,
        "facts": facts,
        "items": items.mapped(_readout),
    }
    at = address("history.entry", number=logged.number)
    return Page(at, f"Entry {logged.number:,}", "dashboard/entry.html", values)


def _text(entry: Logged) -> str:
    said = history.kind(entry), entry.action, entry.actor, history.subject(entry), entry.summary
    where = str(entry.number), history.when(entry.time), entry.commit or ""
    return " ".join((*where, *said))


def _readout(item: ScoredItem) -> Readout:
    checks = tuple(CheckResult(c.evaluator, c.passed, c.score, None, c.reason) for c in item.checks)
    side = Side("Scores", [Answer(item.status, error=item.error, checks=checks)])
    found = of_sides(item.name, item.question, side, where=item.where)
    samples = f"{item.passed:,} of {item.total:,} samples passed."
    return found._replace(remarks=[(samples,)]) if item.total > 1 else found
