"""Runs the cases that name no tenant for the tenants that a change reaches, too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from dna_ci.comparison.baselines import Pair, ScopeChange
from dna_ci.comparison.exit_code import blocks_alone, standing
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.own_model import Unpinned, on_new_model
from dna_ci.comparison.pairing import Comparison, former_of
from dna_ci.comparison.report import CaseReport, SuiteReport, Weakened
from dna_ci.model.case import Case, PromptSource, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import BROKEN
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope
from dna_ci.wording import listed


def of_changes(
    comparisons: Sequence[Comparison], changes: Iterable[ScopeChange], runner: Runner
) -> Iterator[Comparison]:
    """Each suite and gated experiment once more, for each tenant that needs it."""
    by_scope = {change.head: change for change in changes}
    merged = {(each.scope, each.suite.name) for each in comparisons if each.merged}
    for each in (each for each in comparisons if not each.suite.errors):
        is_twin = each.suite.gates and not each.merged and (each.scope, each.suite.name) in merged
        yield from () if is_twin else _of_change(each, by_scope[each.scope], runner)


def notes(comparisons: Iterable[Comparison]) -> Iterator[Note]:
    if names := sorted({each.tenant for each in comparisons if each.tenant}):
        yield Note("info", f"Cases that name no tenant also apply to {listed(names, 10)}.")


def _of_change(each: Comparison, change: ScopeChange, runner: Runner) -> Iterator[Comparison]:
    if not (base := change.replayable):
        return
    common = (each.merged or each.suite).common
    groups: dict[str | None, list[Pair]] = {}
    for pair in (pair for pair in each.pairs if follows_tenants(pair.case)):
        groups.setdefault(pair.case.target.ref.scope, []).append(pair)
    for name, pairs in groups.items():
        now, was = _owner(change.head, name), _owner(base, name)
        known, there = was.tenants(), common.target if each.merged else None
        for tenant in now.tenants():
            own = Tenant(tenant, tenant not in known, partial(_differ, now, was, tenant))
            if not is_exempt_at_once(each, tenant, own.is_new):
                yield from for_tenant(each, pairs, own, base, there, runner)


def _differ(now: Scope, was: Scope, tenant: str) -> bool:
    return now.overlay(tenant) != was.overlay(tenant)


class Tenant(NamedTuple):
    name: str
    is_new: bool  # The base lacks it, so it is compared with the agent itself.
    is_edited: Callable[[], bool]  # Whether its own overlay differs from the base's.

    def aim(self, target: TargetSpec) -> TargetSpec:
        return target._replace(ref=target.ref._replace(tenant=self.name))


def for_tenant(
    each: Comparison,
    pairs: Iterable[Pair],
    tenant: Tenant,
    base: PromptSource,
    there: TargetSpec | None,
    runner: Runner,
) -> Iterator[Comparison]:
    """`there` is the target as the base knows it."""

    @cache
    def is_needed(scope: PromptSource, target: TargetSpec, old: TargetSpec, live: bool) -> bool:
        if tenant.name in target.skip_tenants or base.subject(tenant.aim(old)).error:
            return False
        now, was = _behaviour(scope, tenant.aim(target)), _behaviour(base, tenant.aim(old))
        usual = _behaviour(scope, target), _behaviour(base, old)
        # What is just the agent's own on both sides is tested by the case itself.
        if now == was or (now, was) == usual:
            return False
        return not live or usual[0] == usual[1] or tenant.is_edited()

    found = []
    for case, before, *_ in pairs:
        old = before if isinstance(before, Case) else case._replace(target=there or case.target)
        if is_needed(case.scope, case.target, old.target, runner.is_live(case)):
            was = old.aimed(base, old.target if tenant.is_new else tenant.aim(old.target))
            pair = Pair(case.aimed(case.scope, tenant.aim(case.target)), was, "base")
            found.append(on_new_model(pair, base))
    if found:
        common = each.suite.common.aimed(found[0].case.scope, tenant.aim(each.suite.target))
        suite = each.suite._replace(common=common, cases=tuple(pair.case for pair in found))
        yield each._replace(
            suite=suite, pairs=found, affected=True, former=None, tenant=tenant.name
        )


def _behaviour(scope: PromptSource, target: TargetSpec) -> object:
    """What a target comes to, and the model that its agent would run on but for a pin."""
    return scope.subject(target)[1:], Unpinned(scope).subject(target).settings


def follows_tenants(case: Case) -> bool:
    tested = case.subject.id
    return bool(case.runs and tested and not tested.is_file and not case.target.ref.tenant)


def regressions_only(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Keeps of each tenant's outcome only what the change broke, and what got no answer."""
    if not any(each.comparison.tenant for each in outcomes):
        return list(outcomes)
    reports = (each.report for each in outcomes if each.report and not each.comparison.tenant)
    said = {_failure(s, case) for s in reports for case in s.cases if case.change == "regression"}

    def is_kept(suite: SuiteReport, case: CaseReport) -> bool:
        is_broken = standing(case) == "regression" or blocks_alone(case)
        if suite.drop or case.unanswered:
            return case.status in BROKEN
        return is_broken and (bool(case.leaks) or _failure(suite, case) not in said)

    def narrowed(each: Outcome) -> Outcome:
        tenant, suite = each.comparison.tenant, each.report
        cases = (
            (c._replace(tenant=tenant) for c in suite.cases if is_kept(suite, c)) if suite else ()
        )
        gates = (g for g in each.gates if not g.passed and g.blame in (None, "worse"))
        report = suite and suite._replace(cases=tuple(cases), tenant=tenant)
        return each._replace(report=report, gates=tuple(g._replace(tenant=tenant) for g in gates))

    return [narrowed(each) if each.comparison.tenant else each for each in outcomes]


def newly_skipped(change: ScopeChange) -> Iterator[Weakened]:
    """The tenants that a change exempts from a suite or an experiment."""
    head, base = change.head, change.base
    for suite in (*head.suites.values(), *head.experiments.values()) if base else ():
        exempting = [case for case in suite.cases if case.target.skip_tenants]
        former = former_of(base, head, suite) if exempting and suite.dataset_name else None
        found: dict[str, Case] = {}
        for case in reversed(exempting):
            olds = (
                [former.common]
                if former
                else []
                if suite.dataset_name
                else change.before.get(case.name, ())
            )
            ran_for = (
                t for t in case.target.skip_tenants for o in olds if t not in o.target.skip_tenants
            )
            kept = change.now.get(case.name, ()) if not former else ()
            found |= {t: case for t in ran_for if all(t in k.target.skip_tenants for k in kept)}
        for tenant, case in found.items():
            place = (case if case.written.get("target") else suite.common).place
            where = place.path, place.line("target", "skip_tenants")
            detail = f"{suite.name!r} no longer runs for it"
            yield Weakened(head.name, tenant, "skipped", detail, "tenant", *where)


def is_exempt_at_once(each: Comparison, tenant: str, is_new: bool) -> bool:
    """A gate takes its exemptions from the trusted commit, but for a tenant that is new."""
    own = each.scope.experiments.get(each.suite.name) if each.merged and is_new else None
    return own is not None and tenant in own.target.skip_tenants


def _owner(scope: Scope, name: str | None) -> Scope:
    return scope.beside(name) if name else scope


def _failure(suite: SuiteReport, case: CaseReport) -> object:
    return suite.base_dir, suite.scope, case.case, tuple(each[:2] for each in case.failures)
