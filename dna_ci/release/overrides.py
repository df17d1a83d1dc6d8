"""Overrides on a pull request. The forge authorises each one on every run; the ledger records."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from dna_ci.comparison.exit_code import exit_before_override
from dna_ci.comparison.report import Override, Report
from dna_ci.errors import DnaCiError, Invalid, Refused, Undecided
from dna_ci.files.objects import Objects
from dna_ci.forge import overrides
from dna_ci.forge.overrides import COMMAND, OverrideRequest
from dna_ci.forge.protocol import PULL_EVENTS, ApiError, Event, Forge, Person
from dna_ci.ledger.entry import Draft, digest, encode
from dna_ci.ledger.store import Ledger, PushRefused
from dna_ci.model.diagnostic import Note
from dna_ci.release.permission import denial
from dna_ci.sources.project import Project, Scope
from dna_ci.sources.sides import Sides

_NOTES = 3  # Anyone can comment, so only the newest refusals are explained.


class Accepted(NamedTuple):
    override: Override
    rerun: tuple[str, ...]  # The workflows that were started again.
    warning: str | None = None


def accept_comment(
    event: Event | None,
    forge: Forge | None,
    workflow: str | None,
    ledger: Callable[[], Ledger],
    sides: Callable[[], Sides],
) -> Accepted | None:
    """Verifies and records the comment that started this job. None if it asks for no override."""
    if not event or event.name != "issue_comment":
        hint = f"comment `{COMMAND} SHA REASON` on the pull request"
        raise Invalid("`dna-ci override` runs in a workflow on `issue_comment`", hint)
    if not (event.pull_number and overrides.is_request(event.comment_body)):
        return None
    if not forge:
        raise Refused("the override cannot be verified: there is no token", "set GITHUB_TOKEN")
    try:
        request, person = _verified(forge, event.pull_number, event.comment_id)
    except ApiError as error:
        raise Refused(f"the override cannot be verified: {error.message}") from None
    _require_some_permission(sides().trusted, ledger(), request, person)
    _record(ledger(), request, person)
    try:
        rerun = forge.run_again(request.sha, workflow)
    except ApiError as error:
        return Accepted(_override(request), (), f"the check was not re-run: {error.message}")
    return Accepted(_override(request), tuple(rerun))


class OverrideSearch:
    """Looks for the override that lifts a blocked report. Its last two parts may fail to open."""

    def __init__(
        self, report: Report, forge: Forge, ledger: Callable[[], Ledger], sides: Callable[[], Sides]
    ) -> None:
        self._report, self._forge, self._ledger, self._sides = report, forge, ledger, sides
        self._person = cache(forge.person)
        self._notes: list[Note] = []

    def applied(self, event: Event, objects: Objects | None) -> Report:
        """The report with its override, or with the reasons that none counts."""
        try:
            in_queue = event.name == "merge_group"
            override = self._in_queue(event, objects) if in_queue else self._on_pull(event)
        except DnaCiError as error:
            override = None
            self._notes.append(Note("info", f"No override could be verified: {error.message}"))
        return self._report._replace(override=override).noted(
            *([] if override else self._notes[:_NOTES])
        )

    def _on_pull(self, event: Event) -> Override | None:
        if event.name not in PULL_EVENTS or not event.pull_number:
            return None
        return self._find(event.pull_number, self._report.head.sha)

    def _in_queue(self, event: Event, objects: Objects | None) -> Override | None:
        """Asks an override of every entry in a group, since any could be the cause of the block."""
        self._require_commits()
        head = self._report.head.sha
        entry = overrides.queue_entry(event.queue_ref)
        if not (entry and objects and head):
            raise Undecided("the queue's branch names no pull request")
        parents = objects.parents(head)
        # A squashed or rebased entry does not name the commit that it was made from.
        own = self._find(entry[0], parents[1] if len(parents) == 2 else None)
        previous, base = event.base_sha, self._report.base.sha
        if not own or (previous or entry[1]) == base:
            return own
        tips = objects.advertised(overrides.QUEUE_REFS + "*").tips
        earlier = overrides.earlier_in_queue(tips, previous or entry[1], base or "")
        if earlier is not None and all(self._find(pull, None) for pull in earlier):
            return own
        message = "The override does not cover the pull requests that are ahead in the queue."
        self._notes.insert(0, Note("notice", message, "queue it again once they have merged"))
        return None

    def _find(self, pull: int, checked: str | None) -> Override | None:
        requests = overrides.requests_on(self._forge, pull)
        head = self._forge.head_of(pull) if requests else ""
        for request in reversed(requests):
            try:
                person = self._authorised(request, head, checked)
                _record(self._ledger(), request, person)
            except DnaCiError as error:
                message = f"The override by {request.user} does not count: {error.message}"
                self._notes.append(Note("notice", message, error.hint))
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
        """Raises if the commits were not read, without which nobody is known to be allowed."""
        if self._report.head.sha is None:
            failures = (note for note in self._report.notes if note.level == "undecided")
            cause = next(failures, Note("undecided", "nothing is committed"))
            message = f"the default branch's permissions could not be read ({cause.message})"
            raise Undecided(message, "re-run the job once that is mended; the comment can stay")

    def _blocked_scopes(self) -> Iterator[Scope | None]:
        """The trusted form of each. A block that is no one scope's own is everyone's."""
        report, sides = self._report, self._sides()
        old = sides.trusted.scopes.values() if sides.trusted else ()
        scopes = [*sides.head.scopes.values(), *(s for s in old if not sides.head.counterpart(s))]
        blocked = [scope for scope in scopes if exit_before_override(_part(report, scope))]
        everyone = (scope for scope in scopes if scope.name in report.scopes and scope.labels())
        return map(sides.trusted_form, blocked or everyone)


def _part(report: Report, scope: Scope) -> Report:
    return Report(
        fail_on=report.fail_on,
        diagnostics=tuple(found for found in report.diagnostics if scope.holds(found.path)),
        suites=tuple(suite for suite in report.suites if (suite.base_dir, suite.scope) == scope.id),
        weakened=tuple(weak for weak in report.weakened if weak.scope == scope.name),
        gates=tuple(gate for gate in report.gates if gate.scope == scope.name),
    )


def _verified(forge: Forge, pull: int, comment: object) -> tuple[OverrideRequest, Person]:
    request = next((r for r in overrides.requests_on(forge, pull) if r.comment == comment), None)
    if request is None:
        raise Refused("the override does not count: the comment was deleted or edited")
    head = forge.head_of(pull)
    if fault := request.fault(head):
        hint = f"write a new comment: {COMMAND} {head} REASON"
        raise Refused(f"the override does not count: {fault}", hint)
    return request, forge.person(request.user)


def _require_some_permission(
    trusted: Project | None, ledger: Ledger, request: OverrideRequest, person: Person
) -> None:
    """Asks for the permission in any scope. Only the check knows which ones are blocked."""
    scopes = list(trusted.scopes.values()) if trusted else []
    denials = [denial(person, [scope]) for scope in (*scopes, None)]
    if not all(denials):
        return
    # One entry for each person and commit, or a stranger could fill the ledger by commenting.
    key = f"refusal {request.pull} {request.sha} {request.user}"
    if not ledger.latest(key):
        summary = f"override of pull request {request.pull} refused: {denials[0]}"
        ledger.append(_draft("refusal", request, person, summary, key))
    raise Refused(f"the override does not count: {denials[0]}")


def _record(ledger: Ledger, request: OverrideRequest, person: Person) -> None:
    said = digest(encode([request.user, request.sha, request.reason]))
    key = f"override {request.pull} {request.comment} {said}"
    if not ledger.latest(key):
        summary = f"overrode the check of pull request {request.pull}"
        try:
            ledger.append(_draft("override", request, person, summary, key))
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
