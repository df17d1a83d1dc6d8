"""Puts earlier turns in the form that every protocol demands: each call with an id and a result."""

from collections.abc import Iterable, Iterator
from itertools import count

from dna_ci.errors import Invalid
from dna_ci.model.sample import ToolCall, Turn
from dna_ci.model.turns import as_text

_NO_RESULT = "this call was not carried out"
_Waiting = list[tuple[ToolCall, ToolCall]]  # Each call with no result yet, as written and as sent.


def paired(turns: Iterable[Turn]) -> list[Turn]:
    """The turns to send. A call that has no result by the next turn is told so."""
    sent: list[Turn] = []
    waiting: _Waiting = []
    taken: set[str] = set()
    spare = (id for id in map(made_up_id, count()) if id not in taken)

    def with_id(call: ToolCall, native: str) -> ToolCall:
        """An id that is missing or was used before is replaced, unless native items hold it."""
        id = call.id if call.id and (call.id not in taken or call.id in native) else next(spare)
        taken.add(id)
        return call._replace(id=id)

    for turn in turns:
        if turn.role == "tool":
            sent.append(turn._replace(answers=_answered(turn, waiting)))
        elif turn.role != "aside":  # The turn after an aside has it among its own items.
            native = turn.native if turn.role == "assistant" else ""
            calls = tuple(with_id(call, native) for call in turn.tool_calls)
            sent += [*_unanswered(waiting), turn._replace(tool_calls=calls, native=native)]
            waiting = list(zip(turn.tool_calls, calls, strict=True))
    return [*sent, *_unanswered(waiting)]


def made_up_id(number: int) -> str:
    """Nine letters and digits, which is all that the strictest server takes."""
    return f"call{number:05}"


def call_id(result: Turn) -> str:
    assert result.answers
    return result.answers.id


def arguments_text(call: ToolCall) -> str:
    return as_text({} if call.arguments is None else call.arguments)


def result_text(result: Turn) -> str:
    """A result for a protocol that has no mark for a failure."""
    return f"Error: {result.text}" if result.is_error else result.text


def _answered(result: Turn, waiting: _Waiting) -> ToolCall:
    """Takes the call that a result is for off the list. A document may give only its name."""
    wanted = result.answers
    same = (n for n, (call, _) in enumerate(waiting) if call == wanted)
    named = (n for n, (call, _) in enumerate(waiting) if not wanted or call.name == wanted.name)
    if (place := next(same, None)) is None and (place := next(named, None)) is None:
        message = f"a result of {wanted.name if wanted else 'a tool'} follows no call of it"
        raise Invalid(message, "put an assistant turn with `tool_calls` before it")
    return waiting.pop(place)[1]


def _unanswered(waiting: _Waiting) -> Iterator[Turn]:
    return (Turn("tool", _NO_RESULT, answers=call, is_error=True) for _, call in waiting)
