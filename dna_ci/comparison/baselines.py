"""What each case of a suite is compared with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from dna_ci.comparison.report import BaselineKind
from dna_ci.model.case import Case, Check, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Recorded
from dna_ci.model.settings import BASELINES
from dna_ci.model.suite import Pin, Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope, Sides
from dna_ci.wording import listed

Results = Mapping[str, Recorded]
# A suite's results in the last run that the ledger has for the default branch.
LastRun = Callable[[Scope, str], Results | None]
_KEEP = "every failure there blocks"


class Pair(NamedTuple):
    """A case on today's prompts, and its baseline."""

    case: Case
    before: Case | Recorded | None  # None when the baseline does not hold it.
    baseline: BaselineKind


class ScopeChange:
    """One scope at the head and at the base."""

    def __init__(self, head: Scope, sides: Sides) -> None:
        self.head, self.base, self._sides = head, sides.before(head), sides
        self.notes: list[Note] = []
        why = self.base and self._obstacle(self.base)
        if self.base and why:
            self.note(f"Scope {self.base.name!r} does not load at the base, so {_KEEP}: {why}")
        self.replayable = None if why else self.base

    @cached_property
    def trusted(self) -> Scope | None:
        return self._sides.merged(self.head)

    @cached_property
    def before(self) -> dict[str, list[Case]]:
        return by_name(self.base.cases()) if self.base else {}

    @cached_property
    def now(self) -> dict[str, list[Case]]:
        return by_name(self.head.cases())

    @cached_property
    def new_names(self) -> dict[str, str]:
        return _renames(self.before, self.now)

    @cached_property
    def old_names(self) -> dict[str, str]:
        return {new: old for old, new in self.new_names.items()}

    def note(self, message: str, hint: str | None = None) -> None:
        self.notes.append(Note("info", message, hint))

    def gap_at_base(self) -> str | None:
        """What only the base could not read. A case that fails there for want of it is not old."""
        if self.base and self.base.project.allowance.exceeded:
            return "its prompts are too large"
        now, then = self.head.unread(), self.base.unread() if self.base else {}
        return next((why.message for path, why in then.items() if path not in now), None)

    def _obstacle(self, base: Scope) -> str | None:
        """Why the base cannot be replayed. A broken base must not block its own repair."""
        if error := base.unavailable():
            return error.message
        fatal = base.fatal()
        # While the scope still does not load, what fails for that reason is an old failure.
        return fatal.message if fatal and not self.head.fatal() else self.gap_at_base()


