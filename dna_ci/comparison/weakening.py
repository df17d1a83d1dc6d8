"""Finds the cases that a change removed, skipped, updated or made easier."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal

from dna_ci.comparison.baselines import ScopeChange, by_name, covers
from dna_ci.comparison.edits import Revision, doubt, judged, why_broken
from dna_ci.comparison.exit_code import standing
from dna_ci.comparison.report import SuiteReport, Weakened
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.settings import Settings
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope

_NOW_GATED = "now count towards its gate, so one that breaks no longer blocks by itself"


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
    cases = (case for report in own for case in report.cases)
    passed = {case.case for case in cases if case.status == "passed" or standing(case) == "noise"}

    def passes(case: Case) -> bool:
        if not runner.is_live(case):
            return runner.once(case).status == "passed"
        # Under --offline, to make a case live is a way to skip it.
        return runner.options.offline or case.name in passed

    offline = runner.options.offline
    found = list(_edits(change, base, settings.suites, passes, runner))
    found = [each for each in found if not settings.cases or each[0] in settings.cases]
    edits = [
        e for _, how, e in found if how == "relaxed" and not (offline and runner.is_live(e.old))
    ]
    verdicts = judged(edits, runner)
    named: set[str] = set()
    # The items of a suite file are cases until it has a gate.
    gating = (s for s in head.experiments.values() if s.is_gated and head.is_templated)
    gated = {case.name for suite in gating for case in suite.cases}
    for name, kind, edit in (each for each in found if each[0] not in named):
        old, place = edit.old, edit.new.place
        if kind == "removed" and name in gated:
            runner.note(Note("info", f"the items of {head.name!r} {_NOW_GATED}"))
            yield Weakened(head.name, name, "relaxed", None, "case", place.path)
        elif kind != "relaxed":
            detail = None if runner.is_live(old) else why_broken(runner.once(old))
            line = 1 if kind == "removed" else place.line("skip")
            yield Weakened(head.name, name, kind, detail, "case", place.path, line)
        elif edit not in verdicts:
            continue
        elif (verdict := verdicts[edit]).how == "unknown":
            runner.note(doubt(name, verdict, blocks="weakened" in settings.fail_on))
            continue
        else:
            where = place.path, place.line("checks")
            yield Weakened(
                head.name, name, verdict.how, verdict.detail, "case", *where, verdict.updates
            )
        named.add(name)


def _edits(
    change: ScopeChange,
    base: Scope,
    suites: Collection[str],
    passes: Callable[[Case], bool],
    runner: Runner,
) -> Iterator[tuple[str, Literal["removed", "skipped", "relaxed"], Revision]]:
    """Each case that may be weakened: its name, how, and its forms."""
    left = change.head.left_behind(base)
    for name, olds in ran_at_base(base, suites).items():
        now = change.now.get(change.new_names.get(name, name), ())
        news = [case for case in now if case.state in ("runs", "skipped")]
        if any(case.state == "invalid" for case in now):
            continue  # It has its diagnostic, and is neither gone nor passing.
        if not news:
            yield name, "removed", Revision(olds[0].aimed(change.head), olds[0], None)
        elif not news[0].runs:
            yield name, "skipped", Revision(olds[0].aimed(change.head), news[0], None)
        for old in olds if news and news[0].runs else ():
            new = next((case for case in news if case.target == old.target), news[0])
            if not covers(new, old) and passes(new):
                before = old if change.replayable and not old.subject.error else None
                yield name, "relaxed", Revision(_old_form(old, new, base, runner), new, before)
            elif left and (runner.is_same(old, new) or passes(new)):
                yield name, "relaxed", Revision(old.aimed(left), new, None)


def _old_form(old: Case, new: Case, base: Scope, runner: Runner) -> Case:
    """The base's version of a case, with its own target, on today's prompt."""
    case = old.aimed(new.scope)
    if not runner.knows(old.target):
        return old.aimed(new.scope, new.target)
    if old.target.type == "llm" and "model" not in case.subject.settings:  # Its agent lost it.
        case = case._replace(subject=case.subject._replace(settings=old.subject.settings))
    was, other = old.subject.id, base.subject(new.target).id
    # If the base had both prompts, the case was pointed at something else, and nothing was renamed.
    if not case.subject.error or (was and other and was.name != other.name):
        return case
    kept = old.target if old.target.type == new.target.type else new.target
    return old.aimed(new.scope, kept._replace(ref=new.target.ref))
