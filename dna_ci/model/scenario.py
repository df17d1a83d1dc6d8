"""What happens to an agent in a case: what the user says, and what its tools give."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import ToolCall, Turn
from dna_ci.model.turns import as_json, as_text, in_words

CONTEXT = r"\{\{[ \t]*context[ \t]*\}\}"  # Where a prompt takes a case's context.
_STEPS, _TURNS = 10, 6  # The defaults of `max_steps` and `max_turns`.
_NO_VARS = Frozen()


class Mock(NamedTuple):
    """The result that some calls of a tool get."""

    tool: str
    when: Frozen  # The arguments that a call must have.
    result: str
    is_error: bool


class SimulatedUser(NamedTuple):
    goal: str
    max_turns: int
    settings: Frozen  # Its model, as far as it is not the target's.


class Scenario(NamedTuple):
    """What the user says, and what a good answer is known to hold."""

    input: str | tuple[Turn, ...] | None = None
    expected: tuple[str, ...] = ()  # Any one of them.
    facts: tuple[str, ...] = ()
    context: str = ""
    # Every field from here on has a say in the reply.
    end_user: Frozen | None = None
    script: tuple[str, ...] = ()  # What the user says in each turn of a `conversation`.
    simulated_user: SimulatedUser | None = None
    mocks: tuple[Mock, ...] = ()
    max_steps: int = _STEPS
    # These have a say only through what they filled in.
    vars: Frozen = _NO_VARS  # The case's, over its target's and its agent's.
    own: "Scenario | None" = None  # As it was before its agent's messages and variables joined it.

    @classmethod
    def parse(cls, written: Mapping[str, Any], *, is_filled: bool = False) -> "Scenario":
        said, context = written.get("input"), written.get("context") or ""
        user, given = written.get("simulated_user"), written.get("vars") or _NO_VARS
        return cls(
            tuple(parse_turns(said, "" if is_filled else context))
            if isinstance(said, list)
            else said,
            _texts(written.get("expected")),
            _texts(written.get("expected_facts")),
            context,
            None,
            tuple([turn["user"] for turn in written.get("conversation", ())]),
            _simulated(user) if user else None,
            parse_mocks(written.get("mocks")),
            int(written.get("max_steps", _STEPS)),
            given if isinstance(given, Frozen) else Frozen(given),
        )

    @property
    def is_conversation(self) -> bool:
        """Whether the user speaks after `input`, or in its place."""
        return bool(self.script or self.simulated_user)

    @property
    def opening(self) -> tuple[Turn, ...]:
        """`input` as turns."""
        said = self.input or ()
        return (Turn("user", said),) if isinstance(said, str) else said

    @property
    def has_user(self) -> bool:
        return bool(self.input) or self.is_conversation

    @property
    def supplied(self) -> str:
        """What the agent was told or shown, and so cannot leak."""
        goal = self.simulated_user.goal if self.simulated_user else ""
        results = (mock.result for mock in self.mocks)
        return "\n".join((self.conversation, self.context, goal, *self.script, *results))

    @property
    def conversation(self) -> str:
        """`input` as text."""
        return in_words(self.input) if isinstance(self.input, tuple) else self.input or ""


def parse_mocks(written: Mapping[str, Any] | None) -> tuple[Mock, ...]:
    """Makes mocks of a mapping that its schema accepts. The order of the tools means nothing."""
    if not written:
        return ()
    return tuple(
        Mock(
            str(tool),
            Frozen(rule.get("when", {})),
            as_text(rule.get("error", rule.get("returns"))),
            "error" in rule,
        )
        for tool in sorted(written, key=str)
        for rule in (written[tool] if isinstance(written[tool], list) else [written[tool]])
    )


def with_context(text: str, context: str) -> str:
    return re.sub(CONTEXT, lambda _: context, text)


def parse_turns(written: Sequence[Mapping[str, Any]], context: str = "") -> Iterator[Turn]:
    """A result answers the first call of its name, in the turn before, that has none yet."""
    waiting: list[ToolCall] = []
    for index, turn in enumerate(written):
        text = as_text(turn.get("content", ""))
        text = with_context(text, context) if context else text
        if turn["role"] == "tool":
            call = next((each for each in waiting if each.name == turn.get("name")), None)
            waiting = [each for each in waiting if each is not call]
            yield Turn("tool", text, answers=call)
            continue
        waiting = [
            ToolCall(call["name"], _arguments(call), f"call_{index}_{number}")
            for number, call in enumerate(turn.get("tool_calls", ()))
        ]
        yield Turn(turn["role"], text, tuple(waiting))


def _arguments(call: Mapping[str, Any]) -> Frozen:
    return Frozen(json.loads(as_json(call.get("arguments", {}))))


def _simulated(written: Mapping[str, Any]) -> SimulatedUser:
    settings = Frozen(written)
    goal, turns = settings.pop("goal"), settings.pop("max_turns", _TURNS)
    return SimulatedUser(goal, int(turns), settings)


def _texts(value: Any) -> tuple[str, ...]:
    return (
        _tuple_of(*map(str, value)) if isinstance(value, list) else (str(value),) if value else ()
    )


@lru_cache(maxsize=1024)  # Many items have the same facts.
def _tuple_of(*texts: str) -> tuple[str, ...]:
    return texts