class Baseline:
    """The baseline of one suite. `mode` is the value of `--baseline`."""

    def __init__(
        self, change: ScopeChange, suite: Suite, mode: str, runner: Runner, last_run: LastRun
    ) -> None:
        self._change, self._suite, self._runner, self._last_run = change, suite, runner, last_run
        self._named = None if mode in BASELINES else mode
        self._mode = mode if mode in BASELINES else "pinned" if self._pin else "auto"
        old = change.base.suites.get(suite.name) if change.base else None
        self._old = None if old is None else {case.name: case for case in old.cases}

    def pairs(self, *, record: bool, scheduled: bool) -> list[Pair]:
        """Each case once, and then those that the baseline ran and the suite has lost."""
        cases, common = {case.name: case for case in self._suite.cases}, self._suite.common
        old = self._old if self._old and self._mode == "auto" else {}
        ran = (self._pinned or ()) if self._mode == "pinned" else (n for n in old if old[n].runs)
        for name in ran:
            if name not in cases and self._change.new_names.get(name) not in cases:
                cases[name] = common._replace(name=name, target=TargetSpec(), state="removed")
        return [self._pair(case, record, scheduled) for case in cases.values()]

    def _pair(self, case: Case, record: bool, scheduled: bool) -> Pair:
        if self._mode == "none":
            return Pair(case, None, "none")
        runner = self._runner
        if self._mode == "pinned":
            # Whatever the baseline, a live case that the change cannot affect is not worth a call.
            saves_calls = not record and runner.is_live(case) and runner.can_replay(case.target)
            if saves_calls and is_unaffected(replayed := self._replayed(case), runner):
                return replayed
            return self._stored(case, self._pinned, "pin")
        if case.runs and (
            not runner.can_replay(case.target) or (scheduled and runner.is_live(case))
        ):
            if self._recorded is not None:
                return self._stored(case, self._recorded, "ledger")
            return self._stored(case, self._pinned, "pin")
        return self._replayed(case)

    def _replayed(self, case: Case) -> Pair:
        old, runner = self._at_base(case), self._runner
        if not self._change.replayable or (old is None and self._old is None):
            return Pair(case, None, "none")
        if old is None or (case.runs and not old.runs):
            return Pair(case, None, "base")
        if case.runs and old.subject.error and self._change.gap_at_base():
            return Pair(case, None, "none")
        if not runner.is_live(old):
            return Pair(case, old, "base")
        if not case.runs:  # What it did at the base is not worth a call, now that it does not run.
            return Pair(case, Recorded("unaffected"), "base")
        can_compare = runner.can_replay(old.target) and runner.is_live(case)
        return Pair(case, old, "base") if can_compare else Pair(case, None, "none")

    def _at_base(self, case: Case) -> Case | None:
        """The case in the same suite, else with the same target, else with one that it left."""
        name = self._change.old_names.get(case.name, case.name)
        if self._old and name in self._old:
            return self._old[name]
        others = self._change.before.get(name, ())
        targets = [each.target for each in self._change.now.get(case.name, ())]
        same = (old for old in others if old.target == case.target)
        return next(same, None) or next((old for old in others if old.target not in targets), None)

    def _stored(self, case: Case, results: Results | None, kind: BaselineKind) -> Pair:
        if results is None:
            return Pair(case, None, "none")
        old_name = self._change.old_names.get(case.name, case.name)
        return Pair(case, results.get(case.name) or results.get(old_name), kind)

    @cached_property
    def _recorded(self) -> Results | None:
        return self._last_run(self._change.head, self._suite.name)

    @cached_property
    def _pin(self) -> Pin | None:
        """The suite's pin, from the trusted commit, so that a change cannot bring its own."""
        trusted, suite = self._change.trusted, self._suite.name
        pins = trusted.pins() if trusted else ()
        mine = [pin for pin in pins if pin.suite == suite and self._named in (None, pin.name)]
        ranked = sorted(mine, key=lambda pin: (pin.name == f"baseline-{suite}", pin.pinned_at))
        return ranked[-1] if ranked else None

    @cached_property
    def _pinned(self) -> Results | None:
        pin, change = self._pin, self._change
        if pin is None:
            record = "" if self._mode == "pinned" else ", or run `check --record` there"
            where = f"suite {self._suite.name!r} of {change.head.name!r}"
            hint = f"pin a run on the default branch{record}"
            change.note(f"The default branch has no pin for {where}.", hint)
        elif pin.fault:
            change.note(f"The pin {pin.name!r} cannot be used, so {_KEEP}: {pin.fault}.")
        else:
            self._note_if_stale(pin)
            return pin.results
        return None

    def _note_if_stale(self, pin: Pin) -> None:
        old = (self._old or {}).values() if self._change.replayable else ()
        offline = (case for case in old if case.runs and not self._runner.is_live(case))
        pinned = {name: result.status for name, result in pin.results.items()}
        if stale := [c.name for c in offline if self._runner.once(c).status != pinned.get(c.name)]:
            names = listed(stale, 5)
            message = f"The pin {pin.name!r} is stale: the base gives another result for {names}."
            hint = "pin a new run on the default branch, or use `--baseline auto`"
            self._change.notes.append(Note("notice", message, hint))


def is_unaffected(pair: Pair, runner: Runner) -> bool:
    """Whether a case is at the head all that it was at the base."""
    same = isinstance(pair.before, Case) and pair.before.key == pair.case.key
    return same and runner.can_replay(pair.case.target)


def by_name(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Each case, once for each target that its suites give it."""
    grouped: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if all(known.target != case.target for known in grouped[case.name]):
            grouped[case.name].append(case)
    return dict(grouped)


def covers(new: Case, old: Case) -> bool:
    """Whether the new version asks the same thing and holds the answer to at least as much."""
    same_question = (new.target, new.scenario) == (old.target, old.scenario)
    return same_question and (new.checks is old.checks or {*old.checks} <= {*new.checks})


def _renames(
    before: Mapping[str, Sequence[Case]], now: Mapping[str, Sequence[Case]]
) -> dict[str, str]:
    """From old names to new: a case that vanished, and a new one that holds all its checks."""
    arrivals: dict[Check, dict[str, Case]] = defaultdict(dict)
    for name, (case, *_) in now.items():
        for check in case.checks if case.runs and name not in before else ():
            arrivals[check][name] = case
    found: dict[str, str] = {}
    for name, (old, *_) in before.items():
        if arrivals and old.runs and name not in now:
            pool = min((arrivals[check] for check in old.checks), key=len)
            if twin := next((new for new in pool.values() if covers(new, old)), None):
                found[name] = twin.name
                for check in twin.checks:
                    arrivals[check].pop(twin.name, None)
    return found
