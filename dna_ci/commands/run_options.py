"""Tells whether a command is given the apps, checks and prices that an earlier run had."""

from collections.abc import Sequence
from typing import NamedTuple

from dna_ci.commands.context import Context
from dna_ci.comparison.kept import KeptRun
from dna_ci.model.case import Case
from dna_ci.model.digests import digest
from dna_ci.model.suite import Suite
from dna_ci.redaction import Redactor
from dna_ci.run.providers import ADDRESS_VARIABLES

_LENGTH = 12


class _Option(NamedTuple):
    """An option or a variable that is set, and that may decide a score."""

    flag: str
    name: str  # What stands before its `=`.
    values: list[str]

    def __str__(self) -> str:
        return f"{self.flag} {self.name}".strip()

    @property
    def hash(self) -> str:
        """It covers the name too, since in a mistyped option that may be a credential."""
        return digest([self.flag, self.name, sorted(self.values)])[:_LENGTH]


def option_hashes(context: Context) -> tuple[str, ...]:
    """The hash of each, which is all that a run keeps of it."""
    return tuple(option.hash for option in _given(context))


def changed_options(context: Context, suites: Sequence[Suite], run: KeptRun) -> list[str]:
    """Those that bear on the suites. One that is left out today stands for what the run had."""
    cases = [case for suite in suites for case in suite.cases]
    types = {case.target.type for case in cases}
    metrics = {gate.metric for suite in suites for gate in suite.gates}
    bases = types if "regressions" in metrics else ()
    used = {
        **dict.fromkeys(("--target", "--target-header"), types),
        **dict.fromkeys(("--base-target", "--base-target-header"), bases),
        "--check": {name for case in cases for name in case.code},
    }
    return [
        str(each)
        for each in _changed(context, run)
        if each.name in used.get(each.flag, ()) or (each.flag == "--price" and "cost" in metrics)
    ]


def changed_addresses(context: Context, suite: Suite, run: KeptRun) -> list[str]:
    """A laptop and a job often reach one model at two addresses, so these only call for a note."""
    changed = _changed(context, run) if any(map(_asks_model, suite.cases)) else []
    return [str(each) for each in changed if each.flag in ADDRESS_VARIABLES]


def _asks_model(case: Case) -> bool:
    is_judged = any(check.asks_model(case) for check in case.checks)
    return case.target.type == "llm" or is_judged or bool(case.scenario.simulated_user)


def _changed(context: Context, run: KeptRun) -> list[_Option]:
    return [option for option in _given(context) if option.hash not in run.option_hashes]


def _given(context: Context) -> list[_Option]:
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
    found = {(name, ""): [env[name]] for name in ADDRESS_VARIABLES if env.get(name)}
    for flag, texts in flags.items():
        for name, _, value in (text.partition("=") for text in texts):
            found.setdefault((flag, name), []).append(value)
    return [_Option(*key, [*map(redact, values)]) for key, values in found.items()]
