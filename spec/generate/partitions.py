"""The partition values and the folders that DuckDB gives to rows."""

from collections.abc import Sequence
from posixpath import dirname

import duckdb

from spec.generate.lake import CATALOG, Case, Lake, quote, sql_type, sql_value

# With this many buckets, the bucket shows all of the hash that matters.
BUCKET = "bucket(2147483647)"
CALENDAR_PARTS = ("year", "month", "day", "hour")
# Tarn's own limit, which leaves space in an object's key for the table's folder and the file's name.
LONGEST_FOLDER = 512

_TIMES = ["1970-01-01 00:00:00", "1969-12-31 23:59:59", "2024-02-29 13:04:05", "1900-03-01 01:00:00"]
_FAR_TIMES = ["0044-03-15 (BC) 12:00:00", "0001-12-31 (BC) 23:00:00", "10000-01-01 00:00:00"]
_MICROS = ["1969-12-31 23:59:59.999999", "2024-12-31 23:59:59.5"]
_INFINITIES = ["infinity", "-infinity"]
_NANOS = ["1969-12-31 23:59:59.999999999", "1969-06-15 04:59:59.999999001", "2024-02-29 13:04:05.123456789"]
_NANOS += ["1969-12-31 23:59:59.999999", "1969-06-30 23:59:59.9999995", "2024-12-31 23:59:59.999999999"]
VALUES: dict[str, list[str]] = {
    "boolean": ["true", "false"],
    "int8": ["-128", "0", "127"],
    "int16": ["-32768", "34"],
    "int32": ["-2147483648", "-1", "34"],
    "int64": [str(-(2**63)), "34", str(2**63 - 1)],
    "int128": ["-1", "34", str(2**100), str(-(2**100))],
    "uint8": ["0", "255"],
    "uint16": ["65535"],
    "uint32": ["4294967295"],
    "uint64": ["34", str(2**64 - 1)],
    "uint128": ["34", str(2**100)],
    "float32": ["0.1", "-0.0", "1.0", "16777216.0", "1e+20", "1e-05", "3.4028235e+38", "1e-45", "inf", "-inf", "nan"],
    "float64": ["0.1", "-0.0", "-1.5", "0.0001", "1e-05", "1e+15", "1e+16", "2e+23", "5e-324", "inf", "-inf", "nan"],
    "decimal(2,2)": ["0.50", "-0.05", "0.00"],
    "decimal(4,2)": ["14.20", "-0.01"],
    "decimal(18,0)": ["-999999999999999999"],
    "decimal(19,3)": ["14.200", "-0.001", "0.000"],
    "decimal(38,38)": ["0." + "9" * 38, "-0." + "0" * 37 + "1"],
    "date": ["1970-01-01", "1969-12-31", "2024-02-29", "0044-03-15 (BC)", "10000-01-01", *_INFINITIES],
    "time": ["00:00:00", "01:02:03.5", "23:59:59.999999"],
    "timestamp": [*_TIMES, *_MICROS, *_FAR_TIMES, *_INFINITIES],
    "timestamp_s": _TIMES,
    "timestamp_ms": [*_TIMES, "1969-12-31 23:59:59.999"],
    "timestamp_ns": [*_TIMES, *_NANOS, *_INFINITIES],
    "timestamptz": [*(f"{time}+00" for time in (*_TIMES, *_MICROS, *_FAR_TIMES)), *_INFINITIES],
    "varchar": [
        *("", "a", "ab", "abc", "iceberg", "é日😀", "NULL", "__HIVE_DEFAULT_PARTITION__", "..", "a/b\\c", "100%"),
        *("%20", "a b+c", "-_.~*", "x=1&y?#", "'\"`:;,", "!$()@[]{}<>^|", "\t\n\x7f"),
    ],
    "json": ['{"a": [1, "é"]}'],
    "blob": ["", "00", "00010203", "C3A9", "615C22277E7F2F"],
    "uuid": ["f79c3e09-677c-4bbd-a479-3f349cb785e7", "00000000-0000-0000-0000-000000000000"],
}
# These have no transform but the identity.
UNORDERED_VALUES: dict[str, list[str]] = {
    "interval": ["00:00:00", "1 year 2 months 1 day 00:00:01.5", "1 month", "100:00:00"],
    "timetz": ["01:02:03.5+00"],
}

Key = tuple[str, str]  # a column's name and a transform


def _key_sql(column: str, transform: str) -> str:
    if transform.startswith("bucket"):
        return f"{transform[:-1]}, {quote(column)})"
    return quote(column) if transform == "identity" else f"{transform}({quote(column)})"


