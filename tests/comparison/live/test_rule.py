from collections import Counter
from math import comb

import pytest

from benchmarks import simulate
from dna_ci.comparison.significance import chance_of, lead, odds_of_break
from tests.support.live import LLM, at_head, cases, change_prompt, live_scope
from tests.support.model import Raw, Says, in_turn
from tests.support.project import contains, notes

SUITE = ".dna/shop/eval-suites/live.yaml"


def tally(case):
    return [
        case["evidence"][f"{side}_{key}"]
        for side in ("base", "head")
        for key in ("passed", "total")
    ]


def fails_at_head(*inputs):
    return lambda call: "No" if at_head(call) and call.input in inputs else "Hello"


def test_an_unchanged_prompt_needs_no_call_and_no_key(repo, model, check_live):
    live_scope(repo).commit()
    repo.branch().replace(".dna/shop/eval-cases/q0.yaml", "spec:", "spec:\n  description: Greets")
    run = check_live(OPENAI_API_KEY="")
    assert (run.code, model.calls, cases(run)["q0"]["status"]) == (0, [], "unaffected")


@pytest.mark.parametrize(("size", "calls"), [(1, 9), (3, 27), (10, 40), (30, 60)])
def test_a_small_suite_is_sampled_more_deeply_however_many_suites_hold_a_case(
    repo, model, check_live, size, calls
):
    change_prompt(live_scope(repo, cases=size).add("EvalSuite", "again", target=LLM))
    assert (check_live("--no-cache").code, len(model.calls)) == (0, calls)


def test_a_tight_budget_gets_one_sample_a_side_and_says_so(repo, model, check_live):
    change_prompt(live_scope(repo, cases=3))
    run = check_live("--max-calls", 6)
    assert (run.code, len(model.calls)) == (0, 6) and "only once" in notes(run)


def test_a_break_is_confirmed_and_stays_red_on_a_warm_cache(repo, model, check_live):
    change_prompt(live_scope(repo, cases=3))
    model.script = fails_at_head("question 1")
    cold = check_live()
    broken = cases(cold)["q1"]
    assert (cold.code, broken["change"], broken["output"]) == (1, "regression", "No")
    assert (tally(broken), len(model.calls)) == ([14, 14, 0, 14], 46)

    model.script = in_turn("Hello")
    warm = check_live()
    assert (warm.code, cases(warm), len(model.calls)) == (1, cases(cold), 46)
    assert (warm.json["usage"]["calls"], warm.json["usage"]["cached"]) == (0, 46)
    assert "0/14" in repo.run("check", env=model.env).out


def test_one_bad_sample_is_named_as_noise(repo, model, check_live):
    change_prompt(live_scope(repo))
    head = in_turn("No", "Hello")
    model.script = lambda call: head(call) if at_head(call) else "Hello"
    run = check_live()
    case = cases(run)["q0"]
    assert (run.code, case["change"], case["evidence"]["noisy"]) == (0, "unchanged", True)
    assert tally(case) == [10, 10, 9, 10]


def test_a_fluke_at_the_base_hides_no_break(repo, model, check_live):
    change_prompt(live_scope(repo))
    base = in_turn("No", "Hello")
    model.script = lambda call: "No" if at_head(call) else base(call)
    run = check_live()
    assert (run.code, cases(run)["q0"]["baseline_status"]) == (1, "passed")


@pytest.mark.parametrize(
    ("base", "head", "change", "calls"),
    [
        (["No"], ["No"], "unchanged", 16),
        (["No"], ["Hello"], "improvement", 11),
        (["No", "Hello"], ["Hello"], "unchanged", 10),
    ],
)
def test_old_failures_and_improvements(repo, model, check_live, base, head, change, calls):
    change_prompt(live_scope(repo))
    sides = in_turn(*base), in_turn(*head)
    model.script = lambda call: sides[at_head(call)](call)
    run = check_live()
    assert (run.code, cases(run)["q0"]["change"], len(model.calls)) == (0, change, calls)


