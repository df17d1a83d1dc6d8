"""`dna-ci deploy`, and the output that `agent publish` shares with it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from dna_ci.cli import console, options
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.evals.values import Usage
from dna_ci.pipeline.audited.publishing import BrokenDocuments, Decision, Outcome, deploy
from dna_ci.pipeline.context import Context
from dna_ci.report.plain import inert
from dna_ci.report.terminal import render_gates

# A dry run would publish an agent that has no bar, so it is not offered.
PUBLISHING = (*(name for name in options.LIVE if name != "dry_run"), "json")


def configure(parser: ArgumentParser) -> None:
    text = "First re-run every gated experiment, and publish nothing unless all of them pass."
    parser.add_argument("--enforce-gates", action="store_true", help=text)
    options.add(parser, *options.WHERE, *PUBLISHING)


def run(args: Namespace) -> int:
    return carry_out(args, lambda context: deploy(context, args.enforce_gates))


def carry_out(args: Namespace, act: Callable[[Context], Outcome]) -> int:
    with console.open_context(args) as context:
        try:
            outcome = act(context)
        except BrokenDocuments as error:
            console.warn(error.errors)
            raise
        if context.session_opened:
            console.tell_usage(context.session)
        usage = context.session.usage if context.session_opened else Usage()
        gates = redacted(outcome.gates, context.redactor)
    for note in outcome.notes:
        console.problem(note.message, note.hint, "note")
    if args.json:
        facts = _as_json(outcome, single=args.command != "deploy")
        console.out_json({**facts, "gates": encode(gates), "usage": encode(usage)})
    else:
        table = render_gates(gates, colour=console.colour())
        console.out((table and table + "\n") + inert(_said(outcome)))
    return outcome.exit_code


def _said(outcome: Outcome) -> str:
    lines = [f"{d.scope}/{d.agent}: {d.attempt.summary}" for d in outcome.decisions]
    return outcome.stopped or "\n".join(lines) or "Every agent's version is live already."


def _as_json(outcome: Outcome, *, single: bool) -> dict[str, Any]:
    code, agents = outcome.exit_code, [_decision(each) for each in outcome.decisions]
    verdict = {"verdict": code.name.lower(), "exit_code": int(code)}
    about = agents[0] if single else {"agents": agents, "summary": _said(outcome)}
    return {**verdict, **about}


def _decision(decision: Decision) -> dict[str, Any]:
    where = {"scope": decision.scope, "agent": decision.agent}
    return {**where, "published": not decision.attempt.exit_code, **encode(decision.attempt)}
