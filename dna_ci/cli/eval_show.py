"""`dna-ci eval show`."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.cli.eval_scope import open_view
from dna_ci.compat.eval_text import run_lines
from dna_ci.errors import Exit
from dna_ci.pipeline.eval_run import find


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run_name", metavar="RUN")
    options.add_one_scope(parser)
    options.add(parser, "json")


def run(args: Namespace) -> int:
    with console.open_context(args, stored_runs=True) as context:
        view = open_view(context, args)
        saved = find(view, "EvalRun", args.run_name, "see `dna-ci eval list`")
    spec = saved.spec
    if args.json:
        console.out_json({"name": saved.name, "spec": spec})
    else:
        title = f"EvalRun/{saved.name}  (suite {spec['suite']}, scope {view.name})"
        times = f"started {spec.get('started_at')} · finished {spec.get('finished_at')}"
        console.out("\n".join([title, times, *run_lines(spec)]))
    return Exit.PASS
