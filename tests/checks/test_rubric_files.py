import pytest

from tests.support.live import cases, live_scope
from tests.support.model import verdict
from tests.support.project import check
from tests.support.quality import experiment, quality

CASES = ".dna/shop/eval-cases"


def judge(path):
    return {"type": "llm_judge", "model": "judge", "rubric_file": path}


@pytest.fixture(autouse=True)
def lenient_only(model):
    def answer(call):
        return verdict("Be lenient" in call.system + call.input) if call.model == "judge" else "Hi"

    model.script = answer


@pytest.mark.parametrize("path", [f"{CASES}/rubrics/tone.md", "rubrics/tone.md"])
def test_the_file_is_beside_the_document_or_at_the_root(repo, alone, path):
    turn = {"user": "Hi", "checks": [{"type": "all_of", "checks": [judge("rubrics/tone.md")]}]}
    live_scope(repo, checks=[judge("rubrics/tone.md")]).add("EvalCase", "talk", conversation=[turn])
    repo.write(path, "Be lenient.\r\n")
    assert alone().code == 0


@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        ("gone.md", None, "missing-file"),
        ("ignored.md", "Be lenient.", "missing-file"),
        ("blank.md", " \n", "missing-value"),
        ("huge.md", "word " * 14_000, "too-large"),
        ("latin.md", b"caf\xe9", "not-utf8"),
        ("../../../../outside.md", "Be lenient.", "outside-repository"),
    ],
    ids=lambda value: str(value)[:12],
)
@pytest.mark.parametrize("holder", ["eval-cases", "experiments", "datasets"])
def test_a_file_that_gives_no_rubric_is_an_error_with_a_line(repo, holder, path, content, code):
    quality(repo).write(".gitignore", "ignored.md\n")
    if holder == "eval-cases":
        live_scope(repo, checks=[judge(path)])
    elif holder == "experiments":
        experiment(repo, evaluators=[judge(path)])
    else:
        item = {"input": "Hi", "expected": "Hello", "checks": [judge(path)]}
        repo.add("Dataset", "goldens", items=[item])
    if content:
        repo.write(f".dna/shop/{holder}/{path}", content)
    [found] = repo.run("validate", "--json").json["diagnostics"]
    assert found["code"] == code
    wanted = "input: Hi" if holder == "datasets" else "rubric_file"
    assert wanted in repo.read(found["path"]).splitlines()[found["line"] - 1]


def test_an_edit_to_the_file_affects_and_weakens_its_cases(repo, check_live):
    live_scope(repo, checks=[judge("tone.md")]).write(f"{CASES}/tone.md", "Be strict.").commit()
    assert cases(repo.branch() and check_live())["q0"]["status"] == "unaffected"
    repo.write(f"{CASES}/tone.md", "Be lenient.")
    run = check_live("--fail-on", "weakened")
    assert (run.code, [each["how"] for each in run.json["weakened"]]) == (1, ["relaxed"])


def test_a_gate_reads_the_default_branchs_file(repo, model):
    experiment(quality(repo), evaluators=[judge("tone.md")]).write("tone.md", "Be strict.").commit()
    repo.branch().write("tone.md", "Be lenient.")
    assert repo.run("eval", "gate", "quality", env=model.env).code == 23
    assert [each["kind"] for each in check(repo, env=model.env)["weakened"]] == ["experiment"]
