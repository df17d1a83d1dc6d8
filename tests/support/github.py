"""A GitHub on loopback: the REST routes that dna-ci calls, and git over HTTP.

    with FakeGitHub(tmp_path / "github") as hub:
        job = pull_request(hub, repo)  # From tests.support.actions.
        job.run("check")
        hub.comments[1][0]["body"]

Add a route, or replace one, with `hub.route("GET", r"/user", lambda request: (200, {...}))`.
Groups in the pattern become further arguments, and `{repo}` stands for `/repos/acme/shop`.
A handler returns `(status, json)` or `(status, json, headers)`.
"""

import json
import os
import re
import ssl
import subprocess
import threading
from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.project import Project

TOKEN = "ghs_loopback0token0123456789"
BOT = "github-actions[bot]"
REPOSITORY = "acme/shop"
API_PREFIX = "/api/v3"  # As on GitHub Enterprise Server.
FORBIDDEN = (403, {"message": "Resource not accessible by integration"})
NOT_FOUND = (404, {"message": "Not Found"})
COMMENT_CHARS = 65_536
_TIME = "2025-01-01T00:00:00Z"
_USER_LINKS = "avatar events followers following gists html organizations received_events repos"


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # Without the API's prefix.
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class FakeGitHub:
    def __init__(self, folder, certificate=None):
        self.folder = folder
        self.origin = Project(folder / f"{REPOSITORY}.git")
        self.origin.git("init", "-q", "--bare", "-b", "main")
        self.login = BOT  # Whose token it is.
        self.read_only = False  # As the token of a fork's pull request is.
        self.private = True  # Whether git asks for the token.
        self.filters = True  # Whether git can leave blobs out of a fetch.
        self.comments = defaultdict(list)  # By the number of the pull request.
        self.pulls = {}
        self.requests = []  # To the API.
        self.git_requests = []
        self.exchanges = []  # (request, status, json), of the API.
        self._routes = []
        self._add_routes()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + API_PREFIX
        self.clone_url = f"{self.url}/{REPOSITORY}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.api_url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
        }

    @property
    def default_branch(self):
        return self.origin.git("symbolic-ref", "--short", "HEAD")

    @default_branch.setter
    def default_branch(self, name):
        self.origin.git("symbolic-ref", "HEAD", f"refs/heads/{name}")

    def push(self, project):
        """Take over a project's branches and tags."""
        project.git(
            "push", "-q", "--force", "--tags", self.origin.path, "refs/heads/*:refs/heads/*"
        )

    def route(self, method, pattern, handler):
        pattern = pattern.replace("{repo}", f"/repos/{REPOSITORY}")
        self._routes.insert(0, (method, re.compile(pattern), handler))

    def fail(self, method, pattern, *answers):
        """Give these answers first, one each, and then the usual ones."""
        waiting = list(answers)
        self.route(method, pattern, lambda *_: waiting.pop(0) if waiting else None)

    def calls(self, method, ending=""):
        return [r for r in self.requests if r.method == method and r.path.endswith(ending)]

    def add_comment(self, number, body, login="dev", **fields):
        comment_id = 1000 + sum(map(len, self.comments.values()))
        comment = {
            "id": comment_id,
            "node_id": f"IC_{comment_id}",
            "url": f"{self.api_url}/repos/{REPOSITORY}/issues/comments/{comment_id}",
            "html_url": f"{self.clone_url}/pull/{number}#issuecomment-{comment_id}",
            "issue_url": f"{self.api_url}/repos/{REPOSITORY}/issues/{number}",
            "body": body,
            "user": login and self.user(login),
            "created_at": _TIME,
            "updated_at": _TIME,
            "author_association": "NONE",
            **fields,
        }
        self.comments[number].append(comment)
        return comment

    def user(self, login):
        links = (*_USER_LINKS.split(), "starred", "subscriptions")
        return {
            "login": login,
            "id": sum(login.encode()),
            "node_id": f"U_{login}",
            "type": "Bot" if login.endswith("[bot]") else "User",
            "site_admin": False,
            "gravatar_id": "",
            "url": self.url,
            **{f"{name}_url": self.url for name in links},
        }

    def page(self, request, items):
        """One page of a list, with its `Link` header."""
        size = min(int(request.query.get("per_page", 30)), 100)
        number = int(request.query.get("page", 1))
        headers = {}
        if number * size < len(items):
            query = urlencode({**request.query, "page": number + 1})
            headers["Link"] = f'<{self.api_url}{request.path}?{query}>; rel="next"'
        return 200, items[(number - 1) * size : number * size], headers

    def answer(self, request):
        self.requests.append(request)
        status, body, *headers = self._dispatch(request)
        self.exchanges.append((request, status, body))
        return status, json.dumps(body).encode(), dict(*headers)

    def answer_git(self, request):
        self.git_requests.append(request)
        given = [value.split()[-1] for value in request.headers.get_all("Authorization", [])]
        if len(given) > 1:
            return 400, b"Duplicate header: Authorization", {}
        if self.private and given != [b64encode(f"x-access-token:{TOKEN}".encode()).decode()]:
            return 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'}
        if self.read_only and "git-receive-pack" in (request.path + str(request.query)):
            return 403, b"Write access to repository not granted.", {}
        return _run_git_backend(self, request)

    def _dispatch(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if self.read_only and request.method != "GET" and request.path != "/api/graphql":
            return FORBIDDEN
        for method, pattern, handler in self._routes:
            found = method == request.method and pattern.fullmatch(request.path)
            if found and (answer := handler(request, *found.groups())):
                return answer
        return NOT_FOUND

    def _add_routes(self):
        comments = r"{repo}/issues/(\d+)/comments"
        self.route("GET", comments, lambda r, number: self.page(r, self.comments[int(number)]))
        self.route("POST", comments, self._post_comment)
        self.route("PATCH", r"{repo}/issues/comments/(\d+)", self._edit_comment)
        self.route("GET", "{repo}", self._get_repository)
        self.route("GET", "{repo}/pulls", self._list_pulls)
        self.route("GET", r"{repo}/pulls/(\d+)", self._get_pull)
        self.route("GET", "/user", self._get_user)
        self.route("POST", "/api/graphql", self._get_viewer)

    def _get_repository(self, request):
        return 200, {"full_name": REPOSITORY, "default_branch": self.default_branch}

    def _get_user(self, request):
        return FORBIDDEN if self.login.endswith("[bot]") else (200, self.user(self.login))

    def _get_viewer(self, request):
        return 200, {"data": {"viewer": {"login": self.login}}}

    def _get_pull(self, request, number):
        return (200, self.pulls[int(number)]) if int(number) in self.pulls else NOT_FOUND

    def _list_pulls(self, request):
        pulls = [pull for pull in self.pulls.values() if pull["state"] == "open"]
        head = request.query.get("head")
        return self.page(request, [pull for pull in pulls if head in (None, pull["head"]["label"])])

    def _post_comment(self, request, number):
        if self.pulls.get(int(number), {}).get("locked"):
            return 403, {"message": "Unable to create comment because issue is locked."}
        body = request.json["body"]
        return _refuse(body) or (201, self.add_comment(int(number), body, self.login))

    def _edit_comment(self, request, comment_id):
        for comment in (c for comments in self.comments.values() for c in comments):
            if comment["id"] == int(comment_id):
                if refusal := _refuse(request.json["body"]):
                    return refusal
                comment.update(body=request.json["body"], updated_at="2025-01-02T00:00:00Z")
                return 200, comment
        return NOT_FOUND


def _refuse(body):
    if not 0 < len(body) <= COMMENT_CHARS:
        return 422, {"message": "Validation Failed"}
    return None


def _run_git_backend(hub, request):
    env = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(hub.folder),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "REMOTE_USER": "dev",
        "REQUEST_METHOD": request.method,
        "PATH_INFO": request.path,
        "QUERY_STRING": urlencode(request.query),
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
    }
    command = ["git", "-c", f"uploadpack.allowFilter={hub.filters}", "http-backend"]
    output = subprocess.run(command, env=env, input=request.body, capture_output=True).stdout
    head, _, body = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return int(headers.pop("Status", "200")[:3]), body, headers


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        address = urlsplit(self.path)
        path, query = address.path.removeprefix(API_PREFIX), dict(parse_qsl(address.query))
        request = Request(self.command, path, query, self.headers, self._read_body())
        hub = self.server.hub
        answer = hub.answer if address.path.startswith("/api/") else hub.answer_git
        status, body, headers = answer(request)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass
