"""Every client writes every type and every kind of partition key, and every reader agrees, also after compaction.

Each shape of table has a source, whose rows DuckDB also holds outside the lake. Each writer copies the source into one
table for each compactor. An engine reads such a table by copying it again.
"""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from tarn import Client

from tests.blackbox.support import insert, ordered
from tests.blackbox.values import VALUES, as_text
from tests.harness import sql_literal
from tests.plugins.engines import ENGINES

WRITERS = ("duckdb inlined", "duckdb", "http", "python", "python inlined", "spark", "trino")
COMPACTORS = ("nobody", "tarn", "duckdb")
ROWS = 6
SAMPLES = VALUES | {
    # Trino has no 24:00.
    "TIME": ["00:00:00.000001", "23:59:59"],
    # Before 1970, DuckDB puts an hour's last nanoseconds into the next hour's partition.
    "TIMESTAMP_NS": ["1969-12-31 23:59:59.123456789", "2024-02-29 01:00:00"],
    # DuckDB takes the spaces out of an inlined list of JSON.
    "JSON": ['{"a":[1,null]}', '"x"'],
    # DuckDB's filters miss a float that it prints with an exponent.
    "FLOAT": ["0.1", "nan", "-inf", "16777216"],
}
# DuckDB needs a partition's value to be UTF-8, and short enough for a folder's name.
KEY_SAMPLES = SAMPLES | {"VARCHAR": ["", "it's a/b 100%", "NULL", "é"], "BLOB": ["", "\\x00a'"]}
INSTANTS = ["DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ"]
INTEGERS = [kind for kind in SAMPLES if kind.endswith(("INT", "INTEGER"))]
FRACTIONS = [kind for kind in SAMPLES if kind.startswith(("FLOAT", "DOUBLE", "DECIMAL"))]
OTHERS = [kind for kind in SAMPLES if kind not in INSTANTS + INTEGERS + FRACTIONS]
HASHED = [kind for kind in SAMPLES if kind not in ("INTERVAL", "TIMETZ", "JSON")]


@dataclass
class Shape:
    """`columns` maps names to expressions of the row's number `i`. The first writer also fills the source."""

    columns: dict[str, str]
    keys: tuple[str, ...] = ()
    writers: tuple[str, ...] = WRITERS
    compactors: tuple[str, ...] = COMPACTORS


def scalars(kinds, samples=SAMPLES):
    """A column for each type, which ends in NULL."""
    listed = {kind: ", ".join(f"{sql_literal(text)}::{kind}" for text in samples[kind]) for kind in kinds}
    return {"c_" + "".join(filter(str.isalnum, kind)).lower(): f"[{values}][i]" for kind, values in listed.items()}


def nested(columns):
    """DuckDB cannot read NULL in an inlined list of JSON."""
    shapes = {"l": "[{x}, NULL]", "s": "{{'a b': {x}, 'l': [{{'x': {x}}}]}}", "m": "MAP {{'k': {x}}}"}
    return {
        f"{name}_{suffix}": f"list_filter([{x}], lambda j: j IS NOT NULL)"
        if (name, suffix) == ("c_json", "l")
        else f"if(i = {ROWS}, NULL, {shape.format(x=x)})"
        for name, x in columns.items()
        for suffix, shape in shapes.items()
    }


def keyed(kinds, *keys):
    columns = scalars(kinds, KEY_SAMPLES)
    return Shape(columns, tuple(key.format(name) for name in columns for key in keys))


