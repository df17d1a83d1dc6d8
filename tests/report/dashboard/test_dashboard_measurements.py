"""The dashboard shows what was measured last, and nothing where nothing was."""

import re

import pytest

from tests.support.ledger import add_bar, worsen
from tests.support.model import Raw
from tests.support.project import contains

RECORD = ("check", "--record", "--no-cache")


def dashboard(project):
    assert project.run("dashboard", project.path.parent / "site").code == 0
    return (project.path.parent / "site/index.html").read_text(encoding="utf-8")


def gate_rows(project):
    """The gate and the last result of each row of the experiments."""
    section = dashboard(project).partition('id="experiments"')[2].partition("</table>")[0]
    rows = (re.findall(r"(?s)<td.*?</td>", row) for row in section.split("<tr")[2:])
    return [tuple(re.sub("<.*?>", "", cell).strip() for cell in row[3:5]) for row in rows]


def plotted(project, title):
    """The value at each step of a chart; None for a gap."""
    [figure] = [each for each in dashboard(project).split("<figure") if f">{title}<" in each]
    marks = re.findall(r"<(circle|rect)[^>]*><title>(.*?) · ", figure.partition("</figure>")[0])
    return [value if shape == "circle" else None for shape, value in marks]


def fail_for(model, *inputs):
    model.script = lambda call: Raw(400, "down") if call.input in inputs else call.system


@pytest.mark.parametrize(
    "command", [("agent", "publish", "clerk"), ("deploy",), ("deploy", "--enforce-gates")]
)
def test_a_refusal_is_the_newest_measurement(shop, command):
    assert shop.run(*command).code == 0
    assert worsen(shop).run(*command).code == 23
    assert gate_rows(shop) == [("pass_rate at least 100%", "missed 50%")]
    assert plotted(shop, "quality: pass_rate") == ["100%", "50%"]
    assert "1 gate not met" in dashboard(shop)


def test_a_deploy_that_passes_replaces_the_miss_of_a_gate_that_is_no_bar(shop):
    add_bar(shop, quality_bar=False).commit()
    assert worsen(shop).run("deploy", "--enforce-gates").code == 23
    shop.git("checkout", ".")
    assert shop.run("deploy", "--enforce-gates").code == 0
    assert gate_rows(shop) == [("pass_rate at least 100%", "met 100%")]


def test_a_result_stands_beside_the_threshold_that_it_was_held_to(shop):
    add_bar(worsen(shop), threshold=0.4).commit()
    assert shop.run("agent", "publish", "clerk").code == 0
    add_bar(shop, threshold=0.95).commit()
    assert gate_rows(shop) == [
        ("pass_rate at least 40%", "met 50%"),
        ("pass_rate at least 95%", "not recorded"),
    ]


@pytest.mark.parametrize(("merged", "edited"), [(0.4, 0.95), (0.95, 0.4)])
def test_of_two_definitions_the_one_that_refused_is_shown(shop, merged, edited):
    add_bar(worsen(shop), threshold=merged).commit()
    assert add_bar(shop, threshold=edited).run("agent", "publish", "clerk").code == 23
    assert gate_rows(shop)[0] == ("pass_rate at least 95%", "missed 50%")


def test_a_scope_does_not_show_the_results_of_its_namesake(shop):
    for file in [*(shop.path / ".dna").rglob("*.*")]:
        shop.write(f"other/{file.relative_to(shop.path)}", file.read_bytes())
    shop.commit()
    assert shop.run("agent", "publish", "clerk").code == 0
    assert [result for _, result in gate_rows(shop)] == ["met 100%", "not recorded"]


@pytest.mark.parametrize("down", [("window", "receipt"), ("window",)])
def test_an_outage_is_a_gap_in_every_chart(shop, model, down):
    shop.add("EvalSuite", "all", target={"type": "llm", "model": "small"})
    shop.add("EvalCase", "refund-window", input="window", checks=[contains("30 days")])
    shop.add("EvalCase", "tone", input="receipt", checks=[contains("polite")]).commit()
    assert shop.run(*RECORD).code == 0
    fail_for(model, *down)
    assert shop.run(*RECORD).code == 3
    assert gate_rows(shop) == [("pass_rate at least 100%", "undecided")]
    assert "not met" not in dashboard(shop)
    assert f"{len(down)} got no answer" in shop.run("audit").out
    fail_for(model)
    assert shop.run(*RECORD).code == 0
    for title in ("Pass rate of shop/all", "quality: pass_rate"):
        assert plotted(shop, title) == ["100%", None, "100%"]
    assert plotted(shop, "Tokens of a run (add --price for its cost)")[1] is None


def test_an_outage_leaves_other_suites_and_an_earlier_miss_in_sight(shop, model):
    worsen(shop).commit()
    shop.run(*RECORD)
    fail_for(model, "window", "receipt")
    shop.run(*RECORD)
    assert plotted(shop, "Pass rate of shop/all") == ["50%", "50%"]
    assert "1 gate not met" in dashboard(shop)


def test_a_gate_that_is_missed_despite_an_outage_has_no_value(shop, model):
    fail_for(model, "receipt")
    assert worsen(shop).run("agent", "publish", "clerk").code == 23
    assert gate_rows(shop) == [("pass_rate at least 100%", "missed")]
    assert plotted(shop, "quality: pass_rate") == [None]


def test_a_gate_that_is_met_despite_an_outage_is_no_fall(shop, model):
    add_bar(shop, threshold=0.5).commit()
    shop.run(*RECORD)
    fail_for(model, "receipt")
    assert shop.run(*RECORD).code == 0
    assert plotted(shop, "quality: pass_rate") == ["100%", None]
