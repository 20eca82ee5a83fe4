"""NDJSON and JSON bodies. Each rule holds for a small body, which is inlined, and for a large one, which is a file."""

import datetime
import gzip
import json
from decimal import Decimal

import pytest

from tests.blackbox.support import (
    add_column_below_the_head,
    assert_bounds_hold,
    create,
    insert,
    ordered,
    singles,
    together,
)
from tests.daily.rows.support import columns_of, files_of, large, ndjson, post

TYPES = {
    "b": ("boolean", True),
    "i8": ("int8", -128),
    "u64": ("uint64", "18446744073709551615"),
    "i128": ("int128", "-12345678901234567890123456789012345678"),
    "f32": ("float32", 0.1),
    "f64": ("float64", "nan"),
    "dec": ("decimal(38,10)", "1234567890123456789012345678.0123456789"),
    "d": ("date", "2024-02-29"),
    "t": ("time", "23:59:59.999999"),
    "ts": ("timestamp", "2024-01-02T03:04:05.678901"),
    "tss": ("timestamp_s", "1969-12-31 23:59:59"),
    "tsn": ("timestamp_ns", "2024-01-02 03:04:05.123456789"),
    "tz": ("timestamptz", "2024-01-02T03:04:05+02:00"),
    "iv": ("interval", "1 month 2 days"),
    "s": ("varchar", 'é "😀"\\\n\0'),
    "j": ("json", {"a": [1, 2.50, None]}),
    "bl": ("blob", "00ff"),
    "u": ("uuid", "123e4567-e89b-12d3-a456-426614174000"),
    "l": ("int32[]", [1, None, 3]),
    "st": ("struct(a int32, b varchar[])", {"B": ["x", "y"]}),
    "ls": ("struct(a int32)[]", [{"a": 1}, None]),
    "m": ("map(varchar, int32)", {"k": 1, "n": None}),
}


@pytest.fixture(params=["small", "large"])
def send(request, lake):
    def run(table, body, **options):
        return post(lake.tarn, table, large(body) if request.param == "large" else body, **options)

    return run


def as_text(lake, table):
    return ordered(lake.duck(f"SELECT COLUMNS(*)::VARCHAR FROM {table}"))


def test_every_type_gets_the_value_that_insert_rows_gives_it(lake, table, send):
    columns = {name: kind for name, (kind, _) in TYPES.items()}
    rows = [{name: value for name, (_, value) in TYPES.items()}, {}]
    lake.tarn.commit(create(table, columns), create(f"{table}_0", columns), insert(f"{table}_0", *rows)).ok()
    assert send(table, rows).ok()["row_count"] == 2
    assert as_text(lake, table) == as_text(lake, f"{table}_0")
    assert_bounds_hold(lake, table)


def test_a_small_body_is_inlined_and_a_large_one_is_a_file(lake, table):
    lake.tarn.commit(create(table)).ok()
    for count in (1, 1000, 1000):
        reply = post(lake.tarn, table, [{"x": 1}] * count, message="m", author="a").ok()
    assert (reply["row_count"], reply["bad_row_count"], reply["bad_rows"], files_of(lake, table)) == (1000, 0, [], [])
    snapshot = lake.tarn.get(f"snapshots/{reply['snapshot']['id']}").ok()
    assert {"m", "a"} <= {value for value in snapshot.get("snapshot", snapshot).values() if isinstance(value, str)}
    post(lake.tarn, table, [{"x": 1}] * 1001).ok()
    assert len(files_of(lake, table)) == 1
    option = {"op": "set_option", "table": table, "name": "data_inlining_row_limit", "value": 0}
    lake.tarn.commit(option).ok()
    post(lake.tarn, table, [{"x": 1}]).ok()
    assert len(files_of(lake, table)) == 2
    assert lake.duck(f"SELECT sum(x) FROM {table}") == [(3003,)]


