"""`dna-ci import promptfoo`: what it writes passes and fails as the config did."""

import json
import random
import shutil

import pytest
import yaml

from tests.support.model import Model, Raw, verdict
from tests.support.project import ROOT, Project

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
BASE = {"prompts": ["Say {{word}}"], "providers": ["openai:small"]}
KEY = "Zq8w7Xk2Lm9Pv4Rt6Yb1"


@pytest.fixture
def shop(tmp_path):
    return Project(tmp_path / "shop").init()


def imported(shop, *more, **config):
    shop.write("promptfooconfig.yaml", yaml.safe_dump(BASE | config, sort_keys=False))
    run = shop.run("import", "promptfoo", "promptfooconfig.yaml", "--json", *more)
    assert run.code == 0, run.out + run.err
    assert (valid := shop.run("validate")).code == 0, valid.out + valid.err
    return json.loads(run.out)


def asserting(*assertions, **keys):
    return [{"vars": {"word": "hi"}, "assert": list(assertions), **keys}]


def statuses(shop, done, model, env=None):
    options, env = ("--no-cache", "--json", *done["options"]), model.env | (env or {})
    runs = (shop.run("eval", "run", s, "--scope", s, *options, env=env) for s in done["suites"])
    return [
        case["status"] for run in runs for case in json.loads(run.out)["run"]["spec"]["results"]
    ]


def sent(shop, done):
    with Model() as model:
        statuses(shop, done, model)
    return sorted({call.input for call in model.calls})


def suites(shop):
    return list(yaml.safe_load_all(shop.read("shop.dna-ci.yaml")))


def js(*row):
    return pytest.param(*row, marks=needs_node)


@pytest.mark.parametrize(
    ("assertion", "good", "bad"),
    [
        ("{type: icontains, value: DAYS}", "30 days", "soon"),
        ("{type: contains, value: no}", "no", "False"),
        ("{type: not-contains-all, value: [a, b]}", "a", "a b"),
        ("{type: not-icontains-any, value: 'x, \"a, b\"'}", "a", "A, B"),
        ("{type: contains-any, value: ['{{word}}', 7]}", "hi", "8"),
        ("{type: not-equals, value: a.c}", "abc", "a.c"),
        ("{type: equals, value: {a: 1}}", '{"a":1}', '{"a":true}'),
        ("{type: starts-with, value: '{#'}", "{# x", "x {#"),
        (r"{type: regex, value: '^(?<w>\w+)\s\d$'}", "cafe 3", "café 3"),
        ("{type: is-json, value: {required: [a]}}", '{"a": 1}', "{}"),
        ("{type: not-is-json}", "text", "[1]"),
        ("{type: equals, value: Sure}", "Sure", '{"answer": "Sure"}'),
        ("{type: contains, value: Paris}", '{"reasoning": "Paris", "answer": "x"}', "P&#97;ris"),
        ("{type: equals, value: '{{word | upper}}{{gone or 1}}'}", "HI1", "hi1"),
        ("{type: not-contains, value: a - b}", "a — b", "a - b"),
        (r"{type: regex, value: '^[\w-.]+$'}", "a-b.c", "a,b"),
        ("{type: is-json, value: {items: {format: uri}}}", '["https://a.example"]', '["a b"]'),
        ("{type: is-json, value: {items: {type: string, nullable: true}}}", "[null]", "[1]"),
        ("{type: is-json, value: {properties: {format: {const: a}}}}", '{"b": 1}', '{"format": 1}'),
        ("{type: is-json, metric: m}, {type: regex, value: '1', metric: m}", "[1]", "[2]"),
        ("{type: contains-json}", 'See {"a": 1}.', "See [1]."),
        ("{type: word-count, value: {max: 2}}", "a b", "a b c"),
        ("{type: levenshtein, value: kitten, threshold: 2}", "sittin", "sitting"),
        ("{type: python, value: len(output) / 10, threshold: 0.5}", "12345", "1234"),
        ("{type: not-python, value: \"context['vars']['word'] in output\"}", "no", "hi"),
        ("{type: python, value: 'json.loads(output)[0]'}", "[1]", "raises"),
        (
            "{type: assert-set, threshold: .5, assert: [{type: is-json}, {type: regex, value: a}]}",
            "a",
            "b",
        ),
        js("{type: javascript, value: 'const n = output.length; n > 2'}", "abc", "ab"),
        js("{type: not-javascript, value: 'JSON.parse(output).a'}", '{"a": 0}', "throws"),
        js("{type: equals, value: '1', transform: 'JSON.parse(output).a'}", '{"a": 1}', "1"),
    ],
)
def test_an_assertion_keeps_its_meaning(shop, assertion, good, bad):
    tests = f"- {{vars: {{word: hi}}, assert: [{assertion}]}}\n"
    done = imported(shop.write("tests.yaml", tests), tests="file://tests.yaml")
    assert (done["cases"], done["left_out"]) == (1, [])
    for reply, status in ((good, "passed"), (bad, "failed")):
        with Model(lambda call, reply=reply: reply) as model:
            assert statuses(shop, done, model) == [status]


