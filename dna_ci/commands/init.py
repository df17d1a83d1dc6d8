"""`init`: writes cases on the rules of each prompt, and a workflow that runs them."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dna_ci.commands import starter_files
from dna_ci.commands.choosing_prompts import likely_prompts, named_prompts
from dna_ci.commands.context import Context
from dna_ci.commands.reviewing import require_prompts
from dna_ci.documents.document import Keys
from dna_ci.documents.rewriting import YamlFile
from dna_ci.errors import Invalid
from dna_ci.files.workspace import Workspace
from dna_ci.files.writes import write_text
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check, PromptId
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Prompt
from dna_ci.model.suite import Suite
from dna_ci.review.coverage import Listed
from dna_ci.review.starter import Rule, case_name, free_name, rules_to_guard, short_name, slug
from dna_ci.sources.project import Project
from dna_ci.sources.prompt_files import merge_conflicts
from dna_ci.sources.table import LAYOUT

WORKFLOW = ".github/workflows/dna-ci.yml"
SUITE_FILE = "dna-ci.yaml"


class Written(NamedTuple):
    path: str
    cases: int
    checks: int


class Plan(NamedTuple):
    files: list[tuple[Written, str]]  # Each with its whole text.
    left_out: list[Diagnostic]  # Why some text gets no check.


class Started(NamedTuple):
    files: list[Written]  # Empty when there was no rule to add.
    new_workflow: bool
    left_out: list[Diagnostic]
    failing: int  # The offline cases on these prompts that fail already.


ChecksOn = Mapping[PromptId, list[Check]]
# Agents' cases are written in the form of the source that defines the agents.
PlanForAgents = Callable[[Workspace, Sequence[Listed], ChecksOn], Plan]


def init(context: Context, names: Sequence[str], plan_for_agents: PlanForAgents) -> Started:
    files, agents = (named_prompts(context, names), []) if names else _found(context)
    cases = [case for scope in context.head.readable() for case in scope.cases()]
    checks = _checks_on(cases)
    plans = (
        _plan_for_files(context, files, checks),
        plan_for_agents(context.workspace, agents, checks),
    )
    planned = [file for plan in plans for file in plan.files]
    left_out = [fault for plan in plans for fault in plan.left_out]
    for fault in (fault for fault in left_out if fault.severity == "error" and not planned):
        said = f"{fault.path}:{fault.line}: error[{fault.code}]: {fault.message}"
        raise Invalid(f"no case was written, since the prompt is wrong: {said}", fault.hint)
    keys = {*(PromptId(prompt.name) for prompt in files), *(each.key for each in agents)}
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
    agents = [each for each in listed.values() if not each.key.is_file]
    files = [each.prompt for each in listed.values() if each.key.is_file]
    if not listed:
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


def _plan_for_files(context: Context, prompts: Sequence[Prompt], checks: ChecksOn) -> Plan:
    """A prompt's new cases join its suite, or a new one in the suite file at the root."""
    head, left_out = context.head, []
    items: dict[str, dict[Keys, list[str]]] = {}
    suites: list[str] = []
    counts: dict[str, int] = {}
    taken = {name for scope in head.readable() for name in (scope.name, *scope.suites)}
    for prompt in prompts:
        conflicts = [conflict for _, conflict in merge_conflicts(prompt.text, prompt.name)]
        left_out += conflicts
        key = PromptId(prompt.name)
        if conflicts or not (rules := rules_to_guard(prompt, checks.get(key, []))):
            continue
        path = SUITE_FILE
        if home := next(_homes(head, key), None):
            suite, at = home
            path = suite.common.place.path
            items.setdefault(path, {})[at] = _cases(rules, suite)
        else:
            name = free_name(_suite_name(prompt.name, taken), taken)
            suites.append(starter_files.suite(name, prompt.name, _cases(rules, None)))
        counts[path] = counts.get(path, 0) + len(rules)
    files = [
        (Written(path, n, n), _text(head, path, items.get(path, {}), suites * (path == SUITE_FILE)))
        for path, n in counts.items()
    ]
    return Plan(files, left_out)


def _homes(project: Project, key: PromptId) -> Iterator[tuple[Suite, Keys]]:
    """The suites of suite files that test a prompt, each with the keys of its list of cases."""
    for suite in (suite for scope in project.readable() for suite in scope.suites.values()):
        place = suite.common.place
        if suite.common.subject.id == key and place.path.endswith(SUITE_FILE):
            file = _open(project, place.path)
            for at in file.ending_in("cases", place.line("cases")):
                if len(at) == 2 and isinstance(file.value(at), list):
                    yield suite, at


def _cases(rules: Sequence[Rule], suite: Suite | None) -> list[str]:
    taken = {case.name for case in suite.cases} if suite else set()
    is_shared = bool(suite and (suite.common.checks or suite.target.type not in OFFLINE_TARGETS))
    return [
        starter_files.case(case_name(rule, taken), rule.text, with_target=is_shared)
        for rule in rules
    ]


def _suite_name(path: str, taken: set[str]) -> str:
    """The file's name or, where several files share that, its folder's too."""
    name = slug(short_name(path))
    return slug(f"{posixpath.basename(posixpath.dirname(path))} {name}") if name in taken else name


def _text(project: Project, path: str, items: Mapping[Keys, list[str]], suites: list[str]) -> str:
    if project.tree.kind(path) == "file":
        return _open(project, path).extended(items, suites)
    return starter_files.HEADER + "---\n".join(suites)


def _open(project: Project, path: str) -> YamlFile:
    return YamlFile(path, project.tree.read(path).decode())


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
