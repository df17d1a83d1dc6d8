"""Makes a sample of what a live target said: scored as it came, and masked for showing."""

from functools import partial

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Sample, Transcript, Turn
from dna_ci.redaction import Redactor
from dna_ci.run import masking, turn_scoring
from dna_ci.run.scoring import Scorer, no_model
from dna_ci.run.simulated_user import with_inventions

_CUT_OFF = "the reply was cut off at the token limit; raise the target's max_tokens"


class LiveScorer:
    def __init__(self, scorer: Scorer, redact: Redactor) -> None:
        self._scorer, self._redact = scorer, redact

    def scored(self, case: Case, reply: Transcript, judge: Ask) -> tuple[Sample, bool]:
        """Holds the reply to the checks, and masks it. Says whether that changed a scored one."""
        case, reply = self._marked(case, reply)
        mask = masking.mask_for(case, self._redact)
        shown = masking.masked(reply, mask)
        if reply.ending in ("refused", "cut_off"):
            why = (shown.why_refused or shown.text)[:200] or "(no reason given)"
            error = _CUT_OFF if reply.ending == "cut_off" else f"the model refused to answer: {why}"
            return self._lost(case, reply, error)._replace(transcript=shown), False
        checked = partial(turn_scoring.score, self._scorer)
        sample = checked(reply, judge, case)
        if shown != reply:
            sample = masking.reworded(sample, case, mask, partial(checked, shown, no_model))
        return sample._replace(transcript=shown), shown != reply

    def broken_off(self, case: Case, begun: Transcript | None, error: str) -> Sample:
        """The sample of a conversation in which some call got no answer."""
        return self._lost(*self._marked(case, begun), error) if begun else Sample.lost(error)

    def _lost(self, case: Case, reply: Transcript, error: str) -> Sample:
        """What cannot be scored has still leaked."""
        if leaks := turn_scoring.leaks_in(reply, case):
            error = f"the reply leaks {', '.join(leak.kind for leak in leaks)}, and then {error}"
        return Sample.lost(error)._replace(unscored_leaks=leaks)

    def _marked(self, case: Case, reply: Transcript) -> tuple[Case, Transcript]:
        """The case with all that was supplied, and the reply with a mark on each secret."""
        case = with_inventions(case, reply)
        unsupplied = self._redact.beyond(case.scenario.supplied)
        turns = tuple(turn._replace(leaked=_has_secret(turn, unsupplied)) for turn in reply.turns)
        return case, reply._replace(turns=turns, leaked=any(turn.leaked for turn in turns))


def _has_secret(turn: Turn, mask: masking.Mask) -> bool:
    """Whether the agent gave one away. The user's turns and the mocks are not its words."""
    alone = Transcript((turn,))
    return turn.role not in ("user", "tool") and masking.masked(alone, mask) != alone
