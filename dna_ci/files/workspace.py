"""Where a command runs: the repository or plain folder, and a source's roots in it."""

import os
from collections.abc import Mapping

from dna_ci.errors import Invalid
from dna_ci.files.folder import Folder
from dna_ci.files.repository import Repository, is_repository
from dna_ci.files.tree import FOLDERS, Layout, Tree, join
from dna_ci.files.worktree import Worktree


class Workspace:
    """The files below `root`, the top of the repository or plain folder. `roots` lie inside it."""

    def __init__(
        self, root: str, cwd: str, env: Mapping[str, str], layout: Layout, below: str = ""
    ) -> None:
        self.root = root
        self._below = below  # Where loose files are looked for.
        self._here = path_below(cwd, root) if is_inside(cwd, root) else ""
        self._layout = layout
        self._named = layout.named_root
        self.repository = Repository(root, env, layout) if is_repository(root) else None
        self._worktree = self.repository and Worktree(self.repository)
        self.tree = Tree(self._worktree or Folder(root, layout))
        if self._worktree and self._named is not None:
            self._worktree.reveal(self._named)

    def roots(self, tree: Tree) -> list[str]:
        """The named root if that tree has it, else every root."""
        if self._named is None:
            return tree.roots()
        tree.resolve(self._named)  # Refuses a link that leads outside.
        if tree.kind(self._named) == "absent":
            return [self._named]
        # The change may have deleted the root that the named folder had at the base commit.
        candidates = (join(self._named, self._layout.folder), self._named)
        return [root for root in candidates if tree.kind(root) in FOLDERS][:1]

    def loose_files(self, tree: Tree) -> list[str]:
        return tree.loose_files(self._below)

    def nearest_root(self) -> str:
        """The one root for commands that work on one: the named, nearest or only one."""
        if self._named is None and (root := self._root_above(self._here)):
            return root
        roots = self.roots(self.tree)
        if len(roots) == 1:
            return roots[0]
        if roots:
            raise Invalid(f"there are several bases: {', '.join(roots)}", "choose one with --path")
        if self._named is not None:
            message = f"{os.path.join(self.root, self._named)} is not a folder"
            raise Invalid(message, f"correct {self._layout.named_by}")
        hint = "run dna-ci where the scopes are, or name their folder with --path"
        raise Invalid(f"there is no {self._layout.folder} folder in {self.root}", hint)

    def close(self) -> None:
        if self.repository:
            self.repository.close()

    def _root_above(self, folder: str) -> str | None:
        root = join(folder, self._layout.folder)
        if not os.path.isdir(os.path.join(self.root, root)):
            return self._root_above(folder.rpartition("/")[0]) if folder else None
        if self._worktree:
            self._worktree.reveal(root)
        self.tree.resolve(root)  # Refuses a link that leads outside.
        return root


def open_workspace(
    cwd: str, path: str | None, env: Mapping[str, str], layout: Layout, *, stored_runs: bool = False
) -> Workspace:
    """Open what lies around `cwd`, or around the root that `path` or the environment names."""
    cwd = os.path.realpath(cwd)
    if not stored_runs:
        layout = layout._replace(stored_runs=())
    is_given = bool(path)  # The environment names only a root, and hides no loose file.
    if not (path := path or layout.root_from_env(env)):
        return Workspace(_top_for(cwd, layout), cwd, env, layout)
    given = named = _without_outer_links(
        os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))
    )
    if os.path.isdir(child := os.path.join(named, layout.folder)):
        named = child
    top = _top_for_named(cwd, named)
    below = path_below(given, top) if is_given else ""
    return Workspace(top, cwd, env, layout._replace(named_root=path_below(named, top)), below)


def _without_outer_links(path: str) -> str:
    """Follow the user's own links. Those in a repository are a stranger's, and `Tree`'s job."""
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = _without_outer_links(parent)
    path = os.path.join(parent, name)
    return os.path.realpath(path) if os.path.islink(path) and not _find_repository(parent) else path


def _find_repository(folder: str) -> str | None:
    """The nearest repository, leaving out any that is only reached through a link."""
    while not (is_repository(folder) and os.path.realpath(folder) == folder):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def _top_for(cwd: str, layout: Layout) -> str:
    if top := _find_repository(cwd):
        return top
    if os.path.isdir(os.path.join(cwd, layout.folder)):
        return cwd
    # A checkout step's `path:` puts the repository below the working directory.
    disk = Folder(cwd, layout)
    roots = [*disk.roots(), *disk.loose_files("")]
    tops = {_find_repository(os.path.join(cwd, *root.split("/"))) or cwd for root in roots}
    if len(tops) > 1:
        names = ", ".join(sorted(os.path.relpath(top, cwd) for top in tops))
        raise Invalid(f"there are scopes in several repositories: {names}", "choose with --path")
    return tops.pop() if tops else cwd


def _top_for_named(cwd: str, named: str) -> str:
    top = _find_repository(named)
    # A change to a submodule is a change of the repository that we were started in.
    while top and not is_inside(cwd, top) and _is_submodule(top):
        top = _find_repository(os.path.dirname(top))
    return top or (cwd if is_inside(named, cwd) else os.path.dirname(named))


def _is_submodule(top: str) -> bool:
    marker = os.path.join(top, ".git")
    if not os.path.isfile(marker):
        return False
    with open(marker, "rb") as file:
        return b"/modules/" in file.readline()


def is_inside(path: str, folder: str) -> bool:
    """For real paths on disk. A folder is inside itself."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def path_below(path: str, top: str) -> str:
    """A real path that is inside `top`, as a tree spells it."""
    return path[len(top) :].replace(os.sep, "/").strip("/")