def test_what_cannot_be_inlined_is_a_file_and_what_parquet_would_change_is_inlined(lake, table):
    for columns, row in [
        ({"ctid": "int64"}, [1]),
        ({"x": "varchar[]"}, [["a\0b"]]),
        ({f"c{i}": "int64" for i in range(1100)}, list(range(1100))),
    ]:
        name = f"{table}_{next(iter(columns))}"
        lake.tarn.commit(create(name, columns)).ok()
        post(lake.tarn, name, [dict(zip(columns, row, strict=True))]).ok()
        assert (lake.duck.rows(name), len(files_of(lake, name))) == ([tuple(row)], 1)
    lake.tarn.commit(create(table, {"i": "interval", "n": "uint128"})).ok()
    rows = [("00:00:00.000001", "1"), ("00:00:01", str(2**128 - 1)), ("00:00:01", str(2**100 + 1))]
    post(lake.tarn, table, large(rows), format="ndjson").ok()
    assert as_text(lake, table) == ordered(rows)


def test_numbers_keep_all_their_digits(lake, table, send):
    lake.tarn.commit(create(table, {"d": "decimal(38,20)", "u": "uint64", "f": "float64"})).ok()
    send(table, '{"d": 123456789012345678.12345678901234567891, "u": 18446744073709551615, "f": -Infinity}').ok()
    assert lake.duck.rows(table) == [(Decimal("123456789012345678.12345678901234567891"), 2**64 - 1, float("-inf"))]
    for row in ('{"d": 0.123456789012345678901}', '{"u": 1.5}', '{"f": 9007199254740993}'):
        assert "rounded" in send(table, row).error(400, "schema_mismatch")["message"]


@pytest.mark.parametrize(
    "body",
    [
        '{"x": 1}\n{"x": 2}',
        '\ufeff\r\n{"X": 1}\r\n\r\n  \r\n\ufeff{"x": 2}\r\n',
        '{"x": 1}{"x": 2}',
        '[{"x": 1}, [2]]',
        json.dumps([{"x": 1}, {"x": 2}], indent=2),
        '{\n  "x": 1\n}\n{\n  "\\u0078": "2"\n}\n',
    ],
)
def test_json_as_it_is_really_written_gives_the_same_rows(lake, table, body):
    lake.tarn.commit(create(table)).ok()
    post(lake.tarn, table, body).ok()
    post(lake.tarn, table, gzip.compress(b"") + gzip.compress(body.encode()[:5]) + gzip.compress(large(body)[5:])).ok()
    assert lake.duck.rows(table) == singles([1, 1, 2, 2])


BAD = '{"x": 1}\n\n{"x": "two"}\n{"x": 3\n{"x": null}\n{"y": 5}\n7\n{"x": 8, "X": 9}\r\n{"x": 10},\n{"x": 11}\n'


def test_a_bad_value_refuses_the_request_and_names_its_place(lake, table, send):
    lake.tarn.commit(create(table)).ok()
    with lake.unchanged():
        message = send(table, BAD).error(400, "schema_mismatch")["message"]
        assert message.startswith('line 3, column "x": "two" is not a valid int64')
        assert "merge_schema" in send(table, '{"y": 1}').error(400, "column_not_found")["hint"]
        assert "row 2 of the array" in send(table, '[{"x": 1}, {"x": true}]').error(400, "schema_mismatch")["message"]
        assert "UTF-16" in send(table, '{"x": 1}'.encode("utf-16")).error(400, "invalid_request")["message"]
        assert "CSV" in send(table, '{"x": 1}', delimiter=";").error(400, "invalid_request")["message"]
        for broken in ('[{"x": 1}', '[{"x": 1} {"x": 2}]', '[{"x": 1}] 2', '{\n"x": oops,\n"y":\n{"x": 1}\n}'):
            assert "malformed" in send(table, broken, skip_bad_rows=True).error(400, "invalid_request")["message"]
    assert not files_of(lake, table)


