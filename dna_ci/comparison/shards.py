"""Divides a run among the legs of a matrix, and joins their reports."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from dna_ci.comparison.report import Report, Shard, SuiteReport
from dna_ci.comparison.tags import with_tags
from dna_ci.model.diagnostic import Note
from dna_ci.model.digests import digest
from dna_ci.model.sample import Usage
from dna_ci.model.settings import Settings
from dna_ci.sources.project import Scope

T = TypeVar("T")


def is_mine(shard: tuple[int, int], name: str) -> bool:
    """Whether a leg runs a case. A name keeps its leg as others come and go, and so its cache."""
    return int(digest(name), 16) % shard[1] == shard[0] - 1


def marked(
    report: Report, scopes: Sequence[Scope], settings: Settings, apps: Collection[str]
) -> Report:
    """Marks a leg's report with a hash of everything that its fellow legs must share."""
    assert settings.shard
    cases = [(scope.id, case.name, case.key) for scope in scopes for case in scope.cases()]
    commits = (report.head.sha, report.base.sha, report.trusted.sha)
    chosen = (sorted(settings.suites), settings.baseline, sorted(report.fail_on), settings.record)
    mode = (settings.live.offline, settings.live.dry_run, sorted(apps), settings.shard[1])
    code = sorted(settings.live.checks)
    paired = (sorted(settings.live.base_apps), sorted(settings.live.target_paths))
    plan = digest([commits, (*chosen, sorted(settings.cases)), mode, code, paired, cases])
    return report._replace(shard=Shard(*settings.shard, plan))


def merge(reports: Sequence[Report], commits: Collection[str]) -> tuple[Report, list[Note]]:
    """Joins the legs, and gives what is wrong with the set. They must be of one of `commits`."""
    legs = sorted(reports, key=lambda report: report.shard.index if report.shard else 0)
    faults = _faults(legs)
    # Legs can agree with each other, and all be left over from an earlier push.
    if commits and not faults and legs[0].head.sha not in commits:
        message = "the shards are of another commit than this pull request's"
        faults = [Note("invalid", message, "merge only the reports that this run's shards wrote")]
    # Positions in `hunks` and the like mean nothing across runs, so only one run is joined.
    legs = list({leg.shard: leg for leg in legs if _run(leg) == _run(legs[0])}.values())
    return legs[0]._replace(
        diagnostics=_distinct(leg.diagnostics for leg in legs),
        suites=_suites(legs),
        weakened=_distinct(leg.weakened for leg in legs),
        gates=_distinct(leg.gates for leg in legs),
        experiments=_distinct(leg.experiments for leg in legs),
        usage=_total([leg.usage for leg in legs]),
        notes=_distinct((faults, *(leg.notes for leg in legs))),
        shifts=_distinct(leg.shifts for leg in legs),
        override=None,
        shard=None,
        reproduce=re.sub(r" --shard \d+/\d+$", "", legs[0].reproduce),
    ), faults


def _run(report: Report) -> tuple[object, ...]:
    plan = report.shard and (report.shard.plan, report.shard.count)
    return (plan, report.head.sha, report.base.sha, report.trusted.sha, len(report.hunks))


def _faults(legs: Sequence[Report]) -> list[Note]:
    shards = [leg.shard for leg in legs if leg.shard]
    if len(shards) < len(legs):
        return [Note("invalid", "a report is not a shard's", "write each with `--shard I/N`")]
    if len(set(map(_run, legs))) > 1:
        hint = "run every shard on the same commit, with the same options and the same N"
        return [Note("invalid", "the shards come from different runs", hint)]
    count, seen = shards[0].count, Counter(shard.index for shard in shards)
    if repeated := [index for index, times in seen.items() if times > 1]:
        message = f"shard {repeated[0]}/{count} was given more than once"
        return [Note("invalid", message, "give each shard its own I and its own report file")]
    if len(seen) < count:
        first = next(index for index in range(1, count + 1) if index not in seen)
        others = count - len(seen) - 1
        message = f"shard {first}/{count} is missing" + (f", and {others} more" if others else "")
        return [Note("undecided", message, "re-run its job, and upload its report even when red")]
    return []


def _suites(legs: Sequence[Report]) -> tuple[SuiteReport, ...]:
    joined: dict[SuiteReport, list[SuiteReport]] = {}
    for suite in (suite for leg in legs for suite in leg.suites):
        joined.setdefault(suite._replace(cases=(), drop=None, tags=()), []).append(suite)
    return tuple(with_tags(_whole(suite, parts)) for suite, parts in joined.items())


def _whole(suite: SuiteReport, parts: Sequence[SuiteReport]) -> SuiteReport:
    """Each leg had its own part of the budget for false alarms, so any leg's drop counts."""
    cases = {case.case: case for part in reversed(parts) for case in part.cases}
    drop = min(filter(None, (part.drop for part in parts)), key=lambda d: d.p_value, default=None)
    return suite._replace(cases=tuple(cases[name] for name in sorted(cases)), drop=drop)


def _distinct(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _total(usages: Sequence[Usage]) -> Usage:
    costs = [usage.cost for usage in usages if usage.cost is not None]
    unknown = any(usage.cost is None and usage.calls for usage in usages)
    return Usage(
        sum(usage.calls for usage in usages),
        sum(usage.cached for usage in usages),
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        round(sum(costs), 8) if costs and not unknown else None,
    )
