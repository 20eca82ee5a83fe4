"""The stock Iceberg clients that check_iceberg.py reads through. Each gives rows as DuckDB spells them."""

from collections import Counter
from dataclasses import dataclass
from typing import Protocol

import duckdb
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import BadRequestError, RESTError
from pyiceberg.expressions import AlwaysTrue, BooleanExpression
from pyiceberg.expressions.parser import parse
from pyiceberg.expressions.visitors import bind
from pyiceberg.table import Table
from tarn.expressions import quote_name

from scripts.check_filters import FLOATS, INSTANTS, Constant, Dialect, Operand, Translator, exact_number
from scripts.check_rows import InexpressibleError, Json, MismatchError, RefusedError, Rows, expect, shared_duckdb
from tests.harness import sql_literal
from tests.harness.duck import load_extension


@dataclass(frozen=True)
class Read:
    """The table's names are those that it has now, and `alias` is the one that the filter knows.

    `snapshot` is Iceberg's, or None for the current one. `columns` are the names and types that stock DuckLake gives.
    """

    schema: str
    table: str
    snapshot: int | None
    alias: str
    columns: tuple[tuple[str, str], ...]
    filter: str


class BadRequest(Exception):
    """Tarn answered one of the client's requests with a 400."""


class IcebergClient(Protocol):
    name: str

    def rows(self, read: Read, columns: list[Json]) -> Rows:
        """`columns` are as Tarn describes them. An error of the client's own is a RefusedError."""

    def explain(
        self, stock: duckdb.DuckDBPyConnection, read: Read, columns: list[Json], source: str, found: Rows
    ) -> str | None:
        """The known fault of the client that turns the rows of `source` into exactly `found`, if there is one."""


def describe(duck: duckdb.DuckDBPyConnection, source: str) -> tuple[tuple[str, str], ...]:
    return tuple((row[0], row[1]) for row in duck.execute(f"DESCRIBE FROM {source}").fetchall())


def typed(read: Read, source: str) -> str:
    """A query that has DuckLake's types in place of the wider ones that Iceberg serves."""
    casts = ", ".join(f"CAST({quote_name(name)} AS {kind}) AS {quote_name(name)}" for name, kind in read.columns)
    return f"(SELECT {casts} FROM {source})"


def spell_matches(duck: duckdb.DuckDBPyConnection, read: Read, source: str, pushes_down: bool = False) -> Rows:
    """Without `pushes_down` this filters a copy, so that no statistics of the source come into it."""
    values = f"row({', '.join(quote_name(name) for name, _ in read.columns)})::VARCHAR"
    if not pushes_down:
        duck.execute(f"CREATE OR REPLACE TEMP TABLE copied AS FROM {source}")
        source = "temp.copied"
    query = f"SELECT {values} FROM {source} AS {quote_name(read.alias)} WHERE ({read.filter}\n)"
    return Counter(text for (text,) in duck.execute(query).fetchall())


def own_error(error: Exception) -> Exception:
    """A file that Tarn named and that is not there is Tarn's fault, whoever reports it."""
    first_line = str(error).partition("\n")[0]
    message = f"{type(error).__name__}: {first_line:.300}"
    if isinstance(error, FileNotFoundError) or "No such file" in str(error) or "No files found" in str(error):
        return MismatchError(message)
    return RefusedError(f"its own error, {message}")


def with_empty_lists(value: str, column: Json, depth: int = 0) -> str:
    """The SQL of `value` with each NULL list or map of structs made empty."""
    children, item = column.get("children", []), f"item{depth}"
    if column["type"] == "struct":
        names = [quote_name(child["name"]) for child in children]
        fields = [
            f"{name} := {with_empty_lists(f'({value}).{name}', child, depth)}"
            for name, child in zip(names, children, strict=True)
        ]
        return f"if({value} IS NULL, NULL, struct_pack({', '.join(fields)}))"
    if column["type"] == "list":
        items = f"list_transform({value}, lambda {item}: {with_empty_lists(item, children[0], depth + 1)})"
        return f"coalesce({items}, [])" if children[0]["type"] == "struct" else items
    if column["type"] == "map":
        items = f"list_transform(map_values({value}), lambda {item}: {with_empty_lists(item, children[1], depth + 1)})"
        entries = f"map(map_keys({value}), {items})"
        return f"coalesce({entries}, MAP {{}})" if children[1]["type"] == "struct" else entries
    return value


