"""A report in the forms that people read: on the terminal, in files and on the forge."""

from argparse import Namespace
from collections.abc import Iterable

from dna_ci.cli import console
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.report import Report
from dna_ci.errors import DnaCiError
from dna_ci.forge.protocol import Event, Forge
from dna_ci.forge.publish import post, publish
from dna_ci.report import annotations, terminal
from dna_ci.report.headline import headline
from dna_ci.report.json_report import to_json
from dna_ci.tables import load

# Each is an option that names a file, and the module of `report` whose `render` fills it.
_RENDERERS = ("junit", "html")


def write_files(report: Report, args: Namespace) -> None:
    for name in (name for name in _RENDERERS if getattr(args, name)):
        console.write_file(getattr(args, name), load("dna_ci.report", f"{name}.render")(report))
    if args.report:
        console.write_file(args.report, console.to_json(to_json(report)))


def print_report(report: Report, args: Namespace) -> None:
    console.show(
        args, lambda: to_json(report), lambda: terminal.render(report, colour=console.colour())
    )


def tell_forge(report: Report, args: Namespace, context: HistoryContext) -> None:
    if context.host.env.get("GITHUB_ACTIONS"):
        console.commands(annotations.render(report), on_stderr=args.json)
    try:
        event, forge = context.event, context.forge
    except DnaCiError:
        event = forge = None  # The report already says why.
    warnings = publish(
        report,
        env=context.host.env,
        event=event,
        forge=forge,
        # Of a matrix, only `merge` has the verdict.
        comment="never" if report.shard or context.settings.live.dry_run else args.comment,
        comment_key=args.comment_key,
        comment_author=args.comment_author,
        report_path=args.report,
    )
    _warn(warnings)


def post_saved(report: Report, args: Namespace, event: Event, forge: Forge) -> None:
    console.out(headline(report))
    if args.comment == "never":
        return
    if number := forge.find_pull(event, report.base.ref):
        who = {"key": args.comment_key, "author": args.comment_author}
        always = args.comment == "always"
        _warn(post(report, event, forge, number, head=report.head.sha, always=always, **who))
    else:
        _warn([f"no comment was posted: no open pull request ends in {report.head.sha:.7}"])


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console.err(f"warning: {warning}")
