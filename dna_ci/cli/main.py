"""Finds the command, runs it, and turns whatever ends it into an exit code."""

import os
import signal
import sys
from argparse import ArgumentParser, HelpFormatter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from dna_ci.cli import console, options
from dna_ci.cli.command import CliCommand
from dna_ci.cli.progress import Progress
from dna_ci.commands.context import Host
from dna_ci.compat.kernel import this_process
from dna_ci.errors import DnaCiError, Exit, Invalid, full_disk_hint
from dna_ci.model.diagnostic import Broken, did_you_mean
from dna_ci.tables import load
from dna_ci.version import __version__

# Each command's module, which defines it under its name with `_` for a space, and its line of help.
COMMANDS = {
    "check": ("check", "The gate: validate, run the suites, compare with the base, report."),
    "validate": ("documents", "Report every problem in the documents."),
    "prompt": ("documents", "Print an agent's composed prompt, exactly."),
    "diff": ("review", "Show how each prompt changed, and which line did it."),
    "coverage": ("review", "Show which paragraphs and rules no case guards."),
    "init": ("review", "Write starter cases and a workflow."),
    "accept": ("review", "Update the expected text of the checks that an intended edit broke."),
    "schema": ("documents", "Print the JSON Schema of a Kind."),
    "import promptfoo": ("importing", "Turn a promptfoo config into a suite file."),
    "eval run": ("evals", "Run one suite."),
    "eval list": ("evals", "List a scope's suites, saved runs and pins."),
    "eval show": ("evals", "Show a saved run."),
    "eval pin": ("evals", "Pin a saved run as its suite's baseline."),
    "eval gate": ("experiments", "Pass or fail an experiment against its gate."),
    "experiment run": ("experiments", "Run an experiment and show its scores."),
    "experiment create": ("experiment_setup", "Add an experiment: agent, dataset and evaluators."),
    "experiment list": ("experiment_setup", "List the experiments, or the runs of one."),
    "experiment estimate": ("experiment_setup", "Show the calls and the cost to expect of a run."),
    "experiment compare": ("experiment_setup", "Compare two runs or models, item by item."),
    "experiment set-gate": ("experiment_setup", "Save an experiment's gate."),
    "judge agreement": ("judges", "Measure an experiment's evaluators against people's labels."),
    "dataset create": ("dataset", "Start a dataset for an agent."),
    "dataset list": ("dataset", "List the datasets."),
    "dataset show": ("dataset", "List a dataset's items."),
    "dataset add": ("dataset", "Add an item to a dataset."),
    "dataset edit": ("dataset", "Change an item."),
    "dataset remove": ("dataset", "Remove items."),
    "dataset label": ("dataset", "Save a reply and your verdict on it, for `judge agreement`."),
    "dataset draft": ("dataset", "Have a model draft items from the agent's prompt."),
    "dataset review": ("dataset", "List the drafts that wait for a person."),
    "dataset approve": ("dataset", "Approve drafts."),
    "dataset reject": ("dataset", "Reject drafts."),
    "agent list": ("agents", "List the agents, with their live and unpublished versions."),
    "agent bar": ("agents", "Make a gated experiment an agent's quality bar."),
    "agent publish": ("publishing", "Publish an agent's version through its quality bar."),
    "agent evidence": ("publishing", "Show which version is live, and why."),
    "deploy": ("publishing", "Publish each changed agent through its quality bar."),
    "override": ("publishing", "Verify and record an override comment, and re-run the check."),
    "audit": ("ledger", "Show or verify the audit log."),
    "dashboard": ("ledger", "Write a static site of runs, experiments, versions and audit."),
    "serve": ("serve", "Open the dashboard on this machine, to edit, run and publish."),
    "merge": ("check", "Join the reports of shards into one verdict."),
    "comment": ("check", "Post a saved report from a privileged job."),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Invalid(message, f"see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    return guard(lambda host: dispatch(list(sys.argv[1:] if argv is None else argv), host))


def guard(job: Callable[[Host], int]) -> int:
    """The one place where an error, an interrupt or a crash becomes a message and an exit code."""
    try:
        host = this_process()._replace(progress=Progress(sys.stderr).show)
        console.start(host.redactor)
        with _interruptible():
            return int(job(host))
    except DnaCiError as error:
        console.warn(error.unlisted if isinstance(error, Broken) else ())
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


def declaration(command: str) -> CliCommand:
    function = command.replace(" ", "_").replace("-", "_")
    declared: CliCommand = load(__package__, f"{COMMANDS[command][0]}.{function}")
    return declared


def parser_for(command: str) -> ArgumentParser:
    parser = _Parser(
        prog=f"dna-ci {command}",
        description=COMMANDS[command][1],
        allow_abbrev=False,
        # Left to find the width itself, argparse imports shutil and three compression modules.
        formatter_class=lambda prog: HelpFormatter(prog, max_help_position=32, width=100),
    )
    parser.set_defaults(command=command)
    for each in declaration(command).arguments:
        parser.add_argument(*each.flags, **each.settings)
    return parser


def dispatch(words: list[str], host: Host) -> int:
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
    with ExitStack() as closing:
        if bundle := getattr(args, "ca_bundle", None):
            from dna_ci.cli.certificates import trusting

            closing.enter_context(trusting(bundle))
        declared = declaration(command)
        context = closing.enter_context(declared.context(options.settings(args), host))
        return int(declared.run(args, context))


def _overview(prefix: str) -> str:
    rows = [f"  {name:21}{text}" for name, (_, text) in COMMANDS.items() if name.startswith(prefix)]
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
    import traceback  # Slow to import.

    if os.environ.get("DNA_CI_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        console.err(traceback.format_exc())
    place = traceback.extract_tb(error.__traceback__)[-1]
    console.err(
        f"error: dna-ci crashed at {os.path.basename(place.filename)}:{place.lineno} "
        f"({type(error).__name__}: {error})\n"
        "  hint: this is a fault in dna-ci; please report it with the output of DNA_CI_DEBUG=1"
    )
