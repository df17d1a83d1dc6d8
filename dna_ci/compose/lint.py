"""What composing a scope's prompts shows to be lost on the way to the model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dna_ci.compose import remarks
from dna_ci.compose.entries import ComposeError, is_ref
from dna_ci.compose.mustache import TemplateError, escape
from dna_ci.compose.view import LAYOUTS, Composition, View
from dna_ci.diagnostics import Diagnostic, Severity, did_you_mean
from dna_ci.scope.base import LIBRARY
from dna_ci.scope.documents import Document, brief

if TYPE_CHECKING:
    from dna_ci.compose.composer import Composer

_NAMED = {"skills": "Skill", "guardrails": "Guardrail", "soul": "Soul"}
_PROSE = {"Agent": "instruction", "Skill": "instruction", "Soul": "soul_content"}


def lint(composer: "Composer", scope: str) -> Iterator[Diagnostic]:
    """A fault that tenants merely share with the scope is given once."""
    linter, seen = _Linter(composer, scope), set()
    for tenant in (None, *composer.base.tenants(scope)):
        for found in linter.run(tenant):
            if (key := (found.code, found.document, found.subject, found.path)) not in seen:
                seen.add(key)
                yield found


class _Linter:
    def __init__(self, composer: "Composer", scope: str) -> None:
        self._composer = composer
        self._base = composer.base
        self._scope = scope
        self._checked: set[Document] = set()
        self._supplies: dict[str, set[tuple[str, object]]] = {}

    def run(self, tenant: str | None) -> Iterator[Diagnostic]:
        loaded = self._base.load(self._scope, tenant)
        yield from (fault.diagnostic for fault in loaded.faults)
        if loaded.fatal:
            return
        view = self._composer.view(self._scope, tenant)
        for document, _ in view.composed:
            if document not in self._checked:
                self._checked.add(document)
                yield from _refs(view, document)
        yield from self._default_agent(view)
        if tenant:
            yield from self._overlay(tenant)
        for agent in self._composer.agents(self._scope, tenant):
            yield from self._names(view, agent)
            if not view.failure:
                yield from self._prompt(view, agent, tenant)

    def _default_agent(self, view: View) -> Iterator[Diagnostic]:
        name = view.genome.spec.get("default_agent") if view.genome else None
        if view.genome and name and isinstance(name, str) and name not in view.targets:
            message = f"the default agent {name!r} does not exist"
            hint = did_you_mean(name, map(str, view.targets), "add the agent, or correct the name")
            at = ("spec", "default_agent")
            yield view.genome.diagnostic("unknown-agent", message, hint, at=at, subject=name)

    def _names(self, view: View, agent: Document) -> Iterator[Diagnostic]:
        for field, alias in view.kind(agent).filters:
            wanted, known = agent.spec.get(field), view.names(alias)
            if field not in _NAMED or not wanted or not isinstance(wanted, list | str):
                continue
            for index, name in enumerate([wanted] if isinstance(wanted, str) else wanted):
                if isinstance(name, list | dict | set) or name is None:
                    continue
                if name not in known:
                    yield from self._missing(view, agent, ("spec", field, index), name, alias)
                elif len(known[name]) > 1 and field != "soul":
                    message = f"the model is told the {_NAMED[field]} {name!r} {len(known[name])} times: a dependency has one of that name too"
                    hint = "drop one of them; what _lib holds is inherited without a dependency"
                    at = ("spec", field, index)
                    yield agent.diagnostic(
                        "told-twice", message, hint, at=at, severity="warning", subject=str(name)
                    )

    def _missing(
        self, view: View, agent: Document, at: tuple[str, str, int], name: object, alias: str
    ) -> Iterator[Diagnostic]:
        kind, severity = _NAMED[at[1]], self._severity(agent, (_NAMED[at[1]], name))
        if severity is None:
            return
        where = "" if severity == "error" else f" in the scope {self._scope!r}"
        message = f"there is no {kind} {brief(name)}{where}, so the prompt of {agent.name!r} goes without it"
        hint = did_you_mean(
            str(name), map(str, view.names(alias)), f"add the {kind}, or remove the name"
        )
        if isinstance(name, str) and "," in name:
            hint = f"write a list: `{at[1]}: [{name}]`"
        code = {"Skill": "unknown-skill", "Guardrail": "unknown-guardrail", "Soul": "unknown-soul"}[
            kind
        ]
        yield agent.diagnostic(code, message, hint, at=at, severity=severity, subject=str(name))

    def _severity(self, agent: Document, key: tuple[str, object]) -> Severity | None:
        """An agent that is there to be inherited may count on its heirs for what it names."""
        base, home = self._base, self._home(agent)
        heirs = [scope for scope in base.scope_names if home in base.chain(scope)[1:]]
        if not any(key in self._supplied(scope) for scope in (home, *heirs)):
            return "error"
        is_parent = any(self._scope in base.chain(heir)[1:] for heir in heirs)
        return None if is_parent or self._scope == LIBRARY else "warning"

    def _home(self, document: Document) -> str:
        chain = self._base.chain(self._scope)
        return next(
            (s for s in chain if document.path.startswith(f"{self._base.folder(s)}/")), self._scope
        )

    def _supplied(self, scope: str) -> set[tuple[str, object]]:
        if scope not in self._supplies:
            tenants = (None, *self._base.tenants(scope))
            loads = (
                self._base.load(scope, tenant, remote=scope == self._scope) for tenant in tenants
            )
            known = self._base.kinds(scope).of
            self._supplies[scope] = {
                d.key for loaded in loads for d in loaded.documents if known(d)
            }
        return self._supplies[scope]

    def _prompt(self, view: View, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
        try:
            composed = self._composer.composition(view, agent)
        except (ComposeError, TemplateError) as error:
            yield from _not_composed(view, agent, error)
            return
        if composed.remarks:
            yield from remarks.explain(
                view, agent, composed.remarks, self._base.kinds(self._scope).aliases
            )
        yield from _template(view, agent, composed)
        if "soul_content" in composed.used:
            yield from self._soul(view, agent, tenant)
        for alias in {"agentskills-skill", "guardrails-guardrail"} & composed.used:
            for document in view.selected(agent, alias):
                yield from _escaped(view, document, composed)
        yield from self._inherited_bundles(view, agent, composed)

    def _soul(self, view: View, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
        told = view.flattened.get("soul_content")
        if told is None or agent.kind != "Agent":
            return
        text, at = view.entry(told).resolved["soul_content"], ("spec", "soul")
        named = view.selected(agent, "soulspec-soul")
        who = f"{agent.name!r}" + (f" for the tenant {tenant!r}" if tenant else "")
        cause = "DNA gives every agent the last soul that it loads"
        if agent.spec.get("soul") and named:
            if all(view.entry(soul).resolved.get("soul_content") != text for soul in named):
                message = f"{who} is told the soul {told.name!r} ({told.path}), not {named[0].name!r}: {cause}"
                hint = "keep one soul in a scope and its parents, or move the text into the instruction"
                subject = f"{named[0].name} {told.name}"
                yield agent.diagnostic("wrong-soul", message, hint, at=at, subject=subject)
        elif text:
            message = f"{who} is told the soul {told.name!r}, which it does not name: {cause}"
            hint = (
                f"write `soul: {told.name}` if that is meant; else move the agent to another scope"
            )
            yield agent.diagnostic(
                "unnamed-soul", message, hint, at=at, severity="warning", subject=told.name
            )

    def _inherited_bundles(
        self, view: View, agent: Document, composed: Composition
    ) -> Iterator[Diagnostic]:
        for marker in self._base.kinds(self._scope).markers:
            flattened = [view.flattened[key] for key in composed.used & view.flattened.keys()]
            listed = (
                view.selected(agent, marker.kind.alias)
                if marker.kind.alias in composed.used
                else []
            )
            for document in (agent, *flattened, *listed):
                if document.marker == marker.file and self._home(document) != self._scope:
                    message = "DNA's Kernel.quick misses this inherited bundle of a custom Kind, which its CLI and dna-ci compose"
                    hint = "write it as a .yaml document, which both find"
                    yield document.diagnostic("runtime-differs", message, hint, severity="warning")

    def _overlay(self, tenant: str) -> Iterator[Diagnostic]:
        overlay = self._base.overlay(self._scope, tenant)
        for record in overlay.records:
            message = f"{record.kind} {record.name!r} is not loaded: a tenant's folder supplies no eval documents"
            hint = f"move it into the scope, and set `tenant: {tenant}` in its target"
            yield record.diagnostic("unread-file", message, hint, at=("kind",))
        before = {d.key: d for d in reversed(self._base.load(self._scope).documents)}
        for change in overlay.documents:
            policy = self._base.policies(self._scope).of(change.kind)
            yield from _tenant_change(change, before.get(change.key), policy, tenant)


def _tenant_change(
    change: Document, old: Document | None, policy: str, tenant: str
) -> Iterator[Diagnostic]:
    if policy == "locked" or (
        policy == "restricted" and (old is None or change.spec.keys() - old.spec.keys())
    ):
        new_keys = [
            str(key) for key in change.spec if old and policy != "locked" and key not in old.spec
        ]
        what = f"`{'`, `'.join(new_keys)}` of " if new_keys else ""
        message = f"the tenant {tenant!r} does not get {what}this {change.kind}: the scope's policy is {policy}"
        hint = "remove it, or change the LayerPolicy"
        yield change.diagnostic(
            "ignored-overlay", message, hint, severity="warning", subject=tenant
        )
    if old is None or policy == "locked":
        return
    field = _PROSE.get(change.kind, "rules")
    if change.marker and field in change.spec and old.spec.get(field) and not change.spec[field]:
        message = f"the empty body of {change.marker} replaces `{field}`, so for the tenant {tenant!r} the model is told none"
        hint = "write the tenant's changes as a .yaml document, which replaces only the keys that it has"
        yield change.diagnostic("blanked-text", message, hint, at=("spec", field), subject=tenant)
    description = change.metadata.get("description")
    if change.kind in ("Skill", "Guardrail") and description not in (
        None,
        "",
        old.metadata.get("description"),
    ):
        message = f"the tenant {tenant!r} does not get this description: only the spec is merged"
        hint, at = "put what differs in the body", ("metadata", "description")
        yield change.diagnostic(
            "ignored-overlay",
            message,
            hint,
            at=at,
            severity="warning",
            subject=f"{tenant} description",
        )


def _refs(view: View, document: Document) -> Iterator[Diagnostic]:
    for field, text in view.entry(document).spec.items():
        if not isinstance(text, str) or not is_ref(text):
            continue
        at = ("spec", field)
        try:
            is_read = view.refs.read(text) is not text
        except ComposeError as error:
            message = f"{error.message}, so no prompt of the scope can be composed"
            hint = (
                error.hint
                or "name a file inside the .dna folder; if this is prose, write it after `|`"
            )
            yield document.diagnostic("bad-ref", message, hint, at=at, subject=f"{field}: {text}")
            continue
        is_prose = field in ("promptTemplate", _PROSE.get(document.kind))
        if is_prose and not is_read and _looks_like_path(text):
            message = (
                f"the model is told {text!r} itself: the scope has no such file, or it is empty"
            )
            hint = "give the path from the scope's folder, and make sure that git tracks the file"
            yield document.diagnostic(
                "missing-ref", message, hint, at=at, subject=f"{field}: {text}"
            )


def _looks_like_path(text: str) -> bool:
    if "{{" in text or "://" in text:
        return False
    name = text.rpartition("/")[2]
    if " " in text:
        return " " not in text.partition("/")[0] and name.endswith((".md", ".txt"))
    return "." in name.rstrip(".")


def _not_composed(
    view: View, agent: Document, error: ComposeError | TemplateError
) -> Iterator[Diagnostic]:
    if error.name == "UnknownLayout":
        layout = str(agent.spec["layout"])
        message = f"there is no layout {brief(layout)}, so {agent.name!r} has no prompt"
        hint = did_you_mean(layout, LAYOUTS, "write instruction-first or persona-first")
        yield agent.diagnostic(
            "unknown-layout", message, hint, at=("spec", "layout"), subject=layout
        )
    elif isinstance(error, TemplateError):
        yield remarks.failure(view, agent, error)
    elif agent.kind != "Agent":  # An Agent's schema has told of a field that is not text.
        yield agent.diagnostic(
            "wrong-type", error.message, "put it in quotes", at=("spec",), subject=error.message
        )


def _template(view: View, agent: Document, composed: Composition) -> Iterator[Diagnostic]:
    template, at = agent.spec.get("promptTemplate"), ("spec", "promptTemplate")
    if not composed.text.strip() and not template:
        message = f"the prompt of {agent.name!r} is empty"
        yield agent.diagnostic(
            "empty-prompt", message, "give it an `instruction`", at=("spec",), severity="warning"
        )
    if not template:
        return
    if composed.text == template and len(template.split()) == 1:
        if not (
            is_ref(template) and _looks_like_path(template) and view.refs.read(template) is template
        ):
            message = f"the whole prompt of {agent.name!r} is {brief(template)}: DNA looks up no template by that name"
            hint = "write the template here, or the path of its file starting with ./"
            yield agent.diagnostic("literal-template", message, hint, at=at, subject=template)
        return
    unused = [
        f
        for f, alias in view.kind(agent).filters
        if f in ("skills", "guardrails") and alias not in composed.used
    ]
    for field in filter(agent.spec.get, unused):
        message = f"the model is told none of the {field} of {agent.name!r}: its template does not print them"
        hint = f"add a section for {dict(view.kind(agent).filters)[field]}, or use a layout"
        yield agent.diagnostic(
            "unused-by-template",
            message,
            hint,
            at=("spec", field),
            severity="warning",
            subject=field,
        )


def _escaped(view: View, document: Document, composed: Composition) -> Iterator[Diagnostic]:
    listed = view.entry(document).listed
    for key in ("name", "description"):
        text = listed[key]
        if isinstance(text, str) and (told := escape(text)) != text and told in composed.text:
            words = next(word for word in text.split() if escape(word) != word)
            message = f"DNA escapes the {key} as HTML: the model is told {brief(escape(words))} for {brief(words)}"
            hint = f'write the {key} without & < > and ", or look for the escaped text in checks'
            yield document.diagnostic(
                "escaped-text", message, hint, at=("metadata", key), severity="warning", subject=key
            )
