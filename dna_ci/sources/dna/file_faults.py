"""Why a file gives no document, or not the one that was meant. Imported only when one does not."""

import re
from collections.abc import Iterator
from typing import Any

from dna_ci.documents.document import Document, Fault, brief, mapping
from dna_ci.documents.places import YamlSpot
from dna_ci.documents.yaml_values import Impossible, YamlError, YamlLimit
from dna_ci.model.diagnostic import Diagnostic, Severity, did_you_mean
from dna_ci.sources.dna.kinds import API_VERSIONS, BUILT_IN, EVAL_KINDS, OWN_API, OWN_KINDS
from dna_ci.sources.dna.stray_paths import EVAL_FOLDERS, OVERLAYS, in_eval_folder

STOPS = "so DNA cannot load the scope"
_RECORDS = (*EVAL_KINDS, *OWN_KINDS)
_FOLDERS = {"agents", "skills", "souls", "guardrails", "datasets", "experiments", *EVAL_FOLDERS}
_YAML_HINTS = (
    ("mapping values", "put the text in quotes: it holds ': '"),
    ("a key is a list", "put the text in quotes: YAML reads an opening { or [ as a collection"),
    ("escape", "use single quotes, in which a backslash is an ordinary character"),
    ("hexdecimal", "use single quotes, in which a backslash is an ordinary character"),
    ("tab character", "indent with spaces"),
    ("cannot start any token", "indent with spaces, and quote text that starts with @, ` or %"),
)


def yaml_hint(error: YamlError, text: str) -> str:
    if isinstance(error, YamlLimit):
        return "split or simplify the file"
    if re.search(r"(?m)^ *(-|[\w-]+:)?\xa0", text[:100_000]):
        return "replace the no-break spaces (U+00A0) with ordinary ones"
    if text.lstrip().startswith("```"):
        return "remove the ``` lines"
    otherwise = "check the indentation, brackets and quotes on and above this line"
    return next((hint for words, hint in _YAML_HINTS if words in error.problem), otherwise)


def not_utf8(path: str, data: bytes, error: UnicodeDecodeError, effect: str) -> Diagnostic:
    line = data.count(b"\n", 0, error.start) + 1
    message = f"the file is not UTF-8 (byte 0x{data[error.start]:02X}), {effect}"
    subject = _line_text(data, line)
    return Diagnostic("not-utf8", path, line, message, "save it as UTF-8", subject=subject)


def unreadable(
    path: str, data: bytes, failure: YamlError | UnicodeDecodeError | Impossible, in_bundle: bool
) -> Fault:
    kind, name = _guess(data)
    is_eval = kind in _RECORDS or (not kind and in_eval_folder(path))
    fatal = path.endswith(".yaml")
    if isinstance(failure, UnicodeDecodeError):
        found = not_utf8(path, data, failure, STOPS if fatal else "so it is not read")
    elif isinstance(failure, YamlError):
        is_limit = isinstance(failure, YamlLimit)
        code = "yaml-limit" if is_limit else "bad-yaml"
        message = f"the file is not read: {failure.problem}"
        subject = f"{failure.problem}: {_line_text(data, failure.line)}"
        hint = yaml_hint(failure, data.decode())
        found = Diagnostic(code, path, failure.line, message, hint, subject=subject)
        # DNA has no such limits, so it may compose from the file what cannot be seen here.
        fatal = fatal and is_limit and not is_eval
    else:
        text, reason, line = failure
        message = f"YAML cannot read {brief(text)} ({reason[:80]}), {STOPS}"
        found = Diagnostic(
            "impossible-value", path, line, message, "put it in quotes", subject=text
        )
    matters = fatal or kind or _is_meant(path, in_bundle)
    severity: Severity = "error" if matters else "warning"
    found = found._replace(severity=severity, document=f"{kind}/{name}" if kind else "")
    return Fault(found, fatal, is_eval and severity == "error")


def empty(path: str) -> Iterator[Fault]:
    if _is_meant(path, in_bundle=False):
        message, hint = "the file holds no document", "restore its content, or remove it"
        subject = path.rpartition("/")[2]
        yield Fault(Diagnostic("unread-file", path, 1, message, hint, "warning", subject=subject))


def not_a_document(document: Document, value: Any, in_bundle: bool) -> Iterator[Fault]:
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
    yield Fault(found, loses_eval=is_eval or _is_eval_api(str(first.get("apiVersion"))))


def stops_load(document: Document) -> Iterator[Fault]:
    envelope, folders = document.envelope, document.path.split("/")
    if not isinstance(envelope.get("metadata", {}), dict):
        state = "empty" if envelope["metadata"] is None else "not a mapping"
        message, hint = f"`metadata` is {state}, {STOPS}", "indent `name: ...` under `metadata:`"
        yield Fault(document.diagnostic("bad-metadata", message, hint, at=("metadata",)), True)
    for at in (("apiVersion",), ("kind",), ("metadata", "name")):
        value = (document.metadata if len(at) == 2 else envelope).get(at[-1])
        # An empty one counts as no name, except in an overlay.
        is_compared = value or len(at) == 1 or any(name in folders for name in OVERLAYS)
        if isinstance(value, list | dict | set) and is_compared:
            message = f"`{at[-1]}` is {brief(value)} and not text, {STOPS}"
            hint = "write one word, in quotes if it starts with { or ["
            found = document.diagnostic("wrong-type", message, hint, at=at, subject=at[-1])
            yield Fault(found, fatal=True)


def unread(document: Document, in_bundle: bool) -> Iterator[Fault]:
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
    yield Fault(found, loses_eval=_is_eval_api(document.api_version))


def repeated_keys(document: Document, is_record: bool) -> Iterator[Fault]:
    spot = document.spot()
    if isinstance(spot, YamlSpot) and (is_record or document.api_version in API_VERSIONS):
        for found in duplicate_keys(spot, document.label):
            yield Fault(found, loses_eval=is_record)


def duplicate_keys(spot: YamlSpot, label: str) -> Iterator[Diagnostic]:
    for key, line in spot.repeated_keys():
        message = f"{key.rpartition('.')[2]!r} is written twice, and only the last one counts"
        hint = "keep one; in a list, start each item with `- `"
        yield Diagnostic("duplicate-key", spot.path, line, message, hint, "error", label, key)


def _is_eval_api(api_version: str) -> bool:
    return api_version in (BUILT_IN["EvalCase"].api_version, OWN_API)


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


def _line_text(data: bytes, line: int) -> str:
    return data.split(b"\n", line)[:line][-1][:200].decode(errors="backslashreplace").strip()
