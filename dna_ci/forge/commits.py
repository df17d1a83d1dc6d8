"""The two commits that matter: the base of the comparison, and the trusted one."""

import re
from functools import cached_property
from typing import NamedTuple

from dna_ci.comparison.report import Commit
from dna_ci.errors import Invalid, Undecided
from dna_ci.files.git import is_ref_name, is_sha
from dna_ci.files.remote import slug_on
from dna_ci.files.repository import Repository
from dna_ci.forge.branches import Branches
from dna_ci.forge.gitlab import read_pipeline
from dna_ci.forge.protocol import PULL_EVENTS, Event, Forge
from dna_ci.model.diagnostic import Note

_SELF_HINT = (
    "run the gate on `pull_request`; to give forks a comment, post its report with "
    "`dna-ci comment` from a `workflow_run` job"
)


class Commits(NamedTuple):
    """What a run compares. A `sha` of None means that there truly is no such commit."""

    head: Commit = Commit()
    base: Commit = Commit()
    trusted: Commit = Commit()
    notes: tuple[Note, ...] = ()
    on_default_branch: bool = False
    scheduled: bool = False
    test_merge: str | None = None  # What is checked out in place of `head`.


def resolve(
    repository: Repository | None,
    event: Event | None,
    forge: Forge | None,
    *,
    base: str | None = None,
    default_branch: str | None = None,
) -> Commits:
    """Find the commits for an event, and fetch those that the clone lacks."""
    if repository is None:
        return _without_git(event, base)
    head = repository.commit("HEAD")
    if head is None and not base:
        return Commits(notes=(Note("info", "There is no baseline: nothing is committed yet."),))
    event = _event_of(repository, event or read_pipeline(repository.env), head)
    return _Resolver(repository, event, head or "").resolve(forge, base, default_branch)


def _without_git(event: Event | None, base: str | None) -> Commits:
    if base:
        raise Invalid(f"--base {base} needs a git repository, and this folder is not in one")
    if event and event.name in (*PULL_EVENTS, "merge_group"):
        hint = "check the repository out first; without git on its PATH, that step leaves no .git"
        raise Undecided("the baseline cannot be read: this is not a git repository", hint)
    note = Note("info", "There is no baseline: this folder is not in a git repository.")
    return Commits(notes=(note,), scheduled=bool(event and event.name == "schedule"))


def _event_of(repository: Repository, event: Event | None, head: str | None) -> Event | None:
    """The event, unless it is about another repository than this clone."""
    remote = repository.remote
    slug = event and event.repository and remote and slug_on(event.server_url, remote.url)
    if not event or not slug or slug.lower() == event.repository.lower():
        return event
    is_fork = slug.lower() == event.head_repository.lower() or event.name == "issue_comment"
    if is_fork or head in (event.sha, event.head_sha):
        # A fork's default branch is its author's to edit, so it must supply neither pins nor gates.
        repository.fetch_from(event.repository_url)
        return event
    return None


