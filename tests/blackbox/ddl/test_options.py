"""set_option, held against DuckDB's own."""

import pytest

from tests.blackbox.support import create, insert


def option(name, value, **scope):
    return {"op": "set_option", "name": name, "value": value, **scope}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARQUET_COMPRESSION", "ZSTD"),
        ("parquet_version", 2),
        ("parquet_compression_level", "3"),
        ("parquet_row_group_size", 1000),
        ("parquet_row_group_size_bytes", "1.5 MiB"),
        ("target_file_size", "5mb"),
        ("data_inlining_row_limit", 0),
        ("rewrite_delete_threshold", 0.5),
        ("hive_file_pattern", False),
        ("sort_on_insert", "TRUE"),
    ],
)
def test_a_value_is_stored_as_duckdb_stores_it_and_can_be_sent_back(shared_lake, table, name, value):
    lake, query = shared_lake, "SELECT key, value, scope FROM ducklake_metadata WHERE scope_id = %s"
    lake.tarn.commit(create(table), create(f"{table}_duck"), option(name, value, table=table)).ok()
    lake.duck(f"CALL ducklake_set_option($lake, '{name}', {value!r}, table_name => '{table}_duck')")
    expected = lake.sql(query, [lake.table_id(f"{table}_duck")])
    assert lake.sql(query, [lake.table_id(table)]) == expected
    lake.tarn.commit(option(name, expected[0][1], table=table)).ok()
    assert lake.sql(query, [lake.table_id(table)]) == expected


def test_narrower_scopes_win_until_they_are_reset_and_no_snapshot_is_made(lake):
    lake.tarn.commit(create("t")).ok()
    scopes = {"gzip": {}, "lz4": {"schema": "main"}, "zstd": {"table": "t"}}
    lake.tarn.commit(*(option("parquet_compression", codec, **scope) for codec, scope in scopes.items())).ok()
    for codec, scope in reversed(scopes.items()):
        assert lake.tarn.get("tables/t").ok()["options"] == {"parquet_compression": codec}
        lake.tarn.commit(option("parquet_compression", None, **scope)).ok()
    assert lake.tarn.get("tables/t").ok()["options"] == {}
    assert lake.head() == 1


def test_require_commit_message_binds_tarn_and_duckdb(lake):
    lake.tarn.commit(create("t"), option("require_commit_message", True)).ok()
    lake.tarn.commit(insert("t", [1])).error(400, "invalid_request")
    lake.tarn.commit(insert("t", [1]), message="one").ok()
    with pytest.raises(Exception, match="Commit Information"):
        lake.duck("INSERT INTO t VALUES (2)")


@pytest.mark.parametrize(
    ("operation", "code", "pointer"),
    [
        *(
            (option(name, "x"), "invalid_request", "name")
            for name in ("version", "DATA_PATH", "encrypted", "created_by")
        ),
        (option("parquet_compresion", "zstd"), "invalid_request", "name"),
        (option("parquet_compression", "zip"), "invalid_request", "value"),
        (option("parquet_version", 3), "invalid_request", "value"),
        (option("parquet_row_group_size", 0), "invalid_request", "value"),
        (option("target_file_size", "5 parsecs"), "invalid_request", "value"),
        (option("rewrite_delete_threshold", "nan"), "invalid_request", "value"),
        (option("delete_older_than", "soon"), "invalid_request", "value"),
        *((option("expire_older_than", age), "invalid_request", "value") for age in ("-1 day", "6M", "9999 years")),
        *((option("parquet_compression_level", level), "invalid_request", "value") for level in (23, 2**62)),
        (option("parquet_row_group_size", 2**31), "invalid_request", "value"),
        (option("data_inlining_row_limit", 2**31), "invalid_request", "value"),
        (option("parquet_row_group_size_bytes", 2**62), "invalid_request", "value"),
        (option("target_file_size", 0), "invalid_request", "value"),
        (option("expire_older_than", "3650 days", schema="main"), "unsupported", "schema"),
        (option("delete_older_than", "30 days", schema="main"), "unsupported", "schema"),
        (option("auto_compact", [True]), "invalid_request", "value"),
        ({"op": "set_option", "name": "auto_compact"}, "invalid_request", "value"),
        (option("require_commit_message", True, schema="main"), "unsupported", "schema"),
    ],
)
def test_a_refusal_points_at_its_cause(shared_lake, operation, code, pointer):
    assert shared_lake.tarn.commit(operation).error(400, code)["pointer"] == f"/operations/0/{pointer}"
