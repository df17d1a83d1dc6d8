"""Writes a dataset's file, and reads its items as a command does."""

import json

from dna_ci.datasets.reading import read_file
from dna_ci.model.dataset import FileKeys
from dna_ci.sources.items import fits
from tests.support.project import document
from tests.support.quality import DATASET, SCOPE


def dataset(shop, name, content, **keys):
    shop.write(DATASET, document("Dataset", "goldens", agent="clerk", file=name, **keys))
    return shop.write(f"{SCOPE}/datasets/{name}", content)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def raw(shop, name):
    return (shop.path / SCOPE / "datasets" / name).read_bytes()


def problems(shop):
    """What `validate` says of the dataset, apart from any experiment."""
    found = shop.run("validate", "--json").json["diagnostics"]
    return [each for each in found if each["code"] in ("bad-dataset", "ignored-column")]


def rows(shop, name, **keys):
    """The items of a file that `validate` finds no error in."""
    assert [each for each in problems(shop) if each["severity"] == "error"] == []
    return read_file(name, raw(shop, name), FileKeys(**keys), fits).rows


def read(shop, name, content, **keys):
    return [row.values for row in rows(dataset(shop, name, content, **keys), name, **keys)]
