"""Where each gate of the trusted commit applies, however the change renamed or moved things."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dna_ci.pipeline.experiments.definitions import Definition, define, definitions, has_subject
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.view import ScopeView

# The keys of a target that say whose prompt it tests.
SUBJECT_KEYS = ("agent", "path", "scope", "tenant")


@dataclass(frozen=True, slots=True)
class Placement:
    written: Definition  # As the trusted commit has it.
    definition: Definition  # The same, but naming the agent as the change does if it was renamed.
    view: ScopeView | None  # Of the change. None when the agent is gone.


def placements(trusted: Snapshot | None, head: Snapshot) -> Iterator[Placement]:
    for origin, now in _origins(trusted, head) if trusted else ():
        for written in definitions(origin):
            experiment = written.experiment
            if not experiment.gate and not experiment.quality_bar:
                continue
            if now and has_subject(now, experiment.target):
                yield Placement(written, written, now)
            elif has_subject(origin, experiment.target):
                yield from _followed(written, now, head) or [Placement(written, written, None)]


def _origins(trusted: Snapshot, head: Snapshot) -> Iterator[tuple[ScopeView, ScopeView | None]]:
    for origin in trusted.scopes.values():
        yield origin, head.counterpart(origin)
    for view in head.scopes.values():
        # A new scope is held to what it would inherit from the trusted `_lib`.
        if trusted.counterpart(view) is None and view.base_dir in {at for at, _ in trusted.scopes}:
            yield trusted.view(view.base_dir, view.name), view


def _followed(written: Definition, now: ScopeView | None, head: Snapshot) -> list[Placement]:
    """The scope no longer has the agent. It may have a new name, or stand in another scope."""
    target, trusted = written.experiment.target, written.view.snapshot
    if now and (renamed := define(now, written.experiment.name)):
        subject = renamed.experiment.target
        if has_subject(now, subject):
            kept = {key: value for key, value in target.items() if key not in SUBJECT_KEYS}
            kept |= {key: subject[key] for key in SUBJECT_KEYS if key in subject}
            moved = replace(written.experiment, agent=renamed.experiment.agent, target=kept)
            return [Placement(written, replace(written, experiment=moved), now)]
    holders = [view for view in head.scopes.values() if has_subject(view, target)]
    if target.get("path") or target.get("scope"):
        # Every scope gives the same prompt.
        return [Placement(written, written, view) for view in holders[:1]]
    return [
        Placement(written, written, view)
        for view in holders
        if not ((before := trusted.counterpart(view)) and has_subject(before, target))
    ]
