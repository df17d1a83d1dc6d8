"""Plain values as YAML that a person might have typed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

_ONE_LINE = 60  # A list of texts that is longer than this has a line for each.


def scalar(text: str, style: str | None = None, *, in_flow: bool = False) -> str:
    """A text on one line: in the quotes that `style` names, or in none, if it can be."""
    if text.isprintable() and style != '"':
        # Parsers disagree on these two signs between brackets.
        may_be_plain = not style and not (in_flow and re.search("[?:]", text))
        if may_be_plain and _reads_as(f"[{text}]" if in_flow else f"- {text}") == [text]:
            return text
        if style == "'" or ("'" not in text and '"' in text):
            return "'" + text.replace("'", "''") + "'"
    return str(yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30)).rstrip()


def flow(value: Any) -> str:
    """A value on one line, in a form that is valid anywhere in a document."""
    if isinstance(value, str):
        return scalar(str(value), in_flow=True)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    return str(yaml.safe_dump([value], default_flow_style=True)).strip()[1:-1]


def block(value: Mapping[str, Any] | Sequence[Any], indent: int = 0) -> str:
    """A mapping or a list as whole lines. A mapping with no indent is a document."""
    return "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in _lines(value))


def _lines(value: Mapping[str, Any] | Sequence[Any]) -> Iterator[str]:
    if not isinstance(value, Mapping):
        for item in value:
            if isinstance(item, Mapping) and item:
                yield from (f"{' ' if n else '-'} {t}".rstrip() for n, t in enumerate(_lines(item)))
            else:
                yield f"- {_inline(item)}"
        return
    for key, each in value.items():
        if isinstance(each, Mapping) and each:
            yield f"{flow(key)}:"
            yield from (line and f"  {line}" for line in _lines(each))
        elif isinstance(each, list | tuple) and _needs_lines(each):
            yield from (f"{flow(key)}:", *_lines(each))
        elif isinstance(each, str) and _is_paragraphs(each):
            yield f"{flow(key)}: |-"
            yield from (line and f"  {line}" for line in each.split("\n"))
        else:
            yield f"{flow(key)}: {_inline(each)}"


def _inline(value: Any) -> str:
    return scalar(str(value)) if isinstance(value, str) else flow(value)


def _needs_lines(items: Sequence[Any]) -> bool:
    return any(isinstance(each, Mapping) for each in items) or len(flow(items)) > _ONE_LINE


def _is_paragraphs(text: str) -> bool:
    is_tidy = text == text.strip() and not re.search(r" \n", text)
    return "\n" in text and is_tidy and text.replace("\n", "").isprintable()


def _reads_as(text: str) -> object:
    try:
        return yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError):
        return None
