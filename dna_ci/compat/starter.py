"""The cases that `dna-ci init` writes for a DNA scope's agents, as DNA documents."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import yaml

from dna_ci.commands.starter_files import HEADER
from dna_ci.commands.starter_suites import ChecksOn, Starters, Written
from dna_ci.compat.doubts import Doubts
from dna_ci.documents.document import enveloped
from dna_ci.files.tree import join
from dna_ci.files.workspace import Workspace
from dna_ci.model.case import PromptId
from dna_ci.model.prompt import Prompt
from dna_ci.review.coverage import Listed
from dna_ci.review.passages import pieces
from dna_ci.review.starter import Rule, case_name, free_name, rules_to_guard
from dna_ci.sources.dna.folder import LIBRARY
from dna_ci.sources.dna.kinds import EVAL_API
from dna_ci.sources.dna.scope import DnaScope, dna_scope
from dna_ci.sources.project import ScopeId


def plan_for_agents(workspace: Workspace, agents: Sequence[Listed], checks: ChecksOn) -> Starters:
    """Each scope gets a file of its own cases, so that `check --scope` runs them."""
    by_home: dict[DnaScope, list[tuple[PromptId, Rule]]] = {}
    home_of, doubts = cache(_home_of), Doubts()
    prompts = {each.key: each.prompt for each in agents}
    for found in agents:
        # A case that names no tenant runs for tenants too, so theirs hold only their own rules.
        general = prompts.get(found.key._replace(tenant=None)) if found.key.tenant else None
        for rule in _rules(found, general, checks, doubts) if found.prompt != general else ():
            by_home.setdefault(home_of(dna_scope(found.scope)), []).append((found.key, rule))
    taken = {home.folder: _names(home, "EvalCase") for home in by_home}
    files = [_file(workspace, home, own, taken[home.folder]) for home, own in by_home.items()]
    return Starters(files, [*doubts.reasons])


def _rules(found: Listed, general: Prompt | None, checks: ChecksOn, doubts: Doubts) -> list[Rule]:
    """Those that a file spells out, and that no diagnostic calls wrong."""
    _, key, prompt = found
    sound = " ".join(" ".join(each.text for each in doubts.sound(found, pieces(prompt))).split())
    shared = " ".join(general.text.split()) if general else ""

    def is_open(rule: Rule) -> bool:
        is_written = prompt.span_at(rule.start).written
        return is_written and rule.text in sound and rule.text not in shared

    return rules_to_guard(prompt.text, checks.get(key, []), is_open)


def _home_of(scope: DnaScope) -> DnaScope:
    """`_lib` runs no suite, so the cases for its agents go into a scope that does.

    That is the first that no other inherits from, so that each case runs once.
    """
    if scope.runs_suites:
        return scope
    dna = scope.dna
    ancestors = {name for each in dna.scope_names for name in dna.chain(each)[1:]}
    names = (name for name in dna.scope_names if name != LIBRARY)
    first = min(names, key=lambda name: name in ancestors)
    return dna_scope(scope.source.load(scope.project, ScopeId(scope.folder, first)))


def _file(
    workspace: Workspace, home: DnaScope, rules: Sequence[tuple[PromptId, Rule]], taken: set[str]
) -> tuple[Written, str]:
    is_first = not taken and _is_alone(home)
    cases = {
        case_name(rule, taken, key.name, key.tenant): {
            "target": _target(key, home),
            "checks": [{"type": "keeps", "value": rule.text}],
        }
        for key, rule in rules
    }
    suite: dict[str, Any] = {"description": "Each prompt keeps its rules"}
    if not is_first:
        suite["cases"] = list(cases)  # Otherwise it would run the other suites' cases too.
    documents = [
        *_documents("EvalSuite", {free_name("starter", _names(home, "EvalSuite")): suite}),
        *_documents("EvalCase", cases),
    ]
    text = yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True, width=2**30)
    return Written(_free_path(workspace, home), len(cases), len(cases)), HEADER + text


def _documents(kind: str, specs: Mapping[str, object]) -> Iterator[dict[str, object]]:
    for name, spec in specs.items():
        yield enveloped(EVAL_API, kind, name, spec)


def _names(home: DnaScope, kind: str) -> set[str]:
    """Those of every scope in the folder, since scopes inherit and shadow each other's."""
    dna = home.dna
    groups = ((*dna.records(s, kind), *dna.rejected(s, kind)) for s in dna.scope_names)
    return {name for group in groups for name in group}


def _is_alone(home: DnaScope) -> bool:
    return set(home.dna.scope_names) <= {home.name, LIBRARY}


def _target(key: PromptId, home: DnaScope) -> dict[str, str]:
    scope = None if _is_alone(home) else key.scope
    target = {"agent": key.name, "tenant": key.tenant, "scope": scope}
    return {"type": "prompt", **{field: value for field, value in target.items() if value}}


def _free_path(workspace: Workspace, home: DnaScope) -> str:
    folder = join(home.folder, home.name)
    there = os.path.join(workspace.root, folder)
    names = os.listdir(there) if os.path.isdir(there) else []
    # DNA never opens a `.yml` file, whereas it would warn of several documents in a `.yaml` one.
    name = free_name("starter-cases", {name.rpartition(".")[0] for name in names})
    return join(folder, f"{name}.yml")
