"""The part of a suite that `--case` names."""

from collections.abc import Collection, Iterable, Sequence

from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.model.suite import Suite


def require_named(suites: Iterable[Suite], names: Sequence[str], noun: str, hint: str) -> None:
    """Raises Invalid for a name that would run nothing."""
    cases = [case for suite in suites for case in suite.cases if case.state != "removed"]
    known = {case.name for case in cases}
    running = {case.name for case in cases if case.state != "skipped"}
    for name in (name for name in names if name not in running):
        if name in known:
            raise Invalid(f"nothing to check: the case {name!r} is skipped", "take out its `skip`")
        message = f"nothing to check: no {noun} named {name!r}"
        raise Invalid(message, did_you_mean(name, known, hint))


def only(suite: Suite, names: Collection[str]) -> Suite:
    return suite._replace(cases=tuple(c for c in suite.cases if c.name in names), gates=())
