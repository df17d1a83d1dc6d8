"""`dna-ci agent publish`, `agent evidence`, `deploy` and `override`."""

from argparse import Namespace
from typing import Any

from dna_ci.cli import console
from dna_ci.cli.command import Argument, argument, command, flag
from dna_ci.cli.options import LIVE, WHERE
from dna_ci.commands import publishing
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.publishing import Release
from dna_ci.comparison.history import Publication
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.errors import Exit, Invalid
from dna_ci.release.overrides import accept_comment
from dna_ci.report import history
from dna_ci.report.failed_items import failed_items, failed_json, failed_sections
from dna_ci.report.json_report import verdict_of
from dna_ci.report.plain import inert
from dna_ci.report.tables import gate_sections
from dna_ci.report.terminal import render_gates, render_sections
from dna_ci.sources.named_scopes import one_scope
from dna_ci.wording import qualified

# A dry run would publish an agent that has no bar, so it is not offered.
_PUBLISHING = (*(name for name in LIVE if name != "dry_run"), "json")
_AGENT: tuple[Argument | str, ...] = (
    argument("agent", "AGENT"),
    argument("--scope", "S", "Default: the scope that has the agent."),
    "path",
)
_FORCE = "Publish whatever the bar says. Needs --reason and the permission agent:publish:force."
_ENFORCE = "First re-run every gated experiment, and publish nothing unless all of them pass."
_WORKFLOW = "Re-run only this workflow, such as dna.yml. Default: each that failed on the commit."


@command(
    HistoryContext,
    *_AGENT,
    argument("--version", "V", "Roll back to a version that was published."),
    flag("--force", _FORCE),
    argument("--reason", "TEXT", "Why, for the audit log."),
    *_PUBLISHING,
)
def agent_publish(args: Namespace, context: HistoryContext) -> int:
    reason = (args.reason or "").strip() or None
    if args.force != bool(reason):
        raise Invalid("--force and --reason go together", 'give both: --force --reason "why"')
    scope = one_scope(context.head, args.scope, args.agent)
    release = publishing.publish(context, scope, args.agent, args.version, reason)
    return _show(release, args, context)


@command(HistoryContext, flag("--enforce-gates", _ENFORCE), *WHERE, *_PUBLISHING)
def deploy(args: Namespace, context: HistoryContext) -> int:
    return _show(publishing.deploy(context, args.enforce_gates), args, context)


def _show(release: Release, args: Namespace, context: HistoryContext) -> int:
    console.tell_usage(context.runner)
    console.notes(release.notes)
    gates, lines = redacted(release.gates, context.redactor), []
    own = (gate for decision in release.decisions for gate in decision.attempt.gates)
    failed = redacted(failed_items((*release.gates, *own), release.reports), context.redactor)
    agents = []
    for scope, agent, attempt in release.decisions:
        lines.append(f"{qualified(scope, agent)}: {attempt.summary}")
        agents.append(
            {"scope": scope, "agent": agent, "published": not attempt.exit_code, **encode(attempt)}
        )
    for scope, agent, commit in release.skipped:
        why = f"the live version is from the later commit {commit[:7]}"
        lines.append(f"{qualified(scope, agent)}: skipped: {why}")
    said = release.stopped or "\n".join(lines) or "Every agent's version is live already."
    deployed = {"agents": agents, "skipped": encode(release.skipped), "summary": said}
    data = {
        **verdict_of(release.exit_code),
        **(deployed if args.command == "deploy" else agents[0]),
        "gates": encode(gates),
        "failed": failed_json(failed),
        "usage": encode(context.runner.usage),
    }
    sections = [*gate_sections(gates, "Base"), *failed_sections(failed, "the live version")]
    table = "" if args.json else render_sections(sections, colour=console.colour())
    console.show(args, lambda: data, lambda: (table and table + "\n") + inert(said))
    return release.exit_code


@command(HistoryContext, *_AGENT, "json", "ca_bundle")
def agent_evidence(args: Namespace, context: HistoryContext) -> int:
    state, runs = publishing.evidence_of(context, args.agent, args.scope, scores=args.json)
    data = {
        "scope": state.scope,
        "agent": state.agent,
        "live": state.live and {**_publication(state.live), "trials": runs},
        "unpublished": state.unpublished,
        "refusals": [_publication(each) for each in state.refusals],
        "earlier": [_publication(each) for each in state.earlier],
    }
    gates = state.live.attempt.gates if state.live else ()
    console.show(
        args,
        lambda: data,
        lambda: history.evidence(state, render_gates(gates, colour=console.colour())),
    )
    return Exit.PASS


def _publication(publication: Publication) -> dict[str, Any]:
    logged = publication.logged
    where = {"by": logged.actor, "commit": logged.commit, "entry": logged.number}
    return {**encode(publication.attempt), "since": publication.since, **where}


@command(HistoryContext, argument("--workflow", "FILE", _WORKFLOW), "path", "json", "ca_bundle")
def override(args: Namespace, context: HistoryContext) -> int:
    accepted = accept_comment(
        context.event, context.forge, args.workflow, lambda: context.ledger, lambda: context.sides
    )
    if not accepted:
        console.show(
            args,
            lambda: {"override": None, "rerun": []},
            lambda: "The comment asks for no override.",
        )
        return Exit.PASS
    granted, rerun, warning = accepted
    if warning:
        console.problem(
            warning, "re-run it by hand; this job needs `actions: write` to do so", "warning"
        )
    then = f"Re-ran {', '.join(rerun)}." if rerun else "No run was restarted."
    said = f"Recorded the override of {granted.sha[:7]} by {granted.user}. {then}"
    console.show(args, lambda: encode(accepted), lambda: inert(said))
    return Exit.PASS
