"""What the ledger knows of an agent: the live version, the earlier ones, and why each went live."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dna_ci.compare.history import AgentState, Attempt, Publication
from dna_ci.errors import Invalid
from dna_ci.ledger.entry import Entry
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.pipeline.audited.history import logged, typed
from dna_ci.pipeline.audited.versions import Version, agent_names, version_id_in
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.folders import search_order
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.base import LIBRARY

_SHORTEST_PREFIX = 4


def live_key(view: ScopeView, agent: str) -> str:
    """The folder is part of it, so that a copy of a scope cannot publish in the original's name."""
    return f"live {view.base_dir}/{view.name} {agent}"


def scope_of(context: Context, agent: str, scope: str | None) -> ScopeView:
    """The scope that has the agent, among those of the given name if there is one."""
    named, head = context.named_scope(scope), context.head
    for folders in search_order(context.workspace):
        views = (head.view(at, name) for at in folders for name in head.base(at).scope_names)
        chosen = (v for v in views if (v.name == named if named else v.name != LIBRARY))
        having = [view for view in chosen if agent in agent_names(view)]
        if len(having) > 1:
            places = ", ".join(f"{view.base_dir}/{view.name}" for view in having)
            option = "--scope" if len({view.name for view in having}) > 1 else "--path"
            message = f"several scopes have an agent named {agent!r}: {places}"
            raise Invalid(message, f"choose one with {option}")
        if having:
            return having[0]
    return context.view(scope)


def unknown_agent(view: ScopeView, agent: str) -> Invalid:
    hint = did_you_mean(agent, agent_names(view), "check the name, and --scope")
    return Invalid(f"no agent named {agent!r} in scope {view.name!r}", hint)


def live_prompt(context: Context, scope: str | None, agent: str | None, tenant: str | None) -> str:
    """In the scope that `prompt` uses if that knows the agent, else where `agent publish` looks."""
    try:
        view = context.view(scope)
    except Invalid:
        if agent is None:
            raise
        view = scope_of(context, agent, scope)
    name = agent or view.prompt(None, tenant).name
    entry = context.ledger.latest(live_key(view, name))
    if entry is None and name not in agent_names(view):
        view = scope_of(context, name, scope)
        entry = context.ledger.latest(live_key(view, name))
    if entry is None:
        hint = f"run `dna-ci agent publish {name} --scope {view.name}`"
        raise Invalid(f"no version of {name!r} has been published in scope {view.name!r}", hint)
    return _stored(context, entry).behaviour(tenant).prompt


def earlier_version(context: Context, view: ScopeView, agent: str, wanted: str) -> Version:
    """A version that was published, by its id or the start of it."""
    entries = publishes(context.ledger.entries())[live_key(view, agent)]
    known = {publication(entry).attempt.version: entry for entry in entries}
    matches = [id for id in known if len(wanted) >= _SHORTEST_PREFIX and id.startswith(wanted)]
    if len(matches) != 1:
        hint = f"`dna-ci agent evidence {agent}` lists the versions"
        raise Invalid(f"{wanted!r} does not name one published version of {agent!r}", hint)
    return _stored(context, known[matches[0]])


def publishes(entries: Iterable[Entry]) -> defaultdict[str, list[Entry]]:
    """By `live_key`, oldest first."""
    found = defaultdict[str, list[Entry]](list)
    for entry in entries:
        for key in entry.keys if entry.action == "publish" else ():
            found[key].append(entry)
    return found


def publication(entry: Entry) -> Publication:
    return Publication(logged(entry), typed(Attempt, entry, entry.data))


def state_of(view: ScopeView, agent: str, published: list[Entry]) -> AgentState:
    newest_first = tuple(map(publication, reversed(published)))
    live, working = next(iter(newest_first), None), version_id_in(view, agent)
    return AgentState(view.name, agent, live, working, newest_first[1:])


def trials(context: Context, entry: Entry) -> list[dict[str, Any]]:
    """Each experiment's scores, with the exact items that it ran."""
    return [
        {
            "experiment": trial.experiment,
            "defined_by": trial.defined_by,
            "dataset": {
                "name": trial.dataset,
                "hash": trial.dataset_hash,
                "items": context.ledger.attachment(entry, f"dataset {position}"),
            },
            "scores": context.ledger.attachment(entry, f"scores {position}"),
        }
        for position, trial in enumerate(publication(entry).attempt.trials)
    ]


def _stored(context: Context, entry: Entry) -> Version:
    return typed(Version, entry, context.ledger.attachment(entry, "version"))
