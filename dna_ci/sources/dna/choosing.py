"""Which scope a command that works in only one means."""

from collections.abc import Callable, Collection, Iterator, Sequence
from posixpath import basename, dirname

from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree, join
from dna_ci.files.workspace import Workspace
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.sources.dna.folder import LIBRARY
from dna_ci.sources.dna.layout import LAYOUT, SCOPE_ENTRIES
from dna_ci.sources.project import ScopeId

Names = Callable[[str], Collection[str]]  # The scopes in a folder.


class NoScope(Invalid):
    """There is no scope to work in."""


def roots(workspace: Workspace, tree: Tree) -> list[str]:
    """The folders of scopes in a tree. What only the base gets wrong is no error."""
    found = [root for root in workspace.roots(tree) if _is_ours(workspace, tree, root)]
    return [_holding_scopes(tree, root) for root in found] if tree is workspace.tree else found


def _is_ours(workspace: Workspace, tree: Tree, root: str) -> bool:
    """`--path` may name a folder for its suite files alone."""
    trees = (workspace.tree, tree)
    if basename(root) == LAYOUT.folder or not any(map(workspace.loose_files, trees)):
        return True
    signs = SCOPE_ENTRIES - {"agents", "experiments"}  # Any project may have such folders.
    folders = (root, *(join(root, name) for name in tree.entries(root)))
    return any(not signs.isdisjoint(tree.entries(folder)) for folder in folders)


def _holding_scopes(tree: Tree, root: str) -> str:
    """Refuses a root that is itself a scope, since its own folders would pass as empty scopes."""

    def is_like_scope(folder: str) -> bool:
        return not SCOPE_ENTRIES.isdisjoint(tree.entries(folder))

    if basename(root) == LAYOUT.folder or not is_like_scope(root):
        return root
    if any(is_like_scope(join(root, name)) for name in tree.entries(root)):
        return root
    meant = f"--path {dirname(root) or '.'} --scope {basename(root)}"
    hint = f"from the repository's root, use {meant}" if root else "move it into .dna/NAME"
    raise Invalid(f"{root or '.'} is a scope, not the folder that holds the scopes", hint)


def named(workspace: Workspace, scope: str | None, names: Names) -> ScopeId:
    """The scope of that name, else DNA's default. As in DNA, one that is nowhere is empty."""
    if scope and (not scope.strip(".") or "/" in scope or "\\" in scope):
        raise Invalid(f"{scope!r} is not a scope's name", "give the name of its folder")
    for folders in _search_order(workspace) if scope else ():
        having = [folder for folder in folders if scope in names(folder)]
        if len(having) > 1:
            message = f"several folders have a scope named {scope!r}: {', '.join(having)}"
            raise Invalid(message, "choose one with --path")
        if having and scope:
            return ScopeId(having[0], scope)
    first = next(_search_order(workspace))
    if scope and len(first) > 1:
        known = sorted({name for folder in first for name in names(folder)})
        hint = did_you_mean(scope, known, f"the scopes are: {', '.join(known)}")
        raise Invalid(f"no scope named {scope!r}", hint)
    folder = workspace.nearest_root()
    if chosen := scope or next((name for name in names(folder) if name != LIBRARY), None):
        return ScopeId(folder, chosen)
    raise NoScope(f"no scope was found in {folder}", "a scope is a folder in there")


def with_agent(
    workspace: Workspace,
    scope: str | None,
    names: Names,
    agent: str,
    has: Callable[[ScopeId], bool],
) -> ScopeId | None:
    """The scope that has the agent, among those of the given name if there is one."""
    for folders in _search_order(workspace):
        found = (ScopeId(folder, name) for folder in folders for name in names(folder))
        having = [
            id for id in found if (id.name == scope if scope else id.name != LIBRARY) and has(id)
        ]
        if len(having) > 1:
            option = "--scope" if len({id.name for id in having}) > 1 else "--path"
            places = ", ".join(map("/".join, having))
            message = f"several scopes have an agent named {agent!r}: {places}"
            raise Invalid(message, f"choose one with {option}")
        if having:
            return having[0]
    return None


def _search_order(workspace: Workspace) -> Iterator[Sequence[str]]:
    """The folders to look in: first the one that DNA would use, then all that `check` does."""
    try:
        nearest = workspace.nearest_root()
    except Invalid as error:
        if not (found := workspace.roots(workspace.tree)):
            raise NoScope(error.message, error.hint) from None
        if len(found) == 1:
            raise
    else:
        if not _is_ours(workspace, workspace.tree, nearest):
            raise NoScope(f"no DNA scope was found in {nearest or '.'}")
        yield [_holding_scopes(workspace.tree, nearest)]
    yield roots(workspace, workspace.tree)
