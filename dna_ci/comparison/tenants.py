"""Runs the cases that name no tenant for the tenants that a change reaches, too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from dna_ci.comparison.baselines import Pair, ScopeChange
from dna_ci.comparison.exit_code import blocks_alone, standing
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.own_model import on_new_model
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import CaseReport, SuiteReport, Weakened
from dna_ci.model.case import Case, PromptSource, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import BROKEN
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope, ScopeId
from dna_ci.wording import listed

IsEdited = Callable[[str], bool]  # Whether a tenant's own overlay differs from the base's.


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
        yield Note("info", f"Cases that name no tenant also ran for {listed(names, 10)}.")


def _of_change(each: Comparison, change: ScopeChange, runner: Runner) -> Iterator[Comparison]:
    if not (base := change.replayable):
        return
    common = (each.merged or each.suite).common
    groups: dict[str | None, list[Pair]] = {}
    for pair in (pair for pair in each.pairs if follows_tenants(pair.case)):
        groups.setdefault(pair.case.target.ref.scope, []).append(pair)
    for name, pairs in groups.items():
        now, was = _owner(change.head, name), _owner(base, name)
        new = {*now.tenants()} - {*was.tenants()}
        is_edited = cache(
            lambda tenant, now=now, was=was: now.overlay(tenant) != was.overlay(tenant)
        )
        there = common.target if each.merged else None
        for tenant in now.tenants():
            if not is_exempt_at_once(each, tenant, tenant in new):
                yield from for_tenant(each, pairs, tenant, base, there, is_edited, runner)


def for_tenant(
    each: Comparison,
    pairs: Iterable[Pair],
    tenant: str,
    base: PromptSource,
    there: TargetSpec | None,
    is_edited: IsEdited,
    runner: Runner,
) -> Iterator[Comparison]:
    """`there` is the target as the base knows it. A tenant that it lacks gets the agent itself."""

    @cache
    def is_needed(scope: PromptSource, target: TargetSpec, old: TargetSpec, live: bool) -> bool:
        if tenant in target.skip_tenants or (live and not is_edited(tenant)):
            return False
        sides = [(scope, target), (base, old)]
        own, usual = ([s.subject(aim(t))[1:] for s, t in sides] for aim in (aimed_at, lambda t: t))
        # What is just the agent's own on both sides is tested by the case itself.
        return own[0] != own[1] and own != usual and not base.subject(aimed_at(old)).error

    def aimed_at(target: TargetSpec) -> TargetSpec:
        return target._replace(ref=target.ref._replace(tenant=tenant))

    found = []
    for case, before, *_ in pairs:
        old = before if isinstance(before, Case) else case._replace(target=there or case.target)
        if is_needed(case.scope, case.target, old.target, runner.is_live(case)):
            now, was = (
                case.aimed(case.scope, aimed_at(case.target)),
                old.aimed(base, aimed_at(old.target)),
            )
            found.append(on_new_model(Pair(now, was, "base"), base))
    if found:
        common = each.suite.common.aimed(found[0].case.scope, aimed_at(each.suite.target))
        suite = each.suite._replace(common=common, cases=tuple(pair.case for pair in found))
        yield each._replace(suite=suite, pairs=found, affected=True, former=None, tenant=tenant)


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
    sides = [(head.suites, base.suites), (head.experiments, base.experiments)] if base else []
    for suite, old in ((now[n], was[n]) for now, was in sides for n in now if n in was):
        exempting = [case for case in suite.cases if case.target.skip_tenants]
        before = {case.name: case.target.skip_tenants for case in old.cases if exempting}
        found: dict[str, Case] = {}
        for case in (case for case in reversed(exempting) if case.name in before):
            found |= {t: case for t in case.target.skip_tenants if t not in before[case.name]}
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
    return scope.project.load(scope.source, ScopeId(scope.folder, name)) if name else scope


def _failure(suite: SuiteReport, case: CaseReport) -> object:
    return suite.base_dir, suite.scope, case.case, tuple(each[:2] for each in case.failures)
