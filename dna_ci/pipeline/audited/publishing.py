"""`agent publish` and `deploy`: a version goes live through its bar, or by a recorded override."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dna_ci.compare.history import Attempt, Forced, bar_of
from dna_ci.compare.report import Gate
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit, Invalid, Refused, Undecided
from dna_ci.ledger.entry import Draft
from dna_ci.ledger.store import Unconfirmed
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.pipeline.audited import evidence
from dna_ci.pipeline.audited.attempts import Candidate, drafts_for, judged
from dna_ci.pipeline.audited.history import actor, brief_gates, head_commit
from dna_ci.pipeline.audited.permission import confirmed_askers, denial, trusted_scope
from dna_ci.pipeline.audited.versions import AtVersion, agent_names, version_id_in, version_in
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import diagnose_all, runs_suites
from dna_ci.pipeline.experiments.definitions import definitions
from dna_ci.pipeline.gates.losses import lost_gates
from dna_ci.pipeline.gates.run import run_gates
from dna_ci.pipeline.view import ScopeView
from dna_ci.report.sentences import gate_name
from dna_ci.sources.dna.experiments import Experiment
from dna_ci.verdict.experiment_run import ExperimentRun


class BrokenDocuments(Invalid):
    def __init__(self, errors: Sequence[Diagnostic]) -> None:
        super().__init__("the documents have errors, so nothing was published")
        self.errors = errors


@dataclass(frozen=True, slots=True)
class Decision:
    scope: str
    agent: str
    attempt: Attempt


@dataclass(frozen=True, slots=True)
class Outcome:
    decisions: tuple[Decision, ...] = ()
    gates: tuple[Gate, ...] = ()
    notes: list[Note] = field(default_factory=list)
    stopped: str | None = None  # Why `--enforce-gates` let nothing through.

    @property
    def exit_code(self) -> Exit:
        codes = [decision.attempt.exit_code for decision in self.decisions]
        if self.stopped:
            codes.append(Exit.GATE_BREACH if bar_of(self.gates) == "missed" else Exit.UNDECIDED)
        return max(codes, default=Exit.PASS)


def publish(
    context: Context, view: ScopeView, agent: str, wanted: str | None, reason: str | None
) -> Outcome:
    """A `reason` asks to publish whatever the bar says."""
    _require_valid([view])
    _refresh_trusted(context)
    candidate, who, forced = _candidate(context, view, agent, wanted), actor(context), None
    if reason is not None:
        try:
            people = confirmed_askers(context)
            for person in people:
                if why := denial(person, [trusted_scope(context, view)]):
                    who = person.login
                    raise Refused(why, "the Access document on the default branch says who may")
            who, forced = people[0].login, Forced(people[0].login, people[0].roles[0], reason)
        except Refused as error:
            return _refuse_force(context, candidate, who, reason, error)
    tested = AtVersion(view, agent, candidate.version) if candidate.rollback else view
    runs = run_gates(context, tested, agent=agent, bar_only=True, fresh=True)
    _require_merged_bar(context, candidate, runs)
    attempt = judged(context, candidate, runs, forced)
    outcome = Outcome((Decision(view.name, agent, attempt),), attempt.gates)
    return _written(context, outcome, list(drafts_for(context, candidate, attempt, runs, who)))


def deploy(context: Context, enforce_gates: bool) -> Outcome:
    views = [view for view in context.head.select(context.settings.scopes) if runs_suites(view)]
    _require_valid(views)
    _refresh_trusted(context)
    changed = list(_changed(context, views))
    done = {view: run_gates(context, view, fresh=True) for view in views if enforce_gates}
    gates = _gates([run for runs in done.values() for run in runs])
    if bar_of(gates) in ("missed", "undecided"):
        return _stop(context, gates)
    decisions, drafts = [], list[Draft]()
    for candidate in changed:
        view, agent = candidate.view, candidate.agent
        if enforce_gates:
            runs = [run for run in done[view] if _is_bar(run.experiment, agent)]
        else:
            runs = run_gates(context, view, agent=agent, bar_only=True, fresh=True)
            gates += _gates(runs)
        _require_merged_bar(context, candidate, runs)
        attempt = judged(context, candidate, runs, None)
        decisions.append(Decision(view.name, agent, attempt))
        drafts += drafts_for(context, candidate, attempt, runs, actor(context))
    if drafts and enforce_gates:
        enforced = {**drafts[-1].data, "enforced_gates": encode(brief_gates(gates))}
        drafts[-1] = drafts[-1]._replace(data=enforced)
    return _written(context, Outcome(tuple(decisions), gates), drafts)


def _require_valid(views: Sequence[ScopeView]) -> None:
    if errors := [found for found in diagnose_all(views) if found.severity == "error"]:
        raise BrokenDocuments(errors)


def _refresh_trusted(context: Context) -> None:
    """A clone that has not fetched lately would apply a bar and permissions that are gone."""
    repository, trusted = context.workspace.repository, context.commits.trusted
    if repository and repository.remote and trusted.ref:
        ref = f"refs/heads/{trusted.ref}"
        if tip := repository.objects.advertised(ref).tips.get(ref):
            latest = trusted._replace(sha=repository.objects.require(tip))
            context.commits = context.commits._replace(trusted=latest)


def _candidate(context: Context, view: ScopeView, agent: str, wanted: str | None) -> Candidate:
    # A rollback needs the agent too: deleting it would take its bar out of the way.
    if agent not in agent_names(view):
        raise evidence.unknown_agent(view, agent)
    # Read before the bar runs, so that a ledger out of reach costs no model call.
    live = context.ledger.latest(evidence.live_key(view, agent))
    if wanted is not None and wanted != version_id_in(view, agent):
        version = evidence.earlier_version(context, view, agent, wanted)
        return _free_of_secrets(context, Candidate(view, agent, version, live, rollback=True))
    return _free_of_secrets(context, Candidate(view, agent, version_in(view, agent), live))


def _free_of_secrets(context: Context, candidate: Candidate) -> Candidate:
    """The ledger would keep a redacted copy, and serve a prompt that nobody tested."""
    agent, version = candidate.agent, candidate.version
    if redacted(version, context.redactor) != version:
        message = f"the prompt, model or tools of {agent!r} hold a secret of this environment"
        hint = "take it out, or unset the KEY, TOKEN, SECRET or PASSWORD variable that has it"
        raise Invalid(f"{message}, so nothing was published", hint)
    return candidate


def _require_merged_bar(
    context: Context, candidate: Candidate, runs: Sequence[ExperimentRun]
) -> None:
    """Whatever kept the default branch's bar from running, the agent is not one with no bar."""
    merged, agent = trusted_scope(context, candidate.view), candidate.agent
    if merged is None or any(run.defined_by == "trusted" for run in runs):
        return
    bars = [each for each in definitions(merged) if _is_bar(each.experiment, agent)]
    if any(not bar.errors for bar in bars):
        message = f"the default branch's quality bar of {agent!r} finds no such agent to test"
        raise Invalid(message, "keep the agent where the bar looks for it, or merge the move first")
    errors = [bar.errors[0] for bar in bars]
    errors += [lost.error for lost in lost_gates(merged) if lost.concerns(agent)]
    if errors and not runs:
        place = f"{errors[0].path}:{errors[0].line}"
        message = f"a gate that may be the bar of {agent!r} is broken on the default branch"
        raise Invalid(f"{message} ({place})", "mend it there first")


