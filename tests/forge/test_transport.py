"""Credentials, proxies and private CAs, for git and for the API alike."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager

import pytest

from dna_ci.errors import Undecided
from dna_ci.files.git import Git
from dna_ci.forge.github.client import Client
from tests.support.actions import pull_request
from tests.support.github import TOKEN, FakeGitHub
from tests.support.gitspy import as_another_user, git_calls
from tests.support.project import check
from tests.support.shop import regressions
from tests.support.tls import hanging_up

BASIC = b64encode(f"x-access-token:{TOKEN}".encode()).decode()


def keep_credentials(job, hub, version):
    """As actions/checkout does without `persist-credentials: false`."""
    setting = (f"http.{hub.url}/.extraheader", f"AUTHORIZATION: basic {BASIC}")
    if version == "v5":
        job.git("config", *setting)
    else:
        file = job.temp / "git-credentials.config"
        job.git("config", "--file", file, *setting)
        job.git("config", f"includeIf.gitdir:{job.path.as_posix()}/.git.path", file)


@pytest.mark.parametrize("token", [TOKEN, ""])
@pytest.mark.parametrize("version", ["v5", "v6"])
def test_a_fetch_sends_one_authorization_header(hub, broken, version, token):
    job = pull_request(hub, broken)
    keep_credentials(job, hub, version)
    with git_calls() as calls:
        assert regressions(check(job, env={"GITHUB_TOKEN": token})) == ["refund-window"]
    assert not any(TOKEN in word or BASIC in word for call in calls for word in call)


def test_without_credentials_git_fails_instead_of_asking(hub, broken):
    job = pull_request(hub, broken)
    run = job.run("check", env={"GITHUB_TOKEN": "", "GIT_ASKPASS": "echo"})
    assert run.code == 3
    assert "terminal prompts disabled" in run.out + run.err
    assert "contents: read" in run.out + run.err


def test_the_token_goes_only_to_the_forge(hub, broken, tmp_path):
    job = pull_request(hub, broken)
    with FakeGitHub(tmp_path / "mirror") as mirror:
        mirror.private = False
        mirror.push(broken)
        job.git("remote", "set-url", "origin", mirror.clone_url)
        assert regressions(check(job)) == ["refund-window"]
        assert {request.headers["Authorization"] for request in mirror.git_requests} == {None}
        mirror.git_requests.clear()
        job.git("remote", "set-url", "origin", hub.clone_url)
        moved = f"{mirror.clone_url}/info/refs?service=git-upload-pack"
        hub.answer_git = lambda request: (302, b"", {"Location": moved})
        assert job.run("check").code == 3
        assert mirror.git_requests == []


def test_an_ssh_checkout_whose_key_is_gone_is_fetched_with_the_token(hub, broken):
    job = pull_request(hub, broken)
    job.git("remote", "set-url", "origin", hub.clone_url.replace("http://", "ssh://git@"))
    assert regressions(check(job)) == ["refund-window"]


@as_another_user
def test_a_workspace_and_a_local_origin_of_another_user_with_no_home(hub, broken, monkeypatch):
    job = pull_request(hub, broken)
    job.git("remote", "set-url", "origin", hub.origin.path)
    for root in (job.path, hub.origin.path):
        for path in (root, *root.rglob("*")):
            os.chown(path, 1001, 1001)
    monkeypatch.delenv("HOME")
    assert job.run("check", "--report", "out/report.json").code == 1
    assert {path.stat().st_uid for path in job.path.rglob("*")} == {1001}


def test_the_scratch_repository_is_removed(hub, broken, tmp_path, monkeypatch):
    job = pull_request(hub, broken)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    assert job.run("check").code == 1
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_server_that_never_answers_is_given_up_on(folder, monkeypatch):
    monkeypatch.setattr("dna_ci.files.git.TIMEOUT_SECONDS", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(Undecided, match="no answer"),
    ):
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/acme/shop"
        Git(str(folder.path), os.environ).run("ls-remote", url)


@pytest.fixture
def secure_hub(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    pem = tmp_path / "ca.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", *request.split(), *names, "-keyout", "-", "-out", "-"]
    pem.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    with FakeGitHub(tmp_path / "secure", pem) as hub:
        yield hub


def test_a_private_ca(secure_hub, broken, tmp_path):
    job = pull_request(secure_hub, broken)
    run = job.run("check")
    assert (run.code, secure_hub.requests, secure_hub.git_requests) == (3, [], [])
    assert "--ca-bundle" in run.err
    assert job.run("check", "--ca-bundle", tmp_path / "ca.pem").code == 1
    assert len(secure_hub.comments[1]) == 1
    (tmp_path / "more.pem").write_text("")
    usual = {"REQUESTS_CA_BUNDLE": str(tmp_path / "ca.pem")}
    assert job.run("check", "--ca-bundle", tmp_path / "more.pem", env=usual).code == 1


@contextmanager
def tunnel_to(port):
    """A proxy that takes every CONNECT to one loopback port, and lists who asked."""
    agents = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n"))
            agents.append("git" if b"User-Agent: git/" in head else "api")
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", port)) as far:
                other = {self.connection: far, far: self.connection}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", agents
        server.shutdown()


def test_a_proxy(secure_hub, broken, tmp_path):
    job = pull_request(secure_hub, broken)
    with tunnel_to(int(secure_hub.url.rpartition(":")[2])) as (proxy, agents):
        run = job.run("check", "--ca-bundle", tmp_path / "ca.pem", env={"HTTPS_PROXY": proxy})
    assert (run.code, len(secure_hub.comments[1])) == (1, 1)
    assert agents.count("api") == len(secure_hub.requests)
    assert agents.count("git") == len(secure_hub.git_requests)


def test_a_server_below_a_path_prefix(hub, broken):
    job = pull_request(hub, broken)
    shutil.copytree(hub.origin.path, hub.folder / "forge/acme/shop.git")
    job.git("remote", "set-url", "origin", f"{hub.url}/forge/acme/shop")
    assert job.run("check", env={"GITHUB_SERVER_URL": f"{hub.url}/forge/"}).code == 1
    assert f"{hub.url}/forge/acme/shop/blob/" in hub.comments[1][0]["body"]


@pytest.mark.parametrize(
    ("server", "api"),
    [
        ("", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.invalid/", "https://git.example.invalid/api/v3"),
    ],
)
def test_the_api_belongs_to_the_server_when_only_that_is_named(server, api):
    assert Client({"GITHUB_SERVER_URL": server}, TOKEN).api_url == api


def test_a_dropped_handshake_is_retried():
    with hanging_up() as (url, greetings), pytest.raises(Undecided, match="no answer"):
        Client({"GITHUB_API_URL": url}, TOKEN).request("GET", "/user")
    assert len(greetings) == 3
