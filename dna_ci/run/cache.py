"""Replies on disk, a file each. A file appears whole or not at all, and the first one stays."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dna_ci import limits
from dna_ci.errors import Invalid
from dna_ci.evals.values import CheckResult, Reply, Result
from dna_ci.files.git import Git
from dna_ci.files.writes import write_bytes
from dna_ci.run.notices import Notices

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
        return _reply(self._read(key))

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

    def get_result(self, key: str) -> Result | None:
        match self._read(key):
            case {"checks": [*rows], "reply": stored} if reply := _reply(stored):
                with suppress(TypeError):
                    checks = tuple(CheckResult(*row) for row in rows)
                    passed = bool(checks) and all(check.passed is True for check in checks)
                    return Result("passed" if passed else "failed", checks, reply=reply)
        return None

    def put_result(self, key: str, checks: tuple[CheckResult, ...], reply: Reply) -> None:
        """For a reply that is masked, and so can no longer be checked."""
        stored = {"checks": checks, "reply": reply._asdict()}
        self._replace(self._path(key), json.dumps(stored, default=str).encode())

    def _read(self, key: str) -> Any:
        with suppress(OSError, ValueError), open(self._path(key), "rb") as file:
            return json.loads(file.read(8 * limits.REPLY_BYTES))
        return None

    def _replace(self, path: str, data: bytes) -> None:
        """For a damaged entry, and for file systems that cannot link."""
        try:
            write_bytes(path, data)
        except Invalid:
            hint = "give --cache a folder that can be written"
            self._notices.add("info", "replies could not be cached", hint)

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{key}.json")


def _reply(fields: Any) -> Reply | None:
    if not isinstance(fields, dict) or {name: type(v) for name, v in fields.items()} != _TYPES:
        return None
    return Reply(**{**fields, "tool_calls": tuple(fields["tool_calls"])})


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
