"""A case: what is asked, of which target, and what the answer is held to."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

from dna_ci.model.agent import Equipment
from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt
from dna_ci.model.sample import Ask, Score, Transcript
from dna_ci.model.scenario import CONTEXT
from dna_ci.model.scenario import Scenario as Scenario
from dna_ci.model.settings import DEPLOYED, on_agent_model, split_model

OFFLINE_TARGETS = ("prompt", "file")
BUILT_IN_TARGETS = (*OFFLINE_TARGETS, "llm")
Keys = tuple[str | int, ...]  # Those that lead to a value in a document.


class Problem(NamedTuple):
    """What is wrong with something, before it has a place."""

    message: str
    hint: str
    code: str = "bad-check"
    severity: Severity = "error"


Fault = tuple[Problem, Keys]  # With the keys that lead to it.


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
    skip_tenants: tuple[str, ...] = ()  # Those for which its cases do not run as well.

    @classmethod
    def parse(cls, written: Mapping[str, Any]) -> "TargetSpec":
        rest = Frozen(written)
        kind, variables = rest.pop("type", None) or "prompt", rest.pop("vars", None)
        ref = PromptRef(*(rest.pop(key, None) for key in PromptRef._fields[:-1]))
        ref = ref if variables is None else ref._replace(vars=Frozen(variables))
        skipped = tuple(map(str, rest.pop("skip_tenants", None) or ()))
        return cls(kind, ref, rest, skipped)


class Subject(NamedTuple):
    """What a target comes to in one commit."""

    id: PromptId | None  # None for an app that names no prompt, or a prompt that is not there.
    prompt: str | None
    settings: Frozen  # The target's, with the agent's own model and tools where it names none.
    error: str | None = None  # Why there is no prompt, when the target names one.
    fault: Literal["missing", "broken", "unavailable"] | None = None
    tooling: Frozen | None = None  # Of the agent, unless the target is offline or has its own.
    on_base_app: bool = False  # It goes to the app that `--base-target` names.
    is_filled: bool = False  # A case's values are in the prompt, which is never rendered again.
    # These are no part of a case's key.
    problem: Problem | None = None  # Why a case could not fill it in.
    fill: "Callable[[Case], Case] | None" = None  # Puts in a case's variables and the messages.


def equipped(subject: Subject, target: TargetSpec, agent: Equipment) -> Subject:
    """Gives a model the agent's own name and tools, as far as its target has none."""
    settings, has_tools = target.settings, "tools" in target.settings
    if target.type == "llm" and agent.model and "model" not in settings:
        settings = on_agent_model(settings, agent.model)
    if target.type == "llm" and agent.tools and not has_tools:
        settings = Frozen(settings, tools=list(agent.tools))
    return subject._replace(settings=settings, tooling=None if has_tools else agent.tooling)


class PromptSource(Hashable, Protocol):
    """The prompts of one scope in one commit."""

    @property
    def name(self) -> str: ...

    def not_loaded(self, case: "Case") -> str: ...

    def subject(self, target: TargetSpec) -> Subject: ...

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt: ...


