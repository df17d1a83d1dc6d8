"""One document, however it was stored."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from dna_ci.documents.places import Spot
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Diagnostic, Severity

OWN_API = "dna-ci/v1"  # The apiVersion of the documents that dna-ci defines.


class Document:
    """Values and their lines. Nobody changes them, since both commits of a check share them."""

    def __init__(
        self, envelope: Mapping[str, Any], path: str, locate: Callable[[], Spot], marker: str = ""
    ) -> None:
        self.envelope = envelope
        self.path = path
        self.marker = marker  # The file name that made a bundle of its folder; empty for YAML.
        self._locate = locate
        self.api_version: str = _text(envelope.get("apiVersion"))
        self.kind: str = _text(envelope.get("kind"))
        self.metadata: Mapping[str, Any] = mapping(envelope.get("metadata"))
        self.spec: Mapping[str, Any] = mapping(envelope.get("spec"))
        self.name: str = _text(self.metadata.get("name"))

    def __repr__(self) -> str:
        return f"<{self.label} in {self.path}>"

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def key(self) -> tuple[str, Any]:
        """What DNA tells documents apart by. To it, the name 404 is not the name "404"."""
        name = self.metadata.get("name", "")
        return self.kind, self.name if isinstance(name, list | dict | set) else name

    @cached_property
    def traced(self) -> Mapping[str, Any]:
        """The envelope, with every scalar knowing its place."""
        envelope: Mapping[str, Any] = self._root.trace(self.envelope)
        return envelope

    @cached_property
    def _root(self) -> Spot:
        return self._locate()

    def spot(self, *keys: str | int) -> Spot:
        """Where a value is written, or else the nearest value around it."""
        spot = self._root
        for key in keys:
            child = spot.child(key)
            if child is None:
                break
            spot = child
        return spot

    def line(self, *keys: str | int) -> int:
        return self.spot(*keys).line

    def diagnostic(
        self,
        code: str,
        message: str,
        hint: str,
        at: Keys = (),
        subject: str = "",
        severity: Severity = "error",
    ) -> Diagnostic:
        spot = self.spot(*at)
        return Diagnostic(code, spot.path, spot.line, message, hint, severity, self.label, subject)

    def warning(
        self, code: str, message: str, hint: str, at: Keys = (), subject: str = ""
    ) -> Diagnostic:
        return self.diagnostic(code, message, hint, at, subject, "warning")


def decode(data: bytes) -> str:
    """A file's text as DNA reads it, where CRLF and CR are LF."""
    text = data.decode()
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def mapping(value: Any) -> Mapping[Any, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def brief(value: Any) -> str:
    """A value as a message quotes it."""
    shown = repr(value) if isinstance(value, str) else str(value)
    return shown if len(shown) <= 80 else shown[:77] + "..."


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def enveloped(api: str, kind: str, name: str, spec: object) -> dict[str, Any]:
    """A new document, with its keys in the order that people write them."""
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}
