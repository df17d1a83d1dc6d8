"""Tells which values of a config may be keys, so that none is copied."""

import re
from typing import Any

from dna_ci.commands.typed_secrets import masked_target
from dna_ci.compat.promptfoo.config import Lost

_SECRET = (
    r"(?i).*(?:api.?key|(?<![a-z])key|(?-i:Key)|token|secret|password|passwd|auth|authorization"
    r"|cookie|credentials?|signature)"
)
_PLAINLY = r"(?i)api.?key|(?:api|auth|access|bearer).?token|authorization"
_ASSIGNED = r"""([\w-]{1,64})["']?\]?\s?[:=]\s?["'`]((?:Bearer )?[\w.~+=/-]{12,})["'`]"""


def is_setting_secret(name: str, value: str) -> bool:
    """A provider's setting can come from the environment, so its name or its shape is enough."""
    is_word = re.fullmatch(r"\w+://\S+|(?:Bearer )?[\w.~+=-]{20,}", value)
    return bool(re.fullmatch(_SECRET, name) or (is_word and _looks_secret(value)))


def is_key(name: str, value: str) -> bool:
    """A test's value needs both a name and a shape, since tests of leaks make up secrets."""
    if not re.fullmatch(r"(?:Bearer )?\S{12,}", value):
        return False
    return bool(re.search(_PLAINLY, name) or (re.fullmatch(_SECRET, name) and _looks_secret(value)))


def refuse_keys(value: Any, name: str = "") -> None:
    """Raises Lost if data holds a key at any depth."""
    if isinstance(value, dict):
        for key, each in value.items():
            refuse_keys(each, key)
    elif isinstance(value, list):
        for each in value:
            refuse_keys(each, name)
    elif isinstance(value, str) and is_key(name, value):
        raise Lost(f"{name} may hold a key, so it is not copied")


def refuse_keys_in_code(code: str) -> None:
    for name, value in re.findall(_ASSIGNED, code):
        if _looks_secret(value):
            refuse_keys(value, name)


def _looks_secret(word: str) -> bool:
    if "://" in word:
        return masked_target(f"_={word}") != f"_={word}"
    return any(re.search(r"\d", run) for run in re.findall(r"[a-zA-Z\d]{16,}", word))
