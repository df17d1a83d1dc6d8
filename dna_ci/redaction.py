"""Removes the environment's secrets from text. Call it before anything is cut short."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dna_ci import leaks

_SECRET_NAME = re.compile(
    r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(?:$|[_-])"
    r"|(?:(?<!BY)PASS|[_-](?:PWD|PAT|AUTH|DSN|COOKIE)|AUTHORIZATION|CONNECTION_?STRING"
    r"|WEBHOOK(?:_URL)?)$"
)
_URL_LOGIN = r"(\w+)://([^\s/:@]*):([^\s/]+)@"
# Shorter values are placeholders such as "none", and masking them would garble ordinary words.
_SHORTEST = 8
_SHORTEST_IN_ERRORS = 4


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: list[str] = []
        self._wordlike: set[str] = set()  # Masked in errors alone.
        self.add(*secrets)

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> "Redactor":
        redactor = cls()
        for name, value in env.items():
            if _SECRET_NAME.search(name) and not _names_a_setting(name):
                redactor.add(value)
            if "@" in value and "://" in value:
                redactor._add_passwords(value)
        return redactor

    def add(self, *secrets: str) -> None:
        parts = {part for secret in secrets for part in _parts(secret)}
        forms = {form for text in parts if len(text) >= _SHORTEST for form in _forms(text)}
        self._forms = sorted({*self._forms, *forms}, key=len, reverse=True)
        self._wordlike |= {text for text in parts if _SHORTEST_IN_ERRORS <= len(text) < _SHORTEST}

    def _add_passwords(self, urls: str) -> None:
        from urllib.parse import unquote

        for scheme, user, password in re.findall(_URL_LOGIN, urls):
            if password in (user, "password") or scheme.startswith(password):
                self._wordlike.add(password)
            else:
                self.add(password, unquote(password))

    def __bool__(self) -> bool:
        return bool(self._forms)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            if form in text:
                text = text.replace(form, leaks.MASK)
        return text

    def reply(self, text: str) -> str:
        """A reply as it may be shown or stored: also without keys, cards and identity numbers."""
        text = self(text)
        return leaks.masked(text, leaks.sightings(text, (*leaks.SECRETS, *leaks.IDENTITY)))

    def error(self, text: str) -> str:
        """What a failing program said, without anything that looks like a credential."""
        text = self.reply(text)
        for word in sorted(self._wordlike, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", leaks.MASK, text)
        return leaks.masked(text, leaks.sightings(text, leaks.SETTINGS))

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


def _parts(secret: str) -> set[str]:
    """The secret and each of its lines, since a shell may print them joined in another way."""
    lines = (line.strip() for line in secret.replace("\\n", "\n").splitlines())
    return {secret.strip(), *(line for line in lines if not line.startswith("-----"))}


def _forms(secret: str) -> set[str]:
    """The secret as it is, and as it travels in a URL, in JSON and in an HTTP header."""
    import json
    from base64 import b64encode
    from urllib.parse import quote

    data = secret.encode(errors="replace")
    encoded = (b64encode(raw).decode().rstrip("=") for raw in (data, b"x-access-token:" + data))
    return {secret, quote(data, safe=""), json.dumps(secret)[1:-1], *encoded}
