"""What comes of running a case once."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

Status = Literal["passed", "failed", "error", "skipped", "unaffected"]
Ending = Literal["complete", "refused", "cut_off"]

BROKEN = ("failed", "error")


class ToolCall(NamedTuple):
    name: str
    arguments: Any  # Text, where they were not JSON.
    id: str = ""  # The provider's, by which a result names its call.


class Turn(NamedTuple):
    # Before a streamed answer stands what came with it: "aside", "tool" and the raw JSON "lines".
    role: str
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # The call whose result this turn is.
    is_error: bool = False  # That call failed.
    native: str = ""  # The provider's own items as JSON, such as reasoning, to be sent back.


class Transcript(NamedTuple):
    """The turns that follow a case's input. A single reply is the shortest one."""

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
    trimmed: tuple[str, ...] = ()  # The text and `decoded`, less fields of reasoning and the input.
    tags: str = ""  # The reasoning tags that it came with.

    @classmethod
    def of(cls, text: str, tool_calls: tuple[ToolCall, ...] = ()) -> "Transcript":
        return cls((Turn("assistant", text, tool_calls),))

    @property
    def text(self) -> str:
        """The answer, which is the last turn's text."""
        return self.turns[-1].text

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.text,) if self.decoded is None else (self.text, self.decoded)

    @property
    def readings(self) -> tuple[str, ...]:
        """All that was sent. The last is the one in which to look for what is wanted."""
        return (*self.texts_of("aside", "tool"), *self.spellings, *self.trimmed[1:])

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


class Sample(NamedTuple):
    """One run of one case."""

    status: Status
    scores: tuple[Score, ...] = ()  # In the order of the case's checks.
    transcript: Transcript | None = None
    error: str | None = None
    unanswered: bool = False  # An error that says nothing about the agent, such as a timeout.
    cost: float | None = None  # US dollars, when the model has a price.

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
