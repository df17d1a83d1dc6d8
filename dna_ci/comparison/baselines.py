"""What each case of a suite is compared with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from dna_ci.comparison.report import BaselineKind
from dna_ci.model.case import BUILT_IN_TARGETS, Case, Check, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.recorded import Recorded
from dna_ci.model.settings import BASELINES
from dna_ci.model.suite import Pin, Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope
from dna_ci.sources.sides import Sides
from dna_ci.wording import listed

PastResults = Mapping[str, Recorded]
# A suite's results in the last run that the ledger has for the default branch.
LastRun = Callable[[Scope, str], PastResults | None]
_KEEP = "every failure there blocks"


class Pair(NamedTuple):
    """A case on today's prompts, and its baseline."""

    case: Case
    before: Case | Recorded | None  # None when the baseline does not hold it.
    baseline: BaselineKind
    is_new: bool = False  # The base lacks it, so `before` is this same case on the base's prompts.


class Former(NamedTuple):
    """A case of the base."""

    scope: Scope
    case: Case


class ScopeChange:
    """One scope at the head and at the base."""

    def __init__(self, head: Scope, sides: Sides) -> None:
        self.head, self.base, self.sides = head, sides.before(head), sides
        self.notes: list[Note] = []
        why = self.base and self._obstacle(self.base)
        if self.base and why:
            message = f"Scope {self.base.name!r} does not load at the base, so {_KEEP}: {why}"
            self.notes.append(Note("info", message))
        self.replayable = None if why else self.base

    @property
    def trusted(self) -> Scope | None:
        return self.sides.merged(self.head)

    @cached_property
    def before(self) -> dict[str, list[Case]]:
        return by_name(self.base.cases()) if self.base else {}

    @cached_property
    def now(self) -> dict[str, list[Case]]:
        return by_name(self.head.cases())

    @cached_property
    def moved(self) -> dict[str, Former]:
        """By today's name, each case that vanished elsewhere, if this one holds all its checks."""
        arrivals: dict[Check, dict[str, Case]] = defaultdict(dict)
        for name, (case, *_) in self.now.items():
            for check in case.checks if case.runs and name not in self.before else ():
                arrivals[check][name] = case
        found: dict[str, Former] = {}
        for old in self._vanished() if arrivals else ():
            pool = min((arrivals[check] for check in old.case.checks), key=len)
            if twin := next((new for new in pool.values() if self._continues(new, old)), None):
                found[twin.name] = old
                for check in twin.checks:
                    arrivals[check].pop(twin.name, None)
        return found

    @cached_property
    def new_names(self) -> dict[str, str]:
        return {old.case.name: new for new, old in self.moved.items() if old.scope is self.base}

    def note(self, message: str, hint: str | None = None) -> None:
        self.notes.append(Note("info", message, hint, self.head.name))

    def gap_at_base(self) -> str | None:
        """What only the base could not read. A case that fails there for want of it is not old."""
        if self.base and self.base.project.allowance.exceeded:
            return "its prompts are too large"
        now, then = self.head.unread(), self.base.unread() if self.base else {}
        return next((why.message for path, why in then.items() if path not in now), None)

    def _vanished(self) -> Iterator[Former]:
        """The cases that ran at the base and that their scope has lost, this scope's first."""
        scopes = self.sides.base.scopes.values() if self.sides.base else ()
        for old in sorted(scopes, key=lambda scope: scope is not self.base):
            now = self.sides.head.stand_in(old)
            if old is self.base or (old.labels() - now.labels() and _is_whole(old)):
                kept = {case.name for case in now.cases()}
                gone = by_name(case for case in old.cases() if case.runs and case.name not in kept)
                yield from (Former(old, cases[0]) for cases in gone.values())

    def _continues(self, new: Case, former: Former) -> bool:
        """Whether a case covers a former one, on the same prompt or on one that took its place."""
        scope, old = former
        was, now, base = old.subject.id, new.subject.id, scope.project
        # An app that names no agent is the same app in every scope.
        is_app = old.target.type not in BUILT_IN_TARGETS and not old.target.ref.agent
        if covers(new, old) and (scope is self.base or is_app):
            return True
        ref = new.target.ref._replace(tenant=old.target.ref.tenant, vars=old.target.ref.vars)
        if not (was and now and covers(new, old._replace(target=old.target._replace(ref=ref)))):
            return False
        both = _has(self.sides.head.stand_in(scope), old) or _has(base.stand_in(self.head), new)
        return was == now or not both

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
        self._change, self._suite, self._runner = change, suite, runner
        self._named = None if mode in BASELINES else mode
        self._recorded, self._pinned = cache(last_run), cache(self._read_pin)
        self._held = cache(lambda s, name: {(c.name, c.target) for c in s.suites[name].cases})
        self._own = change.head, suite.name
        self._mode = mode if mode in BASELINES else "pinned" if self._pin(*self._own) else "auto"
        old = change.base.suites.get(suite.name) if change.base else None
        self._old = None if old is None else {case.name: case for case in old.cases}

    def pairs(self, *, record: bool, scheduled: bool) -> list[Pair]:
        """Each case once, and then those that the baseline ran and the suite has lost."""
        cases, common = {case.name: case for case in self._suite.cases}, self._suite.common
        old = self._old if self._old and self._mode == "auto" else {}
        pinned = self._pinned(*self._own) if self._mode == "pinned" else None
        for name in pinned or (n for n in old if old[n].runs):
            if name not in cases and self._change.new_names.get(name) not in cases:
                cases[name] = common._replace(name=name, target=TargetSpec(), state="removed")
        pairs = (self._pair(case, record, scheduled) for case in cases.values())
        return [
            pair if pair.before or pair.baseline == "none" else self._new(pair) for pair in pairs
        ]

    def _new(self, pair: Pair) -> Pair:
        """Tries a case that the baseline lacks on the base, where it may have passed."""
        case, base = pair.case, self._change.replayable
        if not (base and case.runs and self._runner.reaches_base(case.target)):
            return pair
        there = case.aimed(base, self._former_targets.get(case.target))
        return pair if there.subject.error else pair._replace(before=there, is_new=True)

    @cached_property
    def _former_targets(self) -> dict[TargetSpec, TargetSpec]:
        """A change may give an app a new `body` or `reply`, which the base's app does not know."""
        old = self._old or {}
        kept = ((case.target, old[case.name]) for case in self._suite.cases if case.name in old)
        return {
            now: now._replace(settings=was.target.settings)
            for now, was in kept
            if was.subject.on_base_app and was.target.type == now.type
        }

    def _pair(self, case: Case, record: bool, scheduled: bool) -> Pair:
        if self._mode == "none":
            return Pair(case, None, "none")
        runner = self._runner
        if self._mode == "pinned" or (case.runs and not runner.reaches_base(case.target)):
            # Whatever the baseline, a live case that the change cannot affect is not worth a call.
            saves_calls = not record and runner.is_live(case)
            if saves_calls and is_unaffected(replayed := self._replayed(case), runner):
                return replayed
            return self._stored(case)
        if scheduled and runner.is_live(case):
            return self._stored(case)
        return self._replayed(case)

    def _replayed(self, case: Case) -> Pair:
        old, runner = self._at_base(case), self._runner
        is_broken = self._change.base and not self._change.replayable
        if is_broken or (old is None and self._old is None):
            return Pair(case, None, "none")
        if old is None or (case.runs and not old.runs):
            return Pair(case, None, "base")
        if case.runs and old.subject.error and self._change.gap_at_base():
            return Pair(case, None, "none")
        if not runner.is_live(old):
            return Pair(case, old, "base")
        if not case.runs:  # What it did at the base is not worth a call, now that it does not run.
            return Pair(case, Recorded("unaffected"), "base")
        is_known = runner.reaches_base(old.target) or runner.is_same(old, case)
        can_compare = is_known and runner.is_live(case)
        return Pair(case, old, "base") if can_compare else Pair(case, None, "none")

    def _at_base(self, case: Case) -> Case | None:
        """The case in the same suite, else with the same target, else with one that it left."""
        moved = self._change.moved.get(case.name)
        if moved and moved.scope is not self._change.base:
            return moved.case
        name = moved.case.name if moved else case.name
        if self._old and name in self._old:
            return self._old[name]
        others = self._change.before.get(name, ())
        targets = [each.target for each in self._change.now.get(case.name, ())]
        same = (old for old in others if old.target == case.target)
        return next(same, None) or next((old for old in others if old.target not in targets), None)

    def _stored(self, case: Case) -> Pair:
        """Looks in the results of this suite, and then of those that held the case at the base."""
        results, kind = self._results(*self._own)
        moved = self._change.moved.get(case.name)
        scope = moved.scope if moved else self._change.base
        if case.name in results or not (scope and (old := self._at_base(case))):
            return Pair(case, results.get(case.name), kind)
        for suite in scope.suites.values() if old.runs else ():
            if (old.name, old.target) in self._held(scope, suite.name):
                results, kind = self._results(scope, suite.name)
                if old.name in results:
                    break
        return Pair(case, results.get(old.name), kind)

    def _results(self, scope: Scope, suite: str) -> tuple[PastResults, BaselineKind]:
        if self._mode != "pinned" and (recorded := self._recorded(scope, suite)):
            return recorded, "ledger"
        pinned = self._pinned(scope, suite)
        return ({}, "none") if pinned is None else (pinned, "pin")

    def _pin(self, scope: Scope, suite: str) -> Pin | None:
        """A suite's pin, from the trusted commit, so that a change cannot bring its own."""
        trusted = self._change.sides.merged(scope)
        pins = trusted.pins() if trusted else ()
        mine = [pin for pin in pins if pin.suite == suite and self._named in (None, pin.name)]
        ranked = sorted(mine, key=lambda pin: (pin.name == f"baseline-{suite}", pin.pinned_at))
        return ranked[-1] if ranked else None

    def _read_pin(self, scope: Scope, suite: str) -> PastResults | None:
        pin, change = self._pin(scope, suite), self._change
        if pin is None:
            record = "" if self._mode == "pinned" else " and no recorded run"
            where = f"suite {suite!r} of {scope.name!r}"
            change.note(f"The default branch has no pin{record} for {where}.", self._remedy())
        elif pin.fault:
            change.note(f"The pin {pin.name!r} cannot be used, so {_KEEP}: {pin.fault}.")
        else:
            if (scope, suite) == self._own:
                self._note_if_stale(pin)
            return pin.results
        return None

    def _remedy(self) -> str:
        """How the suite can get a baseline."""
        if self._mode == "pinned":
            return "pin a run on the default branch"
        record = "run `check --record` on the default branch"
        targets = (case.target for case in self._suite.cases if case.runs)
        if app := next((t.type for t in targets if not self._runner.reaches_base(t)), None):
            return f"add --base-target {app}=command:CMD or {app}=URL, or {record}"
        return record

    def _note_if_stale(self, pin: Pin) -> None:
        old = (self._old or {}).values() if self._change.replayable else ()
        offline = (case for case in old if case.runs and not self._runner.is_live(case))
        pinned = {name: result.status for name, result in pin.results.items()}
        if stale := [c.name for c in offline if self._runner.once(c).status != pinned.get(c.name)]:
            names = listed(stale, 5)
            message = f"The pin {pin.name!r} is stale: the base gives another result for {names}."
            hint = "pin a new run on the default branch, or use `--baseline auto`"
            self._change.notes.append(Note("notice", message, hint, self._change.head.name))


def is_unaffected(pair: Pair, runner: Runner) -> bool:
    """Whether a case is at the head all that it was at the base."""
    before = pair.before
    return isinstance(before, Case) and not pair.is_new and runner.is_same(before, pair.case)


def by_name(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Each case, once for each target that its suites give it."""
    grouped: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if all(known.target != case.target for known in grouped[case.name]):
            grouped[case.name].append(case)
    return dict(grouped)


def covers(new: Case, old: Case) -> bool:
    """Whether the new version asks the same thing and holds the answer to at least as much."""
    same_question = (new.target, new.asked) == (old.target, old.asked)
    as_strict = new.checks == old.checks or {*old.checks} <= {*new.checks}
    return same_question and as_strict and new.critical >= old.critical


def _is_whole(scope: Scope) -> bool:
    """Whether a scope's cases can be replayed on the prompts that they were meant for."""
    return scope.runs_suites and not (scope.unavailable() or scope.fatal() or scope.unread())


def _has(scope: Scope, case: Case) -> bool:
    """Whether a scope has the agent or file that a case tests in another."""
    ref, id = case.target.ref, case.subject.id
    named = ref._replace(agent=id.name) if id and not id.is_file else ref
    return scope.subject(case.target._replace(ref=named)).fault != "missing"
