"""`/plan` prunes by Iceberg's predicates, and never drops a file that some client would keep."""

from pathlib import Path

import pytest
from pyiceberg.exceptions import BadRequestError

from tests.iceberg.reading import catalog_of, plan, refusal, rows_of, snapshot_ids

# One file for each row. DuckDB gives a file with a NaN no bounds.
ROWS = {
    "low": "1, 1.5, 'apple', DATE '2024-01-01', TIMESTAMPTZ '2024-01-01 10:00:00+00', 1.25, {'y': 1}",
    "high": "9, 9.5, 'berry', DATE '2024-06-01', TIMESTAMPTZ '2024-06-01 10:00:00+00', 9.75, {'y': 9}",
    "null": "NULL, NULL, NULL, NULL, NULL, NULL, NULL",
    "nan": "9, 'NaN', 'berry', DATE '2024-06-01', TIMESTAMPTZ '2024-06-01 10:00:00+00', 9.75, {'y': 9}",
}
ALL = " ".join(ROWS)


@pytest.fixture(scope="module")
def planned(shared_lake):
    """The names of the files that a predicate keeps."""
    lake, names = shared_lake, {}
    lake.duck("""CALL ducklake_set_option($lake, 'data_inlining_row_limit', 0);
        CREATE TABLE t (i INT, f DOUBLE, s VARCHAR, d DATE, ts TIMESTAMPTZ, m DECIMAL(9, 2), n STRUCT(y INT))""")
    for name, row in ROWS.items():
        lake.duck(f"INSERT INTO t VALUES ({row})")
        names[Path(lake.scan("t")["files"][-1]["path"]).name] = name

    def run(predicate):
        tasks = plan(lake.tarn, "t", filter=predicate).ok()["file-scan-tasks"]
        assert all(task["residual-filter"] == predicate for task in tasks)
        return " ".join(names[Path(task["data-file"]["file-path"]).name] for task in tasks)

    return run


def leaf(kind, term, value=None):
    return {"type": kind, "term": term} | ({} if value is None else {"values" if "in" in kind else "value": value})


def negated(predicate):
    return {"type": "not", "child": predicate}


def named(name):
    return {"type": "reference", "name": name}


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        (True, ALL),
        (False, ""),
        (negated({"type": "true"}), ""),
        (leaf("eq", "i", 1), "low"),
        (leaf("eq", "I", 1), "low"),
        (leaf("not-eq", "i", 9), "low null"),
        (leaf("in", "i", [1, 2]), "low"),
        (leaf("not-in", "i", [9]), "low null"),
        (leaf("is-null", "i"), "null"),
        (negated(leaf("not-null", "i")), "null"),
        (negated(leaf("lt", "i", 5)), "high null nan"),
        (negated(leaf("gt", "f", 5.0)), "low null nan"),
        (leaf("lt", "f", 5.0), "low nan"),
        (leaf("is-nan", "f"), "nan"),
        (leaf("starts-with", "s", "app"), "low"),
        (leaf("lt", "d", "2024-02-01"), "low"),
        (leaf("lt", "d", 19754), "low"),
        (leaf("gt", "ts", "2024-02-01T00:00:00+00:00"), "high nan"),
        (leaf("lt", "ts", 1706745600000000), "low"),
        (leaf("eq", "m", "1.25"), "low"),
        (leaf("eq", "n.y", 1), "low"),
        ({"type": "lt", "left": named("i"), "right": {"type": "literal", "value": 5}}, "low"),
        ({"type": "gt", "left": 5, "right": {"type": "reference", "id": 1}}, "low"),
        ({"type": "in", "child": named("i"), "values": [1]}, "low"),
        ({"type": "or", "left": leaf("eq", "i", 1), "right": leaf("is-null", "s")}, "low null"),
        (negated({"type": "or", "left": leaf("eq", "i", 1), "right": leaf("is-null", "s")}), "high nan"),
        # What is not understood prunes nothing, also under a NOT.
        ({"type": "eq", "left": "i", "right": 1}, ALL),
        (leaf("eq", "absent", 1), ALL),
        (negated(leaf("eq", "absent", 1)), ALL),
        (leaf("eq", "i", "one"), ALL),
        (leaf("eq", {"type": "transform", "transform": "bucket[4]", "term": "i"}, 1), ALL),
        ({"type": "and", "left": {"type": "st-intersects"}, "right": leaf("eq", "i", 1)}, "low"),
    ],
    ids=str,
)
def test_files_that_a_predicate_keeps(planned, predicate, expected):
    assert planned(predicate) == expected


def test_a_deep_predicate_is_planned(planned):
    predicate = leaf("eq", "i", 1)
    for depth in range(400):
        predicate = {"type": "and" if depth % 2 else "or", "left": predicate, "right": bool(depth % 2)}
    assert planned({"type": "and", "left": predicate, "right": leaf("lt", "i", 5)}) == "low"


@pytest.mark.parametrize(
    "members",
    [{"filter": "i = 1"}, {"filter": {"type": "not"}}, {"snapshot_id": "1"}, {"start_snapshot_id": 1}],
    ids=str,
)
def test_a_malformed_request_is_refused(shared_lake, planned, members):
    refusal(plan(shared_lake.tarn, "t", **members), 400, "BadRequestException")


def test_a_client_with_an_older_schema_loses_no_rows_to_swapped_names(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS a, 2 AS b FROM range(20)")
    loaded = catalog_of(lake.tarn).load_table(f"main.{table}")
    lake.duck(f"ALTER TABLE {table} RENAME a TO c; ALTER TABLE {table} RENAME b TO a")
    assert loaded.scan(row_filter="a = 1").to_arrow().num_rows == 20
    assert loaded.scan(row_filter="a = 2").count() == 0


def test_pyiceberg_scans_the_snapshot_that_it_loaded(shared_lake, table):
    lake, name = shared_lake, f'"{table} ü/x"'
    lake.duck(f"CREATE TABLE {name} AS SELECT 1 AS a")
    loaded = catalog_of(lake.tarn).load_table(("main", name.strip('"')))
    lake.duck(f"INSERT INTO {name} VALUES (2)")
    assert rows_of(loaded.scan()) == [(1,)]
    assert rows_of(loaded.refresh().scan()) == [(1,), (2,)]
    lake.duck(f"CREATE OR REPLACE TABLE {name} AS SELECT 9 AS b")
    with pytest.raises(BadRequestError, match="load it again"):
        loaded.scan().to_arrow()


def test_a_snapshot_of_the_table_that_had_the_name_before_is_refused(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table}_new AS SELECT 2 AS x; CREATE TABLE {table} AS SELECT 1 AS x")
    (loaded,) = snapshot_ids(lake.tarn, table)
    lake.duck(f"ALTER TABLE {table} RENAME TO {table}_old; ALTER TABLE {table}_new RENAME TO {table}")
    refusal(plan(lake.tarn, table, snapshot_id=loaded), 400, "BadRequestException")
    plan(lake.tarn, f"{table}_old", snapshot_id=loaded).ok()
