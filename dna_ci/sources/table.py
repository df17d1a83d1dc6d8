"""Every source of scopes. The first also answers for commands that work in one default scope."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from dna_ci.files.workspace import Workspace
from dna_ci.sources import schemas
from dna_ci.sources.dna import layout
from dna_ci.sources.dna import schemas as dna_schemas
from dna_ci.sources.project import Project, Scope, ScopeId, Source
from dna_ci.tables import load

LAYOUT = layout.LAYOUT._replace(loose=("dna-ci.yaml", "dna-ci.yml"))
KINDS = ("Suite", *dna_schemas.KINDS)
SOURCES = ["dna.source.DnaSource", "table.SuiteFiles"]


class SuiteFiles(Source):
    """The source of suite files, which is imported only once a commit has one."""

    def __init__(self, workspace: Workspace, env: Mapping[str, str]) -> None:
        self._workspace = workspace

    def find(self, project: Project) -> list[ScopeId]:
        return self._source.find(project) if self._workspace.loose_files(project.tree) else []

    def load(self, project: Project, id: ScopeId) -> Scope:
        return self._source.load(project, id)

    @cached_property
    def _source(self) -> Source:
        source: Source = load(__package__, "suite_file.source.SuiteFileSource")(self._workspace)
        return source


def open_sources(workspace: Workspace, env: Mapping[str, str]) -> list[Source]:
    return [load(__package__, entry)(workspace, env) for entry in SOURCES]


def schema_of(kind: str) -> dict[str, Any]:
    return schemas.whole(schemas.shared(kind)) if kind == "Suite" else dna_schemas.schema(kind)
