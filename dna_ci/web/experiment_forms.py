"""Reads the forms of the Experiments area."""

import json
from collections.abc import Iterator
from itertools import count, takewhile

from flask import request

from dna_ci.commands.experiment_edits import NewExperiment, Written, read_condition, read_evaluators
from dna_ci.errors import BadField
from dna_ci.web.requests import about, required, typed

_TEMPLATES = ("factuality", "relevance", "groundedness")


def new_experiment() -> tuple[NewExperiment, str]:
    """Gives the path of its agent's scope too."""
    name = required("name", "Give the experiment a name.")
    try:
        scope_path, agent = map(str, json.loads(typed("agent")))
    except (ValueError, TypeError):
        raise BadField("agent", "Choose an agent.") from None
    dataset = typed("file").strip() or required("dataset", "Choose a dataset.")
    model = typed("model").strip() or None
    return NewExperiment(name, agent, dataset, [*_evaluators()], model), scope_path


def conditions() -> Iterator[Written]:
    """A row with no threshold is no condition."""
    for row in takewhile(lambda row: f"metric{row}" in request.form, count()):
        if threshold := typed(f"threshold{row}").strip():
            metric, _, evaluator = typed(f"metric{row}").partition(":")
            with about(f"threshold{row}"):
                condition = read_condition(metric, threshold, evaluator)
            yield condition


def _evaluators() -> Iterator[Written]:
    chosen = request.form.getlist("evaluators")
    judge = {"model": model} if (model := typed("judge").strip()) else {}
    if "reference_match" in chosen:
        yield {"type": "reference_match", **_least_score("match_score")}
    for template in (each for each in _TEMPLATES if each in chosen):
        yield {"type": "llm_judge", "label": template, "template": template, **judge}
    if "rubric" in chosen:
        rubric = required("rubric", "Say what a good reply does.")
        yield {"type": "llm_judge", "label": "rubric", "rubric": rubric, **judge}
    if "safety" in chosen:
        yield {"type": "safety", **(judge if typed("harm") else {"harm": False})}
    for kind in (each for each in ("contains", "not_contains") if each in chosen):
        yield {"type": kind, "value": required(kind, "Give the text."), "case_sensitive": False}
    if "max_length" in chosen:
        if not ((length := typed("max_length").strip()).isdecimal() and len(length) < 10):
            raise BadField("max_length", "Give a whole number of characters, such as 600.")
        yield {"type": "max_length", "value": int(length)}
    if "is_json" in chosen:
        yield {"type": "is_json"}
    if "more" in chosen:
        with about("more"):
            more = read_evaluators(required("more", "Write an evaluator, or clear the box above."))
        yield from more


def _least_score(field: str) -> Written:
    if not (text := typed(field).strip()):
        return {}
    with about(field):
        return {"threshold": read_condition("mean_score", text)["threshold"]}
