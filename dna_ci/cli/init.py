"""`dna-ci init`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from dna_ci.cli import console, options
from dna_ci.errors import Exit
from dna_ci.pipeline.init import WORKFLOW, Started, init
from dna_ci.wording import count


def configure(parser: ArgumentParser) -> None:
    text = "A plain prompt file to guard. Default: the prompts of the existing scopes."
    parser.add_argument("files", nargs="*", metavar="FILE", help=text)
    options.add(parser, *options.WHERE, "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        started = init(context, args.files)
        has_git = context.workspace.repository is not None
    console.warn(started.left_out)
    if args.json:
        files = [written._asdict() for written in started.files]
        console.out_json({"files": files, "workflow": WORKFLOW if started.new_workflow else None})
    else:
        console.out("\n".join(_lines(started, has_git)))
    return Exit.PASS


def _lines(started: Started, has_git: bool) -> Iterator[str]:
    for path, cases, checks in started.files:
        yield f"Wrote {path}: {count(cases, 'case')}, {count(checks, 'check')}"
    if started.left_out:
        yield f"Left out the text that {count(len(started.left_out), 'diagnostic')} called wrong."
    elif not started.files:
        yield "Every paragraph and rule is guarded already, so no case was added."
    yield (
        f"Wrote {WORKFLOW}" if started.new_workflow else f"Kept {WORKFLOW}, which is there already"
    )
    steps = ["Change a prompt and run `dna-ci check`: it fails when guarded text is lost."]
    if started.left_out:
        steps.insert(0, "Mend what the diagnostics name, and run `dna-ci init` again.")
    if started.failing:
        fail = count(started.failing, "case") + (" fails" if started.failing == 1 else " fail")
        steps.insert(0, f"{fail} already: mend or delete the checks that `dna-ci check` names.")
    if started.files:
        steps.append("Cut the checks down to what matters; `dna-ci coverage` shows what is left.")
    if started.new_workflow:
        steps.append("In the workflow, replace OWNER with the account that holds dna_ci.")
    if started.files or started.new_workflow:
        steps.append(
            "Commit the new files." if has_git else "Run `git init`, and commit the files."
        )
    yield "\nNext:"
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
