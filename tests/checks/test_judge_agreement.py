"""`judge agreement` holds saved replies to an experiment's evaluators."""

import pytest

from dna_ci.comparison.agreement import Agreement
from dna_ci.comparison.trust import trust_in
from tests.support.manual import examples, steps
from tests.support.model import KEY, verdict
from tests.support.project import notes
from tests.support.quality import experiment, quality, with_file
from tests.support.snapshots import assert_snapshot

JUDGE = {"type": "llm_judge", "rubric": "It is right."}
MATCH = {"type": "reference_match"}


def item(name, reply, label, **more):
    return {
        "name": name,
        "input": name,
        "expected": "30 days",
        "reply": reply,
        "label": label,
    } | more


ITEMS = [
    item("right", "You have 30 days.", "pass"),
    item("reworded", "A month.", "pass"),
    item("wrong", "You have 90 days.", "fail"),
    item("rude", "30 days, you fool.", "fail"),
    item("evasive", "Ask later.", "fail"),
]


@pytest.fixture
def agree(folder, model):
    """Runs the command. The judge fails "Ask later" and "fool", and passes all else."""

    def judge(call):
        assert "You grade" in call.system
        is_bad = "Ask later" in call.input or "fool" in call.input
        return verdict(not is_bad, "it is unhelpful" if is_bad else "it names a period")

    def run(*args, items=ITEMS, evaluators=(JUDGE, MATCH), **spec):
        if items:
            quality(folder).add("Dataset", "goldens", agent="clerk", items=items)
        experiment(folder, evaluators=list(evaluators), **spec)
        return folder.run("judge", "agreement", "quality", *args, env=model.env)

    model.script = judge
    return run


def figures(row):
    return tuple(row[key] for key in ("items", "agreement", "false_passes", "false_fails", "kappa"))


def test_each_evaluator_and_all_together_are_held_to_the_labels(agree, model):
    run = agree("--json", repeat=3)
    judge, match = run.json["evaluators"]
    assert (run.code, [call.model for call in model.calls]) == (0, ["small"] * 5)
    assert figures(judge) == pytest.approx((5, 0.8, 1, 0, 8 / 13))
    assert figures(match) == pytest.approx((5, 0.6, 1, 1, 1 / 6))
    assert figures(run.json["all"]) == pytest.approx((5, 0.8, 0, 1, 6 / 11))
    found = {d["name"]: [c["evaluator"] for c in d["checks"]] for d in run.json["disagreements"]}
    assert found == {"reworded": [MATCH["type"]], "wrong": ["llm_judge"], "rude": [MATCH["type"]]}
    assert agree("--json").json["usage"]["cached"] == len(model.calls) == 5


def test_the_text(agree):
    others = [item("draft", "No.", "fail", status="draft"), {"input": "New", "reply": "Hi"}]
    assert_snapshot("judge-agreement.txt", agree(items=ITEMS + others).out)


def test_the_manuals_example(folder, model):
    page = "docs/judges.md"
    folder.write("returns.dna-ci.yaml", examples(page, "yaml")[0])
    model.script = lambda call: verdict("Nothing" not in call.input, "It says who pays.")
    [(line, shown)] = steps(examples(page, "console")[0])
    assert folder.run(*line.split()[1:], env=model.env).out == shown


@pytest.mark.parametrize(
    ("counts", "unscored", "trusted", "said"),
    [
        ((15, 1, 3, 14), 0, True, "agrees with 29 of 33"),
        ((20, 3, 0, 17), 0, False, "passed 3 of 20"),
        ((15, 0, 5, 20), 0, False, "failed 5 of 20"),
        ((900, 0, 100, 15), 0, False, "kappa"),
        ((50, 0, 0, 14), 0, None, "too few labels (50 pass, 14 fail)"),
        ((3, 3, 0, 0), 0, False, "too few labels"),
        ((50, 0, 0, 0), 0, None, "only one kind of label (pass)"),
        ((0, 0, 0, 50), 0, None, "only one kind of label (fail)"),
        ((50, 0, 0, 50), 1, None, "1 reply could not be scored"),
        ((0, 0, 0, 0), 0, None, "applies to no labelled reply"),
    ],
)
def test_the_word_on_trust(counts, unscored, trusted, said):
    found = trust_in(Agreement(*counts), unscored)
    assert found.trusted is trusted and said in found.reason


