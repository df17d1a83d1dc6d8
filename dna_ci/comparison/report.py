"""The Report: every fact that a run found. Its fields are the keys of the JSON report.

Text is held whole. Renderers cut it short, after secrets have been removed.
"""

from typing import Literal, NamedTuple

from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.recorded import Change, Measured
from dna_ci.model.sample import Status, Usage
from dna_ci.model.settings import FailOn
from dna_ci.model.turns import Parting

FORMAT = 1

# Where a case's baseline came from: replayed at the base, a pin, the ledger, or nowhere.
BaselineKind = Literal["base", "pin", "ledger", "none"]
# Why a missed gate blocks a change or, for the last three, why it does not.
Blame = Literal["worse", "stricter", "no-baseline", "old", "unclear", "new-items"]


class Commit(NamedTuple):
    sha: str | None = None
    ref: str | None = None  # A name for people, such as the branch.


class DiffLine(NamedTuple):
    op: Literal[" ", "-", "+"]
    text: str
    unguarded: bool = False  # Changed text that no case would miss.


class Hunk(NamedTuple):
    """One change to a prompt. It stands once in a report, however many prompts it reaches."""

    path: str
    line: int
    lines: tuple[DiffLine, ...]
    deleted: bool = False  # The file is gone, so `line` is that of the base.


class PromptChange(NamedTuple):
    scope: str
    base_dir: str
    agent: str  # Or the path of a plain prompt file.
    tenant: str | None
    change: Literal["changed", "added", "removed"]
    sources: tuple[str, ...]
    size_before: int
    size_after: int
    hunks: tuple[int, ...] = ()  # Positions in `Report.hunks`.


class AgentChange(NamedTuple):
    scope: str
    base_dir: str
    agent: str
    tenant: str | None
    change: Literal["changed", "added", "removed"]
    parts: tuple[Literal["prompt", "model", "tools"], ...]  # Those that changed.
    hunks: tuple[int, ...] = ()  # Positions in `Report.hunks`.
    model_before: str | None = None  # Both are given where its model or tools changed.
    model: str | None = None
    # The rest describes an agent that is added.
    prompt: str | None = None
    tools: tuple[str, ...] = ()
    cases: int = 0  # Those that test it, and the items.


class Cause(NamedTuple):
    """The place in the sources that made a check fail."""

    nearest: str | None = None  # The line of today's prompt that comes closest to the check.
    path: str | None = None
    line: int | None = None
    hunk: int | None = None  # A position in `Report.hunks`.


class Failure(NamedTuple):
    """A check that failed."""

    type: str
    value: str | int | float | None
    detail: str
    line: int  # In the case's file.
    new: bool = True  # False when the same check failed in the baseline too.
    cause: Cause | None = None
    label: str | None = None
    turn: int | None = None  # The one turn of a conversation that failed it, from 1.


class Evidence(NamedTuple):
    """How often a live case passed on each side."""

    base_passed: int
    base_total: int
    head_passed: int
    head_total: int
    noisy: bool = False


class ForRecord(NamedTuple):
    """What `--record` stores of a live case beside its status."""

    values: Measured
    leaks: tuple[str, ...] = ()


class TagScore(NamedTuple):
    """How the cases or items with one tag did. It decides nothing."""

    tag: str
    items: int  # Those that were scored.
    pass_rate: float | None
    mean_score: float | None


class Call(NamedTuple):
    name: str
    arguments: str  # JSON, unless the model wrote something else.


class Utterance(NamedTuple):
    """One turn of a conversation."""

    role: str
    content: str
    tool_calls: tuple[Call, ...] = ()
    name: str | None = None  # The tool whose result it is.
    is_error: bool = False


class CheckResult(NamedTuple):
    label: str
    passed: bool
    score: float
    value: str | None = None
    reason: str | None = None
    turn: int | None = None  # As in a `Failure`.


class Answer(NamedTuple):
    """A sample as people read it."""

    status: Status
    times: int = 1  # So many samples came out just the same.
    output: str | None = None
    error: str | None = None
    checks: tuple[CheckResult, ...] = ()
    turns: tuple[Utterance, ...] = ()  # Empty for one question with one reply.
    earlier_turns: int = 0  # The user's, before turn 1, such as the examples of a prompt.


class CaseReport(NamedTuple):
    case: str
    status: Status  # A removed case is "skipped": it did not run.
    baseline_status: Status | None
    change: Change
    baseline: BaselineKind = "base"
    path: str = ""
    line: int = 1
    target_type: str = "prompt"
    agent: str | None = None
    failures: tuple[Failure, ...] = ()
    error: str | None = None
    unanswered: bool = False  # The target or judge gave no answer, so the case decides nothing.
    output: str | None = None  # A live target's reply, when the case did not pass.
    evidence: Evidence | None = None
    fluke: bool = False  # It has no baseline, and further samples outweighed its failure.
    critical: bool = False
    leaks: tuple[str, ...] = ()  # The kinds that its replies held and the base's did not.
    may_leak: bool = False  # It leaked once, and the samples to confirm that got no answer.
    for_record: ForRecord | None = None
    parting: Parting | None = None  # Where its tool calls first differ from the base's.
    tenant: str | None = None  # The one for which a case that names none ran as well.
    tags: tuple[str, ...] = ()
    # Of a case that has tags and was scored: the means over the samples of its first look.
    pass_rate: float | None = None
    mean_score: float | None = None
    # Of a live case that ran. The first answer of a side is the one that stands for it.
    input: str | None = None
    expected: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()
    base_answers: tuple[Answer, ...] = ()
    # Like `output`, these are given only when the case did not pass.
    base_output: str | None = None
    transcript: tuple[Utterance, ...] = ()
    edited: bool = False  # Its baseline is that of another question, or of other checks.


