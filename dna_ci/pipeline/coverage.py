"""Finds the paragraphs and rules that could be deleted with no case noticing."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from dna_ci.compare.report import Passage, PromptCoverage
from dna_ci.evals.scoring import is_live
from dna_ci.evals.values import Job
from dna_ci.model.prompt import Prompt
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.subjects import PromptId, offline, prompts_of, readable, subjects
from dna_ci.pipeline.view import ScopeView
from dna_ci.review.coverage import Coverage, Unused
from dna_ci.review.guards import Guards
from dna_ci.review.passages import Origin, Piece, pieces


class Listed(NamedTuple):
    view: ScopeView
    key: PromptId
    prompt: Prompt


class Survey:
    """A source's text is guarded when any case would miss it, whichever prompt that case tests."""

    def __init__(self, snapshot: Snapshot, *, by_check: bool = False) -> None:
        """With `by_check`, a check counts even in a case that fails or is live."""
        self.subjects = subjects(readable(snapshot))
        self._pieces: dict[PromptId, list[Piece]] = {}
        self.guards = {
            key: Guards(
                prompt, offline(_each_check(jobs) if by_check else jobs), snapshot.runner.run
            )
            for key, (prompt, jobs) in self.subjects.items()
        }

    def pieces(self, key: PromptId, prompt: Prompt) -> list[Piece]:
        if key not in self._pieces:
            self._pieces[key] = pieces(prompt)
        return self._pieces[key]

    @cached_property
    def guarded(self) -> set[Origin]:
        found: set[Origin] = set()
        for key, guards in self.guards.items():
            for piece in self.pieces(key, self.subjects[key].prompt) if guards.passing else ():
                if piece.origin not in found and guards.notice(piece.cuts):
                    found.add(piece.origin)
        return found

    def listed(self, views: Sequence[ScopeView]) -> Iterator[Listed]:
        """A tenant that is told what everyone is told, and has no case, needs no row of its own."""
        seen = set()
        for view in views:
            prompts = prompts_of(view)
            for key, prompt in prompts.items():
                same = key.tenant is not None and prompts.get(key._replace(tenant=None)) == prompt
                if key not in seen and (key in self.subjects or not same):
                    seen.add(key)
                    yield Listed(view, key, prompt)


def _each_check(jobs: Iterable[Job]) -> Iterator[Job]:
    for job in jobs:
        yield from (job._replace(spec={**job.spec, "checks": [c]}) for c in job.spec["checks"])


def measure(views: Sequence[ScopeView]) -> tuple[PromptCoverage, ...]:
    return survey(views).prompts if views else ()


def survey(views: Sequence[ScopeView]) -> Coverage:
    found = Survey(views[0].snapshot)
    passages: dict[Origin, Passage] = {}
    rows: dict[PromptId, PromptCoverage] = {}
    for view, key, prompt in found.listed(views):
        own = {
            piece.origin: Passage(piece.text, *piece.origin[:2], piece.origin in found.guarded)
            for piece in found.pieces(key, prompt)
        }
        passages.update(own)
        cases = found.guards[key].passing if key in found.guards else 0
        rows[key] = PromptCoverage(
            view.name, view.base_dir, key.name, key.tenant, cases, tuple(own.values())
        )
    jobs = [job for key in rows if key in found.subjects for job in found.subjects[key].jobs]
    live = sum(is_live(job, ()) for job in jobs)
    return Coverage(
        tuple(rows.values()),
        tuple(passages.values()),
        tuple(row for key, row in rows.items() if key not in found.subjects),
        _unused(views),
        live,
        len(jobs) - live - sum(row.cases for row in rows.values()),
    )


def _unused(views: Sequence[ScopeView]) -> tuple[Unused, ...]:
    documents = {
        document.path: Unused(document.kind, document.name, document.path)
        for view in views
        for tenant in (None, *view.base.tenants(view.name))
        for document in view.composer.documents(view.name, tenant)
        if document.kind in ("Skill", "Guardrail")
    }
    # Another scope may be the one that uses what is inherited.
    for view in readable(views[0].snapshot):
        for prompt in prompts_of(view).values() if documents else ():
            for path in {span.path for span in prompt.spans}:
                documents.pop(path, None)
    return tuple(documents.values())
