"""Holds a live transcript to a case's checks, and each of its turns to that turn's own."""

from collections.abc import Sequence

from dna_ci.checks.max_latency import MaxLatency
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check
from dna_ci.model.sample import Ask, Sample, Score, Transcript
from dna_ci.run.answers import has_text
from dna_ci.run.scoring import Scorer, no_model
from dna_ci.run.unwrapping import decoded, unwrapped


def score(scorer: Scorer, transcript: Transcript, judge: Ask, case: Case) -> Sample:
    """A tool loop that passed `max_steps` fails the case, and each check that would read it."""
    exchanges = transcript.exchanges
    parts = dict([(None, transcript), *enumerate(exchanges, 1)])
    views = {n: _view(parts[n], case) for n in {c.turn for c in case.checks} if n in parts}
    scores: list[Score] = []
    for check in case.checks:
        view, alone = views.get(check.turn), case._replace(checks=(check,))
        if view is None:
            found = check.verdict(False, "the conversation ended before it")
        elif view.ending == "endless":
            # What it said on the way still counts against it, a leak above all.
            seen = scorer.score(alone, view, no_model).scores if check.negative else ()
            unfinished = check.verdict(False, "no answer came within max_steps")
            found = next((each for each in seen if not each.passed), unfinished)
        elif (sample := scorer.score(alone, view, judge)).scores:
            found = _unless_empty(check, sample.scores[0], view, case.checks)
        else:
            return sample
        scores.append(_naming(check.turn, found))
    error = _endless(case, exchanges) if transcript.ending == "endless" else None
    if error and scores and all(each.passed for each in scores):
        scores[-1] = case.checks[-1].verdict(False, error)  # No check reads that turn.
    passed = bool(scores) and all(each.passed for each in scores)
    return Sample("passed" if passed else "failed", tuple(scores), transcript, error)


def _view(part: Transcript, case: Case) -> Transcript:
    """Some turns, with each of their answers in all the forms that checks read."""
    if case.target.type in OFFLINE_TARGETS and not part.latency:
        return part  # The prompt itself, which only a judge made live.
    asked = (case.scenario.input, *part.texts_of("user"))[-1]
    earlier = []
    for text in filter(None, part.texts_of("assistant")[:-1]):
        earlier += [text, decoded(text), unwrapped(Transcript.of(text), None).answer]
    tags = "…".join(dict.fromkeys(turn.tags for turn in part.turns if turn.tags))
    whole = part._replace(earlier=tuple(filter(None, earlier)), tags=tags)
    return unwrapped(whole._replace(decoded=decoded(part.text)), asked)


def _unless_empty(check: Check, found: Score, view: Transcript, checks: Sequence[Check]) -> Score:
    """A reply that only calls a tool cannot pass by what its text lacks."""
    if not (found.passed and check.negative and check.reads_text and view.tool_calls):
        return found
    others = (c for c in checks if check.turn in (None, c.turn) and not isinstance(c, MaxLatency))
    only_forbids = all(other.negative and other.reads_text for other in others)
    if not only_forbids or any(map(has_text, view.texts_of("assistant"))):
        return found
    called = ", ".join(call.name for call in view.tool_calls)
    return check.verdict(False, f"the reply has no text to check; it only called {called}")


def _naming(turn: int | None, found: Score) -> Score:
    named = turn and found.detail
    return found._replace(detail=f"in turn {turn}, {found.detail}") if named else found


def _endless(case: Case, exchanges: Sequence[Transcript]) -> str:
    where = f"in turn {len(exchanges)}, " if case.scenario.is_conversation else ""
    last = ", ".join(dict.fromkeys(call.name for call in exchanges[-1].turns[-1].tool_calls))
    limit = f"max_steps ({case.scenario.max_steps})"
    return f"{where}the agent was still calling {last} at {limit}, and gave no answer"
