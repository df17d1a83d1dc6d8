"""Diagnostics for single tags, placed by composing the prompt again with tracing."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from dna_ci.compose.mustache import Remark, TemplateError
from dna_ci.compose.view import View
from dna_ci.diagnostics import Diagnostic
from dna_ci.scope.documents import Document, brief
from dna_ci.scope.traced import first_place

# These are absent only when the scope has no soul, which a template may allow for.
_OPTIONAL = ("soul_content", "style_content", "agents_content", "soul_json", "content")


def explain(
    view: View, agent: Document, remarks: list[Remark], aliases: Collection[str]
) -> Iterator[Diagnostic]:
    optional = {*_OPTIONAL, *aliases}
    if all(remark.what == "missing" and remark.key in optional for remark in remarks):
        return
    attributes = {remark.key for remark in remarks if remark.what == "attribute"}
    for what, key, tag in view.compose(agent, {}, trace=True).remarks:
        place = first_place(tag)
        if place and not place[2]:
            continue  # A layout's own tag.
        if what == "partial":
            message = f"{brief(tag)} prints nothing here; DNA prints {key}.mustache if its working directory has one"
            found = agent.diagnostic(
                "template-partial", message, "write the text in place", subject=key
            )
        elif what == "attribute":
            message = f"in DNA {brief(tag)} prints a Python attribute of the value around it; dna-ci does not"
            hint = "move the tag out of that section, or use another name"
            found = agent.diagnostic("python-attribute", message, hint, subject=key)
        elif key in optional or key in attributes:
            continue
        else:
            message = f"{brief(tag)} is erased from the prompt of {agent.name!r}, unless the caller gives it a value"
            hint = "correct the name; to keep the braces, move the text into a skill"
            found = agent.diagnostic(
                "erased-placeholder", message, hint, severity="warning", subject=key
            )
        yield _placed(found, tag)


def failure(view: View, agent: Document, error: TemplateError) -> Diagnostic:
    at = ("spec", "promptTemplate" if agent.spec.get("promptTemplate") else "instruction")
    message = f"the prompt of {agent.name!r} cannot be composed: {error.message[:200]}"
    if error.name == "TemplateLimit":
        return agent.diagnostic("template-limit", message, "simplify the template", at=at)
    hint = "mend the tag; to keep the braces as text, move it into a skill"
    found = agent.diagnostic("bad-template", message, hint, at=at, subject=error.message[:200])
    try:
        view.compose(agent, {}, trace=True)
    except TemplateError as again:
        return _placed(found, again.tag)
    return found


def _placed(found: Diagnostic, tag: str) -> Diagnostic:
    place = first_place(tag)
    return replace(found, path=place[0], line=place[1]) if place else found
