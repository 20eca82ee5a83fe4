"""Holds what stock Iceberg clients read from Tarn's Iceberg catalog against stock DuckLake, for check_lake.py."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from urllib.parse import quote

import duckdb
import pyarrow as pa
import requests
from tarn import Client
from tarn.expressions import quote_name

from scripts.check_iceberg_clients import (
    BadRequest,
    DuckDBIceberg,
    IcebergClient,
    PyIceberg,
    Read,
    describe,
    spell_matches,
)
from scripts.check_rows import (
    FILE_ID,
    ROW_ID,
    Check,
    Json,
    MismatchError,
    RefusedError,
    Rows,
    expect,
    importable_type,
    open_scan,
    read_rows,
    table_name,
)
from tests.harness import duckdb_attach

TIMEOUT_SECONDS = 600


class Comparison:
    """Good for as long as the lake does not change, since it keeps what it has read."""

    def __init__(self, url: str, client: Client, stock: duckdb.DuckDBPyConnection) -> None:
        self._url, self._stock = url, stock
        self._head = stock.execute("FROM ducklake_current_snapshot('lake')").fetchall()[0][0]
        self._tables = {
            table["id"]: table for schema in client.schemas() for table in client.tables(quote_name(schema["name"]))
        }
        self._load = cache(self._load_metadata)
        self._describe, self._stock_rows = cache(partial(describe, stock)), cache(partial(spell_matches, stock))
        # Most snapshots of a lake leave a given table as it was.
        self._found: dict[tuple[str, Read], Rows] = {}
        self._mended: set[int] = set()

    def check(self, reader: IcebergClient, client: Client, test: Json) -> Rows:
        if test["table_id"] not in self._tables:
            raise RefusedError("the table has been dropped, so Iceberg has no name for it")
        table = self._tables[test["table_id"]]
        snapshot = self._choose_snapshot(test)
        source = f"(FROM {table_name(test)} AT (VERSION => {test['snapshot']}))"
        columns = self._describe(source)
        read = Read(table["schema"], table["name"], snapshot, test["table"], columns, test.get("filter", "true"))
        wanted = self._stock_rows(read, source)
        expect("stock DuckLake's rows", wanted.total(), test["rows"])
        described = client.table(table_name(test), snapshot=test["snapshot"])["columns"]
        try:
            if (reader.name, read) not in self._found:
                self._found[reader.name, read] = reader.rows(read, described)
        except BadRequest as refusal:
            raise self._judge_refusal(table_name(test), str(refusal), snapshot=test["snapshot"]) from None
        found = self._found[reader.name, read]
        if found != wanted:
            source = self._mend_inlined_values(client, test, read, source)
            wanted = spell_matches(self._stock, read, source)
        if found != wanted and (fault := reader.explain(self._stock, read, described, source, found)):
            raise RefusedError(f"its own wrong answer, {fault}")
        expect("rows missing and rows in excess", (list(wanted - found)[:3], list(found - wanted)[:3]), ([], []))
        return wanted

    def _mend_inlined_values(self, client: Client, test: Json, read: Read, source: str) -> str:
        """DuckDB 1.5.5 misreads text, dates and blobs inside the nested values that it has inlined.

        So for those values alone, the Python client stands in for stock DuckLake.
        """
        scan = open_scan(client, test | {"filter": None})
        nested = {column["name"] for column in scan.plan["columns"] if column.get("children")}
        if not nested:
            return source
        rows = read_rows(scan)
        inlined = rows.filter(rows[FILE_ID].is_null())
        self._stock.register("inlined", inlined.cast(pa.schema(importable_type(pa.struct(inlined.schema)))))
        row_id, values = quote_name(ROW_ID), []
        for name, kind in read.columns:
            own, mended = f"stock.{quote_name(name)}", f"CAST(inlined.{quote_name(name)} AS {kind})"
            value = f"if(inlined.{row_id} IS NULL, {own}, {mended})" if name in nested else own
            values.append(f"{value} AS {quote_name(name)}")
        if test["table_id"] not in self._mended:
            self._mended.add(test["table_id"])
            print(f"note: the inlined nested values of {table_name(test)} are held against the Python client's")
        stock = f"(SELECT *, rowid AS {row_id} FROM {table_name(test)} AT (VERSION => {test['snapshot']})) AS stock"
        return f"(SELECT {', '.join(values)} FROM {stock} LEFT JOIN inlined USING ({row_id}))"

    def _choose_snapshot(self, test: Json) -> int | None:
        """Tagged snapshots before the log stand alone, and say nothing of the lake's later ones."""
        metadata = self._load(test["table_id"])
        if isinstance(metadata, Exception):
            raise metadata
        if test["snapshot"] == self._head:
            return None
        ids = [entry["snapshot-id"] for entry in metadata["snapshot-log"]]
        ids += [item["snapshot-id"] for item in metadata["snapshots"] if item["snapshot-id"] == test["snapshot"]]
        if min(ids) > test["snapshot"]:
            raise RefusedError(f"the table's log of Iceberg snapshots begins at {min(ids)}")
        return int(max(number for number in ids if number <= test["snapshot"]))

    def _load_metadata(self, table_id: int) -> Json | Exception:
        schema, table = self._tables[table_id]["schema"], self._tables[table_id]["name"]
        name = f"{quote_name(schema)}.{quote_name(table)}"
        reply = self._get(f"iceberg/v1/default/namespaces/{_encode(schema)}/tables/{_encode(table)}")
        if reply.status_code == 400:
            return self._judge_refusal(name, reply.json()["error"]["message"])
        if reply.status_code != 200:
            return MismatchError(f"loading the table got {reply.status_code}: {reply.text}")
        if predicted := self._predicted_refusal(name):
            return MismatchError(f"the table loads, although its description says: {predicted}")
        return dict(reply.json()["metadata"])

    def _judge_refusal(self, name: str, message: str, **at: int) -> Exception:
        predicted = self._predicted_refusal(name, **at)
        if predicted and predicted in message:
            return RefusedError(f"Tarn says: {predicted}")
        return MismatchError(f"Tarn says: {message}; but the table's description predicts {predicted or 'no refusal'}")

    def _predicted_refusal(self, name: str, **at: int) -> str | None:
        reply = self._get(f"v1/lakes/default/tables/{_encode(name)}", check_iceberg="true", **at)
        expect("status of the table's description", reply.status_code, 200)
        refusal: str | None = reply.json()["iceberg"].get("refusal")
        return refusal

    def _get(self, path: str, **query: str | int) -> requests.Response:
        return requests.get(f"{self._url}/{path}", query, timeout=TIMEOUT_SECONDS)


def _encode(name: str) -> str:
    return quote(name, safe="")


@contextmanager
def start(url: str, database_url: str) -> Iterator[dict[str, Check]]:
    """The check of each client, by its name."""
    readers: list[IcebergClient] = [PyIceberg(url, "client"), PyIceberg(url, "server"), DuckDBIceberg(url)]
    with Client(url, retries=0) as client, duckdb_attach(database_url, read_only=True) as stock:
        comparison = Comparison(url, client, stock)
        yield {reader.name: partial(comparison.check, reader) for reader in readers}
