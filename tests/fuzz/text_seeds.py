"""Seeds for the targets that read text. The first lines of each target's source give the layout."""

import json
from collections.abc import Iterator

BOOLEAN_BYTE = 0x82
# In the order of TypeId, from boolean on.
SCALARS = {
    "boolean": ["true", "0"],
    "int8": ["-128", "1e2"],
    "int16": ["32767"],
    "int32": ["2147483647", "1.0"],
    "int64": ["-9223372036854775808", "7"],
    "int128": ["-170141183460469231731687303715884105728"],
    "uint8": ["255"],
    "uint16": ["65535"],
    "uint32": ["4294967295"],
    "uint64": ["18446744073709551615"],
    "uint128": ["340282366920938463463374607431768211455"],
    "float32": ["0.1", "nan", "3.4028235e38"],
    "float64": ["-0.0", "5e-324", "-inf", "1.7976931348623157e308"],
    "decimal": ["-12.345", "999999999999999.999"],
    "date": ["2024-02-29", "0044-03-15 (BC)", "infinity", "5881580-07-10"],
    "time": ["24:00:00", "1:02:03.456 pm"],
    "time_ns": ["23:59:59.999999999"],
    "timetz": ["10:00:00-15:59:59"],
    "timestamp": ["2025-12-24T10:00:00.123456Z", "294247-01-10 04:00:54", "290309-12-22 (BC) 00:00:00"],
    "timestamp_s": ["1969-12-31 23:59:59"],
    "timestamp_ms": ["2025-01-01 00:00:00.001", "-infinity"],
    "timestamp_ns": ["2262-04-11 23:47:16.854775806", "1969-12-31 23:59:59.999999999"],
    "timestamptz": ["2025-03-30 01:30:00+05:45"],
    "interval": ["1 year 2 mons -3 days 04:05:06.7 ago", "P1Y2M3W4DT5H6M7.5S"],
    "varchar": ["Oslo", "", "é" * 130, "it's [a], {b}=\\c"],
    "json": ['{"a": [1.5, null, true, "\\u00e9"]}'],
    "blob": ["00ff", "\\x00a\\xFF", "\\x" + "ff" * 260],
    "uuid": ["{123e4567-e89b-12d3-a456-426614174000}"],
    "variant": ["0100000c07", "0101000161020100000100", "01000003020001020408"],
    "geometry": ["0101000000"],
}
# A type, a value as JSON, and one as a cell.
NESTED = [
    ("INT[][]", [[1, None], [], None], "[[1, NULL], [], '[2]']"),
    ("list<varchar>", ["a]", "", "NULL"], r"['a\'', b c, NULL]"),
    ("json[]", [{"a": 1}, "[2]"], """[{"a": 1}, '[2]']"""),
    ("MAP(VARCHAR, DOUBLE[])", {"k": [0.5], "l": None}, "{k=[0.5], 'a=b'=NULL}"),
    ("map<interval, blob>", [["1 day", "00"], ["25:00", ""]], r"{1 day='\\x00'}"),
    ('STRUCT(a TEXT, "b c" ROW(d DATE))', {"a": "'\\", "b c": {"d": None}}, "{'a': CONCAT('x', chr(0), 'y')}"),
    ("struct<a: decimal(4,4), b: variant>", {"a": 0.25, "b": "01000000"}, "{'a': CAST('.25' AS DECIMAL)}"),
    ("struct(a map(struct(b text[]), uuid))[]", [{"a": [[{"b": ["}"]}, None]]}], "[{'a': {{'b': [x]}=NULL}}]"),
    ("map(float[], json)", [[[0.0], 1], [[-0.0, None], {}]], "{[0.0]=1, [nan]='{}'}"),
    ("timestamp(3) with time zone[]", ["2025-01-01"], "['2025-01-01 00:00:00+00']"),
    ("character varying(5)[][][][][][][]", [[[[[[["]"]]]]]]], "[[[[[[[a]]]]]]]"),
]


