"""One version against its bar, and the entries that record what came of it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dna_ci.comparison.history import Attempt, Bar, BarRun, Forced, bar_of, brief_gates
from dna_ci.comparison.outcome import Outcome
from dna_ci.datasets.items import content_hash
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Invalid
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.ledger.store import Ledger
from dna_ci.ledger.typed import typed
from dna_ci.redaction import Redactor
from dna_ci.release.evidence import bar_key, publication, published_key, refused_key
from dna_ci.release.versions import Version, version_if_any
from dna_ci.report.scores import scores_json
from dna_ci.report.sentences import unanswered_items
from dna_ci.sources.project import Project, Scope
from dna_ci.wording import count

_STANDING: dict[Bar, str] = {
    "passed": "it passed its quality bar",
    "missed": "it missed its quality bar",
    "undecided": "its quality bar was undecided",
    "none": "the agent has no quality bar",
}


class Candidate(NamedTuple):
    scope: Scope
    agent: str
    version: Version
    published: Entry | None  # The agent's last publish.
    rollback: bool = False

    @property
    def since(self) -> str | None:
        """When this very version was published, if it is the current one."""
        now = self.published and publication(self.published)
        return now.since if now and now.attempt.version == self.version.id else None


def require_merged_bar(merged: Scope | None, agent: str, runs: Sequence[Outcome]) -> None:
    """Raises if the default branch has a bar that did not run, since that is not having none."""
    if merged is None or any(run.comparison.merged for run in runs):
        return
    bars = [suite for suite in merged.experiments.values() if suite.is_bar_of(agent)]
    if any(not bar.errors for bar in bars):
        message = f"the default branch's quality bar of {agent!r} finds no such agent to test"
        raise Invalid(message, "keep the agent where the bar looks for it, or merge the move first")
    errors = [bar.errors[0] for bar in bars]
    errors += [error for error, agents in merged.lost_gates() if agent in agents or not agents]
    if errors and not runs:
        message = f"a gate that may be the bar of {agent!r} is broken on the default branch"
        raise Invalid(f"{message} ({errors[0].path}:{errors[0].line})", "mend it there first")


def attempt_of(
    candidate: Candidate,
    runs: Sequence[Outcome],
    forced: Forced | None,
    committed: Project | None,
    trusted_commit: str | None,
) -> Attempt:
    gates = tuple(gate for run in runs for gate in run.gates)
    scope, agent, version, _, rollback = candidate
    at_head = version_if_any(committed.counterpart(scope) if committed else None, agent)
    uncommitted = not rollback and (not at_head or at_head[:2] != version[:2])
    tested = {run.comparison.suite.target.ref.tenant for run in runs}
    attempt = Attempt(
        version.id,
        bar_of(gates),
        "",
        tuple(map(_bar_run, runs)),
        gates,
        forced,
        trusted_commit,
        rollback,
        uncommitted,
        candidate.since,
        version._replace(edition="").id if version.edition else None,
        tuple(own.tenant for own in version.tenants if runs and own.tenant not in tested),
    )
    verb = "refused" if attempt.exit_code else "rolled back to" if rollback else "published"
    how = " by force" if forced else ""
    lost = sum(unanswered_items(gates).values())
    gap = f", with no answer for {count(lost, 'item')}" if lost else ""
    return attempt._replace(summary=f"{verb} {version.id}{how}: {_STANDING[attempt.bar]}{gap}")


def drafts_for(
    candidate: Candidate,
    attempt: Attempt,
    runs: Sequence[Outcome],
    signed: Draft,
    ledger: Ledger,
    redact: Redactor,
) -> Iterator[Draft]:
    """`signed` says who is acting, and at which commit."""
    scope, agent = candidate.scope, candidate.agent
    key, about = bar_key(scope, agent), signed._replace(scope=scope.name, agent=agent)
    last, kept = ledger.latest(key), {run.experiment for run in attempt.trials}
    before = {run.experiment for run in typed(Attempt, last).trials} if last else set()
    for name in sorted(before - kept - {*map(redact, kept)}):
        data = {"experiment": name, "summary": f"{name} is no longer the agent's quality bar"}
        yield about._replace(action="bar-removed", data=data)
    if forced := attempt.override:
        summary = f"forced {attempt.version} as {forced.role}: {forced.reason}"
        data = {**encode(forced), "version": attempt.version, "summary": summary}
        yield about._replace(action="override", data=data)
    attached: dict[str, Any] = {}
    for position, run in enumerate(runs):
        attached[f"dataset {position}"] = run.dataset.content()
        attached[f"scores {position}"] = scores_json(run)
    about = about._replace(data=encode(attempt._replace(gates=brief_gates(attempt.gates))))
    if attempt.exit_code:
        missed = [refused_key(*candidate[:3], signed.commit)] if attempt.bar == "missed" else []
        yield about._replace(action="refusal", keys=(key, *missed), attachments=attached)
    else:
        attached["version"] = encode(candidate.version)
        keys = (key, published_key(scope, agent))
        yield about._replace(action="publish", keys=keys, attachments=attached)


def _bar_run(run: Outcome) -> BarRun:
    suite, dataset = run.comparison.suite, run.dataset
    whose = run.comparison.defined_by
    settings = suite.common.subject.settings
    model = str(settings["model"]) if suite.target.type == "llm" and "model" in settings else None
    where = dataset.name, content_hash(dataset), len(suite.cases), model, suite.target.ref.tenant
    return BarRun(suite.name, whose, *where)
