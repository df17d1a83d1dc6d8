"""The command that repeats a check on a laptop."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dna_ci.commands.typed_secrets import masked_header, masked_target
from dna_ci.model.settings import Settings

_CHECK = "dna-ci check"
# A target or a check runs code, a CA is trusted, and more calls than usual cost money.
_HARMLESS = (
    r"--(?:path|scope|suite|case|base|default-branch|baseline|fail-on|timeout|concurrency"
    r"|max-cost|price|shard) [\w./][\w./,:=@+~^-]*|--(?:offline|dry-run|no-cache)"
)


def command_line(settings: Settings) -> str:
    """Every option that can decide the verdict. Those that only say where to write are left out."""
    usual = set(_options(Settings()))
    return " ".join([_CHECK, *(option for option in _options(settings) if option not in usual)])


def harmless_part(line: str) -> str:
    """What a maintainer can safely paste into a shell, of a line that may be forged."""
    words: list[str] = []
    with suppress(ValueError):
        words = shlex.split(line[:10_000])
    pairs = pairwise([*words, "-"])
    options = (pair[:1] if pair[1].startswith("-") else pair for pair in pairs)
    safe = " ".join([_CHECK, *(shlex.join(each) for each in options if _is_harmless(each))])
    return safe if safe == line else f"{safe} # and the other options of the workflow"


def _is_harmless(option: tuple[str, ...]) -> bool:
    if calls := re.fullmatch(r"--max-calls ([0-9]{1,9})", " ".join(option)):
        return len(option) == 2 and int(calls[1]) <= Settings().live.max_calls
    return " " not in option[0] and bool(re.fullmatch(_HARMLESS, " ".join(option), re.ASCII))


def _options(settings: Settings) -> Iterator[str]:
    live = settings.live
    given = {
        "--path": settings.path,
        "--scope": settings.scopes,
        "--suite": settings.suites,
        "--case": settings.cases,
        "--base": settings.base,
        "--default-branch": settings.default_branch,
        "--baseline": settings.baseline,
        "--fail-on": ",".join(settings.fail_on),
        "--target": tuple(map(masked_target, live.targets)),
        "--target-header": tuple(map(masked_header, live.target_headers)),
        "--base-target": tuple(map(masked_target, live.base_targets)),
        "--base-target-header": tuple(map(masked_header, live.base_target_headers)),
        "--target-paths": live.target_paths,
        "--check": tuple(map(masked_target, live.checks)),
        "--timeout": f"{live.timeout:g}",
        "--offline": live.offline,
        "--dry-run": live.dry_run,
        "--concurrency": live.concurrency,
        "--max-calls": live.max_calls,
        "--max-cost": live.max_cost,
        "--price": live.prices,
        "--no-cache": live.no_cache,
        "--ca-bundle": settings.ca_bundle,
        "--shard": settings.shard and "/".join(map(str, settings.shard)),
    }
    for flag, value in given.items():
        if value is True:
            yield flag
        elif value is not None and value is not False and value != "":
            for text in value if isinstance(value, tuple) else (str(value),):
                yield f"{flag}{'=' if text.startswith('-') else ' '}{_quoted(text)}"


def _quoted(text: str) -> str:
    """For a shell. Double quotes leave an apostrophe, and so a secret that has one, whole."""
    if "'" not in text or set(text) & set("$`!\\"):
        return shlex.quote(text)
    return '"' + text.replace('"', '\\"') + '"'
