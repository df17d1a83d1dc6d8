"""Links, submodules and file names in a scope that keep a document from being read."""

from collections.abc import Iterator

from dna_ci.documents.document import Fault
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.diagnostic import Diagnostic, Severity

EVAL_FOLDERS = frozenset({"eval-cases", "eval-suites", "eval-runs", "eval-baselines"})
OVERLAYS = ("layers", "tenants")
_MARKERS = ("AGENT.md", "SKILL.md", "SOUL.md", "GUARDRAIL.md")
_READ = (*_MARKERS, "soul.json", "STYLE.md", "AGENTS.md")


def in_eval_folder(path: str) -> bool:
    return not EVAL_FOLDERS.isdisjoint(path.split("/"))


def refused(tree: Tree, path: str, error: Unreadable, *, fatal: bool) -> Fault:
    """A file that the tree does not hand out."""
    code, message, hint = error.code, error.message, error.hint or ""
    if code == "outside-repository":
        message = "this link leads outside the repository, so it is not read"
    elif code == "missing-file" and _own_kind(tree, path) == "link":
        code, message = "dangling-link", "this link leads to no file in the repository"
    # DNA can read what is refused here, but no prompt depends on an eval document.
    is_eval = in_eval_folder(path)
    fatal = fatal and (error.code == "missing-file" or not is_eval)
    return Fault(Diagnostic(code, path, 1, message, hint, subject=_subject(path)), fatal, is_eval)


def stray(tree: Tree, root: str, path: str, in_bundle: bool) -> Iterator[Fault]:
    """What is amiss with a path in a scope that is not a YAML file."""
    name, kind = path.rpartition("/")[2], tree.kind(path)
    if kind is None:
        try:
            tree.read(path)
        except Unreadable as error:
            is_outside = error.code == "outside-repository"
            fault = refused(tree, path, error, fatal=is_outside and name in _READ)
            is_extra = in_bundle and name not in _READ and not is_outside
            yield _fault(fault.diagnostic, "warning") if is_extra else fault
    elif kind == "absent":
        yield from absent(tree, path, needed=name in _READ or not in_bundle)
    elif kind == "folder" and name in OVERLAYS:
        if path != f"{root}/layers" and not in_bundle:
            message = f"DNA reads nothing below a folder named {name}"
            is_lost = in_eval_folder(path) and _holds_documents(tree, path)
            yield _unread(path, message, "rename the folder", "error" if is_lost else "warning")
    elif kind == "folder":
        if not f"{tree.resolve(path)}/".startswith(f"{root}/") and _holds_documents(tree, path):
            message = "DNA does not look for YAML files through a link to a folder"
            yield _unread(path, message, "link each file, or move the folder here", "error")
    elif not in_bundle:
        yield from _misnamed(path, name)


def absent(tree: Tree, path: str, *, needed: bool = True, fatal: bool = False) -> Iterator[Fault]:
    """The fault of a path that is, or lies in, a submodule that is not checked out."""
    if tree.kind(path) == "absent":
        try:
            tree.read(path, needed=needed)
        except Unreadable as error:
            yield _unread(path, error.message, error.hint or "", "error")._replace(fatal=fatal)


def linked_scope(tree: Tree, base: str, folder: str) -> Iterator[Fault]:
    if base and tree.kind(folder) and not tree.resolve(folder).startswith(f"{tree.resolve(base)}/"):
        message = "this link leads out of the .dna folder, so DNA cannot load the scope"
        yield _unread(folder, message, "move the scope here", "error")._replace(fatal=True)


def unused_overlay(folder: str, cause: str) -> Diagnostic:
    return _unread(
        folder, f"this overlay is never used: {cause}", "move or remove it", "warning"
    ).diagnostic


def _misnamed(path: str, name: str) -> Iterator[Fault]:
    marker = next((marker for marker in _MARKERS if marker.lower() == name.lower()), name)
    if marker != name:
        yield _unread(
            path, f"this file is not read as {marker}", f"rename it to {marker}", "warning"
        )
    elif name.lower().endswith((".yaml", ".yml", ".yaml.txt")):
        severity: Severity = "error" if in_eval_folder(path) else "warning"
        yield _unread(path, "this file is not read", "end its name in .yaml", severity)


def _holds_documents(tree: Tree, folder: str) -> bool:
    entries = tree.entries(folder)
    return any(n.endswith(".yaml") for n in entries) and not any(n in _READ for n in entries)


def _unread(path: str, message: str, hint: str, severity: Severity) -> Fault:
    return _fault(
        Diagnostic("unread-file", path, 1, message, hint, subject=_subject(path)), severity
    )


def _fault(found: Diagnostic, severity: Severity) -> Fault:
    return Fault(
        found._replace(severity=severity), False, severity == "error" and in_eval_folder(found.path)
    )


def _own_kind(tree: Tree, path: str) -> str | None:
    folder, _, name = path.rpartition("/")
    return tree.entries(folder).get(name)


def _subject(path: str) -> str:
    return "/".join(path.split("/")[-2:])
