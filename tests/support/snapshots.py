"""Compares text that people read with a file in `tests/snapshots`."""

import os

from tests.support.project import ROOT


def assert_snapshot(name, text):
    """Set UPDATE_SNAPSHOTS=1 to write the files anew."""
    path = ROOT / "tests" / "snapshots" / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert text == path.read_bytes().decode()