def _changed(context: Context, views: Sequence[ScopeView]) -> Iterator[Candidate]:
    agents = [(view, agent) for view in views for agent in agent_names(view)]
    if not agents:
        raise Invalid("nothing to deploy: no agent was found", "check --path and --scope")
    published = evidence.publishes(context.ledger.entries())
    for view, agent in agents:
        live = next(reversed(published[evidence.live_key(view, agent)]), None)
        candidate = Candidate(view, agent, version_in(view, agent), live)
        if not candidate.live_since:
            yield _free_of_secrets(context, candidate)


def _refuse_force(
    context: Context, candidate: Candidate, who: str, reason: str, error: Refused
) -> Outcome:
    version = candidate.version.id
    attempt = Attempt(version, "not-run", f"refused to force {version}: {error.message}")
    where = (candidate.view.name, candidate.agent, head_commit(context))
    draft = Draft("refusal", who, *where, {**encode(attempt), "reason": reason})
    outcome = Outcome((Decision(candidate.view.name, candidate.agent, attempt),))
    outcome.notes.append(Note("info", "Only someone with the permission may force.", error.hint))
    return _written(context, outcome, [draft])


def _stop(context: Context, gates: tuple[Gate, ...]) -> Outcome:
    unmet = ", ".join(dict.fromkeys(gate_name(gate) for gate in gates if not gate.passed))
    summary = f"deployed nothing: the gate of {unmet} was not met"
    data = {"summary": summary, "gates": encode(brief_gates(gates))}
    draft = Draft("refusal", actor(context), commit=head_commit(context), data=data)
    return _written(context, Outcome(gates=gates, stopped=summary), [draft])


def _written(context: Context, outcome: Outcome, drafts: Sequence[Draft]) -> Outcome:
    """One commit holds every entry, so a deploy is recorded whole or not at all."""
    try:
        if drafts:
            context.ledger.append(*drafts)
    except Unconfirmed:
        raise
    except Undecided as error:
        if any(draft.action == "publish" for draft in drafts):
            raise Undecided(f"nothing was published: {error.message}", error.hint) from None
        message = f"The refusal was not recorded: {error.message}"
        outcome.notes.append(Note("notice", message, error.hint))
    return outcome


def _gates(runs: Sequence[ExperimentRun]) -> tuple[Gate, ...]:
    return tuple(gate for run in runs for gate in run.gates)


def _is_bar(experiment: Experiment, agent: str) -> bool:
    return experiment.quality_bar and experiment.agent == agent
