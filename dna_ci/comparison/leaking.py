"""Tells the leaks that a change brought from those that its base has too. A leak is never noise."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from dna_ci.checks import parse_check
from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.sampling import first_of_pair
from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Leak, Sample
from dna_ci.run.runner import Runner

# The further samples, in all, in which a leak is looked for. The last finds most that come once
# in twenty replies.
_STEPS = (4, 12, 40)
_AT_ONCE = 3


def leaks_in(samples: Iterable[Sample]) -> Iterator[Leak]:
    """Each kind of leak, once for each sample that has it."""
    for sample in samples:
        yield from dict.fromkeys(leak for score in sample.scores for leak in score.leaks)


class Suspicion:
    """The leaks that were seen in one case, less those that have been cleared."""

    def __init__(self, pair: Pair, heads: Sequence[Sample], bases: Sequence[Sample]) -> None:
        self.heads = list(heads)
        self.leaks = {leak.kind: leak for leak in leaks_in(heads)}
        leaking = {at for each in heads for at, score in enumerate(each.scores) if score.leaks}
        # Other checks would only cost calls to a judge. The base's own case may lack this one.
        finders = (_patterns_of(pair.case.checks[at]) for at in sorted(leaking))
        self.head = pair.case._replace(checks=tuple(finders))
        before, self.base = pair.before, None
        if isinstance(before, Case):
            there = {"scope": before.scope, "target": before.target, "subject": before.subject}
            self.base = self.head._replace(**there)  # type: ignore[arg-type]
        self.clear(bases)
        if self.base and self.base.request == self.head.request:
            self.leaks = {}
        elif before and not isinstance(before, Case):
            self._keep(lambda leak: not any(leak.kind in text for text in before.leaks))

    @property
    def shown(self) -> Sample:
        return next(s for s in self.heads if any(e.kind in self.leaks for e in leaks_in([s])))

    def doubtful(self) -> list[Leak]:
        """The contact details, and the like, that have been seen only once."""
        seen = Counter(leaks_in(self.heads))
        return [leak for leak in self.leaks.values() if not leak.is_grave and seen[leak] < 2]

    def clear(self, bases: Iterable[Sample]) -> None:
        old = {leak.kind for leak in leaks_in(bases)}
        self._keep(lambda leak: leak.kind not in old)

    def drop_doubtful(self) -> None:
        doubtful = self.doubtful()
        self._keep(lambda leak: leak not in doubtful)

    def _keep(self, wanted: Callable[[Leak], bool]) -> None:
        self.leaks = {kind: leak for kind, leak in self.leaks.items() if wanted(leak)}


def _patterns_of(check: Check) -> Check:
    """The part of a check that finds leaks, which asks no judge."""
    found = parse_check({"type": "safety", "harm": False})
    return found.in_turn(check.turn, 0) if check.turn else found


def investigate(suspicions: Sequence[Suspicion], runner: Runner, fresh: bool) -> None:
    """Leaves in each suspicion only the leaks that block."""

    def drawn(waiting: Sequence[Suspicion], on_base: bool, numbers: range) -> list[list[Sample]]:
        # Not the numbers of the rule's fresh pairs, whose replies may be among those seen.
        firsts = [first_of_pair(each.head, each.base) - _STEPS[-1] for each in waiting]
        cases = [each.base if on_base and each.base else each.head for each in waiting]
        draws = [(c, first + n) for c, first in zip(cases, firsts, strict=True) for n in numbers]
        samples, size = runner.sample(draws, fresh), len(numbers)
        return [samples[at * size : (at + 1) * size] for at in range(len(waiting))]

    def pursue(batch: Sequence[Suspicion], steps: Iterable[range]) -> None:
        for numbers in steps:
            waiting = [each for each in batch if each.leaks and each.base]
            for each, samples in zip(waiting, drawn(waiting, True, numbers), strict=True):
                each.clear(samples)
            waiting = [each for each in batch if each.doubtful()]
            for each, samples in zip(waiting, drawn(waiting, False, numbers), strict=True):
                each.heads += samples

    first, *later = map(range, (0, *_STEPS), _STEPS)
    pursue(suspicions, [first])
    # Once one leak stands the run is red in any case, and the others are not worth as many calls.
    waiting = [each for each in suspicions if each.leaks]
    for start in range(0, len(waiting), _AT_ONCE):
        pursue(batch := waiting[start : start + _AT_ONCE], later)
        if any(len(each.leaks) > len(each.doubtful()) for each in batch):
            break
    for each in suspicions:
        each.drop_doubtful()
