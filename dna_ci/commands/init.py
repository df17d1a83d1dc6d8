"""`init`: writes cases on the rules of each prompt, and a workflow that runs them."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dna_ci.commands import starter_files
from dna_ci.commands.choosing_prompts import likely_prompts, named_prompts
from dna_ci.commands.context import Context
from dna_ci.commands.reviewing import require_prompts
from dna_ci.commands.starter_suites import (
    ChecksOn,
    Starters,
    Written,
    ids_of,
    plan_for_files,
    prompt_file,
)
from dna_ci.errors import Invalid
from dna_ci.files.workspace import Workspace
from dna_ci.files.writes import write_text
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check, PromptId
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Prompt
from dna_ci.review.coverage import Listed
from dna_ci.sources.suite_file.scope import SuiteScope
from dna_ci.sources.table import LAYOUT
from dna_ci.sources.validity import require_valid

WORKFLOW = ".github/workflows/dna-ci.yml"


class Started(NamedTuple):
    files: list[Written]  # Empty when there was no rule to add.
    new_workflow: bool
    left_out: list[Diagnostic]
    failing: int  # The offline cases on these prompts that fail already.


# Agents' cases are written in the form of the source that defines the agents.
PlanForAgents = Callable[[Workspace, Sequence[Listed], ChecksOn], Starters]


def init(context: Context, names: Sequence[str], plan_for_agents: PlanForAgents) -> Started:
    head = context.head
    # A suite that did not load may guard the same rules.
    broken = [s for s in head.scopes.values() if isinstance(s, SuiteScope) and s.fatal()]
    require_valid(broken, "the suite files have {errors}, so no case was written")
    files, agents = (named_prompts(context, names), []) if names else _found(context)
    cases = [case for scope in context.head.readable() for case in scope.cases()]
    checks = _checks_on(cases)
    plans = (
        plan_for_files(head, files, checks),
        plan_for_agents(context.workspace, agents, checks),
    )
    planned = [file for plan in plans for file in plan.files]
    left_out = [fault for plan in plans for fault in plan.left_out]
    for fault in (fault for fault in left_out if fault.severity == "error" and not planned):
        said = f"{fault.path}:{fault.line}: error[{fault.code}]: {fault.message}"
        raise Invalid(f"no case was written, since the prompt is wrong: {said}", fault.hint)
    keys = {
        *(id for prompt in files for id in ids_of(head, prompt.name)),
        *(each.key for each in agents),
    }
    if not (planned or left_out or keys & checks.keys()):
        hint = "write the cases yourself; init takes sentences of up to 400 characters"
        raise Invalid("no case was written, since no prompt has a sentence to guard", hint)
    own = (case for case in cases if case.runs and case.subject.id in keys)
    offline = (case for case in own if not context.runner.is_live(case))
    failing = sum(context.runner.once(case).status != "passed" for case in offline)
    _write(context.workspace, planned)
    new_workflow = _write_workflow(context.workspace.root, agents)
    return Started([written for written, _ in planned], new_workflow, left_out, failing)


def _found(context: Context) -> tuple[list[Prompt], list[Listed]]:
    """The files and agents of the scopes or, where they have none, the likely prompt files."""
    scopes = context.scopes if context.head.scopes or context.settings.scopes else []
    listed: dict[PromptId, Listed] = {}
    for scope in scopes:
        for key, prompt in scope.prompts().items():
            if any(map(str.isalnum, prompt.text)):
                listed.setdefault(key, Listed(scope, key, prompt))
    own = (each for each in listed.values() if not isinstance(each.scope, SuiteScope))
    agents = [each for each in own if not each.key.is_file]
    paths = [key.name for key in listed if key.is_file]
    paths += filter(None, (prompt_file(scope) for scope in scopes))
    files = [context.head.file(path) for path in dict.fromkeys(paths)]
    if not (files or agents):
        require_prompts(scopes)
        files = likely_prompts(context)
    if not (files or agents):
        hint = "name your prompt files, folders or globs: `dna-ci init FILE`"
        raise Invalid("there is no prompt with text to guard", hint)
    return files, agents


def _checks_on(cases: Sequence[Case]) -> ChecksOn:
    """Those of skipped cases too, so that a rule that was set aside does not come back."""
    found: dict[PromptId, list[Check]] = {}
    for case in cases:
        if case.subject.id and case.target.type in OFFLINE_TARGETS:
            found.setdefault(case.subject.id, []).extend(case.leaves)
    return found


def _write(workspace: Workspace, planned: Sequence[tuple[Written, str]]) -> None:
    repository, tree = workspace.repository, workspace.tree
    new = [written.path for written, _ in planned if tree.kind(written.path) != "file"]
    for path in new:
        if repository and repository.git.ask("check-ignore", "--", path):
            hint = "stop ignoring it: `git check-ignore -v` names the rule"
            raise Invalid(f"git ignores {path}, so its cases would never run", hint)
        if os.path.lexists(os.path.join(workspace.root, path)):
            raise Invalid(f"{path} is there, and is not read", "add it to git, or move it away")
    for written, text in planned:
        write_text(os.path.join(workspace.root, tree.resolve(written.path)), text)


def _write_workflow(root: str, agents: Sequence[Listed]) -> bool:
    path = os.path.join(root, WORKFLOW)
    if any(map(os.path.lexists, (path, path.removesuffix("yml") + "yaml"))):
        return False
    folder = agents[0].scope.folder if agents else LAYOUT.folder
    named = None if folder.rpartition("/")[2] == LAYOUT.folder else folder or "."
    write_text(path, starter_files.workflow(named), overwrite=False)
    return True
