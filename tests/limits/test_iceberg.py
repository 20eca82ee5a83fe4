"""Limits on what Iceberg readers are given."""

from tests.blackbox.support import append, create, imaginary, insert
from tests.iceberg.reading import entries_of, metadata_of, snapshot_ids
from tests.limits.page import tries
from tests.limits.trying import columns


@tries("snapshots in a table's metadata, apart from tagged ones")
def test_snapshots(lake, limit):
    ids = [lake.tarn.commit(insert("t", [number])).ok()["snapshot"]["id"] for number in range(limit.value)]
    assert snapshot_ids(lake.tarn, "t") == ids


@tries("tags in a table's metadata")
def test_tags(lake, limit):
    lake.tarn.commit({"op": "create_tag", "tag": "oldest"}).ok()
    names = [f"v{number}" for number in range(limit.value)]
    lake.tarn.commit(insert("t", [1]), *({"op": "create_tag", "tag": name} for name in names)).ok()
    assert set(metadata_of(lake.tarn, "t")["refs"]) == {"main", *names}


@tries("columns with bounds in a manifest")
def test_bounds(lake, limit):
    wide = columns(limit.value + 1)
    stats = {name: {"min": 1, "max": 2, "null_count": 0, "value_count": 10} for name in wide}
    lake.tarn.commit(create("wide", wide), append("wide", imaginary("tarn-a", stats=stats))).ok()
    (entry,) = entries_of(metadata_of(lake.tarn, "wide"))
    assert [bound["key"] for bound in entry["lower_bounds"]] == list(range(1, limit.value + 1))
