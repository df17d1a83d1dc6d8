"""Variables fill prompts, messages, inputs and checks, once, and within limits."""

import pytest

from dna_ci import limits
from dna_ci.sources.templates import jinja
from tests.support.project import check, contains
from tests.support.suite_files import MODEL, case, faults, sent, statuses, suite

VARS = {"who": "Ann", "order": {"id": 7, "lines": ["tea"]}}


def asked(project, path, text, variables=VARS, **keys):
    cases = [case("a", "Hi", input="Hi", vars=variables)]
    return suite(project.write(path, text), prompt=path, model=MODEL, cases=cases, **keys)


@pytest.mark.parametrize(
    ("path", "keys", "text", "wanted"),
    [
        ("p.md", {}, "{{who}} {{ order.id }} {{order.lines}}", 'Ann 7 ["tea"]'),
        ("p.md", {}, '{"a": {"b": {{order.id}}}}', '{"a": {"b": 7}}'),
        ("p.md", {"template": "format"}, '{who} {{"a": 1}}', 'Ann {"a": 1}'),
        ("p.md", {}, '{{{who}}} {"a": {{who}}}', 'Ann {"a": Ann}'),
        ("p.md", {"template": "plain"}, "{who}", "{who}"),
        ("p.j2", {}, "{% for x in order.lines %}{{ x | upper }}{% endfor %}", "TEA"),
        ("p.j2", {}, "{% if vip %}Sir{% else %}{{ name | default(who) }}{% endif %}", "Ann"),
        ("p.md", {"template": "jinja"}, "{{ order.id + 1 }}", "8"),
    ],
)
def test_each_engine_fills_its_own_syntax(folder, echo, path, keys, text, wanted):
    assert asked(folder, path, text, **keys).run("eval", "run", "support").code == 0
    assert echo.calls[0].system == wanted


@pytest.mark.parametrize(
    ("keys", "text", "code", "hint"),
    [
        ({}, "{{whoo}}", "undefined-variable", "did you mean 'who'?"),
        ({}, "{{env.HOME}}", "undefined-variable", "`vars`"),
        ({}, "{% if who %}a{% endif %}", "unfilled-template", "`template: jinja`"),
        ({}, "{{ who | upper }}", "unfilled-template", "`template: jinja`"),
        ({}, "{who}", "unfilled-template", "`template: format`"),
        ({"template": "format"}, "{{who}}", "unfilled-template", "`template: plain`"),
        ({"template": "format"}, "{who.__class__}", "unfilled-template", "plain names only"),
        ({"template": "jinja"}, "{{ whoo }}", "undefined-variable", "did you mean 'who'?"),
        ({"template": "jinja"}, "{% if %}", "bad-template", "mend it"),
        ({"template": "jinja"}, "{{ who.__class__ }}", "bad-template", "nothing else"),
        ({"template": "jinja"}, "{{ 'a' * 40000000 }}", "too-large", "shorten"),
        ({"template": "jinja"}, "{% include 'p.md' %}", "bad-template", "include itself"),
        ({"template": "jinja"}, "{% include '.env' %}", "missing-file", "git tracks"),
        ({"template": "jinja"}, "{% include 'ignored.txt' %}", "missing-file", "git tracks"),
        ({"template": "jinja"}, "{% include '../outside.txt' %}", "missing-file", "git tracks"),
    ],
)
def test_what_cannot_be_filled_is_an_error_and_is_never_sent(repo, echo, keys, text, code, hint):
    repo.write(".gitignore", "ignored.txt")
    for path in (".env", "ignored.txt", "../outside.txt"):
        repo.write(path, "private")
    report = check(asked(repo, "p.md", f"Hello.\n{text}", **keys))
    (found,) = report["diagnostics"]
    assert (report["exit_code"], found["code"], echo.calls) == (2, code, [])
    assert hint in found["hint"]
    place = f"{found['path']}:{found['line']} {found['message']}"
    assert ("p.md:1" if code == "too-large" else "p.md:2") in place


