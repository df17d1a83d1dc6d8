"""Finds what a change removed, skipped or made easier, and what it does to gates and Access."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Literal

from dna_ci.comparison.baselines import ScopeChange, by_name, covers
from dna_ci.comparison.pairing import Followed
from dna_ci.comparison.report import SuiteReport, Weakened
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.model.settings import Settings
from dna_ci.model.suite import SCORES, Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope, Sides
from dna_ci.wording import listed

_ROUNDS = (range(1), range(1, 3), range(3, 10))  # The numbers of the samples in each.
_LATER = "until it is merged, the default branch's version still applies"


def ran_at_base(base: Scope, suites: Collection[str]) -> dict[str, list[Case]]:
    return by_name(case for case in base.cases(suites) if case.runs)


def weakened(
    changes: Sequence[ScopeChange],
    gone: Sequence[Scope],
    reports: Sequence[SuiteReport],
    settings: Settings,
    runner: Runner,
) -> Iterator[Weakened]:
    """The weakened cases of every scope, and those of the scopes that are `gone`."""
    moved = {(s, case.name) for c in changes for s, case in c.moved.values() if s is not c.base}
    for change in changes:
        found = _weakened_in(change, reports, settings, runner)
        yield from (each for each in found if (change.base, each.case) not in moved)
    for base in gone:
        for name, (case, *_) in ran_at_base(base, settings.suites).items():
            if (base, name) not in moved:
                yield Weakened(base.name, name, "removed", path=case.place.path)


def _weakened_in(
    change: ScopeChange, reports: Sequence[SuiteReport], settings: Settings, runner: Runner
) -> Iterator[Weakened]:
    """Runs the base's version of each edited, skipped or removed case on the new prompts."""
    base, head = change.base, change.head
    if base is None or head.fatal():
        return
    own = (report for report in reports if (report.base_dir, report.scope) == head.id)
    passed = {case.case for report in own for case in report.cases if case.status == "passed"}

    def passes(case: Case) -> bool:
        if not runner.is_live(case):
            return runner.once(case).status == "passed"
        # Under --offline, to make a case live is a way to skip it.
        return runner.options.offline or case.name in passed

    found = list(_edits(change, base, settings.suites, passes, runner))
    edits = {old: new for _, how, old, new in found if how == "relaxed" and runner.is_live(old)}
    samples = _old_samples(edits, runner) if edits and not runner.options.offline else {}
    named: set[str] = set()
    for name, kind, old, new in (each for each in found if each[0] not in named):
        sample = samples.get(old) if runner.is_live(old) else runner.once(old)
        if sample and sample.unanswered and old in edits:
            message = f"whether the edit weakens {name} is unknown: {sample.error}"
            runner.note(Note("undecided" if "weakened" in settings.fail_on else "notice", message))
        if (detail := sample and _why(sample)) or kind != "relaxed":
            named.add(name)
            line = (
                1
                if kind == "removed"
                else new.place.line("skip" if kind == "skipped" else "checks")
            )
            yield Weakened(head.name, name, kind, detail, path=new.place.path, line=line)


def _edits(
    change: ScopeChange,
    base: Scope,
    suites: Collection[str],
    passes: Callable[[Case], bool],
    runner: Runner,
) -> Iterator[tuple[str, Literal["removed", "skipped", "relaxed"], Case, Case]]:
    """Each case that may be weakened: its name, how, its old form on today's prompt, its new."""
    for name, olds in ran_at_base(base, suites).items():
        now = change.now.get(change.new_names.get(name, name), ())
        news = [case for case in now if case.state in ("runs", "skipped")]
        if any(case.state == "invalid" for case in now):
            continue  # It has its diagnostic, and is neither gone nor passing.
        if not news:
            yield name, "removed", olds[0].aimed(change.head), olds[0]
        elif not news[0].runs:
            yield name, "skipped", olds[0].aimed(change.head), news[0]
        for old in olds if news and news[0].runs else ():
            new = next((case for case in news if case.target == old.target), news[0])
            if not covers(new, old) and passes(new):
                yield name, "relaxed", _old_form(old, new, base, runner), new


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


