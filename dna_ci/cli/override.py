"""`dna-ci override`, which the `issue_comment` workflow runs."""

from argparse import ArgumentParser, Namespace

from dna_ci.cli import console, options
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit
from dna_ci.pipeline.audited.overrides import Accepted, accept_comment
from dna_ci.report.plain import inert


def configure(parser: ArgumentParser) -> None:
    text = "Re-run only this workflow, such as dna.yml. Default: each that failed on the commit."
    parser.add_argument("--workflow", metavar="FILE", help=text)
    options.add(parser, "path", "json", "ca_bundle")


def run(args: Namespace) -> int:
    with console.open_context(args) as context:
        accepted = accept_comment(context, args.workflow)
    if accepted and accepted.warning:
        hint = "re-run it by hand; this job needs `actions: write` to do so"
        console.problem(accepted.warning, hint, "warning")
    if args.json:
        console.out_json(encode(accepted) if accepted else {"override": None, "rerun": []})
    else:
        console.out(inert(_said(accepted)) if accepted else "The comment asks for no override.")
    return Exit.PASS


def _said(accepted: Accepted) -> str:
    override = accepted.override
    rerun = f"Re-ran {', '.join(accepted.rerun)}." if accepted.rerun else "No run was restarted."
    return f"Recorded the override of {override.sha[:7]} by {override.user}. {rerun}"