@pytest.mark.parametrize(
    ("passed", "score", "status"),
    [(True, 0.9, "passed"), (True, 0.5, "failed"), (False, 0.9, "failed")],
)
def test_a_rubric_with_a_threshold_wants_the_verdict_and_the_score(shop, passed, score, status):
    rubric = {"type": "llm-rubric", "value": "It says {{word}}.", "threshold": 0.8}
    done = imported(shop, tests=asserting(rubric | {"provider": "anthropic:messages:judge"}))
    grade = json.dumps(json.loads(verdict(passed)) | {"score": score})
    with Model(lambda call: grade if call.model == "judge" else "hi") as model:
        assert statuses(shop, done, model) == [status]
    assert "It says hi." in model.calls[-1].system


@pytest.mark.parametrize(
    ("test", "named"),
    [
        (asserting({"type": "cost", "threshold": 0.1}), "cost"),
        (asserting({"type": "is-json", "weight": 0}), "weight"),
        (asserting({"type": "regex", "value": "(?i)hi"}), "JavaScript rejects"),
        (asserting({"type": "regex", "value": "("}), "not a regular expression"),
        (asserting({"type": "llm-rubric", "value": "x", "transform": "output.a"}), "transform"),
        (asserting({"type": "llm-rubric", "value": "x", "provider": "groq:big"}), "address"),
        (asserting({"type": "python", "value": "context['logProbs']"}), "logProbs"),
        (asserting({"type": "python", "value": "0.7"}, threshold=0.5), "threshold"),
        (asserting(options={"transformVars": "vars"}), "transformVars"),
        (asserting(vars={"word": "file://make.py"}), "make.py"),
        (asserting(vars={"word": "file://.env"}), ".env"),
        (asserting(vars={"api_key": KEY}), "api_key"),
        (asserting(vars={"word": "a", "login": {"token": KEY}}), "token"),
        (asserting({"type": "python", "value": "True", "config": {"apiKey": KEY}}), "apiKey"),
        (asserting({"type": "python", "value": f"ask(api_key='{KEY}')"}), "api_key"),
        (asserting({"type": "javascript", "value": "const {trace} = context; !trace"}), "trace"),
        (asserting({"type": "is-json", "value": {"format": "ipv6"}}), "ipv6"),
        (asserting({"type": "llm-rubric", "value": "x", "provider": {"embedding": "e"}}), "`text`"),
        (asserting(vars={"word": "file://../outside.txt"}), "outside.txt"),
    ],
)
def test_a_case_that_lost_something_is_named_and_skipped(shop, test, named):
    shop.write(".env", KEY).write("../outside.txt", KEY)
    done = imported(shop, tests=[*test, {"vars": {"word": "kept"}}])
    assert [named in each["reason"] for each in done["left_out"]] == [True]
    assert KEY.lower() not in shop.read("shop.dna-ci.yaml").lower()
    with Model() as model:
        assert statuses(shop, done, model) == ["skipped", "passed"]


