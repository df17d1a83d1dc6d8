"""Overrides on a pull request. The forge authorises each one on every run; the ledger records."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from dna_ci.compare.exit_code import exit_before_override
from dna_ci.compare.report import Override, Report
from dna_ci.errors import DnaCiError, Exit, Invalid, Refused, Undecided
from dna_ci.forge import overrides as forge
from dna_ci.forge.overrides import COMMAND, OverrideRequest
from dna_ci.forge.protocol import PULL_EVENTS, ApiError, Event, Forge, Person
from dna_ci.ledger.entry import Draft, digest, encode
from dna_ci.ledger.store import PushRefused
from dna_ci.model.diagnostic import Note
from dna_ci.pipeline.audited.permission import denial, trusted_scope
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.view import ScopeView

_NOTES = 3  # Anyone can comment, so only the newest refusals are explained.


class Accepted(NamedTuple):
    override: Override
    rerun: tuple[str, ...]  # The workflows that were started again.
    warning: str | None = None


def apply_override(report: Report, context: Context) -> Report:
    """A blocked report, with the override that lifts it or with the reason that none does."""
    event, github = context.event, context.github
    liftable = exit_before_override(report) not in (Exit.PASS, Exit.INVALID)
    if not (liftable and event and github and github.repository):
        return report
    search = _Search(report, context, github)
    try:
        override = search.in_queue(event) if event.name == "merge_group" else search.on_pull(event)
    except DnaCiError as error:
        override = None
        search.notes.append(Note("info", f"No override could be verified: {error.message}"))
    notes = () if override else search.notes[:_NOTES]
    return report._replace(override=override, notes=(*report.notes, *notes))


def accept_comment(context: Context, workflow: str | None) -> Accepted | None:
    """Verify and record the comment that started this job. None if it asks for no override."""
    event, github = context.event, context.github
    if not event or event.name != "issue_comment":
        hint = f"comment `{COMMAND} SHA REASON` on the pull request"
        raise Invalid("`dna-ci override` runs in a workflow on `issue_comment`", hint)
    if not (event.pull_number and forge.is_request(event.comment_body)):
        return None
    if not github:
        raise Refused("the override cannot be verified: there is no token", "set GITHUB_TOKEN")
    try:
        request, person = _verified(github, event.pull_number, event.comment_id)
    except ApiError as error:
        raise Refused(f"the override cannot be verified: {error.message}") from None
    _require_some_permission(context, request, person)
    _record(context, request, person)
    try:
        rerun = github.run_again(request.sha, workflow)
    except ApiError as error:
        return Accepted(_override(request), (), f"the check was not re-run: {error.message}")
    return Accepted(_override(request), tuple(rerun))


class _Search:
    def __init__(self, report: Report, context: Context, github: Forge) -> None:
        self._report = report
        self._context = context
        self._github = github
        self._person: Callable[[str], Person] = cache(github.person)
        self.notes: list[Note] = []

    def on_pull(self, event: Event) -> Override | None:
        if event.name not in PULL_EVENTS or not event.pull_number:
            return None
        return self._find(event.pull_number, self._report.head.sha)

    def in_queue(self, event: Event) -> Override | None:
        """A group is judged as a whole, so any entry in it could be the cause of the block."""
        self._require_commits()
        repository, head = self._context.workspace.repository, self._report.head.sha
        entry = forge.queue_entry(event.queue_ref)
        if not (entry and repository and head):
            raise Undecided("the queue's branch names no pull request")
        parents = repository.objects.parents(head)
        # A squashed or rebased entry does not name the commit that it was made from.
        own = self._find(entry[0], parents[1] if len(parents) == 2 else None)
        previous, base = event.base_sha, self._report.base.sha
        if not own or (previous or entry[1]) == base:
            return own
        tips = repository.objects.advertised(forge.QUEUE_REFS + "*").tips
        earlier = forge.earlier_in_queue(tips, previous or entry[1], base or "")
        if earlier is not None and all(self._find(pull, None) for pull in earlier):
            return own
        message = "The override does not cover the pull requests that are ahead in the queue."
        self.notes.insert(0, Note("notice", message, "queue it again once they have merged"))
        return None

    def _find(self, pull: int, checked: str | None) -> Override | None:
        requests = forge.requests_on(self._github, pull)
        head = self._github.head_of(pull) if requests else ""
        for request in reversed(requests):
            try:
                person = self._authorised(request, head, checked)
                _record(self._context, request, person)
            except DnaCiError as error:
                message = f"The override by {request.user} does not count: {error.message}"
                self.notes.append(Note("notice", message, error.hint))
            else:
                return _override(request)
        return None

    def _authorised(self, request: OverrideRequest, head: str, checked: str | None) -> Person:
        if fault := request.fault(head):
            raise Refused(fault)
        self._require_commits()
        if checked not in (None, head):
            raise Refused("this run checked another commit than the pull request's last")
        person = self._person(request.user)
        if why := denial(person, list(self._blocked_scopes()) or [None]):
            raise Refused(why)
        return person

    def _require_commits(self) -> None:
        """Without them, neither what was checked nor who may override is known."""
        if self._report.head.sha is None:
            failures = (note for note in self._report.notes if note.level == "undecided")
            cause = next(failures, Note("undecided", "nothing is committed"))
            message = f"the default branch's permissions could not be read ({cause.message})"
            raise Undecided(message, "re-run the job once that is mended; the comment can stay")

    def _blocked_scopes(self) -> Iterator[ScopeView | None]:
        """As the trusted commit has them. A block that is no one scope's own is everyone's."""
        report, context = self._report, self._context
        views = list(context.head.scopes.values())
        if context.trusted:
            views += [v for v in context.trusted.scopes.values() if not context.head.counterpart(v)]
        blocked = [view for view in views if exit_before_override(_part(report, view))]
        for view in blocked or [v for v in views if v.name in report.scopes and v.own_labels]:
            yield trusted_scope(context, view)


def _part(report: Report, view: ScopeView) -> Report:
    scope, folder = (view.base_dir, view.name), f"{view.base_dir}/{view.name}/"
    return Report(
        fail_on=report.fail_on,
        diagnostics=tuple(found for found in report.diagnostics if found.path.startswith(folder)),
        suites=tuple(suite for suite in report.suites if (suite.base_dir, suite.scope) == scope),
        weakened=tuple(weak for weak in report.weakened if weak.scope == view.name),
        gates=tuple(gate for gate in report.gates if gate.scope == view.name),
    )


def _verified(github: Forge, pull: int, comment: object) -> tuple[OverrideRequest, Person]:
    request = next((r for r in forge.requests_on(github, pull) if r.comment == comment), None)
    if request is None:
        raise Refused("the override does not count: the comment was deleted or edited")
    head = github.head_of(pull)
    if fault := request.fault(head):
        hint = f"write a new comment: {COMMAND} {head} REASON"
        raise Refused(f"the override does not count: {fault}", hint)
    return request, github.person(request.user)


def _require_some_permission(context: Context, request: OverrideRequest, person: Person) -> None:
    """Only the check knows which scopes are blocked, and it asks for each of those again."""
    scopes = list(context.trusted.scopes.values()) if context.trusted else []
    denials = [denial(person, [view]) for view in (*scopes, None)]
    if not all(denials):
        return
    # One entry for each person and commit, or a stranger could fill the ledger by commenting.
    key = f"refusal {request.pull} {request.sha} {request.user}"
    if not context.ledger.latest(key):
        summary = f"override of pull request {request.pull} refused: {denials[0]}"
        context.ledger.append(_draft("refusal", request, person, summary, key))
    raise Refused(f"the override does not count: {denials[0]}")


def _record(context: Context, request: OverrideRequest, person: Person) -> None:
    said = digest(encode([request.user, request.sha, request.reason]))
    key = f"override {request.pull} {request.comment} {said}"
    if not context.ledger.latest(key):
        summary = f"overrode the check of pull request {request.pull}"
        try:
            context.ledger.append(_draft("override", request, person, summary, key))
        except PushRefused as error:
            hint = "add the `issue_comment` workflow that runs `dna-ci override`, and comment again"
            raise Undecided(f"it is not recorded, and this job {error.message}", hint) from None


def _draft(action: str, request: OverrideRequest, person: Person, summary: str, key: str) -> Draft:
    data = {"pull_request": request.pull, "url": request.url, "role": person.roles[0]}
    if action == "override":
        data["reason"], summary = request.reason, f"{summary}: {request.reason}"
    return Draft(
        action, request.user, commit=request.sha, data={**data, "summary": summary}, keys=(key,)
    )


def _override(request: OverrideRequest) -> Override:
    return Override(request.user, request.reason, request.sha, request.url)
