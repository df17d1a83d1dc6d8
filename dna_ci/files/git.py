"""The one place that starts git."""

import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from dna_ci.errors import Undecided

Config = Iterable[tuple[str, str]]

TIMEOUT_SECONDS = 300.0
_INSTALL = "install git 2.32 or newer"
# A hook that starts us sets these, and they would point every call at the hook's repository.
_INHERITED = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
)
_UNATTENDED = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}


class GitFailed(Undecided):
    """Git exited with an error. `reason` is what it said, on one line."""

    def __init__(self, command: str, reason: str) -> None:
        super().__init__(f"git {command} failed: {reason}")
        self.reason = reason


class Git:
    """Git in one folder. `config` travels in the environment, which other users cannot read."""

    def __init__(
        self, folder: str, env: Mapping[str, str], config: Config = (), git_folder: str = ""
    ) -> None:
        self.folder = folder
        self._env = {name: value for name, value in env.items() if name not in _INHERITED}
        self._env.update(_UNATTENDED)
        if git_folder:
            # Git asks who owns a repository only when it finds it by itself, and before 2.38 it
            # takes no `safe.directory` from the environment.
            self._env["GIT_DIR"] = git_folder
        self._config = [
            ("safe.directory", folder.replace(os.sep, "/")),
            ("core.fsmonitor", ""),
            ("core.hooksPath", os.devnull),
            ("gc.auto", "0"),
            ("maintenance.auto", "false"),
            *config,
        ]

    @property
    def has_origin(self) -> bool:
        """Whether `config` gave it a remote to fetch from."""
        return "remote.origin.url" in dict(self._config)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        config: Config = (),
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        # Only a remote can stall, and waiting with a time limit costs a millisecond a call.
        timeout = TIMEOUT_SECONDS if args[0] in ("fetch", "push", "ls-remote") else None
        with self._running(args, config, env or {}) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise Undecided(f"git {args[0]} gave no answer in {timeout:g} seconds") from None
        if process.returncode:
            raise GitFailed(args[0], " ".join(decode(err).split()))
        return out

    def text(self, *args: str) -> str:
        return decode(self.run(*args)).strip()

    def ask(self, *args: str) -> str | None:
        """The answer of a command whose failure means "there is none"."""
        try:
            return self.text(*args)
        except GitFailed:
            return None

    def bounded(self, limit: int, *args: str) -> bytes:
        """The output of a command that a stranger's repository could make endless."""
        with self._running(args, (), {}) as process:
            assert process.stdout and process.stderr
            out = process.stdout.read(limit)
            if len(out) == limit:
                raise Undecided(f"git {args[0]} listed more than {limit // 2**20} MiB")
            err = process.stderr.read()
            process.wait()
        if process.returncode:
            raise GitFailed(args[0], " ".join(decode(err).split()))
        return out

    def settings(self) -> list[tuple[str, str]]:
        """The configuration in force, in order, with its includes followed."""
        records = decode(self.run("config", "--list", "-z")).split("\0")[:-1]
        if f"core.hookspath\n{os.devnull}" not in records:  # Ours, which an old git passes over.
            raise Undecided("this git is too old to take settings from the environment", _INSTALL)
        pairs = (record.partition("\n") for record in records)
        return [(key, value if has_value else "true") for key, has_value, value in pairs]

    @contextmanager
    def _running(
        self, args: Iterable[str], config: Config, env: Mapping[str, str]
    ) -> "Iterator[subprocess.Popen[bytes]]":
        """Start git. If it outlasts the block, end it and the transport helpers that it started."""
        full = {**self._env, **env}
        count = int(full.get("GIT_CONFIG_COUNT") or 0)
        for key, value in (*self._config, *config):
            full[f"GIT_CONFIG_KEY_{count}"], full[f"GIT_CONFIG_VALUE_{count}"] = key, value
            count += 1
        full["GIT_CONFIG_COUNT"] = str(count)
        command = [_program(full), "-C", self.folder, *args]
        pipe = subprocess.PIPE
        # In a session of its own, ssh has no terminal to prompt on.
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=full, start_new_session=True
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None and hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.kill()  # Does nothing to one that has ended.


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def is_sha(text: str) -> bool:
    """Whether text is a full SHA-1 or SHA-256 id. Forges write "no commit" as zeros."""
    return len(text) in (40, 64) and not text.strip("0123456789abcdef") and bool(text.strip("0"))


def as_sha(value: object) -> str | None:
    """The value, if it is a full id."""
    return value if isinstance(value, str) and is_sha(value) else None


def is_ref_name(text: str) -> bool:
    """Whether text can only be taken for a name, never for an option, refspec or pattern."""
    return (
        text.isprintable()
        and len(text) < 1024
        and text[:1] not in ("", "-", "+", "/")
        and ".." not in text
        and "@{" not in text
        and not set(text) & set(" ~^:?*[\\")
    )


def _program(env: Mapping[str, str]) -> str:
    # Left to itself, Windows looks in the working directory first, which is a stranger's checkout.
    name = "git.exe" if os.name == "nt" else "git"
    for folder in os.get_exec_path(env):
        path = os.path.join(folder, name)
        if os.path.isabs(path) and os.path.isfile(path):
            return path
    raise Undecided("git is not on the PATH", _INSTALL)
