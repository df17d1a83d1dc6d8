"""The one run loop: every sample of every case, in every command, is drawn here."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple, Protocol

from dna_ci.model.case import OFFLINE_TARGETS, Case, Scenario, TargetSpec
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Question, Sample, Transcript, Usage
from dna_ci.model.settings import LiveOptions
from dna_ci.run.scoring import Scorer, no_model, told
from dna_ci.run.targets import built_in
from dna_ci.tables import load
from dna_ci.wording import listed

Draw = tuple[Case, int]  # A case, and the number of its sample.
Slot = tuple[Hashable, int, bool]  # A live sample: its case's key, its number, and if it is fresh.
# These are asked of every case several times, and a generator would take thrice as long.
_NEEDS_MODEL, _PARTS, _CODE = map(attrgetter, ("needs_model", "parts", "code"))


class Forecast(NamedTuple):
    """The samples that will probably be asked for, in the order in which to start them."""

    urgent: Mapping[Slot, Case]  # More may follow from these, so they go before all others.
    spare: Mapping[Slot, Case]  # These are for workers that would be idle.
    most: int  # The samples still to come, on the dearest course that was foreseen.


Foresight = Callable[[Iterable[tuple[Slot, Sample]]], Forecast]  # Takes the new samples.


class Caller(Protocol):
    """What draws the samples that take calls. It is slow to import, so it is opened on demand."""

    @property
    def usage(self) -> Usage: ...

    @property
    def out_of_budget(self) -> bool: ...

    @property
    def needed(self) -> tuple[int, float]:
        """The calls and dollars spent, less those on samples drawn ahead and not yet asked for."""

    @property
    def early_leaks(self) -> Mapping[Hashable, Sample]:
        """By a case's key, a sample that was drawn ahead and leaked."""

    def draw(self, draws: Mapping[Slot, Case], growth: float) -> list[Sample]: ...

    def looking_ahead(self, foresight: Foresight) -> AbstractContextManager[None]: ...

    def ask(self, question: Question) -> Transcript: ...

    def held_back(self) -> list[Note]: ...

    def require_two_sides(self, sides: Iterable[tuple[Case, Case]]) -> None: ...

    def mask_for(self, case: Case) -> Callable[[str], str]: ...


