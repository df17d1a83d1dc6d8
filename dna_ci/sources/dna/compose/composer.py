"""Composes the prompts of one `.dna` folder, each once."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from dna_ci.documents.document import Document
from dna_ci.documents.traced import Traced, is_too_long
from dna_ci.errors import Undecided
from dna_ci.model.agent import Equipment
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Allowance, Prompt, Span
from dna_ci.sources.dna.compose.lint import Linter
from dna_ci.sources.dna.compose.lint_names import lost_refs
from dna_ci.sources.dna.compose.mustache import TemplateError, escape
from dna_ci.sources.dna.compose.template_data import (
    ComposeError,
    Refs,
    TemplateData,
    derive_description,
)
from dna_ci.sources.dna.compose.tenant_view import Composition, TenantView
from dna_ci.sources.dna.equipment import EQUIPPING, equipment_of
from dna_ci.sources.dna.folder import DnaFolder

__all__ = ["ComposeError", "Composer"]


class Composer:
    def __init__(self, folder: DnaFolder, allowance: Allowance | None = None) -> None:
        self.folder = folder
        self._allowance = allowance or Allowance()
        self._views: dict[tuple[str, str | None], TenantView | ComposeError] = {}
        self._composed: dict[tuple[TenantView, Document], Composition | Exception] = {}
        self._untenanted: dict[Refs, TenantView] = {}
        self.refs = cache(partial(Refs, self._allowance, folder.tree, folder.path))
        self._data = cache(TemplateData)
        self._origin = cache(self._find_origin)
        self._shared_prompt = cache(self._new_prompt)
        self.equipment = cache(self._equipment)
        self._equipped = cache(equipment_of)
        self._linted = cache(self._lint)

    def prompt(
        self,
        scope: str,
        agent: str | None = None,
        tenant: str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Prompt:
        """An agent's prompt. Raises ComposeError as DNA does, or Undecided for a dependency."""
        view = self.view(scope, tenant)
        target = view.target(agent)
        try:
            if context:
                return _prompt(view, target, view.compose(target, context, trace=False), context)
            return self._shared_prompt(self._origin(view, target), target)
        except TemplateError as error:
            hint = f"mend the template or the instruction in {target.path}"
            raise ComposeError(error.name, error.message, hint) from None

    def agents(self, scope: str, tenant: str | None = None) -> list[Document]:
        """The Agents and custom prompt targets, in load order. None if the scope does not load."""
        try:
            return self.view(scope, tenant).agents()
        except ComposeError:
            return []

    def documents(self, scope: str, tenant: str | None = None) -> list[Document]:
        """The documents in load order. Eval documents are in `DnaFolder.records` instead."""
        return list(self.folder.load(scope, tenant).documents)

    def _equipment(self, scope: str, tenant: str | None) -> dict[str | None, Equipment]:
        """By agent, with the scope's own under None. Tenants share what they leave alone."""
        parts = tuple(each for each in self.documents(scope, tenant) if each.kind in EQUIPPING)
        agents = (*reversed(self.agents(scope, tenant)), None)
        return {agent.name if agent else None: self._equipped(agent, parts) for agent in agents}

    def diagnostics(self, scope: str) -> list[Diagnostic]:
        """All that is wrong, for any tenant. Raises Undecided if a dependency cannot be had."""
        return self._linted(scope, None, *self.folder.tenants(scope))

    def tenant_diagnostics(self, scope: str, tenant: str | None) -> list[Diagnostic]:
        """What can be said without any other tenant's dependencies. Never raises."""
        try:
            return self._lint(scope, tenant)
        except Undecided:
            return self.folder.diagnostics(scope)

    def lost_refs(self, scope: str, before: Refs) -> list[Diagnostic]:
        """The files that the scope's documents still name, and that only `before` has."""
        views = (view for (name, _), view in self._views.items() if name == scope)
        loaded = (view for view in views if isinstance(view, TenantView))
        return [found for view in loaded for found in lost_refs(view, before)]

    def _lint(self, scope: str, *tenants: str | None) -> list[Diagnostic]:
        found = self.folder.diagnostics(scope)
        found += Linter(self.folder, scope, self.view, self.composition).run(tenants)
        return list(dict.fromkeys(found))

    def view(self, scope: str, tenant: str | None = None) -> TenantView:
        key = (scope, tenant or None)
        if key not in self._views:
            loaded = self.folder.load(*key)
            if fatal := loaded.fatal:
                message = f"{fatal.path}:{fatal.line}: {fatal.message}"
                self._views[key] = ComposeError("LoadError", message, fatal.hint)
            else:
                kinds = self.folder.kinds(scope, tenant) if tenant else self.folder.kinds(scope)
                made = TenantView(loaded.documents, kinds, self.refs(scope), self._data)
                self._views[key] = made
                if not tenant:
                    self._untenanted[made.refs] = made
        view = self._views[key]
        if isinstance(view, ComposeError):
            raise view.with_traceback(None)
        return view

    def composition(self, view: TenantView, target: Document) -> Composition:
        """A target composed with no context, once. Raises ComposeError or TemplateError."""
        view = self._origin(view, target)
        if (view, target) not in self._composed:
            self._allowance.check()
            try:
                composed = view.compose(target, {}, trace=False)
            except (ComposeError, TemplateError) as error:
                self._composed[view, target] = error
            else:
                self._allowance.spend(composed.text)
                self._composed[view, target] = composed
        found = self._composed[view, target]
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def _new_prompt(self, view: TenantView, target: Document) -> Prompt:
        return _prompt(view, target, self.composition(view, target), {})

    def _find_origin(self, view: TenantView, target: Document) -> TenantView:
        """The scope's own view, when a tenant changes nothing that the target's prompt uses."""
        plain = self._untenanted.get(view.refs, view)
        known = self._composed.get((plain, target))
        same = isinstance(known, Composition) and view.agrees(plain, target, known.used)
        return plain if same else view


def _prompt(
    view: TenantView, target: Document, composed: Composition, extra: Mapping[str, Any]
) -> Prompt:
    def trace() -> tuple[Span, ...]:
        if is_too_long(composed.text):
            return (Span(0, len(composed.text), target.path, 1, written=False),)
        return spans_of(view.compose(target, extra, trace=True).text)

    return Prompt(target.name, composed.text, trace, _summaries)


def spans_of(text: str) -> tuple[Span, ...]:
    if not isinstance(text, Traced):
        return ()
    parts = zip([0, *text.ends], text.ends, text.places, strict=False)
    new = tuple.__new__  # A check makes tens of thousands, and this is twice as quick as Span().
    return tuple([new(Span, (start, end, *place)) for start, end, place in parts if end > start])


def _summaries(body: str) -> tuple[str, str]:
    description = derive_description(body)
    return escape(description), description
