"""What a change does to gated experiments, their items and Access."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from dna_ci.comparison.baselines import Pair, covers
from dna_ci.comparison.edits import Revision, Verdict, doubt, judged, question_of
from dna_ci.comparison.pairing import Comparison, Followed, former_of
from dna_ci.comparison.report import Weakened
from dna_ci.comparison.sampling import usual_samples
from dna_ci.model.case import Case, Check
from dna_ci.model.diagnostic import Note
from dna_ci.model.scenario import Scenario
from dna_ci.model.suite import SCORES, Condition, Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope
from dna_ci.sources.sides import Sides
from dna_ci.tables import load
from dna_ci.wording import count, listed

_LATER = "until it is merged, the default branch's version applies, but for updated items"


_Part = tuple[Scenario, tuple[Check, ...]]  # An item, less its suite's evaluators.


class _Update(NamedTuple):
    was: _Part
    item: Case
    now: _Part


def with_updates(
    gated: Sequence[Comparison], runner: Runner, *, blocks: bool
) -> tuple[list[Comparison], list[Weakened]]:
    """Gives the merged gates each updated item's new form, and names the weakened items."""
    updated: dict[tuple[Scope, str], dict[str, _Update]] = {}
    weakened: list[Weakened] = []
    for each, former in ((each, each.former) for each in gated if each.former and each.is_own):
        own, shared = _verdicts(each, runner)
        updates = {edit.old.name for edit, found in own.items() if found.how == "updated"}
        twins = _twins(former, each.suite) if updates else {}
        forms = ((twins.get(new.name), new) for new in each.suite.cases)
        updated[each.scope, former.name] = {
            old.name: _Update(_own_part(old), new, _own_part(new))
            for old, new in forms
            if old and old.name in updates
        }
        weakened += _weakened(each, own, shared)
        for edit, verdict in (own | shared).items():
            if verdict.how == "unknown":
                runner.note(doubt(edit.new.name, verdict, blocks=blocks))
    found = [
        _updated(each, updated.get((each.scope, each.suite.name), {})) if each.merged else each
        for each in gated
    ]
    if runner.apps and runner.options.makes_calls:
        found, rewired = load(__package__, "rewiring.with_new_wiring")(found, runner)
        weakened += rewired
    # Where the updates were the only edits, the change's own definition is the merged one now.
    plain = (each for each in found if each.merged and not each.tenant)
    merged = {(each.scope, each.suite.name): each.suite for each in plain}
    return [
        each
        for each in found
        if each.merged or not each.suite.has_criteria_of(merged.get((each.scope, each.suite.name)))
    ], weakened


def is_edited(gated: Comparison) -> bool:
    return gated.former is not None and not gated.suite.has_criteria_of(gated.former)


def _verdicts(
    each: Comparison, runner: Runner
) -> tuple[dict[Revision, Verdict], dict[Revision, Verdict]]:
    """On the edits to items, and on what the edits to the evaluators or target do to each item."""
    suite, former = each.suite, each.former
    if not former or former.errors or not is_edited(each):
        return {}, {}
    if not runner.knows(former.target):
        return {}, {}
    # An agent that has only a new name is no new target.
    target = (
        former.target._replace(ref=suite.target.ref)
        if _is_gone(former, each.scope)
        else former.target
    )
    olds, own, shared = _twins(former, suite), [], []
    replayed = {pair.case.name for pair in each.pairs if isinstance(pair.before, Case)}
    for new in (case for case in suite.cases if case.name in olds):
        before = olds[new.name]
        same = new.checks == before.checks and len(_evaluators(new)) == len(_evaluators(before))
        if same and covers(new, before):
            continue
        old = before.aimed(each.scope, target)
        checks = (*_evaluators(old), *_own_part(new)[1])
        item = new.aimed(each.scope, target)._replace(checks=checks, scores_count=old.scores_count)
        if not covers(item, old):
            own.append(_narrowed(Revision(old, item, before if new.name in replayed else None)))
        if not covers(new, item):
            shared.append(Revision(item, new, None))
    usual = usual_samples((edit.new for edit in (*own, *shared)), runner)
    found = judged([e for e in (*own, *shared) if usual[e.new].status == "passed"], runner)
    return {e: found[e] for e in own if e in found}, {e: found[e] for e in shared if e in found}


