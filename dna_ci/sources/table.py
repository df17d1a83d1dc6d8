"""Every source of scopes. The first also answers for commands that work in one default scope."""

from collections.abc import Callable, Mapping

from dna_ci.files.workspace import Workspace
from dna_ci.sources.dna.layout import LAYOUT
from dna_ci.sources.dna.schemas import KINDS
from dna_ci.sources.dna.schemas import schema as schema_of
from dna_ci.sources.dna.scope import DnaSource
from dna_ci.sources.project import Source

__all__ = ["KINDS", "LAYOUT", "SOURCES", "schema_of"]

SOURCES: tuple[Callable[[Workspace, Mapping[str, str]], Source], ...] = (DnaSource,)
