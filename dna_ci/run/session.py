"""Runs live jobs: concurrently, through the cache, and within the budget."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, TextIO

from dna_ci.checks import max_latency, needs_model
from dna_ci.errors import DnaCiError, Undecided
from dna_ci.evals import scoring
from dna_ci.evals.values import Job, Reply, Result, Usage
from dna_ci.redaction import Redactor
from dna_ci.run import answers, masking, providers, workers
from dna_ci.run.fingerprint import digest, fingerprint
from dna_ci.run.guests import printing_to_stderr
from dna_ci.run.models import Models, Planned, sample_key
from dna_ci.run.notices import Level, Notice, counted
from dna_ci.run.options import LiveOptions
from dna_ci.run.progress import Progress
from dna_ci.run.registered import Registry
from dna_ci.run.shared import Shared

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
        self._shared.notices.add(level, self._shared.redact.reply(message), hint)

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

        try:
            self._require_budget(draws, fresh)
        except Undecided as error:
            return [Result("error", error=error.message, unanswered=True)] * len(draws)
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
        reply = self._models.call(providers.build(target, system, said, None, self._shared.env))
        return masking.masked(reply, self._shared.redact.reply)

    def close(self) -> None:
        self._shared.close()
        self._registry.close()

    def _require_budget(self, draws: Sequence[Draw], fresh: bool) -> None:
        most = sum(1 + sum(map(needs_model, job.spec["checks"])) for job, _ in draws)
        budget, options = self._shared.budget, self._options
        first_round = any(number == 0 for _, number in draws)
        if first_round and most > budget.calls_left and not (options.offline or options.dry_run):
            calls = {call for draw in enumerate(draws) for call in self._calls(*draw, fresh)}
            budget.require(len(calls))

    def _calls(self, position: int, draw: Draw, fresh: bool) -> list[object]:
        """The calls that a sample is sure to need. Two samples that share one name it alike."""
        job, number = draw
        key: object = position if job.target_type in self._registry else None
        if key is None and job.target_type == "llm" and not job.error:
            with suppress(DnaCiError):
                sample = sample_key(self._request(job), number)
                if not (self._models.holds(sample, fresh) or self._kept(job, number, fresh)):
                    key = sample
        if key is None:
            return []
        judges = filter(needs_model, job.spec["checks"])
        # An app may repeat a reply whose verdict is cached.
        asked = judges if isinstance(key, str) or fresh or not self._models.cache else ()
        return [key, *(digest([job.spec.get("input"), check, number]) for check in asked)]

    def _result(self, job: Job, number: int, fresh: bool) -> Result:
        if self._options.offline:
            return self._skip(job)
        if job.error and job.target_type not in self._registry.python:
            return scoring.run_offline(job)
        try:
            if result := self._kept(job, number, fresh):
                self._shared.budget.count_cached()
                return self._priced(job, result)
            reply = self._reply(job, number, fresh)
        except Planned:
            self._planned += ["judges" for check in job.spec["checks"] if needs_model(check)]
            return self._skip(job)
        except DnaCiError as error:
            self._note_remedy(error)
            return Result("error", error=self._shared.redact.reply(error.message), unanswered=True)
        try:
            return self._priced(job, self._scored(job, reply, number, fresh))
        except Planned:
            return self._skip(job)

    def _priced(self, job: Job, result: Result) -> Result:
        assert result.reply
        self._note_weak_checks(job, result.reply)
        cost = self._shared.budget.cost(str(job.target.get("model")), result.reply)
        return result._replace(cost=cost)

    def _request(self, job: Job) -> providers.Request:
        said = job.spec.get("input")
        return providers.build(job.target, job.prompt, said, job.end_user, self._shared.env)

    def _result_key(self, job: Job, number: int, fresh: bool) -> str | None:
        if fresh or job.target_type != "llm" or "llm" in self._registry:
            return None
        return digest([sample_key(self._request(job), number), fingerprint(job)])

    def _kept(self, job: Job, number: int, fresh: bool) -> Result | None:
        """The result on a reply that held a secret. The cache has it in place of that reply."""
        cache = self._models.cache
        key = cache and self._result_key(job, number, fresh)
        return cache.get_result(key) if cache and key else None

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
        reply = self._models.sample(self._request(job), number, fresh, partial(_answers, job))
        if not _answers(job, reply):
            raise Undecided("the model's reply is empty")
        return reply

    def _scored(self, job: Job, reply: Reply, number: int, fresh: bool) -> Result:
        redact, cache = self._shared.redact, self._models.cache

        def judge(
            target: Mapping[str, Any], system: str, question: str, readable: Callable[[Reply], bool]
        ) -> Reply:
            try:
                request = providers.build(target, system, redact(question), None, self._shared.env)
                return self._models.sample(request, number, fresh, readable, masked=True)
            except DnaCiError as error:
                self._note_remedy(error)
                raise

        reply = reply._replace(leaked=masking.masked(reply, redact) != reply)
        mask = masking.mask_for(job, redact)
        shown = masking.masked(reply, mask)
        if reply.ending != "complete":
            cut_off = "the reply was cut off at the token limit; raise the target's max_tokens"
            refused = f"the model refused to answer: {shown.text[:200] or '(no reason given)'}"
            error = cut_off if reply.ending == "cut_off" else refused
            return Result("error", error=error, unanswered=True, reply=shown)
        result = answers.score(job, reply, judge)
        if shown == reply:
            return result
        result = masking.reworded(result, job, shown, mask)
        if cache and result.checks and (key := self._result_key(job, number, fresh)):
            cache.put_result(key, result.checks, shown)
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
            message = f"the reply in {job.case} held a secret of this job"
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
    return reply.ending != "complete" or not answers.is_silent(reply, job.spec["checks"])


def _unregistered(kind: str) -> Undecided:
    return Undecided(
        f"no EvalTargetPort registered for target type {kind!r} — built-in: prompt;"
        " custom targets are host-registered (targets={...})",
        f"add --target {kind}=python:MODULE:NAME, {kind}=command:CMD or {kind}=URL"
        f" (in a workflow, `target: {kind}=...` under `with`)",
    )
