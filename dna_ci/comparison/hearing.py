"""Applies the rule to the cases of suites, or to the items of an experiment."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dna_ci.checks.llm_judge import Judged
from dna_ci.comparison import answers, results, rule, tags
from dna_ci.comparison.baselines import Pair, is_unaffected
from dna_ci.comparison.custom_checks import case_unless_faulty
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import CaseReport, ForRecord, SuiteReport
from dna_ci.comparison.sampling import Sampling, depth, passed
from dna_ci.comparison.trials import BASE, HEAD, Against, Trial, missing
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.recorded import PASS_RATE, Measured, Recorded
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.run.runner import Draw

Measuring = Callable[[Case, Sequence[Sample]], Measured]


class Plan(NamedTuple):
    """How one live case is sampled."""

    pair: Pair
    depth: int  # Its samples in the first look.
    followed: bool = True  # Otherwise nothing more is drawn.
    suspect: bool = False


class _Heard(NamedTuple):
    pair: Pair
    live: bool
    heads: Sequence[Sample]  # None were drawn of a live case that has no plan.
    bases: Sequence[Sample] = ()


class Hearing:
    """`plans` holds the live cases that run, by `key_of`. Any other live case is unaffected."""

    def __init__(
        self, suites: Sequence[Comparison], plans: Mapping[Hashable, Plan], sampling: Sampling
    ) -> None:
        self._suites, self._plans, self._sampling = suites, plans, sampling
        self._runner, self._fresh = sampling.runner, sampling.fresh
        self._are_items = any(each.suite.criteria_from == "trusted" for each in suites)
        self._trials = {key: self._trial(plan) for key, plan in plans.items() if plan.followed}
        self.trials, self.sides = [*self._trials.values()], sampling.sides
        # Whether an experiment got worse as a whole is a matter for its gates.
        whole = () if self._are_items else enumerate(suites)
        self.groups = [(at, group) for at, each in whole for group in self._groups(each)]

    def opening(self) -> list[Draw]:
        """The samples that are drawn whatever comes of them."""
        wanted = dict.fromkeys(missing(rule.opening(self.trials)))
        idle = (plan for plan in self._plans.values() if not plan.followed)
        once = ((plan.pair.case, number) for plan in idle for number in range(plan.depth))
        return [*self._sampling.draws(wanted), *once]

    def reports(self, part: float, measuring: Measuring | None) -> list[SuiteReport]:
        """Follows up what failed, with a `part` of the budget for false alarms.

        `measuring` gives what to record of each live case.
        """
        falls = rule.decide(self.trials, [group for _, group in self.groups], self._sampling, part)
        drops = {at: results.drop_of(f) for (at, _), f in zip(self.groups, falls, strict=True) if f}
        reports = (
            SuiteReport(
                each.scope.name,
                each.scope.folder,
                each.suite.name,
                tuple(self._finished(self._heard(pair), measuring) for pair in each.pairs),
                drops.get(at),
            )
            for at, each in enumerate(self._suites)
        )
        return [*map(tags.with_tags, reports)]

    def _trial(self, plan: Plan) -> Trial:
        pair, known = plan.pair, self._known(plan.pair)
        case, before = pair.case, pair.before
        # Where the base is just what the head is, its samples would be the head's own.
        replayed = isinstance(before, Case) and not known and before.key != case.key
        recorded = known is not None and known.status in ("passed", *BROKEN)
        against: Against = "base" if replayed else "record" if recorded else "nothing"
        trial = Trial(
            against,
            depth(case, plan.depth),
            known.values_of(PASS_RATE) if known and recorded else (),
            held=bool(known and known.status == "passed"),
            critical=case.critical,
            suspect=plan.suspect,
        )
        return self._sampling.add(trial, case, before if isinstance(before, Case) else None)

    def _known(self, pair: Pair) -> Recorded | None:
        """The baseline's result, unless it has none or is sampled beside the head."""
        if not isinstance(pair.before, Case):
            return pair.before
        live = self._runner.is_live(pair.before)
        return None if live else Recorded.of(self._runner.once(pair.before))

    def _groups(self, suite: Comparison) -> list[list[Trial]]:
        """Cases that share a reply fail together, so the first speaks for all in a suite's test."""
        runner, groups = self._runner, dict[Against, dict[Hashable, Trial]]()
        for pair in (pair for pair in suite.pairs if runner.is_live(pair.case)):
            case, key = pair.case, key_of(pair)
            if (trial := self._trials.get(key)) and trial.against != "nothing":
                groups.setdefault(trial.against, {}).setdefault(runner.reply_of(case), trial)
        return [[*group.values()] for group in groups.values()]

    def _heard(self, pair: Pair) -> _Heard:
        if not self._runner.is_live(pair.case):
            return _Heard(pair, False, [self._runner.once(pair.case)])
        if trial := self._trials.get(key := key_of(pair)):
            heads, bases = (self._sampling.drawn(trial, *side) for side in (HEAD, BASE))
            return _Heard(pair, True, heads, bases)
        draws = [(pair.case, n) for n in range(self._plans[key].depth if key in self._plans else 0)]
        return _Heard(pair, True, self._runner.sample(draws, self._fresh))

    def _finished(self, heard: _Heard, measuring: Measuring | None) -> CaseReport:
        (case, before, *_), live, heads, bases = heard
        report = self._report(heard, measuring)
        if case.code:
            if isinstance(before, Case) and not self._runner.is_live(before):
                bases = [self._runner.once(before)]
            report = case_unless_faulty(report, heads, bases)
        if live and heads and self._runner.options.makes_calls:
            if not self._are_items:  # `settle` does this for items, from their gate's samples.
                self._runner.note_cut_short([(case, heads)])
            report = answers.with_answers(report, heard.pair, heads, bases, self._runner)
        plan = self._plans.get(key_of(heard.pair)) if live and case.tags else None
        return tags.tagged(report, case, heads[: plan.depth if plan else 1])

    def _report(self, heard: _Heard, measuring: Measuring | None) -> CaseReport:
        pair, live, heads, bases = heard
        if not live:
            return results.case_report(pair, heads[0], self._known(pair), live=False)
        if not (heads and self._runner.options.makes_calls):
            idle = Sample("skipped" if heads else "unaffected")
            return results.case_report(pair, idle, None, "unchanged", live=True)
        first = heads[: depth(pair.case, self._plans[key_of(pair)].depth)]
        if self._are_items:  # Each sample of an item counts, so it is shown with any that failed.
            heads = sorted(heads, key=lambda sample: sample.status != "failed")
        report = self._live(pair, heads, bases)
        if not measuring:
            return report
        kinds = tuple(dict.fromkeys(leak.kind for each in heads for leak in each.leaks))
        return report._replace(for_record=ForRecord(measuring(pair.case, first), kinds))

    def _live(self, pair: Pair, heads: Sequence[Sample], bases: Sequence[Sample]) -> CaseReport:
        if (trial := self._trials.get(key_of(pair))) is None:
            before = Recorded.of(heads[0]) if is_unaffected(pair, self._runner) else None
            return results.case_report(pair, heads[0], before, live=True)
        if isinstance(pair.before, Case) and bases and not trial.base and not trial.lacks("head"):
            return self._without_base(pair, trial, heads, bases[0].error, pair.before)
        return results.concluded(pair, trial, heads, bases, self._known(pair))

    def _without_base(
        self, pair: Pair, trial: Trial, heads: Sequence[Sample], why: str | None, base: Case
    ) -> CaseReport:
        runner, case, is_app = self._runner, pair.case, base.subject.on_base_app
        is_replaced = not is_app and models_of(base) != models_of(case)
        if why and is_replaced and not runner.caller.out_of_budget:
            said = f"the base cannot run with a model or setting that this change replaces: {why}"
            runner.note(Note("notice", said))
            pair = Pair(case, None, "none")
            alone = self._sampling.add(Trial("nothing", trial.depth, critical=case.critical), case)
            rule.decide([alone], (), self._sampling)
            heads = self._sampling.drawn(alone, *HEAD)
            return results.concluded(pair, alone, heads, (), None)
        shown = next((each for each in heads if not passed(case, each)), heads[0])
        if is_app or shown.status != "passed":
            why = f"the base got no answer: {why}"
            shown = shown._replace(status="error", error=why, unanswered=True)
        elif why:
            runner.note(Note("notice", f"a passing case got no answer at the base: {why}"))
        return results.case_report(pair, shown, None, "unchanged", live=True)


def key_of(pair: Pair) -> Hashable:
    """Equal where several suites hold one case with one target and one baseline."""
    case, before = pair.case, pair.before.key if isinstance(pair.before, Case) else pair.before
    return case.scope.name, case.name, case.target, case.key, before, pair.baseline


def models_of(case: Case) -> Sequence[object]:
    judges: Iterator[object] = (
        check.judge(case)
        for check in case.leaves
        if check.asks_model(case) and isinstance(check, Judged)
    )
    return [case.target.type, case.subject.settings, *judges]
