"""Makes the request of a URL target from its `body`, a JSON template."""

import re
import uuid
from collections.abc import Mapping
from typing import Any

from dna_ci import limits
from dna_ci.datasets.paths import follow, steps_of
from dna_ci.errors import Undecided
from dna_ci.model.case import Case
from dna_ci.model.turns import as_json, as_text, as_written
from dna_ci.run.fields import parsed

_TAG = r"\{\{([^{}]*)\}\}"
_NAMES = "use input, prompt, messages, session, context, end_user or a name from `vars`"


def request_body(template: Any, case: Case) -> Any:
    """Values go in after parsing and in one pass, so none can add a key or name another value."""
    if isinstance(template, str) and not re.fullmatch(_TAG, template.strip()):
        template = parsed(template)
        if not isinstance(template, dict | list):
            hint = "write it as a mapping, or put each {{name}} inside a JSON string"
            raise Undecided("the target's `body` is not a JSON object or list", hint)
    return _BodyFiller(_values(case)).filled(template)


def used_values(template: Any, case: Case) -> dict[str, Any]:
    """What a case would fill a template with, by name, but for the session, which is always new."""
    values, names = _values(case), map(str.strip, re.findall(_TAG, as_json(template)))
    return {name: _named(values, name) for name in names if name != "session"}


def _named(values: Mapping[str, Any], name: str) -> Any:
    return values.get(name, follow(values, steps_of(name)))


def _values(case: Case) -> dict[str, Any]:
    scenario, variables = case.scenario, {**(case.target.ref.vars or {}), **case.scenario.vars}
    turns = scenario.opening
    own = {
        "input": next((turn.text for turn in reversed(turns) if turn.role == "user"), None),
        "prompt": case.subject.prompt,
        "messages": as_written(turns) or None,
        "session": case.written.get("session") or str(uuid.uuid4()),
        "context": scenario.context or None,
        "end_user": scenario.end_user,
    }
    known = {name: value for name, value in own.items() if value is not None}
    return {"context": "", "vars": variables, **variables, **known}


class _BodyFiller:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values, self._size = values, 0

    def filled(self, node: Any) -> Any:
        """A string that is one tag becomes the value itself, such as a list or a number."""
        if isinstance(node, dict):
            return {key: self.filled(value) for key, value in node.items()}
        if isinstance(node, list):
            return [self.filled(each) for each in node]
        if not isinstance(node, str):
            return node
        if whole := re.fullmatch(_TAG, node):
            return self._value(whole)
        return re.sub(_TAG, lambda tag: as_text(self._value(tag)), node)

    def _value(self, tag: re.Match[str]) -> Any:
        name = tag[1].strip()
        value = _named(self._values, name)
        if value is None and name not in self._values:
            message = f"the target's `body` uses {tag[0][:80]}, which has no value in this case"
            raise Undecided(message, _NAMES)
        self._size += len(as_json(value))
        if self._size > limits.PROMPT_CHARS:
            message = f"the target's `body` grows past {limits.PROMPT_CHARS:,} characters"
            raise Undecided(message, "shorten the values that fill it")
        return value