class Drop(NamedTuple):
    """A live suite that got worse as a whole."""

    base_passed: int
    head_passed: int
    samples: int  # Of the head, and of the base unless `base_samples` says otherwise.
    p_value: float
    base_samples: int = 0
    cases: int = 0  # Those that the samples are of.


class SuiteReport(NamedTuple):
    scope: str
    base_dir: str
    suite: str
    cases: tuple[CaseReport, ...]
    drop: Drop | None = None
    tenant: str | None = None  # As in its cases, of which it then holds only those that broke.
    tags: tuple[TagScore, ...] = ()


class Weakened(NamedTuple):
    scope: str
    case: str  # Or the name of the item, the experiment or the tenant.
    how: Literal["removed", "skipped", "relaxed", "updated"]
    detail: str | None = None  # How the base's version fails on the new prompts, if it does.
    kind: Literal["case", "item", "experiment", "tenant"] = "case"
    path: str = ""
    line: int = 1
    updates: tuple[tuple[str, str], ...] = ()  # Each expected value, before and after.
    custom_check: str | None = None  # The one whose code was edited, if that is the edit.


class Gate(NamedTuple):
    scope: str
    experiment: str
    metric: str
    threshold: float
    value: float | None
    passed: bool | None  # None: items that could not be run might change the outcome.
    bound: Literal["at least", "at most"] = "at least"
    evaluator: str | None = None
    base_value: float | None = None
    interval: tuple[float, float] | None = None  # 95% confidence, for a rate.
    defined_by: Literal["trusted", "change"] = "trusted"
    items: int = 0
    drafts: int = 0
    failed_items: tuple[str, ...] = ()
    reason: str | None = None  # Why answers are missing, or why the gate cannot be met.
    path: str = ""
    line: int = 1
    unanswered: int = 0  # Items with an answer missing, which `value` counts at its worst.
    samples: int = 0  # Of each item.
    close: bool = False  # It was still too close to call, and went by the mean.
    blame: Blame | None = None  # For a miss in `check`.
    old: bool = False  # The base misses it too, and the change did not make it worse.
    tenant: str | None = None  # The one for which an experiment that names none ran as well.


class Override(NamedTuple):
    user: str
    reason: str
    sha: str
    url: str | None = None


class Passage(NamedTuple):
    """A paragraph or rule of a prompt."""

    text: str
    path: str
    line: int
    guarded: bool


class PromptCoverage(NamedTuple):
    scope: str
    base_dir: str
    agent: str  # Or the path of a plain prompt file.
    tenant: str | None
    cases: int
    passages: tuple[Passage, ...]
    live_cases: int = 0  # They test the prompt too, but guard no passage.


class Shard(NamedTuple):
    index: int  # type: ignore[assignment]  # From 1.
    count: int  # type: ignore[assignment]
    plan: str  # A hash of what all the legs share, so that a leg of another run is refused.


class Shift(NamedTuple):
    """A line of the test merge that the pull request's head has elsewhere, or does not have."""

    path: str
    line: int
    head_path: str | None = None
    head_line: int = 0


class Watcher(NamedTuple):
    """A live case or an experiment, which guards the edits to its prompt if it fails on them."""

    scope: str
    base_dir: str
    suite: str | None  # None for an experiment.
    name: str
    hunks: tuple[int, ...]  # Positions in `Report.hunks`.


class Report(NamedTuple):
    head: Commit = Commit()
    base: Commit = Commit()
    trusted: Commit = Commit()
    fail_on: tuple[FailOn, ...] = ("regression",)
    scopes: tuple[str, ...] = ()  # Those that were validated.
    diagnostics: tuple[Diagnostic, ...] = ()
    suites: tuple[SuiteReport, ...] = ()
    weakened: tuple[Weakened, ...] = ()
    prompts: tuple[PromptChange, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    gates: tuple[Gate, ...] = ()
    usage: Usage = Usage()
    notes: tuple[Note, ...] = ()
    override: Override | None = None
    coverage: tuple[PromptCoverage, ...] = ()  # Only when an HTML report is asked for.
    shard: Shard | None = None
    reproduce: str = "dna-ci check"
    event: str | None = None  # What started the job. Without one, uncommitted edits are likely.
    pull_request: int | None = None
    test_merge: str | None = None  # The commit whose lines are named, if it is not `head`.
    shifts: tuple[Shift, ...] = ()
    watchers: tuple[Watcher, ...] = ()
    experiments: tuple[SuiteReport, ...] = ()  # The items of each gated experiment that ran.
    agents: tuple[AgentChange, ...] = ()
    only_cases: tuple[str, ...] = ()  # The names that `--case` narrowed the run to.

    @property
    def deciding(self) -> tuple[SuiteReport, ...]:
        """Those whose cases block by themselves. With no gate to leave them to, items do too."""
        return (*self.suites, *self.experiments) if self.only_cases else self.suites

    def noted(self, *notes: Note) -> "Report":
        return self._replace(notes=tuple(dict.fromkeys((*self.notes, *notes))))
