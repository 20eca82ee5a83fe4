"""A program that follows the released manual. It runs with the released client: `released_client.py URL TOKEN`."""

import sys

import pytest
import tarn
from tarn import Client, col


def fares(lake, **at):
    return {row["id"]: row["fare"] for row in lake.scan("fares", **at).to_arrow().to_pylist()}


def main(url, token):
    print(tarn.__file__)
    lake = Client(url, token=token)
    lake.create_table("fares", {"id": "int64", "zone": "varchar", "fare": "float64"}, partition_by=["zone"])
    first = lake.append("fares", {"id": range(100), "zone": ["north", "south"] * 50, "fare": [2.5] * 100}).snapshot
    lake.upsert("fares", [{"id": 7, "fare": 30.0}, {"id": 100, "fare": 12.0}], on=["id"])
    lake.update("fares", {"fare": 1.0}, col("id") < 5)
    lake.delete("fares", "id BETWEEN 20 AND 99")
    expected = {**dict.fromkeys(range(20), 2.5), **dict.fromkeys(range(5), 1.0), 7: 30.0, 100: 12.0}
    assert fares(lake) == expected
    assert fares(lake, snapshot=first) == dict.fromkeys(range(100), 2.5)

    with lake.transaction(message="archive the dear ones") as tx:
        dear = tx.scan("fares", "fare > 10").to_arrow()
        tx.create_table("archive", dear.schema)
        tx.append("archive", dear)
        tx.delete("fares", "fare > 10")
    assert sorted(lake.scan("archive").to_arrow()["id"].to_pylist()) == [7, 100]

    with pytest.raises(tarn.errors.RequirementFailedError), lake.transaction() as tx:
        tx.require("fares", "id = 3")
        tx.append("fares", [{"id": 3}])

    assert lake.changes("archive").to_arrow().num_rows == 2
    assert next(iter(lake.follow("archive", "mirror"))).to_arrow().num_rows == 2
    assert {"archive", "fares"} <= {table["name"] for table in lake.tables()}
    lake.restore_table("fares", to_snapshot=first)
    assert fares(lake) == dict.fromkeys(range(100), 2.5)


if __name__ == "__main__":
    main(*sys.argv[1:])
