"""The folder of replies that the composite action carries from one run to the next."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from dna_ci.files.writes import write_text
from dna_ci.model.settings import LiveOptions, is_code

# These run a stranger's change with the default branch's secrets, and with its cache.
PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run")
MOST_BYTES = 128 * 2**20
_BLOCK_BYTES = 4096  # What even the smallest file takes.


class KeptCache(NamedTuple):
    folder: str
    event: str
    run: str

    @classmethod
    def of(cls, env: Mapping[str, str]) -> Self | None:
        """None anywhere but in the composite action."""
        if folder := env.get("DNA_CI_KEPT_CACHE"):
            return cls(folder, env.get("GITHUB_EVENT_NAME", ""), env.get("GITHUB_RUN_ID", ""))
        return None

    @property
    def may_be_saved(self) -> bool:
        return self.event not in PRIVILEGED_EVENTS and not os.path.lexists(self._mark)

    def admit(self, options: LiveOptions) -> None:
        """Notes any code that a step registers, which could sign replies, for the whole job."""
        places = (text.partition("=")[2] for text in (*options.targets, *options.base_targets))
        if options.checks or any(map(is_code, places)):
            write_text(self._mark, "")

    def files(self) -> dict[str, os.stat_result]:
        with suppress(OSError), os.scandir(self.folder) as found:
            return {each.path: os.lstat(each) for each in found if each.is_file()}
        return {}

    def versions(self) -> set[tuple[str, int]]:
        """An entry that is written again is a new file, and one that is only read is not."""
        return {(path, status.st_ino) for path, status in self.files().items()}

    def trim(self) -> None:
        """Deletes the entries that were used longest ago, until the rest fit the limit."""
        room = MOST_BYTES
        for path, status in sorted(self.files().items(), key=lambda file: -file[1].st_mtime):
            room -= max(status.st_size, _BLOCK_BYTES)
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)

    @property
    def _mark(self) -> str:
        return f"{self.folder}-ran-code-{self.run}"
