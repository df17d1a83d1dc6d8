"""Draws the samples that take calls: concurrently, through the cache, and within the budget."""

import math
import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from dna_ci.checks.max_latency import MaxLatency
from dna_ci.checks.safety import Safety
from dna_ci.errors import DnaCiError, Undecided
from dna_ci.model.case import Case, PromptSource
from dna_ci.model.diagnostic import Note
from dna_ci.model.digests import digest
from dna_ci.model.sample import Question, Sample, ToolCall, Transcript, Usage
from dna_ci.model.settings import model_of
from dna_ci.model.turns import with_arguments
from dna_ci.run import answers, masking, planning, workers
from dna_ci.run.calls import Calls
from dna_ci.run.conversation import Conversation
from dna_ci.run.dispatch import Dispatch, OnProgress
from dna_ci.run.early import EarlyReplies
from dna_ci.run.live_scoring import LiveScorer
from dna_ci.run.mocks import with_target_mocks
from dna_ci.run.models import CACHE_FORMAT, Models, Planned
from dna_ci.run.providers import ADDRESS_VARIABLES
from dna_ci.run.runner import Foresight, Slot, not_run, scoring_key
from dna_ci.run.scoring import Scorer
from dna_ci.run.simulated_user import with_inventions
from dna_ci.run.targets import built_in
from dna_ci.run.targets.apps import Apps, Past
from dna_ci.run.unwrapping import without_reasoning
from dna_ci.wording import count, listed

__all__ = ["Calls", "LiveCaller"]

_NAMES_SHOWN = 50


