"""Composes the prompts of one `.dna` folder, each once."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from dna_ci.documents.document import Document
from dna_ci.documents.traced import is_too_long
from dna_ci.errors import Undecided
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Allowance, Prompt, Span, spans_of
from dna_ci.sources.dna.base import Base
from dna_ci.sources.dna.compose.entries import ComposeError, Entry, Refs
from dna_ci.sources.dna.compose.lint import lint
from dna_ci.sources.dna.compose.lint_names import lost_refs
from dna_ci.sources.dna.compose.mustache import TemplateError
from dna_ci.sources.dna.compose.view import Composition, View
from dna_ci.sources.dna.kinds import Kind

__all__ = ["ComposeError", "Composer"]


class Composer:
    def __init__(self, base: Base, allowance: Allowance | None = None) -> None:
        self.base = base
        self._allowance = allowance or Allowance()
        self._views: dict[tuple[str, str | None], View | ComposeError] = {}
        self._composed: dict[tuple[View, Document], Composition | Exception] = {}
        self._prompts: dict[tuple[View, Document], Prompt] = {}
        self._untenanted: dict[Refs, View] = {}
        self._origins: dict[tuple[View, Document], View] = {}
        self._linted: dict[str, list[Diagnostic]] = {}
        self.refs = cache(partial(Refs, self._allowance, base.tree, base.path))
        self._entry = cache(self._new_entry)

    def prompt(
        self,
        scope: str,
        agent: str | None = None,
        tenant: str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Prompt:
        """Raises ComposeError where DNA raises, and Undecided for a missing dependency."""
        view = self.view(scope, tenant)
        target = view.target(agent)
        try:
            if context:
                return _prompt(view, target, view.compose(target, context, trace=False), context)
            view = self._origin(view, target)
            if (view, target) not in self._prompts:
                self._prompts[view, target] = _prompt(
                    view, target, self.composition(view, target), {}
                )
        except TemplateError as error:
            hint = f"mend the template or the instruction in {target.path}"
            raise ComposeError(error.name, error.message, hint) from None
        return self._prompts[view, target]

    def agents(self, scope: str, tenant: str | None = None) -> list[Document]:
        """The Agents and custom prompt targets, in load order. None if the scope does not load."""
        try:
            view = self.view(scope, tenant)
        except ComposeError:
            return []
        return [
            document
            for name, document in view.targets.items()
            if name
            and isinstance(name, str)
            and (document.kind == "Agent" or view.kind(document).custom)
        ]

    def documents(self, scope: str, tenant: str | None = None) -> list[Document]:
        """In load order. Eval documents are in `Base.records` instead."""
        return list(self.base.load(scope, tenant).documents)

    def diagnostics(self, scope: str) -> list[Diagnostic]:
        """Raises Undecided for a dependency that cannot be had."""
        if scope not in self._linted:
            self._linted[scope] = self._lint(scope, None, *self.base.tenants(scope))
        return self._linted[scope]

    def tenant_diagnostics(self, scope: str, tenant: str | None) -> list[Diagnostic]:
        """What can be said without any other tenant's dependencies. Never raises."""
        try:
            return self._lint(scope, tenant)
        except Undecided:
            return self.base.diagnostics(scope)

    def lost_refs(self, scope: str, before: Refs) -> list[Diagnostic]:
        """The files that the scope's documents still name, and that only `before` has."""
        loaded = (v for (s, _), v in self._views.items() if s == scope and isinstance(v, View))
        return [found for view in loaded for found in lost_refs(view, before)]

    def _lint(self, scope: str, *tenants: str | None) -> list[Diagnostic]:
        return list(dict.fromkeys([*self.base.diagnostics(scope), *lint(self, scope, tenants)]))

    def view(self, scope: str, tenant: str | None = None) -> View:
        key = (scope, tenant or None)
        if key not in self._views:
            loaded = self.base.load(*key)
            if fatal := loaded.fatal:
                message = f"{fatal.path}:{fatal.line}: {fatal.message}"
                self._views[key] = ComposeError("LoadError", message, fatal.hint)
            else:
                entry = partial(self._entry, scope)
                kinds = self.base.kinds(scope, tenant) if tenant else self.base.kinds(scope)
                made = View(loaded.documents, kinds, self.refs(scope), entry)
                self._views[key] = made
                if not tenant:
                    self._untenanted[made.refs] = made
        view = self._views[key]
        if isinstance(view, ComposeError):
            raise view.with_traceback(None)
        return view

    def composition(self, view: View, target: Document) -> Composition:
        """Raises ComposeError or TemplateError."""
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

    def _origin(self, view: View, target: Document) -> View:
        """The scope's own view, when a tenant changes nothing that the target's prompt uses."""
        if (view, target) not in self._origins:
            plain = self._untenanted.get(view.refs, view)
            known = self._composed.get((plain, target))
            same = isinstance(known, Composition) and view.agrees(plain, target, known.used)
            self._origins[view, target] = plain if same else view
        return self._origins[view, target]

    def _new_entry(self, scope: str, document: Document, kind: Kind, trace: bool) -> Entry:
        return Entry(document, kind, self.refs(scope), trace=trace)


def _prompt(
    view: View, target: Document, composed: Composition, extra: Mapping[str, Any]
) -> Prompt:
    def trace() -> tuple[Span, ...]:
        if is_too_long(composed.text):
            return (Span(0, len(composed.text), target.path, 1, written=False),)
        return spans_of(view.compose(target, extra, trace=True).text)

    return Prompt(target.name, composed.text, trace)
