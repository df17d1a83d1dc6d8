"""The context of the commands that look beyond the working folder: at commits, forge and ledger."""

from collections import defaultdict
from functools import cached_property

from dna_ci.commands.context import Context, Host
from dna_ci.comparison.baselines import PastResults
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.suspects import marks_in
from dna_ci.forge import connect, read_event
from dna_ci.forge.commits import Commits, resolve
from dna_ci.forge.protocol import ApiError, Event, Forge
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.ledger.store import Ledger, open_ledger
from dna_ci.model.diagnostic import Note
from dna_ci.model.settings import Settings
from dna_ci.release import runs
from dna_ci.release.evidence import publishes
from dna_ci.release.permission import require_test_user
from dna_ci.sources.project import Project, Scope
from dna_ci.sources.sides import Sides

_ACTORS = ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "GIT_AUTHOR_NAME")


class HistoryContext(Context):
    comment_author: str | None = None  # The login that the token comments as, if it cannot tell.

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(settings, host)
        self._projects: dict[str, Project] = {}
        self._admitted: set[object] = set()

    @cached_property
    def event(self) -> Event | None:
        return read_event(self.host.env)

    @cached_property
    def forge(self) -> Forge | None:
        if forge := connect(self.host.env):
            self._closing.callback(forge.close)
        return forge

    @cached_property
    def suspects(self) -> frozenset[str]:
        """What our own comments on the pull request list as broken."""
        pull, forge = self.event and self.event.pull_number, self.forge
        if not (pull and forge and forge.repository):
            return frozenset()
        try:
            ours = forge.our_comments(pull, self.comment_author)
            return frozenset(mark for comment in ours for mark in marks_in(comment.body))
        except ApiError as error:
            said = f"what the last run found broken got no further samples: {error.message}"
            self.runner.note(Note("info", said, "give the job `pull-requests: read`"))
            return frozenset()

    @cached_property
    def commits(self) -> Commits:
        base, default = self.settings.base, self.settings.default_branch
        repository = self.workspace.repository
        return resolve(repository, self.event, self.forge, base=base, default_branch=default)

    @property
    def sides(self) -> Sides:
        trusted = self.commits.trusted
        return Sides(self.head, self._base, self.at(trusted.sha), trusted.ref or trusted.sha)

    @cached_property
    def _base(self) -> Project | None:
        """With apps of its own it is apart from the trusted commit, even where the two are one."""
        base, apps = self.at(self.commits.base.sha), self.settings.live.base_apps
        return Project(base.tree, self._sources, apps) if base and apps else base

    @cached_property
    def ledger(self) -> Ledger:
        return open_ledger(self.workspace.repository, self.redactor)

    @property
    def entries(self) -> list[Entry]:
        """The ledger's, oldest first. A folder that is not in git has none."""
        return self.ledger.entries() if self.workspace.repository else []

    @cached_property
    def published(self) -> defaultdict[str, list[Entry]]:
        """Each agent's publishes before this command, oldest first."""
        return publishes(self.ledger.entries())

    @cached_property
    def commit(self) -> str | None:
        """The one that is checked out."""
        return self.workspace.repository.commit("HEAD") if self.workspace.repository else None

    @property
    def actor(self) -> str:
        """Who the environment says is acting. It is for the record, and grants nothing."""
        repository, env = self.workspace.repository, self.host.env
        settings = dict(repository.settings) if repository else {}
        names = (*map(env.get, _ACTORS), *map(settings.get, ("user.name", "user.email")))
        return next(filter(None, names), env.get("USER") or "unknown")

    def at(self, sha: str | None) -> Project | None:
        if sha is None or self.workspace.repository is None:
            return None
        if sha not in self._projects:
            self._projects[sha] = Project(self.workspace.repository.tree(sha), self._sources)
        return self._projects[sha]

    def last_run(self, scope: Scope, suite: str) -> PastResults | None:
        if not self.workspace.repository:
            return None
        # A job that is run again must not be excused by what it recorded the first time.
        is_again = self.settings.record and not self.commits.scheduled
        return runs.last_run(self.ledger, scope, suite, self.commit if is_again else None)

    def admit(self, comparison: Comparison) -> None:
        """Lets an experiment run as its test user, once the ledger has recorded that it does."""
        scope, suite, user = *comparison[:2], comparison.suite.common.scenario.end_user
        require_test_user(suite, self.sides.trusted_form(scope))
        if (
            key := (scope.name, suite.name, user)
        ) not in self._admitted and self.settings.live.makes_calls:
            data = {"experiment": suite.name, "end_user": dict(user or {})}
            self.ledger.append(
                Draft("test-user", self.actor, scope.name, suite.agent, self.commit, data)
            )
            self._admitted.add(key)
