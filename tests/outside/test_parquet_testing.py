"""Files from apache/parquet-testing, written by Impala, Spark, parquet-mr and Arrow."""

import pytest

from tests.blackbox.support import assert_bounds_hold, import_files
from tests.harness import sql_literal
from tests.outside import DATA

FOLDER = DATA / "parquet-testing"
REFUSED = {"uniform_encryption.parquet.encrypted": "encrypted"}
IMPORTED = sorted(path.name for path in FOLDER.iterdir() if path.name not in REFUSED)


@pytest.mark.parametrize("name", IMPORTED)
def test_a_file_imports_with_its_rows_and_sound_bounds(lake, table, name):
    source = f"read_parquet({sql_literal(FOLDER / name)})"
    lake.tarn.commit(import_files(table, FOLDER / name, create=True)).ok()
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM {} ORDER BY ALL"
    assert lake.duck(as_text.format(table)) == lake.duck(as_text.format(source))
    assert_bounds_hold(lake, table)

    for column, kind, *_ in lake.duck(f"DESCRIBE {table}"):
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
            continue
        term = f'"{column}"'
        [(low, high, nulls)] = lake.duck(
            f"SELECT min({term})::VARCHAR, max({term})::VARCHAR, count(*) - count({term}) FROM (FROM {source} OFFSET 0)"
        )
        filters = [f"{term} = {sql_literal(value)}::{kind}" for value in (low, high) if value is not None]
        for filter in filters + [f"{term} IS NULL"] * bool(nulls):
            assert len(lake.planned(table, filter)) == 1, filter


@pytest.mark.parametrize(("name", "reason"), REFUSED.items())
def test_a_file_that_a_lake_cannot_hold_is_refused_with_the_reason(lake, table, name, reason):
    with lake.unchanged():
        error = lake.tarn.commit(import_files(table, FOLDER / name, create=True)).error(400, "unsupported")
    assert name in error["message"]
    assert reason in error["message"].replace(name, "").lower()
