"""Keeps each run of `experiment run` and `eval gate`, for `--last` and the dashboard."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.run_code import code_now, runs_code
from dna_ci.commands.run_options import option_hashes
from dna_ci.comparison import kept
from dna_ci.comparison.basis import basis_of, guards_of, model_name
from dna_ci.comparison.kept import KeptRun, Origin, Results
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.ledger.shelf import Shelf
from dna_ci.model.diagnostic import Note
from dna_ci.model.digests import digest
from dna_ci.run.cache import user_folder
from dna_ci.run.masking import mask_for
from dna_ci.sources.project import Scope

# Keeping an item takes longer than checking it against a prompt does.
MOST_FREE_ITEMS = 2000
_CANCELLED = "it was cancelled"


def is_free(context: HistoryContext, gated: Comparison) -> bool:
    """Whether running it calls nothing, so that it can be run again at any time."""
    return not (any(map(context.runner.is_live, gated.suite.cases)) or runs_code(context, gated))


def shelf_of(context: Context, scope: Scope, experiment: str) -> Shelf:
    """Inside `.git`, which `git status` does not show and a pull request cannot add to."""
    workspace = context.workspace
    if workspace.repository:
        top = os.path.join(workspace.repository.own_folder, "dna-ci")
    else:
        top = os.path.join(user_folder(context.host.env), digest(workspace.root)[:24])
    return Shelf(os.path.join(top, "runs", digest([scope.id, experiment])[:24]))


def keeping(
    context: HistoryContext,
    origin: Origin,
    gated: Sequence[Comparison],
    run: Callable[[], list[Outcome]],
) -> tuple[list[Outcome], list[KeptRun]]:
    """Keeps a run for each scope. Of several definitions, the last is the scope's own."""
    runner, begun = context.runner, dict[Scope, tuple[Shelf, KeptRun]]()
    for scope, own in {each.scope: each for each in gated}.items():
        is_held_back = not runner.options.makes_calls and any(map(runner.is_live, own.suite.cases))
        if own.suite.cases and not (is_held_back or runner.options.dry_run):
            with _or_note(context):
                shelf = shelf_of(context, scope, own.suite.name)
                begun[scope] = shelf, shelf.add(_begun(context, origin, own))
    try:
        outcomes = run()
    except Invalid:  # Nothing was run, so the last run is still the one before.
        for shelf, each in begun.values():
            shelf.remove(each.id)
        raise
    except (DnaCiError, KeyboardInterrupt) as error:
        why = context.redactor(error.message) if isinstance(error, DnaCiError) else _CANCELLED
        for shelf, each in begun.values():
            with suppress(Invalid):
                shelf.put(each._replace(unfinished=why), Results((), ()))
        raise
    done = []
    for scope, (shelf, each) in begun.items():
        with _or_note(context):
            found = _finished(context, each, [o for o in outcomes if o.comparison.scope is scope])
            shelf.put(*redacted(found, context.redactor))
            done.append(found[0])
    return outcomes, done


@contextmanager
def _or_note(context: Context) -> Iterator[None]:
    """A run that was paid for is shown, even where it cannot be kept."""
    try:
        yield
    except Invalid as error:
        context.runner.note(Note("notice", f"the run was not kept: {error.message}", error.hint))


def _begun(context: HistoryContext, origin: Origin, own: Comparison) -> KeptRun:
    now, suite = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), own.suite
    run = KeptRun("", now, origin, context.redactor(model_name(suite.common)), context.commit)
    return run._replace(code=code_now(context, own), option_hashes=option_hashes(context))


def _finished(
    context: HistoryContext, run: KeptRun, outcomes: Sequence[Outcome]
) -> tuple[KeptRun, Results]:
    *merged, own = outcomes
    suite, runner = own.comparison.suite, context.runner
    run = run._replace(
        model=model_name(suite.common),
        dataset=suite.dataset_name if suite.dataset_name in own.comparison.scope.datasets else None,
        left_out=len(own.dataset.having("approved")) - len(own.items),
        gates=tuple(gate for each in outcomes for gate in each.gates),
        base=context.commits.base.sha if run.origin == "eval gate" else None,
        usage=runner.usage,
        notes=tuple(runner.notes),
    )
    is_large = run.origin == "eval gate" and len(own.items) > MOST_FREE_ITEMS
    if is_large and all(is_free(context, each.comparison) for each in outcomes):
        return kept.totalled(run, own.items), Results((), ())
    guards = tuple((guards_of(o.comparison.suite), o.comparison.defined_by) for o in outcomes)
    run = kept.summed_up(run, suite, own.items)._replace(basis=basis_of(suite), guards=guards)
    masks = partial(mask_for, redact=context.redactor)
    items = [*kept.kept_items(own.items, masks)]
    known = {(item.name, item.key, item.checks) for item in items if merged}
    others = (item for each in merged for item in kept.kept_items(each.items, masks))
    more = [item for item in others if (item.name, item.key, item.checks) not in known]
    return run, Results([*map(kept.row_of, own.items)], items, more)
