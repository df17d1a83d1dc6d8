"""Finds the scope that a person means, for a command that works in only one."""

from collections.abc import Sequence

from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.sources.project import Project, Scope
from dna_ci.wording import listed


def one_scope(project: Project, name: str | None, agent: str | None = None) -> Scope:
    """The scope with this name or agent, else the default one."""
    source = project.sources[0]
    try:
        first = project.at(source.choose(project, name, agent))
    except Invalid:
        other, firsts = other_scope(project, name, agent), map(project.at, source.find(project))
        if other is None and not source.find(project) and (rest := other_scopes(project)):
            raise _unknown(rest, name, agent) from None
        if other is None or any(_is_meant(scope, name, agent) for scope in firsts):
            raise
        return other
    is_there = project.tree.kind(first.path) is not None
    other = other_scope(project, name, agent) if agent or not is_there else None
    if other and agent and is_there and agent in first.all_agents():
        raise several("agent", agent, [first, other])
    return other or first


def other_scopes(project: Project) -> list[Scope]:
    """The scopes of every source but the first."""
    return [project.load(each, id) for each in project.sources[1:] for id in each.find(project)]


def other_scope(project: Project, name: str | None, agent: str | None = None) -> Scope | None:
    """The scope of a later source with this name and agent. With neither, the first of them."""
    having = [scope for scope in other_scopes(project) if _is_meant(scope, name, agent)]
    if having[1:] and (wanted := agent or name):
        raise several("agent" if agent else "name", wanted, having)
    return next(iter(having), None)


def several(noun: str, name: str, scopes: Sequence[Scope]) -> Invalid:
    message = f"several scopes have the {noun} {name!r}: {', '.join(each.path for each in scopes)}"
    return Invalid(message, "choose with --scope or --path")


def _unknown(scopes: Sequence[Scope], name: str | None, agent: str | None) -> Invalid:
    if name and (named := [scope for scope in scopes if scope.name == name]):
        scopes, name = named, None
    known = [each for scope in scopes for each in ([scope.name] if name else scope.all_agents())]
    hint = did_you_mean(wanted := name or agent or "", known, f"use one of: {listed(known, 10)}")
    return Invalid(f"no {'scope' if name else 'agent'} named {wanted!r}", hint)


def _is_meant(scope: Scope, name: str | None, agent: str | None) -> bool:
    return name in (None, scope.name) and (agent is None or agent in scope.all_agents())