class Runner:
    def __init__(
        self,
        options: LiveOptions,
        scorer: Scorer,
        open_caller: Callable[[Scorer, set[Note]], Caller],
        objects: Sequence[str] = (),
    ) -> None:
        self.options = options
        self.apps = frozenset([*objects, *(text.partition("=")[0] for text in options.targets)])
        self.untouched: frozenset[str] = frozenset()  # The apps whose files are the base's.
        self.scorer = scorer
        self._open_caller = open_caller
        self._caller: Caller | None = None
        self._notes: set[Note] = set()
        self._samples: dict[Hashable, Sample] = {}
        # By `Case.setup` and scenario. A setup that is not plain has None.
        self._plain: dict[Hashable, dict[Scenario, Sample] | None] = {}
        self._leaky: dict[Hashable, list[Sample]] = {}
        self._base_apps = options.base_apps
        self._urls = {each for each in options.url_apps if each[0] not in objects}
        self._cut_short: dict[str, dict[str, None]] = {}  # The names of cases, by the tool.
        self._silent: dict[Hashable, Note | None] = {}  # None once the base's app has answered.

    def sample(
        self, draws: Sequence[Draw], fresh: bool = False, growth: float = 1.0
    ) -> list[Sample]:
        """Gives each sample, and draws it only once. `fresh` bypasses the cache of replies.

        `growth` tells a dry run how many calls are likely for each that it must make.
        """
        found: list[Sample | Hashable] = []
        waiting: dict[Slot, Case] = {}
        coded: dict[Hashable, Case] = {}  # The offline cases that have a custom check.
        for case, number in draws:
            if sample := self._if_plain(case):
                found.append(sample)
                continue
            live = self.is_live(case)
            slot = self.key(case), number, fresh
            if (sample := self._samples.get(key := slot if live else slot[0])) is None:
                code = case.code if case.runs and not (live and self.options.offline) else ()
                if code and (fault := self.scorer.code_fault(code)):
                    lost = Sample.lost(fault.message)._replace(code_fault=told(fault))
                    self._samples[key] = lost
                elif live:
                    waiting[slot] = case
                elif code:
                    coded[key] = case
                else:
                    self._keep(key, case, sample := self._without_calls(case))
            found.append(sample or key)  # A key is slow to hash, so it is looked up only once.
        if coded or waiting:
            self._draw(coded, waiting, growth)
        return [each if isinstance(each, Sample) else self._samples[each] for each in found]

    @property
    def saw_leaks(self) -> bool:
        return bool(self._leaky)

    def leaky(self, case: Case) -> Sequence[Sample]:
        """The samples of a case that leaked, whatever they were drawn for."""
        return self._leaky.get(self.key(case), ())

    @property
    def early_leaks(self) -> Mapping[Hashable, Sample]:
        return self._caller.early_leaks if self._caller else {}

    def reply_of(self, case: Case) -> Hashable:
        """Equal for cases that share each reply, and so do not fail apart from each other."""
        is_shared = self.can_replay(case.target) and self.makes_calls(case.target)
        return case.request if is_shared else (case.name, self.key(case))

    def fits(self, draws: Iterable[Draw], fresh: bool, share: float = 1.0) -> bool:
        """Whether the samples not yet drawn would fit this share of what is left of the budget."""
        live = {(self.key(case), n, fresh): case for case, n in draws if self.is_live(case)}
        calls = sum(case.least_calls for key, case in live.items() if key not in self._samples)
        options, (made, spent) = self.options, self._caller.needed if self._caller else (0, 0.0)
        cost = spent * (1 + calls / max(made, 1))
        is_cheap = options.max_cost is None or cost <= options.max_cost
        return not calls or (is_cheap and calls <= share * (options.max_calls - made))

    def once(self, case: Case, fresh: bool = False) -> Sample:
        return self._if_plain(case) or self.sample([(case, 0)], fresh)[0]

    def key(self, case: Case) -> Hashable:
        """Equal for two cases of which only one need run. An app may read any key of its case."""
        if case.state == "runs" and self.can_replay(case.target):
            return scoring_key(case)
        return scoring_key(case), case.scope.name, case.name, case.target, case.written

    def is_live(self, case: Case) -> bool:
        """Whether running a case takes a model or the team's own code."""
        if case.state != "runs":
            return False
        if case.saved_reply is not None:
            return True  # It is unwrapped and masked, as any reply of an agent.
        return self.makes_calls(case.target) or any(map(_NEEDS_MODEL, case.checks))

    def makes_calls(self, target: TargetSpec) -> bool:
        known = built_in(target.type)
        return known is None or known.live or target.type in self.apps

    def may_draw_ahead(self, case: Case) -> bool:
        """A spare call may be left midway. A server bears that, and code that runs here may not."""
        is_url = (case.target.type, case.subject.on_base_app) in self._urls
        return self.is_live(case) and (is_url or self.can_replay(case.target)) and not case.code

    def is_same(self, before: Case, case: Case) -> bool:
        """Whether a case is at the head all that it was at the base. An app's files count too."""
        if case.target.type not in self.untouched or case.subject.error:
            return before.key == case.key and self.can_replay(case.target)
        here = before._replace(subject=before.subject._replace(on_base_app=False))
        return self.key(here) == self.key(case) and before.agent_model == case.agent_model

    def reaches_base(self, target: TargetSpec) -> bool:
        """Whether it can be run as the base has it."""
        return self.can_replay(target) or target.type in self._base_apps

    def can_replay(self, target: TargetSpec) -> bool:
        """Whether it reads nothing but its case, so that it can be run on any commit's prompt."""
        known = built_in(target.type)
        return known is not None and known.replayable and target.type not in self.apps

    def knows(self, target: TargetSpec) -> bool:
        return target.type in self.apps or built_in(target.type) is not None

    @property
    def caller(self) -> Caller:
        self._caller = self._caller or self._open_caller(self.scorer, self._notes)
        return self._caller

    @property
    def usage(self) -> Usage:
        """What this run spent. A cached reply adds to `cached` alone."""
        return self._caller.usage if self._caller else Usage()

    @property
    def notes(self) -> list[Note]:
        """What a reader should be told about the calls. Threads add these in no fixed order."""
        held_back = self._caller.held_back() if self._caller else []
        silent = [*filter(None, self._silent.values())][:1]
        cut_short = starmap(_cut_short_note, self._cut_short.items())
        return [*held_back, *silent, *cut_short, *sorted(self._notes, key=str)]

    def note(self, note: Note) -> None:
        self._notes.add(note)

    def note_cut_short(self, sampled: Iterable[tuple[Case, Sequence[Sample]]]) -> None:
        """Takes the change's own cases, since their old forms may lack a mock that it adds."""
        for case, samples in sampled if self._caller else ():
            for tool in load(__package__, "cut_short.stopping_tools")(case, samples):
                self._cut_short.setdefault(self.caller.mask_for(case)(tool), {})[case.name] = None

    def excuse(self, lost: Sample) -> None:
        """Takes back the remedy for an error, which is that of a target that a change replaces."""
        self._notes -= {note for note in self._notes.copy() if note.message == lost.error}

    def _if_plain(self, case: Case) -> Sample | None:
        """The sample of a case that needs nothing but its prompt, or None for any other.

        Such cases share their `setup`, since a key for each would take more memory than the case.
        """
        try:
            known = self._plain[setup := case.setup]
        except KeyError:
            is_offline = case.runs and self.can_replay(case.target) and not self.is_live(case)
            is_plain = is_offline and not _reads_names(case)
            known = self._plain[setup] = {} if is_plain else None
        if known is None:
            return None
        if not (sample := known.get(case.scenario)):
            self._heed(case, sample := known.setdefault(case.scenario, self._without_calls(case)))
        return sample

    def _keep(self, key: Hashable, case: Case, sample: Sample) -> None:
        self._samples[key] = sample
        self._heed(case, sample)

    def _heed(self, case: Case, sample: Sample) -> None:
        if case.subject.on_base_app:
            self._hear_base(case, sample)
        if sample.status != "passed" and sample.leaks:
            self._leaky.setdefault(self.key(case), []).append(sample)

    def _hear_base(self, case: Case, sample: Sample) -> None:
        """A base that never answers a case leaves a run undecided, whatever the change did."""
        asked = case.scope.name, case.name, case.target
        if sample.transcript or not sample.unanswered:
            self._silent[asked] = None
        else:
            message = f"the base's app gave no answer to {case.name}: {sample.error}"
            hint = f"check --base-target for {case.target.type!r}"
            self._silent.setdefault(asked, Note("undecided", message, hint))

    def _draw(self, coded: dict[Hashable, Case], live: dict[Slot, Case], growth: float) -> None:
        """Draws the samples that are worth threads."""
        runs_code = coded or any(case.code for case in live.values())
        with self.scorer.code.quiet() if runs_code else nullcontext():
            drawn = self.scorer.code.each(self._without_calls, [*coded.values()]) if coded else []
            drawn += self.caller.draw(live, growth) if live else []
        for (key, case), sample in zip((*coded.items(), *live.items()), drawn, strict=True):
            self._keep(key, case, sample)

    def _without_calls(self, case: Case) -> Sample:
        if stopped := not_run(case):
            return stopped
        target = built_in(case.target.type)
        assert target
        return self.scorer.score(case, target.run(case, no_model), remember=True)


