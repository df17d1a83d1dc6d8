"""Where one composed prompt is not what its author can have meant."""

from collections.abc import Collection, Iterator

from dna_ci.documents.document import Document, brief
from dna_ci.documents.traced import first_place, is_too_long
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.sources.dna.compose.entries import ComposeError
from dna_ci.sources.dna.compose.lint_names import looks_like_path
from dna_ci.sources.dna.compose.mustache import TemplateError, escape
from dna_ci.sources.dna.compose.view import LAYOUTS, Composition, View

# These are absent when the scope has no soul, which a template may allow for.
_OPTIONAL = ("soul_content", "style_content", "agents_content", "soul_json")
_LAST_SOUL = "DNA gives every agent the last soul that it loads"


def not_composed(
    view: View, agent: Document, error: ComposeError | TemplateError
) -> Iterator[Diagnostic]:
    message = f"the prompt of {agent.name!r} cannot be composed: {error.message[:200]}"
    at = ("spec", "promptTemplate" if agent.spec.get("promptTemplate") else "instruction")
    if error.name == "UnknownLayout":
        layout, at = str(agent.spec["layout"]), ("spec", "layout")
        message = f"there is no layout {brief(layout)}, so {agent.name!r} has no prompt"
        hint = did_you_mean(layout, LAYOUTS, "write instruction-first or persona-first")
        yield agent.diagnostic("unknown-layout", message, hint, at=at, subject=layout)
    elif error.name == "TemplateLimit":
        yield agent.diagnostic("template-limit", message, "simplify the template", at=at)
    elif isinstance(error, TemplateError):
        hint = "mend the tag; to keep the braces as text, move it into a skill"
        found = agent.diagnostic("bad-template", message, hint, at=at, subject=error.message[:200])
        try:
            view.compose(agent, {}, trace=True)
        except TemplateError as again:
            yield _placed(found, again.tag)
    elif agent.kind != "Agent":  # An Agent's schema has told of a field that is not text.
        yield agent.diagnostic("wrong-type", message, "put it in quotes", at=at, subject=at[1])


def tags(
    view: View, agent: Document, composed: Composition, aliases: Collection[str]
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


def template(
    view: View, agent: Document, composed: Composition, tenant: str | None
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
        yield agent.diagnostic("literal-template", message, hint, at=at, subject=written)


def soul(view: View, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
    told = view.flattened.get("soul_content")
    if told is None or agent.kind != "Agent":
        return
    text, at = view.entry(told).resolved["soul_content"], ("spec", "soul")
    named = view.selected(agent, "soulspec-soul")
    who = _who(agent, tenant)
    if named and all(view.entry(one).resolved.get("soul_content") != text for one in named):
        message = f"{who} is told the soul {told.name!r}, not {named[0].name!r}: {_LAST_SOUL}"
        hint = f"remove {told.path}, or move each soul's text into its agent's instruction"
        subject = f"{named[0].name} {told.name}"
        yield agent.diagnostic("wrong-soul", message, hint, at=at, subject=subject)
    elif text and not named:
        message = f"{who} is told the soul {told.name!r}, which it does not name: {_LAST_SOUL}"
        hint = f"write `soul: {told.name}` if that is meant, or move the agent to another scope"
        yield agent.warning("unnamed-soul", message, hint, at=at, subject=told.name)


def escaped(view: View, document: Document, composed: Composition) -> Iterator[Diagnostic]:
    for key in ("name", "description"):
        text = view.entry(document).listed[key]
        if isinstance(text, str) and escape(text) != text and escape(text) in composed.text:
            word = next(word for word in text.split() if escape(word) != word)
            message = (
                f"DNA escapes the {key}: the model is told {brief(escape(word))} for {brief(word)}"
            )
            hint = f'write the {key} without & < > and ", or look for the escaped text in checks'
            yield document.warning("escaped-text", message, hint, at=("metadata", key), subject=key)


def _unprinted(view: View, agent: Document, composed: Composition) -> Iterator[Diagnostic]:
    for field, alias in view.kind(agent).filters:
        if (
            field in ("skills", "guardrails")
            and agent.spec.get(field)
            and alias not in composed.used
        ):
            message = f"the model is told none of the {field}: the template does not print them"
            hint = f"add a section for {alias} to the template, or use a layout"
            yield agent.warning(
                "unused-by-template", message, hint, at=("spec", field), subject=field
            )


def _who(agent: Document, tenant: str | None) -> str:
    return f"{agent.name!r}" + (f" of the tenant {tenant!r}" if tenant else "")


def _placed(found: Diagnostic, tag: str) -> Diagnostic:
    place = first_place(tag)
    return found._replace(path=place[0], line=place[1]) if place else found
