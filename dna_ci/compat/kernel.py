"""The part of DNA's kernel that Python targets and scripts call."""

import os
import threading
from collections.abc import Mapping
from typing import Any

from dna_ci.commands.context import Context, Host
from dna_ci.errors import Invalid
from dna_ci.model.case import PromptRef, PromptSource
from dna_ci.model.settings import Settings
from dna_ci.redaction import Redactor
from dna_ci.sources.named_scopes import one_scope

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
        return Instance(self, scope, (layers or {}).get("tenant"), self._prompts(scope))

    def _prompts(self, scope: str) -> PromptSource:
        return one_scope(Context(Settings(self.base_dir), this_process()).head, scope)


class RunKernel(Kernel):
    """What a target is given: the very documents that the run is testing."""

    def __init__(self, prompts: PromptSource) -> None:
        super().__init__()
        self._fixed = prompts

    def _prompts(self, scope: str) -> PromptSource:
        return self._fixed


class Instance:
    """One scope, as one tenant sees it."""

    def __init__(
        self, kernel: Kernel, scope: str, tenant: str | None, prompts: PromptSource
    ) -> None:
        self.kernel, self.scope, self.tenant, self._prompts = kernel, scope, tenant, prompts

    def build_prompt(
        self, agent: str | None = None, context: Mapping[str, Any] | None = None
    ) -> str:
        """The agent's prompt, or the default agent's. `context` overwrites top-level keys."""
        with _COMPOSING:
            return self._prompts.compose(PromptRef(agent, self.scope, self.tenant), context).text


def this_process() -> Host:
    """The working directory and environment, for the library as for the command line."""
    return Host(os.getcwd(), os.environ, Redactor.from_env(os.environ), RunKernel)