def _cut_short_note(tool: str, cases: Iterable[str]) -> Note:
    message = (
        f"{listed([*cases], 5)} passed, but a turn ended at a call to {tool}, which has no mock"
    )
    hint = f"add a mock for {tool}, so that the negative checks see what follows"
    return Note("notice", message, f"{hint}, or expect the call with `tool_called`")


def scoring_key(case: Case) -> Hashable:
    """`Case.key`, and the names that reach a sample though they affect no case.

    A group's reason holds the labels of its parts, and a custom check is told its case's name.
    """
    if not _reads_names(case):
        return case.key
    special = [check for check in case.checks if check.parts or check.code]
    labels = tuple(each.own_label for check in special for at, each in check.walk() if at)
    return case.key, labels, case.name if case.code else None


def _reads_names(case: Case) -> bool:
    return any(map(_PARTS, case.checks)) or any(map(_CODE, case.checks))


def not_run(case: Case) -> Sample | None:
    """The sample of a case that is skipped, did not load, or has no prompt to test."""
    if case.state in ("skipped", "removed"):
        return Sample("skipped")
    if case.state != "runs":
        return Sample("error", error=case.scope.not_loaded(case))
    if case.subject.fault == "unavailable":
        return Sample.lost(str(case.subject.error))
    if case.scenario.is_conversation and (kind := case.target.type) in OFFLINE_TARGETS:
        return Sample("error", error=f"a target of type {kind} cannot hold a conversation")
    return Sample("error", error=case.scope.not_loaded(case)) if case.subject.error else None