def test_on_request_the_good_rows_land_and_the_bad_ones_come_back(lake, table, send):
    columns = [{"name": "x", "type": "int64", "nullable": False}]
    lake.tarn.commit({"op": "create_table", "table": table, "columns": columns}).ok()
    reply = send(table, BAD, skip_bad_rows=True, key=table).ok()
    assert (reply["row_count"], reply["bad_row_count"], lake.duck.rows(table)) == (2, 7, singles([1, 11]))
    assert [(row["line"], row["column"], row["text"]) for row in reply["bad_rows"]] == [
        (3, "x", "two"), (4, None, None), (5, "x", None), (6, "y", "5"), (7, None, None),
        (8, "x", "9"), (9, None, None),
    ]  # fmt: skip
    assert [row["row"] for row in reply["bad_rows"]] == BAD.splitlines()[2:9]
    lake.tarn.commit({"op": "add_column", "table": table, "column": "y", "type": "int64"}).ok()
    assert send(table, BAD, skip_bad_rows=True, key=table).ok() == reply


def test_past_the_limit_on_bad_rows_none_lands(lake, table, send):
    lake.tarn.commit(create(table)).ok()
    send(table, [{"x": 1}] + [{"x": "no"}] * 1001, skip_bad_rows=True).error(413, "too_large")
    assert send(table, [{"x": 2}] + [{"x": "no"}] * 1000, skip_bad_rows=True).ok()["bad_row_count"] == 1000
    assert lake.duck.rows(table) == singles([2])


def test_a_row_may_have_16_mib(lake, table):
    lake.tarn.commit(create(table, {"x": "varchar"})).ok()
    size = 16 * 2**20 - len('{"x": ""}')
    post(lake.tarn, table, [{"x": "a" * (size + 1)}], skip_bad_rows=True).error(413, "too_large")
    post(lake.tarn, table, [{"x": "a" * size}]).ok()
    assert lake.duck(f"SELECT length(x) FROM {table}") == [(size,)]


def test_a_resend_gets_the_first_reply_and_another_body_is_refused(lake, table, send):
    first, *others = together(lambda _: send(table, [{"x": 1}], key=table, create=True).ok(), range(4))
    assert (others, lake.duck.rows(table)) == ([first] * 3, singles([1]))
    assert len(files_of(lake, table)) == len(lake.planned(table))
    send(table, [{"x": 2}], key=table, create=True).error(409, "idempotency_key_reused")
    send(table, [{"x": 1}], key=table).error(409, "idempotency_key_reused")
    lake.tarn.commit({"op": "drop_table", "table": table}).ok()
    reply = send(table, [{"x": 1}], key=table, create=True)
    assert (reply.ok(), reply.headers["Idempotent-Replay"]) == (first, "true")


def test_a_source_is_loaded_once(lake, table, send):
    options = {"create": True, "source": "a.json", "skip_loaded": True}
    replies = together(lambda _: send(table, [{"x": 1}], **options).ok(), range(3))
    assert sorted((reply["row_count"], reply.get("files_skipped")) for reply in replies) == [(0, 1), (0, 1), (1, None)]
    send(table, [{"x": 22}], **options).error(409, "duplicate_file")
    assert lake.duck.rows(table) == singles([1])
    assert len(files_of(lake, table)) == len(lake.planned(table))


def test_a_new_table_has_types_that_change_no_value(lake, table, send):
    cases = {
        "flag": ("true", "null", "BOOLEAN"),
        "count": ("1", "-9223372036854775808", "BIGINT"),
        "real": ("1", "0.30000000000000004", "DOUBLE"),
        "big": ("1", "18446744073709551615", "DECIMAL(38,0)"),
        "exact": ("0.12345678901234567891", "9007199254740993", "DECIMAL(38,20)"),
        "huge": ("1e400", "1", "VARCHAR"),
        "zip": ('"007"', '"12"', "VARCHAR"),
        "mixed": ('"a"', '{"b":1.50}', "VARCHAR"),
        "nothing": ("null", "null", "VARCHAR"),
        "day": ('"2024-01-31"', "null", "DATE"),
        "no day": ('"2024-01-31"', '"2024-02-31"', "VARCHAR"),
        "local": ('"2024-01-31"', '"2024-01-31T10:00:00.5"', "TIMESTAMP"),
        "instant": ('"2024-01-31T10:00:00Z"', '"2024-01-31 10:00:00+02:00"', "TIMESTAMP WITH TIME ZONE"),
        "a.b": ('{"c": [1]}', '{"C": [], "d": {"e": true}}', "STRUCT(c BIGINT[], d STRUCT(e BOOLEAN))"),
    }
    rows = ["{" + ", ".join(f'"{name}": {case[i]}' for name, case in cases.items()) + "}\n" for i in (0, 1)]
    send(table, rows[0]).error(404, "table_not_found")
    send(table, "", create=True).error(400, "invalid_request")
    send(table, "".join(rows), create=True).ok()
    assert columns_of(lake, table) == {name: case[2] for name, case in cases.items()}
    assert lake.duck(f'SELECT exact::VARCHAR, huge, mixed, "a.b".d.e FROM {table} ORDER BY count') == [
        ("9007199254740993.00000000000000000000", "1", '{"b":1.50}', True),
        ("0.12345678901234567891", "1e400", "a", None),
    ]


