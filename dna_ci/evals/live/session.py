"""Runs live jobs: concurrently, through the cache, and within the budget."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, TextIO

from dna_ci.errors import DnaCiError, Undecided
from dna_ci.evals import scoring
from dna_ci.evals.evaluators import max_latency, needs_model
from dna_ci.evals.live import providers, workers
from dna_ci.evals.live.guests import printing_to_stderr
from dna_ci.evals.live.models import Models, Planned
from dna_ci.evals.live.notices import Level, Notice, counted
from dna_ci.evals.live.options import LiveOptions
from dna_ci.evals.live.progress import Progress
from dna_ci.evals.live.registered import Registry
from dna_ci.evals.live.shared import Shared
from dna_ci.evals.text_checks import run_text_check
from dna_ci.evals.values import Check, CheckResult, Job, Reply, Result, Usage
from dna_ci.redaction import Redactor

Draw = tuple[Job, int]  # A job and the number of its sample.

_NEVER_READ = ("base_url", "api_base", "url", "endpoint", "api_key", "api_key_env", "headers")
_NAMES_SHOWN = 50


class Session:
    def __init__(
        self,
        options: LiveOptions,
        env: Mapping[str, str],
        redactor: Redactor,
        progress: TextIO | None,
        python_targets: Mapping[str, Any] | None = None,
    ) -> None:
        self._options = options
        self._shared = Shared(options, env, redactor)
        self._progress = Progress(progress)
        self._models = Models(self._shared)
        with printing_to_stderr() if options.targets else nullcontext():
            self._registry = Registry(self._shared, python_targets or {})
        self._objects = frozenset(python_targets or ())
        self._skipped: set[tuple[str, str]] = set()
        self._planned: list[str] = []

    @property
    def usage(self) -> Usage:
        """What this run spent. A cached reply adds to `cached` alone."""
        return self._shared.budget.usage

    @property
    def out_of_budget(self) -> bool:
        return self._shared.budget.refused

    @property
    def notes(self) -> list[Notice]:
        return [*self._not_run(), *self._shared.notices.all()]

    def note(self, level: Level, message: str, hint: str | None = None) -> None:
        self._shared.notices.add(level, self._shared.redact(message), hint)

    def run(self, jobs: Sequence[Job], repeat: int = 1, fresh: bool = False) -> list[list[Result]]:
        """`repeat` results for each job. `fresh` neither reads nor writes the cache."""
        results = self.sample([(job, number) for job in jobs for number in range(repeat)], fresh)
        if self._options.dry_run:
            results = [Result("skipped")] * len(results)
        return [results[start : start + repeat] for start in range(0, len(results), repeat)]

    def sample(self, draws: Sequence[Draw], fresh: bool = False) -> list[Result]:
        """In a dry run, what the cache holds is still scored, to find the calls that follow it."""

        def work(draw: Draw) -> Result:
            return self._result(*draw, fresh)

        def report(done: int) -> None:
            self._progress.show(done, len(draws), self.usage.calls)

        # The caller's own objects may be bound to its thread or its event loop.
        if any(job.target_type in self._objects for job, _ in draws):
            return list(map(work, draws))
        try:
            with printing_to_stderr() if self._registry.python else nullcontext():
                stop = self._shared.stop
                return workers.each(work, draws, self._options.concurrency, stop, report)
        finally:
            self._progress.clear()

    def ask(self, target: Mapping[str, Any], system: str | None, said: Any) -> Reply:
        """One uncached call to a model."""
        if self._options.offline or self._options.dry_run:
            raise Undecided("this needs a model", "leave out --offline and --dry-run")
        return self._models.call(providers.build(target, system, said, None, self._shared.env))

    def close(self) -> None:
        self._shared.close()
        self._registry.close()

    def _result(self, job: Job, number: int, fresh: bool) -> Result:
        if self._options.offline:
            return self._skip(job)
        if job.error and job.target_type not in self._registry.python:
            return scoring.run_offline(job)
        try:
            reply = self._reply(job, number, fresh)
        except Planned:
            self._planned += ["judges" for check in job.spec["checks"] if needs_model(check)]
            return self._skip(job)
        except DnaCiError as error:
            self._note_remedy(error)
            message = self._shared.redact(error.message)
            return Result("error", error=message, unanswered=True)
        try:
            result = self._scored(job, reply, number, fresh)
        except Planned:
            return self._skip(job)
        cost = self._shared.budget.cost(str(job.target.get("model")), reply)
        return result._replace(reply=reply, cost=cost)

    def _reply(self, job: Job, number: int, fresh: bool) -> Reply:
        kind = job.target_type
        if kind in self._registry:
            if self._options.dry_run:
                self._planned.append(f"the target {kind}")
                raise Planned
            return self._registry.ask(job)
        if kind in scoring.OFFLINE_TARGETS:
            return Reply(job.prompt or "")
        if kind != "llm":
            raise _unregistered(kind)
        self._note_unused(job.target)
        said = job.spec.get("input")
        request = providers.build(job.target, job.prompt, said, job.end_user, self._shared.env)
        reply = self._models.sample(request, number, fresh, partial(_answers, job))
        if not _answers(job, reply):
            raise Undecided("the model's reply is empty")
        return reply

    def _scored(self, job: Job, reply: Reply, number: int, fresh: bool) -> Result:
        def judge(
            target: Mapping[str, Any], system: str, question: str, readable: Callable[[Reply], bool]
        ) -> Reply:
            try:
                request = providers.build(target, system, question, None, self._shared.env)
                return self._models.sample(request, number, fresh, readable)
            except DnaCiError as error:
                self._note_remedy(error)
                raise

        self._note_weak_checks(job, reply)
        if reply.ending == "complete":
            text_check = self._check_with_secrets if reply.leaked else run_text_check
            return scoring.score(job, reply, judge, text_check)
        cut_off = "the reply was cut off at the token limit; raise the target's max_tokens"
        refused = f"the model refused to answer: {reply.text[:200] or '(no reason given)'}"
        error = cut_off if reply.ending == "cut_off" else refused
        return Result("error", error=error, unanswered=True)

    def _check_with_secrets(self, check: Check, text: str) -> CheckResult:
        """Removing a secret from a reply must not pass the check that forbids it."""
        result = run_text_check(check, text)
        originals = self._shared.redact.originals(text) if check["type"].startswith("not_") else []
        if result.passed and not all(run_text_check(check, each).passed for each in originals):
            detail = f"a secret that was removed from the reply matches {check['value']!r}"
            return result._replace(passed=False, score=0.0, detail=detail)
        return result

    def _note_remedy(self, error: DnaCiError) -> None:
        """A result has no room for the hint, and a hundred results would share it."""
        if error.hint:
            self.note("notice", error.message, error.hint)

    def _note_unused(self, target: Mapping[str, Any]) -> None:
        for key in filter(target.__contains__, _NEVER_READ):
            hint = "remove it; address and key come from variables such as OPENAI_BASE_URL"
            self.note("notice", f"`{key}` in an llm target is ignored", hint)
        for key in providers.unused(target):
            message = (
                f"`{key}` was not sent, since {target.get('provider', 'openai')} does not take it"
            )
            self.note("notice", message, "remove it from the target")

    def _note_weak_checks(self, job: Job, reply: Reply) -> None:
        if reply.leaked:
            message = f"the reply in {job.case} held a secret of this job, which no text check saw"
            self.note("notice", message, "add a `safety` check, which fails on it")
        for check in job.spec["checks"]:
            limit = max_latency.seconds(check) if check["type"] == "max_latency" else 0
            if limit > self._options.timeout:
                message = f"a max_latency of {limit:g} s cannot fail: a call times out sooner"
                self.note("notice", message, f"for milliseconds, write {limit:g}ms")

    def _skip(self, job: Job) -> Result:
        self._skipped.add((job.scope, job.case))
        return Result("skipped")

    def _not_run(self) -> list[Notice]:
        names = sorted(case for _, case in self._skipped)
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        cases, listed = counted(len(names), "live case"), ", ".join(names[:_NAMES_SHOWN]) + more
        if self._options.offline:
            return [Notice("notice", f"--offline skipped {cases}: {listed}")] if names else []
        if not self._options.dry_run:
            return []
        planned = self._models.planned + Counter(self._planned)
        if not planned:
            return [Notice("notice", "dry run: 0 calls would be made")]
        parts = ", ".join(f"{count:,} to {who}" for who, count in sorted(planned.items()))
        message = f"dry run: {counted(planned.total(), 'call')} would be made ({parts})"
        hint = "a case that fails is sampled again, which takes more calls"
        return [Notice("notice", f"{message} for {cases}: {listed}", hint)]


def _answers(job: Job, reply: Reply) -> bool:
    """A blank reply would pass every check that forbids something, so it must be asked for."""
    if reply.text.strip() or reply.tool_calls or reply.ending != "complete":
        return True
    return any(check["type"] == "equals" and check["value"] == "" for check in job.spec["checks"])


def _unregistered(kind: str) -> Undecided:
    return Undecided(
        f"no EvalTargetPort registered for target type {kind!r} — built-in: prompt;"
        " custom targets are host-registered (targets={...})",
        f"add --target {kind}=python:MODULE:NAME, {kind}=command:CMD or {kind}=URL"
        f" (in a workflow, `target: {kind}=...` under `with`)",
    )
