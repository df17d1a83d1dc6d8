"""What a route works with: the working tree, the form that was sent, and the ways to answer."""

import gc
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from flask import Flask, g, redirect, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from dna_ci.commands.dashboard import uncommitted
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import BadField, DnaCiError, Invalid, Refused, full_disk_hint
from dna_ci.model.diagnostic import Broken
from dna_ci.report.dashboard.frame import Address, Form, Frame, Notice, Page, render
from dna_ci.sources.project import Scope
from dna_ci.web.session import CURRENT, Session


class NotFound(Invalid):
    """What an address names is not there, or no longer."""


def install(app: Flask, session: Session) -> None:
    @app.before_request
    def begin() -> None:
        CURRENT.set(session)
        g.closing, g.errors = ExitStack(), {}
        if request.blueprint != "jobs":
            g.closing.enter_context(session.answering)

    @app.after_request
    def tidy(response: Response) -> Response:
        # Left to pile up, the working trees of earlier requests would hold up a later one.
        response.call_on_close(lambda: gc.collect(0))
        return response

    app.teardown_request(lambda _: g.pop("closing", ExitStack()).close())
    app.register_error_handler(Exception, _failed)


def context(**live: Any) -> HistoryContext:
    """The request's view of the working tree, or another with these `LiveOptions` replaced."""
    found: HistoryContext | None = None if live else g.get("context")
    session, only_reads = CURRENT.get(), request.method == "GET" and request.blueprint != "jobs"
    opening = session.open_for_reading if only_reads else session.open
    found = found or g.closing.enter_context(opening(**live))
    if not live:
        g.context = found
    return found


def scope_at(path: str, name: str) -> Scope:
    """The suites of one file share its path, and each has the `name` of all that it holds."""
    there = context().scopes_at(path)
    for scope in (each for each in there if each.name == name or not there[1:]):
        return scope
    raise NotFound(f"nothing named {name!r} is at {path!r}", "it may have been moved or removed")


def page_number() -> int:
    return request.args.get("page", 1, int)


def typed(name: str) -> str:
    """A field's text. A browser sends each line break as CRLF."""
    return request.form.get(name, "").replace("\r\n", "\n")


def required(name: str, message: str) -> str:
    if not (text := typed(name).strip()):
        raise BadField(name, message)
    return text


@contextmanager
def attempt() -> Iterator[None]:
    """Keeps an error for `show`, which gives the form back as it was typed."""
    try:
        yield
    except DnaCiError as error:
        g.errors[error.field if isinstance(error, BadField) else ""] = notice_of(error)


@contextmanager
def about(field: str) -> Iterator[None]:
    """Lays an error in the block at a field's door."""
    try:
        yield
    except DnaCiError as error:
        raise BadField(field, error.message, error.hint) from error


def tell(text: str, *, changed: Iterable[str] = (), tone: str = "good") -> None:
    """Says something on the next page. `changed` names the files that were written."""
    CURRENT.get().tell(Notice(tone, text), changed)


def go(endpoint: str, /, **query: Any) -> Response:
    return redirect(url_for(endpoint, **query), 303)


def show(page: Page, status: int = 200) -> Response:
    session = CURRENT.get()
    sent = {name: request.form.getlist(name) for name in request.form}
    sent = {name: [text.replace("\r\n", "\n") for text in sent[name]] for name in sent}
    refused = Form(typed("form"), sent, g.errors) if g.errors else None
    waiting: list[str] = []
    with suppress(DnaCiError):  # This may be the page that tells why the tree cannot be read.
        waiting = uncommitted(context(), session.changed)
    watched = (request.view_args or {}).get("number") if request.blueprint == "jobs" else None
    others = ((n, job) for n, job in session.jobs.items() if n != watched and not job.was_seen)
    jobs = [(number, job.title, job.ended.is_set()) for number, job in others]
    notices, redactor = session.take_notices(), session.host.redactor
    frame = Frame(_link, redactor, True, request.args, notices, waiting, refused, jobs)
    html = render(page, frame).encode(errors="backslashreplace")
    return Response(html, 422 if refused and status == 200 else status, mimetype="text/html")


def notice_of(error: BaseException) -> Notice:
    if isinstance(error, DnaCiError):
        listed = error.unlisted if isinstance(error, Broken) else ()
        return Notice("bad", error.message, full_disk_hint(error.message) or error.hint, listed)
    if isinstance(error, OSError) and (remedy := full_disk_hint(str(error))):
        return Notice("bad", f"cannot write {error.filename or 'a file'}: {error.strerror}", remedy)
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}:{place.lineno}"
    said = f"dna-ci crashed at {where} ({type(error).__name__}: {error})"
    return Notice("bad", said, "this is a fault in dna-ci; please report it")


def show_error(error: BaseException, title: str, back: str) -> Response:
    statuses = {NotFound: 404, Invalid: 422, Refused: 403, DnaCiError: 503, BaseException: 500}
    status = next(status for kind, status in statuses.items() if isinstance(error, kind))
    return _problem(title, notice_of(error), back, status)


def _failed(error: Exception) -> Response:
    # The guard has let the request in, so a page that it came from is one of ours.
    came_from = request.referrer or ""
    back = came_from if came_from.startswith(request.url_root) else url_for("overview.index")
    if isinstance(error, HTTPException):
        said = "There is no page at this address." if error.code == 404 else error.description
        return _problem(error.name, Notice("bad", str(said)), back, error.code or 500)
    title = "Not found" if isinstance(error, NotFound) else "That did not work"
    return show_error(error, title, back)


def _problem(title: str, notice: Notice, back: str, status: int) -> Response:
    at, values = Address(request.endpoint or ""), {"problem": notice, "back": back}
    return show(Page(at, title, "dashboard/problem.html", values), status)


def _link(address: Address) -> str:
    query: dict[str, Any] = dict(address.query)
    return url_for(address.endpoint, **query)
