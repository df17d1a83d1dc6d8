"""Replies on disk, a file each. A file appears whole or not at all, and the first one stays."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeVar

from dna_ci import limits
from dna_ci.documents.typed_json import decode, encode
from dna_ci.errors import Invalid
from dna_ci.files.git import Git
from dna_ci.files.writes import write_bytes
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Sample, Transcript

T = TypeVar("T", Transcript, Sample)


class Cache:
    def __init__(self, folder: str | None, env: Mapping[str, str], notes: set[Note]) -> None:
        self._folder = os.path.realpath(os.path.expanduser(folder or _user_folder(env)))
        self._notes = notes
        if os.path.isdir(self._folder) and _is_tracked(self._folder, env):
            raise Invalid(
                f"git tracks files in the cache folder {folder or self._folder},"
                " so a change could bring its own replies",
                "choose a folder outside the repository, or `git rm -r --cached` it and ignore it",
            )

    def get(self, key: str, kind: type[T]) -> T | None:
        """Reads an entry. A damaged one is a miss."""
        with suppress(OSError, ValueError, Invalid), open(self._path(key), "rb") as file:
            return decode(kind, json.loads(file.read(16 * limits.REPLY_BYTES)))
        return None

    def put(self, key: str, value: T) -> T:
        """Writes an entry, and gives the one now there, which a parallel job may have written."""
        path, data = self._path(key), json.dumps(encode(value)).encode()
        with suppress(FileExistsError, Invalid):
            write_bytes(path, data, overwrite=False)
            return value
        if earlier := self.get(key, type(value)):
            return earlier
        try:
            write_bytes(path, data)  # Over a damaged entry, or where the disk cannot link.
        except Invalid:
            hint = "give --cache a folder that can be written"
            self._notes.add(Note("info", "replies could not be cached", hint))
        return value

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{key}.json")


def _is_tracked(folder: str, env: Mapping[str, str]) -> bool:
    root = folder
    while not os.path.exists(os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return False
    inside = os.path.relpath(folder, root).replace(os.sep, "/")
    return bool(Git(root, env).run("ls-files", "--", f":(literal,icase){inside}"))


def _user_folder(env: Mapping[str, str]) -> str:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(env.get("XDG_CACHE_HOME") or env.get("LOCALAPPDATA") or usual, "dna-ci")
