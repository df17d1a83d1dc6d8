"""Keeps a custom check from passing when its code is missing, breaks or was edited."""

from collections.abc import Iterator, Mapping, Sequence

from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.exit_code import is_excused
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import CaseReport, Weakened
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note, note_of
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.run.runner import Runner

Edited = Mapping[str, str]  # For each custom check whose code changed, a file that did.


def names_in(comparisons: Sequence[Comparison], runner: Runner) -> list[str]:
    """The custom checks that a run rests on, also in the cases that the change cannot affect."""
    cases = (pair.case for each in comparisons for pair in each.pairs if pair.case.code)
    due = (c for c in cases if c.runs and not (runner.options.offline and runner.is_live(c)))
    return sorted({name for case in due for name in case.code})


def faults(names: Sequence[str], runner: Runner) -> Iterator[Note]:
    """A note for each that is not registered, or cannot be loaded."""
    return (note_of(fault) for name in names if (fault := runner.scorer.code_fault([name])))


def without_base(comparison: Comparison, edited: Edited) -> Comparison:
    """Takes the replayed base from each case whose code changed, which also makes it affected.

    Only today's code is run, and what that makes of the base does not say how the base did.
    """

    def unpaired(pair: Pair) -> Pair:
        was = pair.before.code if isinstance(pair.before, Case) and not pair.is_new else ()
        is_edited = pair.case.runs and any(name in edited for name in was)
        return Pair(pair.case, None, "none") if is_edited else pair

    if not any(name in edited for pair in comparison.pairs for name in pair.case.code):
        return comparison
    return comparison._replace(pairs=[*map(unpaired, comparison.pairs)], affected=True)


def relaxed(
    comparisons: Sequence[Comparison], edited: Edited, used_before: Sequence[str]
) -> Iterator[Weakened]:
    """Each case and gated experiment that is held to changed code, if the base used that code."""
    for each in comparisons if edited else ():
        suite, is_gated = each.suite, each.suite.criteria_from == "trusted"
        for case in (case for case in suite.cases if case.runs):
            for name in (name for name in case.code if name in edited and name in used_before):
                detail = f"the code of the custom check {name!r} changed, in {edited[name]}"
                named = suite.name if is_gated else case.name
                yield Weakened(
                    each.scope.name,
                    named,
                    "relaxed",
                    detail,
                    "experiment" if is_gated else "case",
                    edited[name],
                    custom_check=name,
                )


def case_unless_faulty(
    report: CaseReport, heads: Sequence[Sample], bases: Sequence[Sample]
) -> CaseReport:
    """Leaves a case undecided if its code gave no verdict on a sample that could matter."""
    of_base = (f"at the base, {each.code_fault}" for each in bases if each.code_fault)
    found = [each.code_fault for each in heads if each.code_fault]
    if report.status in BROKEN and report.change != "regression":
        found += of_base
    if not found:
        return report
    return report._replace(
        status="error", change="unchanged", error=found[0], unanswered=True, fluke=False
    )


def gates_unless_faulty(outcome: Outcome) -> Outcome:
    """A gate can do without a few answers, but is not met while its own code breaks."""
    samples = (sample for item in outcome.items for sample in item.samples)
    if not (fault := next((each.code_fault for each in samples if each.code_fault), None)):
        return outcome
    gates = (
        gate._replace(passed=None, reason=fault, blame=None, old=False, close=False)
        if gate.passed is not False or is_excused(gate)
        else gate
        for gate in outcome.gates
    )
    return outcome._replace(gates=tuple(gates))