def test_no_case_runs_without_the_default_test(shop):
    done = imported(shop, defaultTest="file://gone.yaml", tests=asserting())
    assert done["skipped"] == done["cases"] == 1


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("{{yes}} {{nil}}|{{gone}}|{{one}} {{list}} {{inner}}", "true ||1 1,2 <hi>"),
        ("{{map | dump}} {{list.length}} {{gone | default('d')}}", '{"a":"é<"} 2 d'),
        ("{% for k, v in map %}{{k}}={{v}}{% endfor %}", "a=é<"),
        ("{% if word === 'x' %}x{% elseif word %}{{word | upper}}{% endif %}", "HI"),
        ("{% for i in order.items %}{{i}}{% endfor %} {{order.items.length}}", "12 2"),
        ("{% if one == 1 %}one{% endif %} {{ gone or 'd' }} {{tiny}}", "one d 0.00001"),
        ("{{word}} and {{ open", "{{word}} and {{ open"),
    ],
)
def test_a_template_gives_what_nunjucks_gave(shop, prompt, text):
    values = {"yes": True, "nil": None, "one": 1.0, "list": [1, 2], "map": {"a": "é<"}}
    more = {"order": {"items": [1, 2]}, "tiny": 1e-5}
    tests = [{"vars": values | more | {"word": "hi", "inner": "<{{word}}>"}}]
    assert sent(shop, imported(shop, prompts=[prompt], tests=tests)) == [text]


@pytest.mark.parametrize(
    "prompt",
    [
        *("{{word | title}}", "{{env.HOME}}", "{{map.yes}}", "{% set a = map.yes %}{{a}}"),
        *("{{ word == 'a' }}", "{% if digit == 1 %}one{% endif %}", "{{ map.yes | length }}"),
        *("{{chat | dump}}", '{"ask": "{{word}}"}'),
    ],
)
def test_a_template_that_would_differ_is_left_out(shop, prompt):
    values = {"word": "a", "digit": "1", "map": {"yes": True}}
    chat = [{"role": "user", "content": "hi"}]
    done = imported(shop, prompts=[prompt], tests=[{"vars": values | {"chat": chat}}])
    assert done["left_out"] and done["skipped"] == 1


def test_a_plain_prompt_reaches_anthropic_without_its_blank_lines(shop):
    config = {"prompts": ["One\n\n  {{word}}\n"], "providers": ["anthropic:messages:big"]}
    assert sent(shop, imported(shop, tests=asserting(), **config)) == ["One\nhi"]


@pytest.mark.parametrize(
    ("model", "config", "settings"),
    [
        ("claude-haiku-4-5", {}, {"temperature": 0, "max_tokens": 1024}),
        ("claude-haiku-4-5", {"temperature": 1, "top_p": 0.5}, {"top_p": 0.5, "max_tokens": 1024}),
        ("claude-opus-4-7", {"temperature": 0}, {"max_tokens": 1024}),
        ("claude-sonnet-5-5", {}, {"max_tokens": 2048}),
    ],
)
def test_claude_gets_only_the_settings_that_it_takes(shop, model, config, settings):
    imported(shop, providers=[{"id": f"anthropic:{model}", "config": config}], tests=asserting())
    assert suites(shop)[0]["target"] == {"type": "llm", "model": f"anthropic:{model}", **settings}


