"""What a version is put through: its bar, against the live version, and for edited tenants."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from operator import ne

from dna_ci.commands.history import HistoryContext
from dna_ci.comparison import tenants
from dna_ci.comparison.outcome import Mode
from dna_ci.comparison.pairing import Comparison, gates_of
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.ledger.entry import Entry
from dna_ci.model.case import PromptSource
from dna_ci.release import evidence
from dna_ci.release.attempts import Candidate
from dna_ci.release.versions import RolledBack, Version, version_if_any
from dna_ci.sources.project import Scope


def stored(context: HistoryContext, scope: Scope, agent: str, entry: Entry) -> Version:
    """A published version. What it was stored without is taken from its commit, if that has it."""
    version = evidence.stored_version(context.ledger, entry)
    needs_more = version.tenants or (version.default and version.default.tools)
    if needs_more and not version.is_whole and (repository := context.workspace.repository):
        with suppress(DnaCiError):
            then = context.at(entry.commit and repository.objects.require(entry.commit))
            again = version_if_any(then.counterpart(scope) if then else None, agent)
            return again if again and again.outline == version.outline else version
    return version


def working_version(context: HistoryContext, scope: Scope, agent: str) -> Version | None:
    own = version_if_any(scope, agent)
    return own and named(context, scope, agent, own)


def named(context: HistoryContext, scope: Scope, agent: str, own: Version) -> Version:
    """Gives the working tree's version the id that it has among those that were published."""
    if not (own.has_details and context.workspace.repository):
        return own
    published = evidence.by_version(context.published[evidence.published_key(scope, agent)])
    attempts = ((evidence.publication(entry).attempt, entry) for entry in published.values())
    id = own.id
    alike = {a.version: entry for a, entry in attempts if (a.outline or a.version) == id}
    return own.among([stored(context, scope, agent, entry) for entry in alike.values()])


def bars_of(context: HistoryContext, candidate: Candidate) -> list[Comparison]:
    scope, agent, version, live, rollback = candidate
    bars = gates_of(scope, context.sides, lambda suite: suite.is_bar_of(agent))
    if rollback:
        earlier = RolledBack(scope, agent, version)
        bars = [Comparison.alone(scope, bar.suite.aimed(earlier), bar.merged) for bar in bars]
    found = [against_live(context, bar) for bar in bars]
    if not (live and found):
        return found
    return [*found, *_for_tenants(context, bars[0], version, stored(context, scope, agent, live))]


def against_live(context: HistoryContext, gated: Comparison) -> Comparison:
    """Gives an experiment the live version of its agent as its base."""
    scope, suite, ledger = gated.scope, gated.suite, context.ledger
    if not (suite.agent and (live := ledger.latest(evidence.published_key(scope, suite.agent)))):
        before = _predecessor(context, gated)
        return gated.on_new_model(before) if before else gated
    if not context.runner.can_replay(suite.target):
        return gated.against_record(evidence.item_results(ledger, live, suite.name))
    base = RolledBack(scope, suite.agent, stored(context, scope, suite.agent, live))
    with suppress(Invalid):  # That version may lack the target's tenant.
        return gated.against(base).on_new_model(base)
    return gated


def _predecessor(context: HistoryContext, gated: Comparison) -> PromptSource | None:
    """For an agent that was never published: one that this bar let out, else the merged one."""
    scope, suite = gated.scope, gated.suite
    for entry in reversed(context.ledger.entries() if "model" in suite.target.settings else ()):
        runs = evidence.publication(entry).attempt.trials if entry.action == "publish" else ()
        is_ours = any(suite.name == r.experiment or suite.dataset_name == r.dataset for r in runs)
        is_gone = entry.scope == scope.name and entry.agent not in scope.all_agents()
        if suite.agent and is_ours and is_gone:
            version = evidence.stored_version(context.ledger, entry)
            if version.default:
                return RolledBack(scope, suite.agent, version)
    trusted = context.sides.merged(scope)
    return trusted if trusted and not trusted.fatal() else None


def mode_for(context: HistoryContext, candidates: Sequence[Candidate]) -> Mode:
    """Trying again must not be a way to get lucky, so it samples to the cap."""
    keys = (evidence.refused_key(*each[:3], context.commit) for each in candidates)
    return Mode("gate", fresh=True, thorough=any(map(context.ledger.latest, keys)))


def _for_tenants(
    context: HistoryContext, bar: Comparison, version: Version, live: Version
) -> Iterator[Comparison]:
    if not (bar.suite.agent and live.default and tenants.follows_tenants(bar.suite.common)):
        return
    base, trusted = RolledBack(bar.scope, bar.suite.agent, live), context.sides.merged(bar.scope)
    known = {each.tenant for each in live.tenants}

    for name in bar.scope.tenants():
        is_edited = partial(ne, version.overlay(name), live.overlay(name))
        tenant = tenants.Tenant(name, name not in known, is_edited)
        if not tenants.is_exempt_at_once(
            bar, name, name not in (trusted.tenants() if trusted else known)
        ):
            yield from tenants.for_tenant(bar, bar.pairs, tenant, base, None, context.runner)
