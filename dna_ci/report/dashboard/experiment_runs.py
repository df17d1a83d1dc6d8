"""The pages that show one run's results, two runs side by side, and a recorded check."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dna_ci.comparison.history import Logged, RunRecord
from dna_ci.comparison.kept import ItemRow, KeptItem, KeptRun
from dna_ci.comparison.run_pairs import MOVES, RowPair, RunPair
from dna_ci.report import runs
from dna_ci.report.dashboard.experiments import page_of
from dna_ci.report.dashboard.frame import Page
from dna_ci.report.dashboard.paging import paged
from dna_ci.report.reading import Readout, Side, of_sides

# Reads the whole of the named items of a run. A page asks only for those that it shows.
Opener = Callable[[KeptRun, Collection[str]], Sequence[KeptItem]]
_OUTCOMES = {"failed": "Failed", "error": "Not scored", "passed": "Passed"}
_RESULTS = {
    "failed": ("failed", "bad"),
    "error": ("not scored", "warn"),
    "passed": ("passed", "good"),
}
_UNCHECKED = "No evaluator applies to this item, so it counts as failed. Give it a good answer."
_MOVE_TONES = {"worse": "bad", "better": "good", "unanswered": "warn"}


class Browsing(NamedTuple):
    """Which items of a run a person asked for."""

    search: str = ""
    outcome: str = ""
    tag: str = ""
    number: int = 1


def run_page(
    scope_path: str,
    name: str,
    run: KeptRun,
    rows: Sequence[ItemRow],
    opener: Opener,
    asked: Browsing,
    others: Sequence[KeptRun],
) -> Page:
    """`rows` are those that the search found."""
    tagged = [row for row in rows if not asked.tag or asked.tag in row.tags]
    counts, order = Counter(row.status for row in tagged), [*_OUTCOMES]
    chosen = (row for row in tagged if asked.outcome in ("", row.status))
    shown = paged(sorted(chosen, key=lambda row: order.index(row.status)), asked.number)
    items = _opened(opener, run, [row.name for row in shown.rows])
    values = {
        "at": {"scope": scope_path, "name": name},
        "run": run,
        "shown": shown,
        "readings": [reading_of(row, items[row.name]) for row in shown.rows],
        "outcomes": [(key, f"{text} ({counts[key]:,})") for key, text in _OUTCOMES.items()],
        "tags": [(each.name, each.name) for each in run.tags],
        "asked": asked,
        "has_items": bool(rows or asked.search),
        "before": next((r for r in others if r.is_comparable and not r.is_recorded), None),
    }
    return page_of(
        "run", f"Run {run.id} of {name}", values, scope=scope_path, name=name, run=run.id
    )


def reading_of(row: ItemRow, item: KeptItem, where: str = "") -> Readout:
    question, expected, answers = item.told
    side = Side("Reply" if any(each.output is not None for each in answers) else "Result", answers)
    found = of_sides(row.name, question, side, expected=expected, tags=row.tags, where=where)
    result, tone = _RESULTS[row.status]
    # An item from the ledger has neither a key nor checks.
    is_unchecked = row.status == "failed" and bool(item.key) and not item.checks
    return found._replace(result=result, tone=tone, remarks=[(_UNCHECKED,)] * is_unchecked)


def compare_page(
    scope_path: str,
    name: str,
    pair: RunPair,
    found: Collection[str] | None,
    opener: Opener,
    asked: Browsing,
    choices: Sequence[KeptRun],
) -> Page:
    """`found` names the items that the search found, if there was one."""
    tags = sorted({tag for row in pair.rows for tag in row.tags})
    rows = [
        row
        for row in pair.rows
        if (found is None or row.name in found)
        and asked.outcome in ("", row.move)
        and (not asked.tag or asked.tag in row.tags)
    ]
    shown, counts = paged(rows, asked.number), Counter(row.move for row in pair.rows)
    names = [row.name for row in shown.rows]
    sides = [(run, _opened(opener, run, names)) for run in (pair.first, pair.second)]

    def reading(row: RowPair) -> Readout:
        told = [items[row.name].told for _, items in sides if row.name in items]
        own = (
            Side(_title(run), items[row.name].told.answers)
            if row.name in items
            else Side(_title(run), note="That run did not have this item.")
            for run, items in sides
        )
        question, expected, _ = next((each for each in reversed(told) if each.input), told[-1])
        whole = of_sides(row.name, question, *own, expected=expected, tags=row.tags)
        is_edited = len({each[:2] for each in told if each.input}) > 1
        remarks = [("The item was edited between the runs. This is its later form.",)] * is_edited
        tone = _MOVE_TONES.get(row.move, "muted")
        return whole._replace(result=row.move, tone=tone, remarks=remarks)

    values = {
        "at": {"scope": scope_path, "name": name},
        "pair": pair,
        "shown": shown,
        "readings": [*map(reading, shown.rows)],
        "moves": [(move, counts[move], _MOVE_TONES.get(move, "")) for move in MOVES],
        "changes": [
            (move, f"{move.capitalize()} ({counts[move]:,})") for move in MOVES if counts[move]
        ],
        "tags": [(tag, tag) for tag in tags],
        "asked": asked,
        "choices": [(run.id, _title(run)) for run in choices],
    }
    query = {"scope": scope_path, "name": name, "first": pair.first.id, "second": pair.second.id}
    return page_of("compare", f"Two runs of {name}", values, **query)


def recorded_page(
    logged: Logged, run: RunRecord, failures: Sequence[tuple[ItemRow, KeptItem, str]], number: int
) -> Page:
    """Each failure comes with the name of its suite or experiment."""
    shown = paged(failures, number)
    values = {
        "logged": logged,
        "run": run,
        "shown": shown,
        "readings": [reading_of(*each) for each in shown.rows],
    }
    return page_of("recorded", f"Recorded check {logged.number}", values, entry=logged.number)


def _opened(opener: Opener, run: KeptRun, names: Sequence[str]) -> dict[str, KeptItem]:
    return {item.name: item for item in opener(run, {*names})} if names else {}


def _title(run: KeptRun) -> str:
    return "R" + runs.title(run)[1:]
