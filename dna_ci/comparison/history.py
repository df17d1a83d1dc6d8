"""What the ledger's entries say about versions and runs. The fields are the stored keys."""

from typing import Literal, NamedTuple

from dna_ci.comparison.report import Gate
from dna_ci.errors import Exit
from dna_ci.model.recorded import Measured
from dna_ci.model.sample import Status, Usage

Bar = Literal["passed", "missed", "undecided", "none", "not-run"]


class Logged(NamedTuple):
    """One line of the audit log."""

    number: int
    time: str
    action: str
    actor: str
    scope: str | None
    agent: str | None
    commit: str | None
    summary: str


class Forced(NamedTuple):
    user: str
    role: str
    reason: str


class BarRun(NamedTuple):
    """An experiment that a version was put through."""

    experiment: str
    defined_by: Literal["trusted", "change"]
    dataset: str
    dataset_hash: str
    items: int
    model: str | None = None  # The one that was tested.
    tenant: str | None = None


class Attempt(NamedTuple):
    """An attempt to publish a version, whether or not it went live."""

    version: str
    bar: Bar
    summary: str
    trials: tuple[BarRun, ...] = ()
    gates: tuple[Gate, ...] = ()
    override: Forced | None = None
    trusted_commit: str | None = None
    rollback: bool = False
    uncommitted: bool = False  # The entry's commit alone does not give this version.
    since: str | None = None  # Set when the version was live already.
    outline: str | None = None  # The id that the version shares with others, if it has its own.
    untested_tenants: tuple[str, ...] = ()  # Those that differ from the agent, and had no run.

    @property
    def exit_code(self) -> Exit:
        if self.override or self.bar in ("passed", "none"):
            return Exit.PASS
        return Exit.UNDECIDED if self.bar == "undecided" else Exit.GATE_BREACH


class Publication(NamedTuple):
    logged: Logged
    attempt: Attempt

    @property
    def since(self) -> str:
        return self.attempt.since or self.logged.time


class AgentState(NamedTuple):
    scope: str
    agent: str
    live: Publication | None
    working: str | None  # The working tree's version; None if it has none that composes.
    earlier: tuple[Publication, ...] = ()  # Newest first.
    refusals: tuple[Publication, ...] = ()  # Of the live version and the working one, likewise.

    @property
    def unpublished(self) -> str | None:
        return None if self.live and self.live.attempt.version == self.working else self.working

    @property
    def refused(self) -> Publication | None:
        """The latest refusal of the version that waits."""
        waiting = self.unpublished
        return next((each for each in self.refusals if each.attempt.version == waiting), None)


class SuiteScore(NamedTuple):
    scope: str
    base_dir: str
    suite: str
    passed: int
    total: int  # Of the cases that gave an answer.
    unanswered: int | None = None  # None in an entry that counts them in `total`, as failures.


class RunRecord(NamedTuple):
    """A run of `check --record`."""

    summary: str
    verdict: str
    scheduled: bool
    suites: tuple[SuiteScore, ...]
    gates: tuple[Gate, ...]
    usage: Usage = Usage()
    option_hashes: tuple[str, ...] = ()  # As in a `KeptRun`.

    def is_whole(self, suite: SuiteScore) -> bool:
        """Whether every case of a suite answered, so that its pass rate is the agent's own."""
        if suite.unanswered is None:
            return self.verdict != "undecided" or suite.passed == suite.total
        return not suite.unanswered


class Gated(NamedTuple):
    """The gates that an entry of any action measured."""

    gates: tuple[Gate, ...] = ()
    enforced_gates: tuple[Gate, ...] = ()  # All that `deploy --enforce-gates` ran, bars included.


class CaseScore(NamedTuple):
    case: str
    status: Status
    passed: int
    total: int
    failed_checks: tuple[tuple[str, str], ...] = ()
    values: Measured = ()  # Of a fixed number of samples. With none, this is a single result.
    leaks: tuple[str, ...] = ()


class SuiteCases(NamedTuple):
    cases: tuple[CaseScore, ...]


class ItemScore(NamedTuple):
    name: str
    status: str
    passed: int
    total: int | None = None  # None is the experiment's `repeat`.
    leaks: tuple[str, ...] = ()


class BarScores(NamedTuple):
    """The part of a publish's scores that later versions are compared with."""

    repeat: int
    items: tuple[ItemScore, ...]


class ItemCheck(NamedTuple):
    evaluator: str
    passed: bool
    score: float
    reason: str | None = None


class ScoredItem(NamedTuple):
    """An item of a publish's scores, as people read it. The last two fields are not stored."""

    name: str
    status: Status
    passed: int
    total: int = 0
    error: str | None = None
    checks: tuple[ItemCheck, ...] = ()
    question: str | None = None
    where: str = ""


class BarItems(NamedTuple):
    items: tuple[ScoredItem, ...]


def lacks_answers(gate: Gate) -> bool:
    """Whether answers were missing. An entry with no count of them says so in its reason."""
    return bool(gate.unanswered) or " could not be run: " in (gate.reason or "")


def whole_value(gate: Gate) -> float | None:
    """A gate's value, unless answers that never came count in it as failures."""
    return None if gate.passed is None or lacks_answers(gate) else gate.value


def bar_of(gates: tuple[Gate, ...]) -> Bar:
    outcomes = {gate.passed for gate in gates}
    if False in outcomes:
        return "missed"
    return "undecided" if None in outcomes else "passed" if outcomes else "none"


def brief_gates(gates: tuple[Gate, ...]) -> tuple[Gate, ...]:
    """Leaves out the lists of items, which every later append would carry."""
    return tuple(gate._replace(failed_items=()) for gate in gates)
