"""Finds the cases that pass a negative check in a turn that a call with no mock cut short."""

from collections.abc import Iterable, Iterator, Sequence

from dna_ci.model.case import BUILT_IN_TARGETS, Case
from dna_ci.model.sample import Sample, Transcript
from dna_ci.run.answers import has_text
from dna_ci.run.mocks import with_target_mocks


def stopping_tools(case: Case, samples: Iterable[Sample]) -> Iterator[str]:
    """The tools at whose call a passing sample's turn ended, and that no check expects."""
    for sample in samples:
        if sample.status == "passed" and sample.transcript and sample.transcript.tool_calls:
            for turn, exchange in enumerate(sample.transcript.exchanges, 1):
                yield from _unexpected(case, turn, exchange)


def _unexpected(case: Case, turn: int, exchange: Transcript) -> Sequence[str]:
    called = [call.name for call in exchange.turns[-1].tool_calls]
    checks = [leaf for each in case.checks if each.turn in (None, turn) for leaf in each.leaves]
    # An app that answers has carried out its calls, and one that misses its mock is told elsewhere.
    is_answer = case.target.type not in BUILT_IN_TARGETS and has_text(exchange.text)
    is_told = any(mock.tool in called for mock in with_target_mocks(case).scenario.mocks)
    if is_answer or is_told or not any(check.negative for check in checks):
        return ()
    expected = {tool for check in checks if not check.negative for tool in check.tools}
    return [name for name in called if name not in expected]
