"""Every source of scopes. The first also answers for commands that work in one default scope."""

from collections.abc import Mapping

from dna_ci.files.workspace import Workspace
from dna_ci.sources.dna.layout import LAYOUT
from dna_ci.sources.dna.schemas import KINDS
from dna_ci.sources.dna.schemas import schema as schema_of
from dna_ci.sources.project import Source
from dna_ci.tables import load

__all__ = ["KINDS", "LAYOUT", "open_sources", "schema_of"]

SOURCES = ["dna.scope.DnaSource"]


def open_sources(workspace: Workspace, env: Mapping[str, str]) -> list[Source]:
    return [load(__package__, entry)(workspace, env) for entry in SOURCES]
