"""One run of an experiment: its scores, its gates, and both as JSON."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from dna_ci.compare.metrics import Scored, checks_of, decide, measure, status
from dna_ci.compare.report import Gate
from dna_ci.datasets.items import Dataset
from dna_ci.evals.values import Result
from dna_ci.sources.dna.experiments import SCORES, Condition, Experiment

DefinedBy = Literal["trusted", "change"]


@dataclass(frozen=True)
class ExperimentRun:
    scope: str
    experiment: Experiment
    dataset: Dataset
    defined_by: DefinedBy
    items: tuple[Scored, ...]
    drafts: int  # Those that wait in the tree under test, whichever commit gave the items.

    @cached_property
    def gates(self) -> tuple[Gate, ...]:
        return tuple(map(self._gate, self.experiment.gate))

    def as_json(self, *, replies: bool = False) -> dict[str, Any]:
        experiment, dataset, target = self.experiment, self.dataset, self.experiment.target
        sizes = {"items": len(self.items), "drafts": self.drafts}
        return {
            "scope": self.scope,
            "experiment": experiment.name,
            "agent": experiment.agent,
            "quality_bar": experiment.quality_bar,
            "defined_by": self.defined_by,
            "target": {
                key: str(target[key]) for key in ("type", "provider", "model") if key in target
            },
            "repeat": experiment.repeat,
            "dataset": {"name": dataset.name, "hash": dataset.hash(), **sizes},
            "metrics": {
                **self._scores(None),
                "p95_latency": measure(self.items, "p95_latency").value,
                "cost": measure(self.items, "cost").value,
            },
            "evaluators": [
                {"evaluator": label, **self._scores(label)} for label in experiment.evaluators
            ],
            "gates": [gate._asdict() for gate in self.gates],
            "items": [_item_json(item, replies) for item in self.items],
        }

    def _scores(self, label: str | None) -> dict[str, Any]:
        rate = measure(self.items, "pass_rate", label)
        return {
            "items": rate.items,
            "pass_rate": rate.value,
            "interval": rate.interval,
            "mean_score": measure(self.items, "mean_score", label).value,
        }

    def _gate(self, condition: Condition) -> Gate:
        gate = open_gate(self.scope, self.experiment, condition, self.defined_by)
        label = self.experiment.labels_for(condition.evaluator)[0] if condition.evaluator else None
        return decide(gate._replace(drafts=self.drafts), self.items, condition.metric, label)


def open_gate(scope: str, experiment: Experiment, condition: Condition, by: DefinedBy) -> Gate:
    """A gate that nothing has decided yet."""
    return Gate(
        scope,
        experiment.name,
        condition.metric,
        condition.threshold,
        value=None,
        passed=None,
        bound="at least" if condition.metric in SCORES else "at most",
        evaluator=condition.evaluator,
        defined_by=by,
        path=experiment.document.path,
        line=experiment.document.line(*condition.at),
    )


def _item_json(item: Scored, replies: bool) -> dict[str, Any]:
    """Scores are means over the item's samples. A reason is that of its worst sample."""
    scored = [checks for result in item.samples if (checks := checks_of(item, result))]
    rows = []
    for label in item.labels if scored else ():
        results = [checks[label] for checks in scored]
        worst = min(results, key=lambda check: (check.passed, check.score))
        score = sum(check.score for check in results) / len(results)
        rows.append(
            {"evaluator": label, "passed": worst.passed, "score": score, "reason": worst.detail}
        )
    errors = (result.error for result in item.samples if result.error)
    found = {
        "name": item.name,
        "status": status(item),
        "passed": sum(result.status == "passed" for result in item.samples),
        "score": measure([item], "mean_score").value,
        "error": next(errors, None if item.labels else "nothing is checked on this item"),
        "checks": rows,
    }
    return {**found, "samples": list(map(_sample_json, item.samples))} if replies else found


def _sample_json(result: Result) -> dict[str, Any]:
    reply = result.reply
    return {
        "status": result.status,
        "output": reply and reply.text,
        "latency": reply and reply.latency,
        "cost": result.cost,
    }
