"""composite/run.sh installs from a folder of tiny wheels. scripts/rig.sh runs the real uv."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.project import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")

RECORDING_UV = f"""#!{sys.executable}
import json, os, sys
with open(os.environ["RECORD"], "w") as file:
    json.dump({{"words": sys.argv[1:], "env": dict(os.environ), "cwd": os.getcwd()}}, file)
"""


def wheel(folder, name, path, text):
    """Writes a wheel of one file, and gives the line that pins it."""
    file, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(file, "w") as archive:
        entry = zipfile.ZipInfo(path)
        entry.external_attr = 0o100755 << 16
        archive.writestr(entry, text)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return f"{name}==1 --hash=sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}\n"


class Runner:
    def __init__(self, root):
        self.root, self.wheels, self.record = root, root / "wheels", root / "record.json"
        self.action = shutil.copytree(ROOT / "composite", root / "action/composite")
        for name in ("wheels", "temp", "checkout"):
            (root / name).mkdir()
        for name in ("pip", "venv", "compileall"):
            (root / f"checkout/{name}.py").write_text("raise SystemExit(99)\n")
        (root / "action/entrypoint.py").write_text("print('ran')\n")
        (root / "action/requirements.txt").write_text(wheel(self.wheels, "part", "part.py", ""))
        (self.action / "uv.txt").write_text(self.publish_uv(RECORDING_UV))

    def publish_uv(self, text):
        return wheel(self.wheels, "uv", "uv-1.data/scripts/uv", text)

    def step(self, settings="", **env):
        conf = self.root / "pip.conf"
        conf.write_text(f"[global]\nno-index = true\n{settings}")
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.root),
            "GITHUB_ACTION_PATH": str(self.action),
            "GITHUB_OUTPUT": str(self.root / "output"),
            "RUNNER_TEMP": str(self.root / "temp"),
            "PIP_CONFIG_FILE": str(conf),
            "PIP_FIND_LINKS": f"{self.wheels} {self.root / 'missing'}",
            "RECORD": str(self.record),
            **env,
        }
        command, cwd = ["bash", self.action / "run.sh"], self.root / "checkout"
        return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_uv_is_told_what_pip_is_and_nothing_else(runner):
    mirror, proxy = "http://user:secret@127.0.0.1:1/simple", "http://127.0.0.1:2"
    settings = f"index-url = http://127.0.0.1:3\nproxy = {proxy}\n[install]\nindex-url = {mirror}\n"
    done = runner.step(settings, UV_NO_VERIFY_HASHES="1", UV_CONFIG_FILE="uv.toml")
    assert (done.returncode, done.stdout, done.stderr) == (0, "ran\n", "")
    uv = json.loads(runner.record.read_text())
    assert {"--require-hashes", "--only-binary=:all:", "--no-config", "--no-index"} < {*uv["words"]}
    assert "secret" not in str(uv["words"])
    assert (runner.root / "temp").resolve() in Path(uv["cwd"]).parents
    assert (uv["env"]["UV_DEFAULT_INDEX"], uv["env"]["https_proxy"]) == (mirror, proxy)
    assert uv["env"]["UV_FIND_LINKS"] == runner.wheels.resolve().as_uri()
    assert not {"UV_NO_VERIFY_HASHES", "UV_CONFIG_FILE"} & {*uv["env"]}

    runner.record.unlink()
    assert runner.step().stdout == "ran\n"
    assert not runner.record.exists(), "a later step of the job installs nothing"


def test_an_installer_with_another_hash_is_not_run_and_pip_takes_over(runner):
    runner.publish_uv(f"{RECORDING_UV}# Altered.\n")
    (runner.root / "action/entrypoint.py").write_text("import part; print('ran')\n")
    done = runner.step()
    assert (done.returncode, done.stdout) == (0, "ran\n"), done.stderr
    assert "pip installs the dependencies" in done.stderr
    assert not runner.record.exists()


def test_a_dependency_with_another_hash_leaves_the_step_undecided(runner):
    (runner.action / "uv.txt").write_text(runner.publish_uv("#!/bin/sh\nexit 1\n"))
    wheel(runner.wheels, "part", "part.py", "# Altered.")
    done = runner.step()
    assert (done.returncode, "ran" in done.stdout) == (3, False)
    assert "HASHES" in done.stderr
    assert (runner.root / "output").read_text() == "verdict=undecided\nexit_code=3\n"