WIDE = scalars(["HUGEINT", "UHUGEINT"], {"HUGEINT": [str(1 - 10**38), str(2**53 + 1)], "UHUGEINT": [str(10**38 - 1)]})
NANOSECONDS = scalars(["TIME_NS"], {"TIME_NS": ["01:02:03.000000004", "23:59:59"]})
SHAPES = {
    "scalars": Shape(scalars(SAMPLES)),
    # DuckDB 1.5 cannot read the structs of times and floats that it has inlined itself.
    "nested": Shape(nested(scalars(SAMPLES)), writers=WRITERS[1:]),
    # DuckDB's own files round these to doubles.
    "wide_integers": Shape(
        WIDE | nested(WIDE), writers=tuple(name for name in WRITERS if name != "duckdb"), compactors=("nobody", "tarn")
    ),
    # Format 1.0 inlines neither of these types. DuckDB's own files lose a time's nanoseconds.
    "nanoseconds": Shape(
        NANOSECONDS | nested(NANOSECONDS), writers=("python", "spark", "trino"), compactors=("nobody", "tarn")
    ),
    # Python has no variants, and Tarn leaves their compaction to DuckDB.
    "variants": Shape(
        {"v": """['{"a": [1, "x"]}', '"text"', '-7'][i]::JSON::VARIANT"""},
        writers=("duckdb", "spark", "trino"),
        compactors=("nobody", "duckdb"),
    ),
    "by_integers": keyed(INTEGERS, "{}"),
    "by_fractions": keyed(FRACTIONS, "{}"),
    "by_instants": keyed(INSTANTS, "{}"),
    "by_others": keyed(OTHERS, "{}"),
    # Few enough keys for the length that folders may have.
    **{f"by_buckets{n}": keyed(HASHED[n::3], "bucket(7, {})") for n in range(3)},
    **{f"by_calendar{n}": keyed(INSTANTS[n::3], "year({})", "month({})", "day({})", "hour({})") for n in range(3)},
}
TABLES = [(shape, compactor) for shape in SHAPES for compactor in SHAPES[shape].compactors]


def run_statements(engine, url, statements):
    with ENGINES[engine]() as running:
        sql = running.connect(url)
        for statement in statements:
            try:
                sql(statement)
            except sql.errors as error:
                raise AssertionError(f"{engine}: {statement}: {error}") from None