def value_seeds() -> Iterator[bytes]:
    for byte, (kind, texts) in enumerate(SCALARS.items(), BOOLEAN_BYTE):
        yield from (bytes([byte]) + text.encode() for text in texts)
        yield f"{kind}[]\n{json.dumps(texts)}".encode()
    for kind, value, cell in NESTED:
        yield f"{kind}\n{json.dumps(value)}".encode()
        yield f"{kind}\n{cell}".encode()
    yield b'timestamptz_ns\n"2025-01-01 00:00:00.123456789+01"'
    yield b"decimal(38,37)\n-9.5"


SQL_FILTERS = [
    "WHERE c_int32 BETWEEN -2.5 AND 1e3 AND NOT (c_boolean OR s.b['c'] ISNULL); -- note",
    "c_float32 <> 0.1::FLOAT OR c_float64 IS NOT DISTINCT FROM 'nan' /* note */",
    "c_varchar NOT LIKE 'a!%b%' ESCAPE '!' AND starts_with(s.b.c, 'é') AND prefix(c_varchar, $$a$$)",
    "c_uint128 IN (1, 0x10, 1_000, 2.5e0, NULL) IS NOT FALSE",
    "c_fraction >= CAST('0.5' AS DECIMAL(38, 20)) AND 1 = 1 AND c_decimal < 7::HUGEINT::DOUBLE",
    "c_date < TIMESTAMP '2025-01-01 10:00' OR c_timestamp_ns > DATE '2025-01-01'::TIMESTAMPTZ",
    "c_timestamptz >= TIMESTAMP WITH TIME ZONE '2025-01-01 00:00 Europe/Oslo' - INTERVAL 1 DAY",
    "CASE WHEN l[1:2] = [1] THEN m['k'] ELSE (SELECT 1) END > ALL (SELECT 2) OR EXISTS (FROM t)",
    "list_filter(l, x -> x > 1) = [y FOR y IN l] AND {'a': 1}.a = try_cast(c_json ->> 'a' AS INT[])",
    '"odd ""name"".x" NOT IN (1, 2) AND c_blob = E\'\\x41\'::BLOB AND c_varchar COLLATE nocase ILIKE \'a\'',
    "extract(year FROM c_timestamp AT TIME ZONE 'UTC') = 2025 AND c_null IS NULL",
]
JSON_FILTERS: list[object] = [
    True,
    {"type": "and", "left": {"type": "is-nan", "term": "c_float32"}, "right": {"type": "false"}},
    {"type": "or", "left": {"type": "is-null", "term": "s.a"}, "right": {"type": "gt", "term": "s.a", "value": 1}},
    {"type": "not", "child": {"type": "starts-with", "term": {"type": "reference", "term": "s.b.c"}, "value": "a"}},
    {"type": "eq", "term": {"type": "transform", "transform": "day", "term": "c_date"}, "value": 1},
]


def filter_seeds() -> Iterator[str]:
    for kind, texts in SCALARS.items():
        samples = "|".join(text[:40] for text in texts)
        literals = ["'" + text[:40].replace("'", "''") + "'" for text in texts]
        yield f"{samples}\nc_{kind} IN ({', '.join(literals)})"
        yield f"{samples}\nc_{kind} <= {literals[0]}::{kind} AND c_{kind} > 1.5"
        yield f"{samples}\nc_{kind} > {literals[0]} OR c_{kind} < {literals[-1]}"
        yield f"{samples}\n" + json.dumps({"type": "not-in", "term": f"c_{kind}", "values": texts[:2]})
    for text in SQL_FILTERS + [json.dumps(expression) for expression in JSON_FILTERS]:
        yield f"1|0.1|ab|2025-01-01\n{text}"


