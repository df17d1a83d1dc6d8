"""The suites that `dna-ci init` writes or extends for plain prompt files."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dna_ci.commands import starter_files
from dna_ci.documents.rewriting import YamlFile
from dna_ci.model.case import Case, Check, Keys, Place, PromptId, Subject, TargetSpec
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt
from dna_ci.review.starter import Rule, case_name, free_name, rules_to_guard, short_name, slug
from dna_ci.sources.project import Project, Scope, ScopeId
from dna_ci.sources.prompt_files import merge_conflicts
from dna_ci.sources.suite_file.scope import SuiteScope

SUITE_FILE = "dna-ci.yaml"
ChecksOn = Mapping[PromptId, list[Check]]


class Written(NamedTuple):
    path: str
    cases: int
    checks: int


class Starters(NamedTuple):
    files: list[tuple[Written, str]]  # Each with its whole text.
    left_out: list[Diagnostic]  # Why some text gets no check.


def prompt_file(scope: Scope) -> str | None:
    """The `prompt` of a suite file's suite."""
    path = scope.own.prompt_path if isinstance(scope, SuiteScope) else None
    return scope.project.tree.resolve(path) if path and scope.project.tree.kind(path) else None


def ids_of(project: Project, path: str) -> list[PromptId]:
    """A file is a prompt by itself, and that of each suite that names it."""
    own = (scope for scope in project.readable() if prompt_file(scope) == path)
    return [PromptId(path), *(PromptId(each.name, None, each.name, each.folder) for each in own)]


def plan_for_files(project: Project, prompts: Sequence[Prompt], checks: ChecksOn) -> Starters:
    """A prompt's new cases join its suite, or a new one in the suite file at the root."""
    homes = {prompt_file(s): s for s in [*project.readable()][::-1] if isinstance(s, SuiteScope)}
    taken = {id.name for id in project.scopes}
    items: dict[str, dict[Keys, list[str]]] = {}
    suites: list[str] = []
    counts: dict[str, int] = {}
    left_out: list[Diagnostic] = []
    for prompt in prompts:
        if conflicts := [found for _, found in merge_conflicts(prompt.text, prompt.name)]:
            left_out += conflicts
            continue
        home = homes.get(prompt.name)
        own = [check for id in ids_of(project, prompt.name) for check in checks.get(id, ())]
        if not (rules := rules_to_guard(_as_read(project, prompt.name, home), own)):
            continue
        if home:
            items.setdefault(home.path, {})[home.written.position, "cases"] = _cases(rules, home)
        else:
            name = _free_suite_name(prompt.name, taken)
            suites.append(starter_files.suite(name, prompt.name, _cases(rules, None)))
        where = home.path if home else SUITE_FILE
        counts[where] = counts.get(where, 0) + len(rules)
    files = [
        (Written(path, n, n), _text(project, path, items.get(path, {}), suites))
        for path, n in counts.items()
    ]
    return Starters(files, left_out)


def _as_read(project: Project, path: str, home: SuiteScope | None) -> str:
    """What an offline case with no variables reads. For a template, that is not the file."""
    scope = home or project.at(ScopeId("", path))
    place, bare = Place(path, lambda *_: 1), Subject(None, None, Frozen())
    case = Case(path, place, Frozen(name=path), scope, TargetSpec(), bare)
    if home:
        return case.aimed(home).subject.prompt or ""
    template, defaults = project.templates.file(path, None)
    return template.fill(case, defaults, is_strict=False).subject.prompt or ""


def _cases(rules: Sequence[Rule], home: SuiteScope | None) -> list[str]:
    taken = {case.name for case in home.cases()} if home else set()
    return [starter_files.case(case_name(rule, taken), rule.text) for rule in rules]


def _free_suite_name(path: str, taken: set[str]) -> str:
    """The file's name or, where several files share that, its folder's too."""
    name, folder = slug(short_name(path)), posixpath.basename(posixpath.dirname(path))
    return free_name(slug(f"{folder} {name}") if name in taken else name, taken)


def _text(project: Project, path: str, items: Mapping[Keys, list[str]], suites: list[str]) -> str:
    if project.tree.kind(path) == "file":
        return YamlFile(path, project.tree.read(path).decode()).extended(
            items, suites if path == SUITE_FILE else ()
        )
    return starter_files.HEADER + "---\n".join(suites)
