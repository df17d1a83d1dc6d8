"""The audit log and an agent's evidence, for a terminal."""

from collections.abc import Iterator, Sequence

from dna_ci.comparison.history import AgentState, Attempt, BarRun, Logged, Publication
from dna_ci.report.plain import inert, table
from dna_ci.report.sentences import gate_summary, labelled
from dna_ci.report.text import clip, plain
from dna_ci.wording import count, listed, qualified

LOG_COLUMNS = ("#", "When", "Action", "Who", "Agent", "Commit", "What")
_WIDEST = 40
_EARLIER = 10
_TENANTS = 50


def when(time: str) -> str:
    return time.replace("T", " ").replace("Z", " UTC")


def subject(logged: Logged) -> str:
    scope, agent = logged.scope or "", logged.agent or ""
    return qualified(scope, agent) if scope and agent else scope or agent


def kind(logged: Logged) -> str:
    """An entry's action, which for a refusal or a publish also says of what kind it was."""
    if logged.action == "publish":
        how = "forced " if " by force: " in logged.summary else ""
        return how + ("rollback" if logged.summary.startswith("rolled back") else "publish")
    if logged.action != "refusal":
        return logged.action
    is_publish = logged.agent or logged.summary.startswith("deployed nothing")
    return "refused publish" if is_publish else "refused override"


def agent_list(states: Sequence[AgentState]) -> str:
    rows = [("Agent", "Live", "Working tree")]
    for state in states:
        live = state.live.attempt if state.live else None
        how = " by override" if live and live.override else ""
        waiting = f"{state.unpublished} {'refused' if state.refused else 'unpublished'}"
        working = waiting if state.unpublished else "the same" if state.working else "none"
        rows.append(
            (qualified(state.scope, state.agent), live.version + how if live else "none", working)
        )
    return "".join(f"{line.rstrip()}\n" for line in table([[*map(_one_line, r)] for r in rows]))


def audit_log(log: Sequence[Logged]) -> str:
    """One line an entry, whatever the entry holds."""
    rows = [LOG_COLUMNS, *map(_log_row, log)]
    cells = [[clip(_one_line(cell), 500) for cell in row] for row in rows]
    # `table` would take longer over a long log than reading the ledger does.
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def _log_row(e: Logged) -> tuple[str, ...]:
    commit = (e.commit or "")[:7]
    return str(e.number), when(e.time), e.action, e.actor, subject(e), commit, e.summary


def facts(live: Publication) -> Iterator[tuple[str, str]]:
    """Why a version is live, as labels and plain text."""
    attempt, logged = live.attempt, live.logged
    yield "Live since", when(live.since)
    yield "By", logged.actor
    edits = ", with uncommitted changes" if attempt.uncommitted else ""
    yield "Commit", (logged.commit or "none")[:12] + edits
    yield "Why", f"{attempt.summary} (entry {logged.number})"
    yield from grounds(attempt)


def grounds(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """What an attempt was decided on."""
    if forced := attempt.override:
        yield "Override", f"{forced.user} ({forced.role}): {forced.reason}"
    for trial in attempt.trials:
        whose = "default branch" if trial.defined_by == "trusted" else "working tree"
        items = f"{count(trial.items, 'item')}, hash {trial.dataset_hash[:12]}"
        bar = labelled(trial.experiment, trial.tenant)
        yield "Bar", f"{bar}, as the {whose} had it, on {trial.dataset} ({items})"
    if models := dict.fromkeys(trial.model for trial in attempt.trials if trial.model):
        yield "Tested on", ", ".join(models)
    if untested := attempt.untested_tenants:
        yield "Not tested", f"{count(len(untested), 'tenant')}: {listed(untested, _TENANTS)}"


def run_name(run: BarRun) -> str:
    whose = ", as the working tree had it" if run.defined_by == "change" else ""
    return labelled(run.experiment, run.tenant) + whose


def evidence(state: AgentState, gates: str) -> str:
    """An agent's live version and its past. `gates` is that version's table of gates."""
    name = _one_line(qualified(state.scope, state.agent))
    lines = [f"{name}: no version has been published"]
    if state.live:
        lines = [f"{name}: version {_one_line(state.live.attempt.version)} is live"]
        lines += [f"  {label:12}{_one_line(text)}" for label, text in facts(state.live)]
    lines += ["", gates.rstrip("\n")] if gates else []
    lines += ["", _working_tree(state)]
    if state.refusals:
        lines += ["", "Refusals:", *map(_refusal, state.refusals[:_EARLIER])]
    if state.earlier:
        lines += ["", "Earlier:"]
        lines += [
            f"  {when(p.logged.time)}  {_one_line(p.attempt.summary)}"
            for p in state.earlier[:_EARLIER]
        ]
    if (more := len(state.earlier) - _EARLIER) > 0:
        lines.append(f"  and {more:,} more: see `dna-ci audit --agent {state.agent}`")
    return "\n".join(lines) + "\n"


def _refusal(refusal: Publication) -> str:
    missed = (plain(gate_summary(gate)) for gate in refusal.attempt.gates if not gate.passed)
    said = "; ".join((f"{refusal.attempt.summary} (entry {refusal.logged.number})", *missed))
    return f"  {when(refusal.logged.time)}  {_one_line(said)}"


def _working_tree(state: AgentState) -> str:
    if state.unpublished:
        return f"The working tree holds the unpublished version {state.unpublished}."
    if state.working:
        return "The working tree matches the live version."
    return "The working tree has no version of this agent that composes."


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))
