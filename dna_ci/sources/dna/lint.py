"""What can be said against a scope's documents one by one, without composing a prompt."""

from collections.abc import Callable, Iterator

from dna_ci.documents.document import OWN_API, Document, brief, mapping, sequence
from dna_ci.model.diagnostic import Diagnostic, Severity, did_you_mean, likeness
from dna_ci.sources.dna import schemas
from dna_ci.sources.dna.kinds import API_VERSIONS, EVAL_API, EVAL_KINDS, MAIN_KINDS, OWN_KINDS
from dna_ci.sources.dna.known_kinds import KnownKinds, is_approved
from dna_ci.sources.dna.parser import Parser
from dna_ci.sources.dna.reading import Reading, in_eval_folder, same_name

_POLICIES = ("open", "restricted", "locked")


class EvalDocuments:
    """The eval documents of one folder, sorted into those that can run and those that cannot."""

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
                errors = [*errors, same_name(document, kept, "duplicate-name", "error")]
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


def _other_version(document: Document, expected: str) -> Diagnostic:
    message = f"this {document.kind} is read, but {document.api_version!r} is not its apiVersion"
    hint, at = f"did you mean {expected!r}?", ("apiVersion",)
    return document.warning("unknown-api-version", message, hint, at)


def reading(found: Reading, kinds: KnownKinds, parser: Parser) -> Iterator[Diagnostic]:
    yield from (fault.diagnostic for fault in found.faults)
    for document in found.documents:
        kind = kinds.of(document)
        if kind is None:
            yield from _unregistered(document, kinds)
        elif not kind.custom and kind.name in schemas.KINDS:
            yield from parser.validate(document)
            yield from _unused_fields(document)
            yield from _policy_words(document)


def misspelt_records(found: Reading, kinds: KnownKinds) -> Iterator[Diagnostic]:
    """Documents of an unknown Kind that were meant to be cases, suites or the like."""
    for document in found.documents:
        if kinds.of(document) is None and _is_meant_as_record(document):
            yield from (d for d in _unregistered(document, kinds) if d.severity == "error")


def genomes(scope: str, found: Reading, exists: Callable[[str], bool]) -> Iterator[Diagnostic]:
    everyone = [document for document in found.documents if document.kind == "Genome"]
    for genome in everyone:
        parent, at = genome.spec.get("parent_scope"), ("spec", "parent_scope")
        if not parent or not isinstance(parent, str) or parent == "_lib":
            continue
        if genome.key != ("Genome", scope) and genome is everyone[0]:
            message = (
                f"nothing is inherited from {parent!r}: the Genome is not named like its folder"
            )
            hint = f"set metadata.name to {scope!r}"
            yield genome.diagnostic("ignored-parent", message, hint, at, parent)
        elif not exists(parent):
            message = f"nothing is inherited from {parent!r}: there is no such scope"
            hint = "name a folder beside this scope's"
            yield genome.diagnostic("unknown-parent", message, hint, at, parent)
    for genome in everyone[:1]:
        for index, entry in enumerate(map(mapping, sequence(genome.spec.get("custom_kinds")))):
            if not is_approved(entry):
                yield _unapproved(genome, str(entry.get("kind")), ("spec", "custom_kinds", index))


def definitions(kinds: KnownKinds) -> Iterator[Diagnostic]:
    for definition, field, cause in kinds.refused:
        name = str(definition.spec.get("target_kind", definition.name))
        if field == "approved_by":
            yield _unapproved(definition, name, ("spec", field))
        elif field == "apiVersion":
            message, hint = f"heirs do not get the Kind {name!r}: {cause}", "add the two keys"
            yield definition.warning("bad-kind-definition", message, hint, subject=field)
        else:
            message = f"the Kind {name!r} is not registered: {cause}"
            hint = f"correct `{field}`" if field else "see `dna-ci schema KindDefinition`"
            at = ("spec", field)
            yield definition.diagnostic("bad-kind-definition", message, hint, at, field)


def _unapproved(document: Document, name: str, at: tuple[str | int, ...]) -> Diagnostic:
    message = f"the Kind {name!r} is not approved, so its documents reach no prompt"
    hint = "set `approved_by`"
    return document.warning("unapproved-kind", message, hint, at, name)


def _is_meant_as_record(document: Document) -> bool:
    if document.api_version in (EVAL_API, OWN_API) or in_eval_folder(document.path):
        return True
    return bool(did_you_mean(document.kind, EVAL_KINDS))


def _unregistered(document: Document, kinds: KnownKinds) -> Iterator[Diagnostic]:
    """A document that DNA ignores. One that belongs to another tool gets no message."""
    versions = {kind.name: kind.api_version for kind in kinds.all()}
    versions |= dict.fromkeys(OWN_KINDS, OWN_API)
    written = document.api_version
    is_known = not written or written in API_VERSIONS or written in versions.values()
    if document.kind in versions:
        expected = versions[document.kind]
        is_close = is_known or _is_near(written, expected)
        if is_close or document.kind in MAIN_KINDS:
            cause = f"its apiVersion is {brief(written)}" if written else "it has no apiVersion"
            message = f"DNA ignores {document.kind} {document.name!r}: {cause}"
            severity: Severity = "error" if is_close else "warning"
            hint, at = f"did you mean {expected!r}?", ("apiVersion",)
            yield document.diagnostic("unknown-api-version", message, hint, at, written, severity)
    elif is_known and document.kind not in (d.spec.get("target_kind") for d, *_ in kinds.refused):
        alike = [name for name, version in versions.items() if written in ("", version)]
        guess = did_you_mean(document.kind, alike) or did_you_mean(document.kind, schemas.KINDS)
        if guess or written:
            severity = "error" if guess or _is_meant_as_record(document) else "warning"
            message = f"{document.name!r} is ignored: there is no Kind {brief(document.kind)}"
            hint = guess or "correct `kind`, or define it with a KindDefinition"
            yield document.diagnostic("unknown-kind", message, hint, ("kind",), severity=severity)


def _is_near(written: str, expected: str) -> bool:
    is_short_form = expected.endswith(f"/{written}")
    return is_short_form or likeness(written.lower()[:200], expected) > 0.75


def _unused_fields(document: Document) -> Iterator[Diagnostic]:
    spec = document.spec
    if document.kind == "Agent" and spec.get("instruction_file") and not document.marker:
        name, at = str(spec["instruction_file"]), ("spec", "instruction_file")
        message = f"the model is never told {name!r}: instruction_file works only in AGENT.md"
        hint = "write `instruction: PATH`, with the path from the scope's folder"
        yield document.diagnostic("instruction-file", message, hint, at, name)
    if document.kind == "Guardrail" and isinstance(text := spec.get("instruction"), str):
        lines = text.strip().splitlines()
        if len(lines) > (0 if document.metadata.get("description") else 1):
            message = "the model is not told this: a Guardrail's instruction only describes it"
            severity: Severity = "warning" if spec.get("rules") else "error"
            hint, at = "list each rule under `rules`", ("spec", "instruction")
            yield document.diagnostic("lost-text", message, hint, at, "instruction", severity)


def _policy_words(document: Document) -> Iterator[Diagnostic]:
    policies = mapping(document.spec.get("policies")) if document.kind == "LayerPolicy" else {}
    for key, word in policies.items():
        if str(word).lower() not in _POLICIES:
            message = f"{brief(word)} is not a policy, so tenants may change {key} freely"
            hint = did_you_mean(str(word), _POLICIES, "write open, restricted or locked")
            at = ("spec", "policies", key)
            yield document.diagnostic("unknown-policy", message, hint, at, f"{key}: {word}")
