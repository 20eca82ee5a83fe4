"""The files that Tarn's own Parquet writer makes in a flush, as DuckDB and PyArrow read them."""

from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import commit, delete_inlined
from tests.blackbox.support import create, insert
from tests.maintenance.random_columns import SCALARS, from_arrow, from_duckdb, nested_shape, scalar_shape
from tests.maintenance.watching import history_kept, inlined_count


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def options(table, **values):
    return [{"op": "set_option", "table": table, "name": f"parquet_{k}", "value": v} for k, v in values.items()]


def flush_to_one_file(lake, table):
    assert lake.job("flush", table)["skipped"] == []
    (file,) = lake.scan(table)["files"]
    return pq.ParquetFile(file["path"])


def writer_of(file):
    return file.metadata.created_by.split()[0]


@pytest.mark.parametrize(
    ("seed", "codec", "stored_codec", "version"),
    [
        (1, "snappy", "SNAPPY", 1),
        (2, "uncompressed", "UNCOMPRESSED", 2),
        (3, "gzip", "GZIP", 1),
        (4, "brotli", "ZSTD", 2),
        (5, "lz4", "LZ4", 2),
    ],
)
def test_random_values_of_every_type_and_depth_read_back_equal(lake, table, seed, codec, stored_codec, version):
    rng = Random(seed)
    shapes = {f"flat{number}": scalar_shape(rng, kind) for number, kind in enumerate(SCALARS)}
    shapes |= {f"nested{number}": nested_shape(rng, kind, rng.randint(1, 5)) for number, kind in enumerate(SCALARS)}
    rows = [{name: shape.draw(rng) for name, shape in shapes.items()} for _ in range(700)]
    columns = {name: shape.spell() for name, shape in shapes.items()}
    commit(lake, create(table, columns), *options(table, compression=codec, version=version))
    for first in range(0, len(rows), 100):
        commit(lake, insert(table, *([cell.wire for cell in row.values()] for row in rows[first : first + 100])))
    file = flush_to_one_file(lake, table)
    assert (writer_of(file), file.metadata.row_group(0).column(0).compression) == ("tarn", stored_codec)
    stored = file.read()
    for name, shape in shapes.items():
        found = lake.duck(f"SELECT {name}::{shape.cast()} FROM {table} ORDER BY rowid")
        assert [from_duckdb(value) for (value,) in found] == [row[name].duck for row in rows], columns[name]
        assert [from_arrow(shape, value) for value in stored[name]] == [row[name].arrow for row in rows], columns[name]
    assert lake.job("check", table)["findings"] == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_column_of_many_pages_reads_back_equal_even_if_some_have_no_value(lake, table, version):
    rng = Random(version)
    columns = {"distinct_items": "int32[]", "few_items": "varchar[]", "flags": "boolean[]", "long": "varchar"}

    def row(number):
        def items(make):
            return [None if 100 <= number < 350 else make() for _ in range(rng.randint(150, 250))]

        makers = (lambda: rng.getrandbits(32) - 2**31), (lambda: rng.choice("abc")), (lambda: rng.random() < 0.5)
        return *map(items, makers), rng.randbytes(3000).hex()

    rows = [row(number) for number in range(500)]
    commit(lake, create(table, columns), *options(table, version=version))
    for first in range(0, len(rows), 100):
        commit(lake, insert(table, *rows[first : first + 100]))
    file = flush_to_one_file(lake, table)
    assert [tuple(found.values()) for found in file.read(list(columns)).to_pylist()] == rows
    assert lake.duck(f"FROM {table} ORDER BY rowid") == rows
    chunks = file.metadata.row_group(0)
    assert [chunks.column(number).has_dictionary_page for number in range(4)] == [False, True, False, False]
    assert ("DELTA_BINARY_PACKED" in chunks.column(0).encodings) == (version == 2)


