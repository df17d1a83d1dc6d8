"""Gives each case its variables. A file that a variable names is included, and not copied."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.compat.promptfoo import keys, nunjucks
from dna_ci.compat.promptfoo.config import JAVASCRIPT, ConfigFiles, Lost, code_at, is_file
from dna_ci.compat.promptfoo.prompts import Saying, including, quoted

_FILLED = ("value", "rubric", "with")
_CHOICES = 12  # More files for one variable are data, and are copied.
_NESTING = 5  # As deep as promptfoo follows variables that name others.


class Reference(str):
    """A placeholder that dna-ci is meant to fill."""


class Variables(NamedTuple):
    values: dict[str, Any]
    files: dict[str, str]  # The file of each variable whose text can be included from it.
    unfilled: dict[str, str]  # The tags in those files that name no variable, and stay as they are.
    verbatim: tuple[str, ...] = ()  # The variables that are just their file's text.


def literally(check: Any, is_filled: bool = False) -> Any:
    """A check in which a case's variables fill nothing but the references."""
    if isinstance(check, dict):
        return {k: literally(v, is_filled or k in _FILLED) for k, v in check.items()}
    if isinstance(check, list):
        return [literally(each, is_filled) for each in check]
    if isinstance(check, Reference):
        return str(check)
    return nunjucks.escaped(check) if is_filled and isinstance(check, str) else check


def loaded(written: Mapping[str, Any], files: ConfigFiles) -> Variables:
    """The values that promptfoo gives a prompt."""
    values, paths = {}, {}
    for name, value in written.items():
        if isinstance(value, str) and value.startswith("package:"):
            raise Lost(f"only running code would give the variable {name}")
        if is_file(value):
            path = code_at(value)[0]
            if path.endswith((*JAVASCRIPT, ".py")):
                raise Lost(f"only running {path} would give the variable {name}")
            is_yaml = path.endswith((".yaml", ".yml"))
            value = nunjucks.as_json(files.data(path)) if is_yaml else files.text(path).strip()
            if not (is_yaml or nunjucks.has_syntax(re.sub(nunjucks.PLACEHOLDER, "", value))):
                paths[name] = path
        values[name] = value.removesuffix("\n") if isinstance(value, str) else value
    keys.refuse_keys(values)
    texts = {name for name in values if isinstance(values[name], str)} - set(paths)
    unfilled: dict[str, str] = {}
    for name in [*paths]:
        tags = [*re.finditer(nunjucks.PLACEHOLDER, values[name])]
        own = {tag[1]: tag[0] for tag in tags if tag[1] not in texts} | unfilled
        if all(tag[1] in texts for tag in tags) or all(_is_kept(t, own, values) for t in tags):
            unfilled = own
        else:
            del paths[name]
    read = values
    for _ in range(_NESTING):
        values = {name: _resolved(name, values) for name in values}
    return Variables(values, paths, unfilled, tuple(n for n in paths if read[n] == values[n]))


def _is_kept(tag: re.Match[str], spellings: Mapping[str, str], values: Mapping[str, Any]) -> bool:
    """Whether a variable that holds the tag's own spelling can keep it from being filled."""
    return tag[1] not in values and "." not in tag[1] and spellings[tag[1]] == tag[0]


def _resolved(name: str, values: Mapping[str, Any]) -> Any:
    value = values[name]
    if not isinstance(value, str) or not nunjucks.has_syntax(value):
        return value
    roots = {path.partition(".")[0] for path in re.findall(r"\{\{\s*([^\W\d][\w.]*)", value)}
    if "env" in roots:
        raise Lost(f"the variable {name} reads the environment, which no template of dna-ci can")
    if name in roots or not roots <= values.keys() or nunjucks.is_verbatim(value):
        # Here promptfoo fills one tag a round, and stops at the first that it cannot fill.
        first = re.search(r"\{\{\s*(\w+)\s*\}\}", value)
        if not first or first[1] == name or first[1] not in values:
            return value
        return value.replace(first[0], nunjucks.as_text(values[first[1]]), 1)
    try:
        if "{%" in value and not nunjucks.mended(value).names <= values.keys():
            raise Lost("its template names a variable that the test lacks")
        return nunjucks.filled(value, values)
    except Lost as lost:
        raise Lost(f"the variable {name} cannot be filled in advance: {lost}") from None


def _can_stand(name: str, value: Any, own: Mapping[str, Any]) -> bool:
    return name.isidentifier() and value is not None and own.get(name) == value


class Prompting:
    """The messages of a suite, and what they need of each case."""

    def __init__(
        self, messages: Sequence[Saying], cases: Sequence[Variables], has_shim: bool
    ) -> None:
        """A target that `has_shim` is told the variables, and reads their files itself."""
        self._messages, self._has_shim = messages, has_shim
        self._names = {name for each in messages for name in each.template.names}
        self._includes: dict[str, list[str]] = {}  # The files of each variable, over all cases.
        for name in cases[0].files if cases else ():
            paths = [*dict.fromkeys(case.files.get(name, "") for case in cases)]
            if name in self._names and all(paths) and len(paths) <= _CHOICES:
                self._includes[name] = paths

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": each.role, "content": self._content(each)} for each in self._messages]

    @property
    def blank(self) -> dict[str, Any]:
        """Variables for a case that is skipped because its own are left out."""
        return dict.fromkeys(sorted(self._names - self._includes.keys()), "")

    def variables(self, case: Variables) -> tuple[dict[str, Any], dict[str, Any]]:
        """A case's `vars`, and the variables as code is to be told them."""
        needed: dict[str, Any] = {}
        for message in self._messages:
            for name, value in nunjucks.values_for(message.template, case.values).items():
                if needed.setdefault(name, value) != value:
                    raise Lost(f"its messages need {name} both as data and as text")
        for message in self._messages:
            nunjucks.rendered(message.template, needed)
        own = {k: v for k, v in (case.values | needed).items() if k not in self._includes}
        if self._includes and needed.keys() & case.unfilled.keys():
            raise Lost("its prompt and a variable's file both name a variable that it lacks")
        own |= case.unfilled if self._includes else {}
        own |= {f"{n}_file": case.files[n] for n, paths in self._includes.items() if paths[1:]}
        files = {name: f"file://{case.files[name]}" for name in case.verbatim}
        if self._has_shim:
            own = case.values | own | {n: files[n] for n in files if not self._needs_text(n)}
        told = {
            name: Reference(f"{{{{{name}}}}}") if _can_stand(name, value, own) else value
            for name, value in (case.values | files).items()
        }
        return own, told

    def copied(self, written: Mapping[str, Any], own: Mapping[str, Any]) -> list[str]:
        """The files whose text stands in a case's `vars`."""
        names = (name for name in own if is_file(written.get(name)) and not is_file(own[name]))
        return [code_at(written[name])[0] for name in names]

    def _needs_text(self, name: str) -> bool:
        return name in self._names and name not in self._includes

    def _content(self, message: Saying) -> str:
        content, template = message.content, message.template
        for name in sorted(template.names & self._includes.keys()):
            *others, last = self._includes[name]
            choices = [f"{quoted(path)} if {name}_file == {quoted(path)}" for path in others]
            text = including(last, is_trimmed=True, unless=choices)
            pieces = re.split(rf"\{{\{{\s*{name}\s*\}}\}}", content)
            if name in template.plain and len(pieces) == 2 and content.count(name) == 1:
                content = text.join(pieces)
            else:
                content = f"{{% set {name} %}}{text}{{% endset %}}{content}"
        return content
