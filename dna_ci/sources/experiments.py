"""An experiment as any source writes it: a dataset's items as the cases of a suite."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from typing import Any

from dna_ci import limits
from dna_ci.checks import parse_check
from dna_ci.errors import Invalid
from dna_ci.model.case import Case, Check, Fault, Place, Problem, Scenario, TargetSpec
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import Condition, Suite
from dna_ci.sources import conversations, gate_lint, written_checks
from dna_ci.sources.items import WrittenItem, kept_of, lint_items, written_items
from dna_ci.sources.project import Scope
from dna_ci.sources.rubrics import with_rubrics


class Experiment:
    """`spec` has the keys of an Experiment document. Its target and dataset are given apart."""

    def __init__(
        self,
        scope: Scope,
        name: str,
        place: Place,
        spec: Mapping[str, Any],
        target: TargetSpec,
        agent: str | None,
        dataset: Dataset | None,
    ) -> None:
        self._scope, self._dataset = scope, dataset
        self._spec, faults = with_rubrics(spec, scope.project.tree, place.path)
        self._faults = conversations.placed(place, faults)
        self._item_faults: list[Diagnostic] = []
        self._blank = Counter[int]()  # For each evaluator, the items that give it no value.
        gates = _conditions(spec.get("gate", []))
        user = Frozen(spec["test_end_user"]) if "test_end_user" in spec else None
        self._common = common = Case(
            *(name, place, Frozen(), scope, target, scope.subject(target)),
            Scenario(end_user=user),
            written_checks.evaluators(self._spec.get("evaluators", ())),
            scores_count=any(gate.metric == "mean_score" for gate in gates),
        )
        self._evaluators: dict[tuple[int, str], Check] = {}
        self.lint = cache(lambda *, timed: [*self._lint(timed=timed)])
        self._applying = cache(self._applying_to)
        cases = tuple(map(self._case, written_items(scope, dataset) if dataset else ()))
        self._evaluators.clear()
        repeat, is_bar = int(spec.get("repeat", 1)), spec.get("quality_bar", False)
        # The suite before it is known what stops it.
        self.draft = Suite(
            common, cases, "trusted", gates, repeat, agent, is_bar, spec["dataset"], dataset
        ).with_gates_aimed()

    def stopped_by(self, faults: Iterable[Diagnostic]) -> Suite:
        found = [*faults]
        if dataset := self._dataset:
            found += (*dataset.errors, *lint_items(self._scope, dataset))
        return self.draft._replace(errors=tuple(d for d in found if d.severity == "error"))

    def _lint(self, *, timed: bool) -> Iterator[Diagnostic]:
        suite, place = self.draft, self._common.place
        yield from (*self._faults, *islice(self._item_faults, limits.GUESSES))
        yield from gate_lint.lint_experiment(suite, timed=timed)
        for index in (at for at, items in self._blank.items() if items == len(suite.cases)):
            label = self._common.checks[index].label
            message, hint = f"{label} has a blank value for every item", "fill in its column"
            problem = Problem(message, hint, "unused-evaluator")
            yield place.diagnostic(problem, "evaluators", index, subject=label)
        if (user := suite.common.scenario.end_user) and user not in self._scope.access().test_users:
            name = user["end_user_id"]
            message = f"Access does not list the test user {name!r} with these same values"
            hint = "add it to `test_users` in an Access document, and merge that first"
            problem = Problem(message, hint, "unknown-test-user")
            yield place.diagnostic(problem, "test_end_user", subject=name)

    def _case(self, written: WrittenItem) -> Case:
        """An evaluator that compares with a blank cell is left out."""
        common, scope = self._common, self._scope
        item, whole, kept, scenario, own, _ = written
        variables = self._variables(item) if self._has_variables else None
        filled: dict[int, Check | None] = {}
        faults: list[Fault] = []
        if variables or scope.is_templated:
            whole = {**whole, "vars": variables} if variables else whole
            whole, filled, faults = self._filled(item, whole)
            self._blank.update(index for index, check in filled.items() if check is None)
            kept, scenario = kept_of(item, whole), Scenario.parse(whole, is_filled=True)
            # A filled evaluator is the item's own check: to edit a variable is to edit the item.
            own = written_checks.applied(filter(None, filled.values()), scenario)
            own += written_checks.own_checks(whole, numbered=True)
            faults = faults or [*conversations.written_faults(whole, scenario, own)]
        if user := common.scenario.end_user:
            scenario = scenario._replace(end_user=user)
        has = bool(scenario.expected or scenario.facts), bool(scenario.context)
        checks = self._applying(*has, tuple(filled)) + own
        flags = common.scores_count, bool(kept.get("critical"))
        case = Case(item.name, item.place, kept, *common[3:6], scenario, checks, "runs", *flags)
        if scenario.context or case.subject.fill or case.target.ref.vars:
            case = case.aimed(scope)
        faults += [(case.subject.problem, ())] if case.subject.problem else []
        for problem, at in faults:
            self._item_faults.append(item.place.diagnostic(problem, *at, subject=item.name))
        return case

    @cached_property
    def _has_variables(self) -> bool:
        assert self._dataset
        items = self._dataset.items
        return bool(self._dataset.keys.variables) or any(i.others or i.own_vars for i in items)

    @cached_property
    def _filler(self) -> Any:
        return self._scope.filler(self._common.target)

    def _filled(
        self, item: Item, written: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], dict[int, Check | None], list[Fault]]:
        """An item with its variables put in, and by index the evaluators that they change."""
        filler, given = self._filler, self._spec.get("evaluators", [])
        # A cell is data, which may well hold braces of its own.
        is_data = item.in_file or not (item.own_vars or self._scope.is_templated)
        found, faults = filler.case(written, is_data=is_data)
        shared, more = filler.evaluators(written, given)
        changed: dict[int, Check | None] = {}
        for index, (check, now) in enumerate(zip(self._common.checks, shared, strict=True)):
            if now != check.written:
                is_blank = now.get("value") == "" or written_checks.IDLE in now
                changed[index] = None if is_blank else self._evaluator(index, now)
        return found, changed, faults + more

    def _evaluator(self, index: int, filled: Mapping[str, Any]) -> Check:
        """Items that fill it in alike share it."""
        if (key := (index, repr(filled))) not in self._evaluators:
            check = parse_check(filled, self._common.checks[index].label)
            self._evaluators[key] = written_checks.given(check, index)
        return self._evaluators[key]

    def _variables(self, item: Item) -> Frozen:
        assert self._dataset
        named = self._dataset.headings.items()
        aliases = {head: item.values.get(column, "") for head, column in named if head != column}
        wanted = self._dataset.keys.variables
        aliases = {name: value for name, value in aliases.items() if name in wanted}
        others = {**self._blanks, **item.others}
        if item.own_vars:
            others.pop("vars", None)
        return Frozen({**aliases, **others, **item.own_vars})

    @cached_property
    def _blanks(self) -> dict[str, str]:
        """A blank cell is empty text, unless the target or the agent has such a variable."""
        assert self._dataset
        target, used = self._common.target, self._dataset.keys.variables
        given, text = self._scope.variables(target), str((self._spec, target.settings))
        with suppress(Invalid):
            text += self._scope.project.file(target.ref.path).text if target.ref.path else ""
        names = {name: "" for item in self._dataset.items for name in item.others}
        known = (name for name in islice(names, limits.FAULTS) if name in used or name in text)
        return {name: "" for name in known if name not in given}

    def _applying_to(
        self, has_reference: bool, has_context: bool, but: tuple[int, ...]
    ) -> tuple[Check, ...]:
        scenario = Scenario("text", ("text",) * has_reference, (), "text" * has_context)
        kept = (check for index, check in enumerate(self._common.checks) if index not in but)
        return written_checks.applying(kept, scenario)


def _conditions(gate: Any) -> tuple[Condition, ...]:
    placed: list[tuple[tuple[int, ...], Any]] = [((), gate)]
    if isinstance(gate, list):
        placed = [((index,), each) for index, each in enumerate(gate)]
    return tuple(
        Condition(g["metric"], g["threshold"], g.get("evaluator"), ("gate", *at))
        for at, g in placed
    )
