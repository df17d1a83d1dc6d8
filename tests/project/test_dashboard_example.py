"""The example of the dashboard opens with no key, and its model does what the pages ask of it."""

import os
import signal
import subprocess
import sys

import requests

from tests.support.project import ROOT

AT = "?scope=.dna/bike-shop&name=questions"


def test_the_example_opens_with_its_history_and_tidies_up(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, ROOT / "examples/dashboard_demo.py"]
    env |= {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = demo.stdout.readline().strip()
            assert "3 to review" in requests.get(f"{url}datasets/").text
            assert "refused" in requests.get(f"{url}history/audit").text
            page = requests.post(f"{url}datasets/draft{AT}", data={"count": 2})
            while 'class="card job"' in page.text:
                page = requests.get(page.url)
            assert "5 drafts wait" in page.text
            assert "22 kg" in page.text
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
    assert not list(scratch.glob("*/bike-shop"))
