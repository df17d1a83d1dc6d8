"""What one command works with. Each part is opened when it is first needed."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from dna_ci.files.tree import Tree
from dna_ci.files.workspace import Workspace, open_workspace
from dna_ci.model.case import PromptSource
from dna_ci.model.diagnostic import Note
from dna_ci.model.settings import Settings
from dna_ci.redaction import Redactor
from dna_ci.run.runner import Caller, Runner
from dna_ci.run.scoring import Code, Scorer
from dna_ci.sources.project import Project, Scope, Source
from dna_ci.sources.table import LAYOUT, open_sources
from dna_ci.tables import load


class Host(NamedTuple):
    """What the program that runs a command gives it."""

    cwd: str
    env: Mapping[str, str]
    redactor: Redactor
    kernel: Callable[[PromptSource], object]  # What a Python target composes prompts with.
    progress: Callable[[int, int, int], None] = lambda *_: None  # Samples done, of all; calls.
    objects: Mapping[str, object] = MappingProxyType({})  # Python targets, by their types.
    checks: Mapping[str, Callable[[Any], object]] = MappingProxyType({})  # Custom ones, by name.


class Context:
    """The working folder, and the runner."""

    stored_runs = False  # Whether to read saved runs and pins that git ignores.

    def __init__(self, settings: Settings, host: Host) -> None:
        self.settings, self.host, self.redactor = settings, host, host.redactor
        scorer = Scorer([*settings.live.check_code, *host.checks], self._open_code)
        self.runner = Runner(settings.live, scorer, self._open_caller, list(host.objects))
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @cached_property
    def workspace(self) -> Workspace:
        cwd, path, env = self.host.cwd, self.settings.path, self.host.env
        workspace = open_workspace(cwd, path, env, LAYOUT, stored_runs=self.stored_runs)
        self._closing.callback(workspace.close)
        return workspace

    @cached_property
    def head(self) -> Project:
        return Project(self.workspace.tree, self._sources)

    def project_of(self, tree: Tree) -> Project:
        return Project(tree, self._sources)

    @property
    def scopes(self) -> list[Scope]:
        """Those that `--scope` names, or all."""
        return self.head.select(self.settings.scopes)

    @property
    def running_scopes(self) -> list[Scope]:
        """`scopes` without those that only lend their documents to others."""
        return [scope for scope in self.scopes if scope.runs_suites]

    def scopes_at(self, path: str | None) -> list[Scope]:
        """The one with this path, since two may share a name. For None, all of `scopes`."""
        return [scope for scope in self.scopes if path in (None, scope.path)]

    @cached_property
    def _sources(self) -> list[Source]:
        return open_sources(self.workspace, self.host.env)

    def _open_past(self) -> Any:
        return load("dna_ci.commands", "app_history.AppHistory")(self, self._closing)

    def _open_code(self) -> Code:
        host, opening = self.host, load("dna_ci.run", "check_code.CheckCode")
        code: Code = opening(self.settings.live, host.checks, host.cwd, host.env, host.redactor)
        self._closing.callback(code.close)
        return code

    def _open_caller(self, scorer: Scorer, notes: set[Note]) -> Caller:
        from dna_ci.run.live import Calls, LiveCaller

        host = self.host
        calls = Calls(self.settings.live, host.env, host.redactor, notes)
        caller = LiveCaller(
            calls, scorer, host.progress, host.cwd, host.objects, host.kernel, self._open_past
        )
        self._closing.callback(caller.close)
        return caller
