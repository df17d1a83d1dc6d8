"""Writes files whole or not at all, and leaves them to the owner of the folder that they are in."""

import errno
import os
from contextlib import suppress
from threading import RLock

from dna_ci.errors import Invalid

_MAKING = RLock()  # A file that another thread put into a new folder too soon would stay root's.
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "free some space on that disk"),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS), "choose a path that this user can write to"
    ),
    **dict.fromkeys(
        (errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.ENOENT, errno.ENAMETOOLONG),
        "give the path of a file, in a folder that exists or can be made",
    ),
}


def write_text(path: str, text: str, *, overwrite: bool = True) -> None:
    """Without `overwrite`, a file that is already there raises FileExistsError."""
    write_bytes(path, text.encode(errors="backslashreplace"), overwrite=overwrite)


def write_bytes(path: str, data: bytes, *, overwrite: bool = True) -> None:
    try:
        if overwrite and os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device, such as /dev/stdout, cannot be replaced.
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _write_whole(os.path.abspath(path), data, overwrite)
    except OSError as error:
        if isinstance(error, FileExistsError) and not overwrite and os.path.lexists(path):
            raise
        raise cannot_write(path, error) from error


def cannot_write(path: str, error: OSError) -> Invalid:
    """The error for a failed write, with a hint only where its cause has a known remedy."""
    return Invalid(f"cannot write {path}: {error.strerror}", _REMEDIES.get(error.errno or 0))


def make_folder(path: str) -> None:
    path = os.path.abspath(path)
    with _MAKING:
        if not os.path.isdir(path):
            make_folder(os.path.dirname(path))
            os.makedirs(path, exist_ok=True)
            hand_over(path)


def hand_over(path: str) -> None:
    """In a container we are root, and the runner could not clean up files that root owns."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        folder = os.stat(os.path.dirname(path))
        with suppress(OSError):
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def _write_whole(path: str, data: bytes, overwrite: bool) -> None:
    make_folder(os.path.dirname(path))
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        hand_over(draft)
        if overwrite:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode & 0o777)
            os.replace(draft, path)
        else:
            os.link(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
