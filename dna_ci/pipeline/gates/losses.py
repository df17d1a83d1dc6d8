"""Gates that are written but did not load. Passing over one would read as passing it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from dna_ci.errors import Undecided
from dna_ci.files.tree import Unreadable
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.pipeline.audited.versions import agent_names, version_id_in
from dna_ci.pipeline.view import ScopeView


class Lost(NamedTuple):
    """A file that holds a gated experiment, as far as its text can tell."""

    error: Diagnostic
    agents: frozenset[str]  # Those that it names. With none, the gate may be any agent's.

    def concerns(self, agent: str) -> bool:
        return agent in self.agents or not self.agents


def lost_gates(view: ScopeView) -> Iterator[Lost]:
    loaded = [document.path for document in view.records("Experiment").values()]
    first_errors = {error.path: error for error in reversed(view.base.eval_errors(view.name))}
    for path, error in first_errors.items():
        with suppress(Unreadable):
            text = view.snapshot.tree.read(path).decode(errors="replace")
            gated = re.search(r"\b(gate|quality_bar)\b", text)
            if gated and _values("kind", text).count("Experiment") > loaded.count(path):
                yield Lost(error, frozenset(_values("agent", text)) & {*agent_names(view)})


def notes_on_lost_gates(before: ScopeView | None, now: ScopeView) -> Iterator[Note]:
    """An old error blocks only a change that the gate was there to judge."""
    for lost in lost_gates(now):
        message = f"a gated experiment in {lost.error.path} did not load, so it was not checked"
        blocks = _any_changed(before, now, lost.agents or agent_names(now))
        yield Note("undecided" if blocks else "notice", message, f"mend line {lost.error.line}")


def _any_changed(before: ScopeView | None, now: ScopeView, agents: Collection[str]) -> bool:
    with suppress(Undecided):
        return any(version_id_in(before, agent) != version_id_in(now, agent) for agent in agents)
    return True


def _values(key: str, text: str) -> list[str]:
    return re.findall(rf"""\b{key}["']? *: *["']?([\w.-]+)""", text)
