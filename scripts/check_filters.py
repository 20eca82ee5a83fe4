"""Spells a filter of DuckDB's in another engine's SQL, with the same meaning.

DuckDB parses the filter, works out its constants, and says in which type each comparison is made.
"""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
from tarn.expressions import quote_name

from scripts.check_rows import InexpressibleError, Json, shared_duckdb, sql_type

COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
FLOATS = ("FLOAT", "DOUBLE")
# The engines' types for DuckDB's exact numbers.
EXACT_NUMBERS = {
    "TINYINT": "TINYINT",
    "SMALLINT": "SMALLINT",
    "INTEGER": "INTEGER",
    "BIGINT": "BIGINT",
    "UTINYINT": "SMALLINT",
    "USMALLINT": "INTEGER",
    "UINTEGER": "BIGINT",
    "UBIGINT": "DECIMAL(20,0)",
    "HUGEINT": "DECIMAL(38,0)",
    "UHUGEINT": "DECIMAL(38,0)",
}
INSTANTS = ("DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMP WITH TIME ZONE")
# Those that have the same name and meaning in every engine.
FUNCTIONS = ("abs", "day", "hour", "length", "lower", "month", "upper", "year")


@dataclass(frozen=True)
class Constant:
    """`text` is DuckDB's. `ticks` counts a finite date's days, or timestamp's microseconds, from 1970."""

    type: str
    text: str
    ticks: int | None
    data: bytes


@dataclass(frozen=True)
class Operand:
    sql: str
    type: str
    is_nan: bool = False


class Dialect(ABC):
    """Types are named as DuckDB names them."""

    name: str

    @abstractmethod
    def quote(self, name: str) -> str: ...

    @abstractmethod
    def literal(self, constant: Constant) -> str: ...

    @abstractmethod
    def cast(self, operand: Operand, target: str) -> str: ...

    @abstractmethod
    def starts_with(self, text: str, prefix: str) -> str: ...

    @abstractmethod
    def is_nan(self, number: str) -> str: ...

    def compare(self, left: Operand, operator: str, right: Operand) -> str:
        return f"({left.sql} {operator} {right.sql})"


def exact_number(kind: str) -> str | None:
    return kind if kind.startswith("DECIMAL") else EXACT_NUMBERS.get(kind)


def float_text(text: str) -> str:
    number = float(text)
    return "NaN" if math.isnan(number) else repr(number).replace("inf", "Infinity")


