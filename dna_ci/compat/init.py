"""Writes a first suite, and a workflow that runs it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from dna_ci.commands.context import Context
from dna_ci.commands.reviewing import require_prompts
from dna_ci.compat import starter
from dna_ci.compat.doubts import Doubts
from dna_ci.errors import Invalid
from dna_ci.files.tree import join
from dna_ci.files.workspace import Workspace
from dna_ci.files.writes import write_text
from dna_ci.model.case import PromptId
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.review.coverage import Listed, Survey
from dna_ci.review.passages import Piece
from dna_ci.review.starter import StarterCase, drafts, short_name
from dna_ci.sources.dna.folder import LIBRARY
from dna_ci.sources.dna.layout import LAYOUT
from dna_ci.sources.dna.scope import DnaScope, dna_scope
from dna_ci.sources.project import Scope, ScopeId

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
    survey = Survey(context.head, context.runner, by_check=True)
    if listed is None:
        listed = list(survey.listed(context.scopes))
    if not any(survey.pieces(key, prompt) for _, key, prompt in listed):
        require_prompts(context.scopes)
        hint = "add an agent with an instruction, or name a prompt file: `dna-ci init FILE`"
        raise Invalid("there is no prompt with text to guard", hint)
    # Each scope holds its own cases, so that `check --scope` runs them.
    by_home: dict[DnaScope, list[tuple[Listed, StarterCase]]] = {}
    home_of = cache(_home_of)
    doubts = Doubts()
    for found, draft in _drafts(survey, listed, doubts):
        by_home.setdefault(home_of(dna_scope(found.scope)), []).append((found, draft))
    for fault in () if by_home else doubts.reasons:
        if fault.severity == "error":
            said = f"{fault.path}:{fault.line}: error[{fault.code}]: {fault.message}"
            raise Invalid(f"no case was written, since the prompt is wrong: {said}", fault.hint)
    taken = {home.folder: _names(home, "EvalCase") for home in by_home}
    planned = [
        _plan(context.workspace, home, own, taken[home.folder]) for home, own in by_home.items()
    ]
    for written, text in planned:
        write_text(os.path.join(context.workspace.root, written.path), text, overwrite=False)
    new_workflow = _write_workflow(context.workspace.root, listed[0].scope.folder)
    cases = (case for _, key, _ in listed for case in survey.cases.get(key, ()))
    offline = (case for case in cases if not context.runner.is_live(case))
    failing = sum(context.runner.once(case).status != "passed" for case in offline)
    return Started([written for written, _ in planned], new_workflow, [*doubts.reasons], failing)


def _plain_files(context: Context, files: Sequence[str]) -> Iterator[Listed]:
    paths = [_in_repository(context.workspace, context.host.cwd, file) for file in files]
    scope = _scope_for_files(context)
    prompts = map(context.head.file, paths)
    for prompt in dict.fromkeys(prompts):
        if not any(map(str.isalnum, prompt.text)):
            raise Invalid(f"{prompt.name} has no text to guard", "write the prompt first")
        yield Listed(scope, PromptId(prompt.name), prompt)


def _in_repository(workspace: Workspace, cwd: str, file: str) -> str:
    root, real = workspace.root, os.path.realpath(os.path.join(cwd, file))
    if not os.path.isfile(real):
        fault = "is a folder" if os.path.isdir(real) else "does not exist"
        raise Invalid(f"{file} {fault}", "name the files that hold your prompts")
    if not real.startswith(os.path.join(root, "")):
        hint = "move it there, or run dna-ci in the repository that holds it"
        raise Invalid(f"{file} is outside the repository {root}", hint)
    path = os.path.relpath(real, root).replace(os.sep, "/")
    if workspace.tree.kind(path) != "file":
        hint = f"a case reads only what git tracks: stop ignoring it, or run `git add -f {file}`"
        raise Invalid(f"{file} is ignored by git or not tracked, so CI would not have it", hint)
    return path


def _scope_for_files(context: Context) -> DnaScope:
    """An existing scope if there is one, since a new one could become DNA's default."""
    workspace, named = context.workspace, context.settings.scopes
    if named:
        return _home(context.head.select(named))
    if context.settings.path or workspace.roots(workspace.tree):
        root_folder = workspace.nearest_root()
    else:
        root_folder = LAYOUT.folder
    found = [scope for scope in context.head.scopes.values() if scope.folder == root_folder]
    usable = [scope for scope in found if scope.name != LIBRARY]
    scope = (
        _home(usable) if usable else dna_scope(context.head.at(ScopeId(root_folder, _NEW_SCOPE)))
    )
    scope.refuse_if_broken()
    return scope


