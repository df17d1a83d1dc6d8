"""`agent publish`, `deploy` and `agent evidence`: a version goes out through its bar."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.commands import bars
from dna_ci.commands.context import Context
from dna_ci.commands.edited_code import require_merged_code
from dna_ci.commands.experiments import run_all
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.history import AgentState, Attempt, Forced, bar_of, brief_gates
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.pairing import Comparison, gates_of
from dna_ci.comparison.report import Gate, SuiteReport
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit, Invalid, Refused, Undecided
from dna_ci.files.remote import server_url, slug_on
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.ledger.store import Ledger, Unconfirmed, open_ledger
from dna_ci.model.case import PromptRef
from dna_ci.model.diagnostic import Note
from dna_ci.redaction import Redactor
from dna_ci.release import evidence
from dna_ci.release.attempts import Candidate, attempt_of, drafts_for, require_merged_bar
from dna_ci.release.permission import confirmed_askers, denial
from dna_ci.release.runs import is_later
from dna_ci.release.versions import version_in
from dna_ci.report.sentences import gate_name
from dna_ci.sources.named_scopes import one_scope
from dna_ci.sources.project import Scope, ScopeId
from dna_ci.sources.validity import require_valid

_INVALID = "so nothing was published"


class Decision(NamedTuple):
    scope: str
    agent: str
    attempt: Attempt


class Overtaken(NamedTuple):
    """An agent that a deploy leaves alone, since it was published from a later commit."""

    scope: str
    agent: str
    live_commit: str


class Release(NamedTuple):
    """What came of a publish or a deploy."""

    decisions: tuple[Decision, ...] = ()
    gates: tuple[Gate, ...] = ()
    notes: tuple[Note, ...] = ()
    stopped: str | None = None  # Why `--enforce-gates` let nothing through.
    skipped: tuple[Overtaken, ...] = ()
    reports: tuple[SuiteReport | None, ...] = ()  # How the items of each run did.

    @property
    def exit_code(self) -> Exit:
        codes = [decision.attempt.exit_code for decision in self.decisions]
        if self.stopped:
            codes.append(Exit.GATE_BREACH if bar_of(self.gates) == "missed" else Exit.UNDECIDED)
        return max(codes, default=Exit.PASS)


def publish(
    context: HistoryContext, scope: Scope, agent: str, wanted: str | None, reason: str | None
) -> Release:
    """`wanted` names a version to roll back to. A `reason` asks to force it out."""
    _prepare(context, [scope])
    # A rollback needs the agent too: deleting it would take its bar out of the way.
    if agent not in scope.all_agents():
        raise evidence.unknown_agent(scope, agent)
    # Read before the bar runs, so that a ledger out of reach costs no model call.
    last = context.ledger.latest(evidence.published_key(scope, agent))
    own = bars.working_version(context, scope, agent)
    if wanted is not None and wanted != (own and own.id):
        entry = evidence.earlier_version(context.ledger, scope, agent, wanted)
        candidate = Candidate(scope, agent, bars.stored(context, scope, agent, entry), last, True)
    else:
        candidate = Candidate(scope, agent, own or version_in(scope, agent), last)
    _refuse_secrets(candidate, context.redactor)
    forced = None if reason is None else _forced(context, candidate, reason)
    if isinstance(forced, Release):
        return forced
    runs = _run_merged(
        context, bars.bars_of(context, candidate), bars.mode_for(context, [candidate])
    )
    decision, drafts = _decide(context, candidate, runs, forced)
    reports = tuple(run.report for run in runs)
    release = Release((decision,), decision.attempt.gates, reports=reports)
    return _written(context.ledger, release, drafts)


def as_seen(
    context: HistoryContext, id: ScopeId, agent: str, version: str | None, live: str | None
) -> Scope:
    """The agent's scope, unless its version or the live one is not what a person saw.

    None leaves that one unchecked. An empty `live` means that nothing was live.
    """
    scope = context.head.scopes.get(id)
    own = scope and bars.working_version(context, scope, agent)
    if not scope or not (version is None or (own and own.id == version)):
        message = f"the files of {agent!r} changed meanwhile, so nothing was published"
        raise Invalid(message, "look at the version that they hold now, and publish that")
    if live not in (None, live_version(context, scope, agent) or ""):
        message = f"the live version of {agent!r} changed meanwhile, so nothing was published"
        raise Invalid(message, "look at the version that is live now, and decide again")
    return scope


def deploy(context: HistoryContext, enforce_gates: bool) -> Release:
    """Publishes each agent whose version is not the published one."""
    scopes = context.running_scopes
    _prepare(context, scopes)
    changed = _changed(context, scopes)
    skipped = _overtaken(context, changed, context.ledger)
    every = (each for s in scopes if enforce_gates for each in gates_of(s, context.sides, bool))
    mode = bars.mode_for(context, [each for key, each in changed.items() if key not in skipped])
    enforced = _run_merged(context, [bars.against_live(context, each) for each in every], mode)
    gates = tuple(gate for run in enforced for gate in run.gates)
    if bar_of(gates) in ("missed", "undecided"):
        unmet = ", ".join(dict.fromkeys(gate_name(gate) for gate in gates if not gate.passed))
        summary = f"deployed nothing: the gate of {unmet} was not met"
        data = {"summary": summary, "gates": encode(brief_gates(gates))}
        keys = tuple(evidence.refused_key(*each[:3], context.commit) for each in changed.values())
        keys = keys if bar_of(gates) == "missed" else ()
        refusal = Draft("refusal", context.actor, commit=context.commit, data=data, keys=keys)
        stopped = Release(gates=gates, stopped=summary, reports=tuple(e.report for e in enforced))
        return _written(context.ledger, stopped, [refusal])
    decided, reports = {}, list[SuiteReport | None]()
    for key, candidate in changed.items():
        if key not in skipped:
            # The runner has the samples of a bar that was among the enforced gates.
            runs = _run_merged(
                context, bars.bars_of(context, candidate), bars.mode_for(context, [candidate])
            )
            decided[key] = _decide(context, candidate, runs, None)
            reports += (run.report for run in runs)
    if decided:  # Another job may have published while the bars ran.
        ledger = open_ledger(context.workspace.repository, context.redactor)
        skipped |= _overtaken(context, changed, ledger)
    decisions, drafts = [], list[Draft]()
    for decision, written in (each for key, each in decided.items() if key not in skipped):
        gates += () if enforce_gates else decision.attempt.gates
        decisions.append(decision)
        drafts += written
    if drafts and enforce_gates:
        data = {**drafts[-1].data, "enforced_gates": encode(brief_gates(gates))}
        drafts[-1] = drafts[-1]._replace(data=data)
    release = Release(
        tuple(decisions), gates, skipped=tuple(skipped.values()), reports=tuple(reports)
    )
    return _written(context.ledger, release, drafts)


def evidence_of(
    context: HistoryContext, agent: str, named: str | None, *, scores: bool
) -> tuple[AgentState, list[dict[str, Any]]]:
    """An agent's versions and, with `scores`, what its bar gave for the published one."""
    scope = one_scope(context.head, named, agent)
    attempts = evidence.attempts(context.ledger.entries())
    entries = attempts[evidence.published_key(scope, agent)]
    if not entries and agent not in scope.all_agents():
        raise evidence.unknown_agent(scope, agent)
    runs = evidence.bar_runs(context.ledger, entries[-1]) if entries and scores else []
    own = bars.working_version(context, scope, agent)
    return evidence.state_of(scope, agent, attempts, own), runs


