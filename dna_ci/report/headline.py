"""The first line of every report: the verdict, its cause, and what must not go unnoticed."""

from collections.abc import Iterable, Iterator, Sequence

from dna_ci.comparison.exit_code import Finding, blocks, is_excused, new_diagnostics
from dna_ci.comparison.report import Gate, Report
from dna_ci.errors import Exit
from dna_ci.report.plain import inert
from dna_ci.report.sentences import gate_name, unanswered_items
from dna_ci.report.tally import Tally, is_live
from dna_ci.report.text import Styled, Text, clip, join, name, names, plain, prose
from dna_ci.wording import count

# A clause of the first line, and the exit code that its fact calls for.
Clause = tuple[Exit, Text]

_NAMED = 3
_OPENING = {
    Exit.REGRESSION: "blocked by ",
    Exit.GATE_BREACH: "blocked by ",
    Exit.INVALID: "invalid: ",
    Exit.UNDECIDED: "undecided: ",
}


def headline(report: Report) -> str:
    return inert(plain(first_line(Tally(report))))


def has_news(report: Report) -> bool:
    """Whether there is more to say than that all is as it was."""
    return is_news(Tally(report))


def is_news(tally: Tally) -> bool:
    report = tally.report
    return bool(
        tally.code != Exit.PASS
        or any(_facts(tally))
        or report.prompts
        or report.agents
        or tally.gates
        or tally.improved
        or any(note.level == "notice" for note in report.notes)
    )


def tone(tally: Tally) -> str:
    """One of "good", "warn" and "bad": the colour or icon beside the first line."""
    if tally.code == Exit.PASS:
        is_part = tally.held_back or tally.report.only_cases
        return "warn" if any(_facts(tally)) or is_part or not tally.has_pass else "good"
    return "warn" if overridden(tally) or tally.code == Exit.UNDECIDED else "bad"


def overridden(tally: Tally) -> bool:
    return bool(tally.report.override) and tally.code not in (Exit.PASS, Exit.INVALID)


def first_line(tally: Tally) -> Text:
    report, facts = tally.report, list(_facts(tally))
    causes = join(" and ", (text for code, text in facts if code == tally.code != Exit.PASS))
    others = [text for code, text in facts if code != tally.code or code == Exit.PASS]
    if tally.code == Exit.PASS:
        opening: Text = ("passed", *_checked(tally)) if tally.has_pass else _no_pass(tally)
        others += _good_news(tally)
    else:
        opening = (_OPENING[tally.code], *causes)
    if report.override and overridden(tally):
        by = name(report.override.user)
        opening = ("passed on an override by ", by, "; without it, ", *opening)
    shard = f" (shard {report.shard.index} of {report.shard.count})" if report.shard else ""
    only = (" (only ", *_listed(report.only_cases), ")") if report.only_cases else ()
    return (f"DNA{shard}", *only, ": ", *join("; ", [opening, *others, *_gaps(tally)]))


def _facts(tally: Tally) -> Iterator[Clause]:
    yield from _document_facts(tally.report)
    yield from _gate_facts(tally.report._replace(gates=tuple(tally.gates)), tally.code)
    yield from _leaks_and_items(tally)
    yield from _case_facts(tally)
    yield from _weakened_facts(tally.report)


def _blocking(when: bool) -> Exit:
    return Exit.REGRESSION if when else Exit.PASS


def _document_facts(report: Report) -> Iterator[Clause]:
    if errors := new_diagnostics(report, "error"):
        yield Exit.INVALID, (count(len(errors), "new error"), " in the documents")
    for level, code in (("invalid", Exit.INVALID), ("undecided", Exit.UNDECIDED)):
        if said := [note.message for note in report.notes if note.level == level]:
            more = f" (and {len(said) - 1:,} more)" if said[1:] else ""
            yield code, (_briefly(said[0]), more)
    if warnings := new_diagnostics(report, "warning"):
        yield _blocking("warning" in report.fail_on), (count(len(warnings), "new warning"),)


