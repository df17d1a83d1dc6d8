"""The commits that a check compares, and how a scope is followed from one to another."""

from typing import NamedTuple

from dna_ci.sources.project import Project, Scope


class Sides(NamedTuple):
    """The three commits of a check. None is one that does not exist."""

    head: Project  # The working folder, so that uncommitted edits count.
    base: Project | None
    trusted: Project | None
    trusted_name: str | None = None

    def before(self, scope: Scope) -> Scope | None:
        return self.base.counterpart(scope) if self.base else None

    def merged(self, scope: Scope) -> Scope | None:
        return self._across(scope, self.trusted) if self.trusted else None

    def now(self, scope: Scope) -> Scope | None:
        return self._across(scope, self.head)

    def trusted_form(self, scope: Scope) -> Scope | None:
        """The merged scope or, for a new one, what it would inherit in the trusted commit."""
        trusted = self.trusted
        return (self.merged(scope) or trusted.load(scope.source, scope.id)) if trusted else None

    def _across(self, scope: Scope, side: Project) -> Scope | None:
        """Follows a rename by way of the base: two scopes that were added apart are not one."""
        if scope.id in side.scopes or self.base is None:
            return side.counterpart(scope)
        old = self.before(scope)
        return old and side.counterpart(old)
