"""Tells whether a command is given the apps, checks and prices that an earlier run had."""

from collections.abc import Iterator, Sequence

from dna_ci.commands.context import Context
from dna_ci.comparison.kept import KeptRun
from dna_ci.model.digests import digest
from dna_ci.model.suite import Suite
from dna_ci.redaction import Redactor
from dna_ci.run.providers import ADDRESS_VARIABLES

_LENGTH = 12


def options_now(context: Context) -> tuple[tuple[str, str], ...]:
    """The hash of each option or variable that is set and may decide a score, by its name."""
    live, env = context.settings.live, context.host.env
    redact = Redactor.from_env(env)  # The context's learns more secrets as a run goes on.
    flags = {
        "--target": live.targets,
        "--target-header": live.target_headers,
        "--base-target": live.base_targets,
        "--base-target-header": live.base_target_headers,
        "--check": live.checks,
        "--price": live.prices,
    }
    found = {name: [env[name]] for name in ADDRESS_VARIABLES if env.get(name)}
    for flag, texts in flags.items():
        for name, _, value in (text.partition("=") for text in texts):
            found.setdefault(f"{flag} {name}", []).append(value)
    return tuple(
        (name, digest(sorted(map(redact, values)))[:_LENGTH]) for name, values in found.items()
    )


def changed_options(context: Context, suites: Sequence[Suite], run: KeptRun) -> list[str]:
    """Those that bear on the suites. One that is left out today stands for what the run had."""
    cases = [case for suite in suites for case in suite.cases]
    types, metrics = (
        {case.target.type for case in cases},
        {g.metric for s in suites for g in s.gates},
    )
    bases = types if "regressions" in metrics else ()
    used = {
        **dict.fromkeys(("--target", "--target-header"), types),
        **dict.fromkeys(("--base-target", "--base-target-header"), bases),
        "--check": {name for case in cases for name in case.code},
    }
    return [
        option
        for option, flag, name in _changed(context, run)
        if name in used.get(flag, ()) or (flag == "--price" and "cost" in metrics)
    ]


def changed_addresses(context: Context, run: KeptRun) -> list[str]:
    """A laptop and a job often reach one model at two addresses, so these only call for a note."""
    return [name for name, *_ in _changed(context, run) if name in ADDRESS_VARIABLES]


def _changed(context: Context, run: KeptRun) -> Iterator[tuple[str, str, str]]:
    for option, _ in (each for each in options_now(context) if each not in run.options):
        yield option, *option.partition(" ")[::2]
