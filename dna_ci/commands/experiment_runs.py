"""Lists, reads and compares an experiment's runs: those kept here, and those in the ledger."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice

from dna_ci.commands import recorded_runs
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.keeping import shelf_of
from dna_ci.comparison.kept import RECORDED, ItemRow, KeptRun, Results, words_of
from dna_ci.comparison.run_pairs import RunPair, paired_rows
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.shelf import MOST_RUNS
from dna_ci.model.diagnostic import Note
from dna_ci.search import matching
from dna_ci.sources.project import Scope


class NoSuchRun(Invalid):
    pass


class RunLog:
    """The runs of one experiment. It calls no model, and reads no dataset."""

    def __init__(self, context: HistoryContext, scope: Scope, experiment: str) -> None:
        self._context, self._of, self.name = context, (scope, experiment), experiment
        self._shelf = shelf_of(context, scope, experiment)
        self._read: dict[str, Results] = {}

    @cached_property
    def kept(self) -> list[KeptRun]:
        """Those of this checkout, newest first."""
        return self._shelf.runs()

    @cached_property
    def recorded(self) -> list[KeptRun]:
        """The newest in the ledger. One that cannot be read hides no run of this checkout."""
        try:
            entries = islice(recorded_runs.entries_of(self._context, *self._of), MOST_RUNS)
            return [recorded_runs.summary(entry, *self._of) for entry in entries]
        except DnaCiError as error:
            said = f"recorded runs were not looked at: {error.message}"
            self._context.runner.note(Note("notice", said, error.hint))
            return []

    @property
    def runs(self) -> list[KeptRun]:
        """Newest first. Numbers order the kept ones, whatever the clock did."""
        kept, found = [*self.kept], []
        for run in self.recorded:
            while kept and (kept[0].time >= run.time or not kept[0].time):
                found.append(kept.pop(0))
            found.append(run)
        return [*found, *kept]

    def run(self, id: str) -> KeptRun:
        if self._shelf.has(id):
            return self._shelf.run(id)
        return recorded_runs.summary(self._entry(id), *self._of)

    def with_basis(self, run: KeptRun) -> KeptRun:
        """A recorded run has it from its commit, which is slow to read."""
        if not run.is_recorded:
            return run
        return recorded_runs.with_basis(self._context, self._entry(run.id), run, *self._of)

    def rows(self, run: KeptRun, search: str = "") -> Sequence[ItemRow]:
        if not run.is_recorded:
            return self._shelf.rows(run.id, search)
        rows, items, _ = self.results(run)
        own = zip(rows, items, strict=True)
        return [row for row, _ in matching(search, own, lambda each: words_of(each[1]))]

    def results(self, run: KeptRun, names: Collection[str] | None = None) -> Results:
        """With `names`, it need hold only those items."""
        if not run.is_recorded:
            return self._shelf.results(run.id, names)
        if run.id not in self._read:
            self._read[run.id] = recorded_runs.results(
                self._context, self._entry(run.id), *self._of
            )
        return self._read[run.id]

    def _entry(self, id: str) -> Entry:
        entries = recorded_runs.entries_of(self._context, *self._of) if RECORDED in id else ()
        if found := next((each for each in entries if f"{RECORDED}{each.number}" == id), None):
            return found
        hint = f"`dna-ci experiment list {self.name}` shows its runs; the last {MOST_RUNS} are kept"
        raise NoSuchRun(f"{self.name!r} has no run {id!r}", hint)


def compare_runs(log: RunLog, names: Sequence[str] = ()) -> RunPair:
    """Each name is a run's id, or a model, which stands for its last run.

    With one name, the other side is the last run beside it. With none, they are the last two.
    """
    chosen = [_named(log, name) for name in names]
    if len(chosen) < 2:
        taken = {run.id for run in chosen}
        others = [run for run in log.runs if run.is_comparable and run.id not in taken]
        chosen += reversed(others[: 2 - len(chosen)])
    if len(chosen) < 2:
        hint = f"run it again, perhaps as `dna-ci experiment run {log.name} --model M`"
        raise Invalid(f"{log.name!r} needs two finished runs to compare", hint)
    sides = [log.rows(run) for run in chosen]
    for run in (run for run, rows in zip(chosen, sides, strict=True) if not rows):
        why = run.unfinished or "its items were not kept"
        raise Invalid(f"run {run.id} has nothing to compare: {why}", "choose another")
    return RunPair(chosen[0], chosen[1], paired_rows(*sides))


def _named(log: RunLog, name: str) -> KeptRun:
    finished = (run for run in log.kept if run.is_comparable)
    on_model = (run for run in finished if name in (run.model, run.model.partition(":")[2]))
    return next(on_model, None) or log.run(name)
