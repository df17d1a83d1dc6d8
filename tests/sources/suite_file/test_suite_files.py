"""Suite files are found, validated, compared with the base and explained."""

import re
import subprocess
import sys

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.support.manual import examples, follow
from tests.support.model import Raw, Says, verdict
from tests.support.project import ROOT, check, contains, notes
from tests.support.suite_files import MODEL, SUMMARISE, case, faults, sent, statuses, suite

FILE, PAGE = "support.dna-ci.yaml", "docs/suite-files.md"
PROMPT = "Be kind.\n\nRefunds take 30 days.\n"


@pytest.fixture
def offline(repo):
    suite(repo.write("support.md", PROMPT), prompt="support.md", cases=[case("window", "30 days")])
    repo.commit()
    return repo.branch()


@pytest.fixture
def live(repo, echo):
    repo.write("support.md", PROMPT).write("tools.json", '[\n\t{"name": "find"}\n]')
    cases = [case("window", "Summarise: late", vars={"text": "late"})]
    suite(
        repo, prompt="support.md", messages=SUMMARISE, model=MODEL, tools="tools.json", cases=cases
    )
    repo.commit()
    return repo.branch()


def test_one_prompt_and_a_few_lines_catch_a_live_regression(repo, echo):
    text = f"""prompt: support.md
model: {MODEL}
cases:
- input: How long does a refund take?
  checks: [{{type: contains, value: 30 days}}]
"""
    repo.write("support.md", PROMPT).write("dna-ci.yaml", text).commit()
    run = repo.branch().replace("support.md", "30", "14").run("check")
    assert run.code == 1
    assert "how-long-does-a-refund-take" in run.out
    assert "support.md:3" in run.out


def test_a_judge_that_starts_to_fail_names_the_edit(repo, echo):
    echo.script = lambda call: (
        verdict("30 days" in str(sent(call))) if call.model == "judge" else call.system
    )
    checks = [{"type": "llm_judge", "model": "judge", "rubric": "It gives the right window."}]
    repo.write("support.md", PROMPT)
    suite(repo, prompt="support.md", model=MODEL, cases=[{"input": "When?", "checks": checks}])
    repo.commit()
    run = repo.branch().replace("support.md", "30", "14").run("check")
    assert run.code == 1
    assert "Caused by support.md:3" in run.out


def test_the_examples_of_the_manual_run(repo, echo):
    repo.write("goldens.csv", examples(PAGE, "csv")[0]).commit()
    follow(repo, PAGE)
    assert repo.run("eval", "run", "summary").code == 0
    prompt = "You summarise for Acme.\nKeep every number.\n\nUse one sentence.\n"
    assert sent(echo.calls[-1]) == [prompt, "Summarise: Refunds take 30 days."]


def test_the_schema_accepts_the_examples_and_no_stray_key(folder):
    schema = folder.run("schema").json
    Draft7Validator.check_schema(schema)
    for text in examples(PAGE, "yaml"):
        assert Draft7Validator(schema).is_valid(yaml.safe_load(text))
    assert not Draft7Validator(schema).is_valid({"cases": [{"chekcs": []}]})


