"""The hunks of the prompts that changed: what they broke, and what no case guards."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Literal

from dna_ci.compare.report import CaseReport, Cause, Hunk, PromptChange, SuiteReport, Watcher
from dna_ci.documents.document import Document
from dna_ci.documents.traced import is_too_long
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.evals.cases import Entry
from dna_ci.evals.scoring import is_live
from dna_ci.evals.values import BROKEN, Check, Job
from dna_ci.model.prompt import Prompt
from dna_ci.pipeline.baselines import Baseline, ScopeChange
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.subjects import (
    PromptId,
    Subject,
    Versions,
    offline,
    readable,
    subjects,
    tested_by,
)
from dna_ci.pipeline.view import ScopeView, Target
from dna_ci.review.cause import Causes
from dna_ci.review.diff import Differ, PromptDiff
from dna_ci.review.moves import Sources
from dna_ci.review.unguarded import mark_unguarded


class Review:
    def __init__(
        self,
        head: Snapshot,
        base: Snapshot | None,
        changed: Sequence[Versions],
        registered: Collection[str],
        change_of: Callable[[ScopeView], ScopeChange],
    ) -> None:
        self._head, self._base = head, base
        self._registered = registered
        self._baseline = cache(lambda view, name: Baseline(change_of(view), view.suites[name]))
        self._sources = Sources(partial(_read, base), partial(_read, head))
        self._differ = Differ(self._sources.file)
        self._diffs: dict[PromptId, PromptDiff] = {}
        self._causes: dict[tuple[PromptId, str, bool], Causes] = {}
        self._blamed: dict[int, set[str | None]] = {}
        self.prompts = tuple(map(self._describe, changed))

    def with_causes(self, suite: SuiteReport) -> SuiteReport:
        view = self._head.view(suite.base_dir, suite.scope)
        listed = view.suites.get(suite.suite)
        entries = {entry.name: entry for entry in listed.entries} if listed else {}
        cases = (
            self._case(view, suite.suite, case, entries[case.case])
            if case.status in BROKEN and case.case in entries
            else case
            for case in suite.cases
        )
        return suite._replace(cases=tuple(cases))

    def hunks(self) -> tuple[Hunk, ...]:
        """Ask after the causes: text that failed a case is not called unguarded."""
        diffs = ((diff, cache(partial(self._offline, key))) for key, diff in self._diffs.items())
        return mark_unguarded(self._differ.hunks, diffs, self._head.runner.run, self._blamed)

    def watchers(self, hunks: Sequence[Hunk]) -> tuple[Watcher, ...]:
        """What may yet turn out to guard the hunks that no offline case does."""
        marked = {at for at, hunk in enumerate(hunks) if any(line.unguarded for line in hunk.lines)}
        found = []
        for view in readable(self._head) if marked else ():
            for suite, name, target in _watching(view, self._registered):
                tested = tested_by(view, target)
                diff = self._diffs.get(tested[0]) if tested else None
                if seen := diff and marked.intersection(edit.hunk for edit in diff.edits):
                    found.append(Watcher(view.name, view.base_dir, suite, name, (*sorted(seen),)))
        return tuple(found)

    @cached_property
    def _subjects(self) -> dict[PromptId, Subject]:
        return subjects(readable(self._head))

    def _offline(self, key: PromptId) -> list[Job]:
        subject = self._subjects.get(key)
        return offline(subject.jobs) if subject else []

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

    def _case(self, view: ScopeView, suite: str, case: CaseReport, entry: Entry) -> CaseReport:
        tested = tested_by(view, entry.target) if any(f.new for f in case.failures) else None
        if tested is None:
            return case
        job = view.job(entry.name, entry.spec, entry.target)
        live = is_live(job, self._registered)
        if live and not self._only_the_prompt_changed(view, suite, case, entry, job):
            return case
        checks = {(check["type"], check.get("value")): check for check in entry.spec["checks"]}
        switch = self._switch(view, job.target, tested[0]) if case.change == "regression" else None

        def cause(check: Check) -> Cause | None:
            if live:
                return switch or self._causes_in(*tested, job, with_edits=True).of_reply(check)
            if self._fails_on_old_prompt(view, job, check):
                return self._causes_in(*tested, job, with_edits=False).of_check(check)
            return switch or self._blame(check, self._causes_in(*tested, job, with_edits=True))

        failures = (
            failure._replace(cause=cause(check))
            if failure.new and (check := checks.get((failure.type, failure.value)))
            else failure
            for failure in case.failures
        )
        return case._replace(failures=tuple(failures))

    def _only_the_prompt_changed(
        self, view: ScopeView, suite: str, case: CaseReport, entry: Entry, job: Job
    ) -> bool:
        """Never so against a pin or a record, since when an app or a provider may have changed."""
        if (case.change, case.baseline) != ("regression", "base"):
            return False
        from dna_ci.run.fingerprint import fingerprint

        before = self._baseline(view, suite).replay(entry, job).before
        return (
            isinstance(before, Job)
            and before.target == job.target
            and fingerprint(before._replace(prompt=job.prompt)) == fingerprint(job)
        )

    def _fails_on_old_prompt(self, view: ScopeView, job: Job, check: Check) -> bool:
        """Whether today's check would fail had the prompt not been edited."""
        if self._base is None:
            return False
        base = self._base.counterpart(view) or self._base.view(view.base_dir, view.name)
        with suppress(DnaCiError):
            before = base.job(job.case, {**job.spec, "checks": [check]}, job.target)
            return self._base.runner.run(before).status == "failed"
        return False

    def _causes_in(self, key: PromptId, prompt: Prompt, job: Job, *, with_edits: bool) -> Causes:
        variables = job.target.get("vars") if key.is_file else None
        known = (key, repr(variables), with_edits)
        if known not in self._causes:
            diff = self._diffs.get(key) if with_edits else None
            self._causes[known] = Causes(prompt, diff, self._differ.hunks, variables)
        return self._causes[known]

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

    def _blame(self, check: Check, causes: Causes) -> Cause | None:
        cause = causes.of_check(check)
        if cause and cause.hunk is not None:
            line = None if check["type"] == "equals" else cause.nearest
            self._blamed.setdefault(cause.hunk, set()).add(line)
        return cause


def _watching(
    view: ScopeView, registered: Collection[str]
) -> Iterator[tuple[str | None, str, Target]]:
    """The suite, name and target of each live case, and of each experiment, which has no suite."""
    for suite in view.suites.values():
        for entry in (entry for entry in suite.entries if entry.runs):
            if is_live(Job(view.name, entry.name, entry.spec, entry.target, None), registered):
                yield suite.name, entry.name, entry.target
    if view.records("Experiment"):
        from dna_ci.pipeline.experiments.definitions import experiments_of

        yield from ((None, name, found.target) for name, found in experiments_of(view).items())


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
