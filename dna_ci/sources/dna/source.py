"""The `.dna` folders of a repository as a `Source`."""

from collections.abc import Mapping
from functools import cache, partial

from dna_ci.files.dependency import github_tree
from dna_ci.files.workspace import Workspace
from dna_ci.sources.dna import cases, choosing
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.folder import LIBRARY, DnaFolder
from dna_ci.sources.dna.layout import LAYOUT
from dna_ci.sources.dna.parser import Parser
from dna_ci.sources.dna.scope import DnaScope
from dna_ci.sources.project import Project, ScopeId


class DnaSource:
    def __init__(self, workspace: Workspace, env: Mapping[str, str]) -> None:
        self._workspace, self._env = workspace, env
        self._parser = Parser()
        # Once for a run, so that the base and the head see the same commit of a dependency.
        self._fetch = cache(partial(github_tree, env=env, layout=LAYOUT))
        self._composer = cache(self._open)
        self._read_case = cache(cases.read_case)

    def find(self, project: Project) -> list[ScopeId]:
        roots = choosing.roots(self._workspace, project.tree)
        found = [ScopeId(at, name) for at in roots for name in self._names(project, at)]
        if all(id.name == LIBRARY for id in found):
            loaded = (self.load(project, id) for id in found)
            return found if any(s.labels() or s.dna.diagnostics(s.name) for s in loaded) else []
        return found

    def load(self, project: Project, id: ScopeId) -> DnaScope:
        return DnaScope(project, self, id, self._composer(project, id.folder), self._read_case)

    def choose(self, project: Project, name: str | None, agent: str | None) -> ScopeId:
        def has_agent(id: ScopeId) -> bool:
            return agent in project.load(self, id).all_agents()

        name = name or self._env.get("DNA_SCOPE_DEFAULT") or None
        names = partial(self._names, project)
        found = agent and choosing.with_agent(self._workspace, name, names, agent, has_agent)
        return found or choosing.named(self._workspace, name, names)

    def _names(self, project: Project, folder: str) -> list[str]:
        return self._composer(project, folder).folder.scope_names

    def _open(self, project: Project, folder: str) -> Composer:
        opened = DnaFolder(project.tree, folder, self._parser, self._fetch)
        return Composer(opened, project.allowance)
