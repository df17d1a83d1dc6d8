"""Lets a request in only from the person who started the server.

The token is the first step of every path. A cookie would also be sent to every other server on
this machine, since cookies know no ports.
"""

from collections.abc import Iterable
from hmac import compare_digest
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
# Each page adds a policy that names its one script.
_HEADERS = (
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
)


class Guard:
    def __init__(self, app: WSGIApplication, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        def start_guarded(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            return start(status, [*headers, *_HEADERS], *more)

        token, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if why := self._refusal(environ, token):
            return Response(f"{why}\n", 403)(environ, start_guarded)
        inner = {**environ, "SCRIPT_NAME": f"/{token}", "PATH_INFO": slash + rest}
        return self._app(inner, start_guarded)

    def _refusal(self, environ: WSGIEnvironment, token: str) -> str | None:
        host = environ.get("HTTP_HOST", "").lower()
        if host not in self._hosts:
            return "This server answers only at the address that `dna-ci serve` printed."
        # A link from elsewhere may open a page, but no other page may send a form or read one.
        is_link = environ["REQUEST_METHOD"] == "GET" and "HTTP_ORIGIN" not in environ
        is_ours = environ.get("HTTP_ORIGIN") in (None, f"http://{host}")
        if not (
            is_link or (is_ours and environ.get("HTTP_SEC_FETCH_SITE") in (None, "same-origin"))
        ):
            return "This server takes no request from another site."
        if not compare_digest(token.encode(), self._token.encode()):
            return "Open the whole address that `dna-ci serve` printed. It changes with each start."
        return None
