"""Every later release must read this ledger, so the sample is never written anew."""

import subprocess
from pathlib import Path

from tests.support.ledger import actions, worsen


def test_a_ledger_of_format_1_is_read_and_extended(shop, model):
    sample = Path(__file__).with_name("format-1.fast-import").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=shop.path, input=sample, check=True)
    assert actions(shop) == ["run", "publish", "refusal", "override", "publish"]
    assert "case by case" in shop.run("prompt", "--live").out

    evidence = shop.run("agent", "evidence", "clerk", "--json").json
    assert evidence["live"]["override"]["reason"] == "Legal changed the policy"
    assert evidence["live"]["gates"][0]["value"] == 0.5
    # The same documents must give the same version, or an upgrade would unpublish every agent.
    first = evidence["earlier"][0]["version"]
    assert evidence["unpublished"] == first

    assert worsen(shop).run("agent", "publish", "clerk", "--version", first).code == 0
    run = shop.run("check", "--json", "--target", f"prompt={model.url}/app")
    assert [(case["baseline"], case["change"]) for case in run.json["suites"][0]["cases"]] == [
        ("ledger", "regression"),
        ("ledger", "unchanged"),
    ]
    assert shop.run("dashboard", "site").code == 0
    assert shop.run("audit", "--verify", "--json").json["problems"] == []