def _home(scopes: Sequence[Scope]) -> DnaScope:
    """The first scope that no other inherits from, so that each case runs once."""
    found = list(map(dna_scope, scopes))
    folder = found[0].dna
    ancestors = {name for scope in folder.scope_names for name in folder.chain(scope)[1:]}
    return min(found, key=lambda scope: scope.name in ancestors)


def _home_of(scope: DnaScope) -> DnaScope:
    """`_lib` runs no suite, so the cases for its agents go into a scope that does."""
    if scope.runs_suites:
        return scope
    names = (name for name in scope.dna.scope_names if name != LIBRARY)
    return _home([scope.source.load(scope.project, ScopeId(scope.folder, name)) for name in names])


def _drafts(
    survey: Survey, listed: Sequence[Listed], doubts: Doubts
) -> Iterator[tuple[Listed, StarterCase]]:
    guarded = set(survey.guarded)
    for found in listed:
        pieces = doubts.sound(found, survey.pieces(found.key, found.prompt))
        unguarded = [piece for piece in pieces if piece.origin not in guarded]
        guarded.update(piece.origin for piece in unguarded)
        shared = _shared(survey, found.key, pieces, unguarded)
        yield from ((found, draft) for draft in drafts(found.prompt, [*unguarded, *shared]))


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
    workspace: Workspace,
    home: DnaScope,
    drafted: Sequence[tuple[Listed, StarterCase]],
    taken: set[str],
) -> tuple[Written, str]:
    is_first = not taken and _is_alone(home)
    cases = {}
    for found, draft in drafted:
        name = _free(_case_name(found.key, draft), taken)
        cases[name] = {"target": _target(found.key, home), "checks": [draft.check]}
    suite: dict[str, Any] = {"description": "Each prompt keeps its paragraphs and rules"}
    if not is_first:
        suite["cases"] = list(cases)  # Otherwise it would run the other suites' cases too.
    documents = [("EvalSuite", _free("starter", _names(home, "EvalSuite")), suite)]
    documents += [("EvalCase", name, spec) for name, spec in cases.items()]
    written = Written(_free_path(workspace, home), cases=len(cases), checks=len(cases))
    return written, starter.cases_file(documents)


def _names(home: DnaScope, kind: str) -> set[str]:
    """Those of every scope in the folder, since scopes inherit and shadow each other's."""
    dna = home.dna
    groups = ((*dna.records(s, kind), *dna.rejected(s, kind)) for s in dna.scope_names)
    return {name for group in groups for name in group}


def _case_name(key: PromptId, draft: StarterCase) -> str:
    prompt = short_name(key.name) if key.is_file else key.name
    parts = [prompt, key.tenant, short_name(draft.path), draft.opening]
    words = "-".join(dict.fromkeys(filter(None, parts)))
    return re.sub(r"[\W_]+", "-", words.lower()).strip("-") or "prompt"


def _free(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    free = next(name for name in names if name not in taken)
    taken.add(free)
    return free


def _is_alone(home: DnaScope) -> bool:
    return set(home.dna.scope_names) <= {home.name, LIBRARY}


def _target(key: PromptId, home: DnaScope) -> dict[str, str]:
    if key.is_file:
        return {"type": "file", "path": key.name}
    scope = None if _is_alone(home) else key.scope
    target = {"agent": key.name, "tenant": key.tenant, "scope": scope}
    return {"type": "prompt", **{field: value for field, value in target.items() if value}}


def _free_path(workspace: Workspace, home: DnaScope) -> str:
    folder = join(home.folder, home.name)
    there = os.path.join(workspace.root, folder)
    names = os.listdir(there) if os.path.isdir(there) else []
    # DNA never opens a `.yml` file, whereas it would warn of several documents in a `.yaml` one.
    path = join(
        folder, _free("starter-cases", {name.rpartition(".")[0] for name in names}) + ".yml"
    )
    repository = workspace.repository
    if repository and repository.git.ask("check-ignore", "--", path):
        hint = "stop ignoring it: `git check-ignore -v` names the rule"
        raise Invalid(f"git ignores {path}, so its cases would never run", hint)
    return path


def _write_workflow(root: str, root_folder: str) -> bool:
    path = os.path.join(root, WORKFLOW)
    if any(map(os.path.lexists, (path, path.removesuffix("yml") + "yaml"))):
        return False
    found_by_itself = root_folder.rpartition("/")[2] == LAYOUT.folder
    write_text(
        path, starter.workflow(None if found_by_itself else root_folder or "."), overwrite=False
    )
    return True
