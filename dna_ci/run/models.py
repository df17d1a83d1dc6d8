"""Asks a model, and never twice for the same sample of the same request."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from dna_ci.errors import Invalid, Undecided
from dna_ci.model.digests import digest
from dna_ci.model.sample import Question, Transcript, Turn
from dna_ci.run.cache import Cache
from dna_ci.run.calls import Calls
from dna_ci.run.masking import masked
from dna_ci.run.providers import PROVIDERS
from dna_ci.run.providers.provider import Provider, Reply
from dna_ci.run.responses import Rejected, excerpt
from dna_ci.run.unwrapping import without_reasoning

CACHE_FORMAT = 5
# What reading a body of another shape can raise.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_NEVER_READ = ("base_url", "api_base", "url", "endpoint", "api_key", "api_key_env", "headers")
# Anthropic says to discard such a reply. The others are a compatible server's own failures.
_ABANDONED = ("schema_enforcement_failed", "abort", "error")


class Request(NamedTuple):
    provider: Provider
    model: str
    url: str
    body: Mapping[str, Any]


class Planned(Exception):
    """A run that only counts its calls reached one."""

    def __init__(self, key: object, to: str) -> None:
        self.key, self.to = key, to


class Models:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        unused = calls.options.no_cache or calls.options.offline
        self.cache = None if unused else Cache(calls.options.cache, calls.env, calls.notes)
        self._providers = {name: kind(calls.env) for name, kind in PROVIDERS.items()}
        self._replies: dict[tuple[str, bool], Transcript] = {}
        self._locks: dict[tuple[str, bool], Lock] = {}
        self._halted: dict[tuple[Provider, str], Undecided] = {}  # By model, or "" for all.

    def request(self, question: Question) -> Request:
        settings, said = question.settings, question.said
        name, model = settings.get("provider", "openai"), settings.get("model")
        if name not in self._providers:
            raise Invalid(f"there is no provider {name!r}", f"use {', '.join(PROVIDERS)}")
        if not model:
            raise Invalid("the llm target names no model", "add `model` to the target")
        if not said:
            raise Invalid("an llm target needs an input", "add `input` to the case")
        provider = self._providers[name]
        for key in filter(settings.__contains__, _NEVER_READ):
            hint = "remove it; address and key come from variables such as OPENAI_BASE_URL"
            self._calls.notice(f"`{key}` in an llm target is ignored", hint)
        for key in filter(settings.__contains__, provider.ignores):
            message = f"`{key}` was not sent, since {name} does not take it"
            self._calls.notice(message, "remove it from the target")
        turns = [Turn("system", question.system)] if question.system else []
        turns += [Turn("user", said)] if isinstance(said, str) else said
        messages = [{"role": turn.role, "content": turn.text} for turn in turns]
        body = provider.body(settings, messages, (question.end_user or {}).get("end_user_id"))
        return Request(provider, model, provider.url(model), {"model": model, **body})

    def sample(
        self,
        request: Request,
        number: int,
        fresh: bool,
        usable: Callable[[Transcript], bool],
        call: Callable[[Request], Transcript] | None,
    ) -> Transcript:
        """Gives one sample of a request. With no `call`, one that is not at hand raises Planned.

        A reply that is not `usable` is asked for once more. Neither it, nor one that holds a
        secret, is cached.
        """
        # As text, since the order of a schema's keys changes what a model writes.
        sent = json.dumps(request.body, default=str, skipkeys=True)
        key, cache = (
            digest([CACHE_FORMAT, request.url, sent, number]),
            None if fresh else self.cache,
        )
        with self._locks.setdefault((key, fresh), Lock()):
            if reply := self._replies.get((key, fresh)):
                return reply
            if cache and (reply := cache.get(key, Transcript)) and reply.turns:
                self._calls.budget.count_cached()
            elif call is None:
                raise Planned(key, request.model)
            elif not (usable(reply := call(request)) or usable(reply := call(request))):
                return reply
            elif cache and masked(reply, self._calls.redact.reply) == reply:
                reply = cache.put(key, reply)
            self._replies[key, fresh] = reply
            return reply

    def call(self, request: Request) -> Transcript:
        headers, budget = request.provider.headers(), self._calls.budget
        with budget.spending(request.model):
            for model in ("", request.model):
                if halt := self._halted.get((request.provider, model)):
                    raise Undecided(halt.message, halt.hint)
            reply = self._post(request, headers)
            budget.charge(request.model, reply.transcript)
        return answer_of(reply)

    def call_masked(self, request: Request) -> Transcript:
        """Calls a model whose own words no check reads, such as a judge, which may quote a leak."""
        asked = json.dumps(request.body, ensure_ascii=False, default=str, skipkeys=True)
        return masked(self.call(request), partial(self._calls.redact.reply, asked=asked))

    def _post(self, request: Request, headers: Mapping[str, str]) -> Reply:
        try:
            response = self._calls.post(request.url, headers, request.body)
            reply = request.provider.read(json.loads(response.text))
        except Rejected as rejected:
            raise self._explained(request, rejected) from None
        except UNREADABLE:
            said = excerpt(response.text, self._calls.redact)
            hint = f"check {request.provider.address_variable}"
            raise Undecided(f"the server's reply is not a model's: {said}", hint) from None
        return reply._replace(transcript=reply.transcript._replace(latency=response.latency))

    def _explained(self, request: Request, rejected: Rejected) -> Undecided:
        """Adds the remedy to an error, and stops the calls that would meet the same one."""
        provider, model, response = request.provider, request.model, rejected.response
        hint = provider.remedy(response.text)
        if response.spent:
            model, hint = "", "the account's quota or credit is spent: add to it, then run again"
        elif response.status == 401:
            model, hint = "", f"check {provider.key_variable}"
        elif not hint and (response.status in (403, 404) or response.status < 400):
            hint = f"check the model {model!r}, {provider.address_variable} and the key's rights"
        if hint:
            return self._halted.setdefault((provider, model), Undecided(rejected.message, hint))
        if response.status == 400 and '"content_filter"' in response.text:
            message = f"the provider's content filter refused the request: {rejected.message}"
            return Undecided(message)
        return rejected


def answer_of(reply: Reply) -> Transcript:
    """Takes the reasoning out of a reply. Raises Undecided for one that holds no answer."""
    transcript, turn = reply.transcript, reply.transcript.turns[-1]
    if reply.reason in _ABANDONED:
        raise Undecided(f"the model's reply ended with {reply.reason!r}")
    answer = without_reasoning(transcript)
    is_empty = not reply.has_text or (turn.text and not answer.text)
    if is_empty and transcript.ending == "complete" and not turn.tool_calls:
        raise Undecided("the model's reply has no content")
    return answer