def _gate_facts(report: Report, verdict: Exit) -> Iterator[Clause]:
    def fact(code: Exit, gates: Iterable[Gate], noun: str, more: str = "") -> Iterator[Clause]:
        # Both definitions of an edited gate are run, but it is still one gate.
        if found := {(gate_name(g), g.metric, g.evaluator): gate_name(g) for g in gates}:
            yield code, (count(len(found), noun), more, *_named(list(found.values())))

    def blamed(blame: str) -> list[Gate]:
        return [gate for gate in report.gates if gate.blame == blame]

    missed = (gate for gate in report.gates if gate.passed is False and not is_excused(gate))
    yield from fact(Exit.GATE_BREACH, missed, "missed gate")
    excused = Exit.GATE_BREACH if "failure" in report.fail_on else Exit.PASS
    yield from fact(excused, blamed("old"), "gate", " with an old miss")
    yield from fact(excused, blamed("unclear"), "missed gate", ", too close to call")
    yield from fact(excused, blamed("new-items"), "gate", " missed on new items")
    undecided = [gate for gate in report.gates if gate.passed is None]
    for code, text in fact(Exit.UNDECIDED, undecided, "undecided gate"):
        is_said = verdict != code or any(note.level == "undecided" for note in report.notes)
        why = None if is_said else undecided[0].reason
        yield code, (*text, ", as ", _briefly(why)) if why else text
    if lost := unanswered_items(report.gates):
        yield Exit.PASS, (count(sum(lost.values()), "item"), " with no answer", *_named([*lost]))


def _leaks_and_items(tally: Tally) -> Iterator[Clause]:
    regressions = _blocking(blocks(tally.report, "regression"))
    if tally.leaks:
        yield regressions, (count(len(tally.leaks), "leak"), *_cases(tally.leaks))
    if found := tally.critical_items:
        yield regressions, (count(len(found), "critical item"), " broken", *_cases(found))
    if found := tally.broken_items:
        yield Exit.PASS, (count(len(found), "item"), " broken", *_cases(found))


def _case_facts(tally: Tally) -> Iterator[Clause]:
    report = tally.report
    regressions = _blocking(blocks(report, "regression"))
    if found := tally.of("regression"):
        scopes = list(dict.fromkeys(finding.suite.scope for finding in found))
        waived = "" if regressions else " (not blocking)"
        yield regressions, (count(len(found), "regression"), " in ", *names(scopes, _NAMED), waived)
    if tally.drops:
        suites = [suite.suite for suite in tally.drops]
        yield regressions, (count(len(suites), "suite-wide drop"), *_named(suites))
    if found := tally.of("no-baseline"):
        yield regressions, (count(len(found), "failing case"), " with no baseline", *_cases(found))
    if found := tally.of("new-failure"):
        code = _blocking(blocks(report, "new-failure"))
        yield code, (count(len(found), "new failing case"), *_cases(found))
    if (found := tally.of("old-failure")) and blocks(report, "old-failure"):
        yield Exit.REGRESSION, (count(len(found), "old failure"), *_cases(found))
    elif tally.worse:
        text = count(len(tally.worse), "old failure")
        yield Exit.PASS, (text, " now failing more checks", *_cases(tally.worse))
    if (found := tally.of("noise")) and blocks(report, "noise"):
        yield Exit.REGRESSION, (count(len(found), "noisy failure"), *_cases(found))
    if found := tally.of("unanswered"):
        error = found[0].case.error if tally.code == Exit.UNDECIDED else None
        why = (" (", _briefly(error), ")") if error else ()
        yield Exit.UNDECIDED, (count(len(found), "case"), " with no answer", *why)


