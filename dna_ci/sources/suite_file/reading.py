"""A suite file's bytes as documents, with all that is wrong with their shape."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from posixpath import basename
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, decode, mapping, sequence
from dna_ci.documents.places import Spot, YamlSpot, YamlText
from dna_ci.documents.schema_faults import explain
from dna_ci.documents.yaml_faults import bad_yaml, duplicate_keys, not_utf8
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.sources import as_typed, schemas

_SUFFIX = re.compile(r"(?:\.dna-ci)?\.ya?ml$")
_OWN_KEY = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?(?:cases|dataset|prompt|messages|model):")
# What other tools call our keys.
_OTHER_WORDS = {
    **dict.fromkeys(("tests", "test", "evals"), "cases"),
    **dict.fromkeys(("assert", "asserts", "assertions", "evaluators"), "checks"),
    **dict.fromkeys(("system", "system_prompt", "instruction", "instructions"), "prompt"),
    **dict.fromkeys(("provider", "providers", "llm"), "model"),
    **dict.fromkeys(("variables", "inputs"), "vars"),
}
# What people write beside `model`, and only a target takes.
_TARGET_KEYS = ("mocks", "temperature", "top_p", "max_tokens", "seed", "tool_choice", "api")


class SuiteDocument(NamedTuple):
    name: str
    document: Document  # Its envelope holds the suite's keys.
    position: int = 0  # Among the documents of its file.
    faults: tuple[Diagnostic, ...] = ()
    fatal: Diagnostic | None = None  # The first that is no one case's own.
    bad_cases: frozenset[int] = frozenset()

    @property
    def spec(self) -> Mapping[str, Any]:
        return self.document.envelope

    @property
    def label(self) -> str:
        return f"Suite/{self.name}"

    def stopped(self, fault: Diagnostic) -> "SuiteDocument":
        return self._replace(faults=(*self.faults, fault), fatal=self.fatal or fault)


def read_suites(path: str, data: bytes) -> list[SuiteDocument]:
    """A file that gives no document still gives a suite, which says why."""
    if path.endswith(".yml") and not _OWN_KEY.search(data):
        return []  # Teams give that name to the file that runs us in their CI.
    try:
        text = decode(data).removeprefix("\ufeff")
        parsed = Yaml(text)
    except UnicodeDecodeError as error:
        return unread(path, not_utf8(path, data, error, "so it is not read"), data)
    except YamlError as error:
        return unread(path, bad_yaml(path, data, error), data)
    source, found = YamlText(text, path), list[SuiteDocument]()
    for index, value in enumerate(parsed.documents):
        if value is not None:
            as_typed.restore({"kind": "Suite", "spec": value}, parsed.typed)
            document = Document(mapping(value), path, partial(source.root, index))
            name = document.envelope.get("name")
            name = name if name and isinstance(name, str) else _default_name(path, len(found))
            document.kind, document.name = "Suite", name
            found.append(_checked(SuiteDocument(name, document, index), value, parsed.repeats_key))
    message, hint = "the file holds no suite", "restore its content, or remove it"
    return found or unread(path, Diagnostic("missing-key", path, 1, message, hint))


def unread(path: str, fault: Diagnostic, data: bytes = b"") -> list[SuiteDocument]:
    """The suites that a file seems to hold, under their names, so that none seems removed."""
    parts = re.split(r"(?m)^---\s", data.decode(errors="replace"))
    parts = [part for part in parts if re.search(r"(?m)^[\w{]", part)][:100] or [""]
    named = (re.search(r"""(?m)^name: *["']?([^"'#\r\n]*[^"'#\s])""", part) for part in parts)
    names = (name[1] if name else _default_name(path, at) for at, name in enumerate(named))
    document = Document({}, path, partial(Spot, path))
    return [SuiteDocument(name, document).stopped(fault) for name in dict.fromkeys(names)]


def _default_name(path: str, position: int) -> str:
    stem = _SUFFIX.sub("", basename(path)) or "dna-ci"
    return f"{stem}-{position + 1}" if position else stem


def _checked(suite: SuiteDocument, value: Any, repeats_key: bool) -> SuiteDocument:
    document, schema, places = suite.document, schemas.shared("Suite"), list[Keys]()

    def weigh(_: Document, code: str, at: Keys) -> Severity:
        places.append(at)
        return "error"

    faults = []
    if not schemas.passes_quickly(schema, value):
        faults = [*map(_with_our_word, explain(document, schemas.whole(schema), value, weigh))]
    bad = {at[1] for at in places if at[:1] == ("cases",) and at[1:]}
    is_fatal = any(at[:1] != ("cases",) or not at[1:] for at in places)
    fatal = next(d for d in (*faults, None) if not (d and d.subject.startswith("cases.")))
    fatal = (fatal or faults[0]) if is_fatal else None
    suite = suite._replace(faults=tuple(faults), fatal=fatal, bad_cases=frozenset(map(int, bad)))
    if repeats_key and isinstance(spot := document.spot(), YamlSpot):
        for fault in duplicate_keys(spot, suite.label):
            suite = suite.stopped(fault)
    for fault in () if suite.fatal else _contradictions(document):
        suite = suite.stopped(fault)
    return suite


def _with_our_word(fault: Diagnostic) -> Diagnostic:
    if fault.code != "unknown-key":
        return fault
    holder, _, key = fault.subject.rpartition(".")
    if not holder and key in _TARGET_KEYS:
        return fault._replace(hint=f"put it in the target: `target: {{type: llm, {key}: ...}}`")
    if holder == "cases.conversation" and key in ("role", "assistant"):
        hint = "write each turn as `user: TEXT`; turns that have already happened go in `input`"
        return fault._replace(hint=hint)
    ours = _OTHER_WORDS.get(key)
    fits = not holder or (holder == "cases" and ours in ("checks", "vars"))
    return fault._replace(hint=f"did you mean {ours!r}?") if ours and fits else fault


def _contradictions(document: Document) -> Iterator[Diagnostic]:
    spec = document.envelope
    target = mapping(spec.get("target"))
    is_ours = target.get("type", "llm") in ("llm", "file")
    pairs = (("model", "model"), ("prompt", "path"), ("tools", "tools"), ("template", "template"))
    for short, long in pairs if is_ours else ():
        if short in spec and long in target:
            message = f"`{short}` and `target.{long}` say the same thing twice"
            yield document.diagnostic("bad-value", message, "keep one of them", (short,), short)
    if "\n" in (prompt := spec.get("prompt", "")) or prompt.endswith((".", "!", "?")):
        message = "`prompt` names a file, and this is a prompt's text"
        hint = "save it in a file, or write `messages: [{role: system, content: ...}]`"
        yield document.diagnostic("bad-value", message, hint, ("prompt",), "prompt")
    if not (sequence(spec.get("cases")) or spec.get("dataset")):
        message, hint = "the suite has no case, so it checks nothing", "add `cases` or `dataset`"
        yield document.diagnostic("missing-key", message, hint, ("cases",), "cases")
