"""Holds what an engine reads through its plugin against a lake's expected results, and against the Python client."""

import importlib
import os
from abc import abstractmethod
from contextlib import AbstractContextManager
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc
from tarn import Client, Scan

from scripts.check_filters import Dialect, Translator
from scripts.check_rows import (
    FILE_ID,
    ROW_ID,
    Found,
    InexpressibleError,
    Json,
    Rows,
    expect,
    filter_rows,
    open_scan,
    read_rows,
)

ENGINES = ("duckdb", "spark", "trino")


class Reader(Protocol):
    def check_count(self, client: Client, count: Json) -> Rows: ...

    def check_case(self, client: Client, case: Json) -> Rows: ...

    def check_rows(self, client: Client, test: Json) -> Rows:
        """Like check_case, for rows that may have moved to other files."""


class Engine(Dialect):
    @abstractmethod
    def source(self, test: Json) -> str:
        """The test's table at its snapshot, as FROM takes it."""

    @abstractmethod
    def count(self, query: str) -> int: ...

    @abstractmethod
    def read(self, columns: list[Json], rest: str) -> pa.Table:
        """The columns, in forms that DuckDB can cast to their types, then the row's id and its file's id."""

    def lacks(self, column: Json, values: pa.ChunkedArray) -> str | None:
        """Why the engine cannot give these values of the column, if it cannot."""
        return "a number of more than 38 digits" if any(map(has_wide_number, values.chunks)) else None

    def check_count(self, client: Client, count: Json) -> Rows:
        expect("count(*)", self.count(f"SELECT count(*) FROM {self.source(count)}"), count["rows"])
        return self.check_rows(client, count)

    def check_rows(self, client: Client, test: Json) -> Rows:
        return self._find(open_scan(client, test), test).rows

    def check_case(self, client: Client, case: Json) -> Rows:
        scan = open_scan(client, case)
        found = self._find(scan, case)
        expect("inlined rows", found.files[-1], case["inlined_rows"])
        read = {os.path.normpath(file["path"]) for file in scan.plan["files"] if found.files[file["id"]]}
        wanted = {os.path.normpath(os.path.join(client.info()["data_path"], path)) for path in case["files"]}
        expect("files whose matches are missing", sorted(wanted - read), [])
        return found.rows

    def _find(self, scan: Scan, test: Json) -> Found:
        reference, columns = read_rows(scan), scan.plan["columns"]
        condition = Translator(self, test["table"], columns).translate(test["filter"]) if test.get("filter") else "true"
        compared = []
        for column in columns:
            if (lacking := self.lacks(column, reference[column["name"]])) is None:
                compared.append(column)
            elif self.quote(column["name"]).lower() in condition.lower():
                raise InexpressibleError(f"column {column['name']} has {lacking}, which {self.name} refuses")
            else:
                print(f"note: left out {test['table']}.{column['name']} at {test['snapshot']}, for {lacking}")
        table = self.read(compared, f"FROM {self.source(test)} WHERE {condition}")
        found = filter_rows(
            table.rename_columns([*table.column_names[:-2], ROW_ID, FILE_ID]), compared, {"table": test["table"]}
        )
        expect("rows", found.rows.total(), test["rows"])
        wanted = filter_rows(reference, compared, test).rows
        expect(
            "rows missing and rows in excess", (list(wanted - found.rows)[:3], list(found.rows - wanted)[:3]), ([], [])
        )
        return found


def has_wide_number(array: pa.Array) -> bool:
    if pa.types.is_struct(array.type):
        return any(map(has_wide_number, array.flatten()))
    if pa.types.is_map(array.type):
        return has_wide_number(array.keys) or has_wide_number(array.items)
    if pa.types.is_list(array.type):
        return has_wide_number(array.flatten())
    return bool(pa.types.is_decimal256(array.type) and (pc.max(pc.abs(array)).as_py() or 0) >= 10**38)


def open_engine(name: str, url: str) -> AbstractContextManager[Reader]:
    """Only the chosen engine need be installed."""
    engine: AbstractContextManager[Reader] = importlib.import_module(f"scripts.check_{name}").start(url)
    return engine