def test_merge_schema_adds_and_widens_in_the_snapshot_of_the_rows(lake, table, send):
    before = {"n": "int8", "s": "struct(a uint8)[]", "m": "map(varchar, int8)"}
    head = lake.tarn.commit(create(table, before), insert(table, {"n": 1})).ok()["snapshot"]["id"]
    row = {"n": 40000, "s": [{"a": 256, "b": "x"}], "m": {"k": 128}, 'odd."name"': 2}
    assert send(table, [row], merge_schema=True).ok()["snapshot"]["id"] == head + 1
    assert list(columns_of(lake, table).values()) == [
        "INTEGER", "STRUCT(a USMALLINT, b VARCHAR)[]", "MAP(VARCHAR, SMALLINT)", "BIGINT",
    ]  # fmt: skip
    send(table, [{"n": 1.5, "new": 1}], merge_schema=True).error(400, "schema_mismatch")
    send(table, [{"n": 2, "s": [{"c": 1}], "new": 1}], ignore_extra_columns=True).ok()
    expected = [(1, None, None, None), tuple(row.values()), (2, [{"a": None, "b": None}], None, None)]
    assert lake.duck.rows(table) == ordered(expected)


def test_requests_that_make_and_change_one_table_at_once_all_land(lake, table, send):
    def add(number):
        send(table, [{"id": number, f"c{number % 6}": number}], create=True, merge_schema=True).ok()

    together(add, range(12))
    rows = lake.duck(f"SELECT id, [{', '.join(f'c{i}' for i in range(6))}] FROM {table} ORDER BY id")
    assert rows == [(number, [number if i == number % 6 else None for i in range(6)]) for number in range(12)]
    assert len(files_of(lake, table)) == len(lake.planned(table))


def test_columns_that_another_writer_has_just_changed_are_followed(lake, table):
    lake.duck(f"CREATE TABLE {table} (a INT, b INT)")
    for change in (
        "ADD COLUMN c INT",
        "ALTER c SET DEFAULT 7",
        f"RENAME a TO z; ALTER TABLE {table} RENAME b TO a; ALTER TABLE {table} RENAME z TO b",
    ):
        post(lake.tarn, table, [{"a": 0}]).ok()
        lake.duck(f"ALTER TABLE {table} {change}")
        post(lake.tarn, table, [{"a": 1, "b": 2, "c": 3}, {"a": 4}], ignore_extra_columns=True).ok()
    assert lake.duck(f"SELECT b, a, c FROM {table} WHERE a + coalesce(b, 0) > 0 OR b > 0 ORDER BY rowid") == [
        (1, 2, 3), (4, None, None), (1, 2, 3), (4, None, 7), (2, 1, 3), (None, 4, 7),
    ]  # fmt: skip