@pytest.mark.parametrize(
    ("option", "sizes"),
    [
        ({}, [5000]),
        ({"row_group_size": 3000}, [3000, 2000]),
        ({"row_group_size": 1}, [2048, 2048, 904]),
        ({"row_group_size_bytes": 1}, [2048, 2048, 904]),
    ],
)
def test_row_groups_follow_the_options_and_their_bounds_lose_no_row(lake, table, option, sizes):
    rows = [[x, "nan" if x == 10 else x, "é" * 200 + f"{x:04}"] for x in range(5000)]
    commit(lake, create(table, {"x": "int64", "f": "float64", "s": "varchar"}), *options(table, **option))
    commit(lake, insert(table, *rows))
    metadata = flush_to_one_file(lake, table).metadata
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    assert [group.num_rows for group in groups] == sizes
    assert [group.column(0).statistics.min for group in groups] == [sum(sizes[:n]) for n in range(len(sizes))]
    assert lake.duck(f"SELECT x FROM {table} WHERE f > 4998 ORDER BY x") == [(10,), (4999,)]
    assert lake.duck(f"SELECT x FROM {table} WHERE s = '{rows[-1][2]}'") == [(4999,)]


def test_a_higher_level_of_zstd_makes_a_smaller_file(lake, table):
    sizes = []
    for level in (1, 19):
        name = f"{table}_{level}"
        commit(lake, create(name, {"x": "varchar"}), *options(name, compression="zstd", compression_level=level))
        commit(lake, insert(name, *([f"trip {x * x}"] for x in range(5000))))
        sizes.append(flush_to_one_file(lake, name).metadata.row_group(0).column(0).total_compressed_size)
    assert sizes[1] < sizes[0]


@pytest.mark.parametrize(
    ("keys", "writer"),
    [
        ("f DESC NULLS LAST, s ASC NULLS FIRST", "tarn"),
        ("s DESC NULLS FIRST, f ASC NULLS LAST", "tarn"),
        ("s ASC NULLS LAST, abs(f) DESC NULLS LAST", "DuckDB"),
        ("l ASC NULLS LAST", "DuckDB"),
    ],
)
def test_live_rows_are_in_duckdbs_order_whoever_sorts_them(lake, table, keys, writer):
    rng = Random(1)
    choices = [None, "nan", "-inf", -0.0, 0.0, -2, 1], [None, "", "a", "B", "é"], [None, [], [2], [1, 3]]
    lake.duck(f"CREATE TABLE {table} (f DOUBLE, s VARCHAR, l INT[]); ALTER TABLE {table} SET SORTED BY ({keys})")
    commit(lake, insert(table, *([rng.choice(values) for values in choices] for _ in range(200))))
    commit(lake, delete_inlined(table, 7, 90, 3))
    expected = [row_id for (row_id,) in lake.duck(f"SELECT rowid FROM {table} ORDER BY {keys}, rowid")]
    with history_kept(lake, table):
        assert lake.job("flush", table)["files_written"] == 3
    (file,) = (pq.ParquetFile(file["path"]) for file in lake.scan(table)["files"] if file["record_count"] == 197)
    assert (file.read()["_ducklake_internal_row_id"].to_pylist(), writer_of(file)) == (expected, writer)


@pytest.mark.parametrize(
    ("kind", "value", "damaged", "reason"),
    [("varchar", "a", b"\xff", "not UTF-8"), ("MAP(INT, INT)", [[1, 2]], "{NULL=2}", "key of a map")],
)
def test_a_damaged_cell_stays_inlined_and_spoils_no_file(lake, table, kind, value, damaged, reason):
    commit(lake, create(table, {"x": kind}), insert(table, [value], [value]))
    query = "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s"
    ((inlined,),) = lake.sql(query, [lake.table_id(table)])
    lake.sql(f"UPDATE {inlined} SET x = %s WHERE row_id = 0", [damaged])
    result = lake.job("flush", table)
    assert (result["rows"], inlined_count(lake, table)) == (1, 1)
    assert reason in result["skipped"][0]["reason"]


def test_a_file_that_cannot_be_written_commits_nothing_and_leaves_no_other(lake, table):
    commit(lake, create(table, partition_by=["x"]), insert(table, [1], [2]))
    folder = Path(lake.data_path) / "main" / table
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "x=2").touch()
    job = lake.tarn.post("jobs", {"type": "flush", "table": table, "wait": True}).ok()
    assert (job["state"], "x=2" in job["error"]) == ("failed", True)
    assert (list(folder.rglob("*.parquet")), inlined_count(lake, table)) == ([], 2)
