"""Removes the environment's secrets from text. Call it before anything is cut short."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "[REDACTED]"
_SECRET_NAME = re.compile(r"(?i)(?:^|[_-])(?:\w*KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(?:$|[_-])")
# Shorter values are placeholders such as "none", and masking them would garble ordinary words.
_SHORTEST = 8


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: list[str] = []
        self.add(*secrets)

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> "Redactor":
        return cls(
            value
            for name, value in env.items()
            if _SECRET_NAME.search(name) and not _names_a_setting(name)
        )

    def add(self, *secrets: str) -> None:
        stripped = (secret.strip() for secret in secrets)
        forms = {form for text in stripped if len(text) >= _SHORTEST for form in _forms(text)}
        self._forms = sorted({*self._forms, *forms}, key=len, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._forms)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            if form in text:
                text = text.replace(form, MASK)
        return text

    def originals(self, text: str) -> list[str]:
        """What a redacted text may have been. For checks only: never show or store these."""
        return [text.replace(MASK, form) for form in self._forms]

    def json(self, value: object) -> Any:
        """Plain JSON without secrets. Keys stay, since they are what a reader finds things by."""
        if isinstance(value, Mapping):
            return {str(key): self.json(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.json(part) for part in value]
        return value if isinstance(value, int | float | None) else self(str(value))


def _names_a_setting(name: str) -> bool:
    upper = name.upper().replace("-", "_")
    return upper.startswith("GIT_CONFIG_") or upper.endswith(("COMMENT_KEY", "_FILE", "_PATH"))


def _forms(secret: str) -> set[str]:
    """The secret as it is, and as it travels in a URL, in JSON and in an HTTP header."""
    import json
    from base64 import b64encode
    from urllib.parse import quote

    data = secret.encode(errors="replace")
    encoded = (b64encode(raw).decode().rstrip("=") for raw in (data, b"x-access-token:" + data))
    return {secret, quote(data, safe=""), json.dumps(secret)[1:-1], *encoded}
