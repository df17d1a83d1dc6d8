"""What the ledger knows of an agent: which versions were published, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from dna_ci.comparison.baselines import PastResults
from dna_ci.comparison.history import AgentState, Attempt, BarScores, ItemScore, Publication
from dna_ci.errors import Invalid
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.store import Ledger
from dna_ci.ledger.typed import logged, typed
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.model.recorded import PASS_RATE, Recorded
from dna_ci.model.sample import Status
from dna_ci.release.versions import Version
from dna_ci.sources.project import Scope

_SHORTEST_PREFIX = 4
_MOST_SAMPLES = 100


def published_key(scope: Scope, agent: str) -> str:
    """The key of an agent's publishes. With the folder in it, a copy of a scope has its own."""
    return f"live {scope.folder}/{scope.name} {agent}"


def bar_key(scope: Scope, agent: str) -> str:
    """The key of every attempt to publish an agent in which its bar had a say."""
    return f"bar {scope.folder}/{scope.name} {agent}"


def refused_key(scope: Scope, agent: str, version: Version, commit: str | None) -> str:
    return f"refused {scope.folder}/{scope.name} {agent} {version.id} {commit}"


def unknown_agent(scope: Scope, agent: str) -> Invalid:
    hint = did_you_mean(agent, scope.all_agents(), "check the name, and --scope")
    return Invalid(f"no agent named {agent!r} in scope {scope.name!r}", hint)


def earlier_version(ledger: Ledger, scope: Scope, agent: str, wanted: str) -> Entry:
    """The last publish of a version, by its id or the start of it."""
    entries = publishes(ledger.entries())[published_key(scope, agent)]
    known = by_version(entries)
    matches = [id for id in known if len(wanted) >= _SHORTEST_PREFIX and id.startswith(wanted)]
    if len(matches) != 1:
        hint = f"`dna-ci agent evidence {agent}` lists the versions"
        raise Invalid(f"{wanted!r} does not name one published version of {agent!r}", hint)
    return known[matches[0]]


def by_version(published: Iterable[Entry]) -> dict[str, Entry]:
    """The last publish of each version, which spares decoding all the others."""
    return {str(entry.data.get("version")): entry for entry in published}


def stored_version(ledger: Ledger, entry: Entry) -> Version:
    return typed(Version, entry, ledger.attachment(entry, "version"))


def publishes(entries: Iterable[Entry]) -> defaultdict[str, list[Entry]]:
    """By `published_key`, oldest first."""
    found = defaultdict[str, list[Entry]](list)
    for entry in entries:
        for key in entry.keys if entry.action == "publish" else ():
            found[key].append(entry)
    return found


def last_publishes(ledger: Ledger, scope: str | None, agent: str) -> list[Entry]:
    """An agent's last publish in each scope of this name or, with None, of any name."""
    end = f"/{scope} {agent}" if scope else f" {agent}"
    found = publishes(ledger.entries()).items()
    return [own[-1] for key, own in found if key.startswith("live ") and key.endswith(end)]


def publication(entry: Entry) -> Publication:
    return Publication(logged(entry), typed(Attempt, entry))


def attempts(entries: Iterable[Entry]) -> defaultdict[str, list[Entry]]:
    """Publishes by `published_key` and refusals by `bar_key`, oldest first."""
    found = defaultdict[str, list[Entry]](list)
    for entry in entries:
        if start := {"publish": "live ", "refusal": "bar "}.get(entry.action):
            for key in (each for each in entry.keys if each.startswith(start)):
                found[key].append(entry)
    return found


def state_of(
    scope: Scope,
    agent: str,
    attempts: Mapping[str, Sequence[Entry]],
    own: Version | None,
    most: int | None = None,
) -> AgentState:
    """`own` is the working tree's version. It reads the newest `most` publishes, and refusals."""
    published = attempts.get(published_key(scope, agent), ())
    newest_first = tuple(map(publication, islice(reversed(published), most)))
    newest, working = next(iter(newest_first), None), own.id if own else None
    versions = working, newest and newest.attempt.version
    refused = reversed(attempts.get(bar_key(scope, agent), ()))
    refusals = islice((each for each in refused if each.data.get("version") in versions), most)
    earlier = newest_first[1:]
    return AgentState(scope.name, agent, newest, working, earlier, (*map(publication, refusals),))


def item_results(ledger: Ledger, entry: Entry, experiment: str) -> PastResults | None:
    """How often each item passed when a version was published."""
    for position, run in enumerate(publication(entry).attempt.trials):
        if run.experiment == experiment:
            scores = typed(BarScores, entry, ledger.attachment(entry, f"scores {position}"))
            return {
                i.name: _recorded(i, scores.repeat) for i in scores.items if i.status != "error"
            }
    return None


def _recorded(item: ItemScore, repeat: int) -> Recorded:
    total = min(item.total or repeat, _MOST_SAMPLES)
    values = tuple(float(number < item.passed) for number in range(total))
    status: Status = "passed" if 2 * item.passed > total else "failed"
    return Recorded(status, values=((PASS_RATE, values),), leaks=item.leaks)


def bar_runs(ledger: Ledger, entry: Entry) -> list[dict[str, Any]]:
    """Each experiment's scores in a publish, with the exact items that it ran."""
    return [
        {
            "experiment": run.experiment,
            "defined_by": run.defined_by,
            "model": run.model,
            "tenant": run.tenant,
            "dataset": {
                "name": run.dataset,
                "hash": run.dataset_hash,
                "items": ledger.attachment(entry, f"dataset {position}"),
            },
            "scores": ledger.attachment(entry, f"scores {position}"),
        }
        for position, run in enumerate(publication(entry).attempt.trials)
    ]
