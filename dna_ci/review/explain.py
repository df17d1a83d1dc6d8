"""Adds to a report how each prompt changed, what that broke, and what no case guards."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Literal

from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import (
    AgentChange,
    CaseReport,
    Cause,
    Failure,
    Hunk,
    PromptChange,
    Report,
    Watcher,
)
from dna_ci.documents.traced import is_too_long
from dna_ci.errors import Invalid
from dna_ci.model.case import Case, Check, PromptId, Subject
from dna_ci.model.prompt import Prompt
from dna_ci.model.sample import BROKEN
from dna_ci.review.agents import AgentChanges
from dna_ci.review.alignment import as_tested
from dna_ci.review.cause import Causes
from dna_ci.review.diff import Differ, PromptDiff
from dna_ci.review.moves import Sources
from dna_ci.review.subjects import Versions, cases_by_prompt, changed, prompt_at
from dna_ci.review.unguarded import mark_unguarded
from dna_ci.run.runner import Runner
from dna_ci.sources.holdings import Part
from dna_ci.sources.project import Project, Scope
from dna_ci.sources.sides import Sides


def explain(
    report: Report,
    sides: Sides,
    scopes: Collection[str],
    runner: Runner,
    comparisons: Sequence[Comparison] = (),
) -> Report:
    """`comparisons` start with those that gave the report's suites."""
    versions = list(changed(sides.head, sides.base, scopes)) if sides.base else []
    review = _Review(sides, versions, runner, scopes)
    suites = []
    for suite, (scope, _, pairs, *_) in zip(report.suites, comparisons, strict=False):
        broken = any(case.status in BROKEN for case in suite.cases)
        by_name = {pair.case.name: pair for pair in pairs} if broken else {}
        cases = (
            review.with_causes(scope, c, by_name[c.case]) if c.failures else c for c in suite.cases
        )
        suites.append(suite._replace(cases=tuple(cases)) if broken else suite)
    hunks = review.hunks()
    watchers = tuple(review.watchers(hunks)) if report.scopes else ()
    return report._replace(
        suites=tuple(suites),
        prompts=review.prompts,
        agents=review.agents(),
        hunks=hunks,
        watchers=watchers,
    )


