from tests.support.live import cases, change_prompt, live_scope
from tests.support.project import check, contains
from tests.support.quality import ITEMS, forget, quality, with_file

SCORES = [("hard", 2, 0.5), ("money", 2, 0.0)]


def rates(holder):
    return [(each["tag"], each["items"], each["pass_rate"]) for each in holder["tags"]]


def test_an_experiment_is_scored_for_each_tag(repo, model):
    tags = ["money, hard", "hard", "", "", "money"]
    rows = (
        f'{i["input"]},"{i["expected_facts"][0]}","{t}"' for i, t in zip(ITEMS, tags, strict=True)
    )
    with_file(quality(repo), "items.csv", "\n".join(("input,expected,tags", *rows))).commit()
    forget(repo.branch(), "refunds", "price")
    model.script = lambda call: call.system
    run = repo.run("experiment", "run", "quality", "--json", env=model.env).json
    assert (rates(run), run["items"][0]["tags"]) == (SCORES, ["money", "hard"])
    text = repo.run("experiment", "run", "quality", env=model.env).out
    assert "hard" in text.partition("Scores by tag")[2]
    [experiment] = check(repo, env=model.env)["experiments"]
    assert (rates(experiment), experiment["cases"][1]["tags"]) == (SCORES, ["hard"])


def test_a_new_tag_affects_no_case(repo, model, check_live):
    live_scope(repo, tags=["old"]).commit()
    run = live_scope(repo.branch(), tags=["new"]) and check_live()
    assert (cases(run)["q0"]["status"], run.json["weakened"]) == ("unaffected", [])
    assert rates(run.json["suites"][0]) == [("new", 0, None)]


def test_the_legs_of_a_matrix_add_up(repo, model, check_live):
    live_scope(repo, cases=3, tags=["all"])
    change_prompt(repo.add("EvalCase", "q3", input="Hi", checks=[contains("Bye")], tags=["all"]))
    for leg in "12":
        check_live("--shard", f"{leg}/2", "--report", f"../{leg}.json")
    [suite] = repo.run("merge", "../1.json", "../2.json", "--json").json["suites"]
    assert rates(suite) == [("all", 4, 0.75)]


def test_every_check_of_one_type_counts_in_the_mean_score(repo):
    checks = [contains("nowhere"), contains("polite")]
    repo.shop().add("EvalCase", "both", checks=checks, tags=["pair"])
    repo.add("EvalSuite", "all", cases=["both"]).commit()
    [suite] = check(repo)["suites"]
    assert [each["mean_score"] for each in suite["tags"]] == [0.5]
