"""Everything that the command line writes passes through here, to lose its secrets first."""

import io
import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import TextIO

from dna_ci.files.writes import write_text
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.redaction import Redactor
from dna_ci.report.plain import format_diagnostic, inert
from dna_ci.run.runner import Runner
from dna_ci.wording import spending

_STYLE = r"(\x1b\[(?:[0124]|3[1-6])m)"
_redact = Redactor()


def start(redactor: Redactor) -> None:
    """Learns the secrets of the environment that a command is about to run in."""
    global _redact
    _redact = redactor


def colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    on_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return on_terminal or bool(os.environ.get("FORCE_COLOR"))


def out(text: str) -> None:
    """Print lines. In colour, the only escapes let through are those of the renderer's styles."""
    text = _redact(text)
    pieces = re.split(_STYLE, text) if "\x1b" in text and colour() else [text]
    safe = (piece if index % 2 else inert(piece) for index, piece in enumerate(pieces))
    _write(sys.stdout, _line("".join(safe)))


def err(text: str) -> None:
    _write(sys.stderr, _line(inert(_redact(text))))


def problem(message: str, hint: str | None, level: str = "error") -> None:
    err(f"{level}: {message}" + (f"\n  hint: {hint}" if hint else ""))


def notes(found: Iterable[Note], level: str = "note") -> None:
    for note in found:
        problem(note.message, note.hint, level)


def tell_usage(runner: Runner) -> None:
    """Says what the calls met and cost, for commands whose stdout has no place for that."""
    notes(runner.notes)
    if runner.usage.calls or runner.usage.cached:
        err(spending(*runner.usage))


def show(args: Namespace, data: Callable[[], object], text: Callable[[], str]) -> None:
    """Prints a result as JSON or as text, whichever was asked for."""
    if args.json:
        out_json(data())
    else:
        out(text())


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for found in diagnostics:
        err(format_diagnostic(found))


def exact(text: str) -> None:
    """Print a prompt as it is, for programs to read."""
    _write(sys.stdout, text)


def commands(lines: Iterable[str], *, on_stderr: bool = False) -> None:
    """Print our own workflow commands. Runners read stderr too, for when stdout is JSON."""
    text = "".join(f"{_redact(line)}\n" for line in lines)
    _write(sys.stderr if on_stderr else sys.stdout, text)


def to_json(value: object) -> str:
    text = io.StringIO()  # `dumps` would hold every piece of a large report, beside the whole.
    text.writelines(json.JSONEncoder(indent=2, ensure_ascii=False, default=str).iterencode(value))
    # The same value to a JSON reader, but no longer a workflow command.
    return _redact(text.getvalue()).replace("##[", "##\\u005b") + "\n"


def out_json(value: object) -> None:
    _write(sys.stdout, to_json(value))


def write_file(path: str, text: str) -> None:
    write_text(path, _redact(text))


def _line(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def _write(stream: TextIO, text: str) -> None:
    # Bytes, so that neither the locale nor Windows' line endings change what we print.
    stream.flush()
    stream.buffer.write(text.encode(errors="backslashreplace"))
    stream.buffer.flush()
