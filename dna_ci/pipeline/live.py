"""Live cases against their baselines: which need not run, and what the samples of the rest mean."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from dna_ci.compare.report import Drop
from dna_ci.compare.rule import decide
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.evals.values import BROKEN, Job, Result, Status
from dna_ci.pipeline.live_findings import conclude
from dna_ci.pipeline.live_samples import Samples
from dna_ci.run.fingerprint import fingerprint, identity, request_fingerprint
from dna_ci.run.shards import is_mine
from dna_ci.verdict.compare import Judged, Pairing, Recorded, Settled

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context

Key = tuple[object, ...]


class _Plan:
    """The distinct cases of a run, and what each needs. Every leg of a matrix makes the same."""

    def __init__(self, suites: Sequence[Sequence[Pairing]], registered: Collection[str]) -> None:
        keyed = [[(_key(pairing), pairing) for pairing in suite] for suite in suites]
        self.suites = [[key for key, _ in suite] for suite in keyed]
        self.pairings = {key: pairing for suite in keyed for key, pairing in suite}
        self._built_in = set(BUILT_IN_TARGETS).difference(registered)
        self.same = {key for key, pairing in self.pairings.items() if self._is_same(pairing)}
        self.compared = {
            key for key, each in self.pairings.items() if _has_baseline(each)
        } - self.same
        self.voters = [self._voters(suite) for suite in self.suites]

    def _is_same(self, pairing: Pairing) -> bool:
        head, before = pairing.head, pairing.before
        replayed = isinstance(before, Job) and fingerprint(before) == fingerprint(head)
        return replayed and head.target_type in self._built_in and not head.error

    def _voters(self, suite: list[Key]) -> Collection[Key]:
        """Cases that share a reply fail together, so the first speaks for all in a suite's test."""
        first: dict[object, Key] = {}
        for key in filter(self.compared.__contains__, suite):
            head = self.pairings[key].head
            shared = head.target_type == "llm" and "llm" in self._built_in
            first.setdefault(request_fingerprint(head) if shared else key, key)
        return dict.fromkeys(first.values())


def settle(suites: Sequence[Sequence[Pairing]], context: "Context") -> list[Settled]:
    options = context.settings.live
    plan = _Plan(suites, options.registered)
    mine = {
        key: pairing
        for key, pairing in plan.pairings.items()
        if is_mine(_name(pairing.head), options.shard)
    }
    everything = context.settings.record or context.commits.scheduled
    running = {key: each for key, each in mine.items() if everything or key not in plan.same}
    judged = {
        key: _not_run(pairing, "skipped" if key in running else "unaffected")
        for key, pairing in mine.items()
    }
    drops: list[Drop | None] = [None] * len(suites)
    if running:
        concluded, found = _run(plan, running, context)
        if not (options.offline or options.dry_run):
            judged, drops = judged | concluded, found
    return [
        Settled(tuple(_counted(judged.get(key), key in voters) for key in suite), drop)
        for suite, voters, drop in zip(plan.suites, plan.voters, drops, strict=True)
    ]


def _run(
    plan: _Plan, running: Mapping[Key, Pairing], context: "Context"
) -> tuple[dict[Key, Judged], list[Drop | None]]:
    samples = Samples(context.session, fresh=context.commits.scheduled)
    trials = {key: samples.trial(each) for key, each in running.items() if key in plan.compared}
    samples.draw_first([pairing.head for pairing in running.values()], trials.values())
    # Only `merge` sees a whole suite of a matrix.
    whole = context.settings.live.shard is None
    suites = [[trials[key] for key in voters] if whole else [] for voters in plan.voters]
    drops = decide(list(trials.values()), suites, samples.sample, len(plan.compared))
    return {
        key: conclude(pairing, trials.get(key), key in plan.same, samples)
        for key, pairing in running.items()
    }, drops


def _name(job: Job) -> str:
    return f"{job.scope}/{job.case}"


def _key(pairing: Pairing) -> Key:
    """Equal where several suites hold one case with one target and one baseline."""
    before = fingerprint(pairing.before) if isinstance(pairing.before, Job) else pairing.before
    return (identity(pairing.head), before, pairing.baseline)


def _has_baseline(pairing: Pairing) -> bool:
    if isinstance(pairing.before, Recorded):
        return pairing.before.status in ("passed", *BROKEN)
    return pairing.before is not None


def _not_run(pairing: Pairing, status: Status) -> Judged:
    return Judged(Result(status), None, "unchanged", pairing.baseline)


def _counted(judged: Judged | None, votes: bool) -> Judged | None:
    if votes or not (judged and judged.evidence):
        return judged
    return judged._replace(evidence=judged.evidence._replace(first_round=None))
