"""What composing a scope's prompts shows to be lost on the way to the model."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from dna_ci import limits
from dna_ci.documents.document import Document, brief
from dna_ci.documents.traced import cut, first_place, is_too_long
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.sources.dna.compose.lint_names import PROSE, NameLinter, looks_like_path
from dna_ci.sources.dna.compose.mustache import TemplateError, escape
from dna_ci.sources.dna.compose.template_data import ComposeError
from dna_ci.sources.dna.compose.tenant_view import LAYOUTS, Composition, TenantView
from dna_ci.sources.dna.folder import DnaFolder
from dna_ci.sources.prompt_files import merge_conflicts

# These are absent when the scope has no soul, which a template may allow for. A case gives
# the last.
_OPTIONAL = ("soul_content", "style_content", "agents_content", "soul_json", "context")
_LAST_SOUL = "DNA gives every agent the last soul that it loads"

ViewOf = Callable[[str, str | None], TenantView]
Compose = Callable[[TenantView, Document], Composition]


class Linter:
    """Composes every prompt of a scope, through a composer's memos, and finds what is lost."""

    def __init__(self, folder: DnaFolder, scope: str, view_of: ViewOf, compose: Compose) -> None:
        self._folder = folder
        self._scope = scope
        self._view_of = view_of
        self._compose = compose
        self._names = NameLinter(folder, scope)
        self._seen: set[object] = set()

    def run(self, tenants: Iterable[str | None]) -> list[Diagnostic]:
        """The diagnostics. One that tenants merely share with the scope is given once."""
        first: dict[tuple[str, ...], Diagnostic] = {}
        for tenant in tenants:
            for found in self._tenant(tenant):
                first.setdefault((found.code, found.document, found.subject, found.path), found)
        return list(first.values())

    def _tenant(self, tenant: str | None) -> Iterator[Diagnostic]:
        loaded = self._folder.load(self._scope, tenant)
        yield from (fault.diagnostic for fault in loaded.faults)
        if tenant:
            yield from _lost_overlay(self._folder, self._scope, tenant)
        if loaded.fatal:
            return
        view = self._view_of(self._scope, tenant)
        for document, _ in view.composed:
            if self._is_new(document):
                yield from self._names.refs(view, document)
        yield from self._names.default_agent(view)
        for agent in view.agents():
            yield from islice(self._names.parts(view, agent), limits.FAULTS)
            yield from islice(self._names.tools(agent, tenant), limits.FAULTS)
            if not view.failure:
                yield from self._prompt(view, agent, tenant)

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _prompt(
        self, view: TenantView, agent: Document, tenant: str | None
    ) -> Iterator[Diagnostic]:
        try:
            composed = self._compose(view, agent)
        except (ComposeError, TemplateError) as error:
            yield from _not_composed(view, agent, error)
            return
        if "soul_content" in composed.used:
            yield from _wrong_soul(view, agent, tenant)
        if not self._is_new(id(composed)):
            return  # The tenant is told just what the scope's own users are.
        if composed.remarks and self._is_new((agent, *composed.remarks)):
            aliases = self._folder.kinds(self._scope).aliases
            yield from _erased_tags(view, agent, composed, aliases)
        yield from _wrong_template(view, agent, composed, tenant)
        yield from _conflicts(view, agent, composed)
        for alias in ("agentskills-skill", "guardrails-guardrail"):
            for document in view.selected(agent, alias) if alias in composed.used else ():
                if self._is_new((document, not agent.spec.get("promptTemplate"))):
                    yield from _escaped_text(view, document, composed)
        yield from self._inherited_bundles(view, agent, composed)

    def _inherited_bundles(
        self, view: TenantView, agent: Document, composed: Composition
    ) -> Iterator[Diagnostic]:
        flattened = [view.flattened[key] for key in sorted(composed.used & view.flattened.keys())]
        for marker in self._folder.kinds(self._scope).markers:
            used = [agent, *flattened]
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


def _not_composed(
    view: TenantView, agent: Document, error: ComposeError | TemplateError
) -> Iterator[Diagnostic]:
    message = f"the prompt of {agent.name!r} cannot be composed: {error.message[:200]}"
    at = ("spec", "promptTemplate" if agent.spec.get("promptTemplate") else "instruction")
    if error.name == "UnknownLayout":
        layout, at = str(agent.spec["layout"]), ("spec", "layout")
        message = f"there is no layout {brief(layout)}, so {agent.name!r} has no prompt"
        hint = did_you_mean(layout, LAYOUTS, "write instruction-first or persona-first")
        yield agent.diagnostic("unknown-layout", message, hint, at, layout)
    elif error.name == "TemplateLimit":
        yield agent.diagnostic("template-limit", message, "simplify the template", at=at)
    elif isinstance(error, TemplateError):
        hint = "mend the tag; to keep the braces as text, move it into a skill"
        found = agent.diagnostic("bad-template", message, hint, at, error.message[:200])
        try:
            view.compose(agent, {}, trace=True)
        except TemplateError as again:
            yield _placed(found, again.tag)
    elif agent.kind != "Agent":  # An Agent's schema has told of a field that is not text.
        yield agent.diagnostic("wrong-type", message, "put it in quotes", at, at[1])


