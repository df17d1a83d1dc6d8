"""What one command works with. Each part is opened when it is first needed."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self, TextIO

from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree
from dna_ci.files.workspace import Workspace, open_workspace
from dna_ci.pipeline.folders import NoScope, folder_of
from dna_ci.pipeline.settings import Settings
from dna_ci.pipeline.snapshot import Shared, Snapshot
from dna_ci.pipeline.view import ScopeView
from dna_ci.redaction import Redactor
from dna_ci.sources.dna.base import LIBRARY
from dna_ci.sources.dna.layout import LAYOUT

if TYPE_CHECKING:
    from dna_ci.forge.commits import Commits
    from dna_ci.forge.protocol import Event, Forge
    from dna_ci.ledger.store import Ledger
    from dna_ci.run.session import Session


class Context:
    def __init__(
        self,
        settings: Settings,
        env: Mapping[str, str],
        redactor: Redactor,
        progress: TextIO | None = None,
        *,
        stored_runs: bool = False,
        python_targets: Mapping[str, object] | None = None,
    ) -> None:
        self.settings = settings
        self.env = env
        self.redactor = redactor
        self._progress = progress
        self._stored_runs = stored_runs
        self._python_targets = python_targets
        self._shared = Shared()
        self._commits: dict[str, Snapshot] = {}
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @cached_property
    def workspace(self) -> Workspace:
        path, stored = self.settings.path, self._stored_runs
        workspace = open_workspace(os.getcwd(), path, self.env, LAYOUT, stored_runs=stored)
        self._closing.callback(workspace.close)
        return workspace

    @cached_property
    def head(self) -> Snapshot:
        """The working folder, so that uncommitted edits count."""
        return self._snapshot(self.workspace.tree)

    @property
    def base(self) -> Snapshot | None:
        return self.at(self.commits.base.sha)

    @property
    def trusted(self) -> Snapshot | None:
        return self.at(self.commits.trusted.sha)

    def named_scope(self, scope: str | None) -> str | None:
        named = scope or self.env.get("DNA_SCOPE_DEFAULT") or None
        if named and (not named.strip(".") or "/" in named or "\\" in named):
            raise Invalid(f"{named!r} is not a scope's name", "give the name of its folder")
        return named

    def view(self, scope: str | None) -> ScopeView:
        """One scope of the working folder: the named one, else DNA's default."""
        named = self.named_scope(scope)
        base_dir = folder_of(self.workspace, named, lambda at: self.head.base(at).scope_names)
        names = [name for name in self.head.base(base_dir).scope_names if name != LIBRARY]
        chosen = named or next(iter(names), None)
        if chosen is None:
            raise NoScope(f"no scope was found in {base_dir}", "a scope is a folder in there")
        return self.head.view(base_dir, chosen)

    @cached_property
    def event(self) -> "Event | None":
        from dna_ci.forge import read_event

        return read_event(self.env)

    @cached_property
    def github(self) -> "Forge | None":
        from dna_ci.forge import connect

        github = connect(self.env)
        if github:
            self._closing.callback(github.close)
        return github

    @cached_property
    def commits(self) -> "Commits":
        from dna_ci.forge.commits import resolve

        return resolve(
            self.workspace.repository,
            self.event,
            self.github,
            base=self.settings.base,
            default_branch=self.settings.default_branch,
        )

    @cached_property
    def session(self) -> "Session":
        from dna_ci.run.session import Session

        session = Session(
            self.settings.live, self.env, self.redactor, self._progress, self._python_targets
        )
        self._closing.callback(session.close)
        return session

    @property
    def session_opened(self) -> bool:
        return "session" in vars(self)

    @cached_property
    def ledger(self) -> "Ledger":
        from dna_ci.ledger.store import Ledger

        if self.workspace.repository is None:
            raise Invalid("the ledger needs a git repository", "run this inside one")
        return Ledger(self.workspace.repository, self.redactor)

    def at(self, sha: str | None) -> Snapshot | None:
        if sha is None or self.workspace.repository is None:
            return None
        if sha not in self._commits:
            self._commits[sha] = self._snapshot(self.workspace.repository.tree(sha))
        return self._commits[sha]

    def _snapshot(self, tree: Tree) -> Snapshot:
        return Snapshot(tree, lambda: self.workspace.roots(tree), self._shared)
