"""The eval documents of one folder, sorted into those that can run and those that cannot."""

from dna_ci.documents.document import Document, Reading
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna.kinds import EVAL_API, EVAL_KINDS, OWN_API
from dna_ci.sources.dna.parser import Parser


class Records:
    def __init__(self, found: Reading, parser: Parser) -> None:
        self.valid: dict[str, dict[str, Document]] = {}  # By Kind, then by name.
        self.rejected: dict[str, set[str]] = {}
        self.errors = [
            fault.diagnostic for fault in found.faults if fault.loses_eval or fault.fatal
        ]
        self.warnings: list[Diagnostic] = []
        first: dict[tuple[str, str], Document] = {}
        for document in found.records:
            kept = first.setdefault((document.kind, document.name), document)
            errors = parser.validate(document)
            if kept is not document and document.name:
                errors = [*errors, _duplicate(document, kept)]
            if not errors:
                self.valid.setdefault(document.kind, {})[document.name] = document
            self.errors += errors
            expected = EVAL_API if document.kind in EVAL_KINDS else OWN_API
            if document.api_version != expected:
                self.warnings.append(_other_version(document, expected))
        for error in self.errors:
            kind, _, name = error.document.partition("/")
            if name and name not in self.valid.get(kind, {}):
                self.rejected.setdefault(kind, set()).add(name)


def _duplicate(document: Document, kept: Document) -> Diagnostic:
    message = f"{document.kind} {document.name!r} is not loaded: {kept.path} has the same name"
    hint = "rename or remove one of the two"
    return document.diagnostic("duplicate-name", message, hint, at=("metadata", "name"))


def _other_version(document: Document, expected: str) -> Diagnostic:
    message = f"this {document.kind} is read, but {document.api_version!r} is not its apiVersion"
    hint, at = f"did you mean {expected!r}?", ("apiVersion",)
    return document.warning("unknown-api-version", message, hint, at=at)