def _narrowed(edit: Revision) -> Revision:
    """Leaves out the checks that the edit has no say in, which the item may fail as before."""
    old, new, before = edit
    if question_of(old) != question_of(new) or old.critical != new.critical:
        return edit
    idle = {c for c in old.checks if c in new.checks and not c.reads_reference}
    forms = [
        case._replace(checks=tuple(c for c in case.checks if c not in idle)) for case in (old, new)
    ]
    return Revision(forms[0], forms[1], before) if all(form.checks for form in forms) else edit


def _own_part(item: Case) -> _Part:
    return item.asked, item.checks[len(_evaluators(item)) :]


def _is_gone(former: Suite, scope: Scope) -> bool:
    return scope.subject(former.target).fault == "missing"


def _evaluators(item: Case) -> list[Check]:
    """Those of its suite's checks that apply to an item. They come before its own."""
    return [check for check in item.checks if not check.at]


def _twins(former: Suite, suite: Suite) -> dict[str, Case]:
    """By today's name, each item's old form: that of its name, else a lost one with its input."""
    olds, names = {case.name: case for case in former.cases}, {case.name for case in suite.cases}
    lost = {_asked(case): case for case in former.cases if case.name not in names}
    found = (
        (case.name, olds.get(case.name) or lost.pop(_asked(case), None)) for case in suite.cases
    )
    return {name: old for name, old in found if old}


def _asked(item: Case) -> Hashable:
    asked = item.asked
    return asked.input or asked.vars, asked.script, asked.simulated_user


def _weakened(
    each: Comparison, own: dict[Revision, Verdict], shared: dict[Revision, Verdict]
) -> Iterator[Weakened]:
    scope, place = each.scope.name, each.suite.common.place
    for edit, (how, detail, updates) in own.items():
        if how != "unknown":
            where = edit.new.place.path, edit.new.place.line()
            yield Weakened(scope, edit.new.name, how, detail, "item", *where, updates)
    if eased := [edit.new.name for edit, found in shared.items() if found.how != "unknown"]:
        items = f"{count(len(eased), 'item')} ({listed(eased, 5)})"
        detail = f"its old evaluators or target would fail {items}"
        yield Weakened(
            scope, each.suite.name, "relaxed", detail, "experiment", place.path, place.line()
        )


def _updated(merged: Comparison, updates: dict[str, _Update]) -> Comparison:
    def pair(old: Pair) -> Pair:
        update, case = updates.get(old.case.name), old.case
        # The default branch may have edited the item too, since the change began.
        if not (update and update.was == _own_part(case)):
            return old
        (scenario, own), new = update.now, update.item
        checks = (*_evaluators(case), *own)
        case = case._replace(name=new.name, place=new.place, written=new.written)
        return old._replace(case=case._replace(scenario=scenario, checks=checks).aimed(case.scope))

    pairs = list(map(pair, merged.pairs)) if updates else merged.pairs
    return merged._replace(
        suite=merged.suite._replace(cases=tuple(p.case for p in pairs)), pairs=pairs
    )


def loosened(before: Scope | None, now: Scope) -> Iterator[Weakened]:
    """The items that a change removes from gated experiments, and the gates that it lowers."""
    formers = {suite.name: former_of(before, now, suite) for suite in now.experiments.values()}
    successors = {old.name: now.experiments[name] for name, old in formers.items() if old}
    for old in (each for each in (before.experiments.values() if before else ()) if each.gates):
        new, place = successors.get(old.name), old.common.place
        if new is None:
            is_left = not (
                old.errors or old.name in now.invalid("Experiment") or _is_gone(old, now)
            )
            yield from [
                Weakened(now.name, old.name, "removed", None, "experiment", place.path)
            ] * is_left
        elif not (old.errors or new.errors or old.has_criteria_of(new)):
            kept = {case.name for case in _twins(old, new).values()}
            for case in (case for case in old.cases if case.name not in kept):
                yield Weakened(now.name, case.name, "removed", None, "item", case.place.path)
            if not all(any(g.asks_as_much_as(was) for g in new.gates) for was in old.gates):
                detail = f"its gate goes from {_gates(old.gates)} to {_gates(new.gates)}"
                where = new.common.place.path, new.common.place.line("gate")
                yield Weakened(now.name, new.name, "relaxed", detail, "experiment", *where)