@pytest.mark.parametrize(("score", "status"), [(0.7, "passed"), (0.6, "failed")])
def test_g_eval_goes_by_the_score_of_the_grader_among_the_options(shop, score, status):
    tests = asserting({"type": "g-eval", "value": ["Is short", "Is kind"]})
    done = imported(shop, tests=tests, commandLineOptions={"grader": "openai:judge"})
    grade = json.dumps(json.loads(verdict(False)) | {"score": score})
    with Model(lambda call: grade if call.model == "judge" else "hi") as model:
        assert statuses(shop, done, model) == [status]
    assert "- Is short\n- Is kind" in model.calls[-1].system


def test_a_judge_needs_no_transform_that_removes_reasoning(shop):
    options = {"transform": r"output.replace(/<think>[\s\S]*?<\/think>/g, '').trim()"}
    rubric = {"type": "llm-rubric", "value": "It greets.", "provider": "openai:judge"}
    done = imported(shop, tests=asserting(rubric, options=options))
    with Model(lambda c: verdict(True) if c.model == "judge" else "<think>Hm.</think>Hi") as model:
        assert statuses(shop, done, model) == ["passed"]
    assert "Hm." not in model.calls[-1].input


def test_a_file_of_tests_finds_its_variables_beside_itself(shop):
    shop.write("t/a.yaml", "- vars: v.yaml").write("t/v.yaml", "word: near")
    shop.write("v.yaml", "word: far")
    assert sent(shop, imported(shop, tests="file://t/a.yaml")) == ["Say near"]


def test_a_tests_options_set_the_model_and_the_prefix(shop):
    tests = [*asserting(), *asserting(options={"temperature": 0.7, "prefix": "Do: "})]
    with Model() as model:
        statuses(shop, imported(shop, tests=tests), model)
    asked = [(call.input, call.body["temperature"]) for call in model.calls]
    assert asked == [("Say hi", 0), ("Do: Say hi", 0.7)]


def test_tests_come_from_files_scenarios_and_lists(shop):
    shop.write("t/a.csv", "word,__expected,__description\ncsv,icontains: CSV,From a sheet\n")
    shop.write("t/b.jsonl", '{"vars": {"word": "line"}}\n')
    scenario = {"config": [{"vars": {"word": "scene"}}], "tests": [{}]}
    tests = ["file://t/*", {"vars": {"word": ["one", "two"]}}]
    default = {"assert": [{"type": "not-contains", "value": "sorry"}], "options": {"suffix": "!"}}
    done = imported(shop, tests=tests, scenarios=[scenario], defaultTest=default)
    assert sent(shop, done) == [f"Say {w}!" for w in ("csv", "line", "one", "scene", "two")]
    [suite] = suites(shop)
    assert suite["checks"] == [{"type": "not_contains", "value": "sorry", "verbatim": True}]
    assert suite["cases"][0]["name"] == "from-a-sheet"


def test_an_edit_to_a_prompt_file_or_a_variables_file_is_tested(shop):
    shop.write("ask.txt", "{{rules}} Say {{word}}\n").write("a.md", "A {{x}}.\n").write(
        "b.md", "B."
    )
    tests = [{"vars": {"word": "hi", "rules": "file://*.md"}}]
    done = imported(shop, prompts=["file://ask.txt"], tests=tests)
    assert sent(shop, done) == ["A {{x}}. Say hi", "B. Say hi"]
    shop.replace("ask.txt", "Say", "Shout").replace("b.md", "B", "C")
    assert sent(shop, done) == ["A {{x}}. Shout hi", "C. Shout hi"]


def test_each_prompt_runs_on_the_providers_that_take_it(shop):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{word}}"}]
    shop.write("chat.json", json.dumps(chat))
    prompts = [{"id": "file://chat.json", "label": "chat"}, {"raw": "{{word}}?", "label": "bare"}]
    providers = ["anthropic:messages:big", {"id": "groq:fast", "prompts": ["bare"]}]
    done = imported(shop, prompts=prompts, providers=providers, tests=asserting())
    assert done["suites"] == ["shop-chat-big", "shop-bare-big", "shop-bare-fast"]
    assert done["environment"][1]["variables"]["OPENAI_API_KEY"] == "$GROQ_API_KEY"
    assert "groq.com" not in shop.read("shop.dna-ci.yaml")
    with Model() as model:
        assert statuses(shop, done, model) == ["passed"] * 3
    asked = {(call.model, call.system, call.input) for call in model.calls}
    assert asked == {("big", "Be brief.", "hi"), ("big", None, "hi?"), ("fast", None, "hi?")}


