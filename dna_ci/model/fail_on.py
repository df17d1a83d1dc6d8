"""The words of `--fail-on`."""

from typing import Literal, get_args

FailOn = Literal["regression", "new-failure", "failure", "weakened", "warning", "none"]
FAIL_ON: tuple[FailOn, ...] = get_args(FailOn)