@pytest.mark.parametrize(
    ("text", "line", "hint"),
    [
        ("promt: a.md\ncases: []\n", 1, "did you mean 'prompt'?"),
        ("prompt: a.md\ntests: []\n", 2, "did you mean 'cases'?"),
        ("prompt: a.md\ncases:\n- name: a\n  chekcs: []\n", 4, "did you mean 'checks'?"),
        ("prompt: a.md\ncases:\n- checks: [{type: contians}]\n", 3, "did you mean 'contains'?"),
        ("prompt: a.md\nchecks:\n- {type: regex, value: (}\ncases: [{}, {}]\n", 3, "mend"),
        ("prompt: b.md\ncases: [{checks: [{type: is_json}]}]\n", 1, "correct the path"),
        ("prompt: a.md\ncases:\n- name: a\n", 3, "add `checks`"),
        ("cases: [{checks: [{type: not_contains, value: x}]}]\n", 1, "add `prompt`"),
        ("model: m\ncases:\n- checks: [{type: is_json}]\n", 3, "add `input:`"),
        ("model: m\ntools: [{}]\ncases: [{input: a, checks: [{type: is_json}]}]\n", 2, "`name`"),
        ("prompt: a.md\nprompt: a.md\n", 2, "keep one"),
        ("prompt: a.md\n", 1, "add `cases`"),
        ("prompt: You are kind.\ncases: [{}]\n", 1, "save it in a file"),
        ("prompt: [a\n", 1, "brackets"),
        ("- a\n", 1, "dna-ci schema Suite"),
        ("# nothing\n", 1, "restore"),
        ("model: m\ncases:\n- checks: [{type: is_json}]\n", 3, "`target: {type: prompt}`"),
        ("model: m\ntemperature: 0\ncases: [{}]\n", 2, "{type: llm, temperature: ...}"),
        ("model: m\nmocks: {}\ncases: [{}]\n", 2, "put it in the target"),
        ("prompt: a.md\ncases:\n- checks: [{type: keeps, value: Hi, you there}]\n", 3, "comma"),
        ("prompt: a.md\ncases:\n- checks: {type: is_json}\n", 3, "put it in [ ]"),
        ("model: m\ncases:\n- conversation: [{user: a, assistant: b}]\n", 3, "go in `input`"),
    ],
)
def test_a_fault_is_told_once_with_its_line(folder, text, line, hint):
    run = folder.write("a.md", "Hello").write("dna-ci.yaml", text).run("validate", "--json")
    (found,) = run.json["diagnostics"]
    assert (run.code, found["path"], found["line"]) == (2, "dna-ci.yaml", line)
    assert hint in found["hint"]


def test_a_bad_case_stops_no_other(offline):
    offline.write(FILE, offline.read(FILE) + "- {name: bad, chekcs: []}\n")
    report = check(offline)
    assert (report["exit_code"], statuses(report)) == (2, {"window": "passed", "bad": "error"})


def test_a_bad_case_is_not_told_in_the_words_of_dna(offline):
    offline.write(FILE, offline.read(FILE) + "- {name: bad, chekcs: []}\n")
    for run in (offline.run("check"), offline.run("eval", "run", "support")):
        assert "the case has a mistake" in run.out
        assert "EvalCase" not in run.out


@pytest.mark.parametrize(
    ("keys", "is_told"),
    [
        ({"expected": "30 days"}, True),
        ({"expected_facts": ["30 days"]}, True),
        ({"vars": {"langauge": "German"}}, True),
        ({"expected": "30 days", "checks": [{"type": "reference_match"}]}, False),
        ({"expected": "30 days", "checks": [{"type": "llm_judge", "rubric": "Right."}]}, False),
        ({"expected": "30 days", "checks": [{"type": "equals", "value": "{{expected}}"}]}, False),
        ({"vars": {"language": "German", "note": "Seen in May."}}, False),
        ({"vars": {"languages": "two"}, "input": "I speak {{languages}}."}, False),
    ],
)
def test_a_value_that_nothing_reads_is_told(folder, keys, is_told):
    folder.write("a.md", "Answer in {{language}}.")
    cases = [case("a", "x", input="Hello") | keys]
    suite(folder, prompt="a.md", model=MODEL, vars={"language": "English"}, cases=cases)
    assert [code for code, *_ in faults(folder)] == ["unused-value"] * is_told


@pytest.mark.parametrize(
    ("argument", "more", "is_told"),
    [("pett", False, True), ("pet", False, False), ("pett", True, False)],
)
def test_an_argument_that_the_tool_lacks_is_told(folder, argument, more, is_told):
    schema = {"type": "object", "properties": {"pet": {}}, "additionalProperties": more}
    checks = [{"type": "tool_not_called", "name": "book", "arguments": {argument: "Rex"}}]
    tools = [{"name": "book", "parameters": schema}]
    suite(folder, model=MODEL, tools=tools, cases=[{"input": "Hello", "checks": checks}])
    assert [code for code, *_ in faults(folder)] == ["unknown-tool"] * is_told


@pytest.mark.parametrize("has_version", [True, False])
def test_a_404_says_when_the_address_lacks_its_version(live, echo, monkeypatch, has_version):
    echo.script = lambda call: Raw(404)
    monkeypatch.setenv("OPENAI_BASE_URL", echo.url + "/v1" * has_version)
    report = check(live.replace("support.md", "30", "14"))
    assert report["exit_code"] == 3
    assert ("ends in /v1" in str(report["notes"])) != has_version


