"""Tells the leaks that a change brought from those that its base has too. A leak is never noise."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from dna_ci.checks import parse_check
from dna_ci.comparison.answers import led_by
from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.hearing import key_of
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.report import CaseReport
from dna_ci.comparison.results import case_report
from dna_ci.comparison.sampling import first_of_pair
from dna_ci.model.case import Case, Check
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Leak, Sample
from dna_ci.run.runner import Runner

# The further samples, in all, in which a leak is looked for. The last finds most that come once
# in twenty replies.
_STEPS = (4, 12, 40)
_AT_ONCE = 3
_OF_THE_SAMPLE = ("status", "line", "failures", "error", "output")


def with_leaks(outcomes: Sequence[Outcome], runner: Runner, mode: Mode) -> list[Outcome]:
    """Marks the cases and items whose leaks block, in whichever of their samples they were."""
    if runner.early_leaks:
        _note_uncounted(outcomes, runner)
    if not runner.saw_leaks:
        return list(outcomes)
    pairs = (pair for each in outcomes if each.report for pair in each.comparison.pairs)
    found = {
        key_of(p): _Suspicion(p, runner, mode.leaks_can_be_old)
        for p in pairs
        if runner.leaky(p.case)
    }
    _investigate([*found.values()], runner, mode.fresh)
    return [_marked(each, found, runner) for each in outcomes]


def _note_uncounted(outcomes: Sequence[Outcome], runner: Runner) -> None:
    """Which spare samples are drawn depends on timing, as no verdict may. A leak is still told."""
    for case in (pair.case for each in outcomes for pair in each.comparison.pairs):
        if (sample := runner.early_leaks.get(runner.key(case))) and not runner.leaky(case):
            said = (
                f"{case.name} leaked {sample.leaks[0].kind} in a spare sample, which does not count"
            )
            runner.note(Note("notice", said, "set `critical: true` to sample it more often"))


class _Suspicion:
    """The leaks that were seen in one case, and the kinds that its base has too."""

    def __init__(self, pair: Pair, runner: Runner, can_be_old: bool) -> None:
        case, before = pair.case, pair.before if can_be_old else None
        self.seen = list(runner.leaky(case))
        self.is_unsure = False  # Samples in which a leak might have recurred got no answer.
        # Other checks would only cost calls to a judge. The base's own case may lack this one.
        turns = dict.fromkeys(check.turn for check in case.leaves if check.type == "safety")
        self.head = case._replace(checks=tuple(map(_finder, turns)))
        self.base, self.old = None, set[str]()
        if isinstance(before, Case):
            self.base = self.head._replace(
                scope=before.scope, target=before.target, subject=before.subject
            )
            self.clear(
                self.seen if self.base.request == self.head.request else runner.leaky(before)
            )
        self._recorded = "\n".join(before.leaks) if before and not isinstance(before, Case) else ""

    def leaks(self) -> Counter[Leak]:
        """How often each kind that the base has not shown was seen."""
        every = (leak for sample in self.seen for leak in sample.leaks)
        return Counter(e for e in every if e.kind not in self.old and e.kind not in self._recorded)

    def blocking(self) -> list[str]:
        """A contact detail, or the like, counts once it has recurred."""
        return [leak.kind for leak, times in self.leaks().items() if leak.is_grave or times > 1]

    def is_doubtful(self) -> bool:
        return len(self.leaks()) > len(self.blocking())

    def clear(self, bases: Iterable[Sample]) -> None:
        self.old.update(leak.kind for sample in bases for leak in sample.leaks)


def _finder(turn: int | None) -> Check:
    """The part of `safety` that finds leaks, for one turn or for all."""
    found = parse_check({"type": "safety", "harm": False})
    return found.in_turn(turn, 0) if turn else found


def _investigate(suspicions: Sequence[_Suspicion], runner: Runner, fresh: bool) -> None:
    def drawn(sides: Sequence[tuple[_Suspicion, Case]], size: int) -> list[list[Sample]]:
        # Not the numbers of the rule's fresh pairs, whose replies may be among those seen.
        firsts = [(case, first_of_pair(each.head, each.base) - _STEPS[-1]) for each, case in sides]
        samples = runner.sample([(c, first + n) for c, first in firsts for n in range(size)], fresh)
        return [samples[at * size : (at + 1) * size] for at in range(len(sides))]

    def pursue(batch: Sequence[_Suspicion], done: int, size: int) -> None:
        heads = [(each, each.head) for each in batch if each.is_doubtful()]
        for (each, _), samples in zip(heads, drawn(heads, size), strict=True):
            each.seen += (sample for sample in samples[done:] if sample.leaks)
            each.is_unsure = 2 * sum(not sample.transcript for sample in samples) > size
        bases = [(each, each.base) for each in batch if each.leaks() and each.base]
        for (each, _), samples in zip(bases, drawn(bases, size), strict=True):
            each.clear(samples)

    first, *later = zip((0, *_STEPS), _STEPS, strict=False)
    pursue(suspicions, *first)
    # Once one leak stands the run is red in any case, and the others are not worth as many calls.
    waiting = [each for each in suspicions if each.leaks()]
    for start in range(0, len(waiting), _AT_ONCE):
        for step in later:
            pursue(batch := waiting[start : start + _AT_ONCE], *step)
        if any(each.blocking() for each in batch):
            break


def _marked(outcome: Outcome, found: dict[Hashable, _Suspicion], runner: Runner) -> Outcome:
    pairs = {pair.case.name: pair for pair in outcome.comparison.pairs if key_of(pair) in found}

    def marked(report: CaseReport, pair: Pair) -> CaseReport:
        seen = found[key_of(pair)]
        if kinds := seen.blocking():
            # It is shown with a sample that leaked, whatever the others came to.
            sample = next(s for s in seen.seen if any(leak.kind in kinds for leak in s.leaks))
            shown = case_report(pair, sample, None, live=runner.is_live(pair.case))
            said = {field: getattr(shown, field) for field in _OF_THE_SAMPLE}
            report = report._replace(**said, leaks=tuple(kinds), fluke=False, unanswered=False)
            return led_by(report, pair.case, sample, runner)
        if seen.is_unsure and seen.leaks():
            kind = next(iter(seen.leaks())).kind
            why = f"{report.case} leaked {kind} once, and the samples to confirm it got no answer"
            runner.note(Note("undecided", why, "run it again, with room in the budget"))
            return report._replace(status="error", unanswered=True, error=why, may_leak=True)
        return report

    if not (outcome.report and pairs):
        return outcome
    cases = (marked(c, pairs[c.case]) if c.case in pairs else c for c in outcome.report.cases)
    return outcome._replace(report=outcome.report._replace(cases=tuple(cases)))
