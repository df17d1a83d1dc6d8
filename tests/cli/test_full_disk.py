"""A file that cannot be written is reported with its true cause."""

import os

import pytest


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_not_blamed_on_permissions(folder):
    run = folder.shop().run("check", "--report", "/dev/full")
    assert "free some space" in run.out + run.err
    assert "this user" not in run.out + run.err
