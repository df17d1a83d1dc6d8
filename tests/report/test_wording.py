from xml.etree import ElementTree

import pytest

from dna_ci.comparison import report as v
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.sample import Usage
from dna_ci.report import annotations, junit, markdown, terminal
from dna_ci.report.headline import has_news, headline
from tests.support import reports as r
from tests.support.reports import GATE, HEAD, LINKS, LOST, case, report
from tests.support.snapshots import assert_snapshot

TONE = case("tone")
BROKEN = case("refunds", "failed", change="regression")
OLD = case("old", "failed", "failed", failures=(LOST._replace(new=False),))
NEW = case("new", "failed", None, "added")
SILENT = case("slow", "error", unanswered=True, error="no key")
ERROR = Diagnostic("unknown-skill", "a.yaml", 7, "no skill named 'x'", "add it")
WEAK = (v.Weakened("shop", "refunds", "relaxed"),)
MISSED = (GATE._replace(value=0.7999, passed=False),)
OVERRIDE = v.Override("admin", "agreed with support", HEAD, f"{r.REPOSITORY}/pull/1#issuecomment-9")


def comment(shown, budget=60_000):
    return markdown.render(shown, LINKS, budget=budget)


@pytest.mark.parametrize(
    ("shown", "line", "news"),
    [
        (report(TONE), "passed (1 case)", False),
        (report(), "passed on validation alone, as no case ran", False),
        (report(TONE, scopes=("_lib", "bar", "shop")), "passed (1 case)", False),
        (
            report(
                TONE, OLD, scopes=("bar", "shop"), prompts=(r.prompt("cook")._replace(scope="bar"),)
            ),
            "passed; 1 prompt changed; bar on validation alone",
            True,
        ),
        (report(TONE, OLD), "passed (1 of 2 cases); 1 old failure", False),
        (report(TONE._replace(baseline="none")), "passed (1 case); no baseline", False),
        (report(case("a", "unaffected")), "passed; 1 live case unaffected", False),
        (
            report(TONE, case("a", "skipped", target_type="llm")),
            "passed (1 case); 1 live case skipped",
            False,
        ),
        (report(TONE, NEW), "passed (1 of 2 cases); 1 new failing case (new)", True),
        (report(TONE, weakened=WEAK), "passed (1 case); 1 weakened case (refunds)", True),
        (report(TONE, prompts=(r.prompt("clerk"),)), "passed (1 case); 1 prompt changed", True),
        (report(gates=(GATE,)), "passed (1 gate)", True),
        (
            report(OLD._replace(failures=(LOST,))),
            "nothing blocks, but every case that ran fails; "
            "1 old failure now failing more checks (old)",
            True,
        ),
        (
            report(BROKEN, fail_on=("none",)),
            "nothing blocks, but every case that ran fails; 1 regression in shop (not blocking)",
            True,
        ),
        (report(SILENT), "undecided: 1 case with no answer (no key)", True),
        (report(BROKEN, SILENT), "blocked by 1 regression in shop; 1 case with no answer", True),
        (
            report(OLD, NEW, fail_on=("failure",)),
            "blocked by 1 new failing case (new) and 1 old failure (old)",
            True,
        ),
        (
            report(TONE, weakened=WEAK, fail_on=("weakened",)),
            "blocked by 1 weakened case (refunds)",
            True,
        ),
        (
            report(NEW._replace(baseline="none")),
            "blocked by 1 failing case with no baseline (new)",
            True,
        ),
        (
            report(BROKEN, gates=MISSED),
            "blocked by 1 missed gate (shop/quality); 1 regression in shop",
            True,
        ),
        (
            report(BROKEN, override=OVERRIDE),
            "passed on an override by admin; without it, blocked by 1 regression in shop",
            True,
        ),
        (
            report(diagnostics=(ERROR,), override=OVERRIDE),
            "invalid: 1 new error in the documents",
            True,
        ),
        (report(TONE, diagnostics=(ERROR._replace(new=False),)), "passed (1 case)", False),
        (
            report(notes=(Note("undecided", "could not fetch main"),)),
            "undecided: could not fetch main",
            True,
        ),
    ],
)
def test_the_first_line(shown, line, news):
    assert (headline(shown), has_news(shown)) == (f"DNA: {line}", news)


def test_a_shard_says_that_it_is_one():
    assert headline(report(TONE, shard=v.Shard(2, 4, "x"))) == "DNA (shard 2 of 4): passed (1 case)"


