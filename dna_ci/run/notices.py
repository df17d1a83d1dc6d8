"""What a reader should be told about a live run, each thing once."""

from typing import Literal, NamedTuple

Level = Literal["info", "notice", "invalid", "undecided"]


class Notice(NamedTuple):
    level: Level
    message: str
    hint: str | None = None


class Notices:
    def __init__(self) -> None:
        self._seen: set[Notice] = set()

    def add(self, level: Level, message: str, hint: str | None = None) -> None:
        self._seen.add(Notice(level, message, hint))

    def all(self) -> list[Notice]:
        """Sorted, since threads add them in no fixed order."""
        return sorted(self._seen, key=str)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
