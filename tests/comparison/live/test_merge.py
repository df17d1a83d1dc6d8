import json
from collections import Counter

import pytest

from tests.support.live import at_head, cases, change_prompt, live_scope
from tests.support.project import contains, notes


@pytest.fixture
def leg(repo, check_live, tmp_path):
    live_scope(repo, cases=12)
    repo.add("EvalCase", "tone", target={"type": "prompt"}, checks=[contains("polite")])
    change_prompt(repo)

    def run(shard, *args):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        check_live("--shard", shard, "--report", path, "--no-cache", *args)
        return path

    return run


def test_the_legs_add_up_to_the_whole_run(folder, model, check_live, leg):
    model.script = lambda call: "No" if at_head(call) and call.input == "question 5" else "Hello"
    legs = [leg(f"{index}/3") for index in (3, 1, 2)]
    calls = len(model.calls)
    merged = folder.run("merge", "--json", *legs)
    assert len(model.calls) == calls
    assert all(0 < json.loads(path.read_text())["usage"]["calls"] < calls for path in legs)
    whole = check_live("--no-cache")
    changes = [
        {name: case["change"] for name, case in cases(run).items()} for run in (merged, whole)
    ]
    assert (merged.code, changes[0], merged.json["prompts"]) == (
        1,
        changes[1],
        whole.json["prompts"],
    )
    assert merged.json["usage"]["calls"] == calls


def test_a_drop_that_is_spread_over_the_legs_is_found(folder, model, leg):
    seen = Counter()

    def one_sample_in_four_fails(call):
        seen[call.input] += at_head(call)
        return "No" if at_head(call) and seen[call.input] % 4 == 1 else "Hello"

    model.script = one_sample_in_four_fails
    merged = folder.run("merge", "--json", leg("1/2"), leg("2/2"))
    assert merged.code == 1 and merged.json["suites"][0]["drop"]["p_value"] < 0.01


def test_a_missing_repeated_or_foreign_shard_is_never_a_pass(
    repo, folder, check_live, leg, tmp_path
):
    first, second = leg("1/2"), leg("2/2")
    check_live("--report", tmp_path / "whole")
    foreign = [leg("2/3"), leg("2/2", "--offline")]
    repo.replace(".dna/shop/agents/clerk.yaml", "brief", "terse")
    foreign.append(leg("2/2"))

    def merged(*paths):
        run = folder.run("merge", "--json", *paths)
        return run.code, notes(run)

    assert merged(first, second)[0] == 0
    for paths, code, words in [
        ([first], 3, "shard 2/2 is missing"),
        ([first, first], 2, "more than once"),
        ([first, second, second], 2, "more than once"),
        ([first, second, tmp_path / "whole"], 2, "not a shard's"),
        *(([first, other], 2, "different runs") for other in foreign),
    ]:
        found, said = merged(*paths)
        assert found == code and words in said


@pytest.mark.parametrize("content", [None, "", '{"format": 1}'])
def test_a_file_that_is_no_report(folder, content):
    if content is not None:
        folder.write("leg.json", content)
    run = folder.run("merge", "leg.json")
    assert run.code == 2 and "leg.json" in run.err
