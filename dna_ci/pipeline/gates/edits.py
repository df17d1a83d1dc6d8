"""Tells the reviewer what a change does to gates, their datasets and Access."""

from collections.abc import Iterator

from dna_ci.model.diagnostic import Note
from dna_ci.pipeline.experiments.definitions import Definition, access_of, define
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.experiments import SCORES, Experiment

_LATER = "until it is merged, the default branch's version still applies"
_FIELDS = ("agent", "target", "evaluators", "repeat", "quality_bar", "test_end_user")
_NAMES_SHOWN = 5


def edits(before: ScopeView | None, now: ScopeView) -> Iterator[Note]:
    if before is None:
        return
    for name in sorted({*before.records("Experiment"), *now.records("Experiment")}):
        old, new = define(before, name), define(now, name)
        if name not in now.base.rejected(now.name, "Experiment"):
            yield from _experiment_edits(name, old, new)
    if access_of(before) != access_of(now):
        documents = [*now.records("Access").values(), *before.records("Access").values()]
        yield Note("notice", f"this change edits Access ({documents[0].path})", _LATER)


def _experiment_edits(name: str, old: Definition | None, new: Definition | None) -> Iterator[Note]:
    if old is None or not old.experiment.gate:
        if new and new.experiment.gate:
            yield Note("notice", f"this change adds a gate to {name!r}: {_gate(new.experiment)}")
    elif new is None:
        hint = "until it is merged, the gate still applies wherever its agent remains"
        yield Note("notice", f"this change removes the gated experiment {name!r}", hint)
    elif not old.same_as(new):
        was, now = old.experiment, new.experiment
        parts = [f"gate from {_gate(was)} to {_gate(now)}"] if was.gate != now.gate else []
        parts += [field for field in _FIELDS if getattr(was, field) != getattr(now, field)]
        parts += _dataset_edits(old, new)
        if parts:
            message = f"this change edits the gated experiment {name!r}: {'; '.join(parts)}"
            yield Note("notice", message, _LATER)


def _gate(experiment: Experiment) -> str:
    conditions = (
        f"{each.metric}{f' of {each.evaluator}' if each.evaluator else ''} "
        f"{'≥' if each.metric in SCORES else '≤'} {each.threshold}"
        for each in experiment.gate
    )
    return " and ".join(conditions) or "none"


def _dataset_edits(old: Definition, new: Definition) -> Iterator[str]:
    was, now = ({item.name: item.spec for item in side.items} for side in (old, new))
    groups = {
        "no longer runs": [name for name in was if name not in now],
        "edits": [name for name in was if name in now and was[name] != now[name]],
        "adds": [name for name in now if name not in was],
    }
    for verb, names in groups.items():
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
        if names:
            listed = ", ".join(names[:_NAMES_SHOWN]) + more
            yield f"dataset {new.experiment.dataset!r} {verb} {listed}"