def _weakened_facts(report: Report) -> Iterator[Clause]:
    groups: dict[str, list[str]] = {}
    for weak in report.weakened:
        how = "updated" if weak.how == "updated" else "weakened"
        groups.setdefault(f"{how} {weak.kind}", []).append(weak.case)
    for noun, found in groups.items():
        yield _blocking("weakened" in report.fail_on), (count(len(found), noun), *_named(found))


def _briefly(message: str) -> Styled:
    return prose(clip(message.partition("\n")[0].rstrip("."), 160))


def _named(found: Sequence[str]) -> Text:
    return (" (", *_listed(found), ")")


def _listed(found: Sequence[str]) -> Text:
    return names([clip(text, 80) for text in dict.fromkeys(found)], _NAMED)


def _cases(found: Sequence[Finding]) -> Text:
    return _named([f"{c.case} for {c.tenant}" if c.tenant else c.case for _, c in found])


def _checked(tally: Tally) -> Text:
    """What a pass rests on."""
    checked = []
    if ran := len(tally.here(tally.ran)):
        passed = len(tally.here(tally.passed))
        checked.append(("" if passed == ran else f"{passed:,} of ") + count(ran, "case"))
    if met := sum(bool(gate.passed) for gate in tally.gates):
        checked.append(count(met, "gate"))
    if tally.ran or tally.report.gates:
        return (f" ({' and '.join(checked)})",) if checked else ()
    if tally.unaffected or tally.report.shard:
        return ()
    if tally.has_unaffected_gates:
        return (", as the change cannot affect any gate",)
    return (" on validation alone, as no case ran",)


def _no_pass(tally: Tally) -> Text:
    if tally.ran:
        return ("nothing blocks, but every case that ran fails",)
    why = "" if tally.held_back else " and the documents have old errors"
    return (f"nothing blocks, but no case ran{why}",)


def _good_news(tally: Tally) -> Iterator[Text]:
    """What does not block. It is said on a pass only: beside a cause, it would be in the way."""
    if same := len(tally.here(tally.of("old-failure"))) - len(tally.worse):
        yield (count(same, "old failure"),)
    if close := [gate for gate in tally.gates if gate.passed and gate.close]:
        yield (count(len(close), "gate"), " met by the mean, too close to call")
    if noisy := tally.of("noise"):
        yield (count(len(noisy), "noisy case"),)
    if tally.improved:
        yield (count(len(tally.improved), "improvement"),)
    if tally.report.prompts:
        yield (count(len(tally.report.prompts), "prompt"), " changed")
    for part in ("model", "tools"):
        if found := {each[:3] for each in tally.report.agents if part in each.parts}:
            yield (f"the {part} of {count(len(found), 'agent')} changed",)


def _gaps(tally: Tally) -> Iterator[Text]:
    """What was not checked."""
    report = tally.report
    # Where nothing ran, they are all that the verdict rests on.
    if unaffected := tally.here(tally.unaffected) if tally.ran else tally.unaffected:
        yield (count(len(unaffected), "live case"), " unaffected")
    # An app that was held back may be just what the change edits.
    if skipped := tally.skipped if tally.held_back else tally.here(tally.skipped):
        live = all(is_live(found.case) for found in skipped)
        yield (count(len(skipped), "live case" if live else "case"), " skipped")
    bare = sum(found.case.baseline == "none" for found in tally.here(tally.passed))
    if bare and not tally.of("no-baseline"):
        is_all = bare == len(tally.here(tally.ran))
        yield ("no baseline" if is_all else f"no baseline for {count(bare, 'case')}",)
    if (
        tally.code == Exit.PASS
        and (tally.ran or tally.unaffected or report.gates)
        and not (report.shard or report.only_cases)
    ):
        tested = {suite.scope for suite in report.suites if suite.cases}
        tested |= {gate.scope for gate in report.gates} | {"_lib"}
        if untested := [scope for scope in report.scopes if scope in tally.touched - tested]:
            yield (*names(untested, _NAMED), " on validation alone")
