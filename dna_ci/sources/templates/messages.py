"""The messages that a prompt file holds: one, or those of a `.prompty` or `.prompt.yml` file."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from dna_ci.documents import traced
from dna_ci.documents.document import Document, mapping, sequence
from dna_ci.documents.places import YamlText
from dna_ci.documents.yaml_faults import yaml_hint
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.files.tree import Tree
from dna_ci.model.dataset import NO_OTHERS
from dna_ci.sources.prompt_files import read_prompt
from dna_ci.sources.templates.syntax import BadTemplate, engine_for

ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
SCRIPT = "script"  # The role of a text whose own lines, such as `user:`, say who speaks.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


class Message(NamedTuple):
    role: str
    text: str
    path: str
    trace: Callable[[], str]  # Gives the text with the line of each of its parts.
    more: Mapping[str, Any] = NO_OTHERS  # Its other keys, such as `tool_calls`.


class PromptFile(NamedTuple):
    messages: list[Message]
    engine: str  # The one that its kind of file has by default.
    defaults: Mapping[str, Any] = NO_OTHERS


def read_messages(tree: Tree, path: str) -> PromptFile:
    """Nothing but messages and default values is read, so no file can set an address or a key."""
    prompt = read_prompt(tree, path)
    text, path, lowered = prompt.text, prompt.name, path.lower()
    if lowered.endswith(".prompty"):
        return _prompty(text, path)
    if lowered.endswith((".prompt.yml", ".prompt.yaml")):
        return PromptFile(_listed(text, path), "plain")
    message = Message("system", text, path, partial(traced.from_lines, text, path, 1))
    return PromptFile([message], engine_for(lowered))


def written_message(document: Document, *keys: str | int) -> Message:
    """The message at some keys of a document that its schema accepts."""
    given: Any = document.envelope
    for key in keys:
        given = given[key]
    more, spot = dict(given), partial(document.spot, *keys, "content")
    role, text = more.pop("role"), more.pop("content", "")
    if not isinstance(text, str):  # A tool's result, which is no template.
        more["content"], text = text, ""
    return Message(ROLES.get(role, role), text, document.path, lambda: spot().trace(text), more)


def _prompty(text: str, path: str) -> PromptFile:
    front = _FRONT_MATTER.match(text)
    start = front.end() if front else 0
    keys = _parsed(front[1], path, text.count("\n", 0, front.start(1))) if front else {}
    body, line = text[start:], text.count("\n", 0, start) + 1
    engine = "plain" if "mustache" in str(keys.get("template")) else "jinja"
    message = Message(SCRIPT, body, path, partial(traced.from_lines, body, path, line))
    return PromptFile([message], engine, _defaults(keys.get("inputs")))


def _defaults(inputs: Any) -> dict[str, Any]:
    """Inputs are listed or mapped by name, and one that is no mapping is its own default."""
    named = ((mapping(each).get("name"), each) for each in sequence(inputs))
    pairs = (*named, *mapping(inputs).items())
    found = (
        (name, each.get("default") if isinstance(each, dict) else each) for name, each in pairs
    )
    return {str(name): value for name, value in found if value is not None}


def _listed(text: str, path: str) -> list[Message]:
    document = Document(_parsed(text, path, 0), path, YamlText(text, path).root)
    given = document.envelope.get("messages")
    for index, each in enumerate(given if given and isinstance(given, list) else [None]):
        if str(mapping(each).get("role")) not in ROLES or not isinstance(
            mapping(each).get("content"), str
        ):
            line, hint = document.line("messages", index), f"the roles are {', '.join(ROLES)}"
            message = f"{path}:{line} needs `messages`, each with a `role` and text as `content`"
            raise BadTemplate("bad-template", message, hint, line, path)
    found = (written_message(document, "messages", index) for index in range(len(given or ())))
    return [message._replace(more=NO_OTHERS) for message in found]


def _parsed(text: str, path: str, lines_before: int) -> Mapping[str, Any]:
    try:
        return mapping(next(iter(Yaml(text).documents), None))
    except YamlError as error:
        line = error.line + lines_before
        message = f"{path}:{line} is not read: {error.problem}"
        raise BadTemplate("bad-yaml", message, yaml_hint(error, text), line, path) from None
