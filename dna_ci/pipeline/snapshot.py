"""The scopes of one commit, or of the working folder."""

from collections.abc import Callable, Collection
from functools import cache, cached_property
from typing import NamedTuple

from dna_ci.errors import Invalid
from dna_ci.evals.lint import lint_case
from dna_ci.evals.scoring import OfflineRunner
from dna_ci.files.tree import Tree
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.model.prompt import Allowance
from dna_ci.pipeline.dependencies import fetcher
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.base import LIBRARY, Base
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.parser import Parser


class ScopeId(NamedTuple):
    base_dir: str
    name: str


class Shared:
    """What the snapshots of one run have in common, so that identical bytes cost once."""

    def __init__(self) -> None:
        self.parser = Parser()
        self.runner = OfflineRunner()
        self.fetch = fetcher()
        self.lint_case = cache(lint_case)


class Snapshot:
    def __init__(self, tree: Tree, bases: Callable[[], list[str]], shared: Shared) -> None:
        self.tree = tree
        self.runner = shared.runner
        self.shared = shared
        self.allowance = Allowance()
        self._base_dirs = bases
        self._bases: dict[str, tuple[Base, Composer]] = {}
        self._views: dict[ScopeId, ScopeView] = {}

    @cached_property
    def scopes(self) -> dict[ScopeId, ScopeView]:
        ids = [ScopeId(at, name) for at in self._base_dirs() for name in self.base(at).scope_names]
        return {scope: self.view(*scope) for scope in ids}

    def base(self, base_dir: str) -> Base:
        return self._open(base_dir)[0]

    def view(self, base_dir: str, name: str) -> ScopeView:
        """As in DNA, a scope with no folder is an empty one."""
        scope = ScopeId(base_dir, name)
        if scope not in self._views:
            self._views[scope] = ScopeView(self, base_dir, name, *self._open(base_dir))
        return self._views[scope]

    def select(self, names: Collection[str] = ()) -> list[ScopeView]:
        """The named scopes, or all. Finding none is an error, never a pass."""
        known = {scope.name for scope in self.scopes}
        for name in names:
            if name not in known:
                for view in self.scopes.values():
                    if self.tree.kind(view.base_dir) == "absent":
                        view.refuse_if_unread()
                listed = f"the scopes are: {', '.join(sorted(known))}" if known else None
                raise Invalid(f"no scope named {name!r}", did_you_mean(name, known) or listed)
        if not any(view.name != LIBRARY or not view.empty for view in self.scopes.values()):
            hint = "a scope is a folder in `.dna`; give --path, or run `dna-ci init FILE` to start"
            raise Invalid("nothing to check: no scope was found", hint)
        return [view for view in self.scopes.values() if not names or view.name in names]

    def counterpart(self, view: ScopeView) -> ScopeView | None:
        """This snapshot's version of another's scope, also when its folder moved."""
        if same := self.scopes.get(ScopeId(view.base_dir, view.name)):
            return same
        match = self._likest(view)
        return match if match and view.snapshot._likest(match) is view else None

    def _likest(self, view: ScopeView) -> ScopeView | None:
        def likeness(other: ScopeView) -> tuple[bool, int, int]:
            folders = {*other.base_dir.split("/")} & {*view.base_dir.split("/")}
            return other.name == view.name, len(other.own_labels & view.own_labels), len(folders)

        unmatched = [own for at, own in self.scopes.items() if at not in view.snapshot.scopes]
        best = max(unmatched, key=likeness, default=None)
        return best if best and any(likeness(best)[:2]) else None

    def _open(self, base_dir: str) -> tuple[Base, Composer]:
        if base_dir not in self._bases:
            base = Base(self.tree, base_dir, self.shared.parser, self.shared.fetch)
            self._bases[base_dir] = base, Composer(base, self.allowance)
        return self._bases[base_dir]