def test_a_file_that_did_not_load_is_never_a_pass(repo):
    repo.shop().write("support.md", PROMPT).write(FILE, "prompt: support.md\ncases: [\n").commit()
    assert check(repo.branch())["exit_code"] == 0
    report = check(repo.replace("support.md", "30", "14"))
    assert (report["exit_code"], "nothing was checked" in notes(report)) == (2, True)


def test_only_files_that_git_does_not_ignore_count(offline):
    offline.write(".gitignore", "build/\n")
    workflows = (f".{forge}/workflows/dna-ci.yaml" for forge in ("github", "gitea", "forgejo"))
    for path in ("build/dna-ci.yaml", "my-dna-ci.yaml", *workflows):
        offline.write(path, "on: push\n")
    assert faults(offline) == []


def test_ci_reads_a_new_suite_file_and_no_other_untracked_file(offline):
    suite(
        offline.write("key.txt", "abc"), "new.dna-ci.yaml", prompt="key.txt", cases=[case("a", "a")]
    )
    assert faults(offline) == []
    assert faults(offline, env={"CI": "true"}) == [("missing-file", "new.dna-ci.yaml", 1)]


def test_they_work_beside_dna_and_in_folders(repo):
    repo.shop().write("a/p.md", PROMPT).write("a/agents/x.py", "").write("b/p.md", "Be brief.")
    suite(repo, "a/dna-ci.yaml", name="one", prompt="p.md", cases=[case("window", "30 days")])
    suite(repo, "b/two.dna-ci.yaml", prompt="p.md", cases=[case("brief", "brief")]).commit()
    wanted = {(): "shop one two", (".",): "shop one two", ("a",): "one", (".dna",): "shop"}
    for path, names in {**wanted, ("b/two.dna-ci.yaml",): "two"}.items():
        assert check(repo, *(f"--path={each}" for each in path))["scopes"] == names.split()
    assert check(repo, env={"DNA_BASE_DIR": ".dna"})["scopes"] == ["shop", "one", "two"]
    assert repo.run("prompt", "two", cwd="a").out == "Be brief."
    assert repo.run("prompt", "--path", "a").out == PROMPT
    assert repo.run("eval", "run", "one").code == 0
    listed = repo.run("eval", "list", "--json").json["suites"]
    assert [each["name"] for each in listed] == ["all", "one", "two"]


def test_two_suites_of_one_name_are_both_told(offline):
    offline.write("dna-ci.yaml", "name: support\n" + offline.read(FILE))
    assert faults(offline) == [("duplicate-name", FILE, 1)]


def test_a_run_on_dna_alone_imports_nothing_of_them(repo):
    repo.shop().commit()
    program = "import sys; from dna_ci.cli.main import main; main(['check']); print(*sys.modules)"
    program = f"import sys; sys.path.insert(0, {str(ROOT)!r}); {program}"
    done = subprocess.run([sys.executable, "-c", program], cwd=repo.path, capture_output=True)
    assert b"dna_ci.sources.table" in done.stdout
    assert not re.search(rb"suite_file|sources\.templates|jinja2", done.stdout)


@pytest.mark.parametrize(
    "path", ["other.dna-ci.yaml", "tests/support.dna-ci.yaml", "t/dna-ci.yaml"]
)
def test_a_moved_file_keeps_its_baseline(offline, path):
    text = offline.read(FILE).replace("support.md", "../" * path.count("/") + "support.md")
    report = check(offline.remove(FILE).write(path, text))
    assert (report["exit_code"], report["weakened"]) == (0, [])
    report = check(offline.replace("support.md", "30", "14"))
    assert (report["exit_code"], report["suites"][0]["cases"][0]["change"]) == (1, "regression")


def test_to_delete_the_file_removes_its_cases(offline):
    report = check(
        suite(
            offline.remove(FILE).write("b.md", "Hi"),
            "b.dna-ci.yaml",
            prompt="b.md",
            cases=[case("b", "Hi")],
        )
    )
    assert [(each["case"], each["how"]) for each in report["weakened"]] == [("window", "removed")]


def test_an_edited_variable_that_a_check_expects_is_an_update(repo):
    cases = [case("window", "{{days}} days", vars={"days": 30})]
    suite(repo.write("support.md", PROMPT), prompt="support.md", cases=cases).commit()
    report = check(repo.branch().replace("support.md", "30", "14").replace(FILE, "30", "14"))
    assert (report["exit_code"], [each["how"] for each in report["weakened"]]) == (0, ["updated"])


