"""A query gets the rows that the same statements leave in plain DuckDB tables, however the lake stores them."""

from datetime import UTC, datetime, time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client, errors

from tests.blackbox.support import append, describe
from tests.sql.support import bag, model_of, paths, run_stock

# For each type, an expression of i.
VALUES = {
    "BOOLEAN": "i % 2 = 0",
    "TINYINT": "i - 20",
    "USMALLINT": "i * 1000",
    "UBIGINT": "18446744073709551000 + i",
    "HUGEINT": "i * -1000000",
    "FLOAT": "['nan', '-0.0', '0.1', '-inf', '1.5'][i % 5 + 1]",
    "DOUBLE": "['nan', '-0.0', '0.1', 'inf', '5e-324'][i % 5 + 1]",
    "DECIMAL(38,10)": "i * -123456789012345.0123456789",
    "DATE": "['0044-03-15 (BC)', 'infinity', '2024-02-29'][i % 3 + 1]",
    "TIME": "TIME '01:00:00.5' + to_minutes(i)",
    "TIMETZ": "'12:00:00+00'",
    "TIMESTAMP": "['-infinity', '12000-01-01', '2024-01-01 00:00:00.123456'][i % 3 + 1]",
    "TIMESTAMPTZ": "TIMESTAMPTZ '2024-01-01 00:00:00+02' + to_hours(i)",
    "TIMESTAMP_S": "TIMESTAMP '1960-01-01' + to_seconds(i % 3)",
    "TIMESTAMP_MS": "TIMESTAMP '2024-01-01 00:00:00.12' + to_seconds(i % 3)",
    "TIMESTAMP_NS": "'2024-01-01 00:00:00.12345678' || i % 3",
    "INTERVAL": "to_days(i::INT % 3) + INTERVAL '1 month 1.5 seconds'",
    "VARCHAR": "['', 'NULL', 'it''s \\ \"é\" 🦆'][i % 3 + 1]",
    "BLOB": "'\\x00\\xFF'::BLOB || encode((i % 3)::VARCHAR)",
    "JSON": "json_object('k', i)",
    "UUID": "['f', '0'][i % 2 + 1] || '50e8400-e29b-41d4-a716-446655440000'",
    "INT[]": "CASE i % 3 WHEN 0 THEN [] ELSE [i, NULL] END",
    "MAP(VARCHAR, INT[])": "MAP {'a=b': [i], '': NULL}",
    'STRUCT(a INT, "b c" STRUCT(d VARCHAR)[])': "{a: i, \"b c\": [{d: 'x'}, NULL]}",
}
SPECIAL_VALUES = {
    "VARIANT": "[i::VARIANT, 'text'::VARIANT, {'a': [i]}::VARIANT][i % 3 + 1]",
    "GEOMETRY": "'POINT (' || i || ' 2)'",
}


def typed_rows(values, start, stop):
    columns = ", ".join(
        f"CASE WHEN i % 7 > 0 THEN CAST({value} AS {kind}) END AS c{number}"
        for number, (kind, value) in enumerate(values.items())
    )
    return f"SELECT i, {columns} FROM range({start}, {stop}) r(i)"


