"""Masks what may be a secret in an address or a command that the user typed.

The environment's secrets are known by value. One that a workflow wrote into an option is not,
so it is told by its place or its shape.
"""

import re

from dna_ci.leaks import MASK

_NAME = (
    r"(?:key|token|secret|pass|password|passwd|passphrase|pwd|pw|auth|authorization|bearer"
    r"|credentials?|cookie|session|sig|signature|code|jwt|\bpat|_pat)(?:[_-](?:id|value))?"
)
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'&;|]+)"""
# In each, the first group stays and the second is the secret.
_PLACES = (
    r"(://)([^\s/:]+:(?!\d+/)\S+|[^\s/?]+)(?=@)",
    r"""([?&#][\w.-]+=)(?!(?:[a-z]{1,12}|v?\d{1,6}|\d{4}-\d\d-\d\d(?:-preview)?)(?![^\s"'&#]))"""
    r"""([^\s"'&#]+)""",
    r"""((?:\s-H|--header)[\s=]*["']?(?!(?i:content-type|accept):)[\w-]+:\s*)([^"']+)""",
    r"""(?i)(\bbearer\s+)([^\s"']+)""",
    rf"""(?i)({_NAME}\\?["']?(?:=|:(?!\d{{1,5}}\b)\s*+)"""
    rf"""(?:(?:bearer|basic|token)\s+)?+\\?)({_VALUE})""",
    rf"(?i)(\s--?[\w-]*{_NAME}\s+)(?!-)({_VALUE})",
    r"""((?:\s-u|--user)[\s=]*["']?[^\s:]*:)([^\s"']+)""",
    rf"((?<!mkdir)\s-p\s*+)(?![\d:]+(?:\s|$)|ort\b)({_VALUE})",
)
_REFERENCE = r"""["']?(?:(?i:bearer|basic|token) )?\$(?:[A-Z_][A-Z\d_]*|\{\w+\})["']?"""
_ISSUED = r"(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox\w|hf)[-_].{8}"
_RANDOM = r"\d{9}|[a-zA-Z]{24}|(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{6}"


def masked_target(text: str) -> str:
    """The value of a `--target`."""
    if re.fullmatch(r"[\w.-]+=python:[\w.]+:[\w.]+", text):
        return text
    kind = re.match(r"(?:[\w.-]+=)?", text)
    assert kind
    where = text[kind.end() :]
    for place in _PLACES:
        where = re.sub(place, _mask_value, where)
    return kind[0] + re.sub(r"""\w+://[^/\s]*([^\s"'?]*)|[\w+/.~$\\-]+""", _mask_shapes, where)


def masked_header(text: str) -> str:
    """The value of a `--target-header`, where a secret may stand in its variable's place."""
    named = re.fullmatch(r"([\w.-]+=\s*[\w-]+\s*:\s*)(.*)", text)
    if not named:
        return MASK
    is_variable = re.fullmatch(r"[A-Z]+\d?|[A-Z\d]*_[A-Z\d_]*|[a-z]+(?:_[a-z]+)+", named[2])
    return text if is_variable else named[1] + MASK


def _mask_value(found: re.Match[str]) -> str:
    return found[0] if re.fullmatch(_REFERENCE, found[2]) else found[1] + MASK


def _mask_shapes(found: re.Match[str]) -> str:
    """Of an address, the steps of its path; of other words, all but files and variables."""
    word, path = found[0], found[1]
    if path is not None:
        return word.removesuffix(path) + "/".join(map(_mask_token, path.split("/")))
    return word if re.fullmatch(r"[/\\.~$].*|.*\.[a-z]{1,4}|--.*", word) else _mask_token(word)


def _mask_token(word: str) -> str:
    is_token = re.match(_ISSUED, word) or (len(word) >= 12 and re.search(_RANDOM, word))
    return MASK if is_token else word
