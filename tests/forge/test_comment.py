"""The one comment, the summary and the outputs."""

import json
import re
import time

import cmarkgfm
import pytest
from openapi_schema_validator import OAS30Validator

from dna_ci.forge.github.client import Client
from dna_ci.forge.protocol import ApiError
from tests.support.actions import pull_request
from tests.support.github import BOT, FORBIDDEN, NOT_FOUND, TOKEN, FakeGitHub
from tests.support.project import ROOT, contains, document
from tests.support.shop import SKILL

MARKER = "<!-- dna-ci -->"
COMMENTS = "{repo}/issues/1/comments"


@pytest.fixture
def job(hub, broken):
    return pull_request(hub, broken)


def bodies(hub):
    return [comment["body"] for comment in hub.comments[1]]


def mend(job):
    return job.replace(SKILL, "a week", "30 days")


def test_a_regression_reaches_the_comment_the_summary_and_the_outputs(hub, job):
    assert job.run("check", "--report", "report.json").code == 1
    (body,) = bodies(hub)
    head = hub.pulls[1]["head"]["sha"]
    assert body.startswith(f"{MARKER}\n### ❌")
    assert "refund-window" in body
    assert f"`{head[:7]}`" in body
    assert f"{hub.clone_url}/blob/{head}/.dna/shop/" in body
    assert f"{hub.clone_url}/actions/runs/42" in body
    assert job.summary.strip() == body.removeprefix(MARKER).strip()
    assert job.outputs == {
        "verdict": "regression",
        "exit_code": "1",
        "regressions": "1",
        "report_path": "report.json",
    }


def test_on_change_is_silent_until_there_is_news_and_then_stays_true(hub, job):
    mend(job).run("check")
    assert bodies(hub) == []
    job.replace(SKILL, "30 days", "a week").run("check")
    mend(job).run("check")
    (body,) = bodies(hub)
    assert "passed" in body
    assert "refund-window" not in body
    job.run("check")
    assert len(hub.calls("PATCH")) == 1


def test_always_and_never(hub, job):
    job.run("check", "--comment", "never")
    assert bodies(hub) == []
    mend(job).run("check", "--comment", "always")
    assert len(bodies(hub)) == 1


def test_our_comment_is_found_on_page_two_and_pasted_markers_are_left_alone(hub, job):
    others = [(f"{MARKER}\nmine now", "stranger"), (f"> {MARKER}", BOT), (f"Hi\n{MARKER}", BOT)]
    for body, login in (*others, (MARKER, None), *[("+1", "dev")] * 100):
        hub.add_comment(1, body, login)
    before = bodies(hub)
    ours = hub.add_comment(1, f"{MARKER}\r\nstale", BOT)
    job.run("check")
    assert "refund-window" in ours["body"]
    assert bodies(hub)[:-1] == before


def test_each_key_has_a_comment_of_its_own(hub, job):
    for key in ("linux", "linux-arm", "--> @dev\n", "linux"):
        job.run("check", f"--comment-key={key}")
    assert [body.partition("\n")[0] for body in bodies(hub)] == [
        "<!-- dna-ci: linux -->",
        "<!-- dna-ci: linux-arm -->",
        "<!-- dna-ci: --%3E%20%40dev%0A -->",
    ]


@pytest.mark.parametrize(
    ("login", "viewer"), [("release-bot", None), ("gate[bot]", "gate"), (BOT, None)]
)
def test_the_tokens_own_login_is_discovered(hub, job, login, viewer):
    hub.login = login
    answer = (200, {"data": {"viewer": {"login": viewer}}}) if viewer else NOT_FOUND
    hub.route("POST", "/api/graphql", lambda _: answer)
    job.run("check")
    mend(job).run("check")
    assert ["passed" in body.split("\n")[1] for body in bodies(hub)] == [True]


def test_a_login_that_cannot_be_discovered_can_be_named(hub, job):
    hub.login = "gate[bot]"
    hub.route("POST", "/api/graphql", lambda _: NOT_FOUND)
    assert "set comment_author to gate[bot]" in job.run("check").err
    job.run("check", "--comment-author", "gate[bot]")
    assert len(bodies(hub)) == 1