@pytest.mark.parametrize("parser", ["json.data[0].said", js("json.data.map(d => d.said).join()")])
def test_an_http_provider_gets_the_same_request(shop, parser):
    with Model(lambda call: Raw(200, {"data": [{"said": "fine"}]})) as app:
        config = {"url": f"{app.url}/ask", "method": "POST", "transformResponse": parser}
        config |= {"headers": {"X-Key": KEY}, "body": {"q": "{{prompt}}", "w": "{{word}}"}}
        tests = asserting({"type": "equals", "value": "fine"})
        done = imported(shop, providers=[{"id": "http", "config": config}], tests=tests)
        assert statuses(shop, done, app, {"APP_SHOP_APP_X_KEY": KEY}) == ["passed"]
    assert (app.calls[0].body, app.calls[0].headers["x-key"]) == ({"q": "Say hi", "w": "hi"}, KEY)


@needs_node
@pytest.mark.parametrize(
    ("parser", "assertion", "good", "bad"),
    [
        ("json.d", {"type": "python", "value": "'a' in output"}, {"a": 1}, {"b": "a"}),
        ("json.d", {"type": "javascript", "value": "output.length === 2"}, [1, 2], [1]),
        ("json.d || 0", {"type": "equals", "value": "3"}, 3, 4),
        (None, {"type": "contains", "value": '"d":"é"'}, "é", "e"),
    ],
)
def test_an_answer_that_is_data_is_read_as_data(shop, parser, assertion, good, bad):
    for data, status in ((good, "passed"), (bad, "failed")):
        with Model(lambda call, data=data: Raw(200, {"d": data})) as app:
            config = {"url": app.url, "body": {"q": "{{prompt}}"}, "transformResponse": parser}
            providers = [{"id": "http", "config": config}]
            done = imported(shop, "--force", providers=providers, tests=asserting(assertion))
            assert statuses(shop, done, app) == [status]


def test_the_teams_code_is_told_what_it_may_hand_on(shop):
    shop.write("app.py", "def call_api(p, o, c): return {'output': c['test']['metadata']['say']}")
    shop.write("inner.py", "def differs(out, c): return out != c['vars']['word']")
    shop.write("own.py", "from inner import differs as get_assert")
    own = {"type": "python", "value": "file://own.py"}
    tests = [*asserting(own, metadata={"say": "bye"}), *asserting(own, metadata={"say": "hi"})]
    done = imported(shop, providers=["file://app.py"], tests=tests)
    with Model() as model:
        assert statuses(shop, done, model) == ["passed", "failed"]


def test_code_runs_in_a_check_and_never_in_the_import(shop):
    mark = "open('ran', 'w').close()\nprint('noise')\n"
    shop.write("app.py", mark + "def call_api(p, o, c): return {'output': {'said': p}}\n")
    shop.write("own.py", mark + "def same(out, c): return out['said'] == c['prompt']\n")
    tests = asserting({"type": "python", "value": "file://own.py:same"})
    done = imported(shop, providers=["file://app.py"], tests=tests)
    assert not (shop.path / "ran").exists()
    with Model() as model:
        assert statuses(shop, done, model) == ["passed"]


@pytest.mark.parametrize(("model", "text"), [("openai:m", "hi\n hi"), ("anthropic:m", "hi\nhi")])
def test_a_prompt_function_asks_the_model(shop, model, text):
    shop.write("p.py", r"def make(context): return context['vars']['word'] + '\n {{word}}'")
    done = imported(shop, prompts=["file://p.py:make"], providers=[model], tests=asserting())
    assert sent(shop, done) == [text]


