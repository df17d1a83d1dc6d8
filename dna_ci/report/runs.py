"""Experiments and their kept runs in words, which the terminal and the dashboard share."""

from collections import Counter
from collections.abc import Sequence

from dna_ci.comparison.kept import ItemRow, KeptRun
from dna_ci.comparison.overview import Estimate, Outlined
from dna_ci.comparison.run_pairs import MOVES, RunPair
from dna_ci.report import history, sentences
from dna_ci.report.plain import inert, table
from dna_ci.report.text import clip, percent
from dna_ci.wording import count, dollars, qualified

_MOST_ROWS = 100


def result(run: KeptRun) -> str:
    """How a run did, or why it has no result."""
    rate = run.overall.pass_rate
    if run.unfinished:
        return "running, or killed" if run.may_be_running else "did not finish"
    if run.is_recorded:
        values = (f"{g.metric} {sentences.measure(g, g.value)}" for g in run.gates)
        is_open = any(gate.passed is None for gate in run.gates)
        said = "undecided" if is_open else ", ".join(values)
        return said if rate is None else f"{percent(rate)} of {count(run.overall.items, 'item')}"
    said = f"{run.passed:,} of {count(run.items, 'item')} passed"
    said += f", {run.errors:,} not scored" if run.errors else ""
    return said + (f", {run.left_out:,} left out" if run.left_out else "")


def title(run: KeptRun) -> str:
    return f"run {run.id}" + (f" on {run.model}" if run.model else "")


def about(run: KeptRun) -> str:
    commit = f", at commit {run.commit[:7]}" if run.commit else ""
    return f"{title(run)} (`{run.origin}`, {history.when(run.time) or 'time unknown'}{commit})"


def circumstances(run: KeptRun) -> str:
    parts = (
        f"on {run.model}" if run.model else "",
        history.when(run.time),
        f"at commit {run.commit[:7]}" if run.commit else "",
        f"{run.repeat} samples of each item" if run.repeat > 1 else "",
    )
    said = ", ".join(filter(None, parts))
    return f"{said[:1].upper()}{said[1:]}." if said else ""


def tally(row: ItemRow | None) -> str:
    if row is None:
        return "–"
    said = "not scored" if row.status == "error" else row.status
    return said + (f" ({row.passed}/{row.total})" if row.total > 1 else "")


def moves(pair: RunPair) -> str:
    counts = Counter(row.move for row in pair.rows)
    return ", ".join(f"{counts[move]:,} {move}" for move in MOVES if counts[move])


def cost_of(found: Estimate) -> str:
    if not found.calls:
        return "no call, so no cost"
    least = "at least " if found.is_open_ended else ""
    cost = "cost unknown" if found.cost is None else f"about {dollars(found.cost)}"
    return f"{least}{count(found.calls, 'call')}, {cost}"


def render_experiments(found: Sequence[Outlined]) -> str:
    if not found:
        return "There is no experiment yet. `dna-ci experiment create --help` shows how to add one."
    rows = (
        (
            qualified(each.scope, each.name),
            each.agent or "–",
            f"{each.dataset} ({count(each.items, 'item')})" if each.dataset else "–",
            "invalid"
            if each.errors
            else ", ".join(map(sentences.gate_condition, each.gates)) or "none",
            result(each.runs[0]) if each.runs else "never run",
        )
        for each in found
    )
    return _table(("Experiment", "Agent", "Dataset", "Gate", "Last run"), [*rows])


def render_runs(found: Outlined) -> str:
    if not found.runs:
        return f"{found.name} has no run yet. Start one with `dna-ci experiment run {found.name}`."
    rows = [
        (run.id, history.when(run.time), run.origin, run.model or "–", result(run))
        for run in found.runs
    ]
    return _table(("Run", "Began", "By", "Model", "Result"), rows)


def render_estimate(found: Estimate) -> str:
    rows = [
        (
            each.role,
            each.to,
            f"{each.calls:,}",
            "unknown" if each.cost is None else dollars(each.cost),
        )
        for each in found.parts
    ]
    times = f", {found.repeat} times each" if found.repeat > 1 else ""
    lines = [f"{count(found.items, 'item')}{times}: {cost_of(found)}"]
    lines += ["", _table(("For", "To", "Calls", "Cost"), rows), ""] if rows else []
    return "\n".join([*lines, *caveats(found)])


def caveats(found: Estimate) -> list[str]:
    said = {
        "A reply that the cache holds takes no call, and the cost assumes replies of about"
        f" {found.reply_tokens} tokens.": found.calls,
        "Each step of a tool loop and each turn of a simulated user is one more call.": (
            found.is_open_ended
        ),
        "--price MODEL=IN/OUT gives a model a price.": found.cost is None,
        f"That is more than --max-calls allows, which is {found.max_calls:,}.": (
            found.calls > found.max_calls
        ),
    }
    return [text for text, holds in said.items() if holds]


def render_pair(pair: RunPair) -> str:
    lines = [f"{about(run)}: {result(run)}" for run in (pair.first, pair.second)]
    lines += [f"Between them, {' and '.join(pair.changes)} changed."] if pair.changes else []
    moved = [row for row in pair.rows if row.move != "same"]
    rows = [(r.name, tally(r.first), tally(r.second), r.move) for r in moved[:_MOST_ROWS]]
    columns = ("Item", f"Run {pair.first.id}", f"Run {pair.second.id}", "Change")
    lines += ["", _table(columns, rows)] if rows else []
    more = f"; --json has the other {len(moved) - len(rows):,}" if moved[_MOST_ROWS:] else ""
    return "\n".join([*lines, "", f"Items: {moves(pair)}{more}"])


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[clip(inert(" ".join(cell.split())), 200) for cell in row] for row in (columns, *rows)]
    return "\n".join(line.rstrip() for line in table(cells, widest=60))
