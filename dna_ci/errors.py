"""Exit codes, and the failures that end a command with a message instead of a traceback."""

from enum import IntEnum

# As the system, git and Python's `tempfile` put it.
_FULL_DISK = (
    "No space left on device",
    "Disk quota exceeded",
    "not enough space on the disk",
    "Out of diskspace",
    "No usable temporary directory",
)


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


class BadField(Invalid):
    """One of the values that were given is wrong. A form shows the error beside that field."""

    def __init__(self, field: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.field = field


class Undecided(DnaCiError):
    """Something outside the documents stood in the way, such as a failed fetch."""

    exit_code = Exit.UNDECIDED


class NoVerdict(Undecided):
    """A custom check's code is not there, broke, or gave neither a pass nor a failure."""


class Refused(DnaCiError):
    """A gate or a permission said no."""

    exit_code = Exit.GATE_BREACH


def full_disk_hint(message: str) -> str | None:
    """The remedy, if an error's message tells of a full disk."""
    if any(sign in message for sign in _FULL_DISK):
        return "free some space on that disk; temporary files go to the folder that TMPDIR names"
    return None
