"""Where a repository's history can be fetched from, and with which credentials."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import NamedTuple

GitSettings = Sequence[tuple[str, str]]

_TRANSPORT = ("http.", "url.", "protocol.")
_CREDENTIALS = ("credential.", "ssh.", "core.sshcommand")
_HTTP_CREDENTIALS = (".extraheader", ".cookiefile", ".sslcert", ".sslkey")
# Git does not hand our configuration on to the other end of a local path.
_LOCAL_END = (
    "git -c 'safe.directory=*' -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true"
)


class Remote(NamedTuple):
    name: str  # As the user's repository calls it; empty when it has no such remote.
    url: str
    config: GitSettings  # Makes it `origin` in a scratch repository. Holds secrets.

    def __repr__(self) -> str:
        return f"Remote({self.name!r})"

    @property
    def is_local(self) -> bool:
        return _is_local(self.url)


def server_url(env: Mapping[str, str]) -> str:
    return (env.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")


def find_remote(root: str, settings: GitSettings, env: Mapping[str, str]) -> Remote | None:
    """`origin`, or else the first remote."""
    urls: dict[str, str] = {}
    for key, value in settings:
        if key.startswith("remote.") and key.endswith(".url"):
            urls.setdefault(key[len("remote.") : -len(".url")], value)
    if not urls:
        return None
    name = "origin" if "origin" in urls else next(iter(urls))
    url = urls[name]
    if ":" not in url:
        url = os.path.join(root, os.path.expanduser(url))
    # A checkout made with an SSH key that was not kept leaves only the token to fetch with.
    keyless = env.get("GITHUB_ACTIONS") and "core.sshcommand" not in dict(settings)
    if keyless and env.get("GITHUB_TOKEN") and url.startswith(("git@", "ssh://")):
        slug = slug_on(server_url(env), url)
        url = f"{server_url(env)}/{slug}" if slug else url
    return authenticated(name, url, settings, env)


def authenticated(name: str, url: str, settings: GitSettings, env: Mapping[str, str]) -> Remote:
    """A remote with the user's own credentials, or with the token if it is on the forge."""
    config = [pair for pair in settings if pair[0].startswith(_TRANSPORT + _CREDENTIALS)]
    server, token = server_url(env), env.get("GITHUB_TOKEN", "").strip()
    if token and url.startswith(server + "/") and not _is_local(url):
        basic = b64encode(f"x-access-token:{token}".encode()).decode()
        # Headers add up, and GitHub refuses a request with two.
        config = [pair for pair in config if not pair[1].lower().startswith("authorization:")]
        config.append((f"http.{server}/.extraheader", f"AUTHORIZATION: basic {basic}"))
        # After a redirect, git would send the header to the new host too.
        config.append((f"http.{server}/.followRedirects", "false"))
    return _origin(name, url, config)


def anonymous(url: str, settings: GitSettings) -> Remote:
    """A remote that a document named: proxies, CAs and mirrors apply, but no credentials."""
    config = [
        (key, value)
        for key, value in settings
        if key.startswith(_TRANSPORT) and not key.endswith(_HTTP_CREDENTIALS) and "@" not in key
    ]
    return _origin("", url, [*config, ("protocol.ssh.allow", "never")])


def slug_on(server: str, url: str) -> str | None:
    """`owner/name`, if an HTTP or SSH address is on that server."""
    address = url.split("://")[-1].rpartition("@")[2].removesuffix("/").removesuffix(".git")
    host = server.split("://")[-1]
    if host and address.startswith((host + "/", host + ":")):
        return "/".join(address.replace(":", "/").split("/")[-2:])
    return None


def _is_local(url: str) -> bool:
    return url.startswith("file://") or os.path.isabs(url)


def _origin(name: str, url: str, config: GitSettings) -> Remote:
    # An abandoned connection should not hold the job until the overall time limit.
    own = [("remote.origin.url", url), ("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "60")]
    if _is_local(url):
        own.append(("remote.origin.uploadpack", f"{_LOCAL_END} upload-pack"))
        own.append(("remote.origin.receivepack", f"{_LOCAL_END} receive-pack"))
    return Remote(name, url, (*own, *config))
