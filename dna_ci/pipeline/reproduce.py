"""The command that repeats a check on a laptop."""

import shlex

from dna_ci.pipeline.settings import Settings


def command_line(settings: Settings) -> str:
    """Registered targets are left out, since an address or a command may hold a secret."""
    usual = Settings()
    given = {
        "--path": [settings.path] if settings.path else [],
        "--scope": settings.scopes,
        "--suite": settings.suites,
        "--base": [settings.base] if settings.base else [],
        "--baseline": [settings.baseline] if settings.baseline != usual.baseline else [],
        "--fail-on": [",".join(settings.fail_on)] if settings.fail_on != usual.fail_on else [],
    }
    words = [word for flag, values in given.items() for value in values for word in (flag, value)]
    return shlex.join(["dna-ci", "check", *words, *["--offline"] * settings.live.offline])