def test_a_case_in_two_suites_is_one_regression():
    suite = report(BROKEN).suites[0]
    twice = report(suites=(suite, suite._replace(suite="quick")))
    assert "blocked by 1 regression" in headline(twice)
    assert comment(twice).count("now fails") == 1


def test_every_kind_of_finding():
    shown = r.everything()
    assert_snapshot("report/everything.md", comment(shown))
    assert_snapshot("report/everything.txt", terminal.render(shown, colour=False))
    assert_snapshot(
        "report/everything.annotations.txt", "\n".join(annotations.render(shown)) + "\n"
    )
    assert_snapshot("report/everything.xml", junit.render(shown))


@pytest.mark.parametrize(
    ("shown", "offered"),
    [
        (report(BROKEN), True),
        (report(SILENT), True),
        (report(gates=MISSED), True),
        (report(BROKEN, diagnostics=(ERROR,)), False),
        (report(BROKEN, override=OVERRIDE), False),
        (report(TONE), False),
    ],
)
def test_the_override_line_is_offered_when_it_would_work(shown, offered):
    assert (f"`/dna-ci override {HEAD} REASON`" in comment(shown)) == offered


def test_an_override_says_who_what_and_why_and_links_only_into_the_repository():
    said = "**`admin`** overrode exit 1 (regression) for `4e1c9a2`: `agreed with support`"
    assert f"{said} · [comment]({OVERRIDE.url})" in comment(report(BROKEN, override=OVERRIDE))
    forged = OVERRIDE._replace(url="https://evil.example/pull/1#x")
    assert "(https://evil" not in comment(report(BROKEN, override=forged))


def test_rounding_never_makes_a_miss_look_like_the_threshold():
    assert "is 79.99% and must be at least 80%" in terminal.render_gates(MISSED, colour=False)


def test_usage_is_shown_only_when_live_cases_are_involved():
    unaffected = case("a", "unaffected")
    assert "calls" not in comment(report(TONE))
    assert "0 calls, 0 tokens in, 0 out, no cost" in comment(report(unaffected))
    assert "cost unknown" in comment(report(unaffected, usage=Usage(calls=2)))


def test_one_outage_is_one_finding():
    cases = (SILENT._replace(case=f"c{at}") for at in range(600))
    assert comment(report(*cases)).count("\n- ") == 1


def test_a_long_line_is_cut_round_the_edit():
    long = "Be kind. " * 200
    hunk = v.Hunk(
        "a.md", 1, (v.DiffLine("-", long + "Old end."), v.DiffLine("+", long + "New end."))
    )
    text = comment(report(hunks=(hunk,), prompts=(r.prompt("clerk"),)))
    assert "Old end." in text and "New end." in text and len(text) < 1500


@pytest.mark.parametrize("budget", [4000, 60_000, 1_000_000])
def test_ten_thousand_regressions_fit_with_their_cause_and_the_rest_are_counted(budget):
    text = comment(r.many_regressions(10_000), budget)
    assert 0.8 * budget < len(text.encode()) <= budget
    assert text.startswith("### ❌ DNA: blocked by 10,000 regressions")
    assert text.count("-Refunds are accepted for 30 days.") == 1
    assert f"… and {10_000 - text.count('now fails'):,} more, left out" in text
    assert "/dna-ci override" in text and "reproduce:" in text


def test_the_verdict_outlasts_every_detail():
    for budget in range(100, 3000, 37):
        text = comment(r.many_regressions(50), budget)
        assert (
            text.startswith("### ❌ DNA: blocked by 50 regressions")
            and len(text.encode()) <= budget
        )


def test_annotations_mark_the_source_first_and_say_how_many_were_left_out():
    lines = annotations.render(r.many_regressions(500))
    assert lines[0].startswith(f"::error file={r.SKILL},line=5,title=Cause of 500 regressions::")
    assert lines[1].startswith("::error file=.dna/shop/eval-cases/case-0.yaml,line=8,")
    assert len(lines) == 11 and lines[-1].startswith("::notice title=dna-ci::491 more errors")


def test_an_overridden_run_has_no_error_annotation():
    [line] = annotations.render(report(BROKEN, override=OVERRIDE))
    assert line.startswith("::warning ")


def test_junit_tells_apart_tests_of_one_name():
    root = ElementTree.fromstring(junit.render(report(TONE, case("tone (2)"), TONE)))
    assert [test.get("name") for test in root.iter("testcase")] == ["tone", "tone (2)", "tone (3)"]
