"""Two runs of one experiment, item by item. It shows differences, and does not call them real."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dna_ci.comparison.kept import ItemRow, KeptRun

Move = Literal["worse", "better", "unanswered", "added", "removed", "same"]
MOVES: tuple[Move, ...] = ("worse", "better", "unanswered", "added", "removed", "same")


class RowPair(NamedTuple):
    name: str
    move: Move
    first: ItemRow | None
    second: ItemRow | None

    @property
    def tags(self) -> Sequence[str]:
        return next(row.tags for row in (self.second, self.first) if row)


class RunPair(NamedTuple):
    first: KeptRun
    second: KeptRun
    rows: Sequence[RowPair]  # In the order of `MOVES`.

    @property
    def changes(self) -> list[str]:
        """What differs between the two beside the model, as far as that is known."""
        first, second = self.first.basis, self.second.basis
        if not (first and second):
            return []
        hidden = "the agent" if first.model != second.model else None
        return [part for part in first.changes_in(second) if part != hidden]


def paired_rows(first: Sequence[ItemRow], second: Sequence[ItemRow]) -> list[RowPair]:
    olds, news = ({row.name: row for row in rows} for rows in (first, second))
    sides = ((name, olds.get(name), news.get(name)) for name in {**olds, **news})
    pairs = (RowPair(name, _move(old, new), old, new) for name, old, new in sides)
    return sorted(pairs, key=lambda pair: MOVES.index(pair.move))


def _move(old: ItemRow | None, new: ItemRow | None) -> Move:
    if not (old and new):
        return "added" if new else "removed"
    if "error" in (old.status, new.status):
        return "unanswered"
    lead = new.passed * old.total - old.passed * new.total
    return "better" if lead > 0 else "worse" if lead < 0 else "same"
