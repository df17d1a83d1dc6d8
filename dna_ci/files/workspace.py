"""Where a command runs: the repository or plain folder, and the bases in it."""

import os
from collections.abc import Mapping

from dna_ci.errors import Invalid
from dna_ci.files.folder import BASE, Folder
from dna_ci.files.repository import Repository, is_root
from dna_ci.files.tree import FOLDERS, Tree, join
from dna_ci.files.worktree import Worktree


class Workspace:
    def __init__(
        self, root: str, cwd: str, named: str | None, env: Mapping[str, str], stored_runs: bool
    ) -> None:
        self.root = root
        self._here = _relative(cwd, root) if _holds(root, cwd) else ""
        self._named = None if named is None else _relative(named, root)
        self.repository = Repository(root, env, self._named) if is_root(root) else None
        self._worktree = self.repository and Worktree(self.repository, stored_runs)
        self.tree = Tree(self._worktree or Folder(root))
        if self._worktree and self._named is not None:
            self._worktree.reveal(self._named)

    def bases(self, tree: Tree) -> list[str]:
        """The named base if that tree has it, else every `.dna`."""
        if self._named is None:
            return tree.bases()
        tree.resolve(self._named)  # Refuses a link that leads outside.
        if tree.kind(self._named) == "absent":
            return [self._named]
        # The change may have deleted the `.dna` that the named folder had at the base commit.
        candidates = (join(self._named, BASE), self._named)
        return [base for base in candidates if tree.kind(base) in FOLDERS][:1]

    def nearest_base(self) -> str:
        """The one base for commands that work on one: the named one, `./.dna`, or the only one."""
        if self._named is None and (base := self._base_above(self._here)):
            return base
        bases = self.bases(self.tree)
        if len(bases) == 1:
            return bases[0]
        if bases:
            raise Invalid(f"there are several bases: {', '.join(bases)}", "choose one with --path")
        if self._named is not None:
            message = f"{os.path.join(self.root, self._named)} is not a folder"
            raise Invalid(message, "correct --path, DNA_BASE_DIR or DNA_SOURCE_URL")
        hint = "run dna-ci where the scopes are, or name their folder with --path"
        raise Invalid(f"there is no {BASE} folder in {self.root}", hint)

    def close(self) -> None:
        if self.repository:
            self.repository.close()

    def _base_above(self, folder: str) -> str | None:
        base = join(folder, BASE)
        if not os.path.isdir(os.path.join(self.root, base)):
            return self._base_above(folder.rpartition("/")[0]) if folder else None
        if self._worktree:
            self._worktree.reveal(base)
        self.tree.resolve(base)  # Refuses a link that leads outside.
        return base


def open_workspace(
    cwd: str, path: str | None, env: Mapping[str, str], *, stored_runs: bool = False
) -> Workspace:
    cwd = os.path.realpath(cwd)
    named = _named_base(cwd, path, env)
    root = _root_for(cwd) if named is None else _root_for_named(cwd, named)
    return Workspace(root, cwd, named, env, stored_runs)


def _named_base(cwd: str, path: str | None, env: Mapping[str, str]) -> str | None:
    url = env.get("DNA_SOURCE_URL")
    folder = path or (_folder_of(url) if url else env.get("DNA_BASE_DIR"))
    if not folder:
        return None
    full = _without_outer_links(os.path.normpath(os.path.join(cwd, os.path.expanduser(folder))))
    child = os.path.join(full, BASE)
    return child if os.path.isdir(child) else full


def _folder_of(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url.removeprefix("file:")
    if scheme != "file":
        # The rest of the address may hold a password.
        message = f"DNA_SOURCE_URL names a {scheme}: source, and dna-ci reads only files"
        raise Invalid(message, "unset it, or name a folder with --path")
    from urllib.parse import unquote

    return unquote(rest[1:] if rest[2:3] == ":" else rest)  # file:///C:/scopes


def _without_outer_links(path: str) -> str:
    """Follow the user's own links. Those in a repository are a stranger's, and `Tree`'s job."""
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = _without_outer_links(parent)
    path = os.path.join(parent, name)
    return os.path.realpath(path) if os.path.islink(path) and not _find_root(parent) else path


def _find_root(folder: str) -> str | None:
    """The nearest repository, leaving out any that is only reached through a link."""
    while not (is_root(folder) and os.path.realpath(folder) == folder):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def _root_for(cwd: str) -> str:
    if root := _find_root(cwd):
        return root
    if os.path.isdir(os.path.join(cwd, BASE)):
        return cwd
    # A checkout step's `path:` puts the repository below the working directory.
    roots = {_find_root(os.path.join(cwd, *base.split("/"))) or cwd for base in Folder(cwd).bases()}
    if len(roots) > 1:
        names = ", ".join(sorted(os.path.relpath(root, cwd) for root in roots))
        raise Invalid(f"there are scopes in several repositories: {names}", "choose with --path")
    return roots.pop() if roots else cwd


def _root_for_named(cwd: str, named: str) -> str:
    root = _find_root(named)
    # A change to a submodule is a change of the repository that we were started in.
    while root and not _holds(root, cwd) and _is_submodule(root):
        root = _find_root(os.path.dirname(root))
    return root or (cwd if _holds(cwd, named) else os.path.dirname(named))


def _is_submodule(root: str) -> bool:
    marker = os.path.join(root, ".git")
    if not os.path.isfile(marker):
        return False
    with open(marker, "rb") as file:
        return b"/modules/" in file.readline()


def _holds(folder: str, path: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _relative(path: str, root: str) -> str:
    return path[len(root) :].replace(os.sep, "/").strip("/")
