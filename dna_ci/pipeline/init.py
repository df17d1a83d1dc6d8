"""Writes a first suite, and a workflow that runs it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from dna_ci.compat import starter
from dna_ci.errors import Invalid
from dna_ci.files.tree import join
from dna_ci.files.writes import write_text
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.coverage import Listed, Survey
from dna_ci.pipeline.diagnose import runs_suites
from dna_ci.pipeline.doubts import Doubts
from dna_ci.pipeline.subjects import PromptId, offline, require_prompts
from dna_ci.pipeline.view import ScopeView
from dna_ci.review.passages import Piece
from dna_ci.review.starter import Draft, drafts, short_name
from dna_ci.sources.dna.base import LIBRARY
from dna_ci.sources.dna.layout import LAYOUT

WORKFLOW = ".github/workflows/dna-ci.yml"
_NEW_SCOPE = "prompts"


class Written(NamedTuple):
    path: str
    cases: int
    checks: int


class Started(NamedTuple):
    files: list[Written]  # Empty when everything was guarded already.
    new_workflow: bool
    left_out: list[Diagnostic]  # Why some text got no check.
    failing: int  # The offline cases on these prompts that fail already.


def init(context: Context, files: Sequence[str]) -> Started:
    listed = [*_plain_files(context, files)] if files else None
    survey = Survey(context.head, by_check=True)
    if listed is None:
        listed = list(survey.listed(context.head.select(context.settings.scopes)))
    if not any(survey.pieces(key, prompt) for _, key, prompt in listed):
        require_prompts(context.head.select(context.settings.scopes))
        hint = "add an agent with an instruction, or name a prompt file: `dna-ci init FILE`"
        raise Invalid("there is no prompt with text to guard", hint)
    # Each scope holds its own cases, so that `check --scope` runs them.
    by_home: dict[ScopeView, list[tuple[Listed, Draft]]] = {}
    home_of = cache(_home_of)
    doubts = Doubts()
    for found, draft in _drafts(survey, listed, doubts):
        by_home.setdefault(home_of(found.view), []).append((found, draft))
    for fault in () if by_home else doubts.reasons:
        if fault.severity == "error":
            said = f"{fault.path}:{fault.line}: error[{fault.code}]: {fault.message}"
            raise Invalid(f"no case was written, since the prompt is wrong: {said}", fault.hint)
    taken = {home.base_dir: _names(home, "EvalCase") for home in by_home}
    planned = [_plan(context, home, own, taken[home.base_dir]) for home, own in by_home.items()]
    for written, text in planned:
        write_text(_on_disk(context, written.path), text, overwrite=False)
    new_workflow = _write_workflow(context, listed[0].view.base_dir)
    tested = (survey.subjects[key] for _, key, _ in listed if key in survey.subjects)
    jobs = offline(job for subject in tested for job in subject.jobs)
    failing = sum(context.head.runner.run(job).status != "passed" for job in jobs)
    return Started([written for written, _ in planned], new_workflow, [*doubts.reasons], failing)


def _plain_files(context: Context, files: Sequence[str]) -> Iterator[Listed]:
    paths = [_in_repository(context, file) for file in files]
    view = _scope_for_files(context)
    prompts = (view.source({"type": "file", "path": path}) for path in paths)
    for prompt in dict.fromkeys(filter(None, prompts)):
        if not any(map(str.isalnum, prompt.text)):
            raise Invalid(f"{prompt.name} has no text to guard", "write the prompt first")
        yield Listed(view, PromptId(prompt.name), prompt)


def _in_repository(context: Context, file: str) -> str:
    root, real = context.workspace.root, os.path.realpath(file)
    if not os.path.isfile(real):
        fault = "is a folder" if os.path.isdir(real) else "does not exist"
        raise Invalid(f"{file} {fault}", "name the files that hold your prompts")
    if not real.startswith(os.path.join(root, "")):
        hint = "move it there, or run dna-ci in the repository that holds it"
        raise Invalid(f"{file} is outside the repository {root}", hint)
    path = os.path.relpath(real, root).replace(os.sep, "/")
    if context.workspace.tree.kind(path) != "file":
        hint = f"a case reads only what git tracks: stop ignoring it, or run `git add -f {file}`"
        raise Invalid(f"{file} is ignored by git or not tracked, so CI would not have it", hint)
    return path


def _scope_for_files(context: Context) -> ScopeView:
    """An existing scope if there is one, since a new one could become DNA's default."""
    workspace, named = context.workspace, context.settings.scopes
    if named:
        return _home(context.head.select(named))
    if context.settings.path or workspace.roots(workspace.tree):
        base_dir = workspace.nearest_root()
    else:
        base_dir = LAYOUT.folder
    views = [view for view in context.head.scopes.values() if view.base_dir == base_dir]
    usable = [view for view in views if view.name != LIBRARY]
    view = _home(usable) if usable else context.head.view(base_dir, _NEW_SCOPE)
    view.refuse_if_fatal()
    return view


