"""Draws the samples that a comparison needs, and says what they come to."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from dna_ci.checks.llm_judge import Judged
from dna_ci.comparison import gates
from dna_ci.comparison.baselines import Pair, is_unaffected
from dna_ci.comparison.gates import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import CaseReport, Drop, Evidence, Failure, SuiteReport
from dna_ci.comparison.rule import Trial, Wanted, decide
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.recorded import Change, Recorded, change_between
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.run.runner import Draw, Runner


class Mode(NamedTuple):
    """How a run samples."""

    everything: bool = False  # It runs even the live cases that the change cannot affect.
    fresh: bool = False  # It bypasses the cache.
    is_mine: Callable[[str], bool] | None = None  # For one leg of a matrix.
    admit: Callable[[Comparison], None] | None = None  # Raises if a test user may not be used.


def settle(comparisons: Sequence[Comparison], runner: Runner, mode: Mode) -> list[Outcome]:
    """Samples every suite and gated experiment, and gives an outcome for each that ran."""
    suites = [each for each in comparisons if each.suite.criteria_from == "change"]
    gated = [each for each in comparisons if each.suite.criteria_from == "trusted"]
    stops = [_stop(each, runner, mode) for each in gated]
    rule = _Rule(suites, runner, mode)
    ready = (each for each, stop in zip(gated, stops, strict=True) if not stop)
    # One batch, so that no thread idles and the budget is held to the whole first round.
    first = [*rule.first_round(), *(d for each in ready for d in gates.draws(each.suite, runner))]
    runner.sample(first, mode.fresh)
    outcomes = [
        Outcome(each, report=report) for each, report in zip(suites, rule.reports(), strict=True)
    ]
    pending = zip(gated, stops, strict=True)
    measured = [gates.measure(each, stop, runner, mode.fresh) for each, stop in pending]
    # The base runs last, so that a budget is spent first on what decides the verdict.
    return outcomes + [gates.with_base(each, runner, mode.fresh) for each in measured if each]


def _stop(comparison: Comparison, runner: Runner, mode: Mode) -> DnaCiError | None:
    suite = comparison.suite
    try:
        gates.require_sound(suite, runner)
        as_user = suite.common.scenario.end_user and not runner.options.offline
        if mode.admit and as_user and any(map(runner.is_live, suite.cases)):
            mode.admit(comparison)
    except DnaCiError as error:
        return error
    return None


class _Rule:
    """Applies the sequential rule to the live cases of suites. All legs of a matrix plan alike."""

    def __init__(self, suites: Sequence[Comparison], runner: Runner, mode: Mode) -> None:
        self._suites, self._runner, self._mode = suites, runner, mode
        keyed = [
            [(self._key(p), p) for p in each.pairs if runner.is_live(p.case)] for each in suites
        ]
        live = {key: pair for suite in keyed for key, pair in suite}
        same = {k for k, p in live.items() if is_unaffected(p, runner) and not p.case.subject.error}
        compared = {k for k, p in live.items() if k not in same and self._has_baseline(p)}
        self._cases = len(compared)
        self._mine = {key for key, pair in live.items() if self._is_mine(pair.case)}
        self._running = {
            key: pair
            for key, pair in live.items()
            if key in self._mine and (mode.everything or key not in same)
        }
        self._trials = {k: self._trial(p) for k, p in self._running.items() if k in compared}
        self._pairs = {trial: self._running[key] for key, trial in self._trials.items()}
        self._voters = [self._voting([e for e in suite if e[0] in compared]) for suite in keyed]

    def first_round(self) -> Iterator[Draw]:
        yield from ((pair.case, 0) for pair in self._running.values())
        replayed = (pair.before for trial, pair in self._pairs.items() if not trial.recorded)
        yield from ((before, 0) for before in replayed if isinstance(before, Case))

    def reports(self) -> Iterator[SuiteReport]:
        # Only `merge` sees a whole suite of a matrix.
        whole = [] if self._mode.is_mine else self._voters
        voting = [[self._trials[key] for key in voters] for voters in whole]
        drops: list[Drop | None] = decide([*self._pairs], voting, self._sample, self._cases)
        if not (whole and self._runner.options.makes_calls):
            drops = [None] * len(self._suites)
        for each, voters, drop in zip(self._suites, self._voters, drops, strict=True):
            cases = tuple(filter(None, (self._report(pair, voters) for pair in each.pairs)))
            yield SuiteReport(each.scope.name, each.scope.folder, each.suite.name, cases, drop)

    def _key(self, pair: Pair) -> Hashable:
        """Equal where several suites hold one case with one target and one baseline."""
        case, before = pair.case, pair.before.key if isinstance(pair.before, Case) else pair.before
        return case.scope.name, case.name, case.target, case.key, before, pair.baseline

    def _is_mine(self, case: Case) -> bool:
        return not self._mode.is_mine or self._mode.is_mine(f"{case.scope.name}/{case.name}")

    def _known(self, pair: Pair) -> Recorded | None:
        """The baseline's result, unless it has none or is sampled beside the head."""
        if not isinstance(pair.before, Case):
            return pair.before
        live = self._runner.is_live(pair.before)
        return None if live else Recorded.of(self._runner.once(pair.before))

    def _has_baseline(self, pair: Pair) -> bool:
        known = self._known(pair)
        return known.status in ("passed", *BROKEN) if known else pair.before is not None

    def _trial(self, pair: Pair) -> Trial:
        known = self._known(pair)
        return Trial([known.status == "passed"], recorded=True) if known else Trial()

    def _voting(self, suite: Sequence[tuple[Hashable, Pair]]) -> dict[Hashable, None]:
        """Cases that share a reply fail together, so the first speaks for all in a suite's test."""
        first: dict[Hashable, Hashable] = {}
        for key, (case, *_) in suite:
            shared = self._runner.can_replay(case.target) and self._runner.makes_calls(case.target)
            first.setdefault(case.request if shared else key, key)
        return dict.fromkeys(first.values())

    def _sample(self, wanted: Wanted) -> list[bool | None]:
        sides = [
            (self._pairs[t].case if side == "head" else self._pairs[t].before, n)
            for t, side, n in wanted
        ]
        draws = [(case, number) for case, number in sides if isinstance(case, Case)]
        return list(map(_passed, self._runner.sample(draws, self._mode.fresh)))

    def _drawn(self, case: Case, count: int) -> list[Sample]:
        return self._runner.sample([(case, number) for number in range(count)], self._mode.fresh)

    def _report(self, pair: Pair, voters: dict[Hashable, None]) -> CaseReport | None:
        """None for a case of another leg."""
        if not self._runner.is_live(pair.case):
            return _case_report(pair, self._runner.once(pair.case), self._known(pair), live=False)
        if (key := self._key(pair)) not in self._mine:
            return None
        if not (key in self._running and self._runner.options.makes_calls):
            idle = Sample("skipped" if key in self._running else "unaffected")
            return _case_report(pair, idle, None, "unchanged")
        [first] = self._drawn(pair.case, 1)
        if (trial := self._trials.get(key)) is None:
            same = is_unaffected(pair, self._runner)
            return _case_report(pair, first, Recorded.of(first) if same else None)
        if isinstance(pair.before, Case) and trial.base[0] is None and trial.head[0] is not None:
            return self._without_base(pair, first, pair.before)
        return self._concluded(pair, trial, votes=key in voters)

    def _concluded(self, pair: Pair, trial: Trial, votes: bool) -> CaseReport:
        """The first sample of each side stands for it, unless the rule could not be followed."""
        heads, before, bases = self._drawn(pair.case, len(trial.head)), self._known(pair), []
        if isinstance(pair.before, Case) and not before:
            bases = self._drawn(pair.before, len(trial.base))
            before = Recorded("passed") if trial.finding == "broken" else Recorded.of(bases[0])
        shown = heads[0]
        if trial.finding == "unanswered":
            lost = next(each for each in (*heads, *bases) if _passed(each) is None)
            shown = lost._replace(status="error", unanswered=True)
        # A refusal or a cut-off reply decides something only beside samples that were answered.
        elif trial.finding == "broken" or not all(each.unanswered for each in heads):
            shown = shown._replace(unanswered=False)
        changes: dict[str, Change] = {"broken": "regression", "improved": "improvement"}
        evidence = trial.evidence if votes else trial.evidence._replace(first_round=None)
        return _case_report(
            pair,
            shown,
            before if trial.base[0] is not None else None,
            changes.get(trial.finding, "unchanged"),
            evidence if trial.head[0] is not None else None,
        )

    def _without_base(self, pair: Pair, head: Sample, base: Case) -> CaseReport:
        runner, why = self._runner, self._drawn(base, 1)[0].error
        if why and _models(base) != _models(pair.case) and not runner.caller.out_of_budget:
            message = (
                f"the base cannot run with a model or setting that this change replaces: {why}"
            )
            runner.note(Note("notice", message))
            return _case_report(pair._replace(baseline="none"), head, None)
        if head.status != "passed":
            why = f"the base got no answer: {why}"
            head = head._replace(status="error", error=why, unanswered=True)
        elif why:
            runner.note(Note("notice", f"a passing case got no answer at the base: {why}"))
        return _case_report(pair, head, None, "unchanged")


