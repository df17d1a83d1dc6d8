"""Says why a YAML file cannot be read as it was meant."""

import re
from collections.abc import Iterator

from dna_ci.documents.places import YamlSpot
from dna_ci.documents.yaml_values import YamlError, YamlLimit
from dna_ci.model.diagnostic import Diagnostic

_YAML_HINTS = (
    ("mapping values", "put the text in quotes: it holds ': '"),
    ("a key is a list", "put the text in quotes: YAML reads an opening { or [ as a collection"),
    ("escape", "use single quotes, in which a backslash is an ordinary character"),
    ("hexdecimal", "use single quotes, in which a backslash is an ordinary character"),
    ("tab character", "indent with spaces"),
    ("cannot start any token", "indent with spaces, and quote text that starts with @, ` or %"),
)


def bad_yaml(path: str, data: bytes, error: YamlError) -> Diagnostic:
    code = "yaml-limit" if isinstance(error, YamlLimit) else "bad-yaml"
    message, hint = f"the file is not read: {error.problem}", yaml_hint(error, data.decode())
    subject = f"{error.problem}: {_line_text(data, error.line)}"
    return Diagnostic(code, path, error.line, message, hint, subject=subject)


def yaml_hint(error: YamlError, text: str) -> str:
    if isinstance(error, YamlLimit):
        return "split or simplify the file"
    if re.search(r"(?m)^ *(-|[\w-]+:)?\xa0", text[:100_000]):
        return "replace the no-break spaces (U+00A0) with ordinary ones"
    if text.lstrip().startswith("```"):
        return "remove the ``` lines"
    otherwise = "check the indentation, brackets and quotes on and above this line"
    return next((hint for words, hint in _YAML_HINTS if words in error.problem), otherwise)


def not_utf8(path: str, data: bytes, error: UnicodeDecodeError, effect: str) -> Diagnostic:
    line = data.count(b"\n", 0, error.start) + 1
    message = f"the file is not UTF-8 (byte 0x{data[error.start]:02X}), {effect}"
    subject = _line_text(data, line)
    return Diagnostic("not-utf8", path, line, message, "save it as UTF-8", subject=subject)


def duplicate_keys(spot: YamlSpot, label: str) -> Iterator[Diagnostic]:
    for key, line in spot.repeated_keys():
        message = f"{key.rpartition('.')[2]!r} is written twice, and only the last one counts"
        hint = "keep one; in a list, start each item with `- `"
        yield Diagnostic("duplicate-key", spot.path, line, message, hint, "error", label, key)


def _line_text(data: bytes, line: int) -> str:
    return data.split(b"\n", line)[:line][-1][:200].decode(errors="backslashreplace").strip()