def removed_gates(
    followed: Sequence[Followed], sides: Sides, scopes: Collection[str]
) -> Iterator[Weakened]:
    """The gates whose agent is gone. One that main gained after the base was not removed."""
    for origin, suite, *_ in (each for each in followed if each.scope is None):
        before, place = sides.before(origin) if sides.base else origin, suite.common.place
        had_it = before and before.subject(suite.target).fault != "missing"
        if had_it and origin.name in (scopes or [origin.name]):
            detail = f"{suite.agent or suite.target.ref.path or 'its agent'} is gone"
            yield Weakened(origin.name, suite.name, "removed", detail, "experiment", place.path)


def notes(before: Scope | None, now: Scope) -> Iterator[Note]:
    """Tells the reviewer what a change does to gates, their datasets and Access."""
    if before is None:
        return
    for name in sorted({*before.experiments, *now.experiments} - now.invalid("Experiment").keys()):
        old, new = before.experiments.get(name), now.experiments.get(name)
        if not (old and old.gates):
            if new and new.gates:
                yield Note("notice", f"this change adds a gate to {name!r}: {_gates(new.gates)}")
        elif new is None:
            hint = "until it is merged, the gate still applies wherever its agent remains"
            yield Note("notice", f"this change removes the gated experiment {name!r}", hint)
        elif parts := "; ".join(_differences(old, new)):
            yield Note(
                "notice", f"this change edits the gated experiment {name!r}: {parts}", _LATER
            )
    was, is_now = before.access(), now.access()
    if was[:2] != is_now[:2]:
        yield Note(
            "notice",
            f"this change edits Access ({is_now.path or was.path})",
            "it counts once it is merged",
        )


def _differences(old: Suite, new: Suite) -> Iterator[str]:
    def fields(suite: Suite) -> dict[str, object]:
        own: dict[str, object] = {
            "agent": suite.agent,
            "target": suite.target,
            "evaluators": suite.common.checks,
        }
        own |= {"repeat": suite.repeat, "quality_bar": suite.quality_bar}
        return {**own, "test_end_user": suite.common.scenario.end_user}

    if _gates(old.gates) != _gates(new.gates):
        yield f"gate from {_gates(old.gates)} to {_gates(new.gates)}"
    yield from (name for name, value in fields(old).items() if value != fields(new)[name])
    moved = [both for both in zip_longest(old.cases, new.cases) if not _is_same(*both)]
    was, now = ({both[side].name: both[side] for both in moved if both[side]} for side in (0, 1))
    groups = {
        "no longer runs": [name for name in was if name not in now],
        "edits": [name for name in was if name in now and not _is_same(was[name], now[name])],
        "adds": [name for name in now if name not in was],
    }
    for verb, names in (group for group in groups.items() if group[1]):
        yield f"dataset {new.dataset_name!r} {verb} {listed(names, 5)}"


def _is_same(old: Case | None, new: Case | None) -> bool:
    if not (old and new and old.name == new.name):
        return False
    written = old.written is new.written or _as_written(old) == _as_written(new)
    return written and old.asked == new.asked


def _as_written(item: Case) -> object:
    """Without the messages and the variables that its agent put in."""
    return {k: v for k, v in item.written.items() if k not in ("input", "vars")}


def _gates(gates: Sequence[Condition]) -> str:
    conditions = (
        f"{each.metric}{f' of {each.evaluator}' if each.evaluator else ''} "
        f"{'≥' if each.metric in SCORES else '≤'} {each.threshold}"
        for each in gates
    )
    return " and ".join(conditions) or "none"
