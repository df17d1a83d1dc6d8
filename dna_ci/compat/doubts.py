"""The text of a prompt that a diagnostic calls wrong, which no starter check may hold in place."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from dna_ci.documents.document import Document
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.review.coverage import Listed
from dna_ci.review.passages import Piece
from dna_ci.sources.dna.scope import DnaScope

# Warnings on an agent whose subject is a document that it should not be told, or not twice.
_STRAYS = {"unnamed-soul": ("Soul",), "told-twice": ("Skill", "Guardrail")}
# Warnings of text that does not reach the model as its file has it.
_GARBLED = ("byte-order-mark", "erased-placeholder")
_ESCAPE = re.compile("&(amp|lt|gt|quot);")


class Doubts:
    def __init__(self) -> None:
        self.reasons: dict[Diagnostic, None] = {}  # Those for which something was left out.
        self._diagnostics = cache(DnaScope.prompt_diagnostics)
        self._written = cache(_written)

    def sound(self, listed: Listed, pieces: Sequence[Piece]) -> list[Piece]:
        """The pieces of a prompt that no diagnostic calls wrong."""
        scope, key, prompt = listed
        assert isinstance(scope, DnaScope)
        found = self._diagnostics(scope, key.tenant)
        documents = _documents(scope, key.tenant) if found else []
        own = {d.path for d in documents if (d.kind, d.name) == ("Agent", key.name)}
        paths = own | {span.path for span in prompt.spans}
        wrong: set[Piece] = set()
        for fault in (fault for fault in found if fault.path in paths):
            # An agent's own document decides all that it is told.
            if fault.path in own and fault.severity == "error":
                spoilt = list(pieces)
            else:
                spoilt = list(self._spoilt(scope, fault, pieces, documents))
            if spoilt:
                self.reasons[fault] = None
                wrong.update(spoilt)
        return [piece for piece in pieces if piece not in wrong]

    def _spoilt(
        self,
        scope: DnaScope,
        fault: Diagnostic,
        pieces: Sequence[Piece],
        documents: Sequence[Document],
    ) -> Iterator[Piece]:
        if kinds := _STRAYS.get(fault.code):
            stray = (d for d in documents if d.kind in kinds and d.name == fault.subject)
            paths = {document.path for document in stray}
            return (piece for piece in pieces if piece.path in paths)
        if fault.code == "escaped-text":
            return (piece for piece in pieces if _ESCAPE.search(piece.text))
        here = (piece for piece in pieces if piece.path == fault.path)
        if fault.code in _GARBLED:
            written = self._written(scope, fault.path)
            return (p for p in here if _squeezed(p.text.removeprefix("- ")) not in written)
        return here if fault.severity == "error" or fault.code == "bad-frontmatter" else iter(())


def _documents(scope: DnaScope, tenant: str | None) -> list[Document]:
    overlay = scope.dna.overlay(scope.name, tenant).documents
    return [*overlay, *scope.composer.documents(scope.name, tenant)]


def _written(scope: DnaScope, path: str) -> str:
    return _squeezed(scope.project.tree.read(path).decode("utf-8-sig", "replace"))


def _squeezed(text: str) -> str:
    """Without the spacing that YAML adds or folds away."""
    return " ".join(text.split())
