"""`diff` and `coverage`."""

from collections.abc import Sequence

from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.report import Report
from dna_ci.errors import Invalid
from dna_ci.model.case import PromptRef
from dna_ci.review.coverage import Coverage, survey
from dna_ci.review.explain import explain
from dna_ci.sources.project import Scope
from dna_ci.sources.validity import require_valid


def diff(context: HistoryContext) -> Report:
    named, commits = context.settings.scopes, context.commits
    context.head.select(named)
    report = Report(commits.head, commits.base, notes=commits.notes)
    return explain(report, context.sides, named, context.runner)


def require_prompts(scopes: Sequence[Scope]) -> None:
    """Raises for a prompt that cannot be composed, which a diff would otherwise pass over."""
    for scope in (scope for scope in scopes if scope.runs_suites):
        for tenant in (None, *scope.tenants()):
            try:
                scope.compose(PromptRef(tenant=tenant))
            except Invalid as error:
                if not scope.is_missing(error):
                    raise
            for agent in scope.agents(tenant):
                scope.compose(PromptRef(agent, None, tenant))


def coverage(context: Context) -> Coverage:
    scopes = context.scopes
    found = survey(scopes, context.runner)
    # Afterwards, since a pattern is known to be too slow only once it has run.
    slow = context.runner.scorer.unusable(s for scope in scopes for s in scope.suites.values())
    require_valid(scopes, "the documents have {errors}, so coverage would mislead", slow)
    if not found.passages:
        hint = "add an agent with an instruction, or run `dna-ci init FILE`"
        raise Invalid("nothing to measure: no prompt has any text", hint)
    return found
