"""The hunks of the prompts that changed: what they broke, and what no case guards."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Literal

from dna_ci.errors import DnaCiError, Invalid
from dna_ci.evals.cases import Entry
from dna_ci.evals.scoring import OFFLINE_TARGETS, is_live
from dna_ci.evals.values import BROKEN, Check, Job
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.subjects import PromptId, Subject, Versions, readable, subjects, tested_by
from dna_ci.pipeline.view import ScopeView, Target
from dna_ci.scope.documents import Document
from dna_ci.scope.traced import is_too_long
from dna_ci.verdict.cause import Causes
from dna_ci.verdict.diff import Differ, PromptDiff
from dna_ci.verdict.moves import Sources
from dna_ci.verdict.unguarded import mark_unguarded
from dna_ci.verdict.values import CaseReport, Cause, Failure, Hunk, PromptChange, SuiteReport


class Review:
    def __init__(self, head: Snapshot, base: Snapshot | None, changed: Sequence[Versions]) -> None:
        self._head, self._base = head, base
        self._sources = Sources(partial(_read, base), partial(_read, head))
        self._differ = Differ(self._sources.file)
        self._diffs: dict[PromptId, PromptDiff] = {}
        self._causes: dict[tuple[PromptId, str], Causes] = {}
        self._blamed: dict[int, set[str | None]] = {}
        self.prompts = tuple(map(self._describe, changed))

    def with_causes(self, suite: SuiteReport) -> SuiteReport:
        view = self._head.view(suite.base_dir, suite.scope)
        listed = view.suites.get(suite.suite)
        entries = {entry.name: entry for entry in listed.entries} if listed else {}
        cases = (
            self._case(view, case, entries[case.case])
            if case.status in BROKEN and case.case in entries
            else case
            for case in suite.cases
        )
        return suite._replace(cases=tuple(cases))

    def hunks(self) -> tuple[Hunk, ...]:
        """Ask after the causes: text that failed a case is not called unguarded."""
        diffs = ((diff, cache(partial(self._offline, key))) for key, diff in self._diffs.items())
        return mark_unguarded(self._differ.hunks, diffs, self._head.runner.run, self._blamed)

    @cached_property
    def _subjects(self) -> dict[PromptId, Subject]:
        return subjects(readable(self._head))

    def _offline(self, key: PromptId) -> list[Job]:
        subject = self._subjects.get(key)
        return [job for job in subject.jobs if not is_live(job, ())] if subject else []

    def _describe(self, versions: Versions) -> PromptChange:
        key, view, _, before, after = versions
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
            sources = _definition(versions)
        was, now = (len(prompt.text) if prompt else 0 for prompt in (before, after))
        return PromptChange(
            view.name, view.base_dir, key.name, key.tenant, change, sources, was, now, hunks
        )

    def _diff(self, versions: Versions) -> PromptDiff:
        key, before, after = versions.key, versions.before, versions.after
        assert before and after
        own = self._diffs.get(key._replace(tenant=None))
        if own and (before, after) == tuple(side.prompt for side in own.sides):
            return own
        before = self._sources.relocated(before, after)
        return self._differ.compare(before, after, lambda: list(_documents(versions)))

    def _case(self, view: ScopeView, case: CaseReport, entry: Entry) -> CaseReport:
        if not any(failure.new for failure in case.failures):
            return case
        tested = tested_by(view, entry.target)
        if tested is None:
            return case
        key, prompt = tested
        variables = entry.target.get("vars") if key.is_file else None
        if (key, repr(variables)) not in self._causes:
            causes = Causes(prompt, self._diffs.get(key), self._differ.hunks, variables)
            self._causes[key, repr(variables)] = causes
        causes = self._causes[key, repr(variables)]
        checks = {(check["type"], check.get("value")): check for check in entry.spec["checks"]}

        switch = self._switch(view, entry.target, key) if case.change == "regression" else None

        def explained(failure: Failure) -> Failure:
            check = checks.get((failure.type, failure.value), {"type": ""})
            return failure._replace(cause=switch or self._cause(case, check, causes))

        return case._replace(failures=tuple(explained(f) if f.new else f for f in case.failures))

    def _switch(self, view: ScopeView, target: Target, key: PromptId) -> Cause | None:
        """The line that gave a case another prompt, by making another agent the default."""
        if key.is_file or target.get("agent") or self._base is None:
            return None
        base = self._base.counterpart(view)
        with suppress(DnaCiError):
            if base and (was := base.source(target)) and was.name != key.name:
                documents = view.composer.documents(key.scope, key.tenant)
                genomes = (found for found in documents if found.kind == "Genome")
                places = (Cause(None, g.path, g.line("spec", "default_agent")) for g in genomes)
                return next(places, None)
        return None

    def _cause(self, case: CaseReport, check: Check, causes: Causes) -> Cause | None:
        if case.target_type not in OFFLINE_TARGETS or case.output is not None:
            return causes.of_reply(check) if case.change == "regression" else None
        cause = causes.of_check(check)
        if cause and cause.hunk is not None:
            line = None if check["type"] == "equals" else cause.nearest
            self._blamed.setdefault(cause.hunk, set()).add(line)
        return cause


def _read(snapshot: Snapshot | None, path: str) -> bytes | None:
    try:
        return snapshot.tree.read(path) if snapshot else None
    except Invalid:
        return None


def _documents(versions: Versions) -> Iterator[Document]:
    """Today's first, and a tenant's own before those that they change."""
    tenant = versions.key.tenant
    for view in () if versions.key.is_file else filter(None, (versions.view, versions.base_view)):
        yield from view.base.overlay(view.name, tenant).documents
        yield from view.composer.documents(view.name, tenant)
        for ancestor in view.base.chain(view.name)[1:]:
            # These are not inherited, but they decide what is.
            yield from (d for d in view.base.own(ancestor).documents if d.kind == "Genome")


def _definition(versions: Versions) -> tuple[str, ...]:
    """The file of an agent that was added or removed."""
    key, view = versions.key, versions.view if versions.after else versions.base_view
    if key.is_file or view is None:
        return (key.name,)
    composed = view.composer.view(view.name, key.tenant)
    return (composed.target(key.name).path,)