def test_defaults_are_filled(lake, table, send):
    lake.duck(f"""CREATE TABLE {table} (x INT, n INT DEFAULT 7, a TIMESTAMPTZ DEFAULT now(),
        d DATE DEFAULT current_date, u UUID DEFAULT uuid(), v UUID DEFAULT uuidv7(),
        s VARCHAR DEFAULT upper('é,' || chr(10)), r DOUBLE DEFAULT random())""")
    send(table, [{"x": 1}] * 999 + [{"n": None}]).ok()
    assert lake.duck(
        f"""SELECT count(n), min(n), count(DISTINCT a), max(abs(epoch(now() - a))) < 600, count(DISTINCT u),
                   count(DISTINCT v), min(uuid_extract_version(u)), min(uuid_extract_version(v)),
                   min(s), count(DISTINCT r), bool_and(d = timezone('UTC', a)::DATE) FROM {table}"""
    ) == [(999, 7, 1, True, 1000, 1000, 4, 7, "É,\n", 1000, True)]


def test_insert_rows_fills_the_common_expressions_too(lake, table):
    lake.duck(f"CREATE TABLE {table} (a TIMESTAMP DEFAULT current_timestamp, u VARCHAR DEFAULT gen_random_uuid())")
    lake.tarn.commit(insert(table, {}, {})).ok()
    (at, first), (_, second) = lake.duck.rows(table)
    assert abs(datetime.datetime.now(datetime.UTC) - at.replace(tzinfo=datetime.UTC)) < datetime.timedelta(minutes=10)
    assert (len(first), first == second) == (36, False)


def test_a_body_without_rows_makes_no_snapshot(lake, table):
    head = lake.tarn.commit(create(table)).ok()["snapshot"]["id"]
    for body in (b"", b"[ ]", large(b"\n"), ndjson([{"x": "no"}])):
        reply = post(lake.tarn, table, body, skip_bad_rows=True).ok()
        assert (reply["row_count"], reply["snapshot"]["id"]) == (0, head)


def test_a_column_that_the_cache_has_missed_keeps_its_id(new_lake):
    with new_lake() as lake:
        add_column_below_the_head(lake)
        lake.tarn.commit(create("later")).ok()
        post(lake.tarn, "t", [{"x": 1, "y": 2, "z": 3}], merge_schema=True).ok()
        post(lake.tarn, "t", [{"x": 4}]).ok()
        assert lake.attach().rows("t") == [(1, 2, 3), (4, None, None)]


def test_json_that_is_taken_for_csv_is_told_so(lake, table):
    error = post(lake.tarn, table, '// rows\n{"a": "x", "b": 1}\n', create=True).error(400, "invalid_file")
    assert "taken for CSV" in error["hint"]


@pytest.mark.parametrize(
    "body",
    [
        '{"x": 1,\n "y": oops,\n "z":\n {"x": 5}\n}',
        '{ \n"x": oops,\n"y":\n{"x": 1}\n}',
        '{"x": 1}\n{"x": oops, "y": [\n{"x": 7}\n,8]}\n',
        '{"x": 1}{"x": oops}{"x": 3}',
        '{"x": 1}\r{"x": oops}\r{"x": 3}\r',
    ],
)
def test_a_line_is_skipped_only_if_it_is_one_row(lake, table, body):
    lake.tarn.commit(create(table)).ok()
    assert "malformed" in post(lake.tarn, table, body, skip_bad_rows=True).error(400, "invalid_request")["message"]
    torn = '{"x": 1}\n{"x": "a\n, b"}\n{"x": \n{"x": 2}\n{"x": oops}{"x": 3}\n'
    assert post(lake.tarn, table, torn, skip_bad_rows=True).ok()["bad_row_count"] == 4
    assert lake.duck.rows(table) == singles([1, 2])


def test_the_search_for_columns_ends_at_the_limit_on_bad_rows(lake, table):
    for count, status, cause in [(1000, 400, "a name must not be empty"), (1001, 413, "none has landed: line 1001")]:
        reply = post(lake.tarn, table, "{no\n" * count + '{"": 1}', create=True, skip_bad_rows=True)
        assert (reply.status, cause in reply.json()["error"]["message"]) == (status, True)


def test_merge_schema_widens_for_rows_that_are_arrays(lake, table, send):
    lake.tarn.commit(create(table, {"n": "int8", "s": "struct(a int8)"})).ok()
    send(table, '[[300, {"b": true}]]', merge_schema=True).ok()
    assert lake.duck.rows(table) == [(300, {"a": None, "b": True})]