def live_version(context: HistoryContext, scope: Scope, agent: str) -> str | None:
    last = context.ledger.latest(evidence.published_key(scope, agent))
    return evidence.publication(last).attempt.version if last else None


def published_prompt(context: Context, named: str | None, ref: PromptRef) -> str:
    """An agent stays live when its files are renamed or deleted, so the ledger may yet know it."""
    ledger = open_ledger(context.workspace.repository, context.redactor)
    try:
        entry = _last_publish(context, ledger, named, ref)
    except Invalid:
        known = any(
            ref.agent in s.all_agents()
            for s in context.head.scopes.values()
            if named in (None, s.name)
        )
        found = [] if known or not ref.agent else evidence.last_publishes(ledger, named, ref.agent)
        if len(found) != 1:
            raise
        [entry] = found
    return evidence.stored_version(ledger, entry).behaviour(ref.tenant).prompt


def _last_publish(context: Context, ledger: Ledger, named: str | None, ref: PromptRef) -> Entry:
    """Looks in the scope that `prompt` uses if that knows the agent, else where publishing does."""
    try:
        scope = one_scope(context.head, named)
    except Invalid:
        scope = one_scope(context.head, named, ref.agent)
    name = ref.agent or scope.compose(ref).name
    entry = ledger.latest(evidence.published_key(scope, name))
    if entry is None and name not in scope.all_agents():
        scope = one_scope(context.head, named, name)
        entry = ledger.latest(evidence.published_key(scope, name))
    if entry is None:
        hint = f"run `dna-ci agent publish {name} --scope {scope.name}`"
        raise Invalid(f"no version of {name!r} has been published in scope {scope.name!r}", hint)
    return entry