def test_a_suite_wide_drop_is_one_finding(repo, model, check_live):
    change_prompt(live_scope(repo, cases=12))
    seen = Counter()

    def one_sample_in_three_fails(call):
        seen[call.input] += at_head(call)
        return "No" if at_head(call) and seen[call.input] % 3 == 1 else "Hello"

    model.script = one_sample_in_three_fails
    run = check_live()
    drop = run.json["suites"][0]["drop"]
    assert (run.code, drop["base_passed"], drop["cases"]) == (1, drop["samples"], 12)
    assert drop["head_passed"] < drop["samples"] * 0.7
    assert {case["change"] for case in cases(run).values()} == {"unchanged"}


def test_cases_that_share_one_bad_reply_are_no_drop(repo, model, check_live):
    change_prompt(live_scope(repo, cases=12, input="the same question"))
    head = in_turn("No", "Hello")
    model.script = lambda call: head(call) if at_head(call) else "Hello"
    assert check_live("--no-cache").code == 0 and len(model.calls) < 20


def test_both_sides_share_a_reply_when_only_the_checks_changed(repo, model, check_live):
    live_scope(repo).commit()
    live_scope(repo.branch(), checks=[contains("Hello"), contains("ell")])
    assert (check_live("--no-cache").code, len(model.calls)) == (0, 8)


@pytest.mark.parametrize(("everywhere", "code"), [(False, 1), (True, 3)])
def test_a_refusal_is_a_regression_only_if_the_base_answers(
    repo, model, check_live, everywhere, code
):
    change_prompt(live_scope(repo))
    model.script = lambda call: Says("No", "refused") if everywhere or at_head(call) else "Hello"
    run = check_live()
    assert (run.code, cases(run)["q0"]["status"]) == (code, "error")


@pytest.mark.parametrize(("reply", "code"), [("Hello", 0), ("No", 1)])
def test_a_retired_model_does_not_block_its_replacement(repo, model, check_live, reply, code):
    live_scope(repo).commit()
    repo.branch().replace(SUITE, "mini", "newer")
    model.script = lambda call: reply if call.model == "newer" else Raw(404)
    run = check_live()
    assert (run.code, cases(run)["q0"]["baseline"]) == (code, "none")
    assert "this change replaces" in notes(run)


def test_a_failure_is_undecided_while_the_base_gives_no_answer(repo, model, check_live):
    change_prompt(live_scope(repo))
    model.script = lambda call: "No" if at_head(call) else Raw(500)
    run = check_live()
    assert (run.code, cases(run)["q0"]["unanswered"]) == (3, True)


def test_a_budget_that_ends_during_confirmation_is_no_pass(repo, model, check_live):
    change_prompt(live_scope(repo))
    model.script = fails_at_head("question 0")
    assert (check_live("--max-calls", 5).code, len(model.calls)) == (3, 5)


def test_a_prompt_that_cannot_be_composed_makes_no_call(repo, model, alone):
    live_scope(repo, target={**LLM, "agent": "nobody"})
    case = cases(alone())["q0"]
    assert (case["error"], model.calls) == ("target raised: Agent 'nobody' not found", [])


@pytest.mark.parametrize(
    ("answers", "code", "calls"),
    [(["No"], 1, 16), (["No"] * 9 + ["Hello"], 0, 10), (["Hello"], 0, 8)],
)
def test_against_a_pin_only_a_run_of_failures_counts(repo, model, check_live, answers, code, calls):
    target = ("--target", f"app={model.url}/chat")
    live_scope(repo, target={"type": "app"})
    saved = repo.run("eval", "run", "live", "--save", "--json", *target)
    assert saved.code == 0
    [name] = [path.stem for path in (repo.path / ".dna/shop/eval-runs").iterdir()]
    assert repo.run("eval", "pin", name).code == 0
    repo.commit()
    repo.branch().commit()
    model.script = in_turn(*answers)
    run = check_live(*target)
    assert (run.code, run.json["usage"]["calls"]) == (code, calls)


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.7, 0.99])
def test_the_odds_of_a_break_do_not_grow_by_chance(rate):
    def chance(passed):
        return comb(6, passed) * rate**passed * (1 - rate) ** (6 - passed)

    def odds(*passed):
        return odds_of_break(*([1] * each + [0] * (6 - each) for each in passed))

    outcomes = [(base, head) for base in range(7) for head in range(7)]
    assert sum(chance(b) * chance(h) * odds(b, h) for b, h in outcomes) <= 1 + 1e-9


