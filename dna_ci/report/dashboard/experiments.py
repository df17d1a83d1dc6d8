"""The pages that list experiments, create one, show one, and give a gate's verdict."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dna_ci.comparison.history import Logged
from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.overview import Estimate, Outlined
from dna_ci.comparison.report import Gate
from dna_ci.model.diagnostic import Note
from dna_ci.model.suite import SCORES, UNWRITTEN
from dna_ci.report import runs, sentences
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.paging import paged
from dna_ci.report.text import percent
from dna_ci.search import matching
from dna_ci.wording import dollars

METRICS = {
    "pass_rate": "Pass rate",
    "mean_score": "Mean score",
    "p95_latency": "Seconds for 95% of replies",
    "cost": "Dollars for a run",
    "regressions": "Items that broke",
    "leaks": "Items that leak",
    "critical_failures": "Critical items that fail",
}


def metric_name(metric: str, evaluator: str | None = None) -> str:
    return METRICS.get(metric, metric) + (f" of {evaluator}" if evaluator else "")


def need(gate: Gate) -> str:
    return f"{metric_name(gate.metric, gate.evaluator)} {sentences.gate_need(gate)}"


# What each template of this area may call.
WORDS = {
    "runs": runs,
    "sentences": sentences,
    "need": need,
    "metric_name": metric_name,
    "percent": percent,
    "dollars": dollars,
}


class Choices(NamedTuple):
    """What a new experiment can be made of. Each option is a value and its label."""

    agents: Sequence[tuple[str, str]]
    datasets: Sequence[tuple[str, str]]
    takes_files: bool  # Some agent is a suite file's, whose dataset may be a path.
    agent: str = ""  # These two are chosen at first.
    dataset: str = ""


class Setup(NamedTuple):
    """One experiment, with what its page shows beside the outline."""

    outlined: Outlined
    evaluators: Sequence[tuple[str, str]] = ()  # Each label, and its settings.
    estimate: Estimate | None = None
    has_dataset: bool = False
    takes_model: bool = False
    seen: str = ""  # The stamp of its file.
    runs_as_cases: bool = False  # `check` runs its items as cases, for as long as it has no gate.


def experiments_page(
    found: Sequence[Outlined], recorded: Sequence[Logged], search: str = "", number: int = 1
) -> Page:
    rows = matching(search, found, lambda e: f"{e.scope}/{e.name} {e.agent} {e.dataset}")
    values = {
        "experiments": paged(rows, number),
        "size": len(found),
        "has_scopes": len({each.scope_path for each in found}) > 1,
        "recorded": recorded,
    }
    return page_of("index", "Experiments", values)


def new_page(choices: Choices) -> Page:
    return page_of("new", "New experiment", {"choices": choices})


def experiment_page(setup: Setup) -> Page:
    own = setup.outlined
    conditions = [(_metric_key(gate.metric, gate.evaluator), _typed(gate)) for gate in own.gates]
    unused = next((metric for metric in METRICS if metric not in dict(conditions)), "pass_rate")
    values = {
        "setup": setup,
        "found": own,
        "metrics": [*dict(_metric_options(own)).items()],
        "conditions": [*conditions, (unused, "")],
        "finished": [run for run in own.runs if run.is_comparable],
    }
    return page_of("show", own.name, values, scope=own.scope_path, name=own.name)


def verdict_page(
    scope_path: str, name: str, gates: Sequence[Gate], run: KeptRun | None, notes: Sequence[Note]
) -> Page:
    outcomes = {gate.passed for gate in gates}
    outcomes |= {None for note in notes if note.level in ("undecided", "invalid")}
    tone = "bad" if False in outcomes else "warn" if None in outcomes else "good"
    titles = {
        "bad": "The gate is missed",
        "warn": "The gate is undecided",
        "good": "The gate is met",
    }
    values = {
        "at": {"scope": scope_path, "name": name},
        "tone": tone,
        "gates": gates,
        "reasons": [*dict.fromkeys(gate.reason for gate in gates if gate.reason)],
        "is_edited": len({gate.defined_by for gate in gates}) > 1,
        "run": run,
        "notes": notes,
    }
    return page_of("verdict", titles[tone], values, scope=scope_path, name=name)


def page_of(kind: str, title: str, values: Mapping[str, object], /, **query: object) -> Page:
    at = address(f"experiments.{kind}", **query)
    return Page(at, title, f"dashboard/experiments/{kind}.html", {**WORDS, **values})


def _metric_options(own: Outlined) -> Iterator[tuple[str, str]]:
    keys = [(metric, None) for metric in METRICS if metric not in UNWRITTEN]
    labels = own.evaluators if own.evaluators[1:] else ()
    narrowed = [(metric, label) for label in labels for metric in SCORES]
    for metric, label in (*keys, *narrowed, *((g.metric, g.evaluator) for g in own.gates)):
        bound = "at least" if metric in SCORES else "at most"
        yield _metric_key(metric, label), f"{metric_name(metric, label)}, {bound}"


def _metric_key(metric: str, evaluator: str | None) -> str:
    return f"{metric}:{evaluator}" if evaluator else metric


def _typed(gate: Gate) -> str:
    """A threshold as a person would type it, with every digit that it has."""
    is_rate = gate.metric == "pass_rate" and not sentences.is_out_of_range(gate)
    scale, sign = (100, "%") if is_rate else (1, "")
    return f"{gate.threshold * scale:.10f}".rstrip("0").rstrip(".") + sign
