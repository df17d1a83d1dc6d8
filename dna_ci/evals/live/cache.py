"""Replies on disk, a file each. A file appears whole or not at all, and the first one stays."""

import json
import os
import sys
from collections.abc import Mapping

from dna_ci import limits
from dna_ci.errors import Invalid
from dna_ci.evals.live.notices import Notices
from dna_ci.evals.values import Reply
from dna_ci.files import write_bytes
from dna_ci.read.git import Git

_TYPES = {
    "text": str,
    "ending": str,
    "tool_calls": list,
    "latency": float,
    "input_tokens": int,
    "output_tokens": int,
    "leaked": bool,
}


class Cache:
    def __init__(self, folder: str | None, env: Mapping[str, str], notices: Notices) -> None:
        self._folder = os.path.realpath(os.path.expanduser(folder or _user_folder(env)))
        self._notices = notices
        if os.path.isdir(self._folder) and _is_tracked(self._folder, env):
            raise Invalid(
                f"git tracks files in the cache folder {folder or self._folder},"
                " so a change could bring its own replies",
                "choose a folder outside the repository, or `git rm -r --cached` it and ignore it",
            )

    def get(self, key: str) -> Reply | None:
        """A damaged entry is a miss."""
        try:
            with open(self._path(key), "rb") as file:
                fields = json.loads(file.read(8 * limits.REPLY_BYTES))
            if {name: type(value) for name, value in fields.items()} != _TYPES:
                return None
            return Reply(**{**fields, "tool_calls": tuple(fields["tool_calls"])})
        except (OSError, ValueError, AttributeError):
            return None

    def put(self, key: str, reply: Reply) -> Reply:
        """Gives the reply that is now cached, which a parallel job may have put there first."""
        path, data = self._path(key), json.dumps(reply._asdict()).encode()
        try:
            write_bytes(path, data, overwrite=False)
        except (FileExistsError, Invalid):
            if earlier := self.get(key):
                return earlier
            self._replace(path, data)
        return reply

    def _replace(self, path: str, data: bytes) -> None:
        """For a damaged entry, and for file systems that cannot link."""
        try:
            write_bytes(path, data)
        except Invalid:
            hint = "give --cache a folder that can be written"
            self._notices.add("info", "replies could not be cached", hint)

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
