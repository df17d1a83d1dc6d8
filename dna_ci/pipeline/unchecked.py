"""What `check` could not read or load, and so must not pass."""

from collections.abc import Iterator, Sequence

from dna_ci.compare.exit_code import new_diagnostics
from dna_ci.compare.report import Report
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.pipeline.baselines import ScopeChange
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.stray_paths import in_eval_folder

# How the codes start that a file which was not read can cause.
_KNOCK_ON = ("unread-", "lfs-", "unknown-", "missing-", "bad-ref", "bad-dependency", "bad-pin")


def unread_changes(view: ScopeView, base: Snapshot | None) -> list[Unreadable]:
    """The submodules and LFS files that a scope needs, that changed and that were not read."""
    tree = view.snapshot.tree
    return [
        error
        for path, error in view.unread().items()
        if base is None or base.tree.stored(path) != tree.stored(path)
    ]


def without_unread(report: Report, views: Sequence[ScopeView]) -> Report:
    """Leaves out the findings that say only that these scopes were not read."""
    places, names = {(view.base_dir, view.name) for view in views}, {view.name for view in views}
    return report._replace(
        diagnostics=tuple(d for d in report.diagnostics if not d.code.startswith(_KNOCK_ON)),
        suites=tuple(s for s in report.suites if (s.base_dir, s.scope) not in places),
        weakened=tuple(weak for weak in report.weakened if weak.scope not in names),
    )


def unread_datasets(views: Sequence[ScopeView], context: Context) -> Iterator[Note]:
    """A note for each gate whose trusted items were not read, so that only the change's were."""
    from dna_ci.pipeline.experiments.definitions import definitions

    for view in views:
        merged = context.trusted.counterpart(view) if context.trusted else None
        if merged is None:
            continue
        files = {d.dataset.file for d in definitions(merged) if d.dataset and d.experiment.gate}
        for path, error in merged.unread().items():
            if path in files and path not in view.unread():
                branch = context.commits.trusted.ref or context.commits.trusted.sha
                hint = f"run `git lfs fetch origin {branch}` first"
                yield Note("undecided", f"on the default branch, {error.message}", hint)


def nothing_loaded(report: Report, changes: Sequence[ScopeChange], *, whole: bool) -> list[Note]:
    """A note for each scope that has cases and can run none, if the verdict would rest on it."""
    if new_diagnostics(report, "error"):
        return []
    idle = [change for change in changes if not _can_run_a_case(change, report)]
    gated = any(change.head.records("Experiment") for change in changes)
    everywhere = whole and len(idle) == len(changes) and not gated
    notes = []
    for change in filter(_has_cases, idle):
        if everywhere or _is_touched(change):
            message = f"nothing was checked: no case of scope {change.head.name!r} can be loaded"
            notes.append(Note("invalid", message, _first_step(change.head, report.diagnostics)))
    return notes


def _can_run_a_case(change: ScopeChange, report: Report) -> bool:
    view = change.head
    suites = (s for s in report.suites if (s.base_dir, s.scope) == (view.base_dir, view.name))
    if any(case.status in ("passed", "failed") for suite in suites for case in suite.cases):
        return True
    # The report of a shard holds only some of the cases.
    entries = (entry for entry in view.entries(change.context.settings.suites) if entry.runs)
    return any(not view.job(entry.name, entry.spec, entry.target).error for entry in entries)


def _has_cases(change: ScopeChange) -> bool:
    """Whether cases are meant to run, also where a file is too broken to say so."""
    view, chosen = change.head, change.context.settings.suites
    if any(not entry.skipped for entry in view.entries(chosen)):
        return True
    if chosen and view.suites.keys().isdisjoint(chosen):
        return False
    return view.snapshot.tree.kind(view.base.folder(view.name)) == "absent" or any(
        found.document.startswith(("EvalCase/", "EvalSuite/"))
        or (not found.document and in_eval_folder(found.path))
        for found in view.base.eval_errors(view.name)
    )


def _is_touched(change: ScopeChange) -> bool:
    """Whether the change edits a file of the scope, or alters one of its prompts."""
    now, then = change.head, change.base
    if then is None:
        return True
    files = [_files(view.snapshot.tree, view.base.folder(view.name)) for view in (now, then)]
    return files[0] != files[1] or (change.replayable and now.prompts() != then.prompts())


def _files(tree: Tree, root: str) -> dict[str, bytes]:
    """By their paths from the root. A checkout may have changed their line ends."""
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


def _first_step(view: ScopeView, diagnostics: Sequence[Diagnostic]) -> str | None:
    for error in view.unread().values():
        return f"{error.message}: {error.hint}"
    folder = view.base.folder(view.name) + "/"
    for found in diagnostics:
        if found.severity == "error" and found.path.startswith(folder):
            return f"mend {found.path}:{found.line}: {found.message}"
    return "mend the errors that `dna-ci validate` shows"
