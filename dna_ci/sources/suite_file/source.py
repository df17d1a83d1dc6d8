"""Finds the suites of a commit. Each is a scope, in the folder of its file."""

from functools import cache
from posixpath import dirname

from dna_ci.files.tree import Unreadable
from dna_ci.files.workspace import Workspace
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.suite import Suite
from dna_ci.sources.project import Project, Scope, ScopeId, Source
from dna_ci.sources.suite_file.reading import SuiteDocument, read_suites, unread
from dna_ci.sources.suite_file.scope import SuiteScope


class SuiteFileSource(Source):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parse = cache(read_suites)
        self._suites = cache(self._read)

    def find(self, project: Project) -> list[ScopeId]:
        return [*self._suites(project)]

    def load(self, project: Project, id: ScopeId) -> Scope:
        suite = self._suites(project).get(id)
        return SuiteScope(project, self, id, suite) if suite else NoSuite(project, self, id)

    def _read(self, project: Project) -> dict[ScopeId, SuiteDocument]:
        tree, found = project.tree, dict[ScopeId, SuiteDocument]()
        roots = self._workspace.roots(tree)
        for path in self._workspace.loose_files(tree):
            try:
                suites = self._parse(path, tree.read(path))
            except Unreadable as error:
                fault = Diagnostic(error.code, path, 1, error.message, error.hint or "")
                suites = unread(path, fault)
            for suite in suites:
                id = ScopeId(dirname(path) or ".", suite.name)
                # Another source may have a scope of that name there.
                if dirname(path) in roots and tree.kind("/".join(id)) == "folder":
                    id = id._replace(folder=path)
                if first := found.get(id):
                    message = f"{first.document.path} already has a suite named {suite.name!r}"
                    hint = "give each suite in a folder its own `name`"
                    at, id = ("name",), ScopeId(f"{path}#{suite.position + 1}", suite.name)
                    fault = suite.document.diagnostic("duplicate-name", message, hint, at)
                    suite = suite.stopped(fault)
                found[id] = suite
        return found


class NoSuite(Scope):
    """A suite that this commit lacks."""

    @property
    def suites(self) -> dict[str, Suite]:
        return {}

    def diagnostics(self) -> list[Diagnostic]:
        return []
