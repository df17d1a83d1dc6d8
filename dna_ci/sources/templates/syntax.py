"""The `plain` and `format` templates, and syntax that the engine in use would leave unfilled."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dna_ci import limits
from dna_ci.documents.document import brief
from dna_ci.files.tree import Unreadable
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.model.turns import as_text

Variables = Mapping[str, Any]

_NAME = r"[^\W\d][\w.-]{0,200}"
# A third pair of braces is Mustache's way to ask for a value as it is.
_DOUBLE = re.compile(
    r"(?P<third>\{(?=\{\{[^{}]{1,400}\}{3}))?\{\{(?P<name>[^{}]{1,400})\}\}(?(third)\})"
)
_SINGLE = re.compile(r"(?<!\{)\{([^\W\d]\w{0,200})([.\[!:][^{}\n]{0,80})?\}(?!\})")
_FORMAT = re.compile(r"\{\{|\}\}|\{(?P<name>[^\W\d]\w{0,200})\}")
_STATEMENT = re.compile(r"\{%[-+]?\s{0,80}[a-z][^{}]{0,400}%\}|\{#[^{}]{0,400}#\}")
_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2", ".njk", ".prompty")


class BadTemplate(Unreadable):
    """`line` counts within the text, which is that of `file` where an included one is at fault."""

    def __init__(self, code: str, message: str, hint: str, line: int = 1, file: str = "") -> None:
        super().__init__(code, message, hint)
        self.line, self.file = line, file


def engine_for(path: str) -> str:
    return "jinja" if path.lower().endswith(_JINJA_SUFFIXES) else "plain"


def names_in(text: str, engine: str) -> set[str]:
    """The variables that a `plain` or `format` text uses."""
    if engine == "format":
        return {name for name in _FORMAT.findall(text) if name}
    found = [match["name"].strip() for match in _DOUBLE.finditer(text)]
    return {*found, *(name.partition(".")[0] for name in found)}


def fill(text: str, engine: str, variables: Variables, *, is_strict: bool = True) -> str:
    """Unless it `is_strict`, all but the known names stays as it is written."""
    size = 0

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if match["name"] is None:
            return match[0][0] if is_strict else match[0]
        if (found := lookup(variables, name := match["name"].strip())) is None:
            if is_strict and re.fullmatch(_NAME, name):
                raise undefined(match[0], name, variables, _line(match))
            return match[0]
        size += len(filled := as_text(found))
        if size > limits.PROMPT_CHARS:
            raise too_large()
        return filled

    pattern = _FORMAT if engine == "format" else _DOUBLE
    return pattern.sub(value, text) if "{" in text or "}" in text else text


def lookup(variables: Variables, name: str) -> Any:
    """A name, or a dotted path through mappings and lists. No attribute is ever read."""
    if name in variables:
        return variables[name]
    value: Any = variables
    for step in name.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def strangers(text: str, engine: str, *, is_chosen: bool) -> Callable[[Variables], None]:
    """Gives a test that raises for syntax which this engine would send as it is."""
    found = [*_foreign(text, engine, is_chosen)] if "{" in text else []

    def refuse(variables: Variables) -> None:
        for match, applies, hint in found:
            if applies(variables):
                message = f"has {brief(match[0])}, which `template: {engine}` does not fill"
                raise BadTemplate("unfilled-template", message, hint, _line(match))

    return refuse


def undefined(written: str, name: str, variables: Variables, line: int) -> BadTemplate:
    hint = did_you_mean(name, map(str, variables), f"add {name!r} to `vars`")
    message = f"uses {written}, which `vars` does not define"
    return BadTemplate("undefined-variable", message, hint, line)


def too_large() -> BadTemplate:
    message = f"grows past {limits.PROMPT_CHARS:,} characters when filled in"
    return BadTemplate("too-large", message, "shorten the template, or the values in `vars`")


_Foreign = tuple[re.Match[str], Callable[[Variables], bool], str]


def _foreign(text: str, engine: str, is_chosen: bool) -> Iterator[_Foreign]:
    def known(name: str) -> Callable[[Variables], bool]:
        return lambda variables: name in variables

    def unknown(name: str) -> Callable[[Variables], bool]:
        return lambda variables: name not in variables

    if engine != "jinja" and (match := _STATEMENT.search(text)):
        yield match, lambda _: True, "set `template: jinja`"
    doubles = {match["name"].strip(): match for match in _DOUBLE.finditer(text)}
    for inner, match in doubles.items():
        first = re.split(r"\W", inner, maxsplit=1)[0]
        if engine == "format":
            other = "plain" if re.fullmatch(_NAME, inner) else "jinja"
            yield match, known(first), f"set `template: {other}`"
        elif engine == "plain" and not re.fullmatch(_NAME, inner):
            is_json = re.match(r"""["'][^"']*["']\s*:""", inner)
            yield match, unknown(inner), f"set `template: {'format' if is_json else 'jinja'}`"
    for match in {match[0]: match for match in _SINGLE.finditer(text)}.values():
        if engine == "format" and match[2]:
            yield match, known(match[1]), "it fills plain names only; set `template: jinja`"
        elif engine != "format" and not is_chosen and match[1] not in doubles:
            hint = f"set `template: format`, or `template: {engine}` if it is meant as text"
            yield match, known(match[1]), hint


def _line(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