def test_a_live_case_that_nothing_touches_costs_no_call(live, echo):
    report = check(live.write(FILE, "description: For people\n" + live.read(FILE)))
    assert (statuses(report), echo.calls) == ({"window": "unaffected"}, [])


@pytest.mark.parametrize(
    ("path", "old", "new", "part"),
    [
        (FILE, "gpt-6-luna", "gpt-6-sol", "model"),
        (FILE, "model:", "target: {temperature: 0}\nmodel:", "model"),
        (FILE, "{{text}}", "{{text}}!", "prompt"),
        ("tools.json", '"find"', '"find", "description": "Finds"', "tools"),
    ],
)
def test_an_edit_to_the_agent_is_shown_and_tested_and_weakens_nothing(live, path, old, new, part):
    report = check(live.replace(path, old, new))
    assert (statuses(report), report["weakened"]) == ({"window": "passed"}, [])
    assert [each["parts"] for each in report["agents"]] == [[part]]
    assert [each["path"] for each in report["hunks"]] == [path]


def test_a_message_that_breaks_a_case_is_blamed(live):
    run = live.replace(FILE, "Summarise: {{", "Shorten: {{").run("check")
    assert (run.code, f"{FILE}:2" in run.out) == (1, True)


def test_an_edit_to_a_variable_that_hides_a_failure_is_a_relaxation(repo, echo):
    echo.script = lambda call: "ok" if "kind" in call.system or "easy" in call.input else "no"
    cases = [case("window", "ok", vars={"text": "hard"})]
    suite(repo.write("p.md", PROMPT), prompt="p.md", messages=SUMMARISE, model=MODEL, cases=cases)
    repo.commit()
    report = check(repo.branch().replace("p.md", "kind", "rude").replace(FILE, "hard", "easy"))
    assert [each["how"] for each in report["weakened"]] == ["relaxed"]


def test_conversations_tools_and_mocks_work(repo, echo):
    echo.script = lambda call: (
        call.results[-1].text if call.results else Says(tools={"find": {"id": 7}})
    )
    called = {"type": "tool_called", "name": "find", "arguments": {"id": "{{id}}"}}
    turns = [{"user": "Where is {{id}}?", "checks": [called]}]
    own = case("a", "late", vars={"id": 7}, conversation=turns, mocks={"find": {"returns": "late"}})
    suite(
        repo, model=MODEL, tools=[{"type": "function", "function": {"name": "find"}}], cases=[own]
    )
    assert repo.run("eval", "run", "support").code == 0
    assert (echo.calls[0].input, echo.calls[0].tools) == ("Where is 7?", ["find"])


def test_an_app_is_given_the_messages_and_the_variables(repo, echo):
    echo.script = lambda call: "fine"
    cases = [case("a", "fine", vars={"text": "late"})]
    suite(repo, target={"type": "app"}, vars={"shop": "Acme"}, messages=SUMMARISE, cases=cases)
    assert repo.run("eval", "run", "support", "--target", f"app={echo.url}/app").code == 0
    body = echo.calls[0].body
    assert body["input"] == [{"role": "user", "content": "Summarise: late"}]
    assert body["case"]["vars"] == {"shop": "Acme", "text": "late"}


def test_the_suites_checks_hold_for_cases_with_no_target(offline):
    cases = [{"name": "shared"}, case("own", "kind", target={"type": "prompt"})]
    suite(offline, prompt="support.md", checks=[contains("absent")], cases=cases)
    assert statuses(check(offline)) == {"shared": "failed", "own": "passed", "window": "skipped"}


def test_shards_share_the_live_cases(live):
    cases = [case(f"c{n}", "Summarise", vars={"text": n}) for n in range(6)]
    suite(live, prompt="support.md", messages=SUMMARISE, model=MODEL, cases=cases)
    ran = [statuses(check(live, "--shard", f"{n}/2")) for n in (1, 2)]
    passed = [name for each in ran for name, status in each.items() if status == "passed"]
    assert sorted(passed) == [f"c{n}" for n in range(6)]


