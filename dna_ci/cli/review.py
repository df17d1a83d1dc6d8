"""`dna-ci diff`, `coverage`, `init` and `accept`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import WHERE, number
from dna_ci.commands import accept as accepting
from dna_ci.commands import init as starting
from dna_ci.commands import reviewing
from dna_ci.commands.accept import Acceptance
from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.init import WORKFLOW, Started
from dna_ci.compat.starter import plan_for_agents
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit
from dna_ci.report import coverage as shown
from dna_ci.report import terminal
from dna_ci.report.json_report import to_json
from dna_ci.wording import count

_DIFF_KEYS = ("format", "head", "base", "prompts", "agents", "hunks", "notes")


@command(HistoryContext, *WHERE, "base", "default_branch", "json", "check", "timeout", "ca_bundle")
def diff(args: Namespace, context: HistoryContext) -> int:
    report = redacted(reviewing.diff(context), context.redactor)
    console.notes(report.notes)
    console.show(
        args,
        lambda: {key: part for key, part in to_json(report).items() if key in _DIFF_KEYS},
        lambda: terminal.render_prompts(report, colour=console.colour()),
    )
    reviewing.require_prompts(context.scopes)
    if report.base.sha and not args.json and not (report.prompts or report.agents):
        console.out("No prompt changed.")
    return Exit.PASS


@command(
    Context,
    argument(
        *("--min", "PERCENT"),
        "Exit 1 when less than this share of all paragraphs and rules is guarded.",
        type=lambda text: number(float, 0, 100)(text.removesuffix("%")),
    ),
    *WHERE,
    "json",
    "html",
    "check",
    "timeout",
    "ca_bundle",
)
def coverage(args: Namespace, context: Context) -> int:
    found, least = redacted(reviewing.coverage(context), context.redactor), args.min
    if args.html:
        console.write_file(args.html, shown.to_html(found, least))
    console.show(
        args,
        lambda: shown.to_json(found, least),
        lambda: shown.render(found, least, colour=console.colour()),
    )
    return Exit.PASS if found.share.reaches(least or 0) else Exit.REGRESSION


@command(
    Context,
    argument(
        "files",
        "FILE",
        "A prompt file, a folder of them or a glob. Default: the prompts of the existing scopes,"
        " or else the files whose names say that they are prompts.",
        nargs="*",
    ),
    *WHERE,
    "json",
    "ca_bundle",
)
def init(args: Namespace, context: Context) -> int:
    started = starting.init(context, args.files, plan_for_agents)
    console.warn(started.left_out)
    data = {"files": encode(started.files), "workflow": WORKFLOW if started.new_workflow else None}
    console.show(
        args, lambda: data, lambda: "\n".join(_lines(started, bool(context.workspace.repository)))
    )
    return Exit.PASS


def _lines(started: Started, has_git: bool) -> Iterator[str]:
    for path, cases, checks in started.files:
        yield f"Wrote {path}: {count(cases, 'case')}, {count(checks, 'check')}"
    if started.left_out:
        yield f"Left out the text that {count(len(started.left_out), 'diagnostic')} called wrong."
    elif not started.files:
        yield "The rules that matter most are guarded already, so no case was added."
    yield (
        f"Wrote {WORKFLOW}" if started.new_workflow else f"Kept {WORKFLOW}, which is there already"
    )
    steps = ["Change a prompt and run `dna-ci check`: it fails when a guarded rule changes."]
    steps.append("When you meant the change, `dna-ci accept` updates the case.")
    if started.left_out:
        steps.insert(0, "Mend what the diagnostics name, and run `dna-ci init` again.")
    if started.failing:
        fail = count(started.failing, "case") + (" fails" if started.failing == 1 else " fail")
        steps.insert(0, f"{fail} already: mend the prompt, or run `dna-ci accept`.")
    if started.files:
        steps.append("Read the cases over; `dna-ci coverage` shows what they leave unguarded.")
    if started.new_workflow:
        steps.append("In the workflow, replace OWNER with the account that holds dna_ci.")
    if started.files or started.new_workflow:
        steps.append(
            "Commit the new files." if has_git else "Run `git init`, and commit the files."
        )
    yield "\nNext:"
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))


@command(
    HistoryContext,
    argument("cases", "CASE", "A case to update. Default: all that the change broke.", nargs="*"),
    flag("--remove", "Remove each check whose rule is gone, and a case that has no other."),
    *WHERE,
    "base",
    "default_branch",
    "json",
    "ca_bundle",
)
def accept(args: Namespace, context: HistoryContext) -> int:
    found = accepting.accept(context, args.cases, remove=args.remove)
    found = [redacted(each, context.redactor) for each in found]
    console.show(args, lambda: {"checks": encode(found)}, lambda: "\n".join(_edits(found)))
    return Exit.REGRESSION if any(each.action in ("gone", "left") for each in found) else Exit.PASS


def _edits(found: Sequence[Acceptance]) -> Iterator[str]:
    for each in found:
        said = {
            "gone": "its text is gone, so it was left; `dna-ci accept --remove` removes the check",
            "left": f"edit it by hand, since {each.why}",
        }
        yield f"{each.path}:{each.line} {each.case}: {said.get(each.action, each.action)}"
        mark = " " if each.action in said else "-"
        yield from (f"  {mark} {line}" for line in each.old.splitlines())
        yield from (f"  + {line}" for line in (each.new or "").splitlines())
    done = sum(each.action in ("updated", "removed") for each in found)
    if not found:
        yield "The change broke no offline check, so there is nothing to accept."
    elif done:
        yield f"\nEdited {count(done, 'check')}. Commit the cases with the prompt."
