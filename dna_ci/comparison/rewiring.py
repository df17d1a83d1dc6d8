"""Lets a merged gate follow an app whose JSON a change gave another shape.

The change's `body` and paths count only once the merged ones get no answer at all. Until then they
could only serve to point the gate at an easier part of the reply.
"""

from collections.abc import Sequence

from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Weakened
from dna_ci.model.case import Case
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import Sample
from dna_ci.model.suite import Suite
from dna_ci.run.runner import Runner
from dna_ci.run.targets.wiring import rewired, wiring_of

_DETAIL = "the app no longer answers in its old shape, so the gate takes the new `body` and paths"


def with_new_wiring(
    gated: Sequence[Comparison], runner: Runner
) -> tuple[list[Comparison], list[Weakened]]:
    """Each merged gate keeps all else, and the base's app keeps the shape that it knows."""
    own = {(e.scope, e.former.name): e for e in gated if e.former and not (e.merged or e.tenant)}
    found, weakened = [], []
    for each in gated:
        edited = own.get((each.scope, each.suite.name))
        if each.merged and edited and _has_new_shape(each.suite, edited, runner):
            each, place = _on(each, wiring_of(edited.suite.common)), edited.suite.common.place
            named, where = (each.scope.name, edited.suite.name), (place.path, place.line("target"))
            weakened.append(Weakened(*named, "relaxed", _DETAIL, "experiment", *where))
        found.append(each)
    return found, weakened


def _has_new_shape(merged: Suite, edited: Comparison, runner: Runner) -> bool:
    assert edited.former
    was, now = edited.former.common, edited.suite.common
    is_same_app = merged.target.type == now.target.type and now.target.type in runner.apps
    # The default branch may have edited the target too, since the change began.
    if not (is_same_app and wiring_of(merged.common) == wiring_of(was) != wiring_of(now)):
        return False
    lost = None if _if_silent(edited.suite, runner) else _if_silent(merged, runner)
    for sample in {sample.error: sample for sample in lost or ()}.values():
        runner.excuse(sample)
    return bool(lost)


def _if_silent(suite: Suite, runner: Runner) -> list[Sample] | None:
    """The first round's samples, if the app replied to no item."""
    samples = runner.sample([(case, n) for case in suite.cases for n in range(suite.repeat)])
    return None if any(each.transcript or not each.unanswered for each in samples) else samples


def _on(merged: Comparison, wiring: Frozen) -> Comparison:
    def moved(case: Case) -> Case:
        return case.aimed(case.scope, rewired(case.target, wiring))

    pairs = [pair._replace(case=moved(pair.case)) for pair in merged.pairs]
    return merged._replace(suite=merged.suite.mapped(moved), pairs=pairs)