def test_a_recorded_run_is_an_apps_baseline(repo, echo):
    echo.script, app = lambda call: "fine", ("--target", f"app={echo.url}/app")
    suite(repo, target={"type": "app"}, cases=[case("a", "fine", input="Hello")]).commit()
    assert check(repo, "--record", *app)["exit_code"] == 0
    echo.script = lambda call: "broken"
    report = check(repo.branch().write("app.py", ""), *app)
    assert (report["exit_code"], report["suites"][0]["cases"][0]["change"]) == (1, "regression")


def test_a_yml_file_holds_suites_unless_it_is_a_pipeline(offline):
    offline.write("support.dna-ci.yml", offline.read(FILE)).remove(FILE)
    offline.write("ci/dna-ci.yml", "stages: [test]\n")
    report = check(offline.replace("support.md", "30", "14"))
    assert (report["exit_code"], report["scopes"], report["weakened"]) == (1, ["support"], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"vars": {"text": "late"}}, {"vars": {"text": "late", "tone": "kind"}}),
        (
            {"input": "Hi", "vars": {"text": "a"}},
            {"input": "Hi", "vars": {"tone": "b", "text": "a"}},
        ),
    ],
)
def test_a_case_with_no_name_outlives_a_new_variable(repo, echo, before, after):
    keys = {"prompt": "p.md", "messages": SUMMARISE, "model": MODEL, "checks": [contains("30")]}
    suite(repo.write("p.md", PROMPT), cases=[before], **keys).commit()
    suite(repo.branch().replace("p.md", "kind", "{{tone}}"), cases=[after], **keys)
    assert check(repo, "--fail-on", "weakened")["exit_code"] == 0
    report = check(repo.replace("p.md", "30", "14"))
    assert [each["change"] for each in report["suites"][0]["cases"]] == ["regression"]


@pytest.mark.parametrize(
    "keys", [{}, {"model": MODEL, "messages": [{"role": "user", "content": "Hi"}]}]
)
def test_to_point_the_suite_at_a_copy_of_a_prompt_that_broke_is_a_relaxation(repo, echo, keys):
    cases = [case("window", "30 days"), case("tone", "kind")]
    suite(repo.write("support.md", PROMPT), prompt="support.md", cases=cases, **keys).commit()
    repo.branch().write("copy.md", PROMPT).replace(FILE, "support.md", "copy.md")
    assert check(repo)["weakened"] == []
    report = check(repo.replace("support.md", "30", "14"))
    assert [(each["case"], each["how"]) for each in report["weakened"]] == [("window", "relaxed")]


def test_to_drop_the_model_is_a_relaxation_and_the_input_is_told(repo, echo):
    echo.script = lambda call: "30 days" if "kind" in call.system else "No."
    cases = [case("window", "30 days", input="When?")]
    suite(repo.write("p.md", PROMPT), prompt="p.md", model=MODEL, cases=cases).commit()
    report = check(suite(repo.branch().replace("p.md", "kind", "curt"), prompt="p.md", cases=cases))
    assert [each["how"] for each in report["weakened"]] == ["relaxed"]
    assert [each["code"] for each in report["diagnostics"]] == ["unused-input"]


@pytest.mark.parametrize(("judge", "is_told"), [("", True), (", model: wise", False)])
def test_a_judge_that_moves_with_the_model_is_named(repo, model, judge, is_told):
    model.script = lambda call: "Hello" if call.system == "Greet." else verdict(True)
    case = f"cases: [{{input: Hi, checks: [{{type: llm_judge, rubric: It greets{judge}}}]}}]"
    repo.write("p.md", "Greet.").write("dna-ci.yaml", f"prompt: p.md\nmodel: old\n{case}").commit()
    run = repo.branch().replace("dna-ci.yaml", "model: old", "model: new").run("check")
    assert (run.code, "'old' graded the base, and 'new' this change" in run.out) == (0, is_told)


@pytest.mark.parametrize(("wanted", "code"), [("30 days", 1), ("returns.md", 0), ("Never", 0)])
def test_a_retrieved_passage_does_not_stand_in_for_the_answer(repo, model, wanted, code):
    found = {"page_content": "Returns take 30 days.", "source": "returns.md"}
    model.script = lambda call: Raw(200, {"answer": "Never.", "source_documents": [found]})
    case = f"cases: [{{input: When, checks: [{{type: contains, value: {wanted}}}]}}]"
    repo.write("dna-ci.yaml", f"target: {{type: app}}\n{case}")
    assert repo.run("check", "--target", f"app={model.url}/ask").code == code
