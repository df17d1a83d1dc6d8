"""What a run of an experiment rests on, as hashes, so that a later day can tell what changed."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from dna_ci.checks.llm_judge import Judged
from dna_ci.model.case import BUILT_IN_TARGETS, Case, Check
from dna_ci.model.digests import sha256
from dna_ci.model.frozen import Frozen, ordered
from dna_ci.model.settings import model_of
from dna_ci.model.suite import Suite

_LENGTH = 24


class Basis(NamedTuple):
    """All that decides an experiment's scores. Its gates and its `repeat` are no part of it."""

    model: str  # As `provider:id`, or the type of a target that has none.
    agent: str
    evaluators: str
    items: str
    whole: str

    def changes_in(self, now: "Basis") -> Iterator[str]:
        """The parts that differ, in words."""
        parts = zip(("the agent", "the evaluators", "the items"), self[1:4], now[1:4], strict=True)
        differing = [name for name, before, after in parts if before != after]
        # A suite file's `messages` show only in the items that they were filled into.
        yield from differing or ["the agent"] * (self.whole != now.whole)


class Hashes:
    """Hashes the parts of items. Ten thousand of them share one prompt, and a few evaluators."""

    def __init__(self) -> None:
        self._of_subject = cache(_hash)
        self._of_check = cache(lambda check, judges: _hash((check.identity, judges)))

    def reply(self, case: Case) -> str:
        """All that decides an item's scores, apart from its checks."""
        kind = case.target.type
        read_by_app = () if kind in BUILT_IN_TARGETS else (case.target, _untagged(case))
        user = case.own_model if case.scenario.simulated_user else None
        return _hash((kind, self._of_subject(_subject(case)), case.scenario, user, read_by_app))

    def checks(self, case: Case) -> tuple[str, ...]:
        """Each with the model that judges it, which it need not name itself."""
        return tuple(self._of_check(check, _judges(case, check)) for check in case.checks)


def basis_of(suite: Suite) -> Basis:
    hashes, common = Hashes(), suite.common
    items, whole = [], []
    for case in suite.cases:
        own = [(c.label, c) for c in case.checks if c.at and c.at[0] != "evaluators"]
        items.append(repr((case.name, case.asked, case.critical, own)))
        whole.append(repr((case.name, hashes.reply(case), hashes.checks(case))))
    return Basis(
        model_name(common),
        _hash((_subject(common), common.scenario)),
        _hash(([check.label for check in common.checks], hashes.checks(common))),
        _hash(sorted(items)),
        _hash(sorted(whole)),
    )


def guards_of(suite: Suite) -> str:
    """The hash of which items may block alone: by being critical, or by a leak."""
    guarded = (c for c in suite.cases if c.critical or any(e.type == "safety" for e in c.leaves))
    return _hash(sorted((case.name, case.critical, repr(case.checks)) for case in guarded))


def model_name(case: Case) -> str:
    is_model = case.target.type == "llm"
    return ":".join(model_of(case.subject.settings)) if is_model else case.target.type


def _untagged(case: Case) -> Frozen:
    """Tags decide no result, though an app is sent them."""
    return Frozen((key, value) for key, value in case.written.items() if key != "tags")


def _subject(case: Case) -> tuple[object, ...]:
    """A model is the same however its name is spelled, and the order of settings means nothing."""
    subject = case.subject
    return subject._replace(settings=_spelled(subject.settings))[1:-2]


@lru_cache(maxsize=16)
def _spelled(settings: Frozen) -> Frozen:
    provider, model = model_of(settings)
    return Frozen(ordered({**settings, "provider": provider, "model": model}))


def _judges(case: Case, check: Check) -> tuple[tuple[str, str], ...]:
    asking = (each for each in check.leaves if isinstance(each, Judged) and each.asks_model(case))
    return tuple(model_of(each.judge(case)) for each in asking)


def _hash(value: object) -> str:
    return sha256(repr(value).encode())[:_LENGTH]
