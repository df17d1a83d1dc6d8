"""A prompt and its messages as one template, which each case fills in."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from dna_ci.documents import traced
from dna_ci.errors import Invalid
from dna_ci.files.tree import Unreadable
from dna_ci.model.case import OFFLINE_TARGETS, Case, Problem
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Allowance, Prompt, Span
from dna_ci.model.sample import Turn
from dna_ci.model.scenario import Scenario, parse_turns
from dna_ci.model.turns import as_json, as_written
from dna_ci.sources.templates import syntax
from dna_ci.sources.templates.messages import ROLES, SCRIPT, Message
from dna_ci.sources.templates.syntax import BadTemplate, Variables
from dna_ci.sources.templates.text import Text, placed

# A line that names a role is marked before rendering, so that no value can start a message.
_MARK = "\0"
_ROLE_VALUE = r"\{\{[^{}\n]{0,80}role(?![^\W_])[^{}\n]{0,40}\}\}"
_ROLE_LINE = re.compile(
    rf"(?im)^[ \t]{{0,40}}(?:# ?)?({'|'.join(ROLES)}|{_ROLE_VALUE})(?:\[.{{0,200}}\])? ?:[ \t]*$"
)


class PromptTemplate:
    """`own` counts the messages that are the prompt itself. Raises Unreadable for a bad one."""

    def __init__(
        self,
        name: str,
        messages: Sequence[Message],
        own: int,
        engine: str,
        parse: Callable[[str, str], Text],
        allowance: Allowance,
    ) -> None:
        self._name, self.messages, self._own, self.engine = name, messages, own, engine
        self._allowance = allowance
        self._rendered: dict[object, Any] = {}
        self._texts: list[Text] = []
        for message in messages:
            text = message.text
            text = _ROLE_LINE.sub(rf"{_MARK}\1{_MARK}", text) if message.role == SCRIPT else text
            with _blaming(message):
                self._texts.append(parse(text, message.path))
        self.names = frozenset(name for text in self._texts for name in text.names)
        self.files = {path: body for text in self._texts for path, body in text.files.items()}

    @property
    def has_user(self) -> bool:
        return any(message.role in ("user", SCRIPT) for message in self.messages)

    @cached_property
    def prompt(self) -> Prompt:
        """As it is written, with the files that it includes."""

        def spans() -> tuple[Span, ...]:
            text = self._joined(lambda message: message.trace())
            if not isinstance(text, traced.Traced):
                return ()
            ranges = zip([0, *text.ends], text.ends, text.places, strict=False)
            return tuple(Span(start, end, *place) for start, end, place in ranges)

        return Prompt(self._name, self._joined(lambda message: message.text), spans)

    def wholes(self) -> list[str]:
        """Each message as it is written, with the files that it includes."""
        return [t.whole(m.text) for m, t in zip(self.messages, self._texts, strict=True)]

    def fill(self, case: Case, given: Variables, *, is_strict: bool) -> Case:
        """Unless it `is_strict`, braces in a plain prompt that name no variable are text."""
        asked, subject = case.asked, case.subject._replace(fill=None, is_filled=True)
        merged = Frozen({**given, **asked.vars}) if given else asked.vars
        variables = variables_of(asked, merged)
        prompt: str | None
        turns: list[dict[str, Any]]
        try:
            if case.target.type in OFFLINE_TARGETS:
                prompt, turns = self._as_read(variables, bool(asked.vars)), []
            else:
                prompt, turns = self._as_sent(variables, is_strict or bool(merged))
        except Invalid as error:
            code = error.code if isinstance(error, Unreadable) else "too-large"
            problem = Problem(error.message, error.hint or "", code)
            subject = subject._replace(error=error.message, fault="broken", problem=problem)
            return case._replace(subject=subject._replace(prompt=None), scenario=asked)
        subject = subject._replace(prompt=prompt, error=None, fault=None)
        said = self._input(asked, turns, merged)
        written = case.written
        if merged and written.get("vars") is not merged:
            written = Frozen(written, vars=merged)
        elif not merged and written.get("vars"):  # They came from another commit's agent.
            written = Frozen((key, value) for key, value in written.items() if key != "vars")
        if turns or case.scenario.input != asked.input:
            written = Frozen(written, input=as_written(said) if isinstance(said, tuple) else said)
        scenario = asked._replace(input=said, vars=merged)
        scenario = asked if scenario == asked else scenario._replace(own=asked)
        return case._replace(subject=subject, scenario=scenario, written=written)

    def _input(
        self, asked: Scenario, turns: list[dict[str, Any]], merged: Variables
    ) -> str | tuple[Turn, ...] | None:
        """A case's input follows the messages, unless one of them has taken it in."""
        if not turns:
            return asked.input
        own = (Turn("user", asked.input),) if isinstance(asked.input, str) else asked.input or ()
        names = (name for text in self._texts for name in text.names)
        values = {"input": asked.input, **merged}
        is_taken = isinstance(asked.input, str) and any(values.get(n) == asked.input for n in names)
        has_user = any(turn["role"] == "user" for turn in turns)
        return (*parse_turns(turns), *(() if is_taken and has_user else own))

    def _as_sent(self, variables: Variables, is_strict: bool) -> tuple[str | None, list[Any]]:
        """The system prompt, and the turns after it."""
        turns: list[dict[str, Any]] = []
        for index, message in enumerate(self.messages):
            is_loose = not is_strict and self.engine == "plain" and message.role == "system"
            text = self._render(index, variables, is_loose=is_loose)
            if message.role == SCRIPT:
                with _blaming(message):
                    turns += _parted(text, {n: variables.get(n) for n in self.names})
            else:
                turns.append({"role": message.role, "content": text, **message.more})
        has_system = turns and turns[0]["role"] == "system"
        return (turns[0]["content"], turns[1:]) if has_system else (None, turns)

    def _as_read(self, variables: Variables, has_own: bool) -> str:
        """What offline checks read. For a case with no variables, what is unknown stays."""
        texts = []
        for index, message in enumerate(self.messages[: self._own]):
            text = self._render(index, variables) if has_own else self._partly(index, variables)
            text = re.sub(f"{_MARK}(.*){_MARK}", r"\1:", text) if message.role == SCRIPT else text
            texts.append(f"{message.role}:\n{text}" if self._own > 1 else text)
        return "\n\n".join(texts)

    def _partly(self, index: int, variables: Variables) -> str:
        text = self._texts[index]
        if not text.is_jinja:
            return self._render(index, variables, is_loose=True)
        try:
            return self._render(index, variables, tests_too=True)
        except BadTemplate as error:
            if error.code != "undefined-variable":
                raise
        return syntax.fill(text.unrendered(variables), "plain", variables, is_strict=False)

    def _render(
        self, index: int, variables: Variables, *, is_loose: bool = False, tests_too: bool = False
    ) -> str:
        """Cases that agree on the variables that a message uses share its text."""
        text = self._texts[index]
        used = Frozen({name: variables[name] for name in text.names if name in variables})
        if (key := (index, used, tuple(variables), is_loose, tests_too)) not in self._rendered:
            self._allowance.check()
            with _blaming(self.messages[index]):
                if is_loose:
                    found = syntax.fill(text.text, self.engine, variables, is_strict=False)
                else:
                    found = text.render(variables, tests_too=tests_too)
            self._allowance.spend(found)
            self._rendered[key] = found
        return str(self._rendered[key])

    def _joined(self, text_of: Callable[[Message], str]) -> str:
        pieces: list[str] = []
        for message, text in zip(self.messages[: self._own], self._texts, strict=False):
            own = text_of(message)
            if self._own > 1 and own:
                pieces.append(traced.added("\n\n" * bool(pieces) + f"{message.role}:\n", own))
            pieces.append(text.whole(own))
        return traced.join(pieces)


def variables_of(scenario: Scenario, merged: Mapping[str, Any]) -> dict[str, Any]:
    """A case's `input` and `context` are variables too. One that is null is not defined."""
    said = scenario.input if isinstance(scenario.input, str) else None
    found = {"input": said, "context": scenario.context or None, **merged}
    return {str(name): value for name, value in found.items() if value is not None}


def _parted(text: str, variables: Variables) -> Iterator[dict[str, str]]:
    first, *rest = text.split(_MARK)
    roles = [ROLES.get(role.strip().lower()) for role in rest[::2]]
    if len(rest) % 2 or not all(roles) or "\\u0000" in as_json(variables):
        message = "has a line that names no role, or a value with a NUL character"
        raise BadTemplate("bad-template", message, f"the roles are {', '.join(ROLES)}")
    for role, content in zip(["system", *roles], [first, *rest[1::2]], strict=True):
        if content.strip():
            yield {"role": str(role), "content": content.strip()}


@contextmanager
def _blaming(message: Message) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        start = traced.first_place(message.trace())
        raise placed(error, message.path, start[1] if start else 1) from None
