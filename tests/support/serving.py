"""`dna-ci serve` on a thread, with a browser or a plain HTTP client in front of it."""

import os
import re
from threading import Thread

import pytest
import requests

from dna_ci.cli import options
from dna_ci.cli.main import parser_for
from dna_ci.commands.context import Host
from dna_ci.compat.kernel import RunKernel
from dna_ci.redaction import Redactor
from dna_ci.web.server import Server
from tests.support.browser import PATIENCE


class Site:
    def __init__(self, project, *args, env=None):
        env = {**os.environ, **(env or {})}
        settings = options.settings(parser_for("serve").parse_args(map(str, args)))
        host = Host(str(project.path), env, Redactor.from_env(env), RunKernel)
        self._server = Server(settings, host, 0)
        self._thread = Thread(target=self._server.run, daemon=True)
        self._thread.start()
        self.url = self._server.url

    def get(self, path="", /, **query):
        return sound(requests.get(self.url + path, params=query))

    def post(self, path, /, **fields):
        return sound(requests.post(self.url + path, data=fields))

    def finish(self, answer):
        """The page that a job ends in."""
        while 'class="card job"' in answer.text:
            answer = sound(requests.get(answer.url))
        return answer

    def close(self):
        self._server.stop()
        self._thread.join()


def sound(answer):
    assert answer.status_code != 500, re.findall("dna-ci crashed.*", answer.text)
    return answer


@pytest.fixture
def serve():
    sites = []

    def start(project, *args, env=None):
        sites.append(Site(project, *args, env=env))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def visit(serve, browser):
    """Opens a page. The test fails on a script's error, a crash or a request for anything else."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE)
    context = browser.new_context()
    context.set_default_timeout(PATIENCE)
    faults = []

    def heard(said):
        # Chromium logs the status of a refused form as an error.
        if said.type == "error" and "Failed to load resource" not in said.text:
            faults.append(said.text)

    def open_at(site, path="", width=1280, scheme="light"):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", heard)
        page.on("request", lambda asked: asked.url.startswith(site.url) or faults.append(asked.url))
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
        page.goto(site.url + path)
        return page

    yield open_at
    context.close()
    assert faults == []


def fits(page):
    """Asserts that the page needs no sideways scrolling."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
