"""What share of the prompts' paragraphs and rules the cases guard."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from dna_ci.comparison.report import Passage, PromptCoverage
from dna_ci.model.case import PromptId
from dna_ci.model.prompt import Prompt
from dna_ci.review.guards import Guards
from dna_ci.review.passages import Origin, pieces
from dna_ci.review.subjects import cases_by_prompt, prompt_at
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Project, Scope, ScopeId


class Share(NamedTuple):
    guarded: int
    total: int

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> "Share":
        flags = [passage.guarded for passage in passages]
        return cls(sum(flags), len(flags))

    @property
    def percent(self) -> float | None:
        """Rounded down to a tenth, so that 100 always means all."""
        return self.guarded * 1000 // self.total / 10 if self.total else None

    def reaches(self, minimum: float) -> bool:
        return self.guarded * 100 >= minimum * self.total - 1e-9


class Unused(NamedTuple):
    """A skill or guardrail that is in no prompt."""

    kind: str
    name: str
    path: str


class Coverage(NamedTuple):
    prompts: tuple[PromptCoverage, ...]
    passages: tuple[Passage, ...]  # Each once, however many prompts hold it.
    without_cases: tuple[PromptCoverage, ...]  # No suite runs a case on these, live or not.
    unused: tuple[Unused, ...]
    live_cases: int  # These two kinds of case guard nothing.
    failing_cases: int

    @property
    def share(self) -> Share:
        return Share.of(self.passages)


def by_file(passages: Iterable[Passage]) -> dict[str, list[Passage]]:
    files: dict[str, list[Passage]] = {}
    for passage in passages:
        files.setdefault(passage.path, []).append(passage)
    return files


class Listed(NamedTuple):
    scope: Scope
    key: PromptId
    prompt: Prompt


class Survey:
    """A source's text is guarded when any case would miss it, whichever prompt that case tests."""

    def __init__(self, project: Project, runner: Runner, *, by_check: bool = False) -> None:
        """With `by_check`, a check counts even in a case that fails or is live."""
        self.cases = cases_by_prompt(project)
        self.pieces = cache(lambda key, prompt: pieces(prompt))
        self.guards: dict[PromptId, Guards] = {}
        for key, cases in self.cases.items():
            own = project.scopes.get(ScopeId(key.folder, key.scope)) or next(project.readable())
            split = (case._replace(checks=(check,)) for case in cases for check in case.checks)
            offline = (case for case in (split if by_check else cases) if not runner.is_live(case))
            self.guards[key] = Guards(prompt_at(own, key), offline, runner)

    @cached_property
    def guarded(self) -> set[Origin]:
        found: set[Origin] = set()
        for key, guards in self.guards.items():
            for piece in self.pieces(key, guards.prompt) if guards.passing else ():
                if piece.origin not in found and guards.notice(piece.cuts):
                    found.add(piece.origin)
        return found

    def listed(self, scopes: Sequence[Scope]) -> Iterable[Listed]:
        """Each prompt, but for a tenant's that is everyone's and has no case of its own."""
        found: dict[PromptId, Listed] = {}
        for scope in scopes:
            prompts = scope.prompts()
            for key, prompt in prompts.items():
                same = key.tenant is not None and prompts.get(key._replace(tenant=None)) == prompt
                if key in self.cases or not same:
                    found.setdefault(key, Listed(scope, key, prompt))
        return found.values()


def survey(scopes: Sequence[Scope], runner: Runner) -> Coverage:
    """Finds the paragraphs and rules that could be deleted with no case noticing."""
    found = Survey(scopes[0].project, runner)
    passages: dict[Origin, Passage] = {}
    rows: dict[PromptId, PromptCoverage] = {}
    for scope, key, prompt in found.listed(scopes):
        own = {
            piece.origin: Passage(piece.text, *piece.origin[:2], piece.origin in found.guarded)
            for piece in found.pieces(key, prompt)
        }
        passages.update(own)
        passing = found.guards[key].passing if key in found.guards else 0
        row = PromptCoverage(scope.name, scope.folder, *key[:2], passing, (*own.values(),))
        rows[key] = row._replace(live_cases=sum(map(runner.is_live, found.cases.get(key, ()))))
    cases = [case for key in rows for case in found.cases.get(key, ())]
    live = sum(row.live_cases for row in rows.values())
    failing = len(cases) - live - sum(row.cases for row in rows.values())
    bare = tuple(row for key, row in rows.items() if key not in found.cases)
    return Coverage((*rows.values(),), (*passages.values(),), bare, _unused(scopes), live, failing)


def _unused(scopes: Sequence[Scope]) -> tuple[Unused, ...]:
    parts = (p for s in scopes for tenant in (None, *s.tenants()) for p in s.parts(tenant))
    unused = {p.path: Unused(p.kind, p.name, p.path) for p in parts if p.role == "optional"}
    # Another scope may be the one that uses what is inherited.
    for scope in scopes[0].project.readable():
        for prompt in scope.prompts().values() if unused else ():
            for path in {span.path for span in prompt.spans}:
                unused.pop(path, None)
    return tuple(unused.values())