class PyIcebergFilters(Dialect):
    """PyIceberg's filter language, in which NaN is not the greatest number."""

    name = "PyIceberg"

    def quote(self, name: str) -> str:
        if '"' in name or "." in name:
            raise InexpressibleError(f"PyIceberg cannot name the column {name}")
        return f'"{name}"'

    def literal(self, constant: Constant) -> str:
        kind, text = constant.type, constant.text
        if kind in INSTANTS and kind != "TIMESTAMP_NS":
            return sql_literal(text.replace(" ", "T") + (":00" if kind.endswith("ZONE") else ""))
        if kind in ("VARCHAR", "TIME") and text.isprintable() and "\\" not in text:
            return sql_literal(text)
        if kind in ("BOOLEAN", *FLOATS) or exact_number(kind):
            return text
        raise InexpressibleError(f"PyIceberg has no such literal of type {kind}")

    def cast(self, operand: Operand, target: str) -> str:
        raise InexpressibleError("PyIceberg has no casts")

    def starts_with(self, text: str, prefix: str) -> str:
        if "%" in prefix or not prefix.startswith("'"):
            raise InexpressibleError("PyIceberg has no such prefix")
        return f"({text} LIKE {prefix[:-1]}%')"

    def is_nan(self, number: str) -> str:
        return f"({number} IS NAN)"

    def compare(self, left: Operand, operator: str, right: Operand) -> str:
        plain = super().compare(left, operator, right)
        if left.type not in FLOATS:
            return plain
        if right.is_nan and operator == "=":
            return self.is_nan(left.sql)
        holds_for_nan = operator in (">", ">=", "<>")
        return f"({plain} OR {left.sql} IS NAN)" if holds_for_nan else f"({plain} AND {left.sql} IS NOT NAN)"


class PyIceberg:
    def __init__(self, url: str, mode: str) -> None:
        self.name = f"PyIceberg with {mode} planning"
        self._catalog = RestCatalog("tarn", uri=f"{url}/iceberg", **{"scan-planning-mode": mode})

    def rows(self, read: Read, columns: list[Json]) -> Rows:
        try:
            table = self._catalog.load_table((read.schema, read.table))
            found = table.scan(self._row_filter(table, read, columns), snapshot_id=read.snapshot).to_arrow()
        except BadRequestError as error:
            raise BadRequest(str(error)) from None
        except RESTError:
            raise
        except Exception as error:
            raise own_error(error) from None
        expect("columns", found.column_names, [name for name, _ in read.columns])
        with shared_duckdb().cursor() as duck:
            duck.register("found", found)
            return spell_matches(duck, read, typed(read, "found"))

    def explain(
        self, stock: duckdb.DuckDBPyConnection, read: Read, columns: list[Json], source: str, found: Rows
    ) -> str | None:
        values = [f"{with_empty_lists(quote_name(c['name']), c)} AS {quote_name(c['name'])}" for c in columns]
        is_known = found == spell_matches(stock, read, f"(SELECT {', '.join(values)} FROM {source})")
        return "PyIceberg 0.12 reads a NULL list or map of structs as an empty one, in any table" if is_known else None

    def _row_filter(self, table: Table, read: Read, columns: list[Json]) -> BooleanExpression:
        """The read's filter if PyIceberg can take it. PyIceberg 0.12 binds a filter to the current schema."""
        if read.filter == "true" or table.scan(snapshot_id=read.snapshot).projection() != table.schema():
            return AlwaysTrue()
        try:
            expression = parse(Translator(PyIcebergFilters(), read.alias, columns).translate(read.filter))
            bind(table.schema(), expression, case_sensitive=True)
        except Exception:
            print(f"note: {self.name} cannot say {read.filter}, so DuckDB filters all of its rows", flush=True)
            return AlwaysTrue()
        return expression


class DuckDBIceberg:
    name = "DuckDB's iceberg extension"

    def __init__(self, url: str) -> None:
        self._url = url
        self._duck = self._connect()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        duck = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
        for name in ("httpfs", "avro", "iceberg"):
            load_extension(duck, name)
        return duck.execute(f"""
            SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false; SET http_retries = 0;
            ATTACH 'default' AS served (TYPE iceberg, ENDPOINT {sql_literal(self._url + "/iceberg")},
                AUTHORIZATION_TYPE 'none', ACCESS_DELEGATION_MODE 'none', DEFAULT_SCHEMA 'main')""")

    def rows(self, read: Read, columns: list[Json]) -> Rows:
        at = "" if read.snapshot is None else f" AT (VERSION => {read.snapshot})"
        source = f"served.{quote_name(read.schema)}.{quote_name(read.table)}{at}"
        try:
            names = [name for name, _ in describe(self._duck, source)]
            expect("columns", names, [name for name, _ in read.columns])
            return spell_matches(self._duck, read, typed(read, source), pushes_down=True)
        except (duckdb.HTTPException, duckdb.ConversionException):
            raise
        except duckdb.Error as error:
            if isinstance(error, duckdb.InternalException | duckdb.FatalException):
                self._duck = self._connect()
            raise own_error(error) from None

    def explain(
        self, stock: duckdb.DuckDBPyConnection, read: Read, columns: list[Json], source: str, found: Rows
    ) -> str | None:
        """DuckDB 1.5.5 prunes row groups that hold NaN, whichever catalog led it to the file."""
        is_known = found == spell_matches(stock, read, source, pushes_down=True)
        return f"DuckDB loses the same rows in stock DuckLake, where {read.filter}" if is_known else None
