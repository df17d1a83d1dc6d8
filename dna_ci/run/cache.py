"""Replies on disk, a file each. A file appears whole or not at all, and the first one stays."""

import hmac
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
from dna_ci.run.kept_cache import KeptCache
from dna_ci.run.providers import PROVIDERS

T = TypeVar("T", Transcript, Sample)

_KEY_VARIABLE = "DNA_CI_CACHE_KEY"
_UNSIGNED = Note(
    "info",
    "some cached replies were not used, since this job's key did not sign them",
    f"if the model's key changes from run to run, set {_KEY_VARIABLE} to a secret that does not",
)


class Cache:
    def __init__(self, folder: str | None, env: Mapping[str, str], notes: set[Note]) -> None:
        kept = None if folder else KeptCache.of(env)
        chosen = kept.folder if kept else folder or user_folder(env)
        self._folder = os.path.realpath(os.path.expanduser(chosen))
        self._notes = notes
        # None where entries are not signed. An empty secret signs nothing, and accepts nothing.
        self._secret = env.get(_KEY_VARIABLE, "").strip() or (_model_keys(env) if kept else None)
        self._is_read_only = self._secret == "" or bool(kept and not kept.may_be_saved)
        if os.path.isdir(self._folder) and _is_tracked(self._folder, env):
            raise Invalid(
                f"git tracks files in the cache folder {folder or self._folder},"
                " so a change could bring its own replies",
                "choose a folder outside the repository, or `git rm -r --cached` it and ignore it",
            )

    def get(self, key: str, kind: type[T]) -> T | None:
        """Reads an entry. One that is damaged, or that lacks its signature, is a miss."""
        path = self._path(key)
        with suppress(OSError, ValueError, RecursionError, Invalid), open(path, "rb") as file:
            entry = json.loads(file.read(16 * limits.REPLY_BYTES))
            if isinstance(entry, dict) and self._accepts(entry.pop("signature", ""), key, entry):
                with suppress(OSError):
                    os.utime(path)  # Trimming keeps what was used last.
                return decode(kind, entry)
        return None

    def put(self, key: str, value: T) -> T:
        """Writes an entry, and gives the one now there, which a parallel job may have written."""
        if self._is_read_only:
            return value
        entry = encode(value)
        if self._secret:
            entry = {**entry, "signature": self._signature(key, entry)}
        path, data = self._path(key), json.dumps(entry).encode()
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

    def _accepts(self, signature: object, key: str, entry: object) -> bool:
        if not self._secret:
            return self._secret is None
        if hmac.compare_digest(str(signature).encode(), self._signature(key, entry).encode()):
            return True
        self._notes.add(_UNSIGNED)
        return False

    def _signature(self, key: str, entry: object) -> str:
        """It covers the request's key, so that an entry cannot be moved to another request."""
        message = json.dumps(["dna-ci reply", key, entry]).encode()
        return hmac.digest(os.fsencode(self._secret or ""), message, "sha256").hex()


def _model_keys(env: Mapping[str, str]) -> str:
    """The secrets that every job which calls a model has, and that a fork's job has not."""
    variables = sorted({name for provider in PROVIDERS.values() for name, *_ in provider.keys})
    return "\n".join(filter(None, (env.get(name, "").strip() for name in variables)))


def _is_tracked(folder: str, env: Mapping[str, str]) -> bool:
    root = folder
    while not os.path.exists(os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return False
    inside = os.path.relpath(folder, root).replace(os.sep, "/")
    return bool(Git(root, env).run("ls-files", "--", f":(literal,icase){inside}"))


def user_folder(env: Mapping[str, str]) -> str:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(env.get("XDG_CACHE_HOME") or env.get("LOCALAPPDATA") or usual, "dna-ci")