def test_a_slow_run_does_not_overwrite_a_newer_one(hub, job):
    newer = hub.add_comment(1, f"{MARKER}\nnewer", BOT)
    hub.pulls[1]["head"]["sha"] = "a" * 40
    run = job.run("check")
    assert (run.code, newer["body"]) == (1, f"{MARKER}\nnewer")
    assert "moved on to aaaaaaa" in run.err


def test_a_comment_deleted_meanwhile_is_posted_anew(hub, job):
    hub.add_comment(1, MARKER, BOT)
    hub.route("PATCH", r"{repo}/issues/comments/\d+", lambda _: hub.comments[1].clear())
    job.run("check")
    assert ["refund-window" in body for body in bodies(hub)] == [True]


@pytest.mark.parametrize(
    ("cause", "advice"),
    [
        ("fork", "lacks `pull-requests: write`; post the report with `dna-ci comment`"),
        ("read-only", "add `pull-requests: write`"),
        ("locked", "the conversation is locked"),
        ("no token", "set GITHUB_TOKEN"),
    ],
)
def test_a_refusal_costs_only_the_comment(hub, broken, pauses, cause, advice):
    job = pull_request(hub, broken, fork=cause == "fork")
    hub.private, hub.read_only = False, cause != "locked"
    hub.pulls[1]["locked"] = cause == "locked"
    env = {"GITHUB_TOKEN": "" if cause == "no token" else TOKEN}
    run = job.run("check", env=env)
    assert (run.code, bodies(hub), pauses) == (1, [], [])
    assert advice in run.err
    assert "refund-window" in job.summary
    assert mend(job).run("check", "--comment", "always", env=env).code == 0


