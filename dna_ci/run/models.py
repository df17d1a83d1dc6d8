"""Asks a model, and never twice for the same sample of the same request."""

import json
from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING

from dna_ci.errors import Undecided
from dna_ci.evals.values import Reply
from dna_ci.run import masking, providers, replies
from dna_ci.run.cache import Cache
from dna_ci.run.fingerprint import digest
from dna_ci.run.providers import Request
from dna_ci.run.shared import Shared

if TYPE_CHECKING:
    from dna_ci.run.transport import Rejected

_CACHE_FORMAT = 2


class Planned(Exception):
    """A dry run reached a call."""


class Models:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        options = shared.options
        unused = options.no_cache or options.offline
        self.cache = None if unused else Cache(options.cache, shared.env, shared.notices)
        self._replies: dict[tuple[str, bool], Reply] = {}
        self._locks: dict[tuple[str, bool], Lock] = {}
        self._halted: dict[str | tuple[str, str], Undecided] = {}
        self._planned: dict[str, str] = {}

    @property
    def planned(self) -> Counter[str]:
        """The calls that a dry run reached, by model."""
        return Counter(self._planned.values())

    def holds(self, key: str, fresh: bool) -> bool:
        """Whether a sample would cost no call."""
        return (key, fresh) in self._replies or bool(
            not fresh and self.cache and self.cache.get(key)
        )

    def sample(
        self,
        request: Request,
        number: int,
        fresh: bool,
        readable: Callable[[Reply], bool],
        *,
        masked: bool = False,
    ) -> Reply:
        """A reply that is not `readable` is asked for once more, and is never kept.

        One that holds a secret is cached only if the caller takes it `masked`.
        """
        key = sample_key(request, number)
        cache = None if fresh else self.cache

        def call() -> Reply:
            reply = self.call(request)
            return masking.masked(reply, self._shared.redact.reply) if masked else reply

        with self._locks.setdefault((key, fresh), Lock()):
            if reply := self._replies.get((key, fresh)):
                return reply
            if cache and (reply := cache.get(key)):
                self._shared.budget.count_cached()
            elif self._shared.options.dry_run:
                self._planned[key] = request.model
                raise Planned
            elif not (readable(reply := call()) or readable(reply := call())):
                return reply
            elif cache and masking.masked(reply, self._shared.redact.reply) == reply:
                reply = cache.put(key, reply)
            self._replies[key, fresh] = reply
            return reply

    def call(self, request: Request) -> Reply:
        shared = self._shared
        if not providers.key_header(request.provider, shared.env):
            raise providers.missing(providers.key_variable(request.provider, shared.env))
        with shared.budget.spending(request.model):
            for reach in (request.provider, (request.provider, request.model)):
                if halt := self._halted.get(reach):
                    raise Undecided(halt.message, halt.hint)
            try:
                reply = self._post(request)
            except replies.Empty as empty:
                shared.budget.charge(request.model, empty.reply)
                raise
            shared.budget.charge(request.model, reply)
        return reply

    def _post(self, request: Request) -> Reply:
        from dna_ci.run.transport import Rejected

        headers = providers.headers(request.provider, self._shared.env)
        transport = self._shared.transport(request.url, headers)
        try:
            response = transport.post(request.body)
        except Rejected as rejected:
            raise self._explained(request, rejected) from None
        try:
            reply = replies.read(request.provider, response.text)
        except ValueError:
            variable = providers.PROVIDERS[request.provider].address_variable
            message = f"the server's reply is not a model's: {transport.excerpt(response.text)}"
            raise Undecided(message, f"check {variable}") from None
        return reply._replace(latency=response.latency)

    def _explained(self, request: Request, rejected: "Rejected") -> Undecided:
        """Also stops the calls that would meet the same answer."""
        provider, response = request.provider, rejected.response
        known = providers.PROVIDERS[provider]
        if response.spent:
            hint = "the account's quota or credit is spent: add to it, then run again"
            return self._halt(provider, Undecided(rejected.message, hint))
        if response.status == 401:
            hint = f"check {providers.key_variable(provider, self._shared.env)}"
            return self._halt(provider, Undecided(rejected.message, hint))
        if provider == "azure" and "only for api versions" in response.text:
            hint = f"set OPENAI_API_VERSION, or end {known.address_variable} with /openai/v1"
            return self._halt((provider, request.model), Undecided(rejected.message, hint))
        if response.status in (403, 404) or response.status < 400:
            hint = (
                f"check the model {request.model!r}, {known.address_variable} and the key's rights"
            )
            return self._halt((provider, request.model), Undecided(rejected.message, hint))
        if response.status == 400 and '"content_filter"' in response.text:
            return Undecided(
                f"the provider's content filter refused the request: {rejected.message}"
            )
        return rejected

    def _halt(self, reach: str | tuple[str, str], error: Undecided) -> Undecided:
        self._halted[reach] = error
        return error


def sample_key(request: Request, number: int) -> str:
    return digest([_CACHE_FORMAT, request.url, _sent(request), number])


def _sent(request: Request) -> str:
    """As text, since the order of a schema's keys changes what a model writes."""
    return json.dumps(request.body, default=str, skipkeys=True)
