"""The operations that make the objects at which generated requests are aimed."""

COLUMNS = {"x": "int64", "s": "varchar", "day": "date", "fare": "float64", "n": "struct<a int32>", "l": "int32[]"}
FILE = {"path": "a.parquet", "record_count": 10, "file_size_bytes": 700, "stats": {"x": {"min": 1, "max": 9}}}
SCRATCH = [
    {
        "op": "create_table",
        "table": "scratch",
        "columns": [{"name": name, "type": kind} for name, kind in COLUMNS.items()],
        "replace": True,
    },
    {"op": "append_files", "table": "scratch", "files": [FILE]},
    {"op": "insert_rows", "table": "scratch", "rows": [{"x": 1, "s": "a"}, {"x": 2, "n": {"a": 1}}]},
    {"op": "create_view", "view": "scratch_view", "sql": "SELECT 1", "replace": True},
    {"op": "create_macro", "macro": "scratch_macro", "implementations": [{"sql": "1"}], "replace": True},
    {"op": "create_tag", "tag": "scratch_tag", "replace": True},
    {"op": "create_schema", "schema": "sales", "if_not_exists": True},
]
LEASED = {"op": "create_table", "table": "leased", "columns": [{"name": "x", "type": "int64"}], "replace": True}
