"""A run of an experiment as it is kept: its summary, a row for each item, and each item whole."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from dna_ci.comparison import metrics
from dna_ci.comparison.answers import Mask, Told, told
from dna_ci.comparison.basis import Basis, Hashes
from dna_ci.comparison.metrics import Sampled
from dna_ci.comparison.report import Gate
from dna_ci.model.case import OFFLINE_TARGETS, Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Ending, Leak, Sample, Score, Status, Transcript, Usage
from dna_ci.model.suite import Suite

RECORDED = "ledger-"  # What the id of a run in the ledger starts with.
UNDER_WAY = "it is still running, or its process was killed"
Origin = Literal["experiment run", "eval gate", "check --record"]


class Rated(NamedTuple):
    """How all items did, those of one evaluator, or those with one tag."""

    name: str
    items: int
    pass_rate: float | None
    interval: tuple[float, float] | None = None
    mean_score: float | None = None


class KeptRun(NamedTuple):
    id: str
    time: str  # When it began, in UTC.
    origin: Origin
    model: str
    commit: str | None = None
    # A run says this from its start, so that one which is killed is not taken for whole.
    unfinished: str | None = UNDER_WAY
    basis: Basis | None = None
    dataset: str | None = None  # None where the items are a suite's own cases.
    left_out: int = 0  # The approved items that `--case` left out.
    repeat: int = 1
    passed: int = 0  # These three count items.
    failed: int = 0
    errors: int = 0
    first_error: str | None = None  # Why the first of the `errors` was not scored.
    overall: Rated = Rated("all", 0, None)
    evaluators: tuple[Rated, ...] = ()
    tags: tuple[Rated, ...] = ()
    p95_latency: float | None = None
    cost: float | None = None  # Of the answers, without the judges.
    gates: tuple[Gate, ...] = ()  # As they were defined then.
    # For `eval gate`, the `guards_of` each definition that it ran, and whose definition that was.
    guards: tuple[tuple[str, Literal["trusted", "change"]], ...] = ()
    base: str | None = None  # The commit that `regressions` was counted against.
    # For a run of the team's own code, the hash of each file that `commit` does not vouch for.
    code: tuple[tuple[str, str], ...] | None = None
    option_hashes: tuple[str, ...] = ()  # One for each option such as `--target app=URL`.
    usage: Usage = Usage()
    notes: tuple[Note, ...] = ()
    has_items: bool = True  # False where only its totals are kept.

    @property
    def is_recorded(self) -> bool:
        return self.origin == "check --record"

    @property
    def may_be_running(self) -> bool:
        return self.unfinished == UNDER_WAY

    @property
    def is_comparable(self) -> bool:
        return self.has_items and not self.unfinished

    @property
    def items(self) -> int:
        return self.passed + self.failed + self.errors


class Graded(NamedTuple):
    """What a gate reads of a sample."""

    status: Status
    scores: tuple[tuple[bool, float], ...] = ()
    ending: Ending | None = "complete"  # None where there was no reply.
    latency: float = 0.0
    cost: float | None = None
    leaks: tuple[Leak, ...] = ()
    error: str | None = None
    unanswered: bool = False
    code_fault: str | None = None

    @property
    def sample(self) -> Sample:
        reply = self.ending and Transcript.of("")._replace(ending=self.ending, latency=self.latency)
        scores = tuple(Score("", passed, score) for passed, score in self.scores)
        faults = self.error, self.unanswered, self.cost, self.code_fault, self.leaks
        return Sample(self.status, scores, reply or None, *faults)


class KeptItem(NamedTuple):
    name: str
    told: Told
    marks: tuple[Graded, ...]
    key: str = ""  # The hash of all that decides its scores, apart from its checks.
    checks: tuple[str, ...] = ()  # The hash of each, in the order of a mark's scores.


class ItemRow(NamedTuple):
    """What lists, filters and comparisons need of an item."""

    name: str
    status: str
    passed: int  # These two count samples.
    total: int
    score: float | None
    tags: Sequence[str] = ()


class Results(NamedTuple):
    """A run's items. `merged` are those that only the default branch's definition has."""

    rows: Sequence[ItemRow]
    items: Sequence[KeptItem]
    merged: Sequence[KeptItem] = ()


def summed_up(run: KeptRun, suite: Suite, items: Sequence[Sampled]) -> KeptRun:
    tagged = defaultdict[str, list[Sampled]](list)
    for item in items:
        for tag in item.case.tags:
            tagged[tag].append(item)
    statuses = Counter(map(metrics.status, items))
    unscored = (s for item in items if metrics.status(item) == "error" for s in item.samples)
    is_live = suite.target.type not in OFFLINE_TARGETS
    return run._replace(
        first_error=next((sample.error for sample in unscored if sample.error), None),
        unfinished=None,
        repeat=suite.repeat,
        passed=statuses["passed"],
        failed=statuses["failed"],
        errors=statuses["error"],
        overall=rated("all", items),
        evaluators=tuple(rated(label, items, label) for label in suite.labels),
        tags=tuple(rated(tag, tagged[tag]) for tag in sorted(tagged)),
        p95_latency=metrics.measure(items, "p95_latency").value if is_live else None,
        cost=metrics.measure(items, "cost", None, suite.repeat).value if is_live else None,
    )


def totalled(run: KeptRun, items: Sequence[Sampled]) -> KeptRun:
    """The little that is kept of a run in which each item has one sample, and none was lost."""
    statuses = Counter(item.samples[0].status for item in items)
    passed, failed, size = statuses["passed"], statuses["failed"], len(items)
    rate = metrics.Measure(metrics.Range(passed / size, passed / size), passed / size, size)
    return run._replace(
        unfinished=None,
        passed=passed,
        failed=failed,
        errors=size - passed - failed,
        overall=Rated("all", size, rate.value, rate.interval),
        has_items=False,
    )


def rated(name: str, items: Sequence[Sampled], label: str | None = None) -> Rated:
    rate, mean = (metrics.measure(items, metric, label) for metric in ("pass_rate", "mean_score"))
    return Rated(name, rate.items, rate.value, rate.interval, mean.value)


def row_of(item: Sampled) -> ItemRow:
    passed = sum(sample.status == "passed" for sample in item.samples)
    score = metrics.mean_of(*item, "mean_score")
    case = item.case
    return ItemRow(case.name, metrics.status(item), passed, len(item.samples), score, case.tags)


def kept_items(items: Sequence[Sampled], mask_for: Callable[[Case], Mask]) -> Iterator[KeptItem]:
    hashes, remembering = (
        Hashes(),
        lru_cache(1)(cache),
    )  # Most items share one mask, and many texts.
    for case, samples in items:
        is_prompt = case.target.type in OFFLINE_TARGETS  # Each reply would be the whole prompt.
        shown = [each._replace(transcript=None) for each in samples] if is_prompt else samples
        yield KeptItem(
            case.name,
            told(case, shown, remembering(mask_for(case))),
            tuple(map(_mark, samples)),
            hashes.reply(case),
            hashes.checks(case),
        )


def words_of(item: KeptItem) -> str:
    """What a search looks in."""
    asked, expected, answers = item.told
    texts = [item.name, asked, *expected]
    for answer in answers:
        texts += (answer.output, answer.error, *(turn.content for turn in answer.turns))
        texts += (" ".join(call) for turn in answer.turns for call in turn.tool_calls)
        texts += (check.reason for check in answer.checks if not check.passed)
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _mark(sample: Sample) -> Graded:
    reply, scores = sample.transcript, tuple((s.passed, s.score) for s in sample.scores)
    ending, latency = (reply.ending, reply.latency) if reply else (None, 0.0)
    faults = sample.error, sample.unanswered, sample.code_fault
    return Graded(sample.status, scores, ending, latency, sample.cost, sample.leaks, *faults)