def _old_form(old: Case, new: Case, base: Scope, runner: Runner) -> Case:
    """The base's version of a case, with its own target, on today's prompt."""
    case = old.aimed(new.scope)
    if not runner.knows(old.target):
        return old.aimed(new.scope, new.target)
    was, other = old.subject.id, base.subject(new.target).id
    # If the base had both prompts, the case was pointed at something else, and nothing was renamed.
    if not case.subject.error or (was and other and was.name != other.name):
        return case
    kept = old.target if old.target.type == new.target.type else new.target
    return old.aimed(new.scope, kept._replace(ref=new.target.ref))


def _old_samples(edits: Mapping[Case, Case], runner: Runner) -> dict[Case, Sample]:
    """A sample of each old form that differs from its new one, all drawn together."""

    def model(case: Case) -> object:
        return case.target.type, case.subject.settings

    samples = _best_samples([old for old, new in edits.items() if model(old) != model(new)], runner)
    rest = {}
    for old, new in edits.items():
        # A model that was shut down must not block its own replacement.
        retired = old in samples and samples[old].unanswered and not runner.caller.out_of_budget
        if retired and old.target.type == new.target.type:
            why = samples.pop(old).error
            runner.note(Note("notice", f"a target that this change replaces gave no answer: {why}"))
        moved = old.aimed(new.scope, new.target).on(old.subject.prompt)
        if old not in samples and moved.key != new.key:
            rest[old] = moved, 0
    return samples | dict(zip(rest, runner.sample([*rest.values()]), strict=True))


def _best_samples(cases: Sequence[Case], runner: Runner) -> dict[Case, Sample]:
    """Samples each case until it passes, so that a failure now and then does not count."""
    best: dict[Case, Sample] = {}
    for numbers in _ROUNDS:
        draws = [
            (case, n) for case in cases if case not in best or _why(best[case]) for n in numbers
        ]
        for (case, _), sample in zip(draws, runner.sample(draws), strict=True):
            if case not in best or sample.status == "passed":
                best[case] = sample
    return best


def _why(sample: Sample) -> str | None:
    if sample.status not in BROKEN or sample.unanswered:
        return None
    return sample.error or next(score.detail for score in sample.scores if not score.passed)


def gate_edits(before: Scope | None, now: Scope) -> Iterator[Note]:
    """Tells the reviewer what a change does to gates, their datasets and Access."""
    if before is None:
        return
    for name in sorted({*before.experiments, *now.experiments} - now.invalid("Experiment").keys()):
        old, new = before.experiments.get(name), now.experiments.get(name)
        if not (old and old.gates):
            if new and new.gates:
                yield Note("notice", f"this change adds a gate to {name!r}: {_gates(new)}")
        elif new is None:
            hint = "until it is merged, the gate still applies wherever its agent remains"
            yield Note("notice", f"this change removes the gated experiment {name!r}", hint)
        elif parts := "; ".join(_differences(old, new)):
            yield Note(
                "notice", f"this change edits the gated experiment {name!r}: {parts}", _LATER
            )
    was, is_now = before.access(), now.access()
    if was[:2] != is_now[:2]:
        yield Note("notice", f"this change edits Access ({is_now.path or was.path})", _LATER)


def _differences(old: Suite, new: Suite) -> Iterator[str]:
    def fields(suite: Suite) -> dict[str, object]:
        own: dict[str, object] = {
            "agent": suite.agent,
            "target": suite.target,
            "evaluators": suite.common.checks,
        }
        own |= {"repeat": suite.repeat, "quality_bar": suite.quality_bar}
        return {**own, "test_end_user": suite.common.scenario.end_user}

    if _gates(old) != _gates(new):
        yield f"gate from {_gates(old)} to {_gates(new)}"
    yield from (name for name, value in fields(old).items() if value != fields(new)[name])
    was, now = ({case.name: case.written for case in side.cases} for side in (old, new))
    groups = {
        "no longer runs": [name for name in was if name not in now],
        "edits": [name for name in was if name in now and was[name] != now[name]],
        "adds": [name for name in now if name not in was],
    }
    for verb, names in (group for group in groups.items() if group[1]):
        yield f"dataset {new.dataset_name!r} {verb} {listed(names, 5)}"


def _gates(suite: Suite) -> str:
    conditions = (
        f"{each.metric}{f' of {each.evaluator}' if each.evaluator else ''} "
        f"{'≥' if each.metric in SCORES else '≤'} {each.threshold}"
        for each in suite.gates
    )
    return " and ".join(conditions) or "none"
