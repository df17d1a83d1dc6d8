"""Pairs each suite of a change with its baseline, under the criteria that count for it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from dna_ci.comparison.baselines import (
    Baseline,
    LastRun,
    Pair,
    PastResults,
    ScopeChange,
    is_unaffected,
)
from dna_ci.comparison.own_model import has_new_model, on_new_model, unpinned
from dna_ci.errors import Invalid, Undecided
from dna_ci.model.case import Case, PromptSource, TargetSpec
from dna_ci.model.diagnostic import Broken, did_you_mean
from dna_ci.model.settings import BASELINES, Settings
from dna_ci.model.suite import Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope
from dna_ci.sources.sides import Sides


class Comparison(NamedTuple):
    """One suite on today's prompts, with the baseline of each case."""

    scope: Scope
    suite: Suite
    pairs: Sequence[Pair]
    merged: Suite | None = None  # On the trusted prompts, when its criteria are the trusted ones.
    affected: bool = True  # False for gates that the change cannot move.
    former: Suite | None = None  # The experiment as the base defines it.
    tenant: str | None = None  # The one for which a suite that names none runs as well.

    @classmethod
    def alone(cls, scope: Scope, suite: Suite, merged: Suite | None = None) -> "Comparison":
        return cls(scope, suite, [Pair(case, None, "none") for case in suite.cases], merged)

    @property
    def defined_by(self) -> Literal["trusted", "change"]:
        return "trusted" if self.merged else "change"

    @property
    def has_baseline(self) -> bool:
        return any(pair.before is not None for pair in self.pairs)

    @property
    def is_own(self) -> bool:
        """Whether it is an experiment as the change defines it, which may be as merged too."""
        return self.suite.has_criteria_of(self.scope.experiments.get(self.suite.name))

    def against(self, base: PromptSource, target: TargetSpec | None = None) -> "Comparison":
        """Compares each item with itself on other prompts, if those compose."""
        if base.subject(target := target or self.suite.target).error:
            return self
        both = zip(
            self.suite.cases, _aimed(self.suite, base, target, self.former).cases, strict=True
        )
        return self._replace(pairs=[Pair(case, before, "base") for case, before in both])

    def on_new_model(self, base: PromptSource, before: TargetSpec | None = None) -> "Comparison":
        """Runs each side of an experiment on its agent's own model, if that changed."""
        return self.mapped(unpinned) if has_new_model(self.suite.common, base, before) else self

    def against_record(self, results: PastResults | None) -> "Comparison":
        if not results:
            return self
        pairs = [Pair(case, results.get(case.name), "ledger") for case in self.suite.cases]
        return self._replace(pairs=pairs)

    def mapped(self, edit: Callable[[Case], Case]) -> "Comparison":
        """Makes one edit to every form of every case."""
        pairs = [
            p._replace(case=edit(p.case), before=edit(p.before))
            if isinstance(p.before, Case)
            else p._replace(case=edit(p.case))
            for p in self.pairs
        ]
        merged = self.merged and self.merged.mapped(edit)
        return self._replace(suite=self.suite.mapped(edit), pairs=pairs, merged=merged)


class Followed(NamedTuple):
    """A gated experiment of the trusted commit, wherever the change renamed or moved its agent."""

    origin: Scope
    merged: Suite
    scope: Scope | None  # Of the change. None when the agent is gone.
    suite: Suite  # On that scope's prompts.


def pair(
    changes: Sequence[ScopeChange],
    followed: Sequence[Followed],
    settings: Settings,
    runner: Runner,
    last_run: LastRun,
    scheduled: bool,
) -> tuple[list[Comparison], list[Comparison]]:
    """Pairs the suites that `--suite` chooses, and the gated experiments."""
    suites, gated = [], []
    for change in changes:
        base = change.replayable
        for name, suite in change.head.suites.items():
            if not settings.suites or name in settings.suites:
                baseline = Baseline(change, suite, settings.baseline, runner, last_run)
                pairs = baseline.pairs(record=settings.record, scheduled=scheduled)
                pairs = [on_new_model(each, base) for each in pairs] if base else pairs
                suites.append(Comparison(change.head, suite, pairs))
        for each in _gated(change.head, followed):
            # With no base, as on a schedule, nothing is this run's edit.
            former = (
                former_of(change.base, change.head, each.suite) if change.sides.base else each.suite
            )
            each = each._replace(former=former)
            is_live = runner.is_live(each.suite.common)
            is_drift = is_live and scheduled
            if base and not (is_drift or settings.record) and _is_unaffected(base, each, runner):
                each = each._replace(affected=False)
            elif is_drift or (is_live and not runner.reaches_base(each.suite.target)):
                each = _against_record(each, last_run)
            elif base and runner.reaches_base(target := _target_at_base(each)):
                each = each.against(base, target).on_new_model(base, target)
            if settings.baseline == "none":
                each = each._replace(pairs=Comparison.alone(each.scope, each.suite).pairs)
            gated.append(each)
    return suites, gated


