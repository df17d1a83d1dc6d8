"""A gate that is met although an item got no answer."""

import pytest

from tests.support.model import Raw
from tests.support.quality import AGENT, experiment, quality

TOO_LONG = Raw(400, {"error": {"message": "context length exceeded"}})


@pytest.fixture
def changed(repo, model):
    gates = [{"metric": metric, "threshold": 0.8} for metric in ("pass_rate", "mean_score")]
    experiment(quality(repo), quality_bar=True, gate=gates).commit()
    model.script = lambda c: TOO_LONG if "refunds" in c.input and "Brief" in c.system else c.system
    return repo.branch().replace(AGENT, "You know", "Briefly")


def test_the_first_line_warns_of_it_once(changed):
    run = changed.run("check")
    first = run.out.partition("\n")[0]
    assert run.code == 0
    assert first.startswith("! DNA: passed (2 gates); 1 item with no answer (shop/quality)")
    assert "context length exceeded" in run.out


def test_eval_gate_gives_the_cause(changed):
    run = changed.run("eval", "gate", "quality")
    assert (run.code, "context length exceeded" in run.out) == (0, True)


def test_a_publish_and_its_records_say_so(changed):
    publish, evidence = (changed.run("agent", verb, "clerk") for verb in ("publish", "evidence"))
    assert publish.code == 0
    for run in (publish, evidence, changed.run("audit")):
        assert "it passed its quality bar, with no answer for 1 item" in run.out
    assert all("context length exceeded" in run.out for run in (publish, evidence))
