"""Tests a change to an agent's model on that model, whichever one a target pins."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from dna_ci.comparison.baselines import Pair
from dna_ci.model.case import Case, PromptRef, PromptSource, Subject, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt
from dna_ci.model.settings import DEPLOYED, agent_model, model_of, split_model


class Unpinned(NamedTuple):
    """A scope in which every agent that has a model runs on it."""

    scope: PromptSource

    @property
    def name(self) -> str:
        return self.scope.name

    def not_loaded(self, case: Case) -> str:
        return self.scope.not_loaded(case)

    def subject(self, target: TargetSpec) -> Subject:
        return _on_own_model(self.scope, target) or self.scope.subject(target)

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        return self.scope.compose(ref, context)


def has_new_model(case: Case, base: PromptSource, before: TargetSpec | None = None) -> bool:
    """Whether a case pins a model, and its agent's own is another than at the base."""
    if case.target.type != "llm" or "model" not in case.target.settings:
        return False
    now, was = _on_own_model(case.scope, case.target), _on_own_model(base, before or case.target)
    if now is None or base.subject(before or case.target).error:
        return False
    return was is None or model_of(was.settings) != model_of(now.settings)


def is_off_its_pin(case: Case) -> bool:
    if not isinstance(case.scope, Unpinned) or "model" not in case.target.settings:
        return False
    return model_of(case.subject.settings) != model_of(case.target.settings)


def unpinned(case: Case) -> Case:
    return case if isinstance(case.scope, Unpinned) else case.aimed(Unpinned(case.scope))


def on_model(case: Case, model: str) -> Case:
    """A case on a model that somebody wants to try. Its judges stay, so that scores compare."""
    own = case.subject.settings
    (provider, id), (tried, other) = model_of(own), split_model(agent_model(model))
    if (provider, id) == (tried or provider, other):
        return case
    stale = (DEPLOYED,) if tried in (None, provider) else (DEPLOYED, "api", "provider")
    rest = {key: value for key, value in own.items() if key not in stale}
    subject = case.subject._replace(settings=Frozen(rest, model=f"{tried or provider}:{other}"))
    pinned = Frozen({**case.target.settings, **case.own_model})
    return case._replace(subject=subject, target=case.target._replace(settings=pinned))


def on_new_model(pair: Pair, base: PromptSource) -> Pair:
    """Where the agent's model changed, each side runs on the model that it would ship with."""
    case, before = pair.case, pair.before
    there = (before.scope, before.target) if isinstance(before, Case) else (base, None)
    if not (case.runs and has_new_model(case, *there)):
        return pair
    before = unpinned(before) if isinstance(before, Case) else before
    return pair._replace(case=unpinned(case), before=before)


def notes(suites: Iterable[Iterable[Pair]]) -> Iterator[Note]:
    asking = [pair for pairs in suites for pair in pairs if pair.case.target.type == "llm"]
    for was, now in sorted({*filter(None, map(_judges_apart, asking))}):
        said = f"a judge moved with the model: {was!r} graded the base, and {now!r} this change"
        yield Note("notice", said, "give each judge a `model`, so that one grades both")
    cases = (pair.case for pair in asking if is_off_its_pin(pair.case))
    for agent, model in sorted(
        {(c.subject.id.name, c.subject.settings["model"]) for c in cases if c.subject.id}
    ):
        said = f"the model of {agent!r} changed, so it is tested on {model!r}"
        yield Note("notice", f"{said}, and not on the model that its target pins")


def _judges_apart(pair: Pair) -> tuple[str, str] | None:
    case, before = pair.case, pair.before
    if not isinstance(before, Case) or before.subject.error or case.subject.error:
        return None
    was, now = (model_of(each.own_model)[1] for each in (before, case))
    follows = (check.asks_model(case) and "model" not in check.written for check in case.leaves)
    return (was, now) if was and was != now and any(follows) else None


def _on_own_model(scope: PromptSource, target: TargetSpec) -> Subject | None:
    if target.type != "llm":
        return None
    rest = Frozen((key, value) for key, value in target.settings.items() if key != "model")
    found = scope.subject(target._replace(settings=rest))
    if not (found.id and not found.id.is_file and "model" in found.settings):
        return None
    # A pin's provider stays only for a model of its family. Azure's deployments have any name.
    (provider, pinned), (_, own) = model_of(target.settings), model_of(found.settings)
    if provider == "azure" or not pinned or pinned.partition("-")[0] == own.partition("-")[0]:
        return found
    return found._replace(settings=Frozen(e for e in found.settings.items() if e[0] != "provider"))