def _passed(sample: Sample) -> bool | None:
    """None when a sample says nothing about the agent. A refusal or a cut-off reply does."""
    incomplete = sample.transcript is not None and not sample.is_complete
    if sample.status == "skipped" or (sample.unanswered and not incomplete):
        return None
    return sample.status == "passed"


def _models(case: Case) -> list[object]:
    judges = (c.judge(case) for c in case.checks if c.needs_model and isinstance(c, Judged))
    return [case.target.type, case.subject.settings, *judges]


def _case_report(
    pair: Pair,
    sample: Sample,
    before: Recorded | None,
    change: Change | None = None,
    evidence: Evidence | None = None,
    *,
    live: bool = True,
) -> CaseReport:
    """With no `change`, the two statuses decide it."""
    case, broken, was = pair.case, sample.status in BROKEN, before and before.status
    return CaseReport(
        case.name,
        sample.status,
        was,
        change or change_between(was, sample.status),
        baseline=pair.baseline,
        path=case.place.path,
        line=case.place.line() if broken else 1,  # Only for the cases that someone will open.
        target_type=case.target.type,
        agent=case.target.ref.agent,
        failures=tuple(_failures(case, sample, before)) if broken else (),
        error=sample.error,
        unanswered=sample.unanswered,
        output=sample.transcript.text if live and broken and sample.transcript else None,
        evidence=evidence,
    )


def _failures(case: Case, sample: Sample, before: Recorded | None) -> Iterator[Failure]:
    old = before.failed_checks if before else frozenset()
    # An error in the baseline ran no check, so none of today's can be called new.
    compared = not (before and before.status in BROKEN) or bool(old)
    for index, score in enumerate(sample.scores):
        if not score.passed:
            new = compared and (score.type, str(score.value)) not in old
            line = case.place.line(*case.keys_to(index))
            yield Failure(score.type, score.value, score.detail or "", line, new)
