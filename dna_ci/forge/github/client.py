"""Requests to GitHub's API: retries, pages, redirects and rate limits."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from time import sleep, time
from typing import Any, TypeVar

import requests

from dna_ci.files.remote import server_url
from dna_ci.forge.github.event import dig
from dna_ci.forge.protocol import ApiError, RateLimited
from dna_ci.net import is_untrusted, open_session, retry_after

_T = TypeVar("_T")

_ATTEMPTS = 3
_FIRST_PAUSE = 0.5
_LONGEST_WAIT = 61.0
_SECONDARY_WAIT = 60.0  # What GitHub asks for when it names no time.
_TIMEOUT = (10, 30)
_MAX_PAGES = 200


class Client:
    """Sends a token's requests. Paths start with `/`."""

    def __init__(self, env: Mapping[str, str], token: str) -> None:
        self.api_url = api = (env.get("GITHUB_API_URL") or _api_of(server_url(env))).rstrip("/")
        self._graphql_url = env.get("GITHUB_GRAPHQL_URL", "")
        if _origin(self._graphql_url) != _origin(api):
            self._graphql_url = "" if api.endswith("/v1") else api.removesuffix("/v3") + "/graphql"
        self._session = open_session()
        self._session.headers["Authorization"] = f"Bearer {token}"
        self._session.headers["Accept"] = "application/vnd.github+json"
        self._session.headers["X-GitHub-Api-Version"] = "2022-11-28"

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        params: Mapping[str, str] | None = None,
        already_done: Callable[[], Any] | None = None,
    ) -> Any:
        """The answer's JSON, or ApiError.

        A POST that failed may have been carried out all the same. It is sent again only if
        `already_done` is given and finds nothing; what it finds is returned instead.
        """

        def send() -> Any:
            return _json(self._send(method, self.api_url + path, body, params))

        if method == "POST":
            return _retried(send, (lambda: already_done() or send()) if already_done else None)
        return _retried(send, send)

    def paged(self, path: str, params: Mapping[str, str] | None = None) -> Iterator[Any]:
        """Every item of a list. Only `Link` says whether there is more: Gitea ignores `page`."""
        url, query = self.api_url + path, {"per_page": "100", **(params or {})}
        for _ in range(_MAX_PAGES):
            get = partial(self._send, "GET", url, None, query)
            response = _retried(get, get)
            if not isinstance(items := _json(response), list):
                raise ApiError(f"GET {path} did not answer with a list")
            yield from items
            if "next" not in response.links:
                return
            url, query = response.links["next"]["url"], {}
            if _origin(url) != _origin(self.api_url):
                raise ApiError(f"the next page of {path} is on another host than {self.api_url}")
        raise ApiError(f"{path} has more than {_MAX_PAGES} pages")

    def graphql(self, query: str) -> Any:
        """The answer to a query that changes nothing; None where there is no GraphQL."""
        ask = partial(self._send, "POST", self._graphql_url, {"query": query}, None)
        return _json(_retried(ask, ask)) if self._graphql_url else None

    def close(self) -> None:
        self._session.close()

    def _send(
        self, method: str, url: str, body: object, params: Mapping[str, str] | None
    ) -> requests.Response:
        what = f"{method} {url.removeprefix(self.api_url).partition('?')[0]}"
        # A renamed repository redirects. requests would turn a redirected POST into a GET.
        for _ in range(_ATTEMPTS):
            response = self._exchange(what, method, url, body, params)
            if not (response.next and _origin(str(response.next.url)) == _origin(url)):
                break
            url, params = str(response.next.url), None
        if response.status_code >= 300:
            raise _refusal(what, response)
        return response

    def _exchange(
        self, what: str, method: str, url: str, body: object, params: Mapping[str, str] | None
    ) -> requests.Response:
        try:
            return self._session.request(
                method, url, json=body, params=params, timeout=_TIMEOUT, allow_redirects=False
            )
        except (requests.exceptions.InvalidHeader, UnicodeEncodeError):
            raise ApiError("the token holds characters that no token has") from None
        except OSError as error:
            if is_untrusted(error):
                advice = "a private CA needs --ca-bundle"
                raise ApiError(f"{what}: no trusted connection ({advice}): {error}") from None
            reason = type(error).__name__
            raise ApiError(f"{what}: no answer from {self.api_url} ({reason})", wait=0) from None


def _api_of(server: str) -> str:
    if server.endswith(("//github.com", ".ghe.com")):
        return server.replace("//", "//api.", 1)
    return server + "/api/v3"


def _retried(first: Callable[[], _T], again: Callable[[], _T] | None) -> _T:
    send, pause = first, 0.0
    for _ in range(_ATTEMPTS - 1):
        try:
            return send()
        except ApiError as error:
            # GitHub asks for growing pauses, and may ban a client that keeps its pace.
            pause = max(error.wait or 0, 2 * pause or _FIRST_PAUSE)
            if not again or error.wait is None or pause > _LONGEST_WAIT:
                raise
            sleep(pause)
            send = again
    return send()


def _refusal(what: str, response: requests.Response) -> ApiError:
    status, headers = response.status_code, response.headers
    try:
        reason = str(dig(response.json(), "message") or response.reason)
    except ValueError:
        reason = response.reason
    message, wait = f"{what}: {status} {reason}", retry_after(headers)
    spent = headers.get("x-ratelimit-remaining") == "0"
    limited = spent or wait is not None or "rate limit" in reason.lower()
    if status == 429 or (status == 403 and limited):
        reset = headers.get("x-ratelimit-reset", "")
        if wait is None:
            wait = int(reset) - time() if spent and reset.isdecimal() else _SECONDARY_WAIT
        return RateLimited(message, status, wait)
    return ApiError(message, status, (wait or 0) if status >= 500 else None)


def _json(response: requests.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise ApiError(f"{response.url} did not answer with JSON", response.status_code) from None


def _origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]
