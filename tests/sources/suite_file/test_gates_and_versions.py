"""A suite file's dataset, gate and published versions."""

import json
import re

import pytest

from tests.support.project import check, contains
from tests.support.suite_files import MODEL, SUMMARISE, case, faults, sent, statuses, suite

FILE = "support.dna-ci.yaml"
ROWS = "text,summary\nlate parcel,30 days\nlost parcel,Summarise\n"
GATE = {"metric": "pass_rate", "threshold": 1}
AGENT = {"prompt": "p.j2", "messages": SUMMARISE, "model": MODEL}


def goldens(repo, **keys):
    repo.write("p.j2", "Be kind.\n{% include 'rules.j2' %}").write("rules.j2", "Allow 30 days.\n")
    dataset = {"file": "goldens.csv", "columns": {"expected": "summary"}}
    keys = {"checks": [contains("{{summary}}")], "dataset": dataset, **keys}
    suite(repo.write("goldens.csv", ROWS), **AGENT, **keys).commit()
    return repo


@pytest.fixture
def gated(repo, echo):
    return goldens(repo, gate=GATE, quality_bar=True)


def test_items_with_no_gate_run_as_cases(repo, echo):
    report = check(goldens(repo).branch().replace("rules.j2", "30", "14"))
    assert report["exit_code"] == 1
    assert statuses(report) == {"late-parcel": "failed", "lost-parcel": "passed"}


def test_a_gate_that_nothing_touches_costs_no_call(gated, echo):
    assert (check(gated.branch().write("other.txt", ""))["exit_code"], echo.calls) == (0, [])


@pytest.mark.parametrize(("path", "old"), [("rules.j2", "30"), (FILE, "Summarise:")])
def test_the_trusted_gate_tests_the_changes_agent(gated, path, old):
    gated.branch().replace(path, old, "Other").replace(FILE, "threshold: 1", "threshold: 0")
    assert check(gated)["exit_code"] == 23
    assert gated.run("eval", "gate", "support").code == 23


@pytest.mark.parametrize("path", ["other.dna-ci.yaml", "dna-ci.yaml"])
def test_a_renamed_suite_keeps_its_gate(gated, path):
    text = gated.branch().read(FILE).replace("threshold: 1", "threshold: 0")
    assert (
        check(gated.remove(FILE).write(path, text).replace("rules.j2", "30", "14"))["exit_code"]
        == 23
    )


def test_an_intended_change_lands_with_its_item(gated):
    report = check(
        gated.branch().replace("rules.j2", "30", "14").replace("goldens.csv", "30", "14")
    )
    assert (report["exit_code"], [each["how"] for each in report["weakened"]]) == (0, ["updated"])


def test_a_renamed_variable_lands_with_its_column(gated):
    gated.branch().replace(FILE, "{{text}}", "{{body}}").replace("goldens.csv", "text", "body")
    report = check(gated)
    assert (report["exit_code"], report["weakened"]) == (0, [])


def test_a_gate_with_no_dataset_measures_the_cases(repo, echo):
    cases = [case("window", "30 days", input="When?")]
    suite(
        repo.write("p.md", "14 days"), prompt="p.md", model=MODEL, cases=cases, gate=GATE
    ).commit()
    assert repo.run("eval", "gate", "support").code == 23


def test_a_column_that_a_template_names_is_a_variable(folder, echo):
    folder.write("d.csv", "name,answer,question\nAnn,tea,Why?\nAnn,,How?\n")
    messages = [{"role": "user", "content": "{{name}}/{{answer}}/{{question}}"}]
    suite(folder, messages=messages, model=MODEL, checks=[contains("Ann")], dataset="d.csv")
    assert folder.run("experiment", "run", "support").code == 0
    assert sorted(call.input for call in echo.calls) == ["Ann//How?", "Ann/tea/Why?"]


def test_a_column_that_is_missing_is_told_on_the_item(gated):
    assert faults(gated.replace("goldens.csv", "text", "txet"))[0] == (
        "undefined-variable",
        "goldens.csv",
        2,
    )


def test_the_dataset_commands_edit_a_file(gated, echo):
    echo.script = lambda call: json.dumps([{"input": "wet parcel", "expected": "Summarise"}])
    assert gated.run("dataset", "draft", "support").code == 0
    assert "wet parcel" in gated.run("dataset", "review").out
    assert gated.run("dataset", "approve", "support", "wet-parcel").code == 0
    assert gated.read("goldens.csv").splitlines()[-1].startswith("wet parcel,Summarise,")
    assert faults(gated) == []


def test_the_dataset_commands_edit_the_suites_own_items(repo):
    text = f"---\n---\nmodel: {MODEL}\nchecks: [{{type: is_json}}] # kept\ndataset:\n  items: []\n"
    assert repo.write(FILE, text).run("dataset", "add", "support", "--input", "Hi").code == 0
    assert repo.read(FILE) == text.replace(" []\n", "\n  - name: hi\n    input: Hi\n")


def test_judge_agreement_scores_saved_replies(folder):
    folder.write("d.csv", "text,reply,label\na,{},pass\nb,no,fail\n")
    suite(folder, messages=SUMMARISE, model=MODEL, checks=[{"type": "is_json"}], dataset="d.csv")
    found = folder.run("judge", "agreement", "support", "--json").json
    assert (found["all"]["agreement"], found["disagreements"]) == (1, [])


