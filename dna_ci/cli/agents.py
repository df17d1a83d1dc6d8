"""`dna-ci agent list` and `agent bar`."""

from argparse import Namespace

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import WHERE
from dna_ci.commands import agents
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import Exit, Invalid
from dna_ci.report import history
from dna_ci.sources.named_scopes import one_scope
from dna_ci.wording import qualified


@command(HistoryContext, *WHERE, "json", "ca_bundle")
def agent_list(args: Namespace, context: HistoryContext) -> int:
    rows = agents.list_agents(context, context.scopes)
    data = [
        {
            "scope": state.scope,
            "path": at,
            "agent": state.agent,
            "model": model,
            "live": state.live and state.live.attempt.version,
            "unpublished": state.unpublished,
            "refused": bool(state.refused),
        }
        for at, state, model in rows
    ]
    text = history.agent_list([row.state for row in rows]) if rows else "No agent was found."
    console.show(args, lambda: {"agents": data}, lambda: text)
    return Exit.PASS


@command(
    HistoryContext,
    argument("agent", "AGENT"),
    argument("experiment", "EXPERIMENT", "A gated experiment on the agent.", nargs="?"),
    flag("--remove", "Leave the agent with no bar."),
    argument("--scope", "S", "Default: the scope that has the agent."),
    "path",
    "json",
)
def agent_bar(args: Namespace, context: HistoryContext) -> int:
    if args.remove == (args.experiment is not None):
        raise Invalid("give an experiment or --remove", "write `dna-ci agent bar AGENT EXPERIMENT`")
    scope = one_scope(context.head, args.scope, args.agent)
    changed = agents.set_bar(context, scope, args.agent, args.experiment)
    has = "no quality bar" if args.remove else f"the quality bar {args.experiment}"
    then = (
        f"Commit and merge {', '.join(changed)} to make it count."
        if changed
        else "No file changed."
    )
    data = {"scope": scope.name, "agent": args.agent, "bar": args.experiment, "files": changed}
    console.show(
        args, lambda: data, lambda: f"{qualified(scope.name, args.agent)} has {has}. {then}"
    )
    return Exit.PASS
