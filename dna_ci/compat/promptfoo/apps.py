"""Turns a provider that is the team's own app, a script or a URL, into a target."""

import json
import re
import shlex
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from dna_ci.compat.promptfoo import keys, nunjucks
from dna_ci.compat.promptfoo.code import CodeFolder, Script, response_parser
from dna_ci.compat.promptfoo.config import (
    JAVASCRIPT,
    ConfigFiles,
    Lost,
    Remarks,
    as_list,
    as_mapping,
    code_at,
    is_file,
)
from dna_ci.compat.promptfoo.models import Declared, printable

_PUBLIC_HEADERS = ("content-type", "accept")
_HTTP = ("url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser")
# promptfoo acts on these, and ignores any other key.
_UNKEPT = (
    *("request", "transformRequest", "sessionParser", "session", "auth", "signatureAuth", "tls"),
    *("multipart", "validateStatus", "tools", "tool_choice"),
)
_TAKEN = ("input", "messages", "session", "end_user", "vars")  # In `body`, no variables.


class AppTests(NamedTuple):
    """What the tests of one app hold."""

    variables: Sequence[dict[str, Any]]
    assertions: Sequence[Any]
    has_transform: bool


def is_app(provider: Declared) -> bool:
    starts = re.match(r"(?:https?|exec|python|file)(?::|$)", provider.id)
    return bool(starts) or provider.id.endswith((*JAVASCRIPT, ".py"))


