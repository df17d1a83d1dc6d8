"""Recognises a full disk, whichever write ran into it."""

# As the system, git and Python's `tempfile` put it.
_SIGNS = (
    "No space left on device",
    "Disk quota exceeded",
    "not enough space on the disk",
    "Out of diskspace",
    "No usable temporary directory",
)


def full_disk_hint(message: str) -> str | None:
    """The remedy, if an error's message tells of a full disk."""
    if any(sign in message for sign in _SIGNS):
        return "free some space on that disk; temporary files go to the folder that TMPDIR names"
    return None
