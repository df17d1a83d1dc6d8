"""A `.yaml` or `.yml` file to its documents."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, Fault, Reading, decode
from dna_ci.documents.places import YamlText
from dna_ci.documents.yaml_values import Impossible, Yaml, YamlError
from dna_ci.sources.dna import as_typed
from dna_ci.sources.dna.kinds import API_VERSIONS, EVAL_KINDS, OWN_KINDS


class Parsed(NamedTuple):
    """All that depends on the bytes alone."""

    values: list[Any]
    failure: YamlError | UnicodeDecodeError | None = None
    impossible: Impossible | None = None
    repeats_key: bool = False


def parse(data: bytes) -> Parsed:
    try:
        loaded = Yaml(_text(data))
    except (YamlError, UnicodeDecodeError) as error:
        return Parsed([], error.with_traceback(None))
    if loaded.typed:
        for value in filter(is_record, loaded.documents):
            as_typed.restore(value, loaded.typed)
    return Parsed(loaded.documents, None, loaded.impossible, loaded.repeats_key)


def is_record(value: Any) -> bool:
    """Whether a value is a document that dna-ci runs itself."""
    if not isinstance(value, dict):
        return False
    if value.get("kind") not in OWN_KINDS:
        return value.get("kind") in EVAL_KINDS
    # Another tool, or a custom Kind, may have an Experiment of its own.
    api_version = str(value.get("apiVersion") or "dna-ci")
    return api_version in API_VERSIONS or api_version.lower().startswith(("dna-", "dna_", "dnac"))


def read(path: str, data: bytes, parsed: Parsed, in_bundle: bool) -> Reading:
    source = _Source(path, data)
    dna_reads = len(parsed.values) == 1 and path.endswith(".yaml")
    documents, records, faults = [], [], list[Fault]()
    if failure := parsed.failure or (parsed.impossible if dna_reads else None):
        from dna_ci.sources.dna import file_faults

        faults.append(file_faults.unreadable(path, data, failure, in_bundle))
    elif not any(parsed.values):
        from dna_ci.sources.dna import file_faults

        faults += file_faults.empty(path)
    for index, value in enumerate(parsed.values):
        document = source.document(index, value if isinstance(value, dict) else {})
        record = is_record(value)
        if parsed.repeats_key or not (_is_sound(document) and (record or dna_reads)):
            found = list(_faults(document, value, parsed, dna_reads, in_bundle))
            faults += found
            if found and record:
                continue
        if record:
            records.append(document)
        elif dna_reads and "kind" in document.envelope:
            documents.append(document)
    return Reading(tuple(documents), tuple(records), tuple(faults))


class _Source:
    """Keeps a file's bytes, and parses them for positions at most once."""

    __slots__ = ("_data", "_path", "_yaml")

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._data = data
        self._yaml: YamlText | None = None

    def document(self, index: int, envelope: dict[str, Any]) -> Document:
        return Document(envelope, self._path, lambda: self._positions().roots[index])

    def _positions(self) -> YamlText:
        self._yaml = self._yaml or YamlText(_text(self._data), self._path)
        return self._yaml


def _is_sound(document: Document) -> bool:
    envelope = document.envelope
    fields = envelope.get("apiVersion"), envelope.get("kind"), document.metadata.get("name")
    return all(type(field) is str for field in fields)


def _faults(
    document: Document, value: Any, parsed: Parsed, dna_reads: bool, in_bundle: bool
) -> Iterator[Fault]:
    from dna_ci.sources.dna import file_faults

    if "kind" not in document.envelope:
        yield from file_faults.not_a_document(document, value, in_bundle)
        return
    if dna_reads:
        yield from file_faults.stops_load(document)
    elif not is_record(value):
        yield from file_faults.unread(document, in_bundle)
    if parsed.repeats_key:
        yield from file_faults.repeated_keys(document, is_record(value))


def _text(data: bytes) -> str:
    return decode(data).removeprefix("\ufeff")