SCRIPT = f"""
CREATE TABLE types AS {typed_rows(VALUES, 0, 40)};
INSERT INTO types {typed_rows(VALUES, 40, 48)};
CREATE TABLE special AS {typed_rows(SPECIAL_VALUES, 0, 40)};
DELETE FROM special WHERE i % 3 = 1;
CREATE TABLE evolved AS SELECT i::INT id, i::SMALLINT a, (i / 10)::FLOAT f, 'old' gone FROM range(20) r(i);
INSERT INTO evolved VALUES (20, 20, 2.5, 'inlined');
ALTER TABLE evolved ADD c VARCHAR DEFAULT 'it''s';
ALTER TABLE evolved RENAME a TO file_row_number;
ALTER TABLE evolved ALTER file_row_number TYPE BIGINT;
ALTER TABLE evolved ALTER f TYPE DOUBLE;
ALTER TABLE evolved DROP gone;
ALTER TABLE evolved ADD gone INT;
INSERT INTO evolved SELECT i, i * 10000000000, i, 'new', i FROM range(30, 60) r(i);
DELETE FROM evolved WHERE id % 2 = 0;
CREATE TABLE nested AS SELECT i, CASE WHEN i % 3 > 0 THEN {{a: i::INT, b: -i::INT, c: 'x'}} END s FROM range(20) r(i);
ALTER TABLE nested RENAME s.a TO swapped;
ALTER TABLE nested RENAME s.b TO a;
ALTER TABLE nested DROP s.c;
ALTER TABLE nested ADD s.c INT;
INSERT INTO nested SELECT i, {{swapped: i, a: 1, c: 2}} FROM range(20, 40) r(i);
CREATE TABLE changed AS SELECT i, 'a' v FROM range(100) r(i);
INSERT INTO changed SELECT i, 'b' FROM range(100, 250) r(i);
INSERT INTO changed SELECT i, 'c' FROM range(250, 300) r(i);
CALL ducklake_merge_adjacent_files('lake', 'changed');
DELETE FROM changed WHERE i < 15;
DELETE FROM changed WHERE i BETWEEN 120 AND 140;
DELETE FROM changed WHERE i = 60;
UPDATE changed SET v = 'updated' WHERE i BETWEEN 200 AND 219;
INSERT INTO changed VALUES (500, 'x'), (501, NULL);
DELETE FROM changed WHERE i = 500;
CREATE TABLE vectors AS SELECT i FROM range(100) r(i);
INSERT INTO vectors FROM range(100, 150);
CALL lake.set_option('write_deletion_vectors', true, table_name := 'vectors');
DELETE FROM vectors WHERE i % 3 = 0;
CREATE SCHEMA "Odd ""s"".x";
CREATE TABLE "Odd ""s"".x"."t'[1]*" AS SELECT i "a'b", ['*', '[a]', '?', 'a'][i % 4 + 1] "k""q" FROM range(60) r(i);
ALTER TABLE "Odd ""s"".x"."t'[1]*" SET PARTITIONED BY ("k""q");
INSERT INTO "Odd ""s"".x"."t'[1]*" FROM "Odd ""s"".x"."t'[1]*";
"""
TABLES = ["types", "special", "evolved", "nested", "changed", "vectors", '"Odd ""s"".x"."t\'[1]*"']


@pytest.fixture(scope="module")
def model(shared_lake):
    run_stock(shared_lake, SCRIPT)
    return model_of(SCRIPT)


def as_text(table, where="true"):
    return f"SELECT COLUMNS(*)::VARCHAR, typeof(COLUMNS(*)) FROM {table} WHERE {where}"


@pytest.mark.parametrize("table", TABLES)
def test_rows_and_types_are_those_of_plain_tables(client, model, connection, table):
    for query in (as_text(table), f"SELECT count(*) FROM {table}"):
        assert bag(client.sql(query, connection=connection).fetchall()) == bag(model.execute(query).fetchall())
    assert client.sql(f"FROM {table}").columns == model.sql(f"FROM {table}").columns


def test_the_script_leaves_every_kind_of_delete_and_inlined_rows(shared_lake, model):
    [merged, *_] = shared_lake.scan("changed")["files"]
    assert merged["delete_file"] and merged["deleted_positions"]
    assert [file["delete_file"]["format"] for file in shared_lake.scan("vectors")["files"]] == ["puffin"] * 2
    assert len(shared_lake.scan("types")["inlined"]["rows"]) == 8


@pytest.mark.parametrize(("number", "kind"), list(enumerate(VALUES)), ids=VALUES)
def test_a_comparison_with_a_stored_value_finds_the_same_rows(client, model, connection, number, kind):
    """DuckDB's reader skips row groups by bounds and Bloom filters, and Tarn skips files."""
    column = f"c{number}"
    texts = model.execute(f"SELECT DISTINCT {column}::VARCHAR FROM types WHERE i IN (1, 2, 3, 5, 41)").fetchall()
    texts += [("0.0",)] if kind in ("FLOAT", "DOUBLE") else []
    literals = ["CAST('{}' AS {})".format(text.replace("'", "''"), kind) for (text,) in texts]
    for test in [f"{column} {operator} {each}" for operator in ("=", "<>", ">") for each in literals]:
        query = f"SELECT i FROM types WHERE {test} ORDER BY i"
        assert client.sql(query).fetchall() == model.execute(query).fetchall(), test
    query = f"SELECT min({column})::VARCHAR, max({column})::VARCHAR, count({column}) FROM types"
    assert client.sql(query, connection=connection).fetchall() == model.execute(query).fetchall()