class _Resolver:
    def __init__(self, repository: Repository, event: Event | None, head: str) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._event = event or Event("")
        self._head = head
        self._notes: list[Note] = []
        self._branches = Branches(repository, event, self._notes)

    def resolve(self, forge: Forge | None, named: str | None, default: str | None) -> Commits:
        event = self._event
        if event.name == "pull_request_target" and not self._holds_the_pull_request():
            message = "this pull_request_target job would compare a branch with itself"
            raise Invalid(f"{message}: the pull request is not checked out", _SELF_HINT)
        trusted = self._trusted(default or self._branches.default(forge), bool(default))
        on_default = self._is_on(trusted)
        if named:
            base = Commit(self._named(named), None if is_sha(named) else named)
        else:
            base = self._base(trusted, on_default)
        if not trusted.ref:
            message = "The default branch is not known, so pins and gates come from the base."
            self._notes.append(Note("info", message, "name it with --default-branch"))
            trusted = base
        for sha in filter(None, (base.sha, trusted.sha)):
            self._objects.require(sha)
        head, scheduled = self._shown_head(), event.name == "schedule"
        merge = self._head if head.sha and head.sha != self._head else None
        return Commits(head, base, trusted, tuple(self._notes), on_default, scheduled, merge)

    def _trusted(self, name: str | None, is_given: bool) -> Commit:
        # In a stack, the test merge is built on the layer below, which nobody has reviewed.
        direct = self._event.base_ref == name and not self._event.is_stacked
        sha = name and self._branches.tip(name, self._test_merge_base if direct else None)
        if name and not sha:
            if is_given:
                raise Invalid(f"there is no branch {name}", "correct --default-branch")
            hint = "fetch it, or name another with --default-branch"
            raise Undecided(f"the default branch {name} cannot be found", hint)
        return Commit(sha, name)

    def _is_on(self, trusted: Commit) -> bool:
        event = self._event
        if not event.name:
            branch = self._repository.branch
            return branch == trusted.ref if branch else self._head == trusted.sha
        if event.name in (*PULL_EVENTS, "merge_group"):
            return False
        started_there = event.ref in ("", f"refs/heads/{trusted.ref}")
        return started_there and self._head in (trusted.sha, event.ref and event.sha)

    def _shown_head(self) -> Commit:
        """The commit to name: people know a pull request by its last, not by the test merge."""
        event = self._event
        if event.head_sha and self._holds_the_pull_request():
            return Commit(event.head_sha, event.head_ref or None)
        return Commit(self._head or None, self._repository.branch)

    def _holds_the_pull_request(self) -> bool:
        return self._head == self._event.head_sha or self._merged_onto is not None

    @cached_property
    def _merged_onto(self) -> str | None:
        parents = self._objects.parents(self._head) if self._head and self._event.head_sha else []
        return parents[0] if len(parents) == 2 and parents[1] == self._event.head_sha else None

    @cached_property
    def _test_merge_base(self) -> str | None:
        """What the test merge is built on, unless that is a branch which the pull request left."""
        event, onto = self._event, self._merged_onto
        if not onto or not event.is_edit or event.is_stacked:
            return onto
        # An edit brings no new commit, so the test merge may be the one from before it.
        tip = self._branches.tip(event.base_ref)
        if tip and self._objects.merge_base(*map(self._objects.require, (onto, tip))) != onto:
            return None
        return onto

    def _base(self, trusted: Commit, on_default: bool) -> Commit:
        name = self._event.name
        if name in PULL_EVENTS:
            return self._pull_request_base(trusted)
        if name == "merge_group":
            # Not the entry before this one, since a queue may merge a group on its last check.
            return self._fork_point(self._event.base_ref or trusted.ref, self._event.queue_sha)
        if name == "schedule":
            message = "A scheduled run has no base, so every failure counts."
            self._notes.append(Note("info", message, "to compare with a commit, pass --base"))
            return Commit()
        if name == "push" and on_default:
            return Commit(self._before_push(), trusted.ref)
        base = self._merge_base(trusted)
        if base.sha == self._head and self._event.is_indirect:
            message = f"this {name} job compared {trusted.ref} with itself, not with the change"
            self._notes.append(Note("invalid", message, _SELF_HINT))
        return base

    def _pull_request_base(self, trusted: Commit) -> Commit:
        event = self._event
        branch = event.base_ref or trusted.ref
        if trusted.ref and branch != trusted.ref:
            message = f"Compared with {branch}; pins and gates come from {trusted.ref}."
            self._notes.append(Note("info", message))
        # The event's `base_sha` can be hours behind what the test merge was built on.
        if sha := self._test_merge_base or event.merge_base:
            return Commit(sha, branch)
        if event.is_merged and self._head == event.sha != event.head_sha:
            return Commit(self._first_parent(), branch)
        return self._fork_point(branch, event.head_sha or event.sha)

    def _fork_point(self, branch: str | None, expected: str) -> Commit:
        """The merge base with a branch, or with where it stood if it has since taken the change."""
        tip, earlier = self._branches.tip(branch) if branch else None, self._event.base_sha
        base = self._merge_base(Commit(tip or earlier, branch))
        if earlier and base.sha == self._head:
            base = self._merge_base(Commit(earlier, branch))
        if expected not in ("", self._head):
            self._question_the_checkout(base, tip, expected)
        return base

    def _question_the_checkout(self, base: Commit, tip: str | None, expected: str) -> None:
        if tip and self._objects.merge_base(self._head, tip) == self._head:
            message = f"this job would compare {base.ref} with itself"
            raise Invalid(message, "check out the change: remove `ref:` from that step")
        message = (
            f"Checked {self._head[:7]}, which is not what the event is about ({expected[:7]}), "
            f"against its merge base with {base.ref}."
        )
        self._notes.append(Note("info", message))

    def _merge_base(self, target: Commit) -> Commit:
        if not target.sha:
            problem = (
                f"the branch {target.ref} cannot be found"
                if target.ref
                else "the default branch cannot be told"
            )
            hint = "pass --default-branch NAME, or --base REF to compare with"
            raise Undecided(f"there is nothing to compare with: {problem}", hint)
        sha = self._objects.merge_base(self._head, self._objects.require(target.sha))
        if sha is None:
            message = f"This shares no history with {target.ref}, so it is compared with its tip."
            self._notes.append(Note("info", message))
        return Commit(sha or target.sha, target.ref)

    def _before_push(self) -> str | None:
        before = self._event.before
        try:
            return self._objects.require(before) if before else self._first_parent()
        except Undecided:
            if not self._event.is_forced:
                raise
        message = "The commit that this push overwrote is gone, so it is compared with its parent."
        self._notes.append(Note("notice", message))
        return self._first_parent()

    def _first_parent(self) -> str | None:
        parents = self._objects.parents(self._head)
        if not parents:
            self._notes.append(Note("info", "There is no baseline: this is the first commit."))
        return parents[0] if parents else None

    def _named(self, revision: str) -> str:
        remote = self._repository.remote
        prefix = f"{remote.name}/" if remote else "origin/"
        sha = self._repository.commit(revision) or self._repository.commit(prefix + revision)
        # A shallow clone cannot count back from a commit, but the commit names its parents.
        if not sha and (back := re.fullmatch(r"(.+)(?:~(\d{0,3})|\^1?)", revision)):
            sha = self._named(back[1])
            for _ in range(int(back[2] or 1)):
                sha = sha and next(iter(self._objects.parents(sha)), None)
        if not sha and remote and is_ref_name(revision):
            sha = self._objects.lookup(revision.removeprefix(prefix))
        if not sha:
            hint = "name a branch, a tag or the full id of a commit"
            raise Invalid(f"--base {revision} is not a commit of this repository", hint)
        return sha
