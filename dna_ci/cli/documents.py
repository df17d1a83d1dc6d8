"""`dna-ci validate`, `prompt` and `schema`."""

from argparse import Namespace

from dna_ci.cli import console
from dna_ci.cli.command import ONE_SCOPE, argument, command, flag
from dna_ci.cli.options import WHERE
from dna_ci.commands.context import Context
from dna_ci.commands.validate import validate as diagnose
from dna_ci.comparison.exit_code import exit_code
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Exit, Invalid
from dna_ci.model.case import PromptRef
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.report import terminal
from dna_ci.report.json_report import to_json
from dna_ci.sources.named_scopes import one_scope, other_scope
from dna_ci.sources.table import KINDS, schema_of
from dna_ci.wording import count


@command(Context, *WHERE, "json", "ca_bundle")
def validate(args: Namespace, context: Context) -> int:
    report = redacted(diagnose(context), context.redactor)
    console.notes(note for note in report.notes if note.level == "info")
    console.notes((note for note in report.notes if note.level != "info"), "error")
    if args.json:
        console.out_json(to_json(report))
    elif report.scopes:
        errors = sum(found.severity == "error" for found in report.diagnostics)
        totals = f"{count(errors, 'error')}, {count(len(report.diagnostics) - errors, 'warning')}"
        listed = terminal.render_diagnostics(report.diagnostics, colour=console.colour())
        console.out(f"{listed}{count(len(report.scopes), 'scope')}: {totals}")
    return exit_code(report)


@command(
    Context,
    argument("agent", "AGENT", "Default: the default agent.", nargs="?"),
    *ONE_SCOPE,
    argument("--tenant", "T", "Apply this tenant's overlay."),
    flag("--live", "Print the published prompt."),
    "ca_bundle",
)
def prompt(args: Namespace, context: Context) -> int:
    ref = PromptRef(args.agent, None, args.tenant)
    if args.live:
        from dna_ci.commands.publishing import published_prompt

        console.exact(published_prompt(context, args.scope, ref))
        return Exit.PASS
    scope = one_scope(context.head, args.scope)
    if args.agent and args.agent not in scope.agents(args.tenant):
        scope = other_scope(context.head, args.scope, args.agent) or scope
    console.warn(scope.prompt_diagnostics(args.tenant))
    if args.tenant and args.tenant not in scope.tenants():
        console.err(f"warning: tenant {args.tenant!r} has no overlay in scope {scope.name!r}")
    console.exact(scope.compose(ref).text)
    return Exit.PASS


@command(
    Context, argument("kind", "KIND", f"One of {', '.join(KINDS)}. Default: Suite.", nargs="?")
)
def schema(args: Namespace, context: Context) -> int:
    if (kind := {name.lower(): name for name in KINDS}.get((args.kind or "Suite").lower())) is None:
        hint = did_you_mean(args.kind, KINDS, f"the Kinds are {', '.join(KINDS)}")
        raise Invalid(f"there is no schema for {args.kind!r}", hint)
    console.out_json(schema_of(kind))
    return Exit.PASS
