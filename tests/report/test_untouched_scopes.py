"""A comment says what the change did."""

from dna_ci.model.diagnostic import Note
from dna_ci.report import markdown
from tests.support.actions import pull_request
from tests.support.own_app import APP, BOTH, with_app
from tests.support.project import contains
from tests.support.quality import experiment, quality
from tests.support.reports import LINKS, everything


def test_untouched_scopes_and_old_warnings_stay_out_of_the_comment(repo, hub):
    repo.shop().shop(".dna/depot").add(
        "EvalCase", "stale", ".dna/depot", checks=[contains("x-ray")]
    )
    repo.add("Agent", "aide", ".dna/attic", instruction="Help.")
    repo.add("EvalSuite", "idle", cases=[], target={"agent": "clerk", "colour": "red"}).commit()
    repo.branch().replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "bill").commit()
    run = pull_request(hub, repo).run("check")
    [comment] = hub.comments[1]
    assert (
        run.code == 0 and "colour" in run.out and "stale" in run.out and "bill" in comment["body"]
    )
    for word in ("depot", "attic", "stale", "colour", "old failure"):
        assert word not in comment["body"] and word not in run.out.splitlines()[0]
    assert run.out.startswith("✓ DNA: passed (2 cases); 1 prompt changed\n")


def test_a_note_is_left_out_by_its_scope_and_not_by_its_words(repo, hub):
    repo.shop().shop(".dna/depot").commit()
    repo.branch().replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "bill").commit()
    notes = pull_request(hub, repo).run("check", "--baseline", "pinned", "--json").json["notes"]
    assert sorted(note["scope"] for note in notes if "no pin" in note["message"]) == [
        "depot",
        "shop",
    ]

    told = [Note("notice", "the model of 'depot' changed"), Note("info", "Stale.", scope="depot")]
    report = everything()._replace(scopes=("shop", "depot"), notes=tuple(told))
    text = markdown.render(report, LINKS, budget=60_000)
    assert "the model of `depot` changed" in text and "Stale" not in text


def test_an_untouched_apps_old_miss_stays_out_unless_it_is_all_there_is(repo, hub):
    experiment(with_app(quality(repo)), target=APP)
    repo.shop(".dna/depot").commit()
    repo.branch().write("app/notes.txt", "Nothing reads this.").commit()
    assert "1 gate with an old miss" in repo.run("check", *BOTH).out.splitlines()[0]
    repo.replace(".dna/depot/skills/refunds/SKILL.md", "receipt", "bill").commit()
    run = pull_request(hub, repo).run("check", *BOTH)
    [comment] = hub.comments[1]
    assert run.out.startswith("✓ DNA: passed (2 cases); 1 prompt changed\n")
    assert "old miss" in run.out and "quality" not in comment["body"]
    strict = repo.run("check", *BOTH, "--fail-on", "failure")
    assert strict.code == 23 and "old miss (shop/quality)" in strict.out.splitlines()[0]


def test_a_new_agent_is_shown_with_its_prompt_and_its_lack_of_cases(repo, hub):
    repo.shop().commit()
    repo.branch().add("Agent", "porter", instruction="Carry bags.").commit()
    pull_request(hub, repo).run("check")
    [comment] = hub.comments[1]
    assert "+Carry bags." in comment["body"] and "no case tests it" in comment["body"]