def _home(views: Sequence[ScopeView]) -> ScopeView:
    """The first scope that no other inherits from, so that each case runs once."""
    base = views[0].base
    ancestors = {name for scope in base.scope_names for name in base.chain(scope)[1:]}
    return min(views, key=lambda view: view.name in ancestors)


def _home_of(view: ScopeView) -> ScopeView:
    """`_lib` runs no suite, so the cases for its agents go into a scope that does."""
    if runs_suites(view):
        return view
    names = (name for name in view.base.scope_names if name != LIBRARY)
    return _home([view.snapshot.view(view.base_dir, name) for name in names])


def _drafts(
    survey: Survey, listed: Sequence[Listed], doubts: Doubts
) -> Iterator[tuple[Listed, Draft]]:
    guarded = set(survey.guarded)
    for found in listed:
        pieces = doubts.sound(found, survey.pieces(found.key, found.prompt))
        unguarded = [piece for piece in pieces if piece.origin not in guarded]
        guarded.update(piece.origin for piece in unguarded)
        shared = _shared(survey, found.key, pieces, unguarded)
        yield from ((found, draft) for draft in drafts(found.prompt, unguarded, shared))


def _shared(
    survey: Survey, key: PromptId, pieces: Sequence[Piece], unguarded: Sequence[Piece]
) -> list[Piece]:
    """A piece of each source that could leave this prompt while other prompts' cases pass."""
    guards, held = survey.guards.get(key), {piece.path for piece in unguarded}
    first: dict[str, Piece] = {}
    for piece in pieces if key.tenant is None else ():
        if piece.path not in held and guards and guards.notice(piece.cuts):
            held.add(piece.path)
        first.setdefault(piece.path, piece)
    return [piece for path, piece in first.items() if path not in held]


def _plan(
    context: Context, home: ScopeView, drafted: Sequence[tuple[Listed, Draft]], taken: set[str]
) -> tuple[Written, str]:
    is_first = not taken and _is_alone(home)
    cases = {}
    for found, draft in drafted:
        name = _free(_case_name(found.key, draft), taken)
        target = _target(found.key, home)
        cases[name] = {"description": draft.description, "target": target, "checks": draft.checks}
    suite: dict[str, Any] = {"description": "Each prompt keeps its paragraphs and rules"}
    if not is_first:
        suite["cases"] = list(cases)  # Otherwise it would run the other suites' cases too.
    documents = [("EvalSuite", _free("starter", _names(home, "EvalSuite")), suite)]
    documents += [("EvalCase", name, spec) for name, spec in cases.items()]
    checks = sum(len(draft.checks) for _, draft in drafted)
    return Written(_free_path(context, home), len(cases), checks), starter.cases_file(documents)


def _names(home: ScopeView, kind: str) -> set[str]:
    """Those of every scope in the base, since scopes inherit and shadow each other's."""
    base = home.base
    groups = ((*base.records(s, kind), *base.rejected(s, kind)) for s in base.scope_names)
    return {name for group in groups for name in group}


def _case_name(key: PromptId, draft: Draft) -> str:
    parts = [short_name(key.name) if key.is_file else key.name, key.tenant, draft.label]
    words = "-".join(dict.fromkeys(filter(None, parts)))
    return re.sub(r"[\W_]+", "-", words.lower()).strip("-") or "prompt"


def _free(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    free = next(name for name in names if name not in taken)
    taken.add(free)
    return free


def _is_alone(home: ScopeView) -> bool:
    return set(home.base.scope_names) <= {home.name, LIBRARY}


def _target(key: PromptId, home: ScopeView) -> dict[str, str]:
    if key.is_file:
        return {"type": "file", "path": key.name}
    scope = None if _is_alone(home) else key.scope
    target = {"agent": key.name, "tenant": key.tenant, "scope": scope}
    return {"type": "prompt", **{field: value for field, value in target.items() if value}}


def _free_path(context: Context, home: ScopeView) -> str:
    folder = join(home.base_dir, home.name)
    there = _on_disk(context, folder)
    names = os.listdir(there) if os.path.isdir(there) else []
    # DNA never opens a `.yml` file, whereas it would warn of several documents in a `.yaml` one.
    path = join(
        folder, _free("starter-cases", {name.rpartition(".")[0] for name in names}) + ".yml"
    )
    repository = context.workspace.repository
    if repository and repository.git.ask("check-ignore", "--", path):
        hint = "stop ignoring it: `git check-ignore -v` names the rule"
        raise Invalid(f"git ignores {path}, so its cases would never run", hint)
    return path


def _write_workflow(context: Context, base_dir: str) -> bool:
    path = _on_disk(context, WORKFLOW)
    if any(map(os.path.lexists, (path, path.removesuffix("yml") + "yaml"))):
        return False
    found_by_itself = base_dir.rpartition("/")[2] == LAYOUT.folder
    write_text(
        path, starter.workflow(None if found_by_itself else base_dir or "."), overwrite=False
    )
    return True


def _on_disk(context: Context, path: str) -> str:
    return os.path.join(context.workspace.root, *path.split("/"))