TARGETS = ["/v1/lakes/main/plan", "http://host:80//a%2Fb/%C3%A9?x=1+2&&y&z=%26", "/%00?%ff", "?%"]
COLUMNS = [
    {"name": "a", "type": "decimal(8,2)", "nullable": False, "default": 1.5, "initial_default": "2", "comment": "c"},
    {"name": "b", "type": "map", "children": [{"type": "text"}, {"type": "struct(c int[])", "id": 1}]},
    {"name": "c", "type": "timestamp", "default": "now() -- note", "default_is_expression": True},
]
STATS = {"a": {"min": 1, "max": "2", "null_count": 0, "contains_nan": False, "exact": True}}
FILE = {"path": "a.parquet", "file_size_bytes": 9, "footer_size": 1}
MACRO = {"sql": "a + (b)", "type": "scalar", "parameters": [{"name": "a", "type": "int"}, {"name": "b", "default": 1}]}
TABLE_OPERATIONS: list[dict[str, object]] = [
    {"op": "create_table", "columns": COLUMNS, "replace": True},
    {"op": "drop_table", "table_id": 1, "if_exists": True},
    {"op": "rename_table", "to": "u"},
    {"op": "add_column", "column": "s.x", "type": "list", "children": [{"type": "int"}], "nullable": True},
    {"op": "drop_column", "column": "a"},
    {"op": "rename_column", "column": "a", "to": "b"},
    {"op": "alter_column", "column": "a", "type": "int64", "default": None, "nullable": False},
    {"op": "set_partitioning", "partition_by": ["bucket(4, a)", '"b"', {"column": "c", "transform": "year"}]},
    {"op": "set_sorting", "sort_by": ["a desc nulls last", {"expression": "a + 1", "direction": "asc"}]},
    {"op": "set_comment", "column": "a", "comment": None},
    {"op": "set_option", "name": "target_file_size", "value": "5MB"},
    {"op": "append_files", "files": [FILE | {"record_count": 1, "stats": STATS, "partition_values": [1]}]},
    {"op": "import_files", "paths": ["*.parquet"], "create": True, "allow_missing": True},
    {"op": "insert_rows", "rows": [{"a": 1}], "row_ids": [0]},
    {"op": "delete_rows", "files": [{"file_id": 1, "positions": [0, 2]}], "row_ids": [3]},
    {"op": "add_delete_files", "files": [FILE | {"file_id": 1, "delete_count": 1, "format": "puffin"}]},
    {"op": "drop_files", "file_ids": [1]},
    {"op": "truncate_table"},
    {"op": "restore_table", "to_timestamp": "2025-01-01T00:00:00Z"},
]
OTHER_OPERATIONS: list[dict[str, object]] = [
    {"op": "create_schema", "schema": 'a."b.c"', "if_not_exists": True},
    {"op": "drop_schema", "schema": ".".join("abcdefghijklmnop")},
    {"op": "create_view", "view": "v", "sql": "SELECT $a$;$a$, E'\\'', \"b\" /* c */ FROM t;", "column_aliases": ["a"]},
    {"op": "drop_view", "view": ".".join("abcdefghijklmnop")},
    {"op": "rename_view", "view": "v", "to": "w"},
    {"op": "create_macro", "macro": "m", "implementations": [MACRO, {"sql": "FROM t", "type": "table"}]},
    {"op": "create_macro", "macro": "m", "implementations": [MACRO | {"dialect": "duckdb"}]},
    {"op": "drop_macro", "macro": "m"},
    {"op": "create_tag", "tag": "v1", "snapshot": 1},
    {"op": "drop_tag", "tag": "v1"},
]


def request_bodies() -> Iterator[object]:
    for operation in [{"table": 'main."t.u"'} | operation for operation in TABLE_OPERATIONS] + OTHER_OPERATIONS:
        yield {"operations": [operation]}
    yield {
        "operations": [OTHER_OPERATIONS[-1]],
        "base_snapshot": 1,
        "author": "é",
        "require": [{"table": "t", "no_rows_match": "a = 1"}],
        "reads": [{"table": "t", "table_id": 1, "filter": JSON_FILTERS[1]}],
    }
    yield {"scans": [{"table": "t", "filter": "a > 1", "columns": ["a"], "stats": ["a"]}], "snapshot": 1}
    yield {"scans": [{"table": "a.b", "summary_only": True}], "timestamp": "2025-01-01 00:00:00.123456789+01"}
    yield {"scans": [{"table": "t", "presign": True}], "tag": "v1"}
    yield [{}] * 600


def request_seeds() -> Iterator[str]:
    for number, body in enumerate(request_bodies()):
        yield f"{TARGETS[number % len(TARGETS)]}\n{json.dumps(body, separators=(',', ':'))}"