def _epoch_parts(lake: Lake, type_name: str, value: str | None) -> dict[str, str | None]:
    """DuckDB 1.5 cannot write these transforms. They are Iceberg's: whole units since 1970, rounded down."""
    time = sql_value(type_name, value)
    nanos = f"epoch_ns({time})" if type_name == "timestamp_ns" else f"epoch_us({time})::HUGEINT * 1000"
    ((finite,),) = lake.sql(f"SELECT isfinite({time}::TIMESTAMP)")
    if not finite:
        return dict.fromkeys(f"epoch_{part}" for part in CALENDAR_PARTS)
    hours = int(lake.sql(f"SELECT {nanos}")[0][0]) // (3600 * 10**9)
    ((year, month),) = lake.sql("SELECT year(d), month(d) FROM (SELECT DATE '1970-01-01' + ?::INT AS d)", hours // 24)
    numbers = (year - 1970, (year - 1970) * 12 + month - 1, hours // 24, hours)
    return {f"epoch_{part}": str(number) for part, number in zip(CALENDAR_PARTS, numbers, strict=True)}


def partition_transforms(lake: Lake) -> list[Case]:
    cases: list[Case] = []
    for type_name, given in VALUES.items():
        values = [*given, None]
        has_calendar = type_name.startswith(("date", "timestamp"))
        transforms = [BUCKET, "bucket(7)"][: 1 + (type_name == "int32")] + list(CALENDAR_PARTS * has_calendar)
        files = lake.write_files(
            [f"x {sql_type(type_name)}"],
            ["n", *(_key_sql("x", transform) for transform in transforms)],
            [sql_value(type_name, value) for value in values],
        )
        stored = dict(
            lake.sql(
                f"""SELECT data_file_id, list(partition_value ORDER BY partition_key_index)[2:]
                FROM {CATALOG}.ducklake_file_partition_value GROUP BY ALL"""
            )
        )
        for value, (file_id, _) in zip(values, files, strict=True):
            results = dict(zip(transforms, stored[file_id], strict=True))
            epoch_parts = _epoch_parts(lake, type_name, value) if has_calendar else {}
            cases.append({"type": type_name, "value": value, "results": results | epoch_parts})
    return cases


def _folders(
    lake: Lake, types: dict[str, str], keys: Sequence[Key], rows: Sequence[Sequence[str | None]]
) -> list[Case]:
    try:
        files = lake.write_files(
            [f"{quote(name)} {sql_type(type_name)}" for name, type_name in types.items()],
            [_key_sql(*key) for key in keys],
            [", ".join(map(sql_value, types.values(), row)) for row in rows],
        )
        folders = [dirname(path) + "/" for _, path in files]
    except duckdb.IOException as error:
        if "File name too long" not in str(error):
            raise
        folders = [""] * len(rows)
    return [
        {
            "columns": [
                {"name": name, "type": type_name, "value": value}
                for (name, type_name), value in zip(types.items(), row, strict=True)
            ],
            "keys": [{"column": column, "transform": transform} for column, transform in keys],
            "folder": folder if len(folder) <= LONGEST_FOLDER else "",
        }
        for row, folder in zip(rows, folders, strict=True)
    ]


def partition_folders(lake: Lake) -> list[Case]:
    cases = []
    for type_name, values in (VALUES | UNORDERED_VALUES).items():
        cases += _folders(lake, {"x": type_name}, [("x", "identity")], [[value] for value in values])
    cases += _folders(lake, {"x": "varchar"}, [("x", "identity")], [[None]])
    names = ["Upper", "a b", "a/b", "é=%", 'a"b', "a.b"]
    cases += _folders(lake, dict.fromkeys(names, "int32"), [(name, "identity") for name in names], [["1"] * len(names)])
    times: list[list[str | None]] = [["2024-02-29 13:04:05"], ["0044-03-15 (BC) 00:00:00"], ["infinity"], [None]]
    cases += _folders(lake, {"x": "timestamp"}, [("x", part) for part in (*CALENDAR_PARTS, "bucket(4)")], times)
    # Keys whose folders would have one name.
    dates = {"a": "date", "b": "date", "DAY": "date"}
    for keys in (
        [("a", "day"), ("b", "day"), ("a", "bucket(4)"), ("b", "bucket(3)")],
        [("DAY", "identity"), ("a", "day")],
        [("a", "day"), ("DAY", "identity")],
    ):
        cases += _folders(lake, dates, keys, [["2024-01-01", "2024-01-02", "2024-01-03"]])
    # At and just past the limits of a folder's name and of the whole path.
    for text in ("a" * 253, "a" * 254, "é" * 42, "é" * 43):
        cases += _folders(lake, {"x": "varchar"}, [("x", "identity")], [[text]])
    texts = dict.fromkeys("xyz", "varchar")
    rows = [["a" * 200, "b" * 200, "c" * length] for length in (103, 104)]
    return cases + _folders(lake, texts, [(name, "identity") for name in texts], rows)