class Check:
    """One thing that an answer is held to. Two are equal when only their labels differ."""

    keys: ClassVar[tuple[str, ...]] = ()  # Those that it reads, beside `type` and `label`.
    needs_model = False  # On any target. `asks_model` says whether it does on a given one.
    negative = False  # An empty text would pass it.
    reads_text = True
    reads_reference = False  # It may read `expected` or `expected_facts`.
    may_be_slow = False
    accepts_refusal = False  # With it, a provider's refusal is an answer.
    tools: tuple[str, ...] = ()  # Those that it names.
    turn: int | None = None  # The one turn of a `conversation` that it reads, from 1.
    at: Keys = ()  # Where it is written in its case or item. An evaluator is in neither.
    parts: tuple["Check", ...] = ()  # Those of an `any_of` or an `all_of`.
    code: tuple[str, ...] = ()  # The names of the custom checks that it is, or holds.

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        self.written = written
        self.type: str = written["type"]
        self.value: Any = written.get("value")
        self.own_label: str | None = written.get("label")
        self.label: str = self.own_label or label or self.type  # Its name in scores and gates.
        self.identity = self._identity()

    @property
    def leaves(self) -> list["Check"]:
        """Itself or, for a group, the checks in it that are no groups."""
        return [leaf for part in self.parts for leaf in part.leaves] if self.parts else [self]

    def walk(self) -> Iterator[tuple[Keys, "Check"]]:
        """Itself and every check in it, each with the keys that lead there."""
        yield (), self

    def keeping(self, wanted: Callable[["Check"], bool]) -> "Check | None":
        """What is left of it with only the leaves that are wanted."""
        return self if wanted(self) else None

    def asks_model(self, case: "Case") -> bool:
        return self.needs_model or any(part.asks_model(case) for part in self.parts)

    def finds_something(self, score: Score) -> bool:
        """Whether it asks more of a reply than that its text lack something."""
        return not (self.negative and self.reads_text)

    def in_turn(self, turn: int, index: int) -> Self:
        """Makes a new check the one at an index of a turn. It equals none of another turn."""
        self.turn, self.at = turn, ("conversation", turn - 1, "checks", index)
        self.identity = (turn, self.identity)
        return self

    def problems(self, scenario: Scenario) -> Iterable[Problem]:
        """What is wrong with it that its schema cannot say."""
        return ()

    def problems_on(self, case: "Case") -> Iterable[Problem]:
        """What it asks for that a case's target cannot give."""
        return ()

    def score(self, case: "Case", transcript: Transcript, ask: Ask) -> Score:
        """Raises Invalid if it cannot be applied, and Undecided if its judge gave no answer."""
        raise NotImplementedError

    def verdict(self, passed: bool, reason: str | None) -> Score:
        """The score of a check that has none between 0 and 1."""
        return Score(self.type, passed, float(passed), self.value, reason)

    def _identity(self) -> Hashable:
        return Frozen((key, value) for key, value in self.written.items() if key != "label")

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
    checks: tuple[Check, ...] = ()  # Those of its turns come last.
    state: Literal["runs", "skipped", "removed", "invalid", "missing"] = "runs"
    scores_count: bool = False  # A gate reads the mean of its scores.
    critical: bool = False  # It gets more samples, and even a rare failure blocks.
    saved_reply: str | None = None  # It is scored in place of an answer of the target.

    @property
    def runs(self) -> bool:
        return self.state == "runs"

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.written["tags"])) if "tags" in self.written else ()

    @property
    def leaves(self) -> list[Check]:
        """Its checks, with the parts of each group in the group's place."""
        return [leaf for check in self.checks for leaf in check.leaves]

    @property
    def code(self) -> list[str]:
        """The names of its custom checks."""
        return [name for check in self.checks for name in check.code]

    @property
    def asked(self) -> Scenario:
        """Its scenario without what its agent adds: to edit that is not to edit the case."""
        return self.scenario.own or self.scenario

    @property
    def key(self) -> Hashable:
        """All that decides its result on a target that can be replayed."""
        return (self.target.type, self.subject[1:-2], self[6:])

    @property
    def setup(self) -> Hashable:
        """Its `key` without its scenario. The items of a dataset have few between them."""
        return (self.target.type, self.subject[1:-2], self[7:])

    @property
    def request(self) -> Hashable:
        """All that decides its reply on such a target."""
        scenario = self.scenario
        context = scenario.context if self.takes_context else ""
        return (self.target.type, self.subject[1:-2], scenario.input, context, scenario[4:-2])

    @property
    def takes_context(self) -> bool:
        """Whether a model is sent its context. Without one, braces that an agent keeps stay."""
        id, prompt = self.subject[:2]
        may = self.target.type == "llm" and id and (id.is_file or self.scenario.context)
        return bool(may and not self.subject.is_filled and re.search(CONTEXT, prompt or ""))

    @property
    def own_model(self) -> dict[str, Any]:
        """The model of an `llm` target, which a judge or a simulated user has by default."""
        # A model that the target pins stays the judge while the agent's new one is tested.
        own = self.target.settings if "model" in self.target.settings else self.subject.settings
        own = own if self.target.type == "llm" else Frozen()
        found = {key: own[key] for key in ("provider", "model", "api", DEPLOYED) if key in own}
        provider, _ = split_model(str(own.get("model")))
        return {**found, "provider": provider} if provider else found

    @property
    def agent_model(self) -> Frozen:
        """The model of the agent that it tests, which need not be its target's. It may be empty."""
        id, ref = self.subject.id, self.target.ref
        ref = ref if id and id.is_file else ref._replace(path=None)  # An app's may be no file.
        own = self.scope.subject(TargetSpec("llm", ref)).settings if id else {}
        return Frozen((key, own[key]) for key in ("model", DEPLOYED) if key in own)

    @property
    def least_calls(self) -> int:
        """What can be foreseen of one sample, with nothing in the cache: no tool loop counts."""
        turns = 3 if self.scenario.simulated_user else len(self.scenario.script) or 1
        return turns + sum(check.asks_model(self) for check in self.leaves)

    def keys_to(self, index: int) -> Keys:
        """The keys that lead to the value of the check at an index of `checks`."""
        return (*(self.checks[index].at or ("checks", index)), "value")

    def aimed(self, scope: PromptSource, target: TargetSpec | None = None) -> "Case":
        """The same case on the prompts of another commit, or on another target."""
        target = target or self.target
        subject = scope.subject(target)
        is_composed = subject.id and not (subject.id.is_file or subject.fill)
        if self.scenario.context and target.type == "llm" and is_composed:
            subject = subject._replace(prompt=_with_room_for_context(scope, target.ref))
        case, asked = self._replace(scope=scope, target=target, subject=subject), self.asked
        if target.ref.vars and target.type not in BUILT_IN_TARGETS:
            merged = Frozen({**target.ref.vars, **asked.vars})  # An app may read any of them.
            case = case._replace(scenario=asked._replace(vars=merged, own=asked))
        # The case that stands for a whole suite has nothing written, and keeps the bare template.
        return subject.fill(case) if subject.fill and self.written else case

    def on(self, prompt: str | None) -> "Case":
        """The same case on another text in its prompt's place."""
        return self._replace(subject=self.subject._replace(prompt=prompt))


@lru_cache(maxsize=16)  # A dataset's items share one.
def _with_room_for_context(scope: PromptSource, ref: PromptRef) -> str:
    """An agent's prompt that still has its `{{context}}`, which composing would erase."""
    return scope.compose(ref, {"context": "{{context}}"}).text
