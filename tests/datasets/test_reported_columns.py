"""What the commands say of a dataset's columns."""

from tests.support.dataset_files import dataset
from tests.support.quality import DATASET, experiment


def test_the_usual_names_are_reported_and_are_no_warning(shop):
    experiment(dataset(shop, "a.csv", "question,ideal\nq,a\n"), target={"type": "prompt"})
    for command in ("validate", "experiment run quality"):
        run = shop.run(*command.split())
        assert (run.code, "error" in run.err) == (0, False)
        assert "'question' is read as input, 'ideal' is read as expected" in run.out + run.err
        assert "'ideal' is read" in str(shop.run(*command.split(), "--json").json["notes"])
    assert shop.run("validate", "--json").json["diagnostics"] == []


def test_numbers_in_the_lists_of_a_document_stay_as_typed(shop):
    dataset(shop, "a.csv", "").replace(
        DATASET,
        "file: a.csv",
        "items: [{input: q, expected: [1.10, no], tags: [7], status: draft}]",
    )
    [found] = shop.run("dataset", "review", "--json").json["drafts"]
    assert (found["expected"], found["tags"]) == (["1.10", "no"], ["7"])
