"""Rewrites Nunjucks templates as Jinja, and gives each the values that print alike in both."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import Environment, TemplateError, nodes

from dna_ci import limits
from dna_ci.compat.promptfoo.config import Lost
from dna_ci.sources.templates.jinja import Jinja
from dna_ci.sources.templates.syntax import BadTemplate

_TAG = r"(?s)\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}"
_QUOTED = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_PATH = r"[^\W\d]\w*(?:\.\w+)*"
PLACEHOLDER = rf"\{{\{{\s*({_PATH})\s*\}}\}}"
_MENDS: tuple[tuple[str, Any], ...] = (
    (r"\belseif\b", "elif"),
    (r"([=!])==", r"\1="),
    (r"\bnull\b", "none"),
    (rf"({_PATH})\.length\b", r"(\1 | length)"),
    (r"\.to(Upper|Lower)Case\(\)", lambda found: f" | {found[1].lower()}"),
    (r"\.trim\(\)", " | trim"),
    (r"\|\s*safe\b", ""),
    (rf"(\bfor\s+\w+\s*,\s*\w+\s+in\s+)({_PATH})(?=\s*-?%\}})", r"\1\2.items()"),
    # After a dot, Jinja would find Python's method of that name.
    (r"\.(items|keys|values|get|copy|pop|update|clear)\b(?!\()", r"['\1']"),
)
_DUMP = rf"(?<![\w.])({_PATH})\s*\|\s*dump\b(?:\((\d)\)|(?!\())"
_DUMPED = r"(.+)__json(\d?)"
# The filters that do the same in both.
_FILTERS = (
    *("upper", "lower", "trim", "capitalize", "length", "join", "default", "d", "replace"),
    *("first", "last", "int", "abs"),
)
_UNLIKE = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends, nodes.Macro, nodes.Div)


class Mended(NamedTuple):
    """A template, with what it asks of its variables."""

    text: str
    names: frozenset[str] = frozenset()
    plain: frozenset[str] = frozenset()  # The names that are only ever printed whole.
    optional: frozenset[str] = frozenset()  # Those for which it has a default.
    printed: tuple[tuple[str, ...], ...] = ()  # Paths, with `*` for each member of a list.
    tested: tuple[tuple[str, ...], ...] = ()
    # The two sides of each comparison and sum. Each is a path or a constant.
    paired: tuple[tuple[Any, Any], ...] = ()


def has_syntax(text: str) -> bool:
    return bool(re.search(r"\{[{%#]", text))


def escaped(text: str) -> str:
    """A template that gives this very text."""
    return re.sub(r"\{[{%#]", lambda found: f"{{{{ '{found[0]}' }}}}", text)


def is_verbatim(text: str) -> bool:
    """Whether promptfoo sends a prompt unfilled, as it does when a line leaves a tag open."""
    is_open = re.search(r"(?m)\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", text)
    return bool(is_open) and not re.search(r"\{%\s*raw\s*%\}", text)


@lru_cache(maxsize=1024)
def mended(text: str) -> Mended:
    if not has_syntax(text):
        return Mended(text)
    text = re.sub(_TAG, lambda found: _mended_tag(found[0]), text)
    try:
        tree = Environment().parse(text)
        return _Uses(tree).of(text)
    except (TemplateError, RecursionError) as error:
        raise Lost(f"Jinja cannot read its template: {error}") from None


def values_for(template: Mended, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The variables with which Jinja gives what Nunjucks gave."""
    values: dict[str, Any] = {}
    for name in sorted(template.names):
        if name not in variables and (dumped := re.fullmatch(_DUMPED, name)):
            found = [*_at(variables, tuple(dumped[1].split("__")))]
            values[name] = as_json(found[0], int(dumped[2] or 0)) if found else ""
        elif name in template.plain:
            value = variables.get(name)
            values[name] = value if _prints_alike(value) else as_text(value)
        elif name in variables or name not in template.optional:
            values[name] = variables.get(name, "")
    _refuse_unlike_values(template, values)
    return values


