"""Submodules and Git LFS files: what was not read is never a pass."""

import hashlib
import shutil

import pytest

from tests.support.project import Project, check, contains
from tests.support.quality import DATASET, FACTS, quality, with_file
from tests.support.submodules import FILES, pointer, split_off

SKILL = ".dna/shop/skills/refunds/SKILL.md"
GOOD, BAD = "Refunds take 30 days.\n", "No refunds.\n"


def bump(repo, inner):
    inner.commit()
    inner.git("push", "-q", "origin", "HEAD:refs/heads/next")
    repo.branch().commit()


def checkout(repo, *options):
    path = repo.path.parent / f"checkout{len(options)}"
    repo.git(*FILES, "clone", "-q", *options, repo.path.as_uri(), str(path))
    return Project(path)


def outcome(project, *args):
    report = check(project, "--default-branch", "main", *args)
    return report["exit_code"], " ".join(note["hint"] or "" for note in report["notes"])


def with_prompt_file(repo, text):
    target = {"type": "file", "path": "texts/p.md"}
    repo.shop().add("EvalCase", "file", target=target, checks=[contains("30 days")])
    return repo.write("texts/p.md", text)


@pytest.mark.parametrize(
    "folder", [".dna", ".dna/shop", ".dna/shop/skills", ".dna/shop/skills/refunds"]
)
def test_a_bumped_submodule_is_undecided_until_it_is_checked_out(repo, folder):
    inner = split_off(repo.shop().shop("other/.dna/bar"), folder)
    repo.replace(SKILL, "30 days", "a week")
    bump(repo, inner)
    plain = checkout(repo)
    for args in ((), ("--scope", "shop")):
        code, hints = outcome(plain, *args)
        assert (code, "`submodules: true`" in hints) == (3, True)
    assert outcome(plain, "--scope", "bar")[0] == 0
    assert outcome(checkout(repo, "--recurse-submodules"))[0] == 1


@pytest.mark.parametrize(
    "folder", [".dna/_lib", ".dna/tenants", ".dna/tenants/acme", "texts", "lib", "lib/skills"]
)
def test_so_is_any_other_submodule_that_a_scope_draws_on(repo, folder):
    with_prompt_file(repo, GOOD).add("Agent", "aide", ".dna/_lib", instruction="Help.")
    repo.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="Be polite.")
    repo.write("lib/skills/extra/SKILL.md", "---\nname: extra\n---\nMore.\n")
    needs = [{"source": "local:../lib", "items": [{"kind": "Skill"}]}]
    repo.add("Genome", "shop", default_agent="clerk", dependencies=needs)
    bump(repo, split_off(repo, folder).write("note.txt", "x"))
    plain = checkout(repo)
    assert outcome(plain, "--scope", "shop")[0] == 3
    run = plain.run("agent", "publish", "clerk")
    assert (run.code, "`submodules: true`" in run.err) == (3, True)


def test_a_new_submodule_is_undecided_too(repo):
    repo.shop().commit()
    repo.branch().git("rm", "-rq", "--cached", ".dna/shop/skills")
    split_off(repo, ".dna/shop/skills")
    assert outcome(checkout(repo))[0] == 3


@pytest.mark.parametrize("folder", [".dna/bar", ".dna/bar/skills"])
def test_an_unchanged_submodule_does_not_block(repo, folder):
    split_off(repo.shop().shop(".dna/bar"), folder)
    repo.branch().replace(".dna/shop/agents/clerk.yaml", "clerk.", "clerk!").commit()
    assert outcome(checkout(repo))[0] == 0


def test_a_bumped_submodule_that_nothing_reads_does_not_block(repo):
    inner = split_off(repo.shop().write("vendor/a.txt", "a"), "vendor")
    bump(repo, inner.write("a.txt", "b"))
    assert outcome(checkout(repo))[0] == 0


def test_a_submodule_that_is_checked_out_at_the_old_commit_was_not_read(repo):
    inner = split_off(repo.shop(), ".dna/shop/skills")
    repo.replace(SKILL, "30 days", "a week")
    bump(repo, inner)
    inner.git("checkout", "-q", "HEAD^")
    code, hints = outcome(repo)
    assert (code, "git submodule update" in hints) == (3, True)