def test_on_single_pairs_the_lead_is_that_of_a_sign_test():
    pairs = [([1], [0])] * 20 + [([0], [1])] * 5 + [([1], [1])] * 9
    assert lead(pairs) == pytest.approx((20 - 5) / 25**0.5)
    assert chance_of(lead(pairs)) == pytest.approx(0.00135, abs=1e-5)


@pytest.mark.parametrize(
    "row", [r for r in simulate.rows() if "1,000" not in r.cases], ids=lambda row: " ".join(row[:3])
)
def test_the_simulation_is_near_its_figures_even_in_a_few_trials(row):
    red, calls = simulate.measure(row, trials=40)
    assert row.least - 0.15 <= red <= row.most + 0.03
    assert calls <= 1.15 * (row.calls or calls)


def test_a_provider_that_drifted_since_the_base_was_cached_blames_nobody(repo, model, check_live):
    change_prompt(live_scope(repo, cases=12))
    assert check_live().code == 0
    model.script = in_turn("No")
    repo.replace(".dna/shop/agents/clerk.yaml", "polite", "kind")
    run = check_live()
    assert (run.code, run.json["usage"]["cached"] > 0) == (0, True)
    assert {case["change"] for case in cases(run).values()} == {"unchanged"}


@pytest.mark.parametrize(
    ("answers", "code", "calls"),
    [(["No"], 1, 4), (["No", "Hello"], 0, 4), (["No", "Hello", "No"], 1, 6), (["Hello"], 0, 1)],
)
def test_with_no_baseline_a_case_blocks_when_it_fails_more_often_than_not(
    repo, model, alone, answers, code, calls
):
    live_scope(repo)
    model.script = in_turn(*answers)
    assert (alone("--concurrency", 1).code, len(model.calls)) == (code, calls)


@pytest.mark.parametrize(
    ("base", "code", "change"), [("Hello", 1, "regression"), ("No", 0, "added")]
)
def test_a_new_case_is_run_on_the_base_too(repo, model, check_live, base, code, change):
    change_prompt(live_scope(repo)).add("EvalCase", "new", input="Hi", checks=[contains("Hello")])
    model.script = lambda call: "Hello" if call.input != "Hi" else "No" if at_head(call) else base
    run = check_live()
    assert (run.code, cases(run)["new"]["change"]) == (code, change)


def test_a_new_case_on_a_prompt_is_run_on_the_base_too(repo):
    repo.shop().commit()
    repo.branch().add("EvalCase", "new", checks=[contains("receipt")])
    repo.replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "bill")
    run = repo.run("check", "--json")
    assert (run.code, cases(run)["new"]["change"]) == (1, "regression")


def test_a_dry_run_gives_the_least_and_the_likely_calls(repo, model, check_live):
    change_prompt(live_scope(repo, cases=30))
    said = notes(check_live("--dry-run"))
    assert "60 calls would be made" in said and "about 84 is likely" in said
    assert model.calls == []
    assert check_live().json["usage"]["calls"] == 60


def test_a_spent_budget_is_not_taken_for_a_retired_model(repo, model, check_live):
    live_scope(repo).commit()
    repo.branch().replace(SUITE, "mini", "newer")
    model.script = in_turn("No")
    assert check_live("--max-calls", 1, "--concurrency", 1).code == 3


@pytest.mark.parametrize(
    ("target", "added"),
    [
        ({"type": "llm"}, contains("Hello")),
        ({"type": "prompt"}, {"type": "llm_judge", "rubric": "Kind"}),
    ],
)
def test_a_new_case_with_no_model_is_no_pass(repo, model, check_live, target, added):
    live_scope(repo).commit()
    repo.branch().add("EvalCase", "new", input="Hi", target=target, checks=[added])
    run = check_live()
    assert run.code in (2, 3) and "add `model`" in run.out
