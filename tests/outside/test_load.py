"""Loading the green taxi files, whose types changed from 2022 to 2023."""

import pytest

from tests.blackbox.support import assert_bounds_hold
from tests.daily.load.support import load
from tests.outside import DATA

PATTERN = DATA / "taxi" / "*.parquet"


def assert_all_trips(lake, table):
    assert lake.duck(f"SELECT count(*) FROM {table}") == [(275_240,)]
    assert lake.duck(f"FROM read_parquet('{PATTERN}', union_by_name = true) EXCEPT ALL FROM {table}") == []


@pytest.mark.parametrize("merge_schema", [False, True])
def test_four_files_load_into_one_table_once(lake, table, merge_schema):
    first = load(lake, table, PATTERN, create=True, merge_schema=merge_schema)
    assert (first["rows"], first["files_read"]) == (275_240, 4)
    assert_all_trips(lake, table)
    assert_bounds_hold(lake, table)
    second = load(lake, table, PATTERN, create=True, merge_schema=merge_schema)
    assert (second["rows"], second["files_skipped"], second["snapshot"]) == (0, 4, None)
    assert lake.head() == first["snapshot"]


@pytest.mark.parametrize("newest_first", [False, True])
def test_they_load_one_by_one_in_either_order(lake, table, newest_first):
    for path in sorted(PATTERN.parent.glob(PATTERN.name), reverse=newest_first):
        load(lake, table, path, create=True, merge_schema=True)
    assert_all_trips(lake, table)