def run_in_engine(engine, lake, statements):
    """In a process of its own, since PySpark keeps its JVM until the process ends."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(run_statements, engine, lake.tarn.url, statements).result()


def duckdb_insert(lake, writer, table, query):
    limit = ROWS if writer == "duckdb inlined" else 0
    lake.duck(f"""
        CALL ducklake_set_option($lake, 'data_inlining_row_limit', {limit}, table_name => '{table}');
        INSERT INTO {table} {query}""")


def create_tables(lake, client):
    lake.duck("CALL ducklake_set_option($lake, 'data_inlining_row_limit', 0)")
    for name, shape in SHAPES.items():
        columns = ", ".join(f"{expression} AS {column}" for column, expression in shape.columns.items())
        lake.duck(f"""
            CREATE TEMP TABLE {name}_expected AS SELECT i, {columns} FROM range(1, {ROWS + 1}) t(i);
            CREATE TABLE {name} AS FROM {name}_expected LIMIT 0""")
        if shape.writers[0] == "python":
            client.append(name, lake.duck.connection.execute(f"FROM {name}_expected").to_arrow_table())
        else:
            duckdb_insert(lake, shape.writers[0], name, f"FROM {name}_expected")
        if "http" in shape.writers and lake.scan(name)["files"]:
            client.overwrite(name, client.scan(name), inline=True)
    for shape, compactor in TABLES:
        table, keys = f"{shape}_{compactor}", ", ".join(SHAPES[shape].keys)
        for name in (table, *(f"{table}_in_{reader}" for reader in ("python", *ENGINES))):
            lake.duck(f"CREATE TABLE {name} AS SELECT '' AS writer, * FROM {shape}_expected LIMIT 0")
        if keys:
            lake.duck(f"ALTER TABLE {table} SET PARTITIONED BY ({keys})")


def write_tables(lake, client):
    for shape, compactor in TABLES:
        table = f"{shape}_{compactor}"
        for writer in SHAPES[shape].writers:
            if writer == "http":
                lake.tarn.commit(insert(table, *([writer, *row] for row in lake.scan(shape)["inlined"]["rows"]))).ok()
            elif writer.startswith("python"):
                rows = client.scan(shape).to_arrow().append_column("writer", [[writer] * ROWS])
                client.append(table, rows, inline=writer == "python inlined")
            elif writer.startswith("duckdb"):
                duckdb_insert(lake, writer, table, f"SELECT '{writer}', * FROM {shape}_expected")
    for engine in ENGINES:
        statements = [f"INSERT INTO {shape}_{end} SELECT '{engine}', s.* FROM {shape} s" for shape, end in TABLES]
        run_in_engine(engine, lake, statements)


def compact(lake):
    for shape, compactor in TABLES:
        table = f"{shape}_{compactor}"
        if compactor == "tarn":
            lake.job("flush", table)
            lake.job("compact", table)
        elif compactor == "duckdb":
            if shape.startswith("by_buckets"):
                # DuckDB 1.5 can crash when it flushes rows into buckets.
                lake.job("flush", table)
            else:
                lake.duck(f"CALL ducklake_flush_inlined_data($lake, table_name => '{table}')")
            lake.duck(f"CALL ducklake_merge_adjacent_files($lake, '{table}')")


@pytest.fixture(scope="module")
def client(lake):
    with Client(lake.tarn.url) as connected:
        create_tables(lake, connected)
        write_tables(lake, connected)
        compact(lake)
        for engine in ENGINES:
            statements = [f"INSERT INTO {shape}_{end}_in_{engine} SELECT * FROM {shape}_{end}" for shape, end in TABLES]
            run_in_engine(engine, lake, statements)
        yield connected


def cells(names, rows):
    """By writer, row and column, so that a failure names them."""
    return ordered((row[0], row[1], name, value) for row in rows for name, value in zip(names, row[2:], strict=True))


@pytest.mark.parametrize(("shape", "compactor"), TABLES)
def test_all_readers_agree(lake, client, shape, compactor):
    table, names, writers = f"{shape}_{compactor}", SHAPES[shape].columns, SHAPES[shape].writers
    expected = cells(names, [(writer, *row) for writer in writers for row in as_text(lake, f"{shape}_expected")])
    copies = [f"{table}_in_{engine}" for engine in ENGINES]
    if "python" in writers:
        copies.append(f"{table}_in_python")
        client.append(copies[-1], client.scan(table), inline=False)
    for name in (table, *copies):
        assert cells(names, as_text(lake, name)) == expected, name
    assert lake.job("check", table)["findings"] == []


@pytest.mark.parametrize(("shape", "compactor"), [table for table in TABLES if table[1] != "nobody"])
def test_compaction_has_joined_each_partitions_files(lake, client, shape, compactor):
    scan = lake.scan(f"{shape}_{compactor}")
    counts = Counter(tuple(file.get("partition_values", ())) for file in scan["files"])
    # DuckDB keeps apart the files from before and after a table's first inlined row.
    assert max(counts.values()) <= (2 if compactor == "duckdb" else 1)
    assert scan["inlined"]["rows"] == []


@pytest.mark.parametrize(("shape", "compactor"), [table for table in TABLES if SHAPES[table[0]].keys])
def test_every_file_of_a_row_has_duckdbs_partition_and_folder(lake, client, shape, compactor):
    def places(table, writer):
        values = {file["path"]: file.get("partition_values") for file in lake.scan(table)["files"]}
        found = lake.duck(f"SELECT i, filename FROM {table} WHERE writer LIKE '{writer}'")
        folder = Path(lake.data_path, "main", table)
        return [(i, values[path], str(Path(path).parent.relative_to(folder))) for i, path in found if path in values]

    expected = {i: place for i, *place in places(f"{shape}_nobody", "duckdb")}
    assert len(expected) == ROWS
    for i, values, folder in places(f"{shape}_{compactor}", "%"):
        # Tarn flushes an infinite date to a file of no partition.
        if values is not None or not shape.startswith("by_calendar"):
            assert [values, folder] == expected[i]


@pytest.mark.parametrize(("shape", "compactor"), [table for table in TABLES if table[0] != "nested"])
def test_a_filter_on_any_value_finds_every_writers_row(lake, client, shape, compactor):
    table, writers = f"{shape}_{compactor}", SHAPES[shape].writers
    columns = {row[0]: row[1] for row in lake.duck(f"DESCRIBE {shape}_expected") if row[0] in scalars(SAMPLES)}
    if compactor == "duckdb":
        # DuckDB misses blobs through the Bloom filters that it writes.
        columns.pop("c_blob", None)
    for name, kind in columns.items():
        for text, count in lake.duck(f"SELECT {name}::VARCHAR, count(*) FROM {shape}_expected GROUP BY {name}"):
            condition = f"{name} IS NULL" if text is None else f"{name} = {sql_literal(text)}::{kind}"
            assert lake.duck(f"SELECT count(i) FROM {table} WHERE {condition}") == [(count * len(writers),)], condition
            if kind not in ("INTERVAL", "TIME WITH TIME ZONE", "JSON"):
                assert len(client.scan(table, filter=condition, columns=["i"]).to_arrow()) == count * len(writers), (
                    condition
                )