class LiveCaller:
    def __init__(
        self,
        calls: Calls,
        scorer: Scorer,
        progress: OnProgress,
        folder: str,
        objects: Mapping[str, Any],
        kernel: Callable[[PromptSource], object],
        past: Callable[[], Past],
    ) -> None:
        self._calls, self._dispatch = calls, Dispatch(self._sample, calls, progress)
        self._scorer = LiveScorer(scorer, calls.redact)
        self._early_scorer = LiveScorer(scorer.apart(), calls.redact)
        self._options, self._budget = calls.options, calls.budget
        self._models = Models(calls)
        self._printing = partial(workers.printing_to_stderr, calls.redact.error)
        with self._printing() if calls.options.targets else nullcontext():
            self._apps = Apps(calls, folder, objects, kernel, past)
        self._addresses = tuple(map(calls.env.get, ADDRESS_VARIABLES))
        self._objects = frozenset(objects)
        self._early = EarlyReplies(calls.budget)  # Those of apps.
        self._sessions: dict[Slot, str] = {}  # A sample that was begun ahead goes on in its own.
        self._skipped: set[tuple[str, str]] = set()
        self._unmocked: dict[tuple[str, str], ToolCall] = {}
        self._planned: dict[object, str] = {}  # To whom each call of a dry run would go.
        self._growth = 1.0  # How many calls are likely for each of those.
        self._is_open_ended = False  # Some case of a dry run has a tool loop or a simulated user.

    @property
    def usage(self) -> Usage:
        return self._budget.usage

    @property
    def out_of_budget(self) -> bool:
        return self._budget.refused

    @property
    def needed(self) -> tuple[int, float]:
        return self._budget.needed

    @property
    def early_leaks(self) -> Mapping[Hashable, Sample]:
        return self._dispatch.early_leaks

    def draw(self, draws: Mapping[Slot, Case], growth: float) -> list[Sample]:
        """In a dry run, what the cache holds is still scored, to find the calls that follow it."""
        if self._options.offline:
            return [self._offline(*each) for each in draws.items()]
        if self._options.dry_run:
            self._growth = max(self._growth, growth)
            return [self._rehearse(*each, self._planned, least=False) for each in draws.items()]
        try:
            self._require_budget(draws)
        except Undecided as error:
            return [Sample.lost(error.message)] * len(draws)
        self._apps.prepare(draws.values())
        # The caller's own objects may be bound to its thread or its event loop.
        if any(case.target.type in self._objects for case in draws.values()):
            return [self._sample(*each) for each in draws.items()]
        with self._printing() if self._apps.in_process else nullcontext():
            return self._dispatch.draw(draws)

    def looking_ahead(self, foresight: Foresight) -> AbstractContextManager[None]:
        return self._dispatch.looking_ahead(foresight)

    def ask(self, question: Question) -> Transcript:
        """Makes one call to a model, outside any case and the cache."""
        if not self._options.makes_calls:
            raise Undecided("this needs a model", "leave out --offline and --dry-run")
        return self._models.call_masked(self._models.request(question))

    def require_two_sides(self, sides: Iterable[tuple[Case, Case]]) -> None:
        self._apps.require_two_sides(sides)

    def mask_for(self, case: Case) -> masking.Mask:
        return masking.mask_for(case, self._calls.redact)

    def held_back(self) -> list[Note]:
        """A note on what `--offline` or `--dry-run` did not run."""
        names = sorted(name for _, name in self._skipped)
        cases = f"{count(len(names), 'live case')}: {listed(names, _NAMES_SHOWN)}"
        if not self._options.dry_run or self._options.offline:
            offline = names and self._options.offline
            return [Note("notice", f"--offline skipped {cases}")] if offline else []
        if not (planned := Counter(self._planned.values())):
            return [Note("notice", "dry run: 0 calls would be made")]
        parts = ", ".join(f"{calls:,} to {who}" for who, calls in sorted(planned.items()))
        message = f"dry run: {count(planned.total(), 'call')} would be made ({parts}) for {cases}"
        likely = math.ceil(planned.total() * self._growth * (1 + self._is_open_ended))
        message += f". That is the least, and about {likely:,} is likely"
        hint = "a case that fails or a gate that is close is sampled again, which takes more calls"
        more = ", as does each step of a tool loop and each turn of a simulated user"
        return [Note("notice", message, hint + more * self._is_open_ended)]

    def close(self) -> None:
        self._calls.close()
        self._apps.close()

    def _offline(self, slot: Slot, case: Case) -> Sample:
        """A saved reply is scored, unless a check needs a call."""
        is_saved = case.saved_reply is not None and not case.code
        return self._rehearse(slot, case, {}, least=False) if is_saved else self._skip(case)

    def _require_budget(self, draws: Mapping[Slot, Case]) -> None:
        """Refuses a first round that could not be finished, before any of it is paid for."""
        most = sum(case.least_calls for case in draws.values())
        if most > self._budget.calls_left and any(number == 0 for _, number, _ in draws):
            planned: dict[object, str] = {}
            for slot, case in draws.items():
                self._rehearse(slot, case, planned, least=True)
            self._budget.require(len(planned))

    def _rehearse(self, slot: Slot, case: Case, plan: dict[object, str], least: bool) -> Sample:
        """Draws a sample from the cache alone, or adds the calls that it would take to a plan."""
        _, number, _ = slot
        try:
            return self._sample(slot, case, calling=False)
        except Planned as call:
            plan[call.key] = call.to
            if isinstance(call, planning.Unasked):
                is_app = case.target.type in self._apps.targets
                to = _app_name(case) if is_app else model_of(case.own_model)[1]
                plan.update(planning.turns_after(call, case, to, is_app=is_app))
                self._is_open_ended |= call.is_open_ended
                # Replies that are alike share a verdict, and an app's may have one in the cache.
                if not (least and is_app and self._models.cache):
                    reply = (case.scenario, number) if least else (case.key, case.name, number)
                    plan.update(planning.readers_after(call, case, reply))
            return self._skip(case)

    def _sample(self, slot: Slot, case: Case, calling: bool = True) -> Sample:
        (_, number, fresh), is_ahead = slot, self._budget.is_ahead
        scorer = self._early_scorer if is_ahead else self._scorer
        composes = case.target.type in self._apps.in_process and not case.subject.on_base_app
        if not composes and (stopped := not_run(case)):
            return stopped
        # The team's own code may have changed since a sample was kept.
        runs_code = case.code or case.target.type in self._apps.targets
        cache = None if fresh or runs_code else self._models.cache
        # A reply that is masked can no longer be checked, so the cache has its sample instead.
        key = digest([CACHE_FORMAT, self._addresses, scoring_key(case), number]) if cache else ""
        if cache and (kept := cache.get(key, Sample)):
            if (calling or self._options.dry_run) and not is_ahead:
                self._budget.count_cached()
            return self._priced(case, kept)
        case, judge = with_target_mocks(case), partial(self._judge, number, fresh, calling)
        is_app = case.target.type in self._apps.targets
        session = self._sessions.setdefault(slot, str(uuid.uuid4())) if is_app else None
        talk = Conversation(case, partial(self._answer, slot, calling), judge, session)
        try:
            reply = self._played(case, talk)
        except DnaCiError as error:
            return scorer.broken_off(case, talk.begun, self._told(error))
        sample, was_masked = scorer.scored(case, reply, judge)
        if cache and was_masked and sample.scores and not (sample.error or is_ahead):
            sample = cache.put(key, sample)
        return self._priced(case, sample)

    def _played(self, case: Case, talk: Conversation) -> Transcript:
        try:
            transcript = talk.play()
        except Planned as call:
            raise planning.Unasked(call, case, talk.turn, talk.is_users_turn) from None
        if talk.was_cut_short:
            message = f"the simulated user of {case.name} was stopped at max_turns ({talk.turn})"
            self._calls.notice(message, "the checks read what was said until then")
        if talk.unmocked and not self._budget.is_ahead:
            self._note_unmocked(with_inventions(case, transcript), talk.unmocked)
        return transcript

    def _note_unmocked(self, case: Case, call: ToolCall) -> None:
        """Shows one call for a case, since its samples may each have other arguments."""
        if self._unmocked.setdefault((case.scope.name, case.name), call) is call:
            mask = masking.mask_for(case, self._calls.redact)
            shown = with_arguments(masking.masked(Transcript.of("", (call,)), mask).tool_calls[0])
            message = f"a turn of {case.name} ended early, since no mock fits the call {shown}"
            self._calls.notice(message, "add a mock for it, so that the checks see what follows")

    def _answer(self, slot: Slot, calling: bool, case: Case, follows_mock: bool) -> Transcript:
        """Puts a case to its target. Raises Undecided for anything but an answer."""
        if case.saved_reply is not None:
            return without_reasoning(Transcript.of(case.saved_reply))
        kind, (_, number, fresh) = case.target.type, slot
        app = self._apps.of(case)
        if (target := app or built_in(kind)) is None:
            raise _unregistered(kind)
        if app and not calling:
            raise Planned(object(), _app_name(case))
        may_be_empty = follows_mock and not app

        def is_silent(reply: Transcript) -> bool:
            return not may_be_empty and answers.is_silent(reply, case.checks)

        def ask(question: Question, usable: Callable[[Transcript], bool]) -> Transcript:
            def answered(reply: Transcript) -> bool:
                return usable(reply) and not is_silent(reply)

            request = self._models.request(question)._replace(may_be_empty=may_be_empty)
            call = self._models.call if calling else None
            return self._models.sample(request, number, fresh, answered, call)

        run = partial(target.run, case, ask)
        reply = self._early.reply((slot, repr(case.scenario.input)), run) if app else run()
        if app and (stand_in := answers.stand_in(reply, case.checks)):
            said = " ".join(self._calls.redact.error(reply.text).split())[:200]
            raise Undecided(f"the target answered with {stand_in}{said and ': '}{said}")
        if target.live and is_silent(reply):
            raise Undecided("the model's reply is empty")
        return reply

    def _judge(
        self,
        number: int,
        fresh: bool,
        calling: bool,
        question: Question,
        usable: Callable[[Transcript], bool],
    ) -> Transcript:
        said, call = self._calls.redact(str(question.said)), self._models.call_masked
        try:
            request = self._models.request(question._replace(said=said))
            return self._models.sample(request, number, fresh, usable, call if calling else None)
        except DnaCiError as error:
            self._told(error)
            raise

    def _priced(self, case: Case, sample: Sample) -> Sample:
        """Adds the cost, and notes the checks that cannot do what they seem to."""
        assert sample.transcript
        if sample.transcript.leaked:
            message = f"the reply in {case.name} held a secret of this job"
            is_guarded = any(isinstance(check, Safety) for check in case.leaves)
            hint = None if is_guarded else "add a `safety` check, which fails on it"
            self._calls.notice(message, hint)
        for limit in (check.seconds for check in case.leaves if isinstance(check, MaxLatency)):
            if limit > self._options.timeout:
                message = f"a max_latency of {limit:g} s cannot fail: a call times out sooner"
                self._calls.notice(message, f"for milliseconds, write {limit:g}ms")
        model = ":".join(model_of(case.subject.settings))
        return sample._replace(cost=self._budget.cost(model, sample.transcript))

    def _told(self, error: DnaCiError) -> str:
        """Notes an error's remedy once, since a hundred samples may share it. Gives its message."""
        if error.hint:
            self._calls.notice(error.message, error.hint)
        return self._calls.redact.reply(error.message)

    def _skip(self, case: Case) -> Sample:
        self._skipped.add((case.scope.name, case.name))
        return Sample("skipped")


def _app_name(case: Case) -> str:
    return f"the {'base target' if case.subject.on_base_app else 'target'} {case.target.type}"


def _unregistered(kind: str) -> Undecided:
    return Undecided(
        f"no EvalTargetPort registered for target type {kind!r} — built-in: prompt;"
        " custom targets are host-registered (targets={...})",
        f"add --target {kind}=python:MODULE:NAME, {kind}=command:CMD or {kind}=URL"
        f" (in a workflow, `target: {kind}=...` under `with`)",
    )
