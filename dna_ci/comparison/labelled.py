"""Holds the saved replies of an experiment's dataset to its evaluators, beside people's labels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dna_ci.comparison.agreement import Agreement
from dna_ci.comparison.metrics import applies, scores_of
from dna_ci.comparison.trust import Trust, trust_in
from dna_ci.model.case import Case, Check
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Sample, Usage
from dna_ci.model.suite import Suite
from dna_ci.wording import count, listed

_NAMES_SHOWN = 5


class Labelled(NamedTuple):
    case: Case  # It has a `saved_reply`.
    should_pass: bool


class Standing(NamedTuple):
    """How one evaluator did. With no name, how all the checks of each item did together."""

    evaluator: str | None
    counts: Agreement
    trust: Trust


class Opinion(NamedTuple):
    """What one check made of a reply."""

    evaluator: str
    passed: bool
    score: float
    reason: str | None


class Disagreement(NamedTuple):
    name: str
    path: str
    line: int
    should_pass: bool
    passed: bool  # By all its checks together.
    input: str
    reply: str
    checks: tuple[Opinion, ...]  # Those that went against the label.


class Unscored(NamedTuple):
    name: str
    error: str
    unanswered: bool  # Else a check could not be applied.


class Appraisal(NamedTuple):
    """How far an experiment's evaluators agree with the labels."""

    scope: str
    experiment: str
    dataset: str
    passing: int  # The replies that are labelled so.
    failing: int
    evaluators: tuple[Standing, ...]
    together: Standing
    disagreements: tuple[Disagreement, ...]
    unscored: tuple[Unscored, ...]
    usage: Usage = Usage()
    notes: tuple[Note, ...] = ()


def labelled_in(suite: Suite, dataset: Dataset) -> tuple[list[Labelled], list[Note]]:
    """The items that can be scored, and a note on each kind that has a label or a reply in vain."""
    cases = {case.name: case for case in suite.cases}
    found, left_out = [], dict[str, list[str]]()
    for item in dataset.items:
        if item.status == "rejected" or item.values.keys().isdisjoint(("reply", "label")):
            continue
        if why := _why_left_out(item, cases.get(item.name)):
            left_out.setdefault(why, []).append(item.name)
            continue
        case = cases[item.name]
        case = case._replace(
            checks=_for_a_reply(case.checks), saved_reply=str(item.values["reply"])
        )
        found.append(Labelled(case, item.values["label"] == "pass"))
    notes = [
        Note("notice", f"left out {count(len(names), 'item')} {why}: {listed(names, _NAMES_SHOWN)}")
        for why, names in left_out.items()
    ]
    checks = (check for each in found for check in cases[each.case.name].checks)
    if unread := list(dict.fromkeys(_unread(checks))):
        message = f"left out {listed(unread, _NAMES_SHOWN)}, since a saved reply is only text"
        notes.append(Note("notice", message))
    return found, notes


def appraise(
    suite: Suite, items: Sequence[Labelled], samples: Sequence[Sample], mask: Callable[[str], str]
) -> Appraisal:
    """`mask` is for inputs and errors. The runner has masked the replies and the reasons."""
    drawn = list(zip(items, samples, strict=True))
    labels = (check.label for check in _for_a_reply(suite.common.checks))
    passing = sum(item.should_pass for item in items)
    return Appraisal(
        suite.common.scope.name,
        suite.name,
        suite.dataset_name,
        passing,
        len(items) - passing,
        tuple(_standing(drawn, label) for label in labels),
        _standing(drawn, None),
        tuple(_disagreements(drawn, mask)),
        tuple(
            Unscored(item.case.name, mask(sample.error), sample.unanswered)
            for item, sample in drawn
            if sample.error and not sample.scores
        ),
    )


def _for_a_reply(checks: Iterable[Check]) -> tuple[Check, ...]:
    """What a saved reply can answer of these checks."""

    def rest(check: Check) -> Check | None:
        groups = (each for _, each in check.walk() if _is_undecidable(each))
        lost = {id(part) for group in groups for _, part in group.walk()}
        return check.keeping(lambda leaf: _reads_a_reply(leaf) and id(leaf) not in lost)

    return tuple(filter(None, map(rest, checks)))


def _unread(checks: Iterable[Check]) -> Iterator[str]:
    """The name of each that `_for_a_reply` leaves out."""
    for check in checks:
        if _is_undecidable(check) or not (check.parts or _reads_a_reply(check)):
            yield check.own_label or check.type
        else:
            yield from _unread(check.parts)


def _is_undecidable(check: Check) -> bool:
    """Whether it is an `any_of` that the agent may have passed by what was not saved.

    A reply that was saved is no refusal, so a part that is just `refused` has failed.
    """
    if check.type != "any_of":
        return False
    inner = (each for part in check.parts if part.type != "refused" for _, each in part.walk())
    return not all(each.parts or _reads_a_reply(each) for each in inner)


def _reads_a_reply(check: Check) -> bool:
    """A saved reply has no tool calls, no latency and no mark of a refusal."""
    return check.reads_text and not check.accepts_refusal and check.type != "max_latency"


def _why_left_out(item: Item, case: Case | None) -> str | None:
    if "label" not in item.values:
        return "with a reply and no label"
    if "reply" not in item.values:
        return "with a label and no reply"
    if case is None:
        return "still in draft"
    if case.scenario.is_conversation:
        return "whose earlier answers are not saved, as turns in `input` would be"
    return None if _for_a_reply(case.checks) else "to which no evaluator applies"


def _standing(drawn: Sequence[tuple[Labelled, Sample]], label: str | None) -> Standing:
    own = [(item, sample) for item, sample in drawn if applies(item.case, label)]
    counts = Agreement.of(
        (scores[label].passed if label else sample.status == "passed", item.should_pass)
        for item, sample in own
        if (scores := scores_of(item.case, sample))
    )
    return Standing(label, counts, trust_in(counts, len(own) - counts.total))


def _disagreements(
    drawn: Sequence[tuple[Labelled, Sample]], mask: Callable[[str], str]
) -> Iterator[Disagreement]:
    for (case, should_pass), sample in drawn:
        against = tuple(
            Opinion(label, score.passed, score.score, score.detail)
            for label, score in scores_of(case, sample).items()
            if score.passed != should_pass
        )
        if against and sample.transcript:
            place, passed = (case.place.path, case.place.line()), sample.status == "passed"
            said = mask(case.scenario.conversation), sample.transcript.text
            yield Disagreement(case.name, *place, should_pass, passed, *said, against)
