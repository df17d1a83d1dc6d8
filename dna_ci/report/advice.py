"""The ordinary way forward from each kind of block."""

from collections.abc import Iterator

from dna_ci.comparison.exit_code import blocks, gate_blocks
from dna_ci.comparison.report import CaseReport
from dna_ci.errors import Exit
from dna_ci.model.case import OFFLINE_TARGETS
from dna_ci.report.headline import overridden
from dna_ci.report.tally import Tally

_LEAK = (
    "Take out of the agent's reach whatever it leaked. What it is meant to repeat belongs in the"
    " input, the context or a mock."
)
_WORSE = (
    "If the new behaviour is a mistake, mend it. If it is intended, change the expected values to"
    " match, in this same change."
)
_ACCEPT = (
    "`dna-ci accept` rewrites the expected text of the offline checks for you, and with `--remove`"
    " takes out a check whose rule is gone."
)
_LIMIT = (
    "Make the agent as quick or as cheap as it was. If the new level is right, merge a higher limit"
    " by itself first."
)
_NOT_YET = (
    "A gate keeps its relaxed or removed items, and its evaluators and threshold, until the edit"
    " is merged. Merge that edit by itself first, and then the change to the agent."
)
_STRICTER = (
    "A gate must be met when it is added or raised. Improve the agent, or begin with a threshold"
    " that it meets today."
)
_NO_BASELINE = "Mend the agent or the expected values. A case can also be set aside with `skip`."
_RECORD = (
    "Give your app a baseline: name the base's app with `--base-target`, or run"
    " `dna-ci check --record` on the default branch."
)
_WEAKENED = (
    "This job blocks every edit that an old version would fail. Have it reviewed and overridden,"
    " or undo the edit."
)


def ways_forward(tally: Tally) -> Iterator[str]:
    if tally.code not in (Exit.REGRESSION, Exit.GATE_BREACH) or overridden(tally):
        return
    report, regressions = tally.report, blocks(tally.report, "regression")
    blocking = [gate for gate in report.gates if gate_blocks(report, gate)]
    blames = {gate.blame for gate in blocking}
    limits = [g for g in blocking if g.blame == "worse" and g.metric in ("p95_latency", "cost")]
    broke = regressions and (tally.of("regression") or tally.drops or tally.critical_items)
    eased = [weak for weak in report.weakened if weak.kind != "case" and weak.how != "updated"]
    held_back = eased and (blames & {"worse", "no-baseline"} or tally.critical_items)
    targets = {item.target_type for each in report.experiments for item in each.cases}
    failing = [*tally.of("regression"), *tally.of("no-baseline")]
    advice = {
        _LEAK: regressions and tally.leaks,
        _WORSE: broke
        or (sum(g.blame == "worse" for g in blocking) > len(limits) and not held_back),
        _ACCEPT: regressions and any(_can_accept(each.case) for each in failing),
        _LIMIT: limits,
        _NOT_YET: held_back,
        _STRICTER: "stricter" in blames,
        _NO_BASELINE: regressions and tally.of("no-baseline"),
        _RECORD: "no-baseline" in blames
        and report.pull_request
        and targets - {"llm", "prompt", "file"},
        _WEAKENED: report.weakened and "weakened" in report.fail_on,
    }
    yield from (text for text, applies in advice.items() if applies)


def _can_accept(case: CaseReport) -> bool:
    has_text = any(
        each.new and each.type in ("keeps", "contains", "equals") for each in case.failures
    )
    return has_text and case.target_type in OFFLINE_TARGETS and not case.tenant
