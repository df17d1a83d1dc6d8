"""`dna-ci agent publish` and `dna-ci agent evidence`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from dna_ci.cli import console, options
from dna_ci.cli.deploy import PUBLISHING, carry_out
from dna_ci.compare.history import AgentState, Publication
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.pipeline.audited import evidence
from dna_ci.pipeline.audited.publishing import Outcome, publish
from dna_ci.pipeline.audited.versions import agent_names
from dna_ci.pipeline.context import Context
from dna_ci.report import history
from dna_ci.report.terminal import render_gates


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("--scope", metavar="S", help="Default: the scope that has the agent.")
    options.add(parser, "path")
    if parser.get_default("command") == "agent evidence":
        options.add(parser, "json", "ca_bundle")
        return
    parser.add_argument("--version", metavar="V", help="Roll back to a version that was published.")
    text = "Publish whatever the bar says. Needs --reason and the permission agent:publish:force."
    parser.add_argument("--force", action="store_true", help=text)
    parser.add_argument("--reason", metavar="TEXT", help="Why, for the audit log.")
    options.add(parser, *PUBLISHING)


def run(args: Namespace) -> int:
    return _evidence(args) if args.command == "agent evidence" else _publish(args)


def _publish(args: Namespace) -> int:
    reason = (args.reason or "").strip() or None
    if args.force != bool(reason):
        raise Invalid("--force and --reason go together", 'give both: --force --reason "why"')

    def act(context: Context) -> Outcome:
        view = evidence.scope_of(context, args.agent, args.scope)
        return publish(context, view, args.agent, args.version, reason)

    return carry_out(args, act)


def _evidence(args: Namespace) -> int:
    with console.open_context(args) as context:
        view = evidence.scope_of(context, args.agent, args.scope)
        entries = evidence.publishes(context.ledger.entries())[evidence.live_key(view, args.agent)]
        if not entries and args.agent not in agent_names(view):
            raise evidence.unknown_agent(view, args.agent)
        state = evidence.state_of(view, args.agent, entries)
        if args.json:
            trials = evidence.trials(context, entries[-1]) if entries else []
            console.out_json(_as_json(state, trials))
        else:
            gates = state.live.attempt.gates if state.live else ()
            console.out(history.evidence(state, render_gates(gates, colour=console.colour())))
    return Exit.PASS


def _as_json(state: AgentState, trials: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "scope": state.scope,
        "agent": state.agent,
        "live": state.live and {**_publication(state.live), "trials": trials},
        "unpublished": state.unpublished,
        "earlier": [_publication(each) for each in state.earlier],
    }


def _publication(publication: Publication) -> dict[str, Any]:
    logged = publication.logged
    where = {"by": logged.actor, "commit": logged.commit, "entry": logged.number}
    return {**encode(publication.attempt), "since": publication.since, **where}
