"""What DuckDB stores for partition keys, sort keys and options as a user types them."""

from spec.generate.lake import CATALOG, Case, Lake, quote
from tests.harness import sql_literal

COLUMNS = ["id", "ts", "Mixed", "é", "a b", "a,b", "a.b", 'a"b', "f(x)", "year", "desc", "x desc", "first", "a$1"]
PARTITION_KEYS = [
    *("id", " ID ", '"id"', "mixed", "é", '"a b"', '"a,b"', '"a.b"', '"a""b"', '"f(x)"', "year", "a$1"),
    *("year(ts)", "month(ts)", "day(ts)", "hour(ts)", "YEAR ( TS )", 'day("a b")', 'day("a,b")', 'day("f(x)")'),
    *("bucket(4, id)", "bucket(4,id)", "BUCKET( 16 ,\n id )", 'bucket(4, "a,b")', 'bucket(2147483647, "a""b")'),
]
SORT_KEYS = [
    *("id", "id ASC", "id desc", " ID  Desc ", "id NULLS FIRST", "id nulls  last", "id DESC\nNULLS FIRST"),
    *("mixed", "é DESC", '"a b" DESC', '"a""b"', '"a.b"', '"f(x)"', '"desc"', '"desc" DESC', '"x desc"', "first"),
    *('"a b"DESC', "first DESC NULLS FIRST"),
]
OPTIONS = {
    "target_file_size": ["64MB", "1.5 GiB", "2kb", "3 K", "100 bytes", "1 megabyte", "2 Gigabytes", "0.5TB", "7 MiB"],
    "parquet_row_group_size_bytes": ["1.1 MB", "4.35 kb"],
    "parquet_row_group_size": ["2048", " 10 ", "+5", "1_000", "1e3"],
    "data_inlining_row_limit": ["0", "007"],
    "parquet_compression": ["ZSTD", "lz4", "uncompressed"],
}
SWITCHES = {"hive_file_pattern": ["true", "FALSE", "t", "f", "1", "0"], "sort_on_insert": ["True", "false"]}


def _create_table(lake: Lake) -> str:
    return lake.create_table(f"{quote(name)} TIMESTAMP" for name in COLUMNS)


def partition_keys(lake: Lake) -> list[Case]:
    table, cases = _create_table(lake), []
    for text in PARTITION_KEYS:
        lake.sql(f"ALTER TABLE {table} SET PARTITIONED BY ({text})")
        ((column, transform),) = lake.sql(
            f"""SELECT column_name, transform FROM {CATALOG}.ducklake_partition_column
            JOIN {CATALOG}.ducklake_column USING (column_id) ORDER BY partition_id DESC LIMIT 1"""
        )
        cases.append({"text": text, "column": column, "transform": transform})
    return cases


def sort_keys(lake: Lake) -> list[Case]:
    table, cases = _create_table(lake), []
    for text in SORT_KEYS:
        lake.sql(f"ALTER TABLE {table} SET SORTED BY ({text})")
        ((expression, direction, null_order),) = lake.sql(
            f"""SELECT expression, sort_direction, null_order FROM {CATALOG}.ducklake_sort_expression
            ORDER BY sort_id DESC LIMIT 1"""
        )
        # A row in which each column holds its own name shows which one the stored expression means.
        names = ", ".join(f"{sql_literal(name)} AS {quote(name)}" for name in COLUMNS)
        ((column,),) = lake.sql(f"SELECT {expression} FROM (SELECT {names})")
        cases.append(
            {"text": text, "expression": expression, "column": column, "direction": direction, "null_order": null_order}
        )
    return cases


def option_values(lake: Lake) -> list[Case]:
    cases = []
    for name, texts in (OPTIONS | SWITCHES).items():
        for text in texts:
            cast = "::BOOLEAN" if name in SWITCHES else ""
            lake.sql(f"CALL lake.set_option({sql_literal(name)}, {sql_literal(text)}{cast})")
            ((stored,),) = lake.sql(f"SELECT value FROM {CATALOG}.ducklake_metadata WHERE key = ?", name)
            cases.append({"name": name, "text": text, "stored": stored})
    return cases
