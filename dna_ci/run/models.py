"""Asks a model, and never twice for the same sample of the same request."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from threading import Lock

from dna_ci.errors import Invalid, Undecided
from dna_ci.model.digests import digest
from dna_ci.model.sample import Question, Transcript, Turn
from dna_ci.model.settings import model_of
from dna_ci.run.cache import Cache
from dna_ci.run.calls import Calls
from dna_ci.run.early import EarlyReplies
from dna_ci.run.halts import Halts
from dna_ci.run.masking import masked
from dna_ci.run.providers import PROVIDERS
from dna_ci.run.providers.history import paired
from dna_ci.run.providers.provider import Asked, Reply, Request
from dna_ci.run.responses import Rejected, excerpt, filtered
from dna_ci.run.structuring import Structuring, rejects_schema
from dna_ci.run.unwrapping import without_reasoning

CACHE_FORMAT = 7
# What reading a body of another shape can raise.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_NEVER_READ = ("base_url", "api_base", "url", "endpoint", "api_key", "api_key_env", "headers")
# Anthropic says to discard such a reply. The others are a server's own failures.
_ABANDONED = ("schema_enforcement_failed", "abort", "error", "failed", "cancelled")
_UNFINISHED = ("queued", "in_progress")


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
        # Those drawn ahead stay out of the cache until they are needed, or half of a pair might
        # meet its other half in a later run.
        self._early = EarlyReplies(calls.budget)
        self._locks: dict[tuple[str, bool], Lock] = {}
        self._halts, self._structuring = Halts(), Structuring()
        # A model's own items may hold a secret, so they stay here, and a turn gets their digest.
        self._natives: dict[tuple[str, str, str], str] = {}  # By address, model and digest.

    def request(self, question: Question) -> Request:
        settings, said = question.settings, question.said
        name, written = model_of(settings)
        if name not in self._providers:
            raise Invalid(f"there is no provider {name!r}", f"use {', '.join(PROVIDERS)}")
        if not written:
            raise Invalid("the llm target names no model", "add `model` to the target")
        if not said:
            raise Invalid("an llm target needs an input", "add `input` to the case")
        provider = self._providers[name]
        api, model = provider.api(settings), provider.model(settings)
        url = provider.url(model, api)
        for key in filter(settings.__contains__, _NEVER_READ):
            hint = "remove it; address and key come from variables such as OPENAI_BASE_URL"
            self._calls.notice(f"`{key}` in an llm target is ignored", hint)
        for key, hint in api.unsent(settings).items():
            self._calls.notice(f"`{key}` was not sent, since {api.name} does not take it", hint)
        turns = paired(
            turn._replace(native=self._natives.get((url, model, turn.native), ""))
            for turn in ([Turn("user", said)] if isinstance(said, str) else said)
        )
        user = (question.end_user or {}).get("end_user_id")
        asked = Asked(model, settings, question.system, turns, user, provider.host)
        body, plain = {"model": model, **api.body(asked)}, None
        if question.schema and "response_format" not in settings:
            form = {"type": "json_schema", "schema": question.schema, "strict": True}
            asked = asked._replace(settings={**settings, "response_format": form})
            body, plain = {"model": model, **api.body(asked)}, body
        return Request(provider, api, f"{name}:{written}", url, body, api.stops(settings), plain)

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
            digest([CACHE_FORMAT, request.url, sent, request.stops, number]),
            None if fresh else self.cache,
        )
        budget = self._calls.budget

        def bought() -> Transcript:
            assert call
            return reply if usable(reply := call(request)) else call(request)

        with self._locks.setdefault((key, fresh), Lock()):
            if reply := self._replies.get((key, fresh)):
                return reply
            if cache and (reply := cache.get(key, Transcript)) and reply.turns:
                if not budget.is_ahead:
                    budget.count_cached()
            elif call is None:
                raise Planned(key, request.model)
            elif not usable(reply := self._early.reply((key, fresh), bought)):
                return self._sealed(request, reply)
            elif cache and not budget.is_ahead and self._may_be_stored(reply):
                reply = cache.put(key, reply)
            reply = self._sealed(request, reply)
            if not budget.is_ahead:
                self._replies[key, fresh] = reply
            return reply

    def call(self, request: Request) -> Transcript:
        send = self._send
        reply = self._structuring.send(request, send) if request.plain else send(request)
        return _stopped(answer_of(reply, may_be_empty=request.may_be_empty), request.stops)

    def call_masked(self, request: Request) -> Transcript:
        """Calls a model whose own words no check reads, such as a judge, which may quote a leak."""
        asked = json.dumps(request.body, ensure_ascii=False, default=str, skipkeys=True)
        reply = masked(self.call(request), partial(self._calls.redact.reply, asked=asked))
        return reply._replace(turns=tuple(turn._replace(native="") for turn in reply.turns))

    def _may_be_stored(self, reply: Transcript) -> bool:
        parts = (reply, *(Transcript.of(turn.native) for turn in reply.turns if turn.native))
        return all(masked(part, self._calls.redact.reply) == part for part in parts)

    def _sealed(self, request: Request, reply: Transcript) -> Transcript:
        """Keeps a reply's own items for the next request to the same model."""
        *before, turn = reply.turns
        if not turn.native:
            return reply
        seal = digest(turn.native)
        self._natives[request.url, request.model, seal] = turn.native
        return reply._replace(turns=(*before, turn._replace(native=seal)))

    def _send(self, request: Request) -> Reply:
        headers, budget = request.provider.headers(), self._calls.budget
        with budget.spending(request.priced_as):
            self._halts.check(request.without_schema())
            reply = self._post(request, headers)
            budget.charge(request.priced_as, reply.transcript)
        return reply

    def _post(self, request: Request, headers: Mapping[str, str]) -> Reply:
        try:
            response = self._calls.post(request.url, headers, request.body, model=True)
            reply = request.api.read(json.loads(response.text))
        except Rejected as rejected:
            if (response := rejected.response).refusal:
                reply = Reply(filtered(response, self._calls.redact), False, None)
            elif response.cut_off:
                reply = Reply(Transcript.of("")._replace(ending="cut_off"), False, None)
            elif self._calls.budget.is_ahead and response.status >= 500:
                # It was tried only once, so it does not show that a schema was at fault.
                raise Undecided(rejected.message) from None
            elif rejects_schema(request, rejected) or self._calls.budget.is_ahead:
                raise
            else:
                raise self._halts.explained(request, rejected) from None
        except UNREADABLE:
            said = excerpt(response.text, self._calls.redact)
            hint = f"check {request.provider.address_variable}"
            raise Undecided(f"the server's reply is not a model's: {said}", hint) from None
        self._halts.note_answer(request.without_schema())
        return reply._replace(transcript=reply.transcript._replace(latency=response.latency))


def answer_of(reply: Reply, *, may_be_empty: bool = False) -> Transcript:
    """Takes the reasoning out of a reply. Raises Undecided for one that holds no answer."""
    transcript, turn = reply.transcript, reply.transcript.turns[-1]
    if reply.reason in (*_ABANDONED, *_UNFINISHED):
        raise Undecided(f"the model's reply ended with {reply.reason!r}")
    answer = without_reasoning(transcript)
    is_empty = not reply.has_text or (turn.text and not answer.text)
    if is_empty and transcript.ending == "complete" and not (turn.tool_calls or may_be_empty):
        raise Undecided("the model's reply has no content")
    return answer


def _stopped(reply: Transcript, stops: tuple[str, ...]) -> Transcript:
    """Ends a reply at the first stop sequence in it, as a server that takes them would."""
    places = [place for stop in stops if stop and (place := reply.text.find(stop)) >= 0]
    if not places or reply.ending == "refused":
        return reply
    turn = Turn("assistant", reply.text[: min(places)])
    return reply._replace(turns=(*reply.turns[:-1], turn), ending="complete")
