"""Each option, defined once: the parsers and the action's inputs are built from this table."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, get_args

from dna_ci.errors import Invalid
from dna_ci.model.settings import FailOn, LiveOptions, Settings

_LIVE = LiveOptions()
FAIL_ON = get_args(FailOn)


class Option(NamedTuple):
    name: str  # With underscores, as the action's input is named.
    help: str
    metavar: str | None = None
    kind: Literal["value", "flag", "repeat"] = "value"
    default: object = None
    parse: Callable[[str], object] = str
    choices: tuple[str, ...] | None = None
    dest: str | None = None  # Its name in `Settings` or `LiveOptions`, where that differs.

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


def _fail_on(text: str) -> tuple[str, ...]:
    words = text.lower().replace(",", " ").split()
    if not words or not set(words) <= set(FAIL_ON):
        raise ArgumentTypeError(f"{text!r} is not a list of {', '.join(FAIL_ON)}")
    if "none" not in words:
        return tuple(dict.fromkeys(["regression", *words]))
    if set(words) != {"none"}:
        raise ArgumentTypeError("'none' cannot be combined with other words")
    return ("none",)


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(index), int(count)


def number(kind: Callable[[str], float], low: float, high: float = 1e12) -> Callable[[str], float]:
    """A parser for a number within bounds."""

    def parse(text: str) -> float:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        bounds = f"from {low} to {high}" if high < 1e12 else f"of at least {low}"
        raise ArgumentTypeError(f"{text!r} is not {noun} {bounds}")

    return parse


_ALL = (
    Option("path", "Where the scopes are. Default: $DNA_BASE_DIR, else every .dna folder.", "DIR"),
    Option("scope", "Only this scope.", "S", "repeat", dest="scopes"),
    Option("suite", "Only this suite.", "S", "repeat", dest="suites"),
    Option(
        "case",
        "Only this case or item. Such a run decides no gate, and is no whole verdict.",
        "NAME",
        "repeat",
        dest="cases",
    ),
    Option(
        "base",
        "What the change is measured against. Default: from the event, else the merge base.",
        "REF",
    ),
    Option("default_branch", "The branch to trust, when it cannot be discovered.", "NAME"),
    Option("baseline", "auto, pinned, none, or the name of a pin.", "MODE", default="auto"),
    Option(
        "fail_on",
        "What blocks besides regressions: new-failure, failure, weakened, warning. Or none.",
        "LIST",
        default="regression",
        parse=_fail_on,
    ),
    Option(
        "comment",
        "When to comment on the pull request.",
        default="on-change",
        choices=("always", "on-change", "never"),
    ),
    Option("comment_key", "Gives this job a comment of its own.", "K"),
    Option("comment_author", "The login that the token comments as, if it cannot tell.", "LOGIN"),
    Option("json", "Print JSON on stdout.", kind="flag"),
    Option("report", "Write the JSON report to a file.", "FILE"),
    Option("junit", "Write JUnit XML to a file.", "FILE"),
    Option("html", "Write the HTML report to a file.", "FILE"),
    Option("record", "On the default branch, add the run to the ledger.", kind="flag"),
    Option(
        "target",
        "Register a live target: TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL.",
        "TYPE=WHERE",
        "repeat",
        dest="targets",
    ),
    Option(
        "target_header",
        "Send a URL target a header whose value is in an environment variable.",
        "TYPE=HEADER:VARIABLE",
        "repeat",
        dest="target_headers",
    ),
    Option(
        "base_target",
        "How to reach the base's app: TYPE=URL, or TYPE=command:CMD to run in a checkout of it.",
        "TYPE=WHERE",
        "repeat",
        dest="base_targets",
    ),
    Option(
        "base_target_header",
        "Send the base's URL this header, and not those of the change's.",
        "TYPE=HEADER:VARIABLE",
        "repeat",
        dest="base_target_headers",
    ),
    Option(
        "target_paths",
        "The files of a target's app. While none of them changes, its cases can be unaffected.",
        "TYPE=GLOB",
        "repeat",
    ),
    Option(
        "check",
        "Register the code of a custom check: NAME=python:MODULE:NAME or NAME=command:CMD.",
        "NAME=WHERE",
        "repeat",
        dest="checks",
    ),
    Option("offline", "Skip live cases, and say so.", kind="flag"),
    Option("dry_run", "Print the calls that a run would make, and make none.", kind="flag"),
    Option(
        "concurrency", "Calls at once.", "N", default=_LIVE.concurrency, parse=number(int, 1, 1024)
    ),
    Option(
        "timeout",
        "The time limit for one call, in seconds.",
        "SECONDS",
        default=_LIVE.timeout,
        parse=number(float, 0.01, 86400),
    ),
    Option(
        "max_calls",
        "Stop after this many calls.",
        "N",
        default=_LIVE.max_calls,
        parse=number(int, 0),
    ),
    Option("max_cost", "Stop after spending this many US dollars.", "USD", parse=number(float, 0)),
    Option(
        "price",
        "A model's price in US dollars per million tokens.",
        "MODEL=IN/OUT",
        "repeat",
        dest="prices",
    ),
    Option("cache", "The reply cache. Default: the user's cache folder.", "DIR"),
    Option("no_cache", "Neither read nor write cached replies.", kind="flag"),
    Option("shard", "Run one job of a matrix, for `dna-ci merge`.", "I/N", parse=_shard),
    Option("ca_bundle", "A PEM file of more certificates to trust, for HTTP and git.", "FILE"),
)
OPTIONS = {option.name: option for option in _ALL}

WHERE = ("path", "scope")
LIVE = (
    *("target", "target_header", "base_target", "base_target_header", "target_paths"),
    *("check", "offline", "dry_run", "concurrency", "timeout"),
    *("max_calls", "max_cost", "price", "cache", "no_cache", "ca_bundle"),
)
OUTPUT = (
    *("comment", "comment_key", "comment_author"),
    *("json", "report", "junit", "html", "ca_bundle"),
)


def settings(args: Namespace) -> Settings:
    given = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in vars(args).items()
        if value is not None
    }

    def part(names: tuple[str, ...]) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    live = LiveOptions(**part(LiveOptions._fields))
    _require_readable(live.checks)
    _require_apps(live)
    for flag in (f for f in ("record", "save") if given.get(f) and given.get("cases")):
        message = f"--{flag} cannot be used with --case: later runs would take a part for the whole"
        raise Invalid(message, "leave out one of them")
    return Settings(**{**part(Settings._fields), "live": live})


def _require_apps(live: LiveOptions) -> None:
    """A slip in one of these would otherwise go unseen until a change needs it."""
    apps = {text.partition("=")[0] for text in live.targets}
    forms = (
        (
            "--base-target",
            live.base_targets,
            r"(?i:https?)://.+|command:\s*\S.*",
            "URL or TYPE=command:CMD",
        ),
        (
            "--target-paths",
            live.target_paths,
            r"[^!].*",
            "GLOB, once for each glob, and none with !",
        ),
    )
    for flag, texts, pattern, form in forms:
        for kind, _, value in (text.partition("=") for text in texts):
            name = kind.partition(":")[0]
            if not re.fullmatch(pattern, value, re.DOTALL):
                raise Invalid(f"{flag} for {name!r} cannot be read", f"write TYPE={form}")
            if kind not in apps:
                message = f"{flag} names {name!r}, which is not a registered target"
                raise Invalid(message, f"add --target {name}=...")
    if len(live.base_apps) < len(live.base_targets):
        raise Invalid("--base-target names a type twice", "keep one of them")


def _require_readable(checks: Iterable[str]) -> None:
    """An error shows a name alone, since a command may hold a secret."""
    names = set()
    for name, _, where in (text.partition("=") for text in checks):
        if not (name and re.fullmatch(r"(?s)python:[^:]+:.+|command:\s*\S.*", where)):
            hint = "write NAME=python:MODULE:NAME or NAME=command:CMD"
            raise Invalid(f"--check {name.partition(':')[0]!r} cannot be read", hint)
        if name in names:
            raise Invalid(f"--check registers {name!r} twice", "keep one of them")
        names.add(name)
