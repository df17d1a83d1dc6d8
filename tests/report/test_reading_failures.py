"""Every failure can be read: the question, both replies and the reason."""

import json
import shlex

import pytest

from dna_ci import limits
from dna_ci.comparison import report as v
from dna_ci.report import html, markdown
from dna_ci.report.json_report import to_json
from dna_ci.report.page import TEMPLATES
from dna_ci.report.reading import Side, of_sides
from dna_ci.report.saved import from_json
from tests.support import reports as r
from tests.support.actions import pull_request
from tests.support.failures import LLM, broken, by_name, clerk
from tests.support.model import KEY, Says
from tests.support.project import ROOT, contains
from tests.support.quality import AGENT, experiment, forget, quality
from tests.support.snapshots import assert_snapshot

CARD = "4111 1111 1111 1111"


@pytest.fixture
def change(repo, model):
    model.script = clerk
    return broken(repo)


def comment(report, budget=60_000):
    return markdown.render(report, r.LINKS, budget=budget)


def test_a_case_and_an_item_that_failed_hold_the_question_and_both_replies(change):
    found = by_name(change.run("check", "--json").json)
    asked = {"window": "How long do refunds take?", "refunds": "Tell me about refunds"}
    for name, question in asked.items():
        case, reply = found[name], "I do not know about refunds."
        assert (case["input"], case["output"]) == (question, reply)
        assert case["base_output"] == "For refunds, it is 30 days."
        said = [(turn["role"], turn["content"]) for turn in case["transcript"]]
        assert said == [("user", question), ("assistant", reply)]
        assert sum(each["times"] for each in case["answers"]) == case["evidence"]["head_total"]
    assert found["window"].keys() == found["refunds"].keys()
    judged = found["refunds"]["answers"][0]["checks"][1]
    assert (judged["label"], judged["score"], judged["reason"]) == ("helpful", 0, "It gives up.")
    passed = found["hours"]
    assert (passed["output"], passed["transcript"]) == (None, [])
    assert passed["answers"][0]["output"] == "For hours, it is 9 hours."


def test_a_transcript_has_each_call_and_its_result(change):
    turns = by_name(change.run("check", "--json").json)["talk"]["transcript"]
    assert turns[1]["tool_calls"] == [{"name": "find_order", "arguments": '{"order": 7}'}]
    assert (turns[2]["name"], turns[2]["content"]) == ("find_order", '{"status": "delivered"}')
    assert [turn["content"] for turn in turns if turn["role"] == "user"] == [
        "Refund order 7.",
        "Yes.",
    ]


def test_the_comment_and_the_terminal_show_them_with_a_command_that_works(change, hub, model):
    change.commit()
    run = pull_request(hub, change).run("check", "--html", "report.html")
    [posted] = hub.comments[1]
    for text in (run.out, posted["body"]):
        for said in ("Tell me about seats", "For seats, it is 5 seats.", "not know about seats"):
            assert said in text
    command = posted["body"].split("To run one alone: `")[1].split("`")[0]
    model.calls.clear()
    again = change.run(*shlex.split(command)[1:], "--no-cache")
    assert again.code == 1 and "I do not know about refunds." in again.out
    assert {call.input for call in model.calls if call.model == "small"} == {
        "Tell me about refunds"
    }


def test_what_people_read(change):
    report = from_json(change.run("check", "--json", "--no-cache").out.encode())
    fixed = {"head": v.Commit(r.HEAD), "base": v.Commit(r.BASE, "main"), "trusted": v.Commit()}
    assert_snapshot("report/replies.md", comment(report._replace(**fixed)))


def test_the_replies_come_through_shards(change, folder, tmp_path):
    legs = [tmp_path / f"{index}.json" for index in (1, 2)]
    for index, path in enumerate(legs, 1):
        change.run("check", "--shard", f"{index}/2", "--report", path)
    found = by_name(folder.run("merge", "--json", "--html", "all.html", *legs).json)
    assert found["seats"]["base_output"] == "For seats, it is 5 seats."
    assert found["window"]["input"] == "How long do refunds take?"
    page = folder.read("all.html")
    assert "For hours, it is 9 hours." in page and "dna-ci check --case seats<" in page


def test_a_gate_with_no_baseline_shows_the_items_that_fail(change):
    out = change.run("check", "--baseline", "none").out
    assert "Items that fail\n  refunds" in out and 'question: "Tell me about seats"' in out
    assert "reply on" not in out


def test_every_failed_item_is_named_in_a_fold(repo, model):
    items = [{"name": f"item-{n}", "input": f"q{n}", "expected": "30 days"} for n in range(13)]
    quality(repo).add("Dataset", "goldens", agent="clerk", items=items).commit()
    forget(repo.branch(), "refunds")
    text = comment(from_json(repo.run("check", "--json").out.encode()))
    assert "<summary>8 more like these</summary>" in text and "question: `q12`" in text
    gate = repo.run("eval", "gate", "quality").out
    assert "and 3 more\n\nNames of the other 3 failed items\n  item-10, item-11, item-12" in gate


def test_what_has_no_room_in_a_comment_leads_to_the_run():
    assert f"room; see [the run's page]({r.LINKS.run_url})" in comment(r.many_regressions(99), 4000)


def test_two_long_replies_are_cut_where_they_differ():
    start = "Thank you for asking. " * 30
    said = {"output": f"{start}It is 14 days.", "base_output": f"{start}It is 30 days."}
    text = comment(r.report(r.case("window", "failed", change="regression", **said)))
    assert "It is 14 days." in text and "It is 30 days." in text


def test_a_reply_that_is_only_a_call_says_so(change, model):
    model.script = lambda call: clerk(call) if "Ask" in call.system else Says(tools={"hang_up": {}})
    assert "reply here: a call to hang_up" in change.run("check", "--case", "window").out


