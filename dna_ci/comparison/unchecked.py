"""What `check` could not read or load, and so must not pass."""

from collections.abc import Collection, Iterator, Sequence

from dna_ci.comparison.baselines import ScopeChange
from dna_ci.comparison.exit_code import new_diagnostics
from dna_ci.comparison.pairing import Comparison, Followed
from dna_ci.comparison.report import Report
from dna_ci.comparison.weakening import ran_at_base
from dna_ci.errors import DnaCiError
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.sources.project import Project, Scope

# How the codes start that a file which was not read can cause.
_ECHOES = ("unread-", "lfs-", "unknown-", "missing-", "bad-ref", "bad-dependency", "bad-pin")


def without_unread(
    report: Report, changes: Sequence[ScopeChange], base: Project | None
) -> tuple[Report, Unreadable | None]:
    """Finds a submodule or LFS file that is needed, changed and not read, and drops its echoes."""
    for scope in (change.head for change in changes):
        for path, why in scope.unread().items():
            if base is None or base.tree.stored(path) != scope.project.tree.stored(path):
                kept = (each for each in report.diagnostics if not each.code.startswith(_ECHOES))
                return report._replace(diagnostics=tuple(kept)), why
    return report, None


def emptied(
    changes: Sequence[ScopeChange], gone: Sequence[Scope], suites: Collection[str]
) -> list[Note]:
    """A note if no case that ran at the base still does, or has a diagnostic to say why not."""
    ran = any(ran_at_base(scope, suites) for scope in gone)
    for change in changes:
        before = ran_at_base(change.base, suites) if change.base else {}
        now = {case.name for case in change.head.cases(suites) if case.state in ("runs", "invalid")}
        if any(change.new_names.get(name, name) in now or change.head.fatal() for name in before):
            return []
        ran = ran or bool(before)
    message = "nothing to check: every case that ran at the base is gone or skipped"
    hint = "keep at least one of them until its successors are merged"
    return [Note("invalid", message, hint)] if ran else []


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
    everywhere = (
        whole and len(idle) == len(changes) and not any(c.head.experiments for c in changes)
    )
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
        yield Note("info", f"not run, since this change cannot affect them: experiments {idle}")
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


def _has_cases(scope: Scope, suites: Collection[str]) -> bool:
    """Whether cases are meant to run, also where a file is too broken to say so."""
    if any(case.state != "skipped" for case in scope.cases(suites)):
        return True
    return not (suites and scope.suites.keys().isdisjoint(suites)) and scope.has_lost_cases()


def _is_touched(change: ScopeChange) -> bool:
    """Whether the change edits a file of the scope, or alters one of its prompts."""
    now, then = change.head, change.base
    if then is None or _files(now.project.tree, now.path) != _files(then.project.tree, then.path):
        return True
    return bool(change.replayable) and [*now.prompts().values()] != [*then.prompts().values()]


def _files(tree: Tree, root: str) -> dict[str, bytes]:
    """Reads every file below a folder. A checkout may have changed their line ends."""
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        for name, kind in tree.entries(join(root, folder)).items():
            path = join(folder, name)
            if kind == "folder":
                pending.append(path)
            else:
                found[path] = _content(tree, join(root, path)).replace(b"\r\n", b"\n")
    return found


def _content(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path, needed=False)
    except Unreadable:
        return tree.stored(path) or b""


def _first_step(scope: Scope, diagnostics: Sequence[Diagnostic]) -> str:
    steps = [f"{error.message}: {error.hint}" for error in scope.unread().values()]
    errors = (
        d for d in diagnostics if d.severity == "error" and d.path.startswith(f"{scope.path}/")
    )
    steps += (f"mend {found.path}:{found.line}: {found.message}" for found in errors)
    return next(iter(steps), "mend the errors that `dna-ci validate` shows")
