"""Cases that a change removed, skipped or made easier."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from dna_ci.compare.report import Weakened
from dna_ci.evals.cases import Entry
from dna_ci.evals.values import Check

# Takes the base's entry and the change's, if there is one, and says how the base's would fail now.
WouldFail = Callable[[Entry, Entry | None], str | None]
CRITERIA = ("input", "expected", "expected_facts", "context")


def same_target(one: Entry, other: Entry) -> bool:
    """Whether or not they spell out the default type."""
    return {"type": "prompt", **one.target} == {"type": "prompt", **other.target}


def by_name(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Each case, once for each target that its suites give it."""
    grouped: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if not any(same_target(known, entry) for known in grouped[entry.name]):
            grouped[entry.name].append(entry)
    return dict(grouped)


def renames(
    before: Mapping[str, Sequence[Entry]], now: Mapping[str, Sequence[Entry]]
) -> dict[str, str]:
    """From old names to new: a case that vanished, and a new one that holds all its checks."""
    arrivals: dict[str, dict[str, Entry]] = defaultdict(dict)
    for name, (entry, *_) in now.items():
        if entry.runs and name not in before:
            for check in entry.spec["checks"]:
                arrivals[_key(check)][name] = entry
    found: dict[str, str] = {}
    for name, (old, *_) in before.items():
        if arrivals and old.runs and name not in now:
            pools = (arrivals[_key(check)] for check in old.spec["checks"])
            twin = next((new for new in min(pools, key=len).values() if _covers(new, old)), None)
            if twin:
                found[name] = twin.name
                for check in twin.spec["checks"]:
                    arrivals[_key(check)].pop(twin.name, None)
    return found


def weakened(
    scope: str,
    before: Mapping[str, Sequence[Entry]],
    now: Mapping[str, Sequence[Entry]],
    passes: Callable[[Entry], bool],
    would_fail: WouldFail,
) -> Iterator[Weakened]:
    """`now` holds a renamed case under its old name."""
    for name, entries in before.items():
        olds = [entry for entry in entries if entry.runs]
        news = [entry for entry in now.get(name, ()) if entry.document]
        # An invalid case has its diagnostic, and is neither gone nor passing.
        if not olds or any(entry.invalid for entry in now.get(name, ())):
            continue
        assert olds[0].document
        document = news[0].document if news and news[0].document else olds[0].document
        if not news:
            yield Weakened(scope, name, "removed", would_fail(olds[0], None), path=document.path)
        elif news[0].skipped:
            line = document.line("spec", "skip")
            detail = would_fail(olds[0], None)
            yield Weakened(scope, name, "skipped", detail, path=document.path, line=line)
        elif detail := _relaxed(olds, news, passes, would_fail):
            line = document.line("spec", "checks")
            yield Weakened(scope, name, "relaxed", detail, path=document.path, line=line)


def _relaxed(
    olds: Sequence[Entry],
    news: Sequence[Entry],
    passes: Callable[[Entry], bool],
    would_fail: WouldFail,
) -> str | None:
    for old in olds:
        new = next((entry for entry in news if same_target(entry, old)), news[0])
        if not _covers(new, old) and passes(new) and (detail := would_fail(old, new)):
            return detail
    return None


def _covers(new: Entry, old: Entry) -> bool:
    """Whether the new version asks the same thing and holds the answer to at least as much."""
    if not same_target(new, old):
        return False
    if new.spec is old.spec:
        return True
    same_question = all(new.spec.get(key) == old.spec.get(key) for key in CRITERIA)
    return same_question and {*map(_key, old.spec["checks"])} <= {*map(_key, new.spec["checks"])}


def _key(check: Check) -> str:
    return repr(sorted({"case_sensitive": True, **check}.items()))
