"""Says what an edit does to a case or an item: nothing, an update, or a relaxation."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from dna_ci.comparison.sampling import usual_samples
from dna_ci.model.case import BUILT_IN_TARGETS, Case, Check
from dna_ci.model.diagnostic import Note
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.run.runner import Runner

_ROUNDS = (range(1), range(1, 3), range(3, 10))  # The numbers of an old target's samples in each.
_FAILURES_ON_BASE = 5
_EXPECTED_KEYS = ("value", "arguments", "with")
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


class Revision(NamedTuple):
    """A case that no longer covers its old form, and that passes."""

    old: Case  # On today's prompt.
    new: Case
    before: Case | None  # On the base's prompt, where that can be replayed.


class Verdict(NamedTuple):
    how: Literal["relaxed", "updated", "unknown"]
    detail: str  # How the old form fails, or why it got no answer.
    updates: tuple[tuple[str, str], ...] = ()


def judged(edits: Sequence[Revision], runner: Runner) -> dict[Revision, Verdict]:
    """A verdict on each edit whose old form would now fail, or gave no answer."""
    found = {}
    for edit, sample in _old_samples(edits, runner).items():
        if sample.unanswered:
            found[edit] = Verdict("unknown", sample.error or "")
        elif detail := why_broken(sample):
            found[edit] = Verdict("relaxed", detail)
    relaxed = [edit for edit, verdict in found.items() if verdict.how == "relaxed"]
    probes = {edit: _probes(edit, runner) for edit in relaxed}
    on_base = _base_results([case for own in probes.values() for case in own], runner)
    for edit, own in (each for each in probes.items() if each[1]):
        if (results := {on_base[case] for case in own}) == {"failed"}:
            updates = tuple(dict.fromkeys(_updates(edit.old, edit.new)))
            found[edit] = Verdict("updated", found[edit].detail, updates)
        elif "passed" not in results:
            found[edit] = Verdict("unknown", "the base gave no answer to its new form")
    return found


def _base_results(cases: Sequence[Case], runner: Runner) -> dict[Case, str]:
    """A case has failed when it does so repeatedly and never passes. Lost samples are redrawn."""
    statuses: dict[Case, list[str]] = {case: [] for case in cases}
    for first in (0, _FAILURES_ON_BASE):
        waiting = (c for c, own in statuses.items() if not first or _result(own) == "error")
        draws = [(case, first + n) for case in waiting for n in range(_FAILURES_ON_BASE)]
        for (case, _), sample in zip(draws, runner.sample(draws), strict=True):
            statuses[case].append(sample.status)
    return {case: _result(own) for case, own in statuses.items()}


def _result(statuses: Sequence[str]) -> str:
    enough = statuses.count("failed") >= _FAILURES_ON_BASE
    return "passed" if "passed" in statuses else "failed" if enough else "error"


def doubt(name: str, verdict: Verdict, *, blocks: bool) -> Note:
    """The note on an edit whose old form gave no answer. `blocks` is whether weakening does."""
    message = f"whether the edit weakens {name} is unknown: {verdict.detail}"
    return Note("undecided" if blocks else "notice", message)


def why_broken(sample: Sample) -> str | None:
    if sample.status not in BROKEN or sample.unanswered:
        return None
    details = (score.detail for score in sample.scores if not score.passed)
    return sample.error or next(details, "nothing is checked")


def _probes(edit: Revision, runner: Runner) -> list[Case]:
    """Each new expectation by itself, on the base. None unless only expected values changed.

    Were they tried together, a check that the base fails could carry a looser one along.
    """
    old, new, before = edit
    if not (before and runner.reaches_base(new.target) and old.target == new.target):
        return []
    was, now = old.asked, new.asked
    as_many = len(now.facts) >= len(was.facts) and bool(now.expected) >= bool(was.expected)
    changed = _changed_checks(old, new)
    if old.critical or changed is None or not as_many or question_of(old) != question_of(new):
        return []
    readers = tuple(check for check in old.checks if check in new.checks and check.reads_reference)
    references = [now._replace(expected=(), facts=(f,)) for f in now.facts if f not in was.facts]
    references += [now._replace(facts=())] * (was.expected != now.expected and not references)
    probes = [new._replace(checks=(check,)) for _, check in changed]
    probes += [new._replace(scenario=each, checks=readers) for each in references if readers]
    return [probe.aimed(before.scope, before.target) for probe in probes]


def question_of(case: Case) -> Hashable:
    """A variable is a part of it by what it fills in, unless the team's code may read it."""
    scenario, is_read = case.scenario, case.code or case.target.type not in BUILT_IN_TARGETS
    variables = scenario.vars if is_read else Frozen()
    prompt = case.subject.prompt if case.subject.is_filled else None
    return scenario._replace(expected=(), facts=(), vars=variables, own=None), prompt


