"""Files to documents. Both commits of a check share one parser, so each file is read once."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, decode, mapping
from dna_ci.documents.places import YamlText
from dna_ci.documents.yaml_values import Impossible, Yaml, YamlError
from dna_ci.sources import as_typed
from dna_ci.sources.dna import bundles, reading, schemas
from dna_ci.sources.dna.kinds import API_VERSIONS, EVAL_KINDS, OWN_KINDS, Marker
from dna_ci.sources.dna.reading import LoadFault, Reading


class Parser:
    def __init__(self) -> None:
        self._parse = cache(_parse)
        self._bundles: dict[Any, Reading] = {}
        self.file = cache(self._file)
        self.validate = cache(schemas.validate)

    def _file(self, path: str, data: bytes, in_bundle: bool) -> Reading:
        """What a `.yaml` or `.yml` file holds."""
        return _read(path, data, self._parse(data), in_bundle)

    def bundle(
        self, name: str, marker: Marker, contents: Mapping[str, bundles.BundleFile]
    ) -> Reading:
        """What a folder's marker and the files that go with it hold."""
        key = (name, marker, *contents.items())
        if key not in self._bundles:
            self._bundles[key] = bundles.read(name, marker, contents)
        return self._bundles[key]


class _ParsedYaml(NamedTuple):
    """All that depends on the bytes alone."""

    text: str
    values: list[Any]
    failure: YamlError | UnicodeDecodeError | None = None
    impossible: Impossible | None = None
    repeats_key: bool = False


def _parse(data: bytes) -> _ParsedYaml:
    try:
        text = decode(data).removeprefix("\ufeff")
        loaded = Yaml(text)
    except (YamlError, UnicodeDecodeError) as error:
        return _ParsedYaml("", [], error.with_traceback(None))
    if loaded.typed:
        for value in filter(_is_record, loaded.documents):
            as_typed.restore(value, loaded.typed)
    return _ParsedYaml(text, loaded.documents, None, loaded.impossible, loaded.repeats_key)


def _is_record(value: Any) -> bool:
    """Whether a value is a document that dna-ci runs itself."""
    if not isinstance(value, dict):
        return False
    if value.get("kind") not in OWN_KINDS:
        return value.get("kind") in EVAL_KINDS
    # Another tool, or a custom Kind, may have an Experiment of its own.
    api_version = str(value.get("apiVersion") or "dna-ci")
    return api_version in API_VERSIONS or api_version.lower().startswith(("dna-", "dna_", "dnac"))


def _read(path: str, data: bytes, parsed: _ParsedYaml, in_bundle: bool) -> Reading:
    source = YamlText(parsed.text, path)
    dna_reads = len(parsed.values) == 1 and path.endswith(".yaml")
    documents, records, faults = [], [], list[LoadFault]()
    if failure := parsed.failure or (parsed.impossible if dna_reads else None):
        faults.append(reading.unreadable(path, data, failure, in_bundle))
    elif not any(parsed.values):
        faults += reading.empty(path)
    for index, value in enumerate(parsed.values):
        document = Document(mapping(value), path, partial(source.root, index))
        record = _is_record(value)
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


def _is_sound(document: Document) -> bool:
    envelope = document.envelope
    fields = envelope.get("apiVersion"), envelope.get("kind"), document.metadata.get("name")
    return all(type(field) is str for field in fields)


def _faults(
    document: Document, value: Any, parsed: _ParsedYaml, dna_reads: bool, in_bundle: bool
) -> Iterator[LoadFault]:
    if "kind" not in document.envelope:
        yield from reading.not_a_document(document, value, in_bundle)
        return
    if dna_reads:
        yield from reading.stops_load(document)
    elif not _is_record(value):
        yield from reading.unread(document, in_bundle)
    if parsed.repeats_key:
        yield from reading.repeated_keys(document, _is_record(value))