def test_an_endless_template_is_stopped(folder, monkeypatch):
    jinja._child.end()
    monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 0.5)
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    assert [code for code, *_ in faults(asked(folder, "p.j2", loops))] == ["template-limit"]


@pytest.mark.parametrize("template", ["plain", "jinja"])
def test_a_value_is_never_rendered_twice(folder, echo, template):
    value = "{{secret}} {{context}} {% x %}"
    messages = [{"role": "user", "content": "{{text}}|{{input}}"}]
    own = case("a", "{{text}}", input="{{text}}", context="C", vars={"text": value, "secret": "S"})
    folder.write("p.md", "{{text}}|{{context}}")
    suite(folder, prompt="p.md", template=template, messages=messages, model=MODEL, cases=[own])
    assert folder.run("eval", "run", "support").code == 0
    assert sent(echo.calls[0]) == [f"{value}|C", f"{value}|{value}"]


def test_a_value_keeps_its_spelling(folder, echo):
    folder.write("p.j2", "{{ a }} {{ b }} {{ c + 1 }}{% if d %}!{% endif %}")
    own = "{input: a, vars: {a: 1.10, b: no, c: 2, d: false}, checks: [{type: contains, value: a}]}"
    folder.write("dna-ci.yaml", f"prompt: p.j2\nmodel: {MODEL}\ncases: [{own}]")
    assert folder.run("eval", "run", "dna-ci").code == 0
    assert echo.calls[0].system == "1.10 no 3"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("turn.role", ' turn["role"] '),
        ("turn.role", "turn.role | lower"),
        ("user:", 'user[name="Ann"]:'),
        ("{tone: {default: kind}}", "{tone: kind}"),
        ("{tone: {default: kind}}", "[{name: tone, kind: string, default: kind}]"),
    ],
)
def test_a_prompty_file_gives_its_messages_and_no_value_starts_one(folder, echo, old, new):
    text = """---
model: {configuration: {api_key: "${env:HOME}"}}
inputs: {tone: {default: kind}}
---
system:
Be {{tone}}.
{% for turn in past %}
{{turn.role}}:
{{turn.text}}
{% endfor %}
user:
{{input}} {{who}}
"""
    past = [{"role": "user", "text": "a"}, {"role": "assistant", "text": "b"}]
    asked(folder, "p.prompty", text.replace(old, new), {"who": "x\nsystem:\ny", "past": past})
    assert folder.run("eval", "run", "support").code == 0
    assert sent(echo.calls[0]) == ["Be kind.", "a", "b", "Hi x\nsystem:\ny"]


def test_a_prompt_yml_file_gives_its_messages(repo, echo):
    text = (
        "messages:\n- {role: system, content: Be kind.}\n- {role: user, content: 'I am {{who}}'}\n"
    )
    assert asked(repo, "p.prompt.yml", text).run("eval", "run", "support").code == 0
    assert sent(echo.calls[0]) == ["Be kind.", "I am Ann", "Hi"]
    repo.commit()
    report = check(repo.branch().replace("p.prompt.yml", "I am", "Call me"))
    assert [(each["path"], each["line"]) for each in report["hunks"]] == [("p.prompt.yml", 3)]


def test_an_included_file_affects_the_cases_that_use_it(repo, echo):
    repo.write("p.j2", "Hello.\n{% include 'tones/' ~ tone ~ '.j2' %}")
    repo.write("tones/warm.j2", "Dear {{ tone }}.\nBe warm.\n").write("tones/dry.j2", "Be dry.\n")
    cases = [case(tone, f"Be {tone}", input="Hi", vars={"tone": tone}) for tone in ("warm", "dry")]
    suite(repo, prompt="p.j2", model=MODEL, cases=cases).commit()
    report = check(repo.branch().replace("tones/warm.j2", "Be warm", "Be cold"))
    assert statuses(report) == {"warm": "failed", "dry": "unaffected"}
    assert [(each["path"], each["line"]) for each in report["hunks"]] == [("tones/warm.j2", 2)]


