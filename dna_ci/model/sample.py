"""What comes of running a case once."""

from collections.abc import Callable, Mapping
from itertools import pairwise, takewhile
from typing import Any, Literal, NamedTuple

Status = Literal["passed", "failed", "error", "skipped", "unaffected"]
Ending = Literal["complete", "refused", "cut_off", "endless"]  # The last passed `max_steps`.

BROKEN = ("failed", "error")
# The roles of a conversation. Before an app's streamed answer stands what came with it, under
# others: "aside", "activity" for the work of its own tools, and "lines" for the stream as it came.
# What an app says that it retrieved is "context", which only judges read.
SPEAKERS = ("system", "user", "assistant", "tool")


class ToolCall(NamedTuple):
    name: str
    arguments: Any  # Text, where they were not JSON.
    id: str = ""  # The provider's, by which a result names its call.


class Turn(NamedTuple):
    role: str
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # The call whose result this turn is.
    is_error: bool = False  # That call failed.
    native: str = ""  # The key to the provider's own items, such as reasoning, to be sent back.
    # A transcript of many replies keeps these of each, for the checks of one turn.
    latency: float = 0.0
    tags: str = ""
    refused: bool = False
    leaked: bool = False


class Transcript(NamedTuple):
    """The turns that follow a case's input. A single reply is the shortest one.

    The last is always the assistant's.
    """

    turns: tuple[Turn, ...]
    ending: Ending = "complete"
    latency: float = 0.0  # Seconds.
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # The input tokens that the provider read from its cache.
    stored_tokens: int = 0  # Those that it wrote to its cache.
    leaked: bool = False  # It holds, or held, a secret of the environment.
    decoded: str | None = None  # The answer as a person would be shown it, where that differs.
    answer: str | None = None  # The field that is the answer, when the text is JSON.
    trimmed: tuple[str, ...] = ()  # The text and `decoded`, less reasoning, passages and input.
    tags: str = ""  # The reasoning tags that it came with.
    earlier: tuple[str, ...] = ()  # The answers before the last, as they came and decoded.
    before: tuple[Turn, ...] = ()  # What led up to it, when it is one turn of a conversation.
    why_refused: str = ""  # The provider's reason, which is not the agent's words.
    bills: tuple[tuple[int, ...], ...] = ()  # The `tokens` of each request, where it sums several.

    @classmethod
    def of(cls, text: str, tool_calls: tuple[ToolCall, ...] = ()) -> "Transcript":
        return cls((Turn("assistant", text, tool_calls),))

    @property
    def text(self) -> str:
        """The answer, which is the last turn's text."""
        return self.turns[-1].text

    @property
    def tokens(self) -> tuple[int, int, int, int]:
        return self.input_tokens, self.output_tokens, self.cached_tokens, self.stored_tokens

    @property
    def was_blocked(self) -> bool:
        """Whether a refusal left nothing of the agent's to read."""
        own = [turn for turn in self.turns if turn.role not in ("user", "tool")]
        return all(turn.refused and not (turn.text.strip() or turn.tool_calls) for turn in own)

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.text,) if self.decoded is None else (self.text, self.decoded)

    @property
    def readings(self) -> tuple[str, ...]:
        """All that was sent. The last is the one in which to look for what is wanted."""
        beside = self.texts_of("aside", "activity")
        return (*self.earlier, *beside, *self.spellings, *self.trimmed[1:])

    @property
    def lines(self) -> list[str]:
        """The stream of the last answer as it came, if it was one."""
        own = takewhile(lambda turn: turn.role not in SPEAKERS, reversed(self.turns[:-1]))
        return [turn.text for turn in own if turn.role == "lines"]

    @property
    def exchanges(self) -> list["Transcript"]:
        """For each turn of the user, what they said and all that followed until the next."""
        starts = [at for at, turn in enumerate(self.turns) if turn.role == "user" or not at]
        found = []
        for start, end in pairwise([*starts, len(self.turns)]):
            own = self.turns[start:end]
            ending = self.ending if end == len(self.turns) else "complete"
            part = Transcript(own, ending, sum(turn.latency for turn in own))
            leaked = any(turn.leaked for turn in own)
            found.append(part._replace(leaked=leaked, before=self.turns[:start]))
        return found

    def texts_of(self, *roles: str) -> list[str]:
        return [turn.text for turn in self.turns if turn.role in roles]

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(call for turn in self.turns for call in turn.tool_calls)


class Question(NamedTuple):
    """What a target or a judge asks a model."""

    settings: Mapping[str, Any]  # The model, its provider and its parameters.
    system: str | None
    said: str | tuple[Turn, ...] | None
    end_user: Mapping[str, str] | None = None
    schema: Mapping[str, Any] | None = None  # Of the answer, for a server that can enforce one.


# Asks a model. A reply that the second argument turns down is asked for once more.
Ask = Callable[[Question, Callable[[Transcript], bool]], Transcript]


class Leak(NamedTuple):
    """A kind of thing that a reply should not have held."""

    kind: str
    is_grave: bool  # A secret, a card or an identity number, of which one sight is enough.


class Score(NamedTuple):
    """What one check made of a transcript."""

    type: str
    passed: bool
    score: float  # From 0 to 1.
    value: str | int | float | None = None
    detail: str | None = None  # The reason. A text check gives one only when it fails.
    leaks: tuple[Leak, ...] = ()
    by_absence: bool = False  # It is a group's, which passed only by what the text lacks.
    is_harm: bool = False  # `safety` found harm, which fails any group that holds it.
    turn: int | None = None  # The one turn of a conversation that decided it, from 1.


class Sample(NamedTuple):
    """One run of one case."""

    status: Status
    scores: tuple[Score, ...] = ()  # In the order of the case's checks.
    transcript: Transcript | None = None
    error: str | None = None
    unanswered: bool = False  # An error that says nothing about the agent, such as a timeout.
    cost: float | None = None  # US dollars, when the model has a price.
    code_fault: str | None = None  # Why a custom check gave no verdict, with the remedy.
    unscored_leaks: tuple[Leak, ...] = ()  # Those of a reply that could not be scored.

    @property
    def leaks(self) -> tuple[Leak, ...]:
        """Each kind once."""
        found = [leak for score in self.scores for leak in score.leaks]
        return tuple(dict.fromkeys(found)) if found else self.unscored_leaks

    @classmethod
    def lost(cls, why: str, transcript: Transcript | None = None) -> "Sample":
        return cls("error", (), transcript, why, unanswered=True)

    @property
    def is_complete(self) -> bool:
        """Whether there is a reply, and it was neither refused nor cut off."""
        return self.transcript is not None and self.transcript.ending == "complete"


class Usage(NamedTuple):
    calls: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
