"""A case: what is asked, of which target, and what the answer is held to."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt
from dna_ci.model.sample import Ask, Score, Transcript, Turn

OFFLINE_TARGETS = ("prompt", "file")


class Problem(NamedTuple):
    """What is wrong with something, before it has a place."""

    message: str
    hint: str
    code: str = "bad-check"
    severity: Severity = "error"


class Place(NamedTuple):
    """Where something is written. Finding a line means parsing its file again, so it is put off."""

    path: str
    line: Callable[..., int]  # Takes the keys that lead to a value; with none, gives the name's.
    document: str = ""

    def diagnostic(self, problem: Problem, *at: str | int, subject: str = "") -> Diagnostic:
        message, hint, code, severity = problem
        line = self.line(*at)
        return Diagnostic(code, self.path, line, message, hint, severity, self.document, subject)


class PromptId(NamedTuple):
    """Names a prompt. A plain file is the same prompt in every scope, so it has a name alone."""

    name: str
    tenant: str | None = None
    scope: str = ""
    folder: str = ""

    @property
    def is_file(self) -> bool:
        return not self.scope


class PromptRef(NamedTuple):
    """The keys of a target that say whose prompt it tests."""

    agent: str | None = None
    scope: str | None = None
    tenant: str | None = None
    path: str | None = None
    vars: Frozen | None = None


class TargetSpec(NamedTuple):
    """A target as it is written."""

    type: str = "prompt"
    ref: PromptRef = PromptRef()
    settings: Frozen = Frozen()  # Its other keys, such as a model and its parameters.

    @classmethod
    def parse(cls, written: Mapping[str, Any]) -> "TargetSpec":
        rest = Frozen(written)
        kind, variables = rest.pop("type", None) or "prompt", rest.pop("vars", None)
        ref = PromptRef(*(rest.pop(key, None) for key in PromptRef._fields[:-1]))
        return cls(kind, ref if variables is None else ref._replace(vars=Frozen(variables)), rest)


class Subject(NamedTuple):
    """What a target comes to in one commit."""

    id: PromptId | None  # None for an app that names no prompt, or a prompt that is not there.
    prompt: str | None
    settings: Frozen  # The target's, with the agent's own model where it names none.
    error: str | None = None  # Why there is no prompt, when the target names one.
    fault: Literal["missing", "broken", "unavailable"] | None = None


class PromptSource(Protocol):
    """The prompts of one scope in one commit."""

    name: str

    def subject(self, target: TargetSpec) -> Subject: ...

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt: ...


class Scenario(NamedTuple):
    """What the user says, and what a good answer is known to hold."""

    input: str | tuple[Turn, ...] | None = None
    expected: tuple[str, ...] = ()  # Any one of them.
    facts: tuple[str, ...] = ()
    context: str = ""
    end_user: Frozen | None = None

    @classmethod
    def parse(cls, written: Mapping[str, Any], end_user: Frozen | None = None) -> "Scenario":
        said = written.get("input")
        if isinstance(said, list):
            said = tuple(Turn(turn["role"], turn["content"]) for turn in said)
        expected, facts = _texts(written.get("expected")), _texts(written.get("expected_facts"))
        return cls(said, expected, facts, written.get("context") or "", end_user)

    @property
    def supplied(self) -> str:
        """What the agent was told or shown, and so cannot leak."""
        return f"{self.conversation}\n{self.context}"

    @property
    def conversation(self) -> str:
        if isinstance(self.input, tuple):
            return "\n".join(f"{turn.role}: {turn.text}" for turn in self.input)
        return self.input or ""


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else (str(value),) if value else ()


class Check:
    """One thing that an answer is held to. Two are equal when they are written alike."""

    keys: ClassVar[tuple[str, ...]] = ()  # Those that it reads, beside `type`.
    needs_model = False
    negative = False  # An empty text would pass it.
    may_be_slow = False

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        self.written = written
        self.type: str = written["type"]
        self.value: Any = written.get("value")
        self.label = label or self.type  # Its name in an experiment's scores and gates.
        self.identity = self._identity()

    def problems(self, scenario: Scenario) -> Iterable[Problem]:
        """What is wrong with it that its schema cannot say."""
        return ()

    def score(self, case: "Case", transcript: Transcript, ask: Ask) -> Score:
        """Raises Invalid if it cannot be applied, and Undecided if its judge gave no answer."""
        raise NotImplementedError

    def verdict(self, passed: bool, reason: str | None) -> Score:
        """The score of a check that has none between 0 and 1."""
        return Score(self.type, passed, float(passed), self.value, reason)

    def _identity(self) -> Hashable:
        return Frozen(self.written)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Check) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __repr__(self) -> str:
        return repr(self.identity)


class Case(NamedTuple):
    """A case of a suite, or an item of a dataset, on the prompts of one commit."""

    name: str
    place: Place
    written: Frozen  # All its keys, for an app, which may read any.
    scope: PromptSource
    target: TargetSpec
    subject: Subject
    # Every field from here on is part of `key`.
    scenario: Scenario = Scenario()
    checks: tuple[Check, ...] = ()
    state: Literal["runs", "skipped", "removed", "invalid", "missing"] = "runs"
    scores_count: bool = False  # A gate reads the mean of its scores.
    critical: bool = False  # It gets more samples, and even a rare failure blocks.

    @property
    def runs(self) -> bool:
        return self.state == "runs"

    @property
    def key(self) -> Hashable:
        """All that decides its result on a target that can be replayed."""
        return (self.target.type, self.subject[1:], self[6:])

    @property
    def request(self) -> Hashable:
        """All that decides its reply on such a target."""
        return (self.target.type, self.subject[1:], self.scenario.input, self.scenario.end_user)

    def aimed(self, scope: PromptSource, target: TargetSpec | None = None) -> "Case":
        """The same case on the prompts of another commit, or on another target."""
        target = target or self.target
        return self._replace(scope=scope, target=target, subject=scope.subject(target))

    def on(self, prompt: str | None) -> "Case":
        """The same case on another text in its prompt's place."""
        return self._replace(subject=self.subject._replace(prompt=prompt))
