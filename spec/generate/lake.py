"""A scratch DuckLake that only DuckDB touches, and the SQL for its types and values."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self

from tests.harness import duckdb_connect, sql_literal

Case = dict[str, Any]

CATALOG = "__ducklake_metadata_lake"
# The types that SQL does not know by DuckLake's name, or takes for another: in SQL, int8 has eight bytes.
_SQL_TYPES = {"int8": "TINYINT", "float32": "FLOAT", "float64": "DOUBLE"}


class Lake:
    """Its catalog is in memory, and every insert makes Parquet files under `folder`."""

    def __init__(self, folder: Path):
        self.folder = folder
        self._connection = duckdb_connect()
        self._table_numbers = count()
        self.sql("SET threads = 1")
        options = f"DATA_PATH {sql_literal(f'{folder}/data/')}, DATA_INLINING_ROW_LIMIT 0"
        self.sql(f"ATTACH 'ducklake::memory:' AS lake ({options}); USE lake")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def sql(self, text: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(text, parameters).fetchall()

    def create_table(self, columns: Iterable[str]) -> str:
        """Takes the columns in SQL, and returns the new table's name."""
        name = f"t{next(self._table_numbers)}"
        self.sql(f"CREATE TABLE {name} ({', '.join(columns)})")
        return name

    def table_id(self, name: str) -> int:
        return int(self.sql(f"SELECT table_id FROM {CATALOG}.ducklake_table WHERE table_name = ?", name)[0][0])

    def write_files(self, columns: Iterable[str], keys: Sequence[str], rows: Sequence[str]) -> list[tuple[int, str]]:
        """Inserts rows, given in SQL, into a new partitioned table. Returns the id and the path of each row's file.

        The path is relative to the table's folder. The table has one more column, `n`, which numbers the rows.
        """
        table = self.create_table(["n INT", *columns])
        self.sql(f"ALTER TABLE {table} SET PARTITIONED BY ({', '.join(keys)})")
        self.sql(f"INSERT INTO {table} VALUES {', '.join(f'({n}, {row})' for n, row in enumerate(rows))}")
        return self.sql(
            f"""SELECT data_file_id, path FROM (SELECT n, parse_filename(filename) AS name FROM {table})
            JOIN {CATALOG}.ducklake_data_file ON parse_filename(path) = name ORDER BY n"""
        )


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_type(name: str) -> str:
    return _SQL_TYPES.get(name, name)


def sql_value(type_name: str, value: str | None) -> str:
    """Takes the text that Tarn's API has for the value."""
    if value is not None and type_name == "blob":
        return f"unhex('{value}')"
    text = "NULL" if value is None else sql_literal(value).replace("\0", "' || chr(0) || '")
    return f"CAST({text} AS {sql_type(type_name)})"
