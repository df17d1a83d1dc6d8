"""Runs a command as a workflow step: inputs in, and outputs set however the command ends."""

import os
from contextlib import suppress
from typing import Literal

from dna_ci.cli import console, inputs, options
from dna_ci.cli.main import declaration, dispatch, find_command, guard, parser_for
from dna_ci.commands.context import Host
from dna_ci.comparison.report import Report
from dna_ci.errors import DnaCiError, Exit
from dna_ci.forge.step import write_outputs
from dna_ci.model.diagnostic import Note
from dna_ci.report.json_report import to_json, verdict_of
from dna_ci.run.kept_cache import KeptCache

_NOTE_LEVELS: dict[Exit, Literal["invalid", "undecided"]] = {
    Exit.INVALID: "invalid",
    Exit.UNDECIDED: "undecided",
}


def main() -> int:
    _take_token()
    step = _Step()
    code = guard(step.run)
    return guard(lambda _: step.finish(Exit(code))) if os.environ.get("GITHUB_OUTPUT") else code


class _Step:
    def __init__(self) -> None:
        self._report = ""
        self._report_before: tuple[int, int] | None = None
        self._error: DnaCiError | None = None
        self._kept = KeptCache.of(os.environ)
        self._restored = self._kept.versions() if self._kept else set()
        self._may_save = False

    def run(self, host: Host) -> int:
        try:
            words = self._words()
            self._guard_cache(words)
            return dispatch(words, host)
        except DnaCiError as error:
            self._error = error
            raise

    def finish(self, code: Exit) -> int:
        outcome = verdict_of(code)
        for warning in write_outputs(os.environ, outcome):
            console.err(f"warning: {warning}")
        self._offer_cache()
        path = self._report or _new_report_path()
        # A report that an earlier run or the change itself left there must not speak for this run.
        if _identity(path) == self._report_before:
            console.write_file(path, console.to_json(self._bare_report(code) | outcome))
        write_outputs(os.environ, {"report_path": _for_later_steps(path)})
        return code

    def _words(self) -> list[str]:
        command, rest = find_command(inputs.command_words())
        parser, flags = parser_for(command), declaration(command).flags
        reports = "--report" in flags and os.environ.get("GITHUB_OUTPUT")
        if reports:
            # Known before the other inputs are read, so that a usage error is reported there too.
            self._expect_report(inputs.read("report"))
        # The inputs go first, so that an option written in `command` has the last word.
        words = [*inputs.arguments(command, flags), *rest]
        if reports:
            self._expect_report(parser.parse_intermixed_args(words).report or _new_report_path())
            words.insert(0, f"--report={self._report}")
        return [*command.split(), *words]

    def _guard_cache(self, words: list[str]) -> None:
        """Decides before any registered code runs, since that code could remove the mark."""
        if self._kept and not {"-h", "--help"}.intersection(words):
            command, rest = find_command(words)
            self._kept.admit(options.settings(parser_for(command).parse_intermixed_args(rest)).live)
            self._may_save = self._kept.may_be_saved

    def _offer_cache(self) -> None:
        """Gives action.yml a new name to save the cache under, or none if it is not to be saved."""
        if self._kept:
            name = ""
            if self._may_save and self._kept.versions() - self._restored:
                self._kept.trim()
                name = os.urandom(8).hex()
            write_outputs(os.environ, {"save_as": name})

    def _expect_report(self, path: str) -> None:
        self._report, self._report_before = path, _identity(path)

    def _bare_report(self, code: Exit) -> dict[str, object]:
        """For a command that writes no report, or that stopped before it could."""
        error = self._error or DnaCiError("The step's log has the details.")
        note = Note(_NOTE_LEVELS.get(code, "info"), error.message, error.hint)
        return to_json(Report(notes=(note,)))


def _take_token() -> None:
    if token := inputs.read("github_token"):
        os.environ["GITHUB_TOKEN"] = token
    for variable in inputs.variables("github_token"):
        os.environ.pop(variable, None)


def _new_report_path() -> str:
    """In the workspace, the one folder that a container and the later steps both can name.

    The name is random so that neither another step nor a link in the checkout can have it.
    """
    folder = f"dna-ci-{os.urandom(4).hex()}"
    console.write_file(f"{folder}/.gitignore", "*\n")
    return f"{folder}/report.json"


def _for_later_steps(path: str) -> str:
    """A container sees the workspace at another path than the runner does."""
    return os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_mtime_ns
    return None
