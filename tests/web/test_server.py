"""`dna-ci serve` as a process, and who gets in."""

import re
import socket
import sys
from urllib.parse import urlsplit

import pytest
import requests


def test_it_prints_an_address_that_works_and_stops_on_a_signal(repo):
    with repo.shop().start("serve", "--port", "0") as process:
        try:
            url = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", url)
            assert "shop/clerk" in requests.get(url).text
        finally:
            process.terminate()
        out, err = process.communicate()
    assert (process.returncode, out, "Traceback" in err) == (0, "", False)


def test_without_the_extra_it_says_what_to_install_and_the_static_site_works(repo, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("dna_ci.web")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "flask", None)
    run = repo.shop().run("serve")
    assert (run.code, "dna-ci[serve]" in run.err) == (2, True)
    assert repo.run("dashboard", "site").code == 0


def test_a_port_in_use_and_an_empty_folder_are_told_at_once(repo):
    assert "no scope was found" in repo.run("serve").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = repo.shop().run("serve", "--port", taken.getsockname()[1])
    assert (run.code, "it is in use" in run.err) == (2, True)


@pytest.fixture
def site(repo, serve):
    return serve(repo.shop())


def test_every_path_needs_the_token(site):
    origin, token = site.url.rstrip("/").rsplit("/", 1)
    for path in ("/", "/history/", f"/{token[:-1]}/", f"/{token}x/", "/é/", f"/?token={token}"):
        answer = requests.get(origin + path)
        assert (answer.status_code, token in answer.text) == (403, False), path
    assert requests.get(f"{origin}/{token}").status_code == 200


def test_other_hosts_and_origins_are_refused(site):
    port = urlsplit(site.url).port
    own, cancel = f"http://127.0.0.1:{port}", site.url + "jobs/1/cancel"
    for host in ("shop.example", f"shop.example:{port}", f"127.0.0.1:{port + 1}", "127.0.0.1"):
        assert requests.get(site.url, headers={"Host": host}).status_code == 403
    for origin in (
        "https://shop.example",
        f"http://127.0.0.1:{port + 1}",
        "null",
        f"{own}.example",
    ):
        assert requests.get(site.url, headers={"Origin": origin}).status_code == 403
        assert requests.post(cancel, headers={"Origin": origin}).status_code == 403
    assert requests.post(cancel, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert requests.post(cancel, headers={"Origin": own}).status_code == 404
    assert requests.get(site.url, headers={"Host": f"localhost:{port}"}).status_code == 200


def test_a_page_may_load_nothing_be_framed_nowhere_and_sets_no_cookie(site):
    for answer in (site.get(), site.get("nothing")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "script-src 'sha256-" in answer.text
        assert (answer.headers["Referrer-Policy"], dict(answer.cookies)) == ("same-origin", {})


def test_each_request_sees_the_working_tree_and_what_is_not_committed(repo, site):
    repo.write("notes.txt", "Not a document.").commit()
    assert "No change waits to be committed" in site.get().text
    repo.add("Agent", "porter", instruction="Carry.").write("notes.txt", "Still none.")
    page = site.get().text
    assert "shop/porter" in page and "1 changed file is not committed yet" in page
    assert "<code>.dna/shop/agents/porter.yaml</code>" in page
