"""What the team's own app needs of other commits."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case
from dna_ci.sources.project import Project


class AppHistory:
    """A `Past` for any command, also one that otherwise reads the working folder alone."""

    def __init__(self, context: Context, closing: ExitStack) -> None:
        self._context = (
            context
            if isinstance(context, HistoryContext)
            else closing.enter_context(HistoryContext(context.settings, context.host))
        )

    def merged_cases(self) -> list[Case] | None:
        context = self._context
        # What cannot be read of the trusted commit vouches for nothing.
        with suppress(DnaCiError):
            if trusted := context.sides.trusted:
                return list(_cases(trusted))
            if not context.event:
                return None
        return []


def _cases(project: Project) -> Iterator[Case]:
    for scope in project.scopes.values():
        for suite in (*scope.suites.values(), *scope.experiments.values()):
            yield from (suite.common, *suite.cases)
