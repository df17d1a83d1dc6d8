"""What a source tells of one scope, with a default for all that it may lack."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from dna_ci.errors import Invalid, Undecided
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.agent import Access, Agent, Equipment
from dna_ci.model.case import (
    Case,
    PromptRef,
)
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Prompt
from dna_ci.model.suite import Pin, Suite


class Part(NamedTuple):
    """A file that has a say in a scope's prompts."""

    path: str
    name: str
    kind: str
    # It decides what else a prompt holds, displaces others of its kind, or may be left unused.
    role: Literal["steers", "sole", "optional", "plain"]


class LostGate(NamedTuple):
    """A file that did not load, and holds a gated experiment as far as its text can tell."""

    error: Diagnostic
    agents: frozenset[str]  # Those that it names. With none, the gate may be any agent's.


class Holdings(ABC):
    """Agents, and the suites that test them. Each part is read when it is first asked for."""

    is_templated = False  # Whether even a case with no variables of its own is a template.
    runs_suites = True  # False for one that only lends its documents to others.

    def __init__(self, tree: Tree, name: str, path: str) -> None:
        self._tree, self.name, self.path = tree, name, path

    @property
    @abstractmethod
    def suites(self) -> Mapping[str, Suite]: ...

    @abstractmethod
    def diagnostics(self) -> list[Diagnostic]:
        """All that can be said against its documents, even if a part of them cannot be had."""

    # What follows has a default, since not every source has such a thing.

    @property
    def experiments(self) -> Mapping[str, Suite]:
        return {}

    @property
    def datasets(self) -> Mapping[str, Dataset]:
        return {}

    def agents(self, tenant: str | None = None) -> list[str]:
        return []

    def agent(self, name: str, tenant: str | None) -> Agent | None:
        return None

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        """An agent's prompt. Raises Invalid, or Undecided for a part that cannot be had."""
        raise Invalid(f"{self.path} has no agents")

    def is_missing(self, error: Invalid) -> bool:
        """Whether `compose` raised for an agent that is not there, and not for a broken one."""
        return True

    def not_loaded(self, case: Case) -> str:
        """The error of a case that is invalid or missing, or has no prompt, in DNA's words."""
        if case.runs:
            return f"{'' if case.target.ref.path else 'target raised: '}{case.subject.error}"
        fault = "is invalid" if case.state == "invalid" else "not found"
        return f"EvalCase {case.name!r} {fault} in scope {self.name!r}"

    def default_agent(self, ref: PromptRef) -> str | None:
        """The agent that a target gets when it names none."""
        return None

    def equipment(self, ref: PromptRef, agent: str | None) -> Equipment:
        """An agent's model and tools. For None, the model that the scope runs on by default."""
        return Equipment()

    def overlay(self, tenant: str) -> object:
        """What a tenant's own documents say. Two are equal when they say the same."""
        return None

    def new_dataset(self, name: str) -> Dataset:
        """An empty one, which says where it would be written."""
        raise Invalid(f"{self.path} cannot hold a dataset")

    def prompt_diagnostics(self, tenant: str | None) -> list[Diagnostic]:
        """Those that concern one tenant's prompts."""
        return self.diagnostics()

    def tenants(self) -> list[str]:
        return []

    def access(self) -> Access:
        return Access({})

    def pins(self) -> list[Pin]:
        return []

    def parts(self, tenant: str | None) -> list[Part]:
        """A tenant's own files come before those that they change."""
        return []

    def place_of(self, agent: str | None, tenant: str | None) -> tuple[str, int] | None:
        """Where an agent is defined or, for None, where the default agent is chosen."""
        return None

    def labels(self) -> set[str]:
        """What is written in it, by which it is recognised after a move."""
        return set()

    def documents(self) -> set[tuple[str, str]]:
        """The path and label of each document, by which a diagnostic is followed."""
        return set()

    def fatal(self) -> Diagnostic | None:
        """What stops all its prompts from composing."""
        return None

    def unavailable(self) -> Undecided | None:
        """Why a dependency cannot be had."""
        return None

    def unread(self) -> dict[str, Unreadable]:
        """The submodules and LFS files that it has needed so far, and not had."""
        return self._tree.unread

    def unread_gates(self) -> dict[str, Unreadable]:
        """Those that may hold a gate or its items."""
        return self.unread()

    def named_files(self) -> set[str]:
        """The prompt files that its cases name, also those cases that did not load."""
        return set()

    def draws_on(self) -> set[str]:
        """The folders and files that its documents come from."""
        return {self.path}

    def invalid(self, kind: Literal["Dataset", "Experiment"]) -> dict[str, list[Diagnostic]]:
        """Those that are written and did not load, by name."""
        return {}

    def has_lost_cases(self) -> bool:
        """Whether a file that is too broken to say so seems to hold cases."""
        return False

    def lost_gates(self) -> list[LostGate]:
        return []

    def why_missing(self, experiment: Suite) -> list[Diagnostic]:
        """The errors of an experiment whose agent is missing, unless another scope supplies it."""
        return []
