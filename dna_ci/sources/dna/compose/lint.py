"""What composing a scope's prompts shows to be lost on the way to the model."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from dna_ci import limits
from dna_ci.documents.document import Document
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna.compose import lint_prompts
from dna_ci.sources.dna.compose.entries import ComposeError
from dna_ci.sources.dna.compose.lint_names import Names
from dna_ci.sources.dna.compose.mustache import TemplateError
from dna_ci.sources.dna.compose.view import Composition, View

if TYPE_CHECKING:
    from dna_ci.sources.dna.compose.composer import Composer


def lint(composer: "Composer", scope: str, tenants: Iterable[str | None]) -> list[Diagnostic]:
    """A fault that tenants merely share with the scope is given once."""
    linter = _Linter(composer, scope)
    first: dict[tuple[str, ...], Diagnostic] = {}
    for tenant in tenants:
        for found in linter.run(tenant):
            first.setdefault((found.code, found.document, found.subject, found.path), found)
    return list(first.values())


class _Linter:
    def __init__(self, composer: "Composer", scope: str) -> None:
        self._composer = composer
        self._base = composer.base
        self._scope = scope
        self._names = Names(composer.base, scope)
        self._seen: set[object] = set()

    def run(self, tenant: str | None) -> Iterator[Diagnostic]:
        loaded = self._base.load(self._scope, tenant)
        yield from (fault.diagnostic for fault in loaded.faults)
        if tenant:
            from dna_ci.sources.dna.compose import lint_tenants

            yield from lint_tenants.overlay(self._base, self._scope, tenant)
        if loaded.fatal:
            return
        view = self._composer.view(self._scope, tenant)
        for document, _ in view.composed:
            if self._is_new(document):
                yield from self._names.refs(view, document)
        yield from self._names.default_agent(view)
        for agent in self._composer.agents(self._scope, tenant):
            yield from islice(self._names.parts(view, agent), limits.FAULTS)
            if not view.failure:
                yield from self._prompt(view, agent, tenant)

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _prompt(self, view: View, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
        try:
            composed = self._composer.composition(view, agent)
        except (ComposeError, TemplateError) as error:
            yield from lint_prompts.not_composed(view, agent, error)
            return
        if "soul_content" in composed.used:
            yield from lint_prompts.soul(view, agent, tenant)
        if not self._is_new(id(composed)):
            return  # The tenant is told just what the scope's own users are.
        if composed.remarks and self._is_new((agent, *composed.remarks)):
            aliases = self._base.kinds(self._scope).aliases
            yield from lint_prompts.tags(view, agent, composed, aliases)
        yield from lint_prompts.template(view, agent, composed, tenant)
        for alias in ("agentskills-skill", "guardrails-guardrail"):
            for document in view.selected(agent, alias) if alias in composed.used else ():
                if self._is_new((document, not agent.spec.get("promptTemplate"))):
                    yield from lint_prompts.escaped(view, document, composed)
        yield from self._inherited_bundles(view, agent, composed)

    def _inherited_bundles(
        self, view: View, agent: Document, composed: Composition
    ) -> Iterator[Diagnostic]:
        for marker in self._base.kinds(self._scope).markers:
            used = [
                agent,
                *(view.flattened[k] for k in sorted(composed.used & view.flattened.keys())),
            ]
            if marker.kind.alias in composed.used:
                used += view.selected(agent, marker.kind.alias)
            for document in used:
                if document.marker == marker.file and self._names.home(document) != self._scope:
                    message = (
                        "DNA's Kernel.quick misses this inherited bundle of a custom Kind, "
                        "so the model may not be told what the suites test"
                    )
                    hint = "write it as a .yaml document, which every loader finds"
                    yield document.warning("runtime-differs", message, hint)
