"""What the `eval` commands share."""

from argparse import Namespace

from dna_ci.pipeline.context import Context
from dna_ci.pipeline.eval_run import NotFound
from dna_ci.pipeline.folders import NoScope
from dna_ci.pipeline.view import ScopeView


def open_view(context: Context, args: Namespace) -> ScopeView:
    """DNA exits 1 when there is no scope, and scripts written for it may depend on that."""
    try:
        return context.view(args.scope)
    except NoScope as error:
        raise NotFound(error.message, error.hint) from None
