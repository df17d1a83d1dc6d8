"""What `check` could not read or load, and so must not pass."""

from collections.abc import Collection, Iterator, Sequence

from dna_ci.comparison.baselines import ScopeChange, is_unaffected
from dna_ci.comparison.exit_code import new_diagnostics
from dna_ci.comparison.pairing import Comparison, Followed
from dna_ci.comparison.report import Report
from dna_ci.comparison.weakening import ran_at_base
from dna_ci.errors import DnaCiError, Undecided
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.run.runner import Runner
from dna_ci.sources.project import Scope

UNAFFECTED = "not run, since this change cannot affect them"
UNAFFECTED_GATES = f"{UNAFFECTED}: experiments"
# How the codes start that a file which was not read can cause.
_ECHOES = ("unread-", "lfs-", "unknown-", "missing-", "bad-ref", "bad-dependency", "bad-pin")


def without_unread(
    report: Report, changes: Sequence[ScopeChange]
) -> tuple[Report, list[ScopeChange]]:
    """Leaves out each scope whose change needs a submodule or LFS file that was not read.

    Its cases, diffs and gates would be of prompts that lack a part, and so would its diagnostics.
    """
    read = []
    for change in changes:
        scope, base, gap = change.head, change.sides.base, _gap(change.head)
        stored = scope.project.tree.stored
        unread = scope.unread().items()
        changed = (
            why for path, why in unread if not base or base.tree.stored(path) != stored(path)
        )
        # What is missing may use anything that the scope draws on, so all of that counts.
        if why := next(changed, gap if gap and _is_touched(change, scope.draws_on()) else None):
            kept = (each for each in report.diagnostics if not each.code.startswith(_ECHOES))
            note = Note("undecided", f"{why.message}, so the change was not checked", why.hint)
            report = report._replace(diagnostics=tuple(kept)).noted(note)
            continue
        read.append(change)
        if gap:
            message = f"{gap.message}, so scope {scope.name!r} was not read in full"
            report = report.noted(Note("notice", message, gap.hint))
    return report, read


def require_whole(comparisons: Sequence[Comparison], runner: Runner, everything: bool) -> None:
    """Raises Undecided before a model or an app is sent a prompt that may lack a part."""
    for each in () if runner.options.offline else comparisons:
        sent = (pair for pair in each.pairs if everything or not is_unaffected(pair, runner))
        if (gap := _gap(each.scope)) and any(runner.is_live(pair.case) for pair in sent):
            raise Undecided(f"{gap.message}, so {each.suite.name!r} was not run", gap.hint)


def emptied(
    changes: Sequence[ScopeChange], gone: Sequence[Scope], suites: Collection[str]
) -> list[Note]:
    """A note if no case that ran at the base still does, or has a diagnostic to say why not."""
    ran = any(ran_at_base(scope, suites) for scope in gone)
    for change in changes:
        before = ran_at_base(change.base, suites) if change.base else {}
        now = {case.name for case in change.head.cases(suites) if case.state in ("runs", "invalid")}
        if not now.isdisjoint({*before, *change.moved}) or (before and change.head.fatal()):
            return []
        ran = ran or bool(before)
    message = "nothing to check: every case that ran at the base is gone or skipped"
    hint = "keep at least one of them until its successors are merged"
    return [Note("invalid", message, hint)] if ran and not _is_gated(changes, suites) else []


def nothing_loaded(
    report: Report, changes: Sequence[ScopeChange], suites: Collection[str], *, whole: bool
) -> Iterator[Note]:
    """A note for each scope that has cases and can run none, if the verdict would rest on it."""
    ran = {s[1::-1] for s in report.suites for c in s.cases if c.status in ("passed", "failed")}
    # The report of a shard holds only some of the cases.
    ran |= {
        c.head.id for c in changes for e in c.head.cases(suites) if e.runs and not e.subject.error
    }
    idle = [] if new_diagnostics(report, "error") else [c for c in changes if c.head.id not in ran]
    everywhere = whole and len(idle) == len(changes) and not _is_gated(changes, suites)
    for change in idle:
        if _has_cases(change.head, suites) and (everywhere or _is_touched(change)):
            message = f"nothing was checked: no case of scope {change.head.name!r} can be loaded"
            yield Note("invalid", message, _first_step(change.head, report.diagnostics))