class AppTargets:
    """Adds the option that registers each target to the code folder's."""

    def __init__(self, files: ConfigFiles, code: CodeFolder, remarks: Remarks) -> None:
        self._files, self._code, self._remarks = files, code, remarks

    def target(self, kind: str, provider: Declared, asked: AppTests) -> dict[str, Any]:
        if re.match(r"https?(?::|$)", provider.id):
            return self._http(kind, provider, asked)
        # A key may stand in the config, or in a file that it names.
        config = self._files.loaded(self._without_keys(provider.config, kind))
        options = {"id": kind, "config": self._without_keys(config, kind)}
        text = json.dumps(options, ensure_ascii=False, indent=2) + "\n"
        if provider.id.startswith("exec:"):
            words = ["exec", self._code.path(self._code.add(kind, ".json", text))]
            line = f"{self._code.shim('py')} {shlex.join(words)} {_command(provider.id[5:])}"
        else:
            script = self._script(provider.id.removeprefix("python:"))
            line = self._code.command("provider", script, self._code.add(kind, ".json", text))
        self._code.options.append(("--target", f"{kind}=command:{line}"))
        return {"type": kind}

    def _script(self, reference: str) -> Script:
        """Nothing in a provider's file is converted, so it need only be there when it runs."""
        path, function = code_at(reference)
        if not path.endswith((*JAVASCRIPT, ".py")):
            raise Lost(f"{path} is neither JavaScript nor Python")
        if not self._files.has(path):
            self._remarks.note(f"{path} is not there now. Correct its path in --target.")
        return Script(path, function, "")

    def prompted(self, kind: str, function: str, settings: dict[str, Any]) -> dict[str, Any]:
        """A model whose prompt a function makes. Only a command can run that, so it asks too."""
        script = self._code.named(function)
        vendor, _, model = settings["model"].partition(":")
        if vendor == "azure" or settings.get("api") == "responses":
            raise Lost("a prompt function is run only for Chat Completions and Anthropic's API")
        if script.path.endswith(".py") and not script.function:
            raise Lost(f"{script.path} is run as a program; name its function after a colon")
        body = {key: value for key, value in settings.items() if key != "api"} | {"model": model}
        file = self._code.path(self._code.add(kind, ".json", json.dumps(body, indent=2) + "\n"))
        asking = f"{self._code.shim('py')} {shlex.join(['model', vendor, file])}"
        line = f"{self._code.command('prompt', script)} | {asking}"
        self._code.options.append(("--target", f"{kind}=command:{line}"))
        return {"type": kind}

    def _http(self, kind: str, provider: Declared, asked: AppTests) -> dict[str, Any]:
        if unkept := [key for key in _UNKEPT if provider.config.get(key)]:
            raise Lost(f"a URL target has nothing like `{unkept[0]}`")
        config = {key: provider.config.get(key) for key in _HTTP}
        url, method = printable(str(config["url"] or provider.id)), str(config["method"] or "GET")
        headers = as_mapping(config["headers"], "`headers`")
        sent = next((str(v) for k, v in headers.items() if k.lower() == "content-type"), "json")
        body = _body(self._files.loaded(config["body"]), sent)
        method = "POST" if body is not None and not config["method"] else method.upper()
        body = self._without_keys(body, kind)
        query = self._without_keys(as_mapping(config["queryParams"], "`queryParams`"), kind)
        private = [name for name in headers if name.lower() not in _PUBLIC_HEADERS]
        if any(nunjucks.has_syntax(_without_env(str(headers[name]))) for name in private):
            raise Lost("a header holds a variable of the test")
        variables = {name: self._variable(kind, name) for name in private}
        parser = str(config["transformResponse"] or config["responseParser"] or "").strip()
        path = _path_in(parser)
        is_plain = method == "POST" and not query and _is_plain(url, body, asked.variables)
        if is_plain and path is not None and (parser == "text" or not _needs_data(asked, path)):
            self._code.options.append(("--target", f"{kind}={url}"))
            for name, variable in variables.items():
                self._code.options.append(("--target-header", f"{kind}={name}:{variable}"))
            text = re.sub(r"\{\{\s*prompt\s*\}\}", "{{input}}", json.dumps(body))
            return {"type": kind, "body": json.loads(text), **({"reply": path} if path else {})}
        is_typed = "content-type" in map(str.lower, headers)
        headers = dict(headers) if is_typed else {"Content-Type": "application/json", **headers}
        headers |= {name: f"{{{{env.{variable}}}}}" for name, variable in variables.items()}
        request = {"method": method, "headers": headers, "query": query, "body": body}
        return self._through_shim(kind, url, request, parser)

    def _through_shim(
        self, kind: str, url: str, request: dict[str, Any], parser: str
    ) -> dict[str, Any]:
        text = json.dumps(request, ensure_ascii=False, indent=2)
        if re.search(r"\{\{|\{%", re.sub(nunjucks.PLACEHOLDER, "", text + url)):
            raise Lost("its request's template does more than name variables")
        if is_file(parser):
            path, function = code_at(parser)
            self._code.named(parser)
            found = (
                f"(await import({json.dumps(f'../{path}')}))[{json.dumps(function or 'default')}]"
            )
            parser = f"async (...given) => {found}(...given)"
        parse = textwrap.indent(
            response_parser(parser or "{ output: json || text }"), "  "
        ).lstrip()
        module = f"module.exports = {text[:-2]},\n  transformResponse: {parse},\n}};\n"
        file = self._code.path(self._code.add(kind, ".cjs", module))
        line = f"{self._code.shim('mjs')} http {shlex.quote(file)} {shlex.quote(url)}"
        self._code.options.append(("--target", f"{kind}=command:{line}"))
        return {"type": kind}

    def _without_keys(self, value: Any, kind: str, name: str = "") -> Any:
        """With the name of a variable in the place of each value that may be a key."""
        if isinstance(value, dict):
            return {key: self._without_keys(each, kind, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self._without_keys(each, kind, name) for each in value]
        if not isinstance(value, str) or not re.sub(r"\{\{.*?\}\}|(?i:bearer)", "", value).strip():
            return value
        if keys.is_setting_secret(name, value):
            return f"{{{{env.{self._variable(kind, name)}}}}}"
        return value

    def _variable(self, kind: str, name: str) -> str:
        variable = re.sub(r"[^A-Z\d]+", "_", f"APP_{kind}_{name}".upper())
        self._remarks.note(f"Set {variable} to the value of `{name}`, which is not copied.")
        return variable


def _command(line: str) -> str:
    """promptfoo splits a command at spaces and quotes, and gives it to no shell."""
    words = re.findall(r"""([^\s"']+)|"([^"]*)"|'([^']*)'""", printable(line))
    return shlex.join(map("".join, words))


def _without_env(text: str) -> str:
    return re.sub(r"\{\{\s*env\..*?\}\}", "", text)


def _body(body: Any, content_type: str) -> Any:
    if body is not None and "json" not in content_type:
        raise Lost("its request is not JSON")
    if not isinstance(body, str):
        return body
    text = re.sub(r"(?<=:)\s*\{\{\s*([\w.]+)\s*\|\s*dump\s*\}\}", r'"{{\1}}"', body)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Lost("its body is not JSON until a template has made it") from None


def _path_in(parser: str) -> str | None:
    """The dotted path that a `transformResponse` follows, or None if it does more."""
    if parser in ("", "text"):
        return ""
    found = re.fullmatch(r"json((?:\??\.\w+|(?:\?\.)?\[\d+\])+);?", parser)
    steps = re.findall(r"\w+", found[1]) if found else []
    return ".".join(steps) if found and "length" not in steps else None


def _needs_data(asked: AppTests, path: str) -> bool:
    """Whether it matters that promptfoo parses an answer, and writes data out again its own way."""
    alike = r'[^"]*' if path else r"[a-zA-Z\d_ .,!?%$-]*"
    assertions = [each for each in asked.assertions if isinstance(each, dict)]
    for each in assertions:
        assertions += (part for part in as_list(each.get("assert")) if isinstance(part, dict))
        kind = str(each.get("type")).removeprefix("not-")
        if kind in ("javascript", "python") or each.get("transform"):
            return True
        reads_text = re.fullmatch(r"i?contains(?:-all|-any)?|equals|regex|starts-with", kind)
        if reads_text and not all(re.fullmatch(alike, str(v)) for v in as_list(each.get("value"))):
            return True
    return asked.has_transform


def _is_plain(url: str, body: Any, cases: Sequence[dict[str, Any]]) -> bool:
    """Whether a URL target's `body` would be filled as promptfoo fills it."""
    text = json.dumps(body)
    tags = set(re.findall(nunjucks.PLACEHOLDER, text))
    names = tags - {"prompt"}
    values = [case.get(name) for case in cases for name in names]
    if "prompt" in tags:
        values += (value for case in cases for value in case.values() if isinstance(value, str))
    is_text = all(isinstance(v, str) and not v.lstrip().startswith(("{", "[")) for v in values)
    has_more = "{{" in url or re.search(r"\{\{|\{%", re.sub(nunjucks.PLACEHOLDER, "", text))
    return isinstance(body, dict) and is_text and not has_more and not names.intersection(_TAKEN)
