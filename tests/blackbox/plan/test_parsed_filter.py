"""Asking for a SQL filter as a tree: with a scan, or by itself."""

import pytest

TREE = {"type": "gt", "column": ["x"], "constants": [{"number": "10"}]}


@pytest.fixture
def lake(shared_lake, table):
    shared_lake.duck(f'CREATE TABLE {table} AS SELECT range AS x, 1 AS "a b", 2 AS c FROM range(100)')
    return shared_lake


def test_only_the_scans_that_ask_get_the_tree(lake, table):
    scans = [
        {"table": table, "filter": "x > 10"},
        {"table": table, "filter": "x > 10", "parse_filter": True},
        {"table": table, "parse_filter": True},
    ]
    assert [scan.get("parsed_filter") for scan in lake.tarn.plan(*scans).ok()["scans"]] == [None, TREE, None]
    assert lake.tarn.post("parse-filter", {"filter": "x > 10"}).ok() == {"parsed_filter": TREE}


def test_the_columns_of_the_filter_are_added_once_however_they_are_spelt(lake, table):
    scan = lake.scan(table, 'X > 10 AND x < 20 AND "A B" = 1', columns=["c", '"a b"'], parse_filter=True)
    assert [column["name"] for column in scan["columns"]] == ["c", "a b", "x"]


def test_a_filter_that_only_prunes_less_is_refused_as_a_tree(lake, table):
    scan = {"table": table, "filter": "abs(x) > 10"}
    assert lake.tarn.plan(scan).ok()["scans"][0]["warnings"]
    assert lake.tarn.plan(scan | {"parse_filter": True}).error(400, "invalid_filter")["pointer"] == "/scans/0/filter"
    assert (
        lake.tarn.post("parse-filter", {"filter": "abs(x) > 10"}).error(400, "invalid_filter")["pointer"] == "/filter"
    )