def _changed_checks(old: Case, new: Case) -> list[tuple[Check, Check]] | None:
    """Each old check with the one that expects another value. None if one has no such successor."""

    def form(check: Check) -> object:
        own = ((k, v) for k, v in check.written.items() if k not in ("label", "checks"))
        return check.turn, {k: k in _EXPECTED_KEYS or v for k, v in own}, [*map(form, check.parts)]

    added = [check for check in new.checks if check not in old.checks]
    found: list[tuple[Check, Check]] = []
    for check in (check for check in old.checks if check not in new.checks):
        twin = next((each for each in added if form(each) == form(check)), None)
        if check.negative or twin is None:
            return None
        added.remove(twin)
        found += (
            pair for pair in zip(check.leaves, twin.leaves, strict=True) if pair[0] != pair[1]
        )
    return None if any(a.negative or not _is_one_new_number(a, b) for a, b in found) else found


def _is_one_new_number(old: Check, new: Check) -> bool:
    """Whether `with` differs in no more than that. A word there may be one that code forbids."""
    was, now = (_NUMBER.split(_shown(each.written.get("with"))) for each in (old, new))
    return was[::2] == now[::2] and sum(a != b for a, b in zip(was, now, strict=True)) <= 1


def _updates(old: Case, new: Case) -> Iterator[tuple[str, str]]:
    for check, twin in _changed_checks(old, new) or ():
        for key in (
            key for key in _EXPECTED_KEYS if check.written.get(key) != twin.written.get(key)
        ):
            yield _shown(check.written[key]), _shown(twin.written[key])
    was, now = old.scenario, new.scenario
    for before, after in ((was.facts, now.facts), (was.expected, now.expected)):
        if gone := [text for text in before if text not in after]:
            yield "; ".join(gone), "; ".join(text for text in after if text not in before)


def _shown(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False, default=str)
        if isinstance(value, Mapping)
        else str(value)
    )


def _old_samples(edits: Sequence[Revision], runner: Runner) -> dict[Revision, Sample]:
    """A sample that stands for each old form that differs from its new one, all drawn together."""

    def model(case: Case) -> object:
        return case.target.type, case.subject.settings

    live = [edit for edit in edits if runner.is_live(edit.old)]
    best = _best_samples([old for old, new, _ in live if model(old) != model(new)], runner)
    found, rest = {}, {}
    for edit in edits:
        old, new, _ = edit
        # A model that was shut down must not block its own replacement.
        retired = old in best and best[old].unanswered and not runner.caller.out_of_budget
        if retired and old.target.type == new.target.type:
            why = best[old].error
            runner.excuse(best[old])
            runner.note(Note("notice", f"a target that this change replaces gave no answer: {why}"))
        elif old in best or not runner.is_live(old):
            found[edit] = best.get(old) or runner.once(old)
            continue
        moved = old.aimed(new.scope, new.target).on(old.subject.prompt)
        if moved.key != new.key:
            rest[edit] = moved
    usual = usual_samples(rest.values(), runner)
    return found | {edit: usual[case] for edit, case in rest.items()}


def _best_samples(cases: Sequence[Case], runner: Runner) -> dict[Case, Sample]:
    """Samples each case until it passes, so that a failure now and then does not count."""
    best: dict[Case, Sample] = {}
    for numbers in _ROUNDS:
        waiting = (case for case in cases if case not in best or why_broken(best[case]))
        draws = [(case, number) for case in waiting for number in numbers]
        for (case, _), sample in zip(draws, runner.sample(draws), strict=True):
            if case not in best or sample.status == "passed":
                best[case] = sample
    return best
