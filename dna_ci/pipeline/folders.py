"""Which `.dna` folder a command that works in one scope means."""

from collections.abc import Callable, Collection, Iterator, Sequence

from dna_ci.errors import Invalid
from dna_ci.files.workspace import Workspace
from dna_ci.model.diagnostic import did_you_mean


class NoScope(Invalid):
    """There is no scope to work in."""


def search_order(workspace: Workspace) -> Iterator[Sequence[str]]:
    """The folders to look in: first the one that DNA would use, then all that `check` does."""
    try:
        nearest = workspace.nearest_root()
    except Invalid as error:
        bases = workspace.roots(workspace.tree)
        if not bases:
            raise NoScope(error.message, error.hint) from None
        if len(bases) == 1:
            raise
    else:
        yield [nearest]
    yield workspace.roots(workspace.tree)


def folder_of(
    workspace: Workspace, scope: str | None, scopes_in: Callable[[str], Collection[str]]
) -> str:
    """The folder that has a scope. As in DNA, one that none has is an empty one in the nearest."""
    for folders in search_order(workspace):
        if scope is None:
            break
        having = [folder for folder in folders if scope in scopes_in(folder)]
        if len(having) > 1:
            message = f"several folders have a scope named {scope!r}: {', '.join(having)}"
            raise Invalid(message, "choose one with --path")
        if having:
            return having[0]
    first = next(search_order(workspace))
    if scope and len(first) > 1:
        known = sorted({name for folder in first for name in scopes_in(folder)})
        hint = did_you_mean(scope, known, f"the scopes are: {', '.join(known)}")
        raise Invalid(f"no scope named {scope!r}", hint)
    return workspace.nearest_root()
