"""What the Python client is given is what DuckDB reads back, or the write is refused."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tarn import Client, errors

PLUS_TWO = timezone(timedelta(hours=2))
KEYED = {"id": "int64", "v": "float64"}


@pytest.fixture
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


def indexed(ids=(500, 501, 502)):
    return pd.DataFrame({"id": ids, "v": 1.0}).set_index("id")


def objects(*values):
    return pd.DataFrame({"v": pd.Series(values, dtype=object)})


@pytest.mark.parametrize(
    "frame",
    [
        indexed(),
        pd.DataFrame({"v": 1.0}, index=pd.RangeIndex(500, 503, name="ID")),
        indexed().reset_index().set_index("id", drop=False),
        indexed().reset_index().set_index(["id", "v"]),
        indexed().set_index(pd.Index(["a", "b", "c"]), append=True),
        indexed().reset_index().set_index(pd.Index([9, 4, 7])),
        [indexed()[:1], indexed()[1:]],
        pa.Table.from_pandas(indexed(), preserve_index=True),
    ],
)
def test_a_named_index_is_a_column_and_an_unnamed_one_is_not(shared_lake, client, table, frame):
    client.create_table(table, KEYED)
    client.append(table, frame)
    assert shared_lake.duck.rows(table) == [(500, 1), (501, 1), (502, 1)]


def test_an_index_is_a_key_of_an_upsert_and_a_column_of_an_altered_table(shared_lake, client, table):
    client.create_table(table, {"id": "int64"})
    with client.transaction() as tx:
        tx.add_column(table, "v", "float64")
        tx.append(table, indexed())
    client.upsert(table, indexed((502, 503, 504)) * 2, on="id")
    assert shared_lake.duck.rows(table) == [(500, 1), (501, 1), (502, 2), (503, 2), (504, 2)]


@pytest.mark.parametrize(
    ("frame", "names"), [(indexed(), ["v", "id"]), (pd.DataFrame({"v": 1.0}, index=[9, 4, 7]), ["v"])]
)
def test_a_frames_schema_makes_a_column_of_a_named_index_only(client, table, frame, names):
    client.create_table(table, pa.Schema.from_pandas(frame))
    assert [column["name"] for column in client.table(table)["columns"]] == names


def test_a_column_that_is_named_like_an_unnamed_index_is_copied(shared_lake, client, table):
    client.create_table(table, {"__index_level_0__": "int64"})
    client.append(table, pa.table({"__index_level_0__": [7]}))
    assert shared_lake.duck.rows(table) == [(7,)]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pa.Table.from_pandas(indexed()).sort_by("v"), "preserve_index"),
        (pd.DataFrame({"id": [1, 2]}, index=pd.Index([7, 9], name="id")), "differ"),
        ({"id": pd.Series([1, 2], index=[1, 0]), "v": pd.Series([1.0, 2.0])}, "different indexes"),
        (pd.DataFrame({"id": [5, 6]}).to_dict(), "list of values"),
        ({"id": {3, 1, 2}, "v": [1.0, 2.0, 3.0]}, "list of values"),
        (pd.DataFrame({"id": pd.period_range("2020-01", periods=2, freq="M")}), "period"),
    ],
)
def test_data_that_would_be_stored_as_something_else_is_refused(shared_lake, client, table, data, words):
    client.create_table(table, KEYED)
    with pytest.raises((errors.SchemaMismatchError, TypeError), match=words):
        client.append(table, data)
    assert shared_lake.duck.rows(table) == []


MIXED_DAYS = [date(2020, 1, 1), datetime(2020, 1, 2, 5)]
MIXED_TEXTS = ["2020-01-01 00:00:00", "2020-01-02 05:00:00"]


@pytest.mark.parametrize(
    ("kind", "data", "texts"),
    [
        ("timestamp", objects(*MIXED_DAYS), MIXED_TEXTS),
        ("timestamp", {"v": np.array(MIXED_DAYS, object)}, MIXED_TEXTS),
        ("timestamp[]", objects(MIXED_DAYS), [str(MIXED_TEXTS)]),
        ("timetz", objects(time(5, tzinfo=PLUS_TWO)), ["05:00:00+02"]),
        ("json", objects({"a": 1}, {"b": [2.5]}), ['{"a": 1}', '{"b": [2.5]}']),
        ("int64", objects(2**60 + 1, float("nan"), pd.NA, 2.0), [str(2**60 + 1), None, None, "2"]),
        ("int32[]", objects(np.array([1.0, np.nan]), None), ["[1, NULL]", None]),
        ("int32[]", objects([1, float("nan")], np.array([2])), ["[1, NULL]", "[2]"]),
        ("varchar", [{"v": pd.NaT}, {"v": pd.NA}], [None, None]),
        ("varchar", {"v": pd.Categorical(["a", None])}, ["a", None]),
        ("blob", pl.DataFrame({"v": pl.Series([b"ab"], dtype=pl.Object)}), ["ab"]),
        ("float32", {"v": [1234567.89, "0.1", Decimal("0.1"), 2**30]}, ["1234567.9", "0.1", "0.1", "1073741800.0"]),
        ("float64", {"v": [2**70, Decimal("1.10"), " -inf"]}, ["1.1805916207174113e+21", "1.1", "-inf"]),
    ],
)
def test_each_value_keeps_its_meaning(shared_lake, client, table, kind, data, texts):
    client.create_table(table, {"v": kind})
    client.append(table, data)
    assert shared_lake.duck(f"SELECT v::VARCHAR FROM {table} ORDER BY rowid") == [(text,) for text in texts]


@pytest.mark.parametrize("inline", [True, False])
def test_json_text_is_kept_as_written(shared_lake, client, table, inline):
    text = '{"b":  12345678901234567890.5, "a": 1e400, "b": "\\u00e9"}'
    client.create_table(table, {"v": "json"})
    client.append(table, {"v": [text]}, inline=inline)
    assert shared_lake.duck.rows(table) == shared_lake.read(table) == [(text,)]


def test_numbers_in_a_document_for_insert_rows_stay_numbers(shared_lake, client, table):
    client.create_table(table, {"v": "json"})
    client.insert_rows(table, [{"v": {"a": [1, 2.5]}}])
    assert shared_lake.duck(f"SELECT json_type(v, '$.a[0]'), v ->> '$.a[1]' FROM {table}") == [("UBIGINT", "2.5")]


def test_a_row_that_is_too_wide_to_inline_goes_to_a_file(shared_lake, client, table):
    row = {f"c{number}": number for number in range(1100)}
    client.create_table(table, dict.fromkeys(row, "int64"))
    assert client.append(table, [row]).rows == 1
    assert shared_lake.duck.rows(table) == [tuple(row.values())]
    with pytest.raises(errors.TooLargeError):
        client.append(table, [row], inline=True)


def test_a_result_counts_the_rows_of_every_kind_of_operation(shared_lake, client, table):
    first, second = (shared_lake.copy(f"{table}-{n}.parquet", f"FROM range({n}) t(x)") for n in (30, 7))
    assert client.import_files(table, first, create=True).rows == 30
    assert client.insert_rows(table, [[1], [2]]).rows == 2
    with client.transaction() as tx:
        tx.append(table, {"x": range(100)})
        tx.import_files(table, second)
    assert tx.result.rows == 107
