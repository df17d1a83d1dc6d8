"""Live cases in a job on a forge."""

from tests.support.actions import on_branch, pull_request
from tests.support.live import at_head, cases, change_prompt, live_scope
from tests.support.model import KEY, Raw, Says, verdict
from tests.support.project import contains


def test_no_key_reaches_a_report_a_comment_a_log_or_the_cache(repo, model, hub, tmp_path):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "judge"}
    tool = {"type": "tool_called", "name": "greet", "arguments": {"key": "none"}}
    change_prompt(
        live_scope(
            repo,
            cases=4,
            checks=[contains("Hello"), {"type": "safety", "harm": False}, judge, tool],
        )
    )
    echoes = {
        "question 0": f"{'x' * 190} {KEY}",
        "question 1": Says("Hello", tools={"greet": {"key": KEY, KEY: 1}}),
        "question 2": Raw(400, {"error": {"message": f"{'x' * 280} {KEY}"}}),
        "question 3": Says(f"{'x' * 180} {KEY}", "refused"),
    }

    def script(call):
        if call.model == "judge":
            return verdict("xxx" not in call.input, KEY)
        fine = Says("Hello", tools={"greet": {"key": "none"}})
        return echoes[call.input] if at_head(call) else fine

    model.script = script
    repo.commit()
    job, out = pull_request(hub, repo), tmp_path / "out"
    files = [f"--{name}={out / name}" for name in ("report", "junit", "html", "cache")]
    cold, warm = (
        job.run("check", *files, env=model.env),
        job.run("check", "--json", *files, env=model.env),
    )

    written = [path.read_text(encoding="utf-8") for path in out.rglob("*") if path.is_file()]
    [comment] = hub.comments[1]
    assert len(written) > 10 and "[REDACTED]" in comment["body"]
    for text in (cold.out, cold.err, warm.out, warm.err, job.summary, comment["body"], *written):
        assert KEY[:9] not in text
    assert "a secret from the environment" in cases(warm)["q1"]["failures"][0]["detail"]


def test_a_scheduled_run_asks_afresh_for_every_case(repo, model, hub):
    live_scope(repo, cases=2).commit()
    job = on_branch(hub, repo, "schedule")
    runs = [job.run("check", "--json", env=model.env) for _ in "12"]
    assert [(run.code, run.json["usage"]["calls"]) for run in runs] == [(0, 2), (0, 2)]


def test_legs_are_silent_and_merge_comments_once_and_honours_an_override(repo, model, hub):
    change_prompt(live_scope(repo, cases=4))
    model.script = lambda call: "No" if at_head(call) else "Hello"
    repo.commit()
    job = pull_request(hub, repo)
    for index in "12":
        job.run("check", "--shard", f"{index}/2", "--report", f"{index}.json", env=model.env)
    assert hub.comments[1] == []
    assert job.run("merge", "1.json", "2.json").code == 1
    [comment] = hub.comments[1]
    assert "4 regressions" in comment["body"]

    hub.route(
        "GET", r"{repo}/collaborators/admin/permission", lambda _: (200, {"role_name": "admin"})
    )
    hub.add_comment(1, f"/dna-ci override {repo.git('rev-parse', 'feature')} Intended", "admin")
    assert job.run("merge", "1.json", "2.json").code == 0
    assert job.run("merge", "1.json").code == 1
