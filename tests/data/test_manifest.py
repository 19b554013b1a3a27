import csv

import pytest

from data.manifest import DATA, MANIFEST, describe, rows


def test_manifest_lists_every_data_file_as_it_is():
    with MANIFEST.open(newline="") as file:
        listed = list(csv.DictReader(file))
    assert listed == rows(), "run `python -m data.manifest` if the change is meant"
    assert sum((DATA / row["path"]).stat().st_size for row in listed) < 40e6
    kinds = {row["path"]: row["kind"] for row in listed}
    assert set(kinds.values()) == {"measured", "computed", "simulated"}
    assert kinds["crm/demo/paint.vtp"] == "simulated"


def test_file_of_unknown_origin_is_not_given_a_kind():
    with pytest.raises(ValueError, match="data/crm/new.csv"):
        describe("crm/new.csv", b"")
