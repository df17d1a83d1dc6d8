"""Dataset commands that run at once wait their turn."""

import json
import threading

import pytest

from tests.support.quality import with_file


def at_once(project, commands):
    running = [project.start("dataset", *command) for command in commands]
    said = [each.communicate(timeout=300) for each in running]
    assert [each.returncode for each in running] == [0] * len(running), said


def drafts(project):
    return sorted(
        each["name"] for each in project.run("dataset", "review", "--json").json["drafts"]
    )


@pytest.mark.parametrize(("place", "count"), [("inline", 8), ("new", 8), ("a.csv", 20)])
def test_every_added_item_is_kept_and_nothing_else_is_left(change, place, count):
    if place == "a.csv":
        with_file(change, place, "name,input\n").commit()
    add = ("add", "fresh" if place == "new" else "goldens", "--agent", "clerk", "--draft")
    names = [f"q{number:02}" for number in range(count)]
    at_once(change, [(*add, "--input", name) for name in names])
    assert drafts(change) == names
    assert len(change.git("status", "--porcelain", "--ignored", "-uall").splitlines()) == 1


def test_reviews_and_additions_do_not_undo_each_other(shop):
    rows = (json.dumps({"input": name, "status": "draft"}) for name in "abcdef")
    with_file(shop, "a.jsonl", "\n".join(rows))
    reviews = [("approve" if name < "d" else "reject", "goldens", name) for name in "abcdef"]
    at_once(shop, [*reviews, *(("add", "goldens", "--draft", "--input", name) for name in "xyz")])
    assert drafts(shop) == ["x", "y", "z"]


def test_nothing_waits_for_a_model_and_its_drafts_join_what_came_meanwhile(shop, model):
    asked, added = threading.Event(), threading.Event()

    def script(call):
        asked.set()
        added.wait(120)
        return json.dumps([{"input": "Same"}, {"name": "same", "input": "Other"}])

    model.script = script
    drafting = shop.start("dataset", "draft", "goldens")
    assert asked.wait(120)
    at_once(shop, [("add", "goldens", "--draft", "--input", "Same")])
    assert drafting.poll() is None
    added.set()
    said = drafting.communicate(timeout=120)
    assert (drafting.returncode, drafts(shop)) == (0, ["same", "same-2"]), said
