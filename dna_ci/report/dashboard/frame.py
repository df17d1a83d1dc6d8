"""What every page of the dashboard stands in, whether it is served or written to a file."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from hashlib import sha256
from types import MappingProxyType
from typing import NamedTuple

from markupsafe import Markup, escape

from dna_ci.model.diagnostic import Diagnostic
from dna_ci.report import sentences
from dna_ci.report.dashboard import gates
from dna_ci.report.page import TEMPLATES, asset
from dna_ci.report.plain import inert
from dna_ci.report.text import clip

# The navigation. Each area has a page `NAME.index`, and a module of that name in `web`.
AREAS = {
    "overview": "Overview",
    "agents": "Agents",
    "datasets": "Datasets",
    "experiments": "Experiments",
    "history": "History",
}


class Address(NamedTuple):
    endpoint: str  # AREA.NAME
    query: tuple[tuple[str, str], ...] = ()


class Page(NamedTuple):
    address: Address
    title: str
    template: str
    values: Mapping[str, object]
    script: str | None = None  # A file of `static/` that runs after the common one.


class Notice(NamedTuple):
    """Something that an action has to say."""

    tone: str  # "good", "warn" or "bad".
    text: str
    hint: str | None = None
    diagnostics: Sequence[Diagnostic] = ()


class Form:
    """What was typed into a form that was refused, and why. Each error is shown once."""

    def __init__(
        self,
        id: str,
        typed: Mapping[str, Sequence[str]] | None = None,
        errors: Mapping[str, Notice] = MappingProxyType({}),
    ) -> None:
        self.id, self._typed, self._errors = id, typed, dict(errors)

    def value(self, name: str, default: object) -> str:
        return next(
            iter((self._typed or {}).get(name, ())), "" if default is None else str(default)
        )

    def is_checked(self, name: str, value: str, default: bool) -> bool:
        return default if self._typed is None else value in self._typed.get(name, ())

    def take_error(self, name: str) -> Notice | None:
        return self._errors.pop(name, None)

    def take_errors(self) -> list[Notice]:
        return [self._errors.pop(name) for name in list(self._errors)]


class Frame(NamedTuple):
    link: Callable[[Address], str]  # Gives "" for a page that is not there.
    redact: Callable[[str], str]
    serving: bool = False
    query: Mapping[str, str] = MappingProxyType({})
    notices: Sequence[Notice] = ()
    uncommitted: Sequence[str] = ()
    refused: Form | None = None
    jobs: Sequence[tuple[int, str, bool]] = ()  # Each one's number and title, and whether it ended.


_FRAME = ContextVar[Frame]("frame")


def address(endpoint: str, /, **query: object) -> Address:
    given = ((key, str(value)) for key, value in query.items() if value is not None)
    return Address(endpoint, tuple(sorted(given)))


def render(page: Page, frame: Frame) -> str:
    """A self-contained page, without secrets. The browser runs no script but the page's own."""
    code = Markup("").join(map(asset, filter(None, ("dashboard.js", page.script))))
    area = page.address.endpoint.partition(".")[0]
    areas = [
        (title, frame.link(Address(f"{key}.index")), key == area) for key, title in AREAS.items()
    ]
    before = _FRAME.set(frame)
    try:
        html = _PAGES.get_template(page.template).render(
            page.values,
            title=page.title,
            frame=frame,
            areas=areas,
            script=code,
            script_hash=b64encode(sha256(code.encode()).digest()).decode(),
        )
    finally:
        _FRAME.reset(before)
    return frame.redact(html)


def _link(endpoint: str, /, **query: object) -> str:
    return _FRAME.get().link(address(endpoint, **query))


def _form_state(id: str) -> Form:
    refused = _FRAME.get().refused
    return refused if refused and refused.id == id else Form(id)


def _verbatim(value: object) -> Markup:
    """A field's value, spelled so that nothing on its way out alters what would be saved again."""
    text = str(value)
    if inert(text) == text == _FRAME.get().redact(text):
        return escape(text)
    return Markup("".join(f"&#{ord(character)};" for character in text))


_PAGES = TEMPLATES.overlay()
_PAGES.filters = {
    **TEMPLATES.filters,
    "clip": lambda text, most: clip(_FRAME.get().redact(text), most),
    "verbatim": _verbatim,
}
_PAGES.globals = {
    **TEMPLATES.globals,
    "gates": gates,
    "sentences": sentences,
    "link": _link,
    "form_state": _form_state,
    "serving": lambda: _FRAME.get().serving,
    "query": lambda name: _FRAME.get().query.get(name, ""),
    "whole_query": lambda: _FRAME.get().query,
}
