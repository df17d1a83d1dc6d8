"""Runs one definition of an experiment against the prompts of one scope."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dna_ci import checks as evaluators
from dna_ci.checks.patterns import TooSlow
from dna_ci.checks.text import TEXT_CHECKS, run_text_check
from dna_ci.compare.metrics import Scored
from dna_ci.datasets.items import Item
from dna_ci.errors import Invalid
from dna_ci.evals.scoring import OFFLINE_TARGETS, is_live
from dna_ci.evals.values import Job, Reply, Result
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.pipeline.experiments.definitions import (
    Broken,
    Definition,
    access_of,
    dataset_of,
    unmeasurable,
)
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.experiments import Experiment
from dna_ci.verdict.experiment_run import DefinedBy, ExperimentRun

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context


def request(view: ScopeView, experiment: Experiment) -> Job:
    """What every item's job has in common."""
    job = view.job(experiment.name, {}, experiment.target)
    scored = any(condition.metric == "mean_score" for condition in experiment.gate)
    return job._replace(end_user=experiment.test_end_user, scores_count=scored)


class Runner:
    def __init__(self, context: "Context", *, fresh: bool = False) -> None:
        self._context = context
        self._fresh = fresh
        self._audited: list[object] = []
        self._done: list[tuple[list[Job], int, list[list[Result]]]] = []

    def run(self, view: ScopeView, definition: Definition, by: DefinedBy) -> ExperimentRun:
        """Raises when it is broken, its test user is not allowed, or it cannot be audited."""
        experiment, dataset = definition.experiment, definition.dataset
        if (errors := definition.errors or self._unmeasurable(definition)) or dataset is None:
            raise Broken(errors)
        labels, jobs = self.jobs(view, definition)
        # An edit to the gate alone leaves the jobs equal, and a registered target has no cache.
        done = (results for *key, results in self._done if key == [jobs, experiment.repeat])
        results = next(done, None)
        if results is None:
            results = self._results(view, definition, jobs)
            self._done.append((jobs, experiment.repeat, results))
        if error := next(_unusable_checks(definition, jobs, results), None):
            raise Broken([error])
        items = zip(jobs, labels, results, strict=True)
        scored = tuple(Scored(job.case, names, tuple(samples)) for job, names, samples in items)
        own = view.records("Dataset").get(dataset.name)
        drafts = (dataset_of(view, own) if own else dataset).having("draft")
        return ExperimentRun(view.name, experiment, dataset, by, scored, len(drafts))

    def jobs(
        self, view: ScopeView, definition: Definition
    ) -> tuple[list[tuple[str, ...]], list[Job]]:
        """The labels of each item's checks, and its job."""
        common, labels, jobs = request(view, definition.experiment), [], []
        for item in definition.items:
            checks = definition.checks_for(item)
            labels.append(tuple(checks))
            spec = {**item.spec, "checks": list(checks.values())}
            jobs.append(common._replace(case=item.name, spec=spec))
        return labels, jobs

    def _unmeasurable(self, definition: Definition) -> list[Diagnostic]:
        kind = definition.experiment.target.get("type") or "prompt"
        is_app = kind in self._context.settings.live.registered
        timed, priced = is_app or kind not in OFFLINE_TARGETS, kind == "llm" and not is_app
        return list(unmeasurable(definition, timed=timed, priced=priced))[:1]

    def _results(
        self, view: ScopeView, definition: Definition, jobs: Sequence[Job]
    ) -> list[list[Result]]:
        options, repeat = self._context.settings.live, definition.experiment.repeat
        if not any(is_live(job, options.registered) for job in jobs):
            return [[view.snapshot.runner.run(job)] * repeat for job in jobs]
        if options.offline:
            return [[_not_run("--offline makes no call")] * repeat for _ in jobs]
        session = self._context.session
        if definition.experiment.test_end_user:
            self._admit_test_user(view, definition)
        skipped = _not_run("--dry-run makes no call")
        return [
            [skipped if result.status == "skipped" else result for result in samples]
            for samples in session.run(jobs, repeat, self._fresh)
        ]

    def _admit_test_user(self, view: ScopeView, definition: Definition) -> None:
        from dna_ci.pipeline.audited.history import audit
        from dna_ci.pipeline.audited.permission import trusted_scope

        context, experiment = self._context, definition.experiment
        user, origin = experiment.test_end_user or {}, trusted_scope(context, definition.view)
        if origin is None or user not in access_of(origin).test_users:
            raise Invalid(
                f"{experiment.name!r} runs as the test user {user['end_user_id']!r}, whom the "
                "default branch's Access does not list",
                "add the user to `test_users` in an Access document, and merge that first",
            )
        key = (view.name, experiment.name, user)
        if key not in self._audited and not context.settings.live.dry_run:
            data = {"experiment": experiment.name, "end_user": dict(user)}
            audit(context, "test-user", scope=view.name, agent=experiment.agent, data=data)
            self._audited.append(key)


def _unusable_checks(
    definition: Definition, jobs: Sequence[Job], results: Sequence[Sequence[Result]]
) -> Iterator[Diagnostic]:
    """A check that cannot be applied, such as a slow pattern, says nothing about the agent."""
    for item, job, samples in zip(definition.items, jobs, results, strict=True):
        for result in samples:
            if result.error and result.reply and not result.unanswered:
                yield from _faults_on(result.reply, definition, item, job)


def _faults_on(reply: Reply, definition: Definition, item: Item, job: Job) -> Iterator[Diagnostic]:
    """Tries each check alone, since a result does not say which of them raised."""
    for label, check in definition.checks_for(item).items():
        try:
            if check["type"] in TEXT_CHECKS:
                run_text_check(check, reply.text)
            elif not evaluators.needs_model(check):
                evaluators.evaluate(check, job, reply, None)
        except Invalid as error:
            code = "slow-regex" if isinstance(error, TooSlow) else "bad-check"
            yield definition.fault(item, label, code, error.message, error.hint or "")


def _not_run(reason: str) -> Result:
    return Result("error", error=reason, unanswered=True)