def _refuse_unlike_values(template: Mended, values: Mapping[str, Any]) -> None:
    for path in template.printed:
        if not all(map(_prints_alike, _at(values, path, missing=path[0] not in template.optional))):
            raise Lost(f"Jinja would print {'.'.join(path)} otherwise than Nunjucks does")
    for path in template.tested:
        if any(value in ([], {}) for value in _at(values, path)):
            raise Lost(f"the empty {'.'.join(path)} is true to Nunjucks and false to Jinja")
    for sides in template.paired:
        each = ([*_at(values, side)] if isinstance(side, tuple) else [side] for side in sides)
        if len({int if type(v) is float else type(v) for side in each for v in side}) > 1:
            raise Lost("its template compares or adds values of two types, as only JavaScript can")


def rendered(template: Mended, values: Mapping[str, Any]) -> str:
    """What a run will make of a template. Raises Lost if Jinja fails where Nunjucks went on."""
    if not re.search(_TAG, re.sub(r"\{\{\s*[^\W\d]\w*\s*\}\}", "", template.text)):
        return _with_placeholders_filled(template.text, values)
    try:
        source = json.dumps([{"": template.text}, {}])
        return Jinja().render(source, values, template.names, is_strict=False)
    except BadTemplate as error:
        raise Lost(f"its template {error.message}") from None


def filled(text: str, variables: Mapping[str, Any]) -> str:
    """A template filled now, for where none can stand."""
    if re.search(_TAG, re.sub(PLACEHOLDER, "", text)) or re.search(r"\{\{\s*env\.", text):
        return rendered(template := mended(text), values_for(template, variables))
    return _with_placeholders_filled(text, variables)


def _with_placeholders_filled(text: str, variables: Mapping[str, Any]) -> str:
    pieces = re.split(PLACEHOLDER, text)
    values = {p: as_text(next(_at(variables, tuple(p.split("."))), None)) for p in {*pieces[1::2]}}
    pieces[1::2] = map(values.__getitem__, pieces[1::2])
    if sum(map(len, pieces)) > limits.YAML_BYTES:
        raise Lost("its text grows too large as it is filled")
    return "".join(pieces)


