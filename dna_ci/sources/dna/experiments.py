"""The Experiment document, typed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dna_ci.documents.document import Document

Metric = Literal["pass_rate", "mean_score", "p95_latency", "cost"]
SCORES = ("pass_rate", "mean_score")


@dataclass(frozen=True, slots=True)
class Condition:
    """One entry of `gate`."""

    metric: Metric
    threshold: float
    evaluator: str | None
    at: tuple[str | int, ...] = field(default=(), compare=False)  # Its place in the document.


@dataclass(frozen=True, slots=True)
class Experiment:
    """Two are equal when they would run and be judged alike, wherever they are written."""

    name: str
    agent: str | None
    target: Mapping[str, Any]  # Names the agent too.
    evaluators: Mapping[str, Mapping[str, Any]]  # By the label that gates and reports use.
    gate: tuple[Condition, ...]
    repeat: int
    quality_bar: bool
    test_end_user: Mapping[str, str] | None
    dataset: str = field(compare=False)
    document: Document = field(compare=False)

    def labels_for(self, word: str) -> list[str]:
        """The evaluators that a gate's `evaluator` can mean: by label, else type or template."""
        if word in self.evaluators:
            return [word]
        return [
            label
            for label, check in self.evaluators.items()
            if word in (check["type"], check.get("template"))
        ]


def read_experiment(document: Document, datasets: Mapping[str, Document]) -> Experiment:
    spec = document.spec
    target = dict(spec.get("target") or {})
    agent = spec.get("agent") or target.get("agent")
    if not agent and not target.get("path") and spec["dataset"] in datasets:
        agent = datasets[spec["dataset"]].spec.get("agent")
    if agent and not target.get("path"):
        target["agent"] = target.get("agent") or agent
    return Experiment(
        name=document.name,
        agent=agent,
        target=target,
        evaluators=_labelled(spec.get("evaluators", ())),
        gate=_conditions(spec.get("gate", [])),
        repeat=int(spec.get("repeat", 1)),
        quality_bar=spec.get("quality_bar", False),
        test_end_user=spec.get("test_end_user"),
        dataset=spec["dataset"],
        document=document,
    )


def _conditions(gate: Any) -> tuple[Condition, ...]:
    at = ("spec", "gate")
    placed = [((*at, i), g) for i, g in enumerate(gate)] if isinstance(gate, list) else [(at, gate)]
    return tuple(
        Condition(entry["metric"], entry["threshold"], entry.get("evaluator"), place)
        for place, entry in placed
    )


def _labelled(checks: Sequence[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """Each check under its type, which is numbered where several share it."""
    totals, seen = Counter(check["type"] for check in checks), Counter[str]()
    labelled = {}
    for check in checks:
        kind = check["type"]
        seen[kind] += 1
        labelled[kind if totals[kind] == 1 else f"{kind}#{seen[kind]}"] = check
    return labelled
