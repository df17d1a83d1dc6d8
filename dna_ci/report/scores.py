"""An experiment's scores as JSON: what `experiment run` prints, and what the ledger keeps."""

from collections.abc import Callable, Sequence
from typing import Any

from dna_ci.comparison.answers import Mask, asked_in
from dna_ci.comparison.gates import drafts
from dna_ci.comparison.metrics import Sampled, mean_of, measure, scores_of, status
from dna_ci.comparison.outcome import Outcome
from dna_ci.datasets.items import content_hash
from dna_ci.model.case import Case
from dna_ci.model.sample import Sample


def scores_json(run: Outcome, mask: Callable[[Case], Mask] | None = None) -> dict[str, Any]:
    """With a `mask` for each item's text, it holds the questions and the replies too."""
    suite, items = run.comparison.suite, run.items
    named = {"type": suite.target.type, **suite.common.subject.settings}
    sizes = {"items": len(items), "drafts": drafts(run.comparison)}
    limits = {m: measure(items, m, None, suite.repeat).value for m in ("p95_latency", "cost")}
    tagged: dict[str, list[Sampled]] = {}
    for item in items:
        for tag in item.case.tags:
            tagged.setdefault(tag, []).append(item)
    return {
        "scope": run.comparison.scope.name,
        "experiment": suite.name,
        "agent": suite.agent,
        "quality_bar": suite.quality_bar,
        "defined_by": run.comparison.defined_by,
        "target": {key: str(named[key]) for key in ("type", "provider", "model") if key in named},
        "repeat": suite.repeat,
        "dataset": {"name": run.dataset.name, "hash": content_hash(run.dataset), **sizes},
        "metrics": {**_rates(items, None), **limits},
        "evaluators": [{"evaluator": label, **_rates(items, label)} for label in suite.labels],
        "tags": [{"tag": tag, **_rates(tagged[tag], None)} for tag in sorted(tagged)],
        "gates": [gate._asdict() for gate in run.gates],
        "items": [_item(item, mask) for item in items],
    }


def _rates(items: Sequence[Sampled], label: str | None) -> dict[str, Any]:
    rate, mean = measure(items, "pass_rate", label), measure(items, "mean_score", label).value
    return {
        "items": rate.items,
        "pass_rate": rate.value,
        "interval": rate.interval,
        "mean_score": mean,
    }


def _item(item: Sampled, mask: Callable[[Case], Mask] | None) -> dict[str, Any]:
    """Scores are means over the item's samples. A reason is that of its worst sample."""
    scored = [scores for sample in item.samples if (scores := scores_of(item.case, sample))]
    rows = []
    for label in item.labels if scored else ():
        own = [scores[label] for scores in scored]
        worst = min(own, key=lambda each: (each.passed, each.score))
        mean = sum(each.score for each in own) / len(own)
        rows.append(
            {"evaluator": label, "passed": worst.passed, "score": mean, "reason": worst.detail}
        )
    errors = (sample.error for sample in item.samples if sample.error)
    found = {
        "name": item.case.name,
        "tags": [*item.case.tags],
        "status": status(item),
        "passed": sum(sample.status == "passed" for sample in item.samples),
        "total": len(item.samples),
        "leaks": sorted({leak.kind for each in item.samples for leak in each.leaks}),
        "score": mean_of(*item, "mean_score"),
        "error": next(errors, None if item.labels else "nothing is checked on this item"),
        "checks": rows,
    }
    if mask is None:
        return found
    asked = asked_in(item.case, mask(item.case))
    return {**found, "input": asked, "samples": list(map(_sample, item.samples))}


def _sample(sample: Sample) -> dict[str, Any]:
    reply = sample.transcript
    said = {"output": reply and reply.text, "latency": reply and reply.latency}
    return {"status": sample.status, **said, "cost": sample.cost, **_failed_turn(sample)}


def _failed_turn(sample: Sample) -> dict[str, Any]:
    number = next((each.turn for each in sample.scores if each.turn and not each.passed), 0)
    if not (number and sample.transcript and (own := sample.transcript.exchanges[number - 1 :])):
        return {}
    asked = next(iter(own[0].texts_of("user")), None)
    return {"failed_turn": {"number": number, "input": asked, "output": own[0].text}}