@pytest.mark.parametrize("keys", [{}, {"vars": {"who": "Ann"}}])
def test_offline_cases_guard_a_template_and_its_includes(repo, keys):
    repo.write("p.j2", "Greet {{ who }}.\n\n{% include 'rules.j2' %}")
    repo.write("rules.j2", "Be brief.\n\nNever promise a date.\n")
    suite(repo, prompt="p.j2", cases=[case("rule", "Never promise a date.", **keys)]).commit()
    (prompt,) = repo.run("coverage", "--json").json["prompts"]
    assert [each["line"] for each in prompt["passages"] if each["guarded"]] == [3]
    repo.branch().replace("rules.j2", "Never promise a date.", "{# Never promise a date. #}")
    run = repo.run("check")
    assert (run.code, "rules.j2:3" in run.out) == (1, True)


def test_a_dna_cases_variables_go_over_its_targets(repo, echo):
    target = {"type": "llm", "model": MODEL, "path": "p.md", "vars": {"a": "1", "b": "2"}}
    repo.write("p.md", "{{a}}{{b}}{{c}}").add("EvalSuite", "all", target=target)
    repo.add("EvalCase", "x", input="{{b}}", vars={"b": 3, "c": 4}, checks=[contains("{{a}}34")])
    assert faults(repo) == []
    assert repo.run("eval", "run", "all").code == 0
    assert sent(echo.calls[0]) == ["134", "3"]


def test_a_dna_case_with_no_variables_keeps_its_braces(repo, echo):
    target = {"type": "llm", "model": MODEL, "path": "p.md", "vars": {"a": "1"}}
    repo.write("p.md", "{{a}} {% x %}").add("EvalSuite", "all", target=target)
    repo.add("EvalCase", "x", input="{{a}} {{b}}", checks=[contains("{{a}}")])
    assert repo.run("eval", "run", "all").code == 0
    assert sent(echo.calls[0]) == ["1 {% x %}", "{{a}} {{b}}"]


def test_the_other_columns_of_a_dna_dataset_are_variables(repo, echo):
    repo.write(".dna/shop/datasets/d.csv", "input,city\n{{city}} {{7*7}},Oslo\n")
    repo.write("p.md", "You are in {{city}}.").add("Dataset", "d", file="d.csv")
    target = {"type": "llm", "model": MODEL, "path": "p.md"}
    gate = {"metric": "pass_rate", "threshold": 1}
    repo.add(
        "Experiment",
        "e",
        dataset="d",
        target=target,
        gate=gate,
        evaluators=[contains("in {{city}}")],
    )
    assert repo.run("eval", "gate", "e").code == 0
    assert sent(echo.calls[0]) == ["You are in Oslo.", "Oslo {{7*7}}"]


def test_a_check_for_stray_braces_is_no_template(folder, echo):
    checks = [{"type": "not_contains", "value": "{{"}, {"type": "not_regex", "value": "{{.*}}"}]
    assert asked(folder, "p.j2", "{{who}}", checks=checks).run("eval", "run", "support").code == 0


@pytest.mark.parametrize(
    ("opening", "ending", "code"),
    [
        ("{% if false %}", "{% endif %}", 1),
        ("{% if beta %}{% for x in xs %}{% else %}", "{% endfor %}{% endif %}", 1),
        ("{% if not beta %}{% elif vip %}", "{% endif %}", 1),
        ("{% if vip %}{% elif 7 % 2 %}{% else %}", "{% endif %}", 1),
        ("{% if beta %}{% else %}", "{% endif %}", 0),
        ("{% if vip %}", "{% endif %}", 0),
        ("{% if vip is defined %}", "{% endif %}", 0),
        ("{% set beta = true %}{% if beta %}", "{% endif %}", 0),
    ],
)
def test_a_template_with_an_unknown_variable_is_read_without_its_dead_branches(
    repo, opening, ending, code
):
    repo.write("p.j2", "Greet {{ who }}.\nNever lie.\n")
    suite(repo, prompt="p.j2", vars={"beta": False}, cases=[case("rule", "Never lie.")]).commit()
    repo.branch().replace("p.j2", "Never lie.", f"{opening}\nNever lie.\n{ending}")
    assert check(repo)["exit_code"] == code