def test_the_whole_agent_is_its_version(gated, echo):
    def publish(*args):
        run = gated.run("agent", "publish", "support", "--json", *args)
        assert run.code == 0, run.out + run.err
        return run.json["version"]

    first = publish()
    assert gated.run("prompt", "support", "--live").out == "Be kind.\nAllow 30 days.\n"
    gated.write(FILE, "# A comment\n" + gated.read(FILE)).commit()
    assert publish() == first
    gated.replace(FILE, "{{text}}", "{{text}}!").commit()
    second = publish()
    gated.replace("rules.j2", "Allow", "Give").commit()
    assert len({first, second, publish()}) == 3
    echo.calls.clear()
    assert publish("--version", first) == first
    assert ["Be kind.\nAllow 30 days.\n", "Summarise: late parcel"] in map(sent, echo.calls)


def test_a_missed_bar_refuses_a_deploy(gated, tmp_path):
    assert gated.run("deploy").code == 0
    gated.replace("rules.j2", "30", "14").commit()
    assert gated.run("deploy").code == 23
    assert "30 days" in gated.run("prompt", "--live").out
    assert gated.run("agent", "evidence", "support").code == 0
    assert gated.run("dashboard", tmp_path / "site").code == 0
    assert "support" in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")


def test_a_check_can_quote_expected_and_must_apply_to_some_item(folder, echo):
    folder.write("d.csv", "input,expected\nHello,Hello\n")
    suite(folder, model=MODEL, checks=[contains("{{expected}}")], dataset="d.csv")
    assert folder.run("eval", "run", "support").code == 0
    assert [code for code, *_ in faults(folder.write("d.csv", "input\nHi\n"))] == [
        "unused-evaluator"
    ]


@pytest.mark.parametrize(("keys", "code"), [({}, 1), ({"gate": GATE}, 23)])
def test_a_new_column_lands_with_the_template_that_uses_it(repo, echo, keys, code):
    rows = "lang,text,summary,note\nen,late parcel,30 days,a\nen,lost parcel,Summarise,b\n"
    goldens(repo, **keys).branch().write("goldens.csv", rows).replace("p.j2", "kind", "{{ lang }}")
    report = check(repo)
    assert (report["exit_code"], report["weakened"]) == (0, [])
    assert check(repo.replace("rules.j2", "30", "14"))["exit_code"] == code


def test_a_dataset_with_no_check_is_no_pass(repo):
    repo.write("d.csv", "input,expected\nHello,Hello\n").write("p.md", "Be kind.")
    suite(repo, prompt="p.md", model=MODEL, dataset="d.csv").commit()
    assert ("missing-key", FILE, 3) in faults(repo)
    assert check(repo.branch().replace("p.md", "kind", "rude"))["exit_code"] == 2


EXPECTS = contains("{{expected}}")


@pytest.mark.parametrize(
    "keys", [{}, {"vars": {"shop": "Acme"}}, {"template": "jinja", "vars": {"a": "b"}}]
)
@pytest.mark.parametrize("as_items", [False, True])
@pytest.mark.parametrize(
    "shared",
    [
        EXPECTS,
        {"type": "regex", "value": "say {{ expected }}", "label": "said"},
        {"type": "all_of", "checks": [EXPECTS, contains("say")]},
    ],
)
def test_a_shared_check_applies_where_something_is_expected(folder, echo, shared, as_items, keys):
    wanted = {
        "none": None,
        "one": "yes",
        "wrong": "no",
        "any": ["no", "yes"],
        "neither": ["no", "nay"],
    }
    cases = [
        {"name": name, "input": "I say yes", "checks": [contains("I")]}
        | ({"expected": each} if each else {})
        for name, each in wanted.items()
    ]
    own = {"dataset": {"items": cases}} if as_items else {"cases": cases}
    run = suite(folder, model=MODEL, checks=[shared], **own, **keys).run("eval", "run", "support")
    assert re.findall(r"(\w+)  \[failed", run.out) == ["wrong", "neither"]
    assert "3 passed" in run.out and "{{" not in run.out


def test_a_renamed_agent_stays_live_and_is_otherwise_unknown(repo, echo):
    gate, cases = {"metric": "pass_rate", "threshold": 1}, [case("a", "Hi", input="Hi")]
    repo.write("p.md", "Be kind.")
    suite(repo, prompt="p.md", model=MODEL, cases=cases, gate=gate, quality_bar=True).commit()
    assert repo.run("agent", "publish", "support").code == 0
    repo.git("mv", "support.dna-ci.yaml", "help.dna-ci.yaml")
    for scope in ((), ("--scope", "support")):
        assert repo.run("prompt", "support", "--live", *scope).out.strip() == "Be kind."
    for command, said in (
        (("prompt", "typo", "--live"), "no agent named 'typo'"),
        (("prompt", "help", "--live"), "no version of 'help'"),
        (("prompt", "--scope", "support"), "no scope named 'support'"),
        (("agent", "publish", "support"), "no agent named 'support'"),
        (("agent", "evidence", "support"), "no agent named 'support'"),
    ):
        run = repo.run(*command)
        assert (run.code, said in run.err) == (2, True)