def walk(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from walk(child)


def is_constant(node: Json) -> bool:
    return not any(part.get("class") in ("COLUMN_REF", "SUBQUERY") for part in walk(node))


class Translator:
    def __init__(self, dialect: Dialect, table: str, columns: list[Json]) -> None:
        self._dialect = dialect
        self._table = table
        self._columns = columns
        listed = ", ".join(f"NULL::{sql_type(column)} AS {quote_name(column['name'])}" for column in columns)
        self._source = f"(SELECT {listed}) AS {quote_name(table)}"

    def translate(self, condition: str) -> str:
        self._statement = json.loads(self._ask("SELECT json_serialize_sql(?)", f"SELECT ({condition}\n)")[0])
        return self._condition(self._statement["statements"][0]["node"]["select_list"][0])

    def _ask(self, query: str, *parameters: str) -> tuple[Any, ...]:
        with shared_duckdb().cursor() as duck:
            return duck.execute(query, parameters).fetchall()[0]

    def _sql(self, node: Json) -> str:
        self._statement["statements"][0]["node"]["select_list"] = [node]
        return str(self._ask("SELECT json_deserialize_sql(?)", json.dumps(self._statement))[0]).removeprefix("SELECT ")

    def _type(self, sql: str) -> str:
        return str(self._ask(f"SELECT typeof({sql}) FROM {self._source}")[0])

    def _refuse(self, node: Json) -> InexpressibleError:
        return InexpressibleError(f"{self._dialect.name} has nothing that is known to mean {self._sql(node)}")

    def _condition(self, node: Json) -> str:
        kind, children = node["type"], node.get("children", [])
        if is_constant(node):
            return self._constant(self._sql(node), "BOOLEAN").sql
        if kind in ("CONJUNCTION_AND", "CONJUNCTION_OR"):
            return "(" + f" {kind.removeprefix('CONJUNCTION_')} ".join(map(self._condition, children)) + ")"
        if kind == "OPERATOR_NOT":
            return f"(NOT {self._condition(children[0])})"
        if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
            return f"({self._operand(children[0]).sql} {kind.removeprefix('OPERATOR_').replace('_', ' ')})"
        if kind in COMPARISONS:
            left, right = self._unify([node["left"], node["right"]])
            return self._dialect.compare(left, COMPARISONS[kind], right)
        if kind == "COMPARE_BETWEEN":
            value, low, high = self._unify([node["input"], node["lower"], node["upper"]])
            return f"({self._dialect.compare(value, '>=', low)} AND {self._dialect.compare(value, '<=', high)})"
        if kind in ("COMPARE_IN", "COMPARE_NOT_IN"):
            value, *items = self._unify(children)
            test = f"({value.sql} IN ({', '.join(item.sql for item in items)}))"
            if value.type in FLOATS:
                test = "(" + " OR ".join(self._dialect.compare(value, "=", item) for item in items) + ")"
            return test if kind == "COMPARE_IN" else f"(NOT {test})"
        return self._test(node, node.get("function_name", "").lower(), children)

    def _test(self, node: Json, function: str, arguments: list[Json]) -> str:
        if function in ("~~", "!~~", "like_escape", "not_like_escape"):
            text, pattern, *escape = (operand.sql for operand in self._unify(arguments))
            # Without ESCAPE, DuckDB has no escape character.
            escape = escape or [self._constant("chr(1)", "VARCHAR").sql]
            return (
                f"({text} {'LIKE' if function in ('~~', 'like_escape') else 'NOT LIKE'} {pattern} ESCAPE {escape[0]})"
            )
        if function in ("starts_with", "prefix", "^@"):
            return self._dialect.starts_with(*(operand.sql for operand in self._unify(arguments)))
        if function == "isnan":
            return self._dialect.is_nan(self._operand(arguments[0]).sql)
        if node["class"] in ("COLUMN_REF", "CAST") or node["type"] == "ARRAY_EXTRACT":
            return self._convert(self._operand(node), "BOOLEAN").sql
        raise self._refuse(node)

    def _unify(self, nodes: list[Json]) -> list[Operand]:
        """Where the constants fit the column's own type, they take it, so that the engine can push the test down."""
        texts = list(map(self._sql, nodes))
        variable = [self._operand(node) for node in nodes if not is_constant(node)]
        constants = [text for text, node in zip(texts, nodes, strict=True) if is_constant(node)]
        try:
            common = self._type(f"coalesce({', '.join(texts)})")
        except duckdb.BinderException:
            raise self._refuse(nodes[0]) from None
        own = variable[0].type
        keeps_order = common not in FLOATS or own in FLOATS
        if len(variable) == 1 and keeps_order and all(self._fits(text, common, own) for text in constants):
            texts, common = [f"CAST({text} AS {common})" for text in texts], own
        return [
            self._constant(text, common) if is_constant(node) else self._convert(variable.pop(0), common)
            for text, node in zip(texts, nodes, strict=True)
        ]

    def _fits(self, constant: str, common: str, own: str) -> bool:
        value = f"CAST({constant} AS {common})"
        try:
            return bool(self._ask(f"SELECT CAST({value} AS {own})::{common} IS NOT DISTINCT FROM {value}")[0])
        except duckdb.Error:
            return False

    def _constant(self, sql: str, kind: str) -> Operand:
        value = f"CAST({sql} AS {kind})"
        ticks = "NULL"
        if kind in INSTANTS:
            count = f"{value} - DATE '1970-01-01'" if kind == "DATE" else f"epoch_us({value})"
            ticks = f"CASE WHEN isfinite({value}) THEN {count} END"
        text, number, data = self._ask(f"SELECT {value}::VARCHAR, {ticks}, {value if kind == 'BLOB' else 'NULL'}")
        if text is None:
            return Operand("NULL", kind)
        if exact_number(kind) and len(re.sub(r"\D", "", text).lstrip("0")) > 38:
            raise InexpressibleError(f"{self._dialect.name} has no number of more than 38 digits")
        return Operand(
            self._dialect.literal(Constant(kind, text, number, data)), kind, kind in FLOATS and "nan" in text
        )

    def _convert(self, operand: Operand, target: str) -> Operand:
        return operand if operand.type == target else Operand(self._dialect.cast(operand, target), target)

    def _operand(self, node: Json) -> Operand:
        kind, function = self._type(self._sql(node)), node.get("function_name", "").lower()
        if is_constant(node):
            return self._constant(self._sql(node), kind)
        if node["class"] == "COLUMN_REF":
            names = node["column_names"]
            is_column = any(column["name"].lower() == names[0].lower() for column in self._columns)
            return Operand(".".join(map(self._dialect.quote, names if is_column else names[1:])), kind)
        if node["class"] == "CAST" and not node["try_cast"]:
            is_test = self._type(self._sql(node["child"])) == kind == "BOOLEAN"
            return (
                Operand(self._condition(node["child"]), kind)
                if is_test
                else self._convert(self._operand(node["child"]), kind)
            )
        if node["type"] in ("STRUCT_EXTRACT", "ARRAY_EXTRACT") or function == "struct_extract":
            whole = self._operand(node["children"][0])
            if whole.type.startswith("STRUCT") and whole.type.endswith(")"):
                name = self._ask(f"SELECT {self._sql(node['children'][1])}")[0]
                if isinstance(name, str):
                    return Operand(f"{whole.sql}.{self._dialect.quote(name)}", kind)
            raise self._refuse(node)
        if function in ("+", "-", "*", "%") and (exact_number(kind) or kind in FLOATS):
            parts = [self._convert(self._operand(child), kind).sql for child in node["children"]]
            return Operand(f"({function.join([''] * (2 - len(parts)) + [f' {part} ' for part in parts])})", kind)
        if function in FUNCTIONS and self._type(self._sql(node["children"][0]))[-1] != "]":
            return Operand(f"{function}({self._operand(node['children'][0]).sql})", kind)
        if kind == "BOOLEAN":
            return Operand(self._condition(node), kind)
        raise self._refuse(node)
