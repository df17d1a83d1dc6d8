"""Turns the action's inputs into arguments of the command line."""

import os
import re
from collections.abc import Iterator, Mapping
from glob import glob

from dna_ci.cli import console
from dna_ci.cli.options import OPTIONS, Option
from dna_ci.errors import Invalid

_BOOLEANS = {"true": True, "True": True, "TRUE": True}
_BOOLEANS |= {"false": False, "False": False, "FALSE": False}
# A backslash escapes nothing, because it separates folders on Windows.
_QUOTED = r""""([^"]*)"|'([^']*)'"""
_WORD = rf"""(?:{_QUOTED}|[^\s"'])+"""


def variables(name: str) -> tuple[str, str]:
    """The hyphenated spelling is first, since the other may hold only action.yml's default."""
    return f"INPUT_{name.upper().replace('_', '-')}", f"INPUT_{name.upper()}"


def read(name: str) -> str:
    """An input's text. A runner passes "" for one that is not set."""
    hyphenated, plain = (os.environ.get(variable, "").strip() for variable in variables(name))
    return hyphenated or plain


def command_words() -> list[str]:
    """The `command` input, split at spaces outside quotes and with its globs expanded."""
    text = read("command") or "check"
    if re.sub(_WORD, "", text).strip():
        raise Invalid("the input `command` has a quote that is never closed", "close the quote")
    return [word for match in re.finditer(_WORD, text) for word in _expand(match[0])]


def arguments(command: str, flags: Mapping[str, bool]) -> Iterator[str]:
    """The inputs that are set and that this command takes. `flags` says which may repeat."""
    for name, option in OPTIONS.items():
        given = _as_arguments(option, read(name))
        if option.flag not in flags:
            if given and read(name) != str(option.default):
                console.err(f"warning: `dna-ci {command}` has no use for the input `{name}`")
            continue
        if given[1:] and not flags[option.flag]:
            raise Invalid(f"`dna-ci {command}` takes only one `{name}`", "use a step for each")
        yield from given


def _as_arguments(option: Option, text: str) -> list[str]:
    if text and option.kind == "flag":
        if text not in _BOOLEANS:
            raise Invalid(f"the input `{option.name}` is {text!r}", "use true or false")
        return [option.flag] if _BOOLEANS[text] else []
    values = [line.strip() for line in text.splitlines()] if option.kind == "repeat" else [text]
    if "--" in values:  # argparse drops it, even after an equals sign.
        raise Invalid(f"the input `{option.name}` is '--'", "give a value, or leave it empty")
    # Joined to its flag, a value that starts with a hyphen cannot be read as another option.
    return [f"{option.flag}={value}" for value in values if value]


def _expand(word: str) -> list[str]:
    """As in a shell, a word that has quotes or that matches no file stays one word."""
    bare = re.sub(_QUOTED, r"\1\2", word)
    if bare != word or word.startswith("-") or not re.search(r"[*?[]", word):
        return [bare]
    # The change under test chooses the names of its files, so one must not pass for an option.
    paths = sorted(glob(word, recursive=True))
    return [f"./{path}" if path.startswith("-") else path for path in paths] or [word]
