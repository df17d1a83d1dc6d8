"""`accept`: brings the expected text of offline checks up to date with an intended edit."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from dna_ci.checks.text import TextCheck
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.baselines import by_name
from dna_ci.documents.rewriting import YamlFile
from dna_ci.errors import Invalid
from dna_ci.files.edits import save
from dna_ci.model.case import Case, Check, Keys
from dna_ci.model.diagnostic import Broken, did_you_mean
from dna_ci.review.heirs import REWRITABLE, heir
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope
from dna_ci.sources.validity import diagnose, require_read

_Files = Callable[[str], YamlFile]
# For a file and a check, each case that has the check, with its index there.
_Uses = dict[tuple[str, Check], list[tuple[Case, int]]]


class Acceptance(NamedTuple):
    """What became of one broken check."""

    case: str
    path: str
    line: int
    type: str
    action: Literal["updated", "removed", "gone", "left"]
    old: str
    new: str | None = None
    why: str | None = None  # Why it was left.


class _Written(NamedTuple):
    """A check in its file. Several cases may share one."""

    path: str
    keys: Keys  # Those of its value. Empty if the file does not spell that value out.


def accept(context: HistoryContext, names: Sequence[str], *, remove: bool) -> list[Acceptance]:
    """Every file is edited in memory first, so that none is written unless all can be."""
    _require_sound(context.scopes, names)
    file = cache(partial(_open, context))
    cases = [(s, c) for s in context.running_scopes for c in s.cases() if c.runs]
    _require_known(names, {case.name for _, case in cases})
    offline = [(scope, case) for scope, case in cases if not context.runner.is_live(case)]
    found: dict[object, tuple[Acceptance, _Written]] = {}
    uses, base_cases = _uses(case for _, case in offline), cache(partial(_base_cases, context))
    fails = partial(_fails, context.runner)
    for scope, case in (pair for pair in offline if not names or pair[1].name in names):
        for index, check in (each for each in enumerate(case.checks) if fails(case, each[1])):
            twins = () if names else base_cases(scope).get(case.name, ())
            if any(fails(twin, check) for twin in twins):
                continue
            line = case.place.line(*case.keys_to(index))
            written = _Written(case.place.path, _keys(file(case.place.path), line, check))
            outcome = _outcome(context, scope, case, check, line)
            if outcome.action != "left" and (why := _obstacle(outcome, written, check, uses)):
                outcome = outcome._replace(action="left", new=None, why=why)
            if outcome.action == "gone" and remove:
                outcome = outcome._replace(action="removed")
            found.setdefault(written if written.keys else outcome, (outcome, written))
    save(context.workspace, _edited(context, file, [*found.values()]))
    return [outcome for outcome, _ in found.values()]


def _require_sound(scopes: Sequence[Scope], names: Sequence[str]) -> None:
    """What did not load would seem unbroken, and either side of a conflict would seem meant."""
    errors = [found for found in diagnose(scopes) if found.severity == "error"]
    require_read(scopes)
    cases = (
        c for scope in scopes for c in scope.cases() if c.runs and c.name in (names or [c.name])
    )
    is_lost = any(each.fatal() for each in scopes) or any(case.subject.error for case in cases)
    if errors and (is_lost or any(found.code == "merge-conflict" for found in errors)):
        raise Broken(errors, "a prompt or its cases cannot be read, so nothing was accepted")


def _require_known(names: Sequence[str], known: set[str]) -> None:
    for name in (name for name in names if name not in known):
        hint = did_you_mean(name, known, "`dna-ci check` names the cases that fail")
        raise Invalid(f"no case named {name!r} runs", hint)


def _open(context: HistoryContext, path: str) -> YamlFile:
    return YamlFile(path, context.head.tree.read(path).decode())


def _uses(cases: Iterable[Case]) -> _Uses:
    found: _Uses = {}
    for case in cases:
        for index, check in enumerate(case.checks):
            found.setdefault((case.place.path, check), []).append((case, index))
    return found


def _base_cases(context: HistoryContext, scope: Scope) -> dict[str, list[Case]]:
    before = context.sides.before(scope)
    return by_name(before.cases() if before else ())


def _fails(runner: Runner, case: Case, check: Check) -> bool:
    """Whether a case has a check, and fails it with no call."""
    alone = case._replace(checks=(check,))
    is_offline = check in case.checks and not runner.is_live(alone)
    return is_offline and runner.once(alone).status == "failed"


def _outcome(
    context: HistoryContext, scope: Scope, case: Case, check: Check, line: int
) -> Acceptance:
    old = str(check.value)
    left = Acceptance(case.name, case.place.path, line, check.type, "left", old)
    if not (check.type in REWRITABLE and isinstance(check, TextCheck)):
        return left._replace(why=f"{check.type} has no expected text to rewrite")
    base = context.sides.base
    was = case.aimed(base.stand_in(scope)).subject.prompt if base else None
    new = heir(check, was, case.subject.prompt or "")
    if was is None:  # Nothing else tells this rule from a similar one that remains.
        others = (other for other in scope.cases() if other.subject.id == case.subject.id)
        new = None if any(c.value == new for other in others for c in other.checks) else new
    return left._replace(action="gone" if new is None else "updated", new=new)


def _keys(file: YamlFile, line: int, check: Check) -> Keys:
    for keys in file.ending_in("value", line):
        written = file.value(keys[:-1])
        if (written.get("type"), str(written["value"])) == (check.type, str(check.value)):
            return keys
    return ()


def _obstacle(outcome: Acceptance, written: _Written, check: Check, uses: _Uses) -> str | None:
    if not written.keys:
        return "its value is filled in from elsewhere"
    for case, index in uses[written.path, check]:
        shares = case.place.line(*case.keys_to(index)) == outcome.line
        if shares and not _suits(outcome.new, check, case.subject.prompt or ""):
            return f"it also runs on another prompt, in {case.name}, which would then fail"
    return None


def _suits(value: str | None, check: Check, prompt: str) -> bool:
    """Whether a check should have this value on a prompt. None stands for its removal."""
    twin = check if value is None else type(check)({**check.written, "value": value})
    assert isinstance(twin, TextCheck)
    return (twin.failure(prompt) is None) != (value is None)


def _edited(
    context: HistoryContext,
    file: _Files,
    found: Sequence[tuple[Acceptance, _Written]],
) -> dict[str, str | None]:
    """The new text of each file that changes, or None for one that is left with no document."""
    values: dict[str, dict[Keys, str]] = {}
    removed: dict[str, set[Keys]] = {}
    for outcome, (path, keys) in found:
        if outcome.action == "updated" and outcome.new is not None:
            values.setdefault(path, {})[keys] = outcome.new
        elif outcome.action == "removed":
            gone = removed.setdefault(path, set())
            if _remove_item(file(path), keys[:-1], gone):
                for other, at in _mentions(context, file, outcome):
                    _remove_item(file(other), at, removed.setdefault(other, set()))
    texts: dict[str, str | None] = {}
    for path in dict.fromkeys([*values, *removed]):
        gone = removed.get(path, set())
        is_empty = all((at,) in gone for at in range(len(file(path).documents)))
        texts[path] = (
            None if is_empty else file(path).edited(values.get(path, {}), gone, for_aliases=True)
        )
    return texts


def _remove_item(file: YamlFile, item: Keys, gone: set[Keys]) -> bool:
    """Adds an item to `gone` or, with the last of its list, its holder. True for a document."""
    gone.add(item)
    parent = item[:-1]
    siblings = {(*parent, at) for at in range(len(file.value(parent)))}
    holder = parent[:-1] if isinstance(parent[-2], int) else parent[:-2]
    if not siblings <= gone or (len(parent) == 2 and _has_more(file.value(holder), parent[-1])):
        return False
    gone -= siblings
    if len(holder) > 1:
        return _remove_item(file, holder, gone)
    gone.add(holder)
    return True


def _has_more(suite: Mapping[str, object], emptied: object) -> bool:
    """Whether a suite of a suite file still says something when one of its lists is empty."""
    return emptied == "checks" or bool(suite.keys() & {"dataset", "model", "target", "gate"})


def _mentions(
    context: HistoryContext, file: _Files, outcome: Acceptance
) -> Iterator[tuple[str, Keys]]:
    """The places where suites list a case by its name."""
    for suite in (suite for s in context.head.readable() for suite in s.suites.values()):
        place = suite.common.place
        for index, case in enumerate(suite.cases):
            if (case.name, case.place.path) == (outcome.case, outcome.path):
                listed = file(place.path).ending_in(index, place.line("cases", index))
                named = (keys for keys in listed if file(place.path).value(keys) == case.name)
                yield from ((place.path, keys) for keys in named if keys[-2] == "cases")