@pytest.mark.parametrize(
    ("answer", "wait"),
    [
        ((403, {"message": "slow down"}, {"retry-after": "7"}), 7),
        ((403, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((429, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}), 0.5),
        ((502, {}), 0.5),
    ],
)
def test_a_passing_fault_is_waited_out(hub, job, pauses, answer, wait):
    hub.fail("POST", COMMENTS, answer)
    job.run("check")
    assert (len(bodies(hub)), pauses) == (1, [wait])


def test_a_spent_rate_limit_is_not_blamed_on_permissions(hub, job, pauses):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    hub.fail("POST", COMMENTS, (*FORBIDDEN, headers))
    run = job.run("check")
    assert (run.code, pauses) == (1, [])
    assert "rate limit is spent" in run.err
    assert "pull-requests" not in run.err


def test_retries_are_bounded(hub, job):
    hub.route("GET", COMMENTS, lambda _: (500, {"message": "Oops"}))
    assert mend(job).run("check").code == 0
    assert len(hub.calls("GET", "/comments")) == 3


def test_a_post_that_failed_after_it_was_carried_out_is_not_repeated(hub, job):
    def store_then_fail(request):
        hub.add_comment(1, request.json["body"], BOT)
        return 502, {"message": "Bad Gateway"}

    hub.route("POST", COMMENTS, store_then_fail)
    assert "no comment" not in job.run("check").err
    assert len(bodies(hub)) == 1


@pytest.mark.parametrize("how", ["link", "redirect"])
def test_the_token_never_follows_the_api_to_another_host(hub, job, tmp_path, how):
    with FakeGitHub(tmp_path / "other") as other:
        link = (200, [], {"Link": f'<{other.api_url}/next>; rel="next"'})
        redirect = (302, {}, {"Location": f"{other.api_url}/next"})
        hub.route("GET", COMMENTS, lambda _: link if how == "link" else redirect)
        assert "no comment was posted" in job.run("check").err
    assert other.requests == []


def test_a_redirect_on_the_same_host_keeps_the_method(hub, job):
    moved = f"{hub.api_url}/repos/acme/shop/issues/2/comments"
    hub.fail("POST", COMMENTS, (301, {}, {"Location": moved}))
    job.run("check")
    assert len(hub.comments[2]) == 1


def test_a_report_too_long_keeps_its_marker_and_verdict(hub, job):
    checks = [contains(f"{'語' * 200} {number}") for number in range(5)]
    cases = (document("EvalCase", f"case-{number}", checks=checks) for number in range(700))
    job.write(".dna/shop/eval-cases/many.yaml", "---\n".join(cases)).run("check")
    (body,) = bodies(hub)
    assert body.startswith(f"{MARKER}\n### ❌")
    assert 50_000 < len(body.encode()) <= 60_000
    assert 900_000 < len(job.summary.encode()) < 2**20
    assert "left out" in body
    assert "left out" in job.summary


def test_the_summary_leaves_room_for_what_the_step_wrote_before(job):
    summary = job.temp / "full"
    summary.write_text("x" * 999_500)
    job.run("check", env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert summary.stat().st_size <= 1_000_000
    assert "1 regression" in summary.read_text(encoding="utf-8")


def test_quoted_text_mentions_nobody_and_holds_no_secret(hub, job):
    job.replace(SKILL, "a week", f"@stranger #12 <img src=x> {TOKEN}").run("check")
    (body,) = bodies(hub)
    html = cmarkgfm.github_flavored_markdown_to_html(body, cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE)
    assert "@stranger" in html
    assert not re.search("@stranger|#12|<img", re.sub(r"(?s)<code.*?</code>", "", html))
    assert TOKEN not in body + job.summary


def test_missing_runner_files_cost_a_warning(job):
    gone = str(job.temp / "gone/file")
    run = job.run("check", env={"GITHUB_OUTPUT": gone, "GITHUB_STEP_SUMMARY": gone})
    assert run.code == 1
    assert "cannot write to GITHUB_STEP_SUMMARY" in run.err


def test_a_line_break_cannot_start_another_output(job):
    job.run("check", "--report", "report\nverdict=pass")
    assert job.outputs["verdict"] == "regression"
    assert job.outputs["report_path"] == "report\nverdict=pass"


def test_the_client_and_the_fake_keep_to_githubs_openapi_description(hub, job):
    job.run("check", "--report", job.temp / "report.json")
    del job.payload["repository"]
    mend(job).run("check")
    job.payload = {
        "workflow_run": {"head_sha": hub.pulls[1]["head"]["sha"], "head_branch": "feature"}
    }
    job.run("comment", job.temp / "report.json", env={"GITHUB_EVENT_NAME": "workflow_run"})
    spec = json.loads((ROOT / "tests/forge/openapi/extract.json").read_bytes())
    described = [(path, method) for path, methods in spec["paths"].items() for method in methods]
    for path, method in described:
        pattern = re.sub(r"\{\w+\}", "[^/]+", path)
        seen = [
            e
            for e in hub.exchanges
            if re.fullmatch(pattern, e[0].path) and e[0].method == method.upper()
        ]
        assert seen, f"{method} {path} was never called"
        for exchange in seen:
            assert_keeps_to(spec, spec["paths"][path][method], *exchange)


def assert_keeps_to(spec, operation, request, status, answer):
    def follow(node):
        return (
            spec["components"]["parameters"][node["$ref"].split("/")[-1]]
            if "$ref" in node
            else node
        )

    def validate(holder, body):
        schema = holder["content"]["application/json"]["schema"]
        OAS30Validator({**schema, "components": spec["components"]}).validate(body)

    assert set(request.query) <= {follow(node)["name"] for node in operation["parameters"]}
    if request.body:
        validate(operation["requestBody"], request.json)
    validate(operation["responses"][str(status)], answer)


def test_a_secondary_limit_is_never_retried_at_the_same_pace(hub, job, pauses):
    hub.route("POST", COMMENTS, lambda _: (403, {"message": "a secondary rate limit"}))
    assert (job.run("check").code, pauses) == (1, [60])


def test_a_passing_fault_in_finding_our_login_is_waited_out(hub, job):
    job.run("check")
    hub.fail("POST", "/api/graphql", (502, {}))
    mend(job).run("check")
    (body,) = bodies(hub)
    assert "refund-window" not in body


def test_a_token_with_a_typographic_quote_is_named(hub):
    with pytest.raises(ApiError, match="characters that no token has"):
        Client(hub.env, "\u201ctoken").request("GET", "/user")


@pytest.mark.parametrize("event", ["pull_request_review", "pull_request_review_comment"])
def test_a_review_of_a_fork_has_the_forks_token(hub, broken, event):
    job, hub.read_only = pull_request(hub, broken, fork=True), True
    assert "a fork's token" in job.run("check", env={"GITHUB_EVENT_NAME": event}).err
