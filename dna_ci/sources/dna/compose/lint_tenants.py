"""What a tenant's folder holds that does not arrive, or that takes something away."""

from collections.abc import Iterator

from dna_ci.documents.document import Document
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna.base import Base
from dna_ci.sources.dna.compose.lint_names import PROSE


def overlay(base: Base, scope: str, tenant: str) -> Iterator[Diagnostic]:
    found = base.overlay(scope, tenant)
    for record in found.records:
        message = f"{record.kind} {record.name!r} is not loaded: it is in a tenant's folder"
        hint = f"move it into the scope, and set `tenant: {tenant}` in its target"
        yield record.diagnostic("unread-file", message, hint, at=("kind",))
    before = {document.key: document for document in base.load(scope).documents}
    for change in found.documents:
        old, policy = before.get(change.key), base.policies(scope).of(change.kind)
        yield from _refused(change, old, policy, tenant)
        if old and policy != "locked":
            yield from _merged(change, old, tenant)


def _refused(
    change: Document, old: Document | None, policy: str, tenant: str
) -> Iterator[Diagnostic]:
    lost = [f"this {change.kind}"] if policy in ("locked", "restricted") else []
    if old and policy == "restricted":
        lost = [f"`{key}`" for key in change.spec if key not in old.spec]
    for what in lost:
        message = f"the tenant {tenant!r} does not get {what}: the scope's policy is {policy}"
        hint = "remove it, or change the LayerPolicy"
        at = ("spec", what.strip("`"))
        yield change.warning("ignored-overlay", message, hint, at=at, subject=f"{tenant} {what}")


def _merged(change: Document, old: Document, tenant: str) -> Iterator[Diagnostic]:
    field = PROSE.get(change.kind, "rules")
    if change.marker and old.spec.get(field) and not change.spec.get(field, True):
        message = f"for the tenant {tenant!r} the model is told no {field}: this body is empty"
        hint = "write the tenant's changes as a .yaml document, which replaces only its own keys"
        yield change.diagnostic("blanked-text", message, hint, subject=tenant)
    description = change.metadata.get("description")
    is_changed = description and description != old.metadata.get("description")
    if is_changed and change.kind in ("Skill", "Guardrail"):
        message = f"the tenant {tenant!r} does not get this description: only the spec is merged"
        at, subject = ("metadata", "description"), f"{tenant} description"
        yield change.warning(
            "ignored-overlay", message, "put it in the body", at=at, subject=subject
        )
