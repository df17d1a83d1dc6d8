"""Finds the command, runs it, and turns whatever ends it into an exit code."""

import atexit
import gc
import os
import signal
import sys
from argparse import ArgumentParser, HelpFormatter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import NoReturn

from dna_ci.cli import console
from dna_ci.errors import DnaCiError, Exit, Invalid, full_disk_hint
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.version import __version__

# Each command's module, which has `configure(parser)` and `run(args)`, and its line of help.
COMMANDS = {
    "check": ("check", "The gate: validate, run the suites, compare with the base, report."),
    "validate": ("validate", "Report every problem in the documents."),
    "prompt": ("prompt", "Print an agent's composed prompt, exactly."),
    "diff": ("diff", "Show how each prompt changed, and which line did it."),
    "coverage": ("coverage", "Show which paragraphs and rules no case guards."),
    "init": ("init", "Write starter cases and a workflow."),
    "schema": ("schema", "Print the JSON Schema of a Kind."),
    "eval run": ("eval_run", "Run one suite."),
    "eval list": ("eval_list", "List a scope's suites, saved runs and pins."),
    "eval show": ("eval_show", "Show a saved run."),
    "eval pin": ("eval_pin", "Pin a saved run as its suite's baseline."),
    "eval gate": ("gate", "Pass or fail an experiment against its gate."),
    "experiment run": ("experiment", "Run an experiment and show its scores."),
    "dataset add": ("dataset", "Add an item to a dataset."),
    "dataset draft": ("dataset", "Have a model draft items from the agent's prompt."),
    "dataset review": ("dataset", "List the drafts that wait for a person."),
    "dataset approve": ("dataset", "Approve drafts."),
    "dataset reject": ("dataset", "Reject drafts."),
    "agent publish": ("agent", "Publish an agent's version through its quality bar."),
    "agent evidence": ("agent", "Show which version is live, and why."),
    "deploy": ("deploy", "Publish each changed agent through its quality bar."),
    "override": ("override", "Verify and record an override comment, and re-run the check."),
    "audit": ("audit", "Show or verify the audit log."),
    "dashboard": ("dashboard", "Write a static site of runs, experiments, versions and audit."),
    "merge": ("merge", "Join the reports of shards into one verdict."),
    "comment": ("comment", "Post a saved report from a privileged job."),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Invalid(message, f"see `{self.prog} --help`")


def start(program: Callable[[], int] | None = None) -> NoReturn:
    """Run `main`, or the action's stand-in for it, as a whole process."""
    # A run builds many small objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(1_000_000, 10, 10)
    codes: list[int] = []
    atexit.register(_leave_quickly, codes)  # Registered first, so it runs after every other.
    codes.append((program or main)())
    if _ran_live():
        from dna_ci.run.guests import limit_wait_at_exit

        limit_wait_at_exit(codes[0])
    sys.exit(codes[0])


def _ran_live() -> bool:
    return "dna_ci.evals.live.session" in sys.modules


def _leave_quickly(codes: Sequence[int]) -> None:
    """Taking the interpreter apart is a twentieth of a run. Only a user's target may need it."""
    if codes and not _ran_live():
        sys.stdout.flush()
        os._exit(codes[0])


def main(argv: Sequence[str] | None = None) -> int:
    return guard(lambda: dispatch(list(sys.argv[1:] if argv is None else argv)))


def guard(job: Callable[[], int]) -> int:
    """The one place where an error, an interrupt or a crash becomes a message and an exit code."""
    console.start()
    try:
        with _interruptible():
            return int(job())
    except DnaCiError as error:
        console.problem(error.message, full_disk_hint(str(error)) or error.hint)
        return int(error.exit_code)
    except KeyboardInterrupt:
        console.err("error: interrupted, so nothing was decided")
    except MemoryError:
        hint = "narrow the run with --scope, or make the largest files of the scope smaller"
        console.problem("the run ran out of memory, so nothing was decided", hint)
    except BrokenPipeError:
        # The reader has gone, and Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if isinstance(error, OSError) and (remedy := full_disk_hint(str(error))):
            console.problem(f"cannot write {error.filename or 'a file'}: {error.strerror}", remedy)
        else:
            _report_crash(error)
    return int(Exit.UNDECIDED)


def find_command(words: Sequence[str]) -> tuple[str, list[str]]:
    """The command that the words start with, and the words after it."""
    for size in (2, 1):
        if len(words) >= size and (name := " ".join(words[:size])) in COMMANDS:
            return name, list(words[size:])
    group = [name for name in COMMANDS if name.split()[0] in words[:1]]
    typed = " ".join(words[: 2 if group else 1])
    listed = f"use one of: {', '.join(group)}" if group else "see `dna-ci --help`"
    hint = listed if group else did_you_mean(typed, COMMANDS, listed)
    raise Invalid(f"{typed!r} is not a command", hint)


def parser_for(command: str) -> ArgumentParser:
    module, summary = COMMANDS[command]
    parser = _Parser(
        prog=f"dna-ci {command}",
        description=summary,
        allow_abbrev=False,
        # Left to find the width itself, argparse imports shutil and three compression modules.
        formatter_class=lambda prog: HelpFormatter(prog, max_help_position=32, width=100),
    )
    loaded = import_module(f"dna_ci.cli.{module}")
    parser.set_defaults(command=command, run=loaded.run)
    loaded.configure(parser)
    return parser


def dispatch(words: list[str]) -> int:
    if words == ["--version"]:
        console.out(f"dna-ci {__version__}")
        return Exit.PASS
    if not words:
        console.err(_overview(""))
        return Exit.INVALID
    prefix = " ".join([*words[:-1], ""])
    if words[-1] in ("-h", "--help") and any(name.startswith(prefix) for name in COMMANDS):
        console.out(_overview(prefix))
        return Exit.PASS
    command, rest = find_command(words)
    try:
        args = parser_for(command).parse_intermixed_args(rest)
    except SystemExit:  # After --help.
        return Exit.PASS
    if not getattr(args, "ca_bundle", None):
        return int(args.run(args))
    from dna_ci.cli.certificates import trusting

    with trusting(args.ca_bundle):
        return int(args.run(args))


def _overview(prefix: str) -> str:
    rows = [f"  {name:17}{text}" for name, (_, text) in COMMANDS.items() if name.startswith(prefix)]
    usage = "usage: dna-ci COMMAND [OPTIONS] | dna-ci COMMAND --help | dna-ci --version"
    return "\n".join([usage, "", *rows])


@contextmanager
def _interruptible() -> Iterator[None]:
    """A cancelled job gets SIGINT, which a shell may have left ignored, and then SIGTERM."""
    with ExitStack() as restore:
        with suppress(ValueError):  # Only the main thread may handle signals.
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, previous)
        yield


def _report_crash(error: Exception) -> None:
    import traceback

    if os.environ.get("DNA_CI_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        console.err(traceback.format_exc())
    place = traceback.extract_tb(error.__traceback__)[-1]
    console.err(
        f"error: dna-ci crashed at {os.path.basename(place.filename)}:{place.lineno} "
        f"({type(error).__name__}: {error})\n"
        "  hint: this is a fault in dna-ci; please report it with the output of DNA_CI_DEBUG=1"
    )