def test_a_widened_float_is_compared_as_a_double(client, model):
    query = "SELECT id FROM evolved WHERE f > 0.1::DOUBLE AND id < 4 ORDER BY id"
    assert client.sql(query).fetchall() == model.execute(query).fetchall() == [(1,), (3,)]


def test_every_snapshot_has_its_rows_and_row_ids(client, model):
    """Merged files and delete files hold rows of later snapshots."""
    counts = []
    for snapshot in reversed(list(client.snapshots("changed"))):
        scanned = client.scan("changed", snapshot=snapshot["id"], with_row_ids=True).to_arrow().to_pylist()
        result = client.sql("FROM changed", snapshot=snapshot["id"], with_row_ids=True)
        assert bag(result.to_arrow().to_pylist()) == bag(scanned)
        counts += client.sql("SELECT count(*) FROM changed", snapshot=snapshot["id"]).fetchone()
    assert counts == [100, 250, 300, 300, 285, 264, 263, 263, 265, 264]


def test_inlined_values_that_tarn_wrote_keep_every_character(client, table):
    client.create_table(table, {"t": "varchar", "s": "struct(b blob, m map(int, varchar))"})
    row = {"t": "a\0'\"\\", "s": {"b": b"\0\xff", "m": [(1, "'")]}}
    client.append(table, [row, {"t": None, "s": None}])
    assert client.sql(f"FROM {table}").to_arrow().to_pylist() == [row, {"t": None, "s": None}]
    assert client.sql(f"SELECT count(*) FROM {table} WHERE t = ?", [row["t"]]).fetchall() == [(1,)]


def test_an_inlined_variant_is_decoded(lake):
    lake.serve("--format-version", "1.1")
    client = Client(lake.tarn.url)
    client.create_table("t", {"v": "variant"})
    client.commit([{"op": "insert_rows", "table": "t", "rows": [{"v": "0100000C05"}, {"v": None}]}])
    assert client.sql("SELECT v::VARCHAR, typeof(v) FROM t").fetchall() == [("5", "VARIANT"), (None, "VARIANT")]


def test_imported_files_are_read_by_name_with_values_from_their_paths(shared_lake, client, table):
    client.create_table(table, {"id": "int64", "s": "struct(p bigint, q bigint)[]", "day": "date", "x": "int32"})
    for n in (1, 2, 3):
        (folder := shared_lake.inbox / table / f"day=2024-01-0{n}").mkdir(parents=True)
        pq.write_table(
            pa.table({"S": [[{"q": n, "p": 0}]], "ID": pa.array([n], "int32"), "y": [7]}), folder / f"[{n}].parquet"
        )
    client.import_files(
        table, [f"{shared_lake.inbox}/{table}/*/*.parquet"], allow_missing=True, ignore_extra_columns=True
    )
    client.rename_column(table, "id", "key")
    pq.write_table(pa.table({"y": ["what the last name matches as a pattern"]}), folder / "3.parquet")
    assert client.sql(f"SELECT key, s, day::VARCHAR, x FROM {table}").fetchall() == [
        (n, [{"p": 0, "q": n}], f"2024-01-0{n}", None) for n in (1, 2, 3)
    ]


def test_times_in_a_file_are_utc_in_every_time_zone(shared_lake, client, connection, table):
    client.create_table(table, {"zoned": "timestamptz", "plain": "timestamp", "clock": "timetz"})
    moment = datetime(2024, 1, 1, 12)
    stored = [pa.array([moment]), pa.array([moment.replace(tzinfo=UTC)]), pa.array([time(12)])]
    register(shared_lake, table, stored, ids=(1, 2, 3))
    connection.execute("SET TimeZone = 'Asia/Tokyo'")
    assert client.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {table}", connection=connection).fetchall() == [
        ("2024-01-01 21:00:00+09", "2024-01-01 12:00:00", "12:00:00+00")
    ]


