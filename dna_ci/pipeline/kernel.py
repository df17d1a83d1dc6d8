"""The part of DNA's kernel that targets and scripts call."""

import os
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

from dna_ci.errors import Invalid
from dna_ci.files.workspace import open_workspace
from dna_ci.pipeline.dependencies import fetcher
from dna_ci.pipeline.folders import folder_of
from dna_ci.sources.dna.base import Base
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.layout import LAYOUT
from dna_ci.sources.dna.parser import Parser

# Targets run in threads, and a composer fills its caches as it goes.
_COMPOSING = threading.RLock()


class Kernel:
    """The scopes in `base_dir`: a `.dna` folder, or the folder that holds one.

    With none, they are found as the command line finds them. Each `instance` reads them afresh.
    """

    def __init__(self, base_dir: str | os.PathLike[str] | None = None) -> None:
        self.base_dir = None if base_dir is None else os.path.abspath(base_dir)

    @staticmethod
    def quick(scope: str, base_dir: str | os.PathLike[str] | None = None) -> "Instance":
        """Short for `Kernel(base_dir).instance(scope)`."""
        return Kernel(base_dir).instance(scope)

    def instance(self, scope: str, layers: Mapping[str, str] | None = None) -> "Instance":
        """One scope, with a tenant's overlay when `layers` is `{"tenant": name}`."""
        if unknown := sorted(set(layers or ()) - {"tenant"}):
            raise Invalid(f"unknown layer {unknown[0]!r}", "the only layer is 'tenant'")
        return Instance(self, scope, (layers or {}).get("tenant"), self._composer(scope))

    def _composer(self, scope: str) -> Composer:
        workspace = open_workspace(os.getcwd(), self.base_dir, os.environ, LAYOUT)
        base = cache(lambda folder: Base(workspace.tree, folder, Parser(), fetcher()))
        return Composer(base(folder_of(workspace, scope, lambda at: base(at).scope_names)))


class SnapshotKernel(Kernel):
    """What a target is given: the very documents that the run is judging."""

    def __init__(self, composer: Composer) -> None:
        super().__init__()
        self._fixed = composer

    def _composer(self, scope: str) -> Composer:
        return self._fixed


class Instance:
    """One scope, as one tenant sees it."""

    def __init__(self, kernel: Kernel, scope: str, tenant: str | None, composer: Composer) -> None:
        self.kernel = kernel
        self.scope = scope
        self.tenant = tenant
        self._composer = composer

    def build_prompt(
        self, agent: str | None = None, context: Mapping[str, Any] | None = None
    ) -> str:
        """The agent's prompt, or the default agent's. `context` overwrites top-level keys."""
        with _COMPOSING:
            return self._composer.prompt(self.scope, agent, self.tenant, context).text
