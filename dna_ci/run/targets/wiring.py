"""Keeps a change from choosing what a URL is asked, or what is shown of it, with a credential."""

from collections.abc import Iterable

from dna_ci.errors import Undecided
from dna_ci.model.case import Case, TargetSpec
from dna_ci.model.frozen import Frozen
from dna_ci.run.targets.parts import PARTS

_KEYS = ("body", *PARTS)
_NONE = Frozen()


def wiring_of(case: Case) -> Frozen:
    """The keys of a target that say how to talk to its app."""
    return Frozen((key, value) for key, value in case.target.settings.items() if key in _KEYS)


def rewired(target: TargetSpec, wiring: Frozen) -> TargetSpec:
    rest = {key: value for key, value in target.settings.items() if key not in _KEYS}
    return target._replace(settings=Frozen({**rest, **wiring}))


class MergedWirings:
    """Those that the trusted commit has for each type of target."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._users: dict[str, dict[Frozen, set[tuple[str, str]]]] = {}
        for case in cases:
            own = self._users.setdefault(case.target.type, {})
            own.setdefault(wiring_of(case), set()).add((case.scope.name, case.name))

    def of(self, case: Case) -> Frozen:
        """The case's own if it is merged, else the one that it had there, else the only one."""
        kind, own = case.target.type, wiring_of(case)
        merged = self._users.get(kind, {})
        if own in merged or (own == _NONE and not merged):
            return own
        had = [each for each, users in merged.items() if (case.scope.name, case.name) in users]
        if len(choices := had or [*merged]) == 1:
            return choices[0]
        raise Undecided(
            f"{kind!r} is sent a credential, and the default branch has no such target as this"
            " case's to take `body` and the paths from",
            "merge the target first, with its cases skipped",
        )
