"""The memo through which both commits of a check read their files."""

from collections.abc import Mapping
from typing import Any

from dna_ci.documents.document import Document, Reading
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna import bundles, files, schemas
from dna_ci.sources.dna.kinds import Marker


class Parser:
    def __init__(self) -> None:
        self._parsed: dict[bytes, files.Parsed] = {}
        self._readings: dict[Any, Reading] = {}
        self._checked: dict[Document, list[Diagnostic]] = {}

    def file(self, path: str, data: bytes, in_bundle: bool) -> Reading:
        """What a `.yaml` or `.yml` file holds."""
        key = (path, data, in_bundle)
        if key not in self._readings:
            if data not in self._parsed:
                self._parsed[data] = files.parse(data)
            self._readings[key] = files.read(path, data, self._parsed[data], in_bundle)
        return self._readings[key]

    def bundle(self, name: str, marker: Marker, contents: Mapping[str, bundles.File]) -> Reading:
        """What a folder's marker and the files that go with it hold."""
        key = (name, marker, *contents.items())
        if key not in self._readings:
            self._readings[key] = bundles.read(name, marker, contents)
        return self._readings[key]

    def validate(self, document: Document) -> list[Diagnostic]:
        if document not in self._checked:
            self._checked[document] = schemas.validate(document)
        return self._checked[document]
