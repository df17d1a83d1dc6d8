"""Lets a change replace a model that no longer answers, without letting it move the gate."""

from collections.abc import Callable, Mapping
from typing import Any

from dna_ci.checks import parse_check
from dna_ci.checks.llm_judge import JUDGE_KEYS
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.model.case import Case, Check, Keys
from dna_ci.model.diagnostic import Note
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import Sample
from dna_ci.model.settings import model_of
from dna_ci.model.suite import Suite
from dna_ci.run.runner import Runner

Rewrite = Callable[[Case], Case]


def with_successors(
    outcome: Outcome, own: Suite, runner: Runner, measure: Callable[[Comparison], Outcome]
) -> Outcome:
    """Measures a merged gate again on the model, or the judge, that the change's `own` names."""
    for role, successor in (("model", _new_target), ("judge", _new_judges)):
        undecided = any(gate.passed is None for gate in outcome.gates)
        edit = undecided and successor(outcome.comparison.suite.common, own.common)
        if edit and _is_gone(outcome, runner, replied=role == "judge"):
            message = f"the {role} of {own.name!r} no longer answers, so the gate as merged"
            runner.note(Note("notice", f"{message} ran on the {role} that this change names"))
            outcome = measure(outcome.comparison.mapped(edit))
    return outcome


def _is_gone(outcome: Outcome, runner: Runner, *, replied: bool) -> bool:
    """Asks again with the trusted prompt, since a change's own prompt could cause the failure."""

    def is_lost(sample: Sample) -> bool:
        return sample.unanswered and (sample.transcript is not None) == replied

    merged = outcome.comparison.merged
    for item, trusted in zip(outcome.items, merged.cases if merged else (), strict=False):
        if any(map(is_lost, item.samples)):
            again = runner.once(trusted, fresh=True)
            return is_lost(again) and again.is_complete == replied
    return False


def _new_target(old: Case, new: Case) -> Rewrite | None:
    """A new model brings its own parameters, since it may reject those of the old one."""
    same = model_of(old.subject.settings) == model_of(new.subject.settings)
    if same or not old.target.type == new.target.type == "llm":
        return None
    kept = ("tools", "mocks")
    settings = Frozen((k, v) for k, v in new.target.settings.items() if k not in kept)
    settings |= {key: value for key, value in old.target.settings.items() if key in kept}
    return lambda case: case.aimed(case.scope, case.target._replace(settings=settings))


def _new_judges(old: Case, new: Case) -> Rewrite | None:
    judges = {
        (check.label, at): each.written
        for check in new.checks
        for at, each in check.walk()
        if each.needs_model and not each.parts
    }
    still_used = set(map(model_of, judges.values()))

    def rewritten(check: Check, label: str, at: Keys) -> Mapping[str, Any]:
        written, successor = check.written, judges.get((label, at))
        if check.parts:
            parts = enumerate(check.parts)
            return {
                **written,
                "checks": [rewritten(p, label, (*at, "checks", n)) for n, p in parts],
            }
        if not (successor and check.needs_model) or model_of(written) in still_used:
            return written
        kept = {k: v for k, v in written.items() if k not in JUDGE_KEYS}
        return kept | {k: v for k, v in successor.items() if k in JUDGE_KEYS}

    def edit(case: Case) -> Case:
        checks = (
            c if c.at else parse_check(rewritten(c, c.label, ()), c.label) for c in case.checks
        )
        return case._replace(checks=tuple(checks))

    return edit if edit(old).checks != old.checks else None
