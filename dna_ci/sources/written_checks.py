"""The checks of a case, an item or an experiment as they are written, and their faults."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dna_ci.checks import parse_check, problems_of
from dna_ci.model.case import Case, Check, Fault, Keys, Problem, Scenario

IDLE = "(idle)"  # The key that marks a check whose value needs an `expected` that its case lacks.


def own_checks(written: Mapping[str, Any], *, numbered: bool = False) -> tuple[Check, ...]:
    """Those of a case or an item, and then those of its turns."""
    checks = []
    for index, each in enumerate(written.get("checks", ())):
        checks.append(parse_check(each, f"checks#{index + 1}" if numbered else ""))
        checks[-1].at = ("checks", index)
    for turn, each in enumerate(written.get("conversation", ()), 1):
        for index, check in enumerate(each.get("checks", ())):
            checks.append(parse_check(check, f"turn{turn}.checks#{index + 1}").in_turn(turn, index))
    return tuple(checks)


def given_checks(written: Mapping[str, Any], scenario: Scenario) -> tuple[Check, ...]:
    """Those that a suite gives a case, which has them as its `evaluators`."""
    checks = enumerate(evaluators(written.get("evaluators", ())))
    return applied((given(check, index) for index, check in checks), scenario)


def given(check: Check, index: int) -> Check:
    check.at = ("evaluators", index)
    return check


def applied(checks: Iterable[Check], scenario: Scenario) -> tuple[Check, ...]:
    """As `applying`, but a check that no case could use stays, so that its fault is told."""
    full = scenario._replace(expected=("text",), context="text")
    filled = filter(None, (c.keeping(lambda leaf: IDLE not in leaf.written) for c in checks))
    sound = ((check, applying([check], full) == (check,)) for check in filled)
    return tuple(c for each, ok in sound for c in (applying([each], scenario) if ok else [each]))


def evaluators(written: Sequence[Mapping[str, Any]]) -> tuple[Check, ...]:
    """One with no label is called by its type, which is numbered where several share it."""
    totals, seen, checks = Counter(each["type"] for each in written), Counter[str](), []
    for each in written:
        seen[kind := each["type"]] += 1
        checks.append(parse_check(each, kind if totals[kind] == 1 else f"{kind}#{seen[kind]}"))
    return tuple(checks)


def applying(checks: Iterable[Check], scenario: Scenario) -> tuple[Check, ...]:
    """Leaves out each check, and each part of one, that has nothing to compare a reply with."""

    def applies(check: Check) -> bool:
        return all(problem.severity != "error" for problem in check.problems(scenario))

    return tuple(kept for check in checks if (kept := check.keeping(applies)))


def located(checks: Iterable[Check]) -> Iterator[tuple[Keys, Check]]:
    """Each check and each part of one, with the keys that lead to it."""
    for index, check in enumerate(checks):
        at = check.at or ("evaluators", index)
        if check.parts:
            yield from (((*at, *keys), each) for keys, each in check.walk())
        else:
            yield at, check


def check_faults(checks: Sequence[Check], scenario: Scenario) -> Iterator[Fault]:
    """What is wrong with these checks, whatever their target."""
    for at, check in located(checks):
        for problem in problems_of(check, scenario):
            where = f"in turn {check.turn}, " if check.turn else ""
            yield problem._replace(message=where + problem.message), (*at, "value")


def label_faults(checks: Sequence[Check], taken: Iterable[str] = ()) -> Iterator[Fault]:
    """The labels that name two checks. `taken` holds the names that other checks go by."""
    seen = set(taken)
    for at, check in located(checks):
        if label := check.own_label:
            if label in seen:
                hint = "give each its own, so that a report or a gate means one of them"
                problem = Problem(f"two checks are called {label!r}", hint, "duplicate-label")
                yield problem, (*at, "label")
            seen.add(label)


def target_faults(case: Case, checks: Iterable[Check]) -> Iterator[Fault]:
    """What some checks of a case ask for that its target cannot give."""
    for at, check in located(checks):
        for problem in check.problems_on(case):
            yield problem, at