def _erased_tags(
    view: TenantView, agent: Document, composed: Composition, aliases: Collection[str]
) -> Iterator[Diagnostic]:
    remarks = composed.remarks
    harmless = {*_OPTIONAL, *aliases, *(r.key for r in remarks if r.what == "attribute")}
    if all(remark.what == "missing" and remark.key in harmless for remark in remarks):
        return
    if not is_too_long(composed.text):
        remarks = view.compose(agent, {}, trace=True).remarks  # These know where they are written.
    for what, key, tag in remarks:
        if what == "missing" and key in harmless:
            continue
        if what == "partial":
            message = (
                f"{brief(tag)} prints nothing, unless DNA's working directory has {key}.mustache"
            )
            found = agent.diagnostic("template-partial", message, "write the text in its place")
        elif what == "attribute":
            message = f"for {brief(tag)} DNA prints a Python attribute of the value around it"
            hint = "move the tag out of that section, or use another name"
            found = agent.diagnostic("python-attribute", message, hint)
        else:
            message = f"{brief(tag)} is erased from the prompt, unless the caller gives it a value"
            hint = "correct the name; to keep the braces, move the text into a skill"
            found = agent.warning("erased-placeholder", message, hint)
        yield _placed(found._replace(subject=key), tag)


def _conflicts(view: TenantView, agent: Document, composed: Composition) -> Iterator[Diagnostic]:
    text = composed.text
    for start, found in merge_conflicts(text, agent.path):
        if text is composed.text and not is_too_long(text):
            text = view.compose(agent, {}, trace=True).text
        yield _placed(found, cut(text, start, start + 1))


def _wrong_template(
    view: TenantView, agent: Document, composed: Composition, tenant: str | None
) -> Iterator[Diagnostic]:
    written = agent.spec.get("promptTemplate")
    if not written:
        if not composed.text or composed.text.isspace():
            message = f"the prompt of {_who(agent, tenant)} is empty"
            yield agent.warning("empty-prompt", message, "give it an `instruction`", at=("spec",))
    elif composed.text != written or len(written.split()) > 1:
        yield from _unprinted(view, agent, composed)
    elif not looks_like_path(written) or view.refs.read(written) is not written:
        message = (
            f"the whole prompt of {agent.name!r} is {brief(written)}, not a template of that name"
        )
        hint = "write the template here, or the path of its file starting with ./"
        at = ("spec", "promptTemplate")
        yield agent.diagnostic("literal-template", message, hint, at, written)


def _wrong_soul(view: TenantView, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
    told = view.flattened.get("soul_content")
    if told is None or agent.kind != "Agent":
        return
    text, at = view.data(told).resolved["soul_content"], ("spec", "soul")
    named = view.selected(agent, "soulspec-soul")
    who = _who(agent, tenant)
    if named and all(view.data(one).resolved.get("soul_content") != text for one in named):
        message = f"{who} is told the soul {told.name!r}, not {named[0].name!r}: {_LAST_SOUL}"
        hint = f"remove {told.path}, or move each soul's text into its agent's instruction"
        subject = f"{named[0].name} {told.name}"
        yield agent.diagnostic("wrong-soul", message, hint, at, subject)
    elif text and not named:
        message = f"{who} is told the soul {told.name!r}, which it does not name: {_LAST_SOUL}"
        hint = f"write `soul: {told.name}` if that is meant, or move the agent to another scope"
        yield agent.warning("unnamed-soul", message, hint, at, told.name)


def _escaped_text(
    view: TenantView, document: Document, composed: Composition
) -> Iterator[Diagnostic]:
    for key in ("name", "description"):
        text = view.data(document).listed[key]
        if isinstance(text, str) and escape(text) != text and escape(text) in composed.text:
            word = next(word for word in text.split() if escape(word) != word)
            message = (
                f"DNA escapes the {key}: the model is told {brief(escape(word))} for {brief(word)}"
            )
            hint = f'write the {key} without & < > and ", or look for the escaped text in checks'
            yield document.warning("escaped-text", message, hint, ("metadata", key), key)


def _unprinted(view: TenantView, agent: Document, composed: Composition) -> Iterator[Diagnostic]:
    for field, alias in view.kind(agent).filters:
        is_named = field in ("skills", "guardrails") and agent.spec.get(field)
        if is_named and alias not in composed.used:
            message = f"the model is told none of the {field}: the template does not print them"
            hint = f"add a section for {alias} to the template, or use a layout"
            yield agent.warning("unused-by-template", message, hint, ("spec", field), field)


def _who(agent: Document, tenant: str | None) -> str:
    return f"{agent.name!r}" + (f" of the tenant {tenant!r}" if tenant else "")


def _placed(found: Diagnostic, tag: str) -> Diagnostic:
    place = first_place(tag)
    return found._replace(path=place[0], line=place[1]) if place else found


def _lost_overlay(folder: DnaFolder, scope: str, tenant: str) -> Iterator[Diagnostic]:
    found = folder.overlay(scope, tenant)
    for record in found.records:
        message = f"{record.kind} {record.name!r} is not loaded: it is in a tenant's folder"
        hint = f"move it into the scope, and set `tenant: {tenant}` in its target"
        yield record.diagnostic("unread-file", message, hint, at=("kind",))
    before = {document.key: document for document in folder.load(scope).documents}
    for change in found.documents:
        old, policy = before.get(change.key), folder.policies(scope).of(change.kind)
        yield from _refused_change(change, old, policy, tenant)
        if old and policy != "locked":
            yield from _merged_change(change, old, tenant)


def _refused_change(
    change: Document, old: Document | None, policy: str, tenant: str
) -> Iterator[Diagnostic]:
    lost = [f"this {change.kind}"] if policy in ("locked", "restricted") else []
    if old and policy == "restricted":
        lost = [f"`{key}`" for key in change.spec if key not in old.spec]
    for what in lost:
        message = f"the tenant {tenant!r} does not get {what}: the scope's policy is {policy}"
        hint = "remove it, or change the LayerPolicy"
        at = ("spec", what.strip("`"))
        yield change.warning("ignored-overlay", message, hint, at, f"{tenant} {what}")


def _merged_change(change: Document, old: Document, tenant: str) -> Iterator[Diagnostic]:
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
        yield change.warning("ignored-overlay", message, "put it in the body", at, subject)
