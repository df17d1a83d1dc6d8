"""How a command is declared: its arguments, its context, and a function that prints its result."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from dna_ci.cli.options import OPTIONS, Option
from dna_ci.commands.context import Context

C = TypeVar("C", bound=Context)


class Argument(NamedTuple):
    """What argparse needs to know of one argument."""

    flags: tuple[str, ...]
    settings: dict[str, Any]


class CliCommand(NamedTuple):
    context: type[Context]
    arguments: tuple[Argument, ...]
    run: Callable[[Namespace, Any], int]

    @property
    def flags(self) -> dict[str, bool]:
        """Each flag, and whether it may be repeated."""
        return {f: a.settings.get("action") == "append" for a in self.arguments for f in a.flags}


def command(
    context: type[C], *arguments: Argument | str
) -> Callable[[Callable[[Namespace, C], int]], CliCommand]:
    """Declares a command. A name stands for one of the shared options in `options.py`."""
    own = (_shared(OPTIONS[each]) if isinstance(each, str) else each for each in arguments)
    distinct = tuple({each.flags: each for each in own}.values())
    return lambda run: CliCommand(context, distinct, run)


def argument(flags: str, metavar: str | None, help: str | None = None, **more: Any) -> Argument:
    return Argument(tuple(flags.split()), {"metavar": metavar, "help": help, **more})


def flag(name: str, help: str) -> Argument:
    return Argument((name,), {"action": "store_true", "help": help})


def _shared(option: Option) -> Argument:
    if option.kind == "flag":
        return flag(option.flag, option.help)
    if option.kind == "repeat":
        about = f"{option.help} Repeatable."
        return argument(option.flag, option.metavar, about, action="append", dest=option.dest)
    about = option.help + ("" if option.default is None else f" Default: {option.default}.")
    reading = {"type": option.parse, "choices": option.choices, "default": option.default}
    return argument(option.flag, option.metavar, about, **reading)


ONE_SCOPE: tuple[Argument | str, ...] = (
    "path",
    argument("--scope", "S", "Default: $DNA_SCOPE_DEFAULT, else the first scope by name."),
)
