"""Holds a live transcript to a case's checks, and each of its turns to that turn's own."""

from collections.abc import Sequence

from dna_ci.checks.max_latency import MaxLatency
from dna_ci.checks.safety import Safety, leaks_of
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check
from dna_ci.model.sample import Ask, Leak, Sample, Score, Status, Transcript
from dna_ci.run.answers import has_text
from dna_ci.run.scoring import Result, Scorer, no_model, sample_of
from dna_ci.run.unwrapping import decoded, unwrapped


def score(scorer: Scorer, transcript: Transcript, judge: Ask, case: Case) -> Sample:
    """A tool loop that passed `max_steps` fails the case, and each check that would read it."""
    views = _views(transcript, case)
    results: list[Result] = []
    for check in case.checks:
        results.append(_result(scorer, check, views.get(check.turn), judge, case))
        # After an error only a leak can still decide the sample, and that takes no judge.
        judge = judge if isinstance(results[-1], Score) else no_model
    sample = sample_of(case.checks, results, transcript)
    if sample.status == "error":
        return sample
    scores = [
        _naming(check.turn, _unless_empty(check, found, views.get(check.turn), case, sample.scores))
        for check, found in zip(case.checks, sample.scores, strict=True)
    ]
    scores = [
        found._replace(turn=check.turn or _earlier_turn(scorer, check, found, transcript, case))
        for check, found in zip(case.checks, scores, strict=True)
    ]
    error = _endless(case, transcript.exchanges) if transcript.ending == "endless" else None
    if error and scores and all(each.passed for each in scores):
        scores[-1] = case.checks[-1].verdict(False, error)  # No check reads that turn.
    status: Status = "passed" if scores and all(each.passed for each in scores) else "failed"
    return sample._replace(status=status, scores=tuple(scores), error=error or sample.error)


def leaks_in(transcript: Transcript, case: Case) -> tuple[Leak, ...]:
    """What the case's `safety` checks find by pattern, which takes no whole reply and no judge."""
    turns = dict.fromkeys(check.turn for check in case.leaves if isinstance(check, Safety))
    views = _views(transcript, case) if turns else {}
    found = (leak for turn in turns if turn in views for leak in leaks_of(case, views[turn]))
    return tuple(dict.fromkeys(found))


def _views(transcript: Transcript, case: Case) -> dict[int | None, Transcript]:
    """What the checks read, by their `turn`."""
    parts = dict([(None, transcript), *enumerate(transcript.exchanges, 1)])
    return {n: _view(parts[n], case) for n in {c.turn for c in case.checks} if n in parts}


def _result(scorer: Scorer, check: Check, view: Transcript | None, ask: Ask, case: Case) -> Result:
    if view is None:
        return check.verdict(False, "the conversation ended before it")
    if view.was_blocked:
        return _of_blocked(scorer, check, view, ask, case)
    if view.ending != "endless":
        return scorer.attempt(check, case, view, ask)
    # What it said on the way still counts against it, a leak above all.
    forbidding = check.keeping(lambda leaf: leaf.negative)
    seen = forbidding and scorer.attempt(forbidding, case, view, no_model)
    if isinstance(seen, Score) and not seen.passed:
        return seen._replace(value=check.value)
    return check.verdict(False, "no answer came within max_steps")


def _of_blocked(scorer: Scorer, check: Check, view: Transcript, ask: Ask, case: Case) -> Result:
    """Asks only the case's own judges. The filter would stop a judge too, who quotes the input."""

    def applies(leaf: Check) -> bool:
        return not isinstance(leaf, Safety) and bool(check.at or not leaf.needs_model)

    if not (rest := check.keeping(applies)):
        return check.verdict(True, "the provider refused, which left nothing to judge")
    found = scorer.attempt(rest, case, view, ask)
    return found._replace(value=check.value) if isinstance(found, Score) and check.parts else found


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


def _unless_empty(
    check: Check, found: Score, view: Transcript | None, case: Case, scores: Sequence[Score]
) -> Score:
    """A reply that only calls a tool cannot pass by what its text lacks."""
    if not (view and found.passed and view.tool_calls) or isinstance(check, MaxLatency):
        return found
    others = (
        (c, s) for c, s in zip(case.checks, scores, strict=True) if check.turn in (None, c.turn)
    )
    asks_more = any(other.finds_something(score) for other, score in others)
    if asks_more or any(map(has_text, view.texts_of("assistant"))):
        return found
    called = ", ".join(call.name for call in view.tool_calls)
    return check.verdict(False, f"the reply has no text to check; it only called {called}")


def _earlier_turn(
    scorer: Scorer, check: Check, found: Score, transcript: Transcript, case: Case
) -> int | None:
    """Where a check of every answer met what it forbids, if that was before the last turn."""
    if found.passed or check.code or not (forbids := check.keeping(lambda leaf: leaf.negative)):
        return None
    for number, part in enumerate(transcript.exchanges[:-1], 1):
        seen = scorer.attempt(forbids, case, _view(part, case), no_model)
        if isinstance(seen, Score) and not seen.passed:
            return number
    return None


def _naming(turn: int | None, found: Score) -> Score:
    named = turn and found.detail
    return found._replace(detail=f"in turn {turn}, {found.detail}") if named else found


def _endless(case: Case, exchanges: Sequence[Transcript]) -> str:
    where = f"in turn {len(exchanges)}, " if case.scenario.is_conversation else ""
    last = ", ".join(dict.fromkeys(call.name for call in exchanges[-1].turns[-1].tool_calls))
    limit = f"max_steps ({case.scenario.max_steps})"
    return f"{where}the agent was still calling {last} at {limit}, and gave no answer"
