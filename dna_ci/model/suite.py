"""A suite of cases. An experiment is one whose cases come from a dataset, and which has gates."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, repeat
from operator import attrgetter, eq
from typing import Literal, NamedTuple

from dna_ci.model.case import Case, Check, Problem, PromptSource, TargetSpec
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.recorded import Recorded

Metric = Literal["pass_rate", "mean_score", "p95_latency", "cost", "regressions"]
SCORES = ("pass_rate", "mean_score")
UNWRITTEN = ("leaks", "critical_failures")  # The metrics of gates that need no writing down.
_CRITERIA = attrgetter("name", "target", "asked", "checks", "critical")  # Those of a case.
_ASKED = attrgetter("asked", "checks")  # What a suite's variables and rubrics may change in one.


class Condition(NamedTuple):
    """What one gate asks for."""

    metric: Metric
    threshold: float
    evaluator: str | None
    at: tuple[str | int, ...]  # The keys that lead to it in its suite.
    # The checks that `evaluator` means, and the suite's others, each with its item's name.
    reads: frozenset[tuple[str, Check]] = frozenset()
    leaves_out: frozenset[tuple[str, Check]] = frozenset()

    def asks_as_much_as(self, other: "Condition") -> bool:
        """A label counts for nothing here: it can be renamed, or moved to an easier check."""
        sign = 1 if self.metric in SCORES else -1
        moved = self.reads & other.leaves_out or other.reads & self.leaves_out
        alike = self.evaluator == other.evaluator or bool(self.reads & other.reads)
        same = self.metric == other.metric and alike and not moved
        return same and sign * self.threshold >= sign * other.threshold


class Suite(NamedTuple):
    common: Case  # The suite's name, place and target, and the checks that its cases share.
    cases: tuple[Case, ...]  # In the order that they run, repeats included.
    criteria_from: Literal["change", "trusted"] = "change"
    gates: tuple[Condition, ...] = ()
    repeat: int = 1
    agent: str | None = None
    quality_bar: bool = False
    dataset_name: str = ""
    dataset: Dataset | None = None
    errors: tuple[Diagnostic, ...] = ()  # What stops it from running.

    @property
    def name(self) -> str:
        return self.common.name

    @property
    def target(self) -> TargetSpec:
        return self.common.target

    @property
    def is_gated(self) -> bool:
        return bool(self.gates) or self.quality_bar

    @property
    def has_subject(self) -> bool:
        """Whether its agent or file is there to be tested, even if it does not compose."""
        return self.common.subject.fault != "missing"

    def has_criteria_of(self, other: "Suite | None") -> bool:
        """Whether two suites would be run and decided alike, wherever they are written."""
        if other is None or self._outline != other._outline:
            return False
        mine, theirs = self.cases, other.cases
        return mine == theirs or all(map(eq, map(_CRITERIA, mine), map(_CRITERIA, theirs)))

    @property
    def _outline(self) -> object:
        gates = [(*gate[:2], gate.reads or gate.evaluator) for gate in self.gates]
        rules = gates, self.repeat, self.agent, self.quality_bar
        return _CRITERIA(self.common), len(self.cases), rules

    @property
    def labels(self) -> list[str]:
        """Those of its evaluators, and those that its items give their own checks."""
        own = (check.own_label for case in self.cases for check in case.checks if check.at)
        return [*dict.fromkeys((*(c.label for c in self.common.checks), *filter(None, own)))]

    def is_bar_of(self, agent: str) -> bool:
        return self.quality_bar and self.agent == agent

    def labels_for(self, word: str) -> list[str]:
        """The evaluators that a gate's `evaluator` can mean: by label, else type or the like."""
        checks = self.common.checks
        if any(check.label == word for check in checks):
            return [word]
        alike = [c.label for c in checks if word in (c.type, *_other_names(c))]
        return [word] if word in self.labels else alike

    def with_gates_aimed(self) -> "Suite":
        """Tells each gate that names an evaluator which checks that is."""

        def aimed(gate: Condition) -> Condition:
            if not (labels := gate.evaluator and self.labels_for(gate.evaluator)):
                return gate
            held = [("", check) for check in self.common.checks]
            held += ((case.name, c) for case in self.cases for c in case.checks if c.at)
            reads = frozenset(each for each in held if each[1].label == labels[0])
            return gate._replace(reads=reads, leaves_out=frozenset(held) - reads)

        return self._replace(gates=tuple(map(aimed, self.gates)))

    def fault(self, case: Case, check: Check, problem: Problem) -> Diagnostic:
        """Places a problem where one of a case's checks is written."""
        if not check.at and self.dataset_name:
            index = [each.label for each in self.common.checks].index(check.label)
            return self.common.place.diagnostic(problem, "evaluators", index, subject=check.label)
        at, subject = case.keys_to(case.checks.index(check)), check.value or check.type
        return case.place.diagnostic(
            problem, *at, subject=case.name if self.dataset else str(subject)
        )

    def mapped(self, edit: Callable[[Case], Case]) -> "Suite":
        return self._replace(common=edit(self.common), cases=tuple(map(edit, self.cases)))

    def aimed(self, scope: PromptSource, target: TargetSpec | None = None) -> "Suite":
        """The same suite on the prompts of another commit, or on another target."""
        return self.mapped(lambda case: case.aimed(scope, target))

    def aimed_like(self, other: "Suite") -> "Suite":
        """An experiment aimed as another is. It takes that one's case where both have the same."""
        scope, target = other.common.scope, other.target
        if self._scoring != other._scoring:
            return self.aimed(scope, target)

        def aimed(case: Case, twin: Case | None) -> Case:
            # Only an item that both commits share has the very same place in both.
            if twin and twin.place is case.place and _ASKED(twin) == _ASKED(case):
                return twin
            return case.aimed(scope, target)

        cases = tuple(map(aimed, self.cases, chain(other.cases, repeat(None))))
        return self._replace(common=self.common.aimed(scope, target), cases=cases)

    @property
    def _scoring(self) -> object:
        """Equal checks may differ in their labels, by which gates and reports name them."""
        checks = self.common.checks
        labels = [part.label for check in checks for _, part in check.walk()]
        return self.common.scores_count, checks, labels


class Pin(NamedTuple):
    """A saved run that serves as a suite's baseline."""

    name: str
    suite: str
    pinned_at: str
    results: Mapping[str, Recorded]
    fault: str | None  # Why it cannot be used.


def _other_names(check: Check) -> tuple[object, ...]:
    return () if check.parts else (check.written.get("template"), *check.code)


def unmeasurable(suite: Suite, *, timed: bool, priced: bool) -> Iterator[Diagnostic]:
    """Finds the limits on time and cost that have nothing to measure, on a target without them."""

    def problem(name: str, why: str, hint: str) -> Problem:
        return Problem(f"{name} has nothing to measure: {why}", hint, "nothing-to-measure")

    no_call = ("the target makes no call", "give `target` the type llm or that of your own app")
    lacks = {} if priced else {"cost": ("only a call to a model has a cost", "use an llm target")}
    lacks |= {} if timed else {"p95_latency": no_call}
    for gate in (gate for gate in suite.gates if gate.metric in lacks):
        why, hint = lacks[gate.metric]
        found = problem(gate.metric, why, f"{hint}, or remove this gate")
        yield suite.common.place.diagnostic(found, *gate.at, subject=gate.metric)
    for case in () if timed else suite.cases:
        for check in (c for c in case.checks if any(e.type == "max_latency" for e in c.leaves)):
            found = problem("max_latency", no_call[0], f"{no_call[1]}, or remove the check")
            yield suite.fault(case, check, found)
            return