def require_chosen(changes: Sequence[ScopeChange], settings: Settings) -> None:
    """Raises Invalid if `--suite` or `--baseline` names something that is not there."""
    known = {name for change in changes for name in change.head.suites}
    for name in (name for name in settings.suites if name not in known):
        for change in changes:
            change.head.refuse_if_unread()
        hint = did_you_mean(name, known, "see `dna-ci eval list`")
        raise Invalid(f"nothing to check: no suite named {name!r}", hint)
    if (name := settings.baseline) in BASELINES:
        return
    pins = [pin for c in changes for scope in (c.trusted, c.head) if scope for pin in scope.pins()]
    if not (suites := [pin.suite for pin in pins if pin.name == name]):
        names = [*BASELINES, *(pin.name for pin in pins)]
        hint = did_you_mean(name, names, "use auto, pinned, none or the name of an EvalBaseline")
        raise Invalid(f"no baseline named {name!r}", hint)
    if not any(suite in (settings.suites or known) for suite in suites):
        message = f"baseline {name!r} is of suite {suites[0]!r}, which is not being run"
        raise Invalid(message, "name a pin of a suite that runs, or use `--baseline pinned`")


def gates_of(
    scope: Scope, sides: Sides, wanted: Callable[[Suite], bool], name: str | None = None
) -> list[Comparison]:
    """A scope's gated experiments, affected or not. Raises if one that is `wanted` cannot run."""
    followed = [each for each in follow(sides) if each.scope is scope and wanted(each.suite)]
    own = {
        s.name: s for s in scope.experiments.values() if s.is_gated and s.has_subject and wanted(s)
    }
    scope.refuse_if_unread()
    trusted = sides.merged(scope)
    unmended = trusted.invalid("Experiment").keys() - scope.experiments.keys() if trusted else ()
    lost = {"the working tree": scope.invalid("Experiment"), "the default branch": sorted(unmended)}
    # An experiment that did not load may be the very gate that was asked for.
    for where, each in ((w, e) for w, names in lost.items() for e in names if name in (None, e)):
        message = f"the experiment {each!r} is invalid in {where}"
        raise Invalid(message, "run `dna-ci validate` there, and mend it")
    for error in unread_gates(scope, sides):
        raise error
    for suite in (suite for suite in own.values() if suite.errors):
        raise Broken(suite.errors)
    for merged in (f.merged for f in followed if f.merged.errors and f.merged.name not in own):
        message = f"on the default branch, {Broken(merged.errors).message}"
        raise Invalid(message, "mend it there first")
    return [each for each in _gated(scope, followed) if each.merged or each.suite.name in own]


def unread_gates(scope: Scope, sides: Sides) -> Iterator[Undecided]:
    """An error for each part of the trusted commit that may hold a gate, and was not read."""
    origins = [sides.trusted_form(scope)]
    if sides.base and not sides.merged(scope):
        # A scope that cannot be read cannot be recognised under its new name either.
        origins += (sides.merged(old) for old in sides.base.scopes.values() if not sides.now(old))
    for path, error in (found for each in origins if each for found in each.unread_gates().items()):
        if path not in scope.unread():
            fetch = f"git fetch origin {sides.trusted_name} && git lfs fetch origin FETCH_HEAD"
            override = (
                "it may hold a gate, so check it out here too; to remove it takes an override"
            )
            hint = f"run `{fetch}` first" if error.code == "lfs-pointer" else override
            yield Undecided(f"on the default branch, {error.message}", hint)


def follow(sides: Sides) -> Iterator[Followed]:
    """Finds where each gate of the trusted commit applies."""
    for origin, now in _origins(sides):
        for merged in (suite for suite in origin.experiments.values() if suite.is_gated):
            if now and now.subject(merged.target).fault != "missing":
                own = now.experiments.get(merged.name)
                yield Followed(origin, merged, now, _aimed(merged, now, merged.target, own))
            elif merged.has_subject:
                moved = _moved(origin, merged, now, sides)
                yield from moved or [Followed(origin, merged, None, merged)]


def _aimed(suite: Suite, scope: PromptSource, target: TargetSpec, twin: Suite | None) -> Suite:
    """An experiment on a scope's prompts. `twin` may have its cases there already."""
    if twin and twin.common.scope is scope and twin.target == target:
        return suite.aimed_like(twin)
    return suite.aimed(scope, target)


