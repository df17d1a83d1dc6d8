"""Exit codes, and the failures that end a command with a message instead of a traceback."""

from enum import IntEnum


class Exit(IntEnum):
    """The lower-cased name is the verdict."""

    PASS = 0
    REGRESSION = 1
    INVALID = 2
    UNDECIDED = 3
    GATE_BREACH = 23


class DnaCiError(Exception):
    """Something that the user can mend: the message gives the cause, the hint the remedy."""

    exit_code: int = Exit.UNDECIDED

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Invalid(DnaCiError):
    """Wrong usage, a broken document, or nothing to check."""

    exit_code = Exit.INVALID


class Undecided(DnaCiError):
    """Something outside the documents stood in the way, such as a failed fetch."""

    exit_code = Exit.UNDECIDED


class Refused(DnaCiError):
    """A gate or a permission said no."""

    exit_code = Exit.GATE_BREACH
