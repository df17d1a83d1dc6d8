"""How a command is declared: its arguments, its context, and a function that prints its result."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from dna_ci.cli import options
from dna_ci.commands.context import Context

C = TypeVar("C", bound=Context)


class Argument(NamedTuple):
    """One that only this command has. The shared ones are named, and defined in `options.py`."""

    flags: tuple[str, ...]
    settings: dict[str, Any]


class CliCommand(NamedTuple):
    context: type[Context]
    arguments: tuple[Argument | str, ...]
    run: Callable[[Namespace, Any], int]

    def configure(self, parser: ArgumentParser) -> None:
        for each in {str(each): each for each in self.arguments}.values():
            if isinstance(each, str):
                options.add(parser, each)
            else:
                parser.add_argument(*each.flags, **each.settings)


def command(
    context: type[C], *arguments: Argument | str
) -> Callable[[Callable[[Namespace, C], int]], CliCommand]:
    return lambda run: CliCommand(context, arguments, run)


def argument(flags: str, metavar: str | None, help: str | None = None, **more: Any) -> Argument:
    return Argument(tuple(flags.split()), {"metavar": metavar, "help": help, **more})


def flag(name: str, help: str) -> Argument:
    return Argument((name,), {"action": "store_true", "help": help})


ONE_SCOPE: tuple[Argument | str, ...] = (
    "path",
    argument("--scope", "S", "Default: $DNA_SCOPE_DEFAULT, else the first scope by name."),
)