def test_a_mapped_file_with_enough_labels_earns_trust(agree, folder):
    rows = [f"q{n},{'Ask later' if n % 2 else 'Yes'},{'no' if n % 2 else 'yes'}" for n in range(30)]
    with_file(quality(folder), "rows.csv", "\n".join(["question,said,ok", *rows]))
    folder.add("Dataset", "goldens", file="rows.csv", columns={"reply": "said", "label": "ok"})
    assert "llm_judge can be trusted to gate" in agree(items=None, evaluators=[JUDGE]).out


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"reply": "", "label": ""}, "no labelled reply"),
        ({"label": ""}, "with a reply and no label: one"),
        ({"reply": ""}, "with a label and no reply: one"),
        ({"status": "draft"}, "still in draft: one"),
        ({"simulated_user": {"goal": "Ask."}}, "earlier answers are not saved"),
    ],
)
def test_nothing_labelled_is_exit_2(agree, model, changes, said):
    run = agree(items=[item("one", "Yes", "pass") | changes], evaluators=[JUDGE])
    assert (run.code, model.calls, run.out) == (2, [], "")
    assert "nothing is labelled" in run.err and said in run.err


def test_an_invalid_experiment_is_exit_2(agree):
    assert agree(dataset="missing").code == 2
    assert agree(evaluators=[{"type": "llm_judge"}]).code == 2


def test_a_judge_that_gives_no_answer_is_exit_3_and_no_false_fail(agree, model):
    judge = model.script
    model.script = lambda call: "Hm." if "A month" in call.input else judge(call)
    run = agree("--json")
    assert (run.code, [each["name"] for each in run.json["unscored"]]) == (3, ["reworded"])
    assert (figures(run.json["all"]), run.json["all"]["trusted"]) == ((4, 1, 0, 0, 1), None)
    assert "no readable verdict" in run.err


def test_the_live_options(agree, model):
    assert "5 calls would be made (5 to small)" in agree("--dry-run").out
    assert agree("--max-calls", 4).code == 3
    assert "--offline skipped 5" in agree("--offline").out
    assert agree("--offline", "--json", evaluators=[MATCH]).json["all"]["items"] == 5
    assert model.calls == []
    assert agree("--max-calls", 5).code == 0


def test_groundedness_sees_the_prompt(agree, model):
    agree(evaluators=[{"type": "llm_judge", "template": "groundedness"}])
    assert all("You know: 30 days" in call.input for call in model.calls) and model.calls


def test_an_app_is_not_called_and_need_not_be_registered(agree, model):
    spec = {"target": {"type": "app"}, "evaluators": [JUDGE | {"model": "judge"}]}
    assert agree(**spec).code == agree("--target", f"app={model.url}/app", **spec).code == 0
    assert {call.model for call in model.calls} == {"judge"}


def test_checks_that_a_text_cannot_answer_are_left_out_and_an_items_own_count(agree):
    own = [{"type": "not_contains", "value": "fool"}, {"type": "tool_called", "name": "find"}]
    items = [item("rude", "<think>90 days?</think>30 days, you fool.", "fail", checks=own)]
    run = agree("--json", items=items, evaluators=[MATCH, {"type": "max_latency", "value": 1}])
    [match] = run.json["evaluators"]
    assert (match["false_passes"], run.json["all"]["false_passes"]) == (1, 0)
    assert "left out max_latency, tool_called" in notes(run)


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_saved_replies_are_masked_and_inert(agree, model, tmp_path, form):
    card, token = "4539 1488 0343 6467", "ghp_" + "a1B2c3D4e5F6" * 3
    reply = f"{KEY} {card} {token}\n::error::x ##[error]y \x1b[31m"
    model.script = lambda call: verdict(False, f"It says {reply}")
    items = [item("leaky", reply, "pass", input=f"My card is {card}")]
    run = agree(*form, "--cache", tmp_path / "kept", items=items)
    stored = "".join(p.read_text() for p in (tmp_path / "kept").rglob("*") if p.is_file())
    assert "It says" in run.out and "It says" in stored and KEY not in model.calls[0].input
    assert not any(secret in run.out + run.err + stored for secret in (KEY, card, token))
    assert not any(sign in run.out for sign in ("\x1b", "\n::error", "##[error"))


def test_a_group_is_measured_only_on_what_a_saved_reply_can_show(agree):
    called = {"type": "tool_called", "name": "find"}
    both = {"type": "all_of", "checks": [called, MATCH]}
    evaluators = [
        {"type": "any_of", "label": "or-refused", "checks": [{"type": "refused"}, MATCH]},
        {"type": "any_of", "label": "or-called", "checks": [called, MATCH]},
        {"type": "any_of", "label": "nested", "checks": [both, MATCH]},
        both | {"label": "and-called"},
    ]
    run = agree("--json", evaluators=evaluators)
    found = [(row["evaluator"], row["items"]) for row in run.json["evaluators"]]
    assert found == [("or-refused", 5), ("and-called", 5)]
    assert "left out refused, or-called, nested, tool_called" in notes(run)