def gates_not_run(change: ScopeChange, followed: Sequence[Followed]) -> Iterator[Note]:
    """A note for each gate that is broken on the default branch, or did not load."""
    for merged in (each.merged for each in followed if each.scope is change.head):
        if merged.errors:
            why = merged.errors[0].message
            yield Note(
                "notice", f"{merged.name!r} cannot run as the default branch defines it: {why}"
            )
    for error, agents in change.head.lost_gates():
        message = f"a gated experiment in {error.path} did not load, so it was not checked"
        # An old error blocks only a change that the gate was there to decide.
        blocks = any(_changed(change, agent) for agent in agents or change.head.all_agents())
        yield Note("undecided" if blocks else "notice", message, f"mend line {error.line}")


def gates_left_out(gated: Sequence[Comparison], *, narrowed: bool) -> Iterator[Note]:
    def label(each: Comparison) -> str:
        return f"{each.suite.name} in {each.scope.path.removeprefix('.dna/')}"

    affected = {label(each) for each in gated if each.affected}
    if idle := ", ".join(sorted({*map(label, gated)} - affected)):
        yield Note("info", f"{UNAFFECTED_GATES} {idle}")
    if narrowed and affected:
        message = f"--suite leaves out the gated experiments {', '.join(sorted(affected))}"
        yield Note("notice", message, "run `dna-ci check` without --suite to decide their gates")


def _changed(change: ScopeChange, agent: str) -> bool:
    def forms(scope: Scope | None) -> object:
        try:
            return scope and [scope.agent(agent, tenant) for tenant in (None, *scope.tenants())]
        except DnaCiError as error:
            return type(error)

    return bool(change.head.unavailable()) or forms(change.base) != forms(change.head)


def _gap(scope: Scope) -> Unreadable | None:
    """What a scope's prompts or cases lack. A dataset that is left out stops its gate by itself."""
    if not (unread := scope.unread()):
        return None
    files = {dataset.file for dataset in scope.datasets.values()}
    # A path outside the scopes may be one that only another scope needs.
    is_hit = any(each.code.startswith(_ECHOES) for each in scope.diagnostics())
    return next((why for path, why in unread.items() if is_hit and path not in files), None)


def _is_gated(changes: Sequence[ScopeChange], suites: Collection[str]) -> bool:
    """Whether a gate has a say in this run, and will still be there after it."""
    every = (suite for change in changes for suite in change.head.experiments.values())
    return not suites and any(s.gates and s.has_subject and not s.errors for s in every)


def _has_cases(scope: Scope, suites: Collection[str]) -> bool:
    """Whether cases are meant to run, also where a file is too broken to say so."""
    if any(case.state != "skipped" for case in scope.cases(suites)):
        return True
    return not (suites and scope.suites.keys().isdisjoint(suites)) and scope.has_lost_cases()


def _is_touched(change: ScopeChange, more: Collection[str] = ()) -> bool:
    """Whether the change edits a file of the scope or in `more`, or alters one of its prompts."""
    now, then = change.head, change.base
    if then is None:
        return True
    paths = [(now.path, then.path), *((path, path) for path in {*now.named_files(), *more})]
    if any(_files(now.project.tree, new) != _files(then.project.tree, old) for new, old in paths):
        return True
    return bool(change.replayable) and [*now.prompts().values()] != [*then.prompts().values()]


def _files(tree: Tree, root: str) -> dict[str, bytes]:
    """Reads every file at or below a path. A checkout may have changed their line ends."""
    found, pending = {}, [("", tree.kind(root))]
    while pending:
        path, kind = pending.pop()
        if kind == "folder":
            inside = tree.entries(join(root, path)).items()
            pending += ((join(path, name), inner) for name, inner in inside)
        elif kind:
            found[path] = _content(tree, join(root, path)).replace(b"\r\n", b"\n")
    return found


def _content(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path, needed=False)
    except Unreadable:
        return tree.stored(path) or b""


def _first_step(scope: Scope, diagnostics: Sequence[Diagnostic]) -> str:
    steps = [f"{error.message}: {error.hint}" for error in scope.unread().values()]
    errors = (d for d in diagnostics if d.severity == "error" and scope.holds(d.path))
    steps += (f"mend {found.path}:{found.line}: {found.message}" for found in errors)
    return next(iter(steps), "mend the errors that `dna-ci validate` shows")
