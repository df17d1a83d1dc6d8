"""Prompts that are each within their limit cannot add up to more than a runner has."""

from tests.support.project import check, contains

REFUSAL = "the prompts take more than 256 MiB in all"


def with_large_agents(project):
    project.shop().write(".dna/shop/large.md", "word " * 6_000_000)
    for number in range(100):
        project.add("Agent", f"a{number}", instruction="large.md", skills=["refunds"])
    return project


def test_a_hundred_large_prompts_are_refused(folder):
    with_large_agents(folder)
    for command in ("check", "validate", "eval run all"):
        run = folder.run(*command.split())
        assert (run.code, REFUSAL in run.out + run.err) == (2, True), command


def test_so_is_one_file_that_is_filled_in_a_hundred_ways(folder):
    folder.shop().write("p.md", "{{n}}" + "word " * 6_000_000)
    for number in range(100):
        target = {"type": "file", "path": "p.md", "vars": {"n": str(number)}}
        folder.add("EvalCase", f"c{number}", target=target, checks=[contains("word")])
    run = folder.run("validate")
    assert (run.code, REFUSAL in run.out + run.err) == (2, True)


def test_a_base_past_the_limit_does_not_block_its_repair(repo):
    with_large_agents(repo).add("EvalCase", "unused", checks=[contains("polite")])
    repo.add("EvalSuite", "all", cases=["tone"]).commit()
    for number in range(100):
        repo.remove(f".dna/shop/agents/a{number}.yaml")
    assert check(repo.branch().remove(".dna/shop/large.md"))["exit_code"] == 0