def register(lake, table, arrays, names="abc", ids=None, **members):
    fields = [
        pa.field(names[index], array.type, metadata=ids and {"PARQUET:field_id": str(ids[index])})
        for index, array in enumerate(arrays)
    ]
    path = lake.inbox / f"{table}-{names}.parquet"
    pq.write_table(pa.table(arrays, schema=pa.schema(fields)), path)
    lake.tarn.commit(append(table, describe(path) | members)).ok()


def test_a_file_without_field_ids_is_read_by_position_or_refused(shared_lake, client, table):
    client.create_table(table, {"a": "int64", "b": "int64"})
    register(shared_lake, table, [pa.array([1]), pa.array([2])], "xy")
    assert client.sql(f"FROM {table}").fetchall() == [(1, 2)]
    register(shared_lake, table, [pa.array([1]), pa.array([2])], "ba")
    with pytest.raises(errors.ReadError, match=r"ba\.parquet.*neither field ids nor a name mapping"):
        client.sql(f"FROM {table}").fetchall()


def test_many_files_of_alternating_kinds_lose_only_their_deleted_rows(client, table):
    client.create_table(table, {"k": "int64", "i": "int64"}, partition_by=["k"])
    rows = [(k, i) for k in range(80) for i in range(k + 2)]
    client.append(table, [{"k": k, "i": i} for k, i in rows])
    client.delete(table, f"k IN ({', '.join(map(str, range(0, 80, 2)))}) AND i = 1", inline=False)
    client.delete(table, "k IN (3, 4) AND i = 0", inline=True)
    left = [(k, i) for k, i in rows if not (k % 2 == 0 and i == 1) and not (k in (3, 4) and i == 0)]
    assert client.sql(f"FROM {table} ORDER BY ALL").fetchall() == left


@pytest.mark.parametrize("damage", ["missing", "cut off", "replaced", "delete file"])
def test_a_damaged_file_is_an_error_that_names_it(shared_lake, client, table, damage):
    client.create_table(table, {"x": "int64"})
    client.append(table, {"x": range(100)})
    client.delete(table, "x < 20")
    [path] = paths(shared_lake, table)
    if damage == "missing":
        path.unlink()
    elif damage == "cut off":
        path.write_bytes(path.read_bytes()[:100])
    elif damage == "replaced":
        pq.write_table(pq.read_table(path)[:50], path)
    else:
        [path] = path.parent.glob("*-delete.parquet")
        pq.write_table(pa.table({"file_path": ["x"], "pos": [100]}), path)
    with pytest.raises(errors.ReadError, match=path.name):
        client.sql(f"FROM {table}").fetchall()


@pytest.mark.parametrize("sizes", [[2400], [1024, 3, 1025, *[5] * 150, 2048, 800, 400]])
def test_deletes_reach_the_right_rows_of_large_and_of_many_files(client, table, sizes, monkeypatch):
    monkeypatch.setattr("tarn._sql.deletes._PIECE_BITS", 1024)
    client.create_table(table, {"file": "int32", "i": "int64"}, partition_by=["file"])
    rows = f"SELECT file, unnest(range(({sizes})[file + 1])) i FROM range({len(sizes)}) r(file)"
    client.append(table, client.sql(rows))
    for doomed in ("i IN (0, 1023, 1024, 2047, 2399)", "i = 2 AND file <> 70"):
        client.delete(table, doomed, inline=False)
        rows += f" EXCEPT FROM ({rows}) WHERE {doomed}"
        total = "SELECT count(*), sum(hash(file::INT, i)) FROM"
        expected = client.sql(f"{total} ({rows})").fetchall()
        assert client.sql(f"{total} {table}").fetchall() == client.sql(f"{total} {table}").fetchall() == expected
    ids = client.sql(f"SELECT count(DISTINCT _row_id - i) FROM {table}", with_row_ids=True)
    assert ids.fetchall() == [(len(client.plan(table)["scans"][0]["files"]),)]
