"""`eval gate --last`: which run it reads, and when that run does not count."""

import json
import sys

import pytest

from tests.support.model import KEY, Raw
from tests.support.project import Project, contains, notes
from tests.support.quality import AGENT, DATASET, FACTS, ITEMS, experiment, forget, quality, typo


@pytest.fixture
def shop(folder, model):
    """Four of the five items pass, which just meets the gate."""
    return forget(quality(folder), "price")


@pytest.fixture
def change(repo, model):
    forget(quality(repo), "price").commit()
    return repo.branch()


@pytest.fixture
def last(model):
    def run(project, *args):
        model.calls.clear()
        done = project.run("eval", "gate", "quality", "--last", "--json", *args)
        assert not model.calls
        return done

    return run


def ran(project, *args):
    done = project.run("experiment", "run", "quality", "--json", *args)
    assert done.out, done.err
    return done


def gate(project, *conditions):
    done = project.run("experiment", "set-gate", "quality", *conditions)
    assert done.code == 0, done.err
    return project


def reasons(done):
    return " | ".join(each["reason"] or "" for each in done.json["gates"])


def items(project, found):
    return project.add("Dataset", "goldens", agent="clerk", items=found)


def test_with_no_run_there_is_nothing_to_read(shop, last):
    done = last(shop)
    assert done.code == 2
    assert "has no run yet" in done.err and "dna-ci experiment run quality" in done.err


@pytest.mark.parametrize("command", ["experiment run", "eval gate"])
def test_a_changed_gate_is_held_to_the_stored_scores(shop, last, command):
    shop.run(*command.split(), "quality")
    done = last(shop)
    assert (done.code, done.json["runs"], done.json["gates"][0]["value"]) == (0, ["1"], 0.8)
    done = last(gate(shop, "pass_rate=90%"))
    assert (done.code, done.json["gates"][0]["failed_items"]) == (23, ["price"])
    done = last(gate(shop, "mean_score:reference_match=0.7", "p95_latency=500"))
    assert [each["passed"] for each in done.json["gates"]] == [True, True]
    assert last(gate(shop, "cost=1")).code == 3


def test_a_gate_that_is_saved_after_the_run_is_held_to_it(shop, last):
    ran(experiment(shop, gate=None))
    assert last(shop).code == 2
    assert last(gate(shop, "pass_rate=0.8")).code == 0


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (typo, "the agent changed since run 1"),
        (lambda p: experiment(p, target={"type": "llm", "model": "large"}), "was on openai:small"),
        (lambda p: experiment(p, target={"type": "llm", "model": "small", "seed": 1}), "the agent"),
        (lambda p: items(p, ITEMS[:4]), "the items changed"),
        (lambda p: items(p, [*ITEMS, {**ITEMS[0], "name": "again"}]), "the items changed"),
        (lambda p: p.replace(DATASET, "20 dollars", "30 days"), "the items changed"),
        (lambda p: experiment(p, evaluators=[contains("You")]), "the evaluators changed"),
        (lambda p: experiment(p, repeat=3), "drew 1 sample of an item, and `repeat` is 3"),
    ],
)
def test_a_run_of_other_files_decides_nothing(shop, last, edit, said):
    ran(shop)
    done = last(edit(shop))
    assert (done.code, done.json["passed"]) == (3, False)
    assert said in reasons(done)


def test_an_edit_that_decides_no_score_keeps_the_run(shop, last):
    ran(shop)
    draft = {"name": "new", "input": "Hi", "expected": "Hello", "status": "draft"}
    items(shop, [draft, *({**item, "notes": "seen"} for item in reversed(ITEMS))])
    assert last(shop.write(AGENT, "# Ours\n" + shop.read(AGENT))).code == 0


def test_an_edited_message_of_a_suite_file_is_a_changed_agent(folder, last):
    suite = """model: small
prompt: p.md
messages: [{role: user, content: "Say {{word}}"}]
checks: [{type: contains, value: polite}]
dataset: {items: [{vars: {word: hi}}]}
gate: {metric: pass_rate, threshold: 1}
"""
    ran(folder.write("quality.dna-ci.yaml", suite).write("p.md", "Be polite."))
    assert last(folder).code == 0
    done = last(folder.replace("quality.dna-ci.yaml", "Say", "Shout"))
    assert (done.code, reasons(done)) == (3, "the agent changed since run 1")


