"""`dna-ci eval pin`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.cli.eval_scope import open_view
from dna_ci.errors import Exit, Invalid
from dna_ci.pipeline.diagnose import pin_fault
from dna_ci.pipeline.eval_run import find
from dna_ci.pipeline.saving import save_pin


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run_name", metavar="RUN")
    options.add_one_scope(parser)
    parser.add_argument("--name", help="The pin's name. Default: baseline-SUITE.")
    parser.add_argument("--label", metavar="TEXT", help="A note to keep with the pin.")


def run(args: Namespace) -> int:
    with console.open_context(args, stored_runs=True) as context:
        view = open_view(context, args)
        saved = find(view, "EvalRun", args.run_name, "save one with `dna-ci eval run SUITE --save`")
        suite = saved.spec["suite"]
        if fault := pin_fault(saved, suite):
            raise Invalid(fault, "pin a run in which cases ran")
        name = args.name or f"baseline-{suite}"
        save_pin(context.workspace.root, view, saved, name, args.label)
    console.out(f"pinned: EvalBaseline/{name} → EvalRun/{saved.name} (suite {suite})")
    return Exit.PASS
