"""What reading a scope's files gives: documents, and the faults that keep one from loading."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dna_ci.documents.document import OWN_API, Document, brief, mapping
from dna_ci.documents.places import YamlSpot
from dna_ci.documents.yaml_faults import bad_yaml, duplicate_keys, not_utf8
from dna_ci.documents.yaml_values import Impossible, YamlError, YamlLimit
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.diagnostic import Diagnostic, Severity, did_you_mean
from dna_ci.sources.dna.kinds import (
    API_VERSIONS,
    BUILT_IN,
    EVAL_API,
    EVAL_KINDS,
    OWN_KINDS,
    TEST_KINDS,
)

EVAL_FOLDERS = frozenset({"eval-cases", "eval-suites", "eval-runs", "eval-baselines"})
OVERLAYS = ("layers", "tenants")
STOPS = "so DNA cannot load the scope"
_FOLDERS = {"agents", "skills", "souls", "guardrails", "datasets", "experiments", *EVAL_FOLDERS}
_MARKERS = ("AGENT.md", "SKILL.md", "SOUL.md", "GUARDRAIL.md")
_READ = (*_MARKERS, "soul.json", "STYLE.md", "AGENTS.md")


class LoadFault(NamedTuple):
    """A diagnostic from reading files, and what else it stops."""

    diagnostic: Diagnostic
    fatal: bool = False  # No prompt of the scope can be composed.
    loses_eval: bool = False  # A case, suite, run or pin may be missing because of it.

    @property
    def is_bad_name(self) -> bool:
        """A list or mapping for a name, which is fatal only where DNA compares names."""
        return (self.diagnostic.code, self.diagnostic.subject) == ("wrong-type", "name")


class Reading(NamedTuple):
    """What a file, a bundle or a folder holds."""

    documents: tuple[Document, ...] = ()  # As DNA finds them, but for the Kinds in `records`.
    records: tuple[Document, ...] = ()  # Of the Kinds that dna-ci runs itself.
    faults: tuple[LoadFault, ...] = ()

    @property
    def fatal(self) -> Diagnostic | None:
        return next((fault.diagnostic for fault in self.faults if fault.fatal), None)

    def uncompared(self) -> "Reading":
        """The same, for documents whose names DNA never compares with others."""
        faults = (f._replace(fatal=False) if f.is_bad_name else f for f in self.faults)
        return self._replace(faults=tuple(faults))


def first_genome(documents: Iterable[Document]) -> Document | None:
    return next((document for document in documents if document.kind == "Genome"), None)


def combined(readings: list[Reading]) -> Reading:
    return Reading(
        tuple(document for reading in readings for document in reading.documents),
        tuple(record for reading in readings for record in reading.records),
        tuple(fault for reading in readings for fault in reading.faults),
    )


def unreadable(
    path: str, data: bytes, failure: YamlError | UnicodeDecodeError | Impossible, in_bundle: bool
) -> LoadFault:
    kind, name = _guess(data)
    is_eval = kind in TEST_KINDS or (not kind and in_eval_folder(path))
    fatal = path.endswith(".yaml")
    if isinstance(failure, UnicodeDecodeError):
        found = not_utf8(path, data, failure, STOPS if fatal else "so it is not read")
    elif isinstance(failure, YamlError):
        found = bad_yaml(path, data, failure)
        # DNA has no such limits, so it may compose from the file what cannot be seen here.
        fatal = fatal and isinstance(failure, YamlLimit) and not is_eval
    else:
        text, reason, line = failure
        message = f"YAML cannot read {brief(text)} ({reason[:80]}), {STOPS}"
        found = Diagnostic(
            "impossible-value", path, line, message, "put it in quotes", subject=text
        )
    matters = fatal or kind or _is_meant(path, in_bundle)
    severity: Severity = "error" if matters else "warning"
    found = found._replace(severity=severity, document=f"{kind}/{name}" if kind else "")
    return LoadFault(found, fatal, is_eval and severity == "error")


def empty(path: str) -> Iterator[LoadFault]:
    if _is_meant(path, in_bundle=False):
        message, hint = "the file holds no document", "restore its content, or remove it"
        subject = path.rpartition("/")[2]
        found = Diagnostic("unread-file", path, 1, message, hint, "warning", subject=subject)
        yield LoadFault(found)


def not_a_document(document: Document, value: Any, in_bundle: bool) -> Iterator[LoadFault]:
    """A value with no `kind`, where one was surely meant."""
    first = mapping(value[0] if isinstance(value, list) and value else value)
    is_ours = str(first.get("apiVersion")) in API_VERSIONS
    is_eval = in_eval_folder(document.path) and not in_bundle
    if not value or document.path.endswith("/KIND.yaml"):
        return
    if not (is_ours or is_eval or (_is_meant(document.path, in_bundle) and "spec" in first)):
        return
    hint = "add `kind`, as in `kind: EvalCase`" if is_eval else "add `kind`, as in `kind: Agent`"
    if isinstance(value, list):
        hint = "write each document as a mapping, in a file of its own"
    for key in first:
        if key != "kind" and did_you_mean(str(key), ["kind"]):
            hint = f"did you mean 'kind' for {key!r}?"
    subject = str(mapping(first.get("metadata")).get("name") or brief(value))
    message = "this is not a document, since it has no `kind`: it is not loaded"
    found = Diagnostic(
        "missing-kind", document.path, document.line(), message, hint, "error", "", subject
    )
    yield LoadFault(found, loses_eval=is_eval or _is_eval_api(str(first.get("apiVersion"))))


def stops_load(document: Document) -> Iterator[LoadFault]:
    envelope, folders = document.envelope, document.path.split("/")
    if not isinstance(envelope.get("metadata", {}), dict):
        state = "empty" if envelope["metadata"] is None else "not a mapping"
        message, hint = f"`metadata` is {state}, {STOPS}", "indent `name: ...` under `metadata:`"
        yield LoadFault(document.diagnostic("bad-metadata", message, hint, at=("metadata",)), True)
    for at in (("apiVersion",), ("kind",), ("metadata", "name")):
        value = (document.metadata if len(at) == 2 else envelope).get(at[-1])
        # An empty one counts as no name, except in an overlay.
        is_compared = value or len(at) == 1 or any(name in folders for name in OVERLAYS)
        if isinstance(value, list | dict | set) and is_compared:
            message = f"`{at[-1]}` is {brief(value)} and not text, {STOPS}"
            hint = "write one word, in quotes if it starts with { or ["
            found = document.diagnostic("wrong-type", message, hint, at, at[-1])
            yield LoadFault(found, fatal=True)


def unread(document: Document, in_bundle: bool) -> Iterator[LoadFault]:
    """A document in a `.yml` file or beside others, where DNA does not look."""
    if document.api_version not in API_VERSIONS and not _is_meant(document.path, in_bundle):
        return
    if document.path.endswith(".yml"):
        cause, hint = "DNA never reads .yml files", "rename the file to end in .yaml"
    else:
        cause = "DNA skips a file that holds several YAML documents"
        hint = "give it a file of its own, with no `---` after it"
    message = f"{document.kind} {document.name!r} is not loaded: {cause}"
    found = document.diagnostic("unread-file", message, hint, at=("kind",))
    yield LoadFault(found, loses_eval=_is_eval_api(document.api_version))


def same_name(document: Document, kept: Document, code: str, severity: Severity) -> Diagnostic:
    message = f"{document.kind} {document.name!r} is not loaded: {kept.path} has the same name"
    hint = "rename or remove one of the two"
    return document.diagnostic(code, message, hint, ("metadata", "name"), severity=severity)


def repeated_keys(document: Document, is_record: bool) -> Iterator[LoadFault]:
    spot = document.spot()
    if isinstance(spot, YamlSpot) and (is_record or document.api_version in API_VERSIONS):
        for found in duplicate_keys(spot, document.label):
            yield LoadFault(found, loses_eval=is_record)


def _is_eval_api(api_version: str) -> bool:
    return api_version in (EVAL_API, OWN_API)


def _is_meant(path: str, in_bundle: bool) -> bool:
    """Whether a file lies where only documents are kept."""
    *folders, name = path.split("/")
    return not in_bundle and (name.startswith("Genome.") or not _FOLDERS.isdisjoint(folders))


def _guess(data: bytes) -> tuple[str, str]:
    """The Kind and name that a file which cannot be parsed seems to give."""
    text = data[:100_000].decode(errors="replace").replace("\0", "")
    kinds = re.findall(r"\bkind[\"']?:\s*[\"']?(\w+)", text)
    kind = next((kind for kind in kinds if kind in BUILT_IN or kind in OWN_KINDS), "")
    if kind not in EVAL_KINDS and not any(api_version in text for api_version in API_VERSIONS):
        return "", ""
    name = re.search(r"\bname[\"']?:\s*[\"']?([^\s\"',}]+)", text)
    return kind, name[1] if name else ""


def in_eval_folder(path: str) -> bool:
    return not EVAL_FOLDERS.isdisjoint(path.split("/"))


def refused(tree: Tree, path: str, error: Unreadable, *, fatal: bool) -> LoadFault:
    """A file that the tree does not hand out."""
    code, message, hint = error.code, error.message, error.hint or ""
    folder, _, name = path.rpartition("/")
    if code == "outside-repository":
        message = "this link leads outside the repository, so it is not read"
    elif code == "missing-file" and tree.entries(folder).get(name) == "link":
        code, message = "dangling-link", "this link leads to no file in the repository"
    # DNA can read what is refused here, but no prompt depends on an eval document.
    is_eval = in_eval_folder(path)
    fatal = fatal and (error.code == "missing-file" or not is_eval)
    found = Diagnostic(code, path, 1, message, hint, subject=short_path(path))
    return LoadFault(found, fatal, is_eval)


def stray(tree: Tree, root: str, path: str, in_bundle: bool) -> Iterator[LoadFault]:
    """What is amiss with a path in a scope that is not a YAML file."""
    name, kind = path.rpartition("/")[2], tree.kind(path)
    if kind is None:
        try:
            tree.read(path)
        except Unreadable as error:
            is_outside = error.code == "outside-repository"
            fault = refused(tree, path, error, fatal=is_outside and name in _READ)
            is_extra = in_bundle and name not in _READ and not is_outside
            yield LoadFault(fault.diagnostic._replace(severity="warning")) if is_extra else fault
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


def absent(
    tree: Tree, path: str, *, needed: bool = True, fatal: bool = False
) -> Iterator[LoadFault]:
    """The fault of a path that is, or lies in, a submodule that is not checked out."""
    if tree.kind(path) == "absent":
        try:
            tree.read(path, needed=needed)
        except Unreadable as error:
            yield _unread(path, error.message, error.hint or "", "error")._replace(fatal=fatal)


def linked_scope(tree: Tree, dna_path: str, folder: str) -> Iterator[LoadFault]:
    if (
        dna_path
        and tree.kind(folder)
        and not tree.resolve(folder).startswith(f"{tree.resolve(dna_path)}/")
    ):
        message = "this link leads out of the .dna folder, so DNA cannot load the scope"
        yield _unread(folder, message, "move the scope here", "error")._replace(fatal=True)


def unused_overlay(folder: str, cause: str) -> Diagnostic:
    message = f"this overlay is never used: {cause}"
    return _unread(folder, message, "move or remove it", "warning").diagnostic


def _misnamed(path: str, name: str) -> Iterator[LoadFault]:
    marker = next((marker for marker in _MARKERS if marker.lower() == name.lower()), name)
    if marker != name:
        message = f"this file is not read as {marker}"
        yield _unread(path, message, f"rename it to {marker}", "warning")
    elif name.lower().endswith((".yaml", ".yml", ".yaml.txt")):
        severity: Severity = "error" if in_eval_folder(path) else "warning"
        yield _unread(path, "this file is not read", "end its name in .yaml", severity)


def _holds_documents(tree: Tree, folder: str) -> bool:
    entries = tree.entries(folder)
    return any(n.endswith(".yaml") for n in entries) and not any(n in _READ for n in entries)


def _unread(path: str, message: str, hint: str, severity: Severity) -> LoadFault:
    found = Diagnostic("unread-file", path, 1, message, hint, severity, subject=short_path(path))
    return LoadFault(found, loses_eval=severity == "error" and in_eval_folder(path))


def short_path(path: str) -> str:
    """A path's last two names, which stay the same when its scope moves."""
    return "/".join(path.split("/")[-2:])
