"""What import_files accepts, DuckDB, the Python client and compaction can read."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import create, import_files, ordered


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def write(lake, name, columns, **options):
    path = lake.inbox / f"{name}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def assert_all_read(lake, table, rows):
    assert lake.duck.rows(table) == lake.read(table) == ordered(rows)
    lake.job("compact", table)
    assert len(lake.planned(table)) == 1
    assert lake.duck.rows(table) == lake.read(table) == ordered(rows)


def types_of(lake, table):
    return [row[1] for row in lake.duck(f"DESCRIBE {table}")]


PAIRS = [
    (pa.nulls(1), pa.array(["text"]), "VARCHAR"),
    (pa.array([None], pa.int32()), pa.array(["text"]), "VARCHAR"),
    (pa.array([None], pa.float64()), pa.array([[1]]), "BIGINT[]"),
    (pa.array([[None]]), pa.array([["text"]]), "VARCHAR[]"),
    (pa.nulls(1), pa.array([{"a": 1}]), "STRUCT(a BIGINT)"),
    (pa.array([{"a": None, "b": 1}]), pa.array([{"a": "text", "b": 2}]), "STRUCT(a VARCHAR, b BIGINT)"),
    (pa.array([1], pa.int32()), pa.array([2**40]), "BIGINT"),
    (pa.array([255], pa.uint8()), pa.array([-1], pa.int8()), "SMALLINT"),
    (pa.array([0.5], pa.float32()), pa.array([0.1]), "DOUBLE"),
    (pa.array([Decimal("1.5")]), pa.array([Decimal("100.5")]), "DECIMAL(4,1)"),
    (pa.array([1], pa.timestamp("us")), pa.array([5000], pa.timestamp("ns")), "TIMESTAMP_NS"),
]


@pytest.mark.parametrize("step", [1, -1])
def test_a_new_table_takes_types_that_hold_all_its_files(lake, table, step):
    files = [{"id": [side]} | {f"c{i}": pair[side] for i, pair in enumerate(PAIRS)} for side in (0, 1)]
    paths = [write(lake, f"{table}/{side}", columns) for side, columns in enumerate(files)]
    lake.tarn.commit(import_files(table, *paths[::step], create=True)).ok()
    assert types_of(lake, table)[1:] == [pair[2] for pair in PAIRS]
    assert lake.duck(f"SELECT id FROM {table} WHERE c1 IS NULL") == [(0,)]
    assert_all_read(lake, table, [tuple(pa.table(columns).to_pylist()[0].values()) for columns in files])


@pytest.mark.parametrize(
    ("folders", "values"),
    [
        (["10115", "SW1A"], ["10115", "SW1A"]),
        (["10115", "01067"], ["10115", "01067"]),
        (["__HIVE_DEFAULT_PARTITION__", "5"], [None, 5]),
    ],
)
def test_a_column_from_folders_holds_all_of_them(lake, table, folders, values):
    paths = [write(lake, f"{table}/zip={folder}/0", {"x": [1]}) for folder in folders]
    lake.tarn.commit(import_files(table, *paths, create=True)).ok()
    assert_all_read(lake, table, [(1, value) for value in values])


def test_a_later_files_column_is_added_or_ignored_as_the_switches_say(lake, table):
    paths = [write(lake, f"{table}/0", {"x": [1]}), write(lake, f"{table}/1", {"x": [2], "late": ["a"]})]
    assert "late" in lake.tarn.commit(import_files(table, *paths, create=True)).error(400, "schema_mismatch")["message"]
    lake.tarn.commit(import_files(table, *paths, create=True, allow_missing=True)).ok()
    assert_all_read(lake, table, [(1, None), (2, "a")])
    lake.tarn.commit(import_files(f"{table}_b", *paths, create=True, ignore_extra_columns=True)).ok()
    assert lake.duck.rows(f"{table}_b") == [(1,), (2,)]


def test_types_that_nothing_holds_are_refused_with_the_file(lake, table):
    paths = [write(lake, f"{table}/0", {"x": [1]}), write(lake, f"{table}/1", {"x": ["a"]})]
    error = lake.tarn.commit(import_files(table, *paths, create=True)).error(400, "schema_mismatch")
    assert str(paths[1]) in error["message"]


def encoded(**encodings):
    return {"use_dictionary": False, "column_encoding": encodings}


@pytest.mark.parametrize(
    "values", [pa.array([1]), pa.array([1], pa.date32()), pa.array([Decimal("1.5")]), pa.array([b"ab"], pa.binary(2))]
)
def test_a_column_in_an_encoding_that_duckdb_lacks_is_refused_unless_it_is_left_out(lake, table, values):
    path = write(lake, table, {"x": [1], "v": values}, **encoded(v="BYTE_STREAM_SPLIT"))
    error = lake.tarn.commit(import_files(table, path, create=True)).error(400, "unsupported")
    assert "BYTE_STREAM_SPLIT" in error["message"]
    lake.tarn.commit(create(table), import_files(table, path, ignore_extra_columns=True)).ok()
    assert lake.duck.rows(table) == lake.read(table) == [(1,)]


def test_check_finds_such_a_file_in_the_lake(new_lake):
    with new_lake() as lake:
        lake.tarn.commit(create("t")).ok()
        path = write(lake, "split", {"x": [1]}, **encoded(x="BYTE_STREAM_SPLIT"))
        lake.duck(f"CALL ducklake_add_data_files($lake, 't', '{path}')")
        assert "BYTE_STREAM_SPLIT" in str(lake.job("check"))


def test_text_that_is_not_utf8_is_refused_if_a_bound_shows_it(lake, table):
    path = write(lake, table, {"v": pa.array([b"a", b"\xe9t\xe9"]).view(pa.string())})
    assert "UTF-8" in lake.tarn.commit(import_files(table, path, create=True)).error(400, "unsupported")["message"]


def test_the_other_encodings_and_codecs_are_read(lake, table):
    row = {"a": True, "b": -(2**63), "c": 1.5, "d": "text", "e": b"bytes"}
    options = encoded(
        a="RLE", b="DELTA_BINARY_PACKED", c="BYTE_STREAM_SPLIT", d="DELTA_BYTE_ARRAY", e="DELTA_LENGTH_BYTE_ARRAY"
    )
    codecs = ["none", "snappy", "gzip", "zstd", "brotli", "lz4"]
    columns = {name: [value] for name, value in row.items()}
    paths = [
        write(lake, f"{table}/{codec}", columns, compression=codec, data_page_version="2.0", **options)
        for codec in codecs
    ]
    lake.tarn.commit(import_files(table, *paths, create=True)).ok()
    assert_all_read(lake, table, [tuple(row.values())] * len(codecs))
