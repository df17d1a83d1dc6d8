"""What the cases and diagnostics of each scope are compared with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from dna_ci.compare.report import BaselineKind
from dna_ci.documents.document import Document
from dna_ci.errors import Invalid, Undecided
from dna_ci.evals.cases import Entry, Suite
from dna_ci.evals.runs import rows_by_case
from dna_ci.evals.scoring import BUILT_IN_TARGETS, is_live
from dna_ci.evals.values import Job
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import diagnose_all, pin_fault
from dna_ci.pipeline.view import ScopeView
from dna_ci.verdict.compare import Pairing, Recorded, mark_new, recorded
from dna_ci.verdict.weakened import by_name, renames, same_target

MODES = ("auto", "pinned", "none")
_KEEP = "every failure there blocks"


class ScopeChange:
    """One scope at the head and at the base."""

    def __init__(self, context: Context, head: ScopeView) -> None:
        self.context = context
        self.head = head
        self.notes: list[Note] = []
        self.base = context.base.counterpart(head) if context.base else None
        self.replayable = self.base is not None and self._loads(self.base)

    @cached_property
    def before(self) -> dict[str, list[Entry]]:
        return by_name(self.base.entries()) if self.base else {}

    @cached_property
    def now(self) -> dict[str, list[Entry]]:
        return by_name(self.head.entries())

    @cached_property
    def new_names(self) -> dict[str, str]:
        return renames(self.before, self.now)

    @cached_property
    def old_names(self) -> dict[str, str]:
        return {new: old for old, new in self.new_names.items()}

    @cached_property
    def trusted(self) -> ScopeView | None:
        return self.context.trusted.counterpart(self.head) if self.context.trusted else None

    def note(self, message: str, hint: str | None = None) -> None:
        self.notes.append(Note("info", message, hint))

    def gap_at_base(self) -> str | None:
        """What only the base could not read. A case that fails there for want of it is not old."""
        if self.base is None:
            return None
        if self.base.snapshot.allowance.exceeded:
            return "its prompts are too large"
        now = self.head.snapshot.tree.unread
        return next((why.message for at, why in self.base.unread().items() if at not in now), None)

    def lost_refs(self) -> list[Diagnostic]:
        if self.base is None or not self.replayable:
            return []
        before = self.base.composer.refs(self.base.name)
        return self.head.composer.lost_refs(self.head.name, before)

    def _loads(self, base: ScopeView) -> bool:
        """A broken base must not block its own repair."""
        try:
            for tenant in (None, *base.base.tenants(base.name)):
                base.base.load(base.name, tenant)
            fatal = base.base.fatal(base.name)
            # While the scope still does not load, what fails for that reason is an old failure.
            mended = fatal and not self.head.base.fatal(self.head.name)
            reason = fatal.message if fatal and mended else self.gap_at_base()
        except Undecided as error:
            reason = error.message
        if reason:
            self.note(f"Scope {base.name!r} does not load at the base, so {_KEEP}: {reason}")
        return reason is None


def compared_diagnostics(changes: Sequence[ScopeChange]) -> tuple[Diagnostic, ...]:
    """Today's diagnostics. Each of the base's makes at most one of them old."""
    found = diagnose_all((change.head for change in changes), partly=True)
    lost = (each for change in changes for each in change.lost_refs())
    found = list(dict.fromkeys([*found, *lost]))
    before: set[Diagnostic] = set()
    with suppress(Invalid):  # A base past a limit must not block its own repair.
        before.update(diagnose_all((c.base for c in changes if found and c.base), partly=True))
    return mark_new(found, before, lambda: {place for c in changes for place in _places(c.head)})


def _places(view: ScopeView) -> Iterator[tuple[str, str]]:
    base = view.base
    overlays = (base.overlay(view.name, tenant) for tenant in base.tenants(view.name))
    for reading in (base.own(view.name), *overlays):
        yield from ((document.path, document.label) for document in reading.documents)


class Baseline:
    """The baseline of one suite."""

    def __init__(self, change: ScopeChange, suite: Suite) -> None:
        self._change = change
        self._context = change.context
        self._suite = suite
        self._where = f"suite {suite.name!r} of {change.head.name!r}"
        old = change.base.suites.get(suite.name) if change.base else None
        self._old = None if old is None else {entry.name: entry for entry in old.entries}
        mode = self._context.settings.baseline
        self._mode = mode if mode in MODES else "pinned" if self._pins else "auto"

    def pair(self, entry: Entry, job: Job) -> Pairing:
        if self._mode == "none":
            return Pairing(job, None, "none")
        if self._mode == "pinned":
            return self._unaffected(entry, job) or self._stored(job, self._pinned, "pin")
        registered = self._context.settings.live.registered
        if job.target_type in registered or job.target_type not in BUILT_IN_TARGETS:
            return self._recorded_or_pinned(job)
        if self._context.commits.scheduled and is_live(job, registered):
            return self._recorded_or_pinned(job)
        return self.replay(entry, job)

    def replay(self, entry: Entry, job: Job) -> Pairing:
        base, old = self._change.base, self._at_base(entry)
        if base is None or not self._change.replayable:
            return Pairing(job, None, "none")
        if old is None or not old.runs:
            return Pairing(job, None, "none" if self._old is None and old is None else "base")
        before = base.job(old.name, old.spec, old.target)
        if before.error and self._change.gap_at_base():
            return Pairing(job, None, "none")
        registered = self._context.settings.live.registered
        if not is_live(before, registered):
            return Pairing(job, recorded(base.snapshot.runner.run(before)), "base")
        replayable = before.target_type in BUILT_IN_TARGETS and is_live(job, registered)
        return Pairing(job, before, "base") if replayable else Pairing(job, None, "none")

    def of_idle(self, entry: Entry) -> tuple[Recorded | None, BaselineKind]:
        """For a case that does not run now: it is skipped, missing, invalid or gone."""
        if self._mode == "pinned":
            return (self._pinned or {}).get(entry.name), "pin" if self._pinned else "none"
        base, old = self._change.base, self._at_base(entry)
        if self._mode == "none" or base is None or not self._change.replayable:
            return None, "none"
        if old is None:
            return None, "none" if self._old is None else "base"
        if not old.runs:
            return recorded(base.not_run(old)), "base"
        job = base.job(old.name, old.spec, old.target)
        live = is_live(job, self._context.settings.live.registered)
        # What a live case did at the base is not worth a call, now that it does not run.
        return Recorded("unaffected") if live else recorded(base.snapshot.runner.run(job)), "base"

    def names(self) -> list[str]:
        """The cases that the baseline ran, by their names in it."""
        if self._mode == "pinned":
            return list(self._pinned or ())
        old = self._old if self._mode == "auto" and self._old else {}
        return [name for name, entry in old.items() if entry.runs]

    def _unaffected(self, entry: Entry, job: Job) -> Pairing | None:
        """Whatever the baseline, a live case that the change cannot affect is not worth a call."""
        settings = self._context.settings
        registered = settings.live.registered
        if settings.record or job.target_type in registered or not is_live(job, registered):
            return None
        from dna_ci.run.fingerprint import fingerprint

        pairing = self.replay(entry, job)
        same = isinstance(pairing.before, Job) and fingerprint(pairing.before) == fingerprint(job)
        return pairing if same else None

    def _at_base(self, entry: Entry) -> Entry | None:
        """The case in the same suite, else with the same target, else with one that it left."""
        name = self._change.old_names.get(entry.name, entry.name)
        if self._old and name in self._old:
            return self._old[name]
        others = self._change.before.get(name, ())
        now = self._change.now.get(entry.name, ())
        same = (old for old in others if same_target(old, entry))
        left = (old for old in others if not any(same_target(old, new) for new in now))
        return next(same, None) or next(left, None)

    def _stored(
        self, job: Job, results: Mapping[str, Recorded] | None, kind: BaselineKind
    ) -> Pairing:
        if results is None:
            return Pairing(job, None, "none")
        old_name = self._change.old_names.get(job.case, job.case)
        return Pairing(job, results.get(job.case) or results.get(old_name), kind)

    def _recorded_or_pinned(self, job: Job) -> Pairing:
        if self._in_ledger is not None:
            return self._stored(job, self._in_ledger, "ledger")
        return self._stored(job, self._pinned, "pin")

    @cached_property
    def _in_ledger(self) -> Mapping[str, Recorded] | None:
        from dna_ci.pipeline.audited.history import recorded_baseline

        if self._context.workspace.repository is None:
            return None
        return recorded_baseline(self._context, self._change.head, self._suite.name)

    @cached_property
    def _pins(self) -> list[Document]:
        """From the trusted commit, so that a change cannot bring its own. The best is last."""
        trusted, mode = self._change.trusted, self._context.settings.baseline
        pins = trusted.records("EvalBaseline").values() if trusted else ()
        usual = f"baseline-{self._suite.name}"
        mine = [
            pin
            for pin in pins
            if pin.spec["suite"] == self._suite.name and (mode in MODES or pin.name == mode)
        ]
        return sorted(mine, key=lambda pin: (pin.name == usual, str(pin.spec.get("pinned_at", ""))))

    @cached_property
    def _pinned(self) -> dict[str, Recorded] | None:
        if not (self._pins and self._change.trusted):
            record = "" if self._mode == "pinned" else ", or run `check --record` there"
            hint = f"pin a run on the default branch{record}"
            self._change.note(f"The default branch has no pin for {self._where}.", hint)
            return None
        pin = self._pins[-1]
        run = self._change.trusted.records("EvalRun").get(pin.spec["run_name"])
        fault = pin_fault(run, self._suite.name) if run else "its run is gone"
        if fault or not run:
            self._change.note(f"The pin {pin.name!r} cannot be used, so {_KEEP}: {fault}.")
            return None
        results = {case: _from_row(row) for case, row in rows_by_case(run.spec).items()}
        self._note_if_stale(pin, results)
        return results

    def _note_if_stale(self, pin: Document, results: Mapping[str, Recorded]) -> None:
        base, registered = self._change.base, self._context.settings.live.registered
        if base is None or not self._change.replayable:
            return
        old = (entry for entry in (self._old or {}).values() if entry.runs)
        jobs = (base.job(entry.name, entry.spec, entry.target) for entry in old)
        stale = [
            job.case
            for job in jobs
            if not is_live(job, registered)
            and base.snapshot.runner.run(job).status != getattr(results.get(job.case), "status", "")
        ]
        if stale:
            names = ", ".join(stale[:5]) + (f" and {len(stale) - 5} more" if len(stale) > 5 else "")
            message = f"The pin {pin.name!r} is stale: the base gives another result for {names}."
            hint = "pin a new run on the default branch, or use `--baseline auto`"
            self._change.notes.append(Note("notice", message, hint))


def _from_row(row: Mapping[str, Any]) -> Recorded:
    checks = row.get("checks") or ()
    failed = frozenset((c["type"], str(c.get("value"))) for c in checks if not c["passed"])
    return Recorded(row["status"], int(row["status"] == "passed"), 1, failed)
