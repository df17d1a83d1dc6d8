"""What the team's own app needs of other commits."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.files.changes import FileChanges
from dna_ci.files.checkout import checked_out
from dna_ci.model.case import Case
from dna_ci.run.targets.base_command import Checkout
from dna_ci.sources.project import Project

_GLOBS = "write it from the repository's root, with / between folders, such as src/**"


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

    def check_out_base(self, closing: ExitStack) -> Checkout:
        context = self._context
        repository, sha = context.workspace.repository, context.commits.base.sha
        assert repository and sha, "only a case of the base asks for it"
        top = closing.enter_context(checked_out(repository, sha))
        return Checkout(top, repository.root, context.host.cwd)


def untouched_apps(context: HistoryContext) -> frozenset[str]:
    """The targets of `--target-paths` of which no file differs from the base's."""
    repository, base, head = context.workspace.repository, context.commits.base.sha, context.commit
    if not (repository and head):
        return frozenset()
    changes = FileChanges(repository, base or head, head)
    globs = [text.partition("=")[::2] for text in context.settings.live.target_paths]
    for kind, glob in (each for each in globs if not changes.has(each[1])):
        raise Invalid(f"--target-paths {kind}={glob} matches no file", _GLOBS)
    if not base or context.settings.record or context.commits.scheduled:
        return frozenset()
    return frozenset(dict(globs)) - {kind for kind, glob in globs if changes.touch(glob)}


def _cases(project: Project) -> Iterator[Case]:
    for scope in project.scopes.values():
        for suite in (*scope.suites.values(), *scope.experiments.values()):
            yield from (suite.common, *suite.cases)
