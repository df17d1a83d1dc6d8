"""`agent list` and `agent bar`."""

import pytest

from tests.support.ledger import add_bar, worsen

BAR = ".dna/shop/experiments/quality.yaml"


def test_the_list_tells_live_waiting_and_refused_versions_apart(shop):
    shop.add("Agent", "porter", instruction="Carry.", model="small").commit()
    live = shop.run("agent", "publish", "clerk", "--json").json["version"]
    assert f"shop/clerk   {live}  the same" in shop.run("agent", "list").out
    refused = worsen(shop).run("agent", "publish", "clerk", "--json").json["version"]
    assert f"{live}  {refused} refused" in shop.run("agent", "list").out
    porter = shop.run("agent", "list", "--json").json["agents"][1]
    assert (porter["model"], porter["live"], porter["refused"]) == ("small", None, False)


def test_a_bar_moves_within_one_file_whose_layout_stays(shop):
    first = shop.read(BAR)
    second = first.replace("name: quality", "name: next").replace("true", "false  # Soon.")
    shop.write(BAR, f"{first}---\n{second}".replace("\n", "\r\n"))
    assert shop.run("agent", "bar", "clerk", "next", "--json").json["files"] == [BAR]
    moved = first.replace("  quality_bar: true\n", "") + "---\n" + second.replace("false", "true")
    assert (shop.path / BAR).read_bytes() == moved.replace("\n", "\r\n").encode()
    assert "No file changed" in shop.run("agent", "bar", "clerk", "next").out
    assert shop.run("agent", "bar", "clerk", "--remove").code == 0
    assert "quality_bar" not in shop.read(BAR)


@pytest.mark.parametrize(
    ("spec", "words", "said"),
    [
        ({}, ["clerk"], "give an experiment or --remove"),
        ({}, ["clerk", "qualty"], "did you mean 'quality'"),
        ({}, ["clark", "quality"], "no agent named 'clark'"),
        ({}, ["porter", "quality"], "does not test 'porter'"),
        ({"gate": None}, ["clerk", "quality"], "has no gate"),
        ({"target": {"type": "file", "path": "a.md"}}, ["clerk", "quality"], "another prompt"),
    ],
)
def test_only_a_gated_experiment_on_the_agent_qualifies(shop, spec, words, said):
    shop.add("Agent", "porter", instruction="Carry.").write("a.md", "30 days")
    add_bar(shop, quality_bar=False, **spec)
    shop.write(BAR, shop.read(BAR).replace("  gate: null\n", "")).commit()
    run = shop.run("agent", "bar", *words)
    assert (run.code, said in run.err) == (2, True), run.err
    assert shop.git("status", "--porcelain") == ""
