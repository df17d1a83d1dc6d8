"""How each agent changed: its prompt, its model and its tools, for each tenant."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, Literal

from dna_ci.comparison.report import AgentChange, Cause, DiffLine, Hunk, PromptChange
from dna_ci.errors import DnaCiError
from dna_ci.model.agent import Equipment, Trait
from dna_ci.model.case import PromptId, PromptRef
from dna_ci.sources.project import Scope, ScopeId
from dna_ci.sources.sides import Sides

_CONTEXT = 2
_MOST_LINES = 2000  # Comparing longer values line by line could take very long.
_LONGEST_PROMPT = 20_000
_Part = Literal["prompt", "model", "tools"]


class AgentChanges:
    """The hunks of models and tools, which follow the `first` hunks of a report."""

    def __init__(self, sides: Sides, names: Collection[str], first: int) -> None:
        self._first, self._positions = first, dict[Hunk, int]()
        self._scopes = {
            id: s for id, s in sides.head.scopes.items() if not names or id.name in names
        }
        self._head = sides.head
        self._found: dict[PromptId, dict[str, int]] = {}
        self._models: dict[PromptId, tuple[str | None, str | None]] = {}
        for scope in self._scopes.values() if sides.base else ():
            with suppress(DnaCiError):  # A scope that does not load has its own error.
                if scope.runs_suites and (base := sides.before(scope)) and not base.fatal():
                    self._compare(scope, base)

    @property
    def hunks(self) -> tuple[Hunk, ...]:
        return tuple(self._positions)

    def cause_of(self, key: PromptId, tools: Collection[str]) -> Cause | None:
        """The one hunk that changed an agent, else the one that changed these tools of it."""
        changed = self._found.get(key, {})
        own = [at for name, at in changed.items() if _tool_of(name) in tools]
        at = next((found[0] for found in ([*changed.values()], own) if len(found) == 1), None)
        return None if at is None else Cause(None, *self.hunks[at - self._first][:2], at)

    def listed(
        self, prompts: Mapping[PromptId, PromptChange], cases: Callable[[PromptId], int]
    ) -> Iterator[AgentChange]:
        by_key = {key: prompt for key, prompt in prompts.items() if not key.is_file}
        for key in dict.fromkeys([*by_key, *self._found]):
            prompt, traits = by_key.get(key), self._found.get(key, {})
            sorts = {name.partition(":")[0] for name in traits}
            parts: list[_Part] = ["prompt"] if prompt or "prompt" in sorts else []
            parts += ["model"] if "model" in sorts else []
            parts += ["tools"] if sorts - {"model", "prompt"} else []
            change = AgentChange(
                key.scope,
                key.folder,
                key.name,
                key.tenant,
                prompt.change if prompt else "changed",
                tuple(parts),
                (*(prompt.hunks if prompt else ()), *traits.values()),
                *self._models.get(key, (None, None)),
            )
            yield self._introduced(change, key, cases(key)) if change.change == "added" else change

    def _introduced(self, change: AgentChange, key: PromptId, cases: int) -> AgentChange:
        """A new agent has no diff, so its reviewer is shown the whole of it."""
        scope, ref = (
            self._scopes[ScopeId(key.folder, key.scope)],
            PromptRef(key.name, None, key.tenant),
        )
        own = scope.equipment(ref, key.name)
        gated = (suite for suite in scope.experiments.values() if suite.common.subject.id == key)
        return change._replace(
            model=own.model,
            prompt=scope.compose(ref).text[:_LONGEST_PROMPT],
            tools=own.tool_names,
            cases=cases + sum(len(suite.cases) for suite in gated),
        )

    def _compare(self, scope: Scope, base: Scope) -> None:
        for tenant in (None, *scope.tenants()):
            old = {*base.agents(tenant)}
            for name in scope.agents(tenant):
                ref = PromptRef(name, None, tenant)
                now = scope.equipment(ref, name)
                was = base.equipment(ref, name) if name in old else _with_old_tools(now, base, ref)
                if changed := dict(self._changed(was, now)):
                    key = PromptId(name, tenant, scope.name, scope.folder)
                    self._found[key], self._models[key] = changed, (was.model, now.model)

    def _changed(self, was: Equipment, now: Equipment) -> Iterator[tuple[str, int]]:
        if [trait[:2] for trait in was.traits] == [trait[:2] for trait in now.traits]:
            return
        before, after = ({trait.name: trait for trait in side.traits} for side in (was, now))
        differing = {
            name: trait
            for name, trait in (before | after).items()
            if _lines(before.get(name)) != _lines(after.get(name))
        }
        # A tool that the agent no longer lists is told by that list.
        gone = {*was.tool_names} - {*now.tool_names}
        for name, trait in differing.items():
            if "tools" not in differing or _tool_of(name) not in gone:
                lines = _diff(_lines(before.get(name)), _lines(after.get(name)))
                path, line = trait.place()
                hunk = Hunk(path, line, lines, self._head.tree.kind(path) != "file")
                yield name, self._positions.setdefault(hunk, self._first + len(self._positions))


def _with_old_tools(now: Equipment, base: Scope, ref: PromptRef) -> Equipment:
    """A new agent with its tools as other agents had them, so that a rename hides no edit."""
    others = (base.equipment(ref, name) for name in (base.agents(ref.tenant) if now.tools else ()))
    known = {trait.name: trait for each in others for trait in each.traits if _tool_of(trait.name)}
    return now._replace(traits=tuple(known.get(trait.name, trait) for trait in now.traits))


def _tool_of(trait: str) -> str | None:
    return trait.removeprefix("tool ").rpartition(":")[0] if trait.startswith("tool ") else None


def _lines(trait: Trait | None) -> list[str]:
    if trait is None or trait.value is None:
        return []
    value: Any = trait.value
    text = (
        value
        if isinstance(value, str)
        else json.dumps(value, indent=1, ensure_ascii=False, default=str)
    )
    first, *rest = text.strip().splitlines() or [""]
    return [f"{trait.name}:", first, *rest] if rest else [f"{trait.name}: {first}"]


def _diff(old: Sequence[str], new: Sequence[str]) -> tuple[DiffLine, ...]:
    """Starts with the line that names the trait."""
    old, new = old[:_MOST_LINES], new[:_MOST_LINES]
    lines: list[DiffLine] = []
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        if group[0][1]:
            lines.append(DiffLine(" ", "…" if lines else new[0]))
        for kind, start, end, new_start, new_end in group:
            lines += (DiffLine(" " if kind == "equal" else "-", text) for text in old[start:end])
            lines += (DiffLine("+", text) for text in new[new_start:new_end] if kind != "equal")
    return tuple(lines)
