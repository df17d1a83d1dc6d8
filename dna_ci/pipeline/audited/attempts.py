"""One version against its bar, and the entries that record what came of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dna_ci.compare.history import Attempt, Bar, BarRun, Forced, bar_of
from dna_ci.documents.typed_json import encode
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.pipeline.audited.evidence import live_key, publication
from dna_ci.pipeline.audited.history import brief_gates, head_commit, typed
from dna_ci.pipeline.audited.versions import Version, version_id_in
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.view import ScopeView
from dna_ci.verdict.experiment_run import ExperimentRun

_STANDING: dict[Bar, str] = {
    "passed": "it passed its quality bar",
    "missed": "it missed its quality bar",
    "undecided": "its quality bar was undecided",
    "none": "the agent has no quality bar",
}


@dataclass(frozen=True, slots=True)
class Candidate:
    view: ScopeView
    agent: str
    version: Version
    live: Entry | None
    rollback: bool = False

    @property
    def live_since(self) -> str | None:
        """When this very version went live, if it is live now."""
        now = self.live and publication(self.live)
        return now.since if now and now.attempt.version == self.version.id else None


def judged(
    context: Context, candidate: Candidate, runs: Sequence[ExperimentRun], forced: Forced | None
) -> Attempt:
    gates = tuple(gate for run in runs for gate in run.gates)
    view, version, bar = candidate.view, candidate.version.id, bar_of(gates)
    committed = context.at(head_commit(context))
    at_head = version_id_in(committed.counterpart(view) if committed else None, candidate.agent)
    attempt = Attempt(
        version,
        bar,
        summary="",
        trials=tuple(map(_trial, runs)),
        gates=gates,
        override=forced,
        trusted_commit=context.commits.trusted.sha,
        rollback=candidate.rollback,
        uncommitted=not candidate.rollback and at_head != version,
        since=candidate.live_since,
    )
    verb = "refused" if attempt.exit_code else "rolled back to" if attempt.rollback else "published"
    how = " by force" if forced else ""
    return attempt._replace(summary=f"{verb} {version}{how}: {_STANDING[bar]}")


def drafts_for(
    context: Context,
    candidate: Candidate,
    attempt: Attempt,
    runs: Sequence[ExperimentRun],
    who: str,
) -> Iterator[Draft]:
    view, agent = candidate.view, candidate.agent
    bar_key = f"bar {view.base_dir}/{view.name} {agent}"
    about = Draft("", who, view.name, agent, head_commit(context))
    for name in _removed_bars(context, bar_key, attempt):
        data = {"experiment": name, "summary": f"{name} is no longer the agent's quality bar"}
        yield about._replace(action="bar-removed", data=data)
    if forced := attempt.override:
        summary = f"forced {attempt.version} as {forced.role}: {forced.reason}"
        data = {**encode(forced), "version": attempt.version, "summary": summary}
        yield about._replace(action="override", data=data)
    attached = dict(_attachments(runs))
    about = about._replace(data=encode(attempt._replace(gates=brief_gates(attempt.gates))))
    if attempt.exit_code:
        yield about._replace(action="refusal", keys=(bar_key,), attachments=attached)
    else:
        attached["version"] = encode(candidate.version)
        keys = (bar_key, live_key(view, agent))
        yield about._replace(action="publish", keys=keys, attachments=attached)


def _removed_bars(context: Context, key: str, attempt: Attempt) -> list[str]:
    last = context.ledger.latest(key)
    before = typed(Attempt, last, last.data).trials if last else ()
    kept = {trial.experiment for trial in attempt.trials}
    return sorted({trial.experiment for trial in before} - kept - {*map(context.redactor, kept)})


def _trial(run: ExperimentRun) -> BarRun:
    dataset = run.dataset
    items = len(dataset.having("approved"))
    return BarRun(run.experiment.name, run.defined_by, dataset.name, dataset.hash(), items)


def _attachments(runs: Sequence[ExperimentRun]) -> Iterator[tuple[str, Any]]:
    for position, run in enumerate(runs):
        yield f"dataset {position}", run.dataset.content()
        yield f"scores {position}", run.as_json()
