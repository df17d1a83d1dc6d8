"""A temporary bare repository: fetches go here, so that the user's `.git` is never written to."""

import os
import weakref
from collections.abc import Mapping

from dna_ci.files.git import Git
from dna_ci.files.objects import shallow_commits
from dna_ci.files.remote import Remote

_CONFIG = "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {}\n"


class Scratch(Git):
    """Git in an empty repository whose `origin` is the remote, with no other configuration.

    It sees the objects of the git folder `lender`, and where that one's history was cut off.
    """

    def __init__(
        self,
        remote: Remote | None,
        env: Mapping[str, str],
        object_format: str = "sha1",
        lender: str | None = None,
    ) -> None:
        import tempfile  # Slow to import, and a run that reads no commit needs none.

        temporary = tempfile.TemporaryDirectory(prefix="dna-ci-", ignore_cleanup_errors=True)
        self.close = weakref.finalize(self, temporary.cleanup)
        # What a fetch needs of the user's configuration has been copied into the remote's.
        own = {name: value for name, value in env.items() if not name.startswith("GIT_CONFIG")}
        own.update(GIT_CONFIG_NOSYSTEM="1", GIT_CONFIG_GLOBAL=os.devnull)
        # From 3.0, git's default is to refuse a bare repository that it is merely started in.
        config = (("safe.bareRepository", "all"), *(remote.config if remote else ()))
        super().__init__(os.path.realpath(temporary.name), own, config)
        # Two files and two folders cost less than starting `git init`.
        os.makedirs(os.path.join(self.folder, "objects", "info"))
        os.mkdir(os.path.join(self.folder, "refs"))
        self._write("HEAD", b"ref: refs/heads/scratch\n")
        self._write("config", _CONFIG.format(object_format).encode())
        if lender:
            self._write("objects/info/alternates", os.fsencode(os.path.join(lender, "objects")))
            if cut := shallow_commits(lender):
                self._write("shallow", "".join(f"{sha}\n" for sha in sorted(cut)).encode())

    def _write(self, path: str, data: bytes) -> None:
        with open(os.path.join(self.folder, path), "wb") as file:
            file.write(data)