def _origins(sides: Sides) -> Iterator[tuple[Scope, Scope | None]]:
    if trusted := sides.trusted:
        yield from ((origin, sides.now(origin)) for origin in trusted.scopes.values())
        for scope in sides.head.scopes.values():
            # A new scope is held to what it would inherit in the trusted commit.
            if not sides.merged(scope) and scope.folder in {id.folder for id in trusted.scopes}:
                yield trusted.load(scope.source, scope.id), scope


def _moved(origin: Scope, merged: Suite, now: Scope | None, sides: Sides) -> list[Followed]:
    """Looks for an agent that a scope no longer has: under a new name, or in another scope."""
    target = merged.target
    heirs = (
        [s for s in now.experiments.values() if former_of(origin, now, s) is merged] if now else []
    )
    if now and (renamed := next((each for each in heirs if each.has_subject), None)):
        ref = renamed.target.ref._replace(vars=target.ref.vars)
        suite = merged.aimed(now, target._replace(ref=ref))._replace(agent=renamed.agent)
        return [Followed(origin, merged, now, suite)]

    def has_it(scope: Scope | None) -> bool:
        return scope is not None and scope.subject(target).fault != "missing"

    def moved_to(scope: Scope) -> bool:
        # Two agents of one name that were added apart are not one.
        is_old = not sides.base or has_it(sides.before(origin)) or has_it(sides.before(scope))
        return is_old and not has_it(sides.merged(scope))

    holders = list(filter(has_it, sides.head.scopes.values()))
    if target.ref.path or target.ref.scope:
        holders = holders[:1]  # Every scope gives the same prompt.
    else:
        holders = list(filter(moved_to, holders))
    return [Followed(origin, merged, scope, merged.aimed(scope)) for scope in holders]


def _gated(scope: Scope, followed: Sequence[Followed]) -> list[Comparison]:
    """The trusted definitions, then the change's own where they differ.

    A trusted one that is broken gives way, or it would block its own repair.
    """
    sound = [each for each in followed if each.scope is scope and not each.merged.errors]
    trusted = {each.suite.name: each.suite for each in sound}
    own = (suite for suite in scope.experiments.values() if suite.is_gated and suite.has_subject)
    return [
        *(Comparison.alone(scope, each.suite, each.merged) for each in sound),
        *(Comparison.alone(scope, s) for s in own if not s.has_criteria_of(trusted.get(s.name))),
    ]


def former_of(base: Scope | None, head: Scope, suite: Suite) -> Suite | None:
    """An experiment as the base defines it: by its name, else one that was renamed to it."""
    olds = [*base.experiments.values()] if base else []

    def is_like(old: Suite) -> bool:
        shared = {case.asked for case in old.cases} & {case.asked for case in suite.cases}
        same = old.dataset_name == suite.dataset_name or old.target == suite.target
        return same or 2 * len(shared) > len(old.cases)

    renamed = (old for old in olds if old.name not in head.experiments and is_like(old))
    return next((old for old in olds if old.name == suite.name), None) or next(renamed, None)


def record_name(experiment: str) -> str:
    """What an experiment's items are recorded under, apart from a suite of the same name."""
    return f"experiment:{experiment}"


def _target_at_base(gated: Comparison) -> TargetSpec:
    """The base knows a renamed agent by its old name."""
    former = gated.former if gated.is_own else None
    return (former if former and not former.errors else gated.merged or gated.suite).target


def _is_unaffected(base: Scope, gated: Comparison, runner: Runner) -> bool:
    suite, former = gated.suite, gated.former
    if gated.is_own and not suite.has_criteria_of(former):
        return False
    before = suite.common.aimed(base, _target_at_base(gated))
    return is_unaffected(on_new_model(Pair(suite.common, before, "base"), base), runner)


def _against_record(gated: Comparison, last_run: LastRun) -> Comparison:
    """An item that the change edits is not the one that was recorded."""
    suite, former = gated.suite, gated.former or gated.suite
    found = (
        last_run(gated.scope, record_name(name))
        for name in dict.fromkeys((suite.name, former.name))
    )
    results = next(filter(None, found), None)
    if results and gated.is_own and former is not suite and not former.errors:
        olds = {case.name: (case.asked, case.checks) for case in former.cases}
        edited = {c.name for c in suite.cases if olds.get(c.name) != (c.asked, c.checks)}
        pairs = gated.against_record(results).pairs
        return gated._replace(
            pairs=[p._replace(before=None) if p.case.name in edited else p for p in pairs]
        )
    return gated.against_record(results)