def _prepare(context: HistoryContext, scopes: Sequence[Scope]) -> None:
    """Validates, and asks the remote for the default branch, which this clone may have stale."""
    require_valid(scopes, f"the documents have errors, {_INVALID}")
    repository, trusted = context.workspace.repository, context.commits.trusted
    if repository and repository.remote and trusted.ref:
        ref = f"refs/heads/{trusted.ref}"
        if tip := repository.objects.advertised(ref).tips.get(ref):
            latest = trusted._replace(sha=repository.objects.require(tip))
            context.commits = context.commits._replace(trusted=latest)


def _changed(context: HistoryContext, scopes: Sequence[Scope]) -> dict[str, Candidate]:
    """By `published_key`."""
    agents = [(scope, agent) for scope in scopes for agent in scope.all_agents()]
    if not agents:
        raise Invalid("nothing to deploy: no agent was found", "check --path and --scope")
    published, changed = context.published, {}
    for scope, agent in agents:
        key = evidence.published_key(scope, agent)
        last = next(reversed(published[key]), None)
        version = bars.named(context, scope, agent, version_in(scope, agent))
        if not (candidate := Candidate(scope, agent, version, last)).since:
            _refuse_secrets(candidate, context.redactor)
            changed[key] = candidate
    return changed


def _overtaken(
    context: HistoryContext, changed: Mapping[str, Candidate], ledger: Ledger
) -> dict[str, Overtaken]:
    """Finds the live versions of later commits, which a slow or restarted job must not undo."""
    repository, found = context.workspace.repository, {}
    is_tip = context.commit == context.commits.trusted.sha
    for key, (*_, live) in evidence.publishes(ledger.entries() if changed else ()).items():
        # The default branch's tip replaces what it found live, such as a branch's own publish.
        if key not in changed or (is_tip and live == changed[key].published):
            continue
        if repository and is_later(live, context.commit, repository.objects):
            found[key] = Overtaken(changed[key].scope.name, changed[key].agent, str(live.commit))
    return found


def _refuse_secrets(candidate: Candidate, redactor: Redactor) -> None:
    """Raises for a version that the ledger would keep redacted, and so serve untested."""
    if redacted(candidate.version, redactor) != candidate.version:
        said = (
            f"the prompt, model or tools of {candidate.agent!r} hold a secret of this environment"
        )
        hint = "take it out, or unset the KEY, TOKEN, SECRET or PASSWORD variable that has it"
        raise Invalid(f"{said}, {_INVALID}", hint)


def _run_merged(context: HistoryContext, gated: Sequence[Comparison], mode: Mode) -> list[Outcome]:
    require_merged_code(context, gated)
    return run_all(context, gated, mode)


def _forced(context: HistoryContext, candidate: Candidate, reason: str) -> Forced | Release:
    """Who forces, if all who ask may. Otherwise the refusal, which is recorded."""
    repository, who = context.workspace.repository, context.actor
    remote = repository.remote if repository else None
    try:
        people = confirmed_askers(
            context.forge, remote and slug_on(server_url(context.host.env), remote.url)
        )
        for person in people:
            if why := denial(person, [context.sides.trusted_form(candidate.scope)]):
                who = person.login
                raise Refused(why, "the Access document on the default branch says who may")
    except Refused as error:
        version, where = candidate.version.id, (candidate.scope.name, candidate.agent)
        attempt = Attempt(version, "not-run", f"refused to force {version}: {error.message}")
        draft = Draft("refusal", who, *where, context.commit, {**encode(attempt), "reason": reason})
        note = Note("info", "Only someone with the permission may force.", error.hint)
        return _written(
            context.ledger, Release((Decision(*where, attempt),), notes=(note,)), [draft]
        )
    return Forced(people[0].login, people[0].roles[0], reason)


def _decide(
    context: HistoryContext, candidate: Candidate, runs: Sequence[Outcome], forced: Forced | None
) -> tuple[Decision, list[Draft]]:
    require_merged_bar(context.sides.trusted_form(candidate.scope), candidate.agent, runs)
    committed, trusted = context.at(context.commit), context.commits.trusted.sha
    attempt = attempt_of(candidate, runs, forced, committed, trusted)
    signed = Draft("", forced.user if forced else context.actor, commit=context.commit)
    drafts = drafts_for(candidate, attempt, runs, signed, context.ledger, context.redactor)
    return Decision(candidate.scope.name, candidate.agent, attempt), list(drafts)


def _written(ledger: Ledger, release: Release, drafts: Sequence[Draft]) -> Release:
    """Appends every entry in one commit, so that a deploy is recorded whole or not at all."""
    try:
        if drafts:
            ledger.append(*drafts)
    except Unconfirmed:
        raise
    except Undecided as error:
        if any(draft.action == "publish" for draft in drafts):
            raise Undecided(f"nothing was published: {error.message}", error.hint) from None
        note = Note("notice", f"The refusal was not recorded: {error.message}", error.hint)
        return release._replace(notes=(*release.notes, note))
    return release