@pytest.mark.parametrize("folder", [".dna/shop/skills", "texts"])
def test_a_submodule_whose_base_cannot_be_fetched_excuses_no_failure(repo, folder):
    inner = split_off(with_prompt_file(repo, GOOD), folder)
    repo.write(*(("texts/p.md", BAD) if folder == "texts" else (SKILL, BAD)))
    bump(repo, inner)
    shallow = checkout(repo, "--recurse-submodules", "--shallow-submodules")
    shutil.rmtree(repo.path.parent / "origin")
    assert outcome(shallow)[0] in (1, 3)


def test_copying_a_submodule_in_excuses_no_failure(repo):
    split_off(repo.shop(), ".dna/shop/skills")
    repo.branch().git("rm", "-qf", ".dna/shop/skills")
    repo.write(SKILL, BAD).commit()
    assert outcome(checkout(repo))[0] == 1


def test_no_command_goes_ahead_without_a_submodule(repo, model):
    split_off(quality(repo.shop()), ".dna/shop/skills")
    plain = checkout(repo)
    for command in ("agent publish clerk", "deploy", "eval gate quality", "eval run all"):
        run = plain.run(*command.split())
        assert (run.code, "`submodules: true`" in run.err) == (3, True), command
    assert not model.calls


def in_lfs(repo, kind, text):
    """Writes a pointer to a prompt that a case reads, and returns its path."""
    path = {"skill": SKILL, "file": "texts/p.md", "ref": ".dna/shop/p.md"}.get(kind)
    with_prompt_file(repo, GOOD)
    if kind == "ref":
        repo.add("Agent", "aide", instruction="p.md")
    if kind == "instruction_file":
        path = ".dna/shop/agents/aide/p.md"
        repo.write(".dna/shop/agents/aide/AGENT.md", "---\ninstruction_file: p.md\n---\n")
    if kind in ("ref", "instruction_file"):
        repo.add("EvalCase", "aide", target={"agent": "aide"}, checks=[contains("30 days")])
    repo.write(path, pointer(text))
    return path


@pytest.mark.parametrize("kind", ["skill", "file", "ref", "instruction_file"])
def test_a_changed_lfs_prompt_is_undecided_until_it_is_checked_out(repo, kind):
    path = in_lfs(repo, kind, GOOD)
    repo.commit()
    repo.branch().write(path, pointer(BAD)).commit()
    code, hints = outcome(repo)
    assert (code, "`lfs: true`" in hints) == (3, True)
    assert outcome(repo.write(path, BAD))[0] == 1
    assert outcome(repo.write(path, GOOD + "Thanks.\n"))[0] == 0


def test_the_base_of_an_lfs_file_is_read_from_the_checkout(repo):
    path = in_lfs(repo, "skill", GOOD)
    repo.add("EvalCase", "old", checks=[contains("absent")]).commit()
    assert outcome(repo.branch().write(path, GOOD))[0] == 0
    oid = hashlib.sha256(GOOD.encode()).hexdigest()
    repo.write(f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}", GOOD)
    assert outcome(repo.write(path, GOOD + "Thanks.\n"))[0] == 0


def test_a_changed_lfs_asset_of_a_skill_does_not_block(repo):
    video = ".dna/shop/skills/refunds/assets/how.mp4"
    repo.shop().write(video, pointer("a")).commit()
    assert outcome(repo.branch().write(video, pointer("b")))[0] == 0


def test_a_dataset_in_lfs_must_be_read_on_both_sides(repo, model):
    rows = "input,expected\n" + "".join(f'{name},"{fact}"\n' for name, fact in FACTS.items())
    easier = "input,expected\nrefunds,30 days\n"
    path = DATASET.replace(".yaml", ".csv")
    with_file(quality(repo), "goldens.csv", pointer(rows)).commit()
    code, hints = outcome(repo.branch().write(path, pointer(easier)))
    assert (code, "`lfs: true`" in hints) == (3, True)
    code, hints = outcome(repo.write(path, easier))
    assert (code, "git lfs fetch origin" in hints) == (3, True)
    for command in ("eval gate quality", "agent publish clerk"):
        run = repo.run(*command.split())
        assert (run.code, "git lfs fetch origin" in run.err) == (3, True), command
    assert outcome(repo.write(path, rows))[0] == 0