def test_no_key_is_written_or_printed(shop):
    http = {"url": f"http://127.0.0.1/?key={KEY}", "body": {"token": KEY}, "headers": {"A": KEY}}
    providers = [
        {
            "id": "openai:small",
            "config": {"apiKey": KEY, "apiBaseUrl": f"http://u:{KEY}@127.0.0.1"},
        },
        {"id": "http", "config": http},
        {"id": f"exec:./app --token {KEY}", "config": {"env": {"DB": KEY}, "password": "hunter2"}},
        {"id": "file://app.py", "config": {"service": "file://service.json"}},
        {"id": f"webhook:http://127.0.0.1/{KEY}"},
    ]
    shop.write("service.json", json.dumps({"api_key": KEY}))
    done = imported(shop, providers=providers, tests=asserting(), env={"OPENAI_API_KEY": KEY})
    texts = (json.dumps(done) + "".join(map(shop.read, done["files"]))).lower()
    assert KEY.lower() not in texts and "hunter2" not in texts


def test_nothing_is_replaced_without_force(shop):
    imported(shop, tests=asserting())
    shop.write("shop.dna-ci.yaml", "mine")
    run = shop.run("import", "promptfoo", "promptfooconfig.yaml")
    assert (run.code, shop.read("shop.dna-ci.yaml")) == (2, "mine") and "--force" in run.err
    assert imported(shop, "--force", tests=asserting())["replaced"] == ["shop.dna-ci.yaml"]


@pytest.mark.parametrize("text", ["a: [", "- a", "redteam: {a: 1}\nproviders: [echo]", ""])
def test_a_config_with_nothing_to_convert_writes_nothing(shop, text):
    run = shop.write("c.yaml", text).run("import", "promptfoo", "c.yaml")
    assert run.code == 2 and "hint" in run.err and not list(shop.path.glob("*.dna-ci.yaml"))


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_written_of_a_damaged_config_is_valid(shop, seed):
    http = {"url": "http://127.0.0.1", "body": {"q": "{{prompt}}"}, "headers": {"A": "b"}}
    types = ("contains-any", "regex", "is-json", "llm-rubric", "python", "latency", "word-count")
    checks = [{"type": each, "value": "a: 1", "threshold": 1, "metric": "m"} for each in types]
    config = {
        "prompts": [{"raw": "{{word}}", "label": "a", "config": {"seed": 1}}],
        "providers": [{"id": "openai:m", "config": {"top_p": 1}}, {"id": "http", "config": http}],
        "defaultTest": {"options": {"provider": {"id": "openai:j"}}},
        "tests": asserting(*checks, description="d"),
    }
    chance, holders = random.Random(seed), [config]
    for each in holders:
        members = each.values() if isinstance(each, dict) else each
        holders += [member for member in members if isinstance(member, dict | list)]
    for holder in chance.sample(holders, 3):
        key = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice([None, "", -1, True, [], {}, [[1]], {"a": 1}, "{{", "file://"])
    run = shop.write("c.json", json.dumps(config)).run("import", "promptfoo", "c.json")
    assert run.code in (0, 2)
    assert run.code == 2 or (valid := shop.run("validate")).code == 0, valid.out


def test_the_manuals_example_runs(shop):
    blocks = (ROOT / "docs/moving-from-promptfoo.md").read_text(encoding="utf-8").split("```")
    shop.write("promptfooconfig.yaml", blocks[1].removeprefix("yaml"))
    runs = [shop.run(*line.split()[1:]) for line in blocks[3].splitlines()[1:]]
    assert [run.code for run in runs] == [0, 0]
    assert "Nothing was left out." in runs[0].out and "--check 'summary-brief=" in runs[0].out