class _Review:
    def __init__(
        self, sides: Sides, versions: Sequence[Versions], runner: Runner, scopes: Collection[str]
    ) -> None:
        self._sides, self._runner = sides, runner
        self._sources = Sources(partial(_read, sides.base), partial(_read, sides.head))
        self._differ = Differ(self._sources.file)
        self._diffs: dict[PromptId, PromptDiff] = {}
        self._causes: dict[object, Causes] = {}
        self._blamed: dict[int, set[str | None]] = {}
        self.prompts = tuple(map(self._describe, versions))
        self._keys = [each.key for each in versions]
        self._equipment = AgentChanges(sides, scopes, len(self._differ.hunks))

    def agents(self) -> tuple[AgentChange, ...]:
        prompts = dict(zip(self._keys, self.prompts, strict=True))
        return tuple(self._equipment.listed(prompts, lambda key: len(self._tested.get(key, ()))))

    def with_causes(self, scope: Scope, report: CaseReport, pair: Pair) -> CaseReport:
        case, key, live = pair.case, pair.case.subject.id, self._runner.is_live(pair.case)
        if key and live and _only_equipment_changed(report, pair):
            hunk = self._equipment.cause_of(key, {t for c in case.checks for t in c.tools})
            return report._replace(failures=tuple(f._replace(cause=hunk) for f in report.failures))
        if key is None or (live and not _only_the_prompt_changed(report, pair)):
            return report
        # Cases that read the same text on both sides share one search.
        forms = () if live else self._forms(scope, case)
        texts = tuple(form.subject.prompt for form in forms)
        causes = partial(self._causes_in, scope, key, texts, forms)
        switch = self._switch(scope, case, key) if report.change == "regression" else None

        def cause(check: Check) -> Cause | None:
            if check.parts:
                parts = check.parts if live else self._broken_parts(scope, case, check)
                return next(filter(None, map(cause, parts)), None)
            if live:
                return switch or causes(True).of_reply(check)
            if self._fails_on_old_prompt(scope, case._replace(checks=(check,))):
                return causes(False).of_check(check)
            return switch or self._blame(check, causes(True).of_check(check))

        checks = {(check.type, check.value): check for check in case.checks}

        def explained(failure: Failure) -> Failure:
            # A judge has no value, and its failure names the rubric instead.
            check = checks.get((failure.type, failure.value)) or checks.get((failure.type, None))
            return failure._replace(cause=cause(check)) if failure.new and check else failure

        return report._replace(failures=tuple(map(explained, report.failures)))

    def hunks(self) -> tuple[Hunk, ...]:
        """Ask after the causes: text that failed a case is not called unguarded."""
        diffs = ((diff, partial(self._cases, key)) for key, diff in self._diffs.items())
        of_prompts = mark_unguarded(self._differ.hunks, diffs, self._runner, self._blamed)
        return (*of_prompts, *self._equipment.hunks)

    def watchers(self, hunks: Sequence[Hunk]) -> Iterator[Watcher]:
        """The live cases and experiments, which may yet guard what no offline case does."""
        marked = {at for at, hunk in enumerate(hunks) if any(line.unguarded for line in hunk.lines)}
        for scope in self._sides.head.readable() if marked else ():
            watching: list[tuple[str | None, Case]] = []
            watching += ((s.name, c) for s in scope.suites.values() for c in s.cases)
            watching += ((None, suite.common) for suite in scope.experiments.values())
            for suite, case in (w for w in watching if not w[0] or self._runner.is_live(w[1])):
                diff = case.subject.id and self._diffs.get(case.subject.id)
                if seen := diff and marked.intersection(edit.hunk for edit in diff.edits):
                    yield Watcher(scope.name, scope.folder, suite, case.name, (*sorted(seen),))

    @cached_property
    def _tested(self) -> dict[PromptId, list[Case]]:
        return cases_by_prompt(self._sides.head)

    def _cases(self, key: PromptId) -> list[Case]:
        return [case for case in self._tested.get(key, ()) if not self._runner.is_live(case)]

    def _describe(self, versions: Versions) -> PromptChange:
        key, scope, _, before, after = versions
        change: Literal["changed", "added", "removed"] = "added" if after else "removed"
        hunks: tuple[int, ...] = ()
        sources: tuple[str, ...]
        if before and after and (is_too_long(before.text) or is_too_long(after.text)):
            change, sources = "changed", ()  # A diff of so many lines would fill the memory.
        elif before and after:
            diff = self._diffs[key] = self._diff(versions)
            change, sources = "changed", diff.sources
            hunks = tuple(dict.fromkeys(edit.hunk for edit in diff.edits))
        else:
            holder = None if key.is_file else scope if after else versions.base
            place = holder and holder.place_of(key.name, key.tenant)
            sources = (place[0] if place else key.name,)
        was, now = (len(prompt.text) if prompt else 0 for prompt in (before, after))
        return PromptChange(scope.name, scope.folder, *key[:2], change, sources, was, now, hunks)

    def _diff(self, versions: Versions) -> PromptDiff:
        key, before, after = versions.key, versions.before, versions.after
        assert before and after
        own = self._diffs.get(key._replace(tenant=None))
        if own and (before, after) == tuple(side.prompt for side in own.sides):
            return own

        def parts() -> list[Part]:
            scopes = () if key.is_file else filter(None, (versions.scope, versions.base))
            return [part for scope in scopes for part in scope.parts(key.tenant)]

        return self._differ.compare(self._sources.relocated(before, after), after, parts)

    def _forms(self, scope: Scope, case: Case) -> tuple[Case, ...]:
        """A case with variables, on today's prompt and on the base's."""
        if not (
            case.subject.is_filled or (case.target.ref.path and case.target.ref.vars is not None)
        ):
            return ()
        base = self._sides.base.stand_in(scope) if self._sides.base else None
        return case, case.aimed(base) if base else case

    def _causes_in(
        self, scope: Scope, key: PromptId, texts: object, forms: Sequence[Case], with_edits: bool
    ) -> Causes:
        if (known := (scope, key, texts, with_edits)) not in self._causes:
            now, diff = prompt_at(scope, key), self._diffs.get(key) if with_edits else None

            def filled(prompt: Prompt) -> Prompt:
                return as_tested(prompt, forms[prompt.text != now.text]) if forms else prompt

            self._causes[known] = Causes(now, diff, self._differ.hunks, filled)
        return self._causes[known]

    def _broken_parts(self, scope: Scope, case: Case, group: Check) -> list[Check]:
        """The parts of a group that fail, with those that the edit broke first."""
        alone = (case._replace(checks=(part,)) for part in group.parts)
        failing = [each for each in alone if self._runner.once(each).status == "failed"]
        failing.sort(key=partial(self._fails_on_old_prompt, scope))
        return [each.checks[0] for each in failing]

    def _fails_on_old_prompt(self, scope: Scope, case: Case) -> bool:
        """Whether today's check would fail had the prompt not been edited."""
        base = self._sides.base.stand_in(scope) if self._sides.base else None
        return base is not None and self._runner.once(case.aimed(base)).status == "failed"

    def _switch(self, scope: Scope, case: Case, key: PromptId) -> Cause | None:
        """The line that gave a case another prompt, by making another agent the default."""
        base = None if key.is_file or case.target.ref.agent else self._sides.before(scope)
        if not (base and (was := base.subject(case.target).id) and was.name != key.name):
            return None
        place = scope.beside(key.scope).place_of(None, key.tenant)
        return place and Cause(None, *place)

    def _blame(self, check: Check, cause: Cause | None) -> Cause | None:
        if cause and cause.hunk is not None:
            line = None if check.type == "equals" else cause.nearest
            self._blamed.setdefault(cause.hunk, set()).add(line)
        return cause


def _only_the_prompt_changed(report: CaseReport, pair: Pair) -> bool:
    """Never so against a pin or a record, since when an app or a provider may have changed."""
    case, before = pair.case, pair.before
    if report.change != "regression" or not isinstance(before, Case):
        return False
    return _is_same(before, case) and _bare(before)[2:6] == _bare(case)[2:6]


def _only_equipment_changed(report: CaseReport, pair: Pair) -> bool:
    case, before = pair.case, pair.before
    if report.change != "regression" or not isinstance(before, Case) or before.subject.on_base_app:
        return False
    return _is_same(before, case) and _bare(before).prompt == _bare(case).prompt


def _is_same(before: Case, case: Case) -> bool:
    """Whether two cases differ in nothing but their agent."""
    own = (each._replace(subject=case.subject, scenario=each.asked).key for each in (before, case))
    return before.target == case.target and len({*own}) == 1


def _bare(case: Case) -> Subject:
    """Its subject before it was filled in."""
    return case.scope.subject(case.target) if case.subject.is_filled else case.subject


def _read(project: Project | None, path: str) -> bytes | None:
    with suppress(Invalid):
        return project.tree.read(path) if project else None
    return None