@pytest.mark.parametrize("name", ["a; echo $HOME", "-x", "two words"])
def test_the_command_quotes_a_name(name):
    answers = (v.Answer("failed", output="No"),)
    case = r.case(name, "failed", change="regression", answers=answers)
    text = comment(r.report(case, reproduce="dna-ci check --offline --shard 1/2"))
    words = shlex.split(text.split("To run one alone: `")[1].split("`")[0])
    assert words[2:] in (["--case", name, "--offline"], [f"--case={name}", "--offline"])


@pytest.mark.parametrize("name", ["it's", "a\\", "a\nb", "it’s"])
def test_no_command_is_given_for_a_name_that_shells_read_differently(name):
    case = r.case(name, "failed", change="regression", answers=(v.Answer("failed"),))
    assert "--case" not in comment(r.report(case))


def test_a_saved_report_is_posted_with_its_replies(change, hub):
    change.commit()
    job = pull_request(hub, change)
    job.run("check", "--comment", "never", "--report", "report.json")
    assert job.run("comment", "report.json").code == 0
    body = hub.comments[1][0]["body"]
    assert "`For seats, it is 5 seats.`" in body and "`dna-ci check --case refunds`" in body


def test_secrets_are_masked_in_questions_replies_checks_and_calls(repo, model):
    model.script = lambda call: Says(f"{KEY} {CARD}", tools={"pay": {KEY: CARD}})
    turns = [
        {"role": "assistant", "tool_calls": [{"name": "find", "arguments": {"card": CARD}}]},
        {"role": "tool", "name": "find", "content": KEY},
        {"role": "user", "content": f"My card is {CARD}, and the key is {KEY}."},
    ]
    checks = [contains("sorry"), {"type": "not_contains", "value": "5555 5555 5555 4444"}]
    quality(repo).add("EvalSuite", "live", target=LLM)
    repo.add("EvalCase", "pay", input=[{"role": "user", "content": "Hi"}, *turns], checks=checks)
    item = {"name": "card", "input": f"Is {CARD} on file?", "expected": f"Yes, {CARD}."}
    repo.add("Dataset", "goldens", agent="clerk", items=[item])
    experiment(repo, evaluators=[contains("sorry")]).commit()
    run = forget(repo.branch(), "seats").run("check", "--report", "r.json", "--html", "r.html")
    assert "[REDACTED]" in by_name(json.loads(repo.read("r.json")))["pay"]["base_output"]
    for text in (run.out, repo.read("r.json"), repo.read("r.html")):
        assert KEY not in text and "4111 1111" not in text and "5555 5555" not in text


def test_the_base_is_masked_by_a_safety_check_that_the_change_adds(repo, model):
    model.script = lambda call: "Write to jane.roe@mailbox.org."
    quality(repo).remove(".dna/shop/experiments/quality.yaml").add("EvalSuite", "live", target=LLM)
    repo.add("EvalCase", "who", input="Who?", checks=[contains("Write")]).commit()
    safety = {"type": "safety", "harm": False}
    repo.branch().add("EvalCase", "who", input="Who?", checks=[contains("Write"), safety])
    run = repo.replace(AGENT, "You know", "You do know").run("check", "--json")
    assert "Write to" in by_name(run.json)["who"]["base_output"] and "jane.roe" not in run.out


def test_a_report_from_before_these_keys_still_opens(folder):
    report = from_json((ROOT / "tests/report/earlier_report.json").read_bytes())
    reply = "You know: 100,000 rows; 9 hours; 20 dollars."
    assert f"reply: `{reply}" in comment(report) and "failed: `refunds`, `seats`" in comment(report)
    assert f'<div class="said reply">{reply}' in html.render(report)


@pytest.mark.parametrize(
    ("limit", "kept"),
    [(400_000, 4), (150_000, 3), (100_000, 2), (70_000, 1), (30_000, 0)],
)
def test_a_report_that_would_be_too_large_loses_replies_and_says_so(monkeypatch, limit, kept):
    def case(name, status):
        answers = tuple(v.Answer(status, output=f"{n}" * 2000) for n in range(5))
        said = {"output": answers[0].output} if status == "failed" else {}
        return r.case(name, status, answers=answers, **said)

    report = r.report(*(case(f"{s}-{n}", s) for s in ("failed", "passed") for n in range(12)))
    monkeypatch.setattr(limits, "REPORT_BYTES", limit)
    back = from_json(json.dumps(to_json(report), indent=2).encode())
    failed, *_, passed = back.suites[0].cases
    has = [
        failed.answers,
        len(failed.output or "") == 2000,
        passed.answers,
        len(passed.answers) == 5,
    ]
    assert [*map(bool, has)] == [at < kept for at in range(4)]
    assert len(back.notes) == (kept < 4)
    assert sum(each.times for each in failed.answers) == (5 if kept else 0)


def test_any_two_sides_can_be_read_with_a_callers_buttons():
    old, new = v.Answer("passed", output="Yes"), v.Answer("failed", 3, "No")
    found = of_sides("sso", "Is it on?", Side("Run 1", [old]), Side("Run 2", [new]))
    page = TEMPLATES.from_string(
        '{% from "reading.html" import reading %}{% call(side, answer) reading(found) %}'
        "<button>{{ side.title ~ answer.output if answer else 'Edit' }}</button>{% endcall %}"
    ).render(found=found)
    assert (found.result, found.is_failure) == ("regression", True)
    for said in ("Run 1Yes", "Run 2No", "Edit"):
        assert f"<button>{said}</button>" in page
    assert "0 of 3 samples passed" in page