def as_text(value: Any) -> str:
    """A value as Nunjucks prints it."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, float) and 1e-6 <= abs(value) < 1e-4:
        return f"{Decimal(repr(value)):f}"
    return "" if value is None else value if isinstance(value, str) else as_json(value)


def as_json(value: Any, indent: int = 0) -> str:
    """A value as `JSON.stringify` writes it."""
    whole = json.loads(
        json.dumps(value), parse_float=lambda n: int(n[:-2]) if n.endswith(".0") else float(n)
    )
    separators = (",", ": " if indent else ":")
    return json.dumps(whole, ensure_ascii=False, indent=indent or None, separators=separators)


def _prints_alike(value: Any) -> bool:
    return isinstance(value, str) or str(value) == as_text(value) != "[object Object]"


def _at(value: Any, path: tuple[str, ...], missing: bool = False) -> Iterator[Any]:
    """The values at a path. With `missing`, one that is not there counts as None."""
    if not path:
        yield value
        return
    members = {str(i): each for i, each in enumerate(value)} if isinstance(value, list) else value
    members = members if isinstance(members, Mapping) else {}
    for key in members if path[0] == "*" else path[:1]:
        if key in members:
            yield from _at(members[key], path[1:], missing)
        elif missing:
            yield None


def _mended_tag(tag: str) -> str:
    if tag.startswith("{#") or re.match(r"\{%-?\s*raw", tag):
        return tag
    pieces = re.split(_QUOTED, tag)
    for index in range(0, len(pieces), 2):
        pieces[index] = re.sub(
            _DUMP, lambda d: f"{d[1].replace('.', '__')}__json{d[2] or ''}", pieces[index]
        )
        for old, new in _MENDS:
            pieces[index] = re.sub(old, new, pieces[index])
    return "".join(pieces)


def _outcomes(node: nodes.Node | None) -> list[nodes.Node | None]:
    """The parts of an expression of which one is its value."""
    if isinstance(node, nodes.CondExpr):
        return [*_outcomes(node.expr1), *_outcomes(node.expr2)]
    if isinstance(node, nodes.And):
        return [*_outcomes(node.left), *_outcomes(node.right)]
    return _outcomes(node.right) if isinstance(node, nodes.Or) else [node]


class _Uses:
    """Finds how a template uses its variables, and refuses what the two engines do otherwise."""

    def __init__(self, tree: nodes.Template) -> None:
        self._tree = tree
        names = [*tree.find_all(nodes.Name)]
        self._own = {name.name for name in names if name.ctx != "load"} | {"loop", "range"}
        self._loads = [name for name in names if name.name not in self._own]
        self._members: dict[str, tuple[str, ...]] = {}
        for loop in tree.find_all(nodes.For):
            member, source = loop.target, loop.iter
            if isinstance(member, nodes.Tuple) and isinstance(source, nodes.Call):
                member, source = member.items[-1], getattr(source.node, "node", source)
            if isinstance(member, nodes.Name) and (path := self._path(source)):
                self._members[member.name] = (*path, "*")
        for each in tree.find_all(nodes.Assign):
            if isinstance(each.target, nodes.Name) and (path := self._path(each.node)):
                self._members[each.target.name] = path

    def of(self, text: str) -> Mended:
        self._refuse_the_unlike()
        tree, names = self._tree, frozenset(name.name for name in self._loads)
        shown = [each for output in tree.find_all(nodes.Output) for each in output.nodes]
        whole = {id(each) for each in shown}
        plain = names - {name.name for name in self._loads if id(name) not in whole}
        filters = [*tree.find_all(nodes.Filter)]
        defaulted = [each.node for each in filters if each.name in ("default", "d")]
        asked = [*defaulted, *(test.node for test in tree.find_all(nodes.Test))]
        optional = frozenset(path[0] for path in map(self._path, asked) if path)
        outcomes = [outcome for each in shown for outcome in _outcomes(each)]
        if any(isinstance(each, nodes.Compare | nodes.Not | nodes.Test) for each in outcomes):
            raise Lost("its template prints a truth value, which Jinja spells otherwise")
        printed = [*map(self._path, [*outcomes, *defaulted])]
        printed += [(*p, "*") for f in filters if f.name == "join" and (p := self._path(f.node))]
        tests = [each.test for each in tree.find_all(nodes.If)]
        tests += [each.test for each in tree.find_all(nodes.CondExpr)]
        tests += [each.node for each in tree.find_all(nodes.Not)]
        tested = tuple(filter(None, map(self._path, tests)))
        uses = (tuple(filter(None, printed)), tested, tuple(self._pairs()))
        return Mended(text, names, plain, optional, *uses)

    def _pairs(self) -> Iterator[tuple[Any, Any]]:
        pairs = [(each.left, each.right) for each in self._tree.find_all(nodes.Add)]
        for each in self._tree.find_all(nodes.Compare):
            pairs += ((each.expr, op.expr) for op in each.ops if op.op not in ("in", "notin"))
        for pair in pairs:
            one, other = (s.value if isinstance(s, nodes.Const) else self._path(s) for s in pair)
            if () not in (one, other):
                yield one, other

    def _refuse_the_unlike(self) -> None:
        for odd in filter(None, map(self._tree.find, _UNLIKE)):
            raise Lost(f"its template has a `{type(odd).__name__.lower()}`, which is not converted")
        for each in self._tree.find_all(nodes.Filter):
            if each.name not in _FILTERS:
                raise Lost(f"Jinja has no filter that does what `{each.name}` does")
        for call in self._tree.find_all(nodes.Call):
            called = getattr(call.node, "attr", None) or getattr(call.node, "name", "")
            if called not in ("items", "range"):
                raise Lost(f"its template calls JavaScript's `{called}`")
        for name in (name.name for name in self._loads):
            if name in ("env", "_conversation"):
                raise Lost(f"its template reads `{name}`, which no template of dna-ci can")
            if (dumped := re.fullmatch(_DUMPED, name)) and dumped[1].split("__")[0] in self._own:
                raise Lost("its template dumps a variable of its own")

    def _path(self, node: nodes.Node | None) -> tuple[str, ...]:
        if isinstance(node, nodes.Name):
            return self._members.get(node.name, () if node.name in self._own else (node.name,))
        if isinstance(node, nodes.Getattr | nodes.Getitem) and (path := self._path(node.node)):
            key = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", "*")
            return (*path, str(key))
        return ()
