"""Removes the environment's secrets from text. Call it before anything is cut short."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from dna_ci import leaks

_SECRET_NAME = re.compile(
    r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(?:$|[_-])"
    r"|(?:(?<!BY)PASS|[_-](?:PWD|PAT|AUTH|DSN|COOKIE)|AUTHORIZATION|CONNECTION_?STRING"
    r"|WEBHOOK(?:_URL)?)$"
)
_SECRETS_NAME = r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD)S(?:$|[_-])"
_LOGIN_NAME = r"(?i)AUTH|CREDENTIAL|PASS"
_URL_LOGIN = r"(\w+)://([^\s/:@]*):([^\s/]+)@"
# The token of a header, and the password in JSON or in a connection string.
_LABELLED = (
    r"""(?i)(?:^(?:bearer|basic|token) +|(?:password|passwd|pwd|secret|token|key)"?\s*[=:]\s*)"""
    r"""(?:"((?:[^"\\]|\\.)*+)"|([^\s;&,"']+))"""
)
_PIECE = r"""[^\s,;:=?&@"'{}\[\]]+"""
_RANDOM = r"[A-Za-z\d]{20}|(?:\d+[A-Za-z]+){3}"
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
            if not _names_a_setting(name):
                redactor.add(*_secrets_in(name, value))
            if "@" in value and "://" in value:
                redactor._add_passwords(value)
        return redactor

    def add(self, *secrets: str) -> None:
        for secret in secrets:
            for part in _parts(secret):
                if len(part) >= _SHORTEST and part.lower() not in leaks.PLACEHOLDERS:
                    self._forms += _forms(part)
                elif len(part) >= _SHORTEST_IN_ERRORS:
                    self._wordlike.add(part)
            # HTTP clients name a webhook by its path alone.
            if "://" in secret and (url := re.fullmatch(r"https?://[^/]+(/\S{7,})\s*", secret)):
                self._wordlike.add(url[1])
        if secrets:
            self._forms = sorted({*self._forms}, key=len, reverse=True)

    def _add_passwords(self, urls: str) -> None:
        from urllib.parse import unquote

        for scheme, user, password in re.findall(_URL_LOGIN, urls):
            if password == user or scheme.startswith(password):
                self._wordlike.add(password)
            else:
                self.add(password, unquote(password))

    def beyond(self, supplied: str) -> "Redactor":
        """A redactor of the secrets that a text does not hold."""
        rest, given = Redactor(), [form for form in self._forms if form in supplied]
        harmless = {form for secret in given for form in _forms(secret)}
        rest._forms = [form for form in self._forms if form not in harmless]
        return rest

    def __bool__(self) -> bool:
        return bool(self._forms)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            if form in text:
                text = text.replace(form, leaks.MASK)
        return text

    def reply(self, text: str, asked: str = "") -> str:
        """A reply as it may be shown or stored: also without keys, cards and identity numbers.

        It loses what it repeats of those too, and of any in what was `asked`.
        """
        text, shapes = self(text), (*leaks.SECRETS, *leaks.IDENTITY)
        found = list(leaks.sightings(text, shapes))
        text = leaks.masked(text, found)
        found += leaks.sightings(asked, shapes) if asked else ()
        return leaks.masked(text, leaks.echoes(text, found))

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


def _secrets_in(name: str, value: str) -> list[str]:
    if _SECRET_NAME.search(name):
        if value.isalpha() and value.upper() in name.upper().split("_"):
            return []  # Such as KEYCLOAK_PASSWORD=keycloak.
        login = ":" in value and re.search(_LOGIN_NAME, name)
        return [value, *(re.findall(r"^[\w.@+-]*:(?!//)(.+)", value) if login else ())]
    if not re.search(_SECRETS_NAME, name):
        return []
    # A plural is as often a setting: MAX_TOKENS, SORT_KEYS or SECRETS_REGION.
    sign = r"\d[A-Za-z]|[A-Za-z][_-]?\d|[A-Za-z]{20}" if name[-1] in "Ss" else _RANDOM
    return [piece for piece in re.findall(_PIECE, value) if re.search(sign, piece)]


def _parts(secret: str) -> set[str]:
    """The secret, and what a program may print of it: a line, a field or a step of its URL."""
    lines = (line.strip() for line in secret.replace("\\n", "\n").splitlines())
    parts = {secret.strip(), *(line for line in lines if not line.startswith("-----"))}
    if secret.replace("_", "").replace("-", "").isalnum():
        return parts
    labelled = (quoted or plain for quoted, plain in re.findall(_LABELLED, secret))
    pieces = re.findall(_PIECE, secret.replace("/", " ") if "://" in secret else secret)
    random = (piece for piece in pieces if len(piece) >= 12 and re.search(_RANDOM, piece))
    return {*parts, *labelled, *random}


def _forms(secret: str) -> set[str]:
    """The secret as it is, and as it travels in a URL, in JSON, in HTML and in an HTTP header."""
    from urllib.parse import quote, quote_plus

    data, in_json = secret.encode(errors="replace"), json.dumps(secret)[1:-1]
    html = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    quotes = (('"', "'"), ("&quot;", "&#x27;"), ("&quot;", "&#39;"), ("&#34;", "&#39;"))
    return {
        *(secret, in_json, in_json.replace("/", "\\/")),
        *(quote(data), quote(data, safe=""), quote_plus(data)),
        *(html.replace('"', double).replace("'", single) for double, single in quotes),
        *(b64encode(raw).decode().rstrip("=") for raw in (data, b"x-access-token:" + data)),
    }