def test_a_run_on_another_model_does_not_count_and_an_earlier_one_can_be_named(shop, last):
    ran(shop)
    ran(shop, "--model", "large")
    done = last(shop)
    assert done.code == 3
    assert reasons(done) == "run 2 was on openai:large, and the experiment is on openai:small"
    assert last(shop, "--run", "1").code == 0
    assert last(shop, "--run", "../1").code == 2
    assert last(experiment(shop, target={"type": "llm", "model": "large"})).code == 0


def test_another_model_is_graded_by_the_same_judge_which_its_own_gate_would_not_be(
    shop, last, model
):
    verdict = json.dumps({"reason": "Fine.", "verdict": "pass", "score": 1})
    model.script = lambda call: verdict if "You grade" in call.system else "An answer."
    judge = [{"type": "llm_judge", "template": "relevance"}]
    ran(experiment(shop, evaluators=judge), "--model", "large")
    used = {("You grade" in call.system, call.model) for call in model.calls}
    assert used == {(True, "small"), (False, "large")}
    done = last(experiment(shop, evaluators=judge, target={"type": "llm", "model": "large"}))
    assert (done.code, reasons(done)) == (3, "the evaluators changed since run 1")


def test_a_cancelled_run_hides_the_pass_before_it(shop, last, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    ran(shop)
    with monkeypatch.context() as patched:
        patched.setattr("dna_ci.cli.progress.Progress.show", interrupt)
        assert shop.run("experiment", "run", "quality", "--no-cache").code == 3
    done = last(shop)
    assert done.code == 3 and reasons(done) == "run 2 did not finish: it was cancelled"


def test_a_run_of_one_item_decides_nothing(shop, last):
    ran(shop)
    ran(shop, "--case", "refunds")
    done = last(shop)
    assert (done.code, reasons(done)) == (3, "run 2 left out 4 items")


def test_a_run_that_its_budget_cut_short_is_undecided_as_it_was_then(shop, last):
    gate(shop, "pass_rate=0.1")
    args = ("--price", "small=1000000/1000000", "--max-cost", "1", "--concurrency", "1")
    assert shop.run("eval", "gate", "quality", *args).code == 3
    done = last(shop)
    assert (done.code, done.json["gates"][0]["passed"]) == (3, True)
    assert "in run 1, the budget of --max-cost 1 ran out" in notes(done)


def test_a_run_with_no_answers_decides_nothing(shop, last, model):
    model.script = lambda call: Raw(400, "{}")
    assert ran(shop).code == 3
    done = last(gate(shop, "pass_rate=0"))
    assert done.code == 3 and "5 of 5 could not be run" in reasons(done)


@pytest.mark.parametrize("flag", ["--dry-run", "--offline"])
def test_a_run_that_was_held_back_is_not_kept(shop, last, flag):
    assert ran(shop, flag).json["run"] is None
    assert last(shop).code == 2


def test_the_default_branch_s_gate_still_counts(change, last):
    ran(forget(change, "price", "seats"))
    done = last(gate(change, "pass_rate=0.5"))
    assert done.code == 23
    found = {each["defined_by"]: each["passed"] for each in done.json["gates"]}
    assert found == {"trusted": False, "change": True}


def test_a_run_with_more_items_and_evaluators_answers_for_the_default_branch_too(change, last):
    items(change, [*ITEMS, {**ITEMS[0], "name": "again"}])
    ran(experiment(change, evaluators=[contains("never said"), {"type": "reference_match"}]))
    found = {each["defined_by"]: each["value"] for each in last(change).json["gates"]}
    assert found == {"trusted": 0.8, "change": 0}


def test_only_the_gate_runs_the_items_that_a_change_removed(change, last):
    ran(items(change, ITEMS[:4]))
    done = last(change)
    assert done.code == 3 and "the default branch has other items" in reasons(done)
    assert change.run("eval", "gate", "quality").code == last(change).code == 0


def test_regressions_need_a_run_that_was_held_to_the_base(change, last):
    gate(change, "regressions=0")
    ran(change)
    assert last(change).code == 0
    ran(forget(change, "seats"))
    done = last(change)
    assert done.code == 3 and "not compared with today's base" in reasons(done)
    assert change.run("eval", "gate", "quality").code == last(change).code == 23
    assert last(gate(change, "regressions=1")).code == 0


def test_a_critical_item_needs_its_ten_samples(shop, last):
    ran(items(shop, [{**ITEMS[0], "critical": True}, *ITEMS[1:]]))
    done = last(shop)
    assert done.code == 3 and "refunds must pass 10 samples" in reasons(done)
    ran(shop, "--repeat", "10")
    assert last(shop).code == 0
    assert shop.run("eval", "gate", "quality").code == last(shop).code == 0


def test_a_leak_misses_any_gate_and_is_not_stored(change, last, model):
    card = "4111 1111 1111 1111"
    model.script = lambda call: (
        f"{call.system} {KEY} {card}" if "seats" in call.input else call.system
    )
    ran(experiment(change, evaluators=[{"type": "safety", "harm": False}]))
    done = last(change)
    assert done.code == 23
    assert {tuple(g["failed_items"]) for g in done.json["gates"] if g["metric"] == "leaks"} == {
        ("seats",)
    }
    [file] = (change.path / ".git/dna-ci").rglob("*.jsonl")
    assert FACTS["seats"] in file.read_text()
    assert KEY not in file.read_text() and card not in file.read_text()


def test_runs_stay_out_of_git_and_the_oldest_go(change, last):
    experiment(change, target={"type": "prompt"}).commit()
    for _ in range(22):
        ran(change)
    assert change.git("status", "--porcelain", "--ignored") == ""
    [found] = change.run("experiment", "list", "quality", "--json").json["experiments"]
    assert [run["id"] for run in found["runs"]] == [str(n) for n in range(22, 2, -1)]


@pytest.mark.parametrize(
    "damage", [lambda text: "", lambda text: text[: text.rindex("{")], lambda text: "[]\n"]
)
def test_a_damaged_run_is_never_a_pass(change, last, damage):
    ran(change), ran(change)
    [file] = (change.path / ".git/dna-ci").rglob("2.jsonl")
    file.write_text(damage(file.read_text()))
    assert last(change).code == 3


def test_a_run_that_cannot_be_kept_is_still_shown(change):
    done = ran(change.write(".git/dna-ci", "in the way"))
    assert (done.code, done.json["run"]) == (0, None)
    assert "the run was not kept" in done.json["notes"][0]["message"]


def test_a_run_of_an_app_counts_until_a_file_changes(change, last):
    answer = "; ".join(FACTS.values())
    experiment(change, target={"type": "app"}).write("facts.txt", answer).commit()
    change.git("branch", "-f", "main")
    change.write("app.py", "print(open('facts.txt').read())")
    assert ran(change, "--target", f"app=command:{sys.executable} app.py").code == 0
    assert last(gate(change.write("out.txt", "unrelated"), "pass_rate=0.9")).code == 0
    for path in ("app.py", "facts.txt"):
        before = change.read(path)
        done = last(change.write(path, "# edited"))
        assert done.code == 3 and f"{path} changed since run 1" in reasons(done)
        change.write(path, before)
    change.git("add", "app.py")
    change.git("commit", "-qam", "Add the app")
    assert last(change).code == 0


@pytest.fixture
def recorded(repo, model):
    forget(quality(repo), "price").commit()
    assert repo.run("check", "--record").code == 0
    return repo


def test_a_fresh_clone_reads_the_recorded_run(recorded, last, tmp_path):
    recorded.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    done = last(clone)
    assert (done.code, done.json["runs"]) == (0, ["ledger-1"])
    done = last(gate(clone, "pass_rate=0.9"))
    assert (done.code, done.json["gates"][-1]["failed_items"]) == (23, ["price"])
    done = last(gate(clone, "mean_score=0.1"))
    assert done.code == 3 and "did not measure this" in reasons(done)
    done = last(typo(gate(clone, "pass_rate=0.8")))
    assert done.code == 3 and "the agent changed since run ledger-1" in reasons(done)
    ran(clone)
    assert last(clone).json["runs"] == ["1"]


def test_a_later_recorded_run_counts_only_if_it_is_of_today_s_files(repo, last):
    ran(quality(repo))
    typo(repo).commit()
    repo.run("check", "--record")
    assert last(repo).json["runs"] == ["ledger-1"]
    done = last(forget(repo))
    assert (done.code, done.json["runs"]) == (0, ["1"])


def test_a_record_of_uncommitted_items_does_not_vouch_for_its_commit(repo, last):
    forget(quality(repo), "price", "hours").commit()
    items(repo, ITEMS[:3]).run("check", "--record")
    done = last(items(repo, ITEMS))
    assert done.code == 3 and "not known to be of the files in its commit" in reasons(done)


def test_a_recorded_outage_does_not_pass_on_the_results_before_it(recorded, last, model):
    model.script = lambda call: Raw(400, "{}")
    recorded.run("check", "--record", "--no-cache")
    done = last(gate(recorded, "pass_rate=0.1"))
    assert done.json["runs"] == ["ledger-2"]
    assert [each["passed"] for each in done.json["gates"]] == [None, None]


def test_a_shallow_clone_reads_a_run_that_was_recorded_before_the_gate_changed(
    recorded, last, tmp_path
):
    gate(recorded, "pass_rate=0.9").commit()
    recorded.git("clone", "-q", "--depth=1", recorded.path.as_uri(), str(tmp_path / "clone"))
    done = last(Project(tmp_path / "clone"))
    assert (done.code, done.json["runs"], done.json["gates"][0]["value"]) == (23, ["ledger-1"], 0.8)


def test_an_inherited_gate_needs_a_run_in_each_scope(folder, last):
    experiment(folder, scope=".dna/_lib").add("Dataset", "goldens", ".dna/_lib", items=ITEMS)
    for name in ("north", "south"):
        forget(
            folder.add("Genome", name, f".dna/{name}", parent_scope="_lib"), scope=f".dna/{name}"
        )
    ran(folder, "--scope", "north")
    assert last(folder, "--scope", "north").code == 0
    done = last(folder)
    assert done.code == 3 and "it has no run in this scope" in reasons(done)
    assert folder.run("eval", "gate", "quality").code == last(folder).code == 0


def with_critical(project, *names):
    return items(project, [{**item, "critical": item["name"] in names} for item in ITEMS])


def on_main(change, edit):
    change.git("checkout", "-q", "main")
    edit(change).commit()
    change.git("checkout", "-q", "feature")


def test_an_item_that_a_change_marks_critical_counts_at_once(change, last):
    forget(with_critical(change, "seats"), "seats").commit()
    assert ran(change).code == 0
    assert "seats must pass 10 samples" in reasons(last(change))
    checked = change.run("check")
    assert checked.code == 1 and "blocked by 1 critical item broken (seats)\n" in checked.out
    assert change.run("eval", "gate", "quality").code == 23
    assert [
        (g["defined_by"], g["metric"]) for g in last(change).json["gates"] if not g["passed"]
    ] == [("change", "critical_failures")]


def test_an_item_that_became_critical_on_the_default_branch_is_not_passed(change, last):
    assert change.run("eval", "gate", "quality").code == 0
    on_main(change, lambda main: with_critical(main, "price"))
    assert last(change).code in (3, 23)
    assert change.run("eval", "gate", "quality").code == last(change).code == 23
    on_main(change, with_critical)
    assert last(change).code == 0


def test_a_large_gate_that_calls_nothing_keeps_its_totals_and_is_checked_again(
    change, last, monkeypatch
):
    monkeypatch.setattr("dna_ci.commands.keeping.MOST_FREE_ITEMS", 4)
    on_main(change, lambda main: experiment(main, target={"type": "prompt"}))
    change.git("merge", "-q", "main")
    assert change.run("eval", "gate", "quality").code == 0
    [file] = (change.path / ".git/dna-ci").rglob("*.jsonl")
    assert "refunds" not in file.read_text()
    assert "4 of 5 items passed" in change.run("experiment", "list").out
    assert last(change).code == 0
    assert "only the totals of run 1" in reasons(last(change, "--run", "1"))
    assert last(forget(change, "price", "seats")).code == 23
    assert last(experiment(change)).code == 3
    experiment(change, target={"type": "prompt"})
    ran(change), change.run("eval", "gate", "quality"), ran(change)
    compared = change.run("experiment", "compare", "quality", "--json").json
    assert (compared["first"]["id"], compared["second"]["id"]) == ("2", "4")


def test_a_large_gate_that_called_a_model_keeps_its_items(change, last, monkeypatch):
    monkeypatch.setattr("dna_ci.commands.keeping.MOST_FREE_ITEMS", 4)
    assert change.run("eval", "gate", "quality").code == last(change, "--run", "1").code == 0


def test_a_tag_that_the_default_branch_lacks_keeps_the_run_of_an_app(change, last, model):
    model.script = lambda call: " ".join(FACTS.values())
    on_main(change, lambda main: experiment(main, target={"type": "app"}))
    change.git("merge", "-q", "main")
    app = ("--target", f"app={model.url}/answer")
    ran(items(change, [{**item, "tags": ["new"]} for item in ITEMS]), *app)
    assert last(change, *app).code == 0


@pytest.mark.parametrize("command", [("eval", "gate", "quality"), ("check", "--record")])
def test_a_run_with_other_options_decides_nothing(repo, last, model, command):
    model.script = lambda call: "Hello"
    evaluators = [contains("Hello"), {"type": "custom", "name": "mine"}]
    experiment(quality(repo), target={"type": "app"}, evaluators=evaluators).commit()
    app, code = f"app={model.url}/one", "mine=python:operator:truth"
    assert repo.run(*command, "--target", app, "--check", code).code == 0
    for option, same, other in (
        ("--target", app, f"app={model.url}/two"),
        ("--check", code, "mine=python:operator:not_"),
        ("--target-header", "web=X-Team:TEAM", "app=X-Team:TEAM"),
    ):
        assert last(repo, option, same).code == 0
        done = last(repo, option, other)
        assert done.code == 3
        assert f"to have had today's {option} {other.partition('=')[0]}" in reasons(done)
    assert last(repo).code == last(repo, "--price", "small=1/1", "--timeout", 9).code == 0


def test_a_cost_is_not_held_to_a_gate_at_another_price(shop, last):
    ran(gate(shop, "cost=1"), "--price", "small=1/1")
    assert last(shop, "--price", "small=1/1").code == 0
    assert "today's --price small" in reasons(last(shop, "--price", "small=9000/9000"))


def test_a_model_at_another_address_is_told(shop, last, model, monkeypatch):
    ran(shop)
    assert "OPENAI_BASE_URL" not in notes(last(shop))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/other")
    done = last(shop)
    assert done.code == 0 and "not known to have had today's OPENAI_BASE_URL" in notes(done)


def test_the_address_of_a_model_is_nothing_to_a_run_that_asked_none(shop, last, model, monkeypatch):
    model.script = lambda call: "Hello"
    experiment(shop, target={"type": "app"}, evaluators=[contains("Hello")])
    ran(shop, "--target", f"app={model.url}/answer")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/other")
    done = last(shop)
    assert done.code == 0 and "OPENAI_BASE_URL" not in notes(done)


def test_a_run_in_progress_is_not_listed_as_one_that_did_not_finish(shop, model):
    listed = []

    def list_once(call):
        if not listed:
            listed.append(shop.start("experiment", "list").communicate()[0])
        return "Hello"

    model.script = list_once
    ran(shop)
    assert "running, or killed" in listed[0]


@pytest.mark.parametrize("command", [("eval", "gate", "quality"), ("check", "--record")])
def test_a_credential_in_a_mistyped_option_is_not_stored(repo, command):
    evaluators = [{"type": "custom", "name": "mine"}]
    experiment(quality(repo), target={"type": "prompt"}, evaluators=evaluators).commit()
    header = ("--target-header", "Authorization: Basic aHVudGVyMg==")
    assert repo.run(*command, *header, "--check", "mine=python:operator:truth").code == 0
    kept = [path.read_text() for path in (repo.path / ".git/dna-ci").rglob("*.jsonl")]
    stored = "".join([*kept, repo.git("log", "--all", "--patch")])
    assert "option_hashes" in stored and "aHVudGVyMg" not in stored
