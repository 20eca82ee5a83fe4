"""Turns a condition in DuckDB's serialised plan into a filter for Tarn, which keeps at least the same rows.

None stands for a condition that says nothing about the table. The tree is DuckDB's internal one, so only shapes that
are known to the last detail are translated.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from uuid import UUID

import pyarrow as pa

from tarn._json import Json
from tarn._sql.text import quote_path, quote_text
from tarn._values import temporal
from tarn._values.columns import Column, find_column

_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITES = {"=": "<>", "<": ">=", "<=": ">", "IS DISTINCT FROM": "IS NOT DISTINCT FROM"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_INTEGERS = tuple(sign + name for sign in ("", "U") for name in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"))
_INSTANTS = {
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us"),
    "TIMESTAMP_S": pa.timestamp("s"),
    "TIMESTAMP_MS": pa.timestamp("ms"),
    "TIMESTAMP_NS": pa.timestamp("ns"),
    "TIMESTAMP WITH TIME ZONE": pa.timestamp("us", "UTC"),
}
_TIMES = {"TIME": pa.time64("us"), "TIME_NS": pa.time64("ns")}


@dataclass(frozen=True)
class Field:
    """A column of the table, or a field of a struct. `type` is DuckDB's name for the type that it is stored in."""

    path: tuple[str, ...]
    column: Column
    # DuckDB takes its calendar from the locale. In another one, a cast to or from a time zone moves a value by years.
    is_gregorian: bool
    type: str = ""
    # It was cast to another type of instant, which may have moved it by this many days.
    slack_days: int = 0


@dataclass(frozen=True)
class InList:
    """The column in which DuckDB puts the result of a long IN list."""

    field: Field
    values: list[Json]


# What is known of each column of an operator's output.
Bindings = Sequence[Field | InList | None]


def conjunction(conditions: Iterable[str | None]) -> str | None:
    known = list(dict.fromkeys(condition for condition in conditions if condition is not None))
    return " AND ".join(known) or None


def disjunction(conditions: Iterable[str | None]) -> str | None:
    distinct = list(dict.fromkeys(conditions))
    if None in distinct:
        return None
    return distinct[0] if len(distinct) == 1 else f"({' OR '.join(map(str, distinct))})" if distinct else "FALSE"


def translate(node: Json, bindings: Bindings, wanted: bool = True) -> str | None:
    """A filter that keeps every row for which the condition is `wanted`. A NULL is neither true nor false."""
    kind, operands = node["type"], _operands(node)
    if kind in ("CONJUNCTION_AND", "CONJUNCTION_OR"):
        combine = conjunction if (kind == "CONJUNCTION_AND") == wanted else disjunction
        return combine([translate(operand, bindings, wanted) for operand in operands])
    if kind == "OPERATOR_NOT":
        return translate(operands[0], bindings, not wanted)
    if kind in _COMPARISONS:
        operator = _COMPARISONS[kind] if wanted else _OPPOSITES[_COMPARISONS[kind]]
        left, right = operands
        if left["type"] == "VALUE_CONSTANT":
            left, right, operator = right, left, _MIRRORED.get(operator, operator)
        return _compare(resolve(left, bindings), operator, _constant(right))
    if kind == "COMPARE_BETWEEN":
        return _between(node.get("function_data", node), resolve(operands[0], bindings), operands[1:], wanted)
    if kind in ("COMPARE_IN", "COMPARE_NOT_IN"):
        values = list(map(_constant, operands[1:]))
        return _among(resolve(operands[0], bindings), values, wanted == (kind == "COMPARE_IN"))
    if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
        field = resolve(operands[0], bindings)
        test = "IS NULL" if wanted == (kind == "OPERATOR_IS_NULL") else "IS NOT NULL"
        return f"{quote_path(field.path)} {test}" if isinstance(field, Field) else None
    if _function(node) in ("prefix", "starts_with", "^@"):
        field, prefix = resolve(operands[0], bindings), _literal(_constant(operands[1]))
        if isinstance(field, Field) and field.column.type == "varchar" and prefix is not None:
            return f"{'' if wanted else 'NOT '}starts_with({quote_path(field.path)}, {prefix})"
    if _function(node) in ("contains", "list_contains") and wanted:
        listed = _constant(operands[0])
        if listed is not None and listed["type"]["id"] == "LIST":
            return _among(resolve(operands[1], bindings), listed["value"].get("children", []), True)
    found = resolve(node, bindings)
    if isinstance(found, InList):
        return _among(found.field, found.values, wanted)
    return f"{quote_path(found.path)} = {wanted}" if found is not None and found.type == "BOOLEAN" else None


def resolve(node: Json, bindings: Bindings) -> Field | InList | None:
    """What an expression is, if it is no more than a column, a struct's field, or a cast that keeps their order."""
    if node["type"] == "BOUND_REF":
        found = bindings[node["index"]]
        return replace(found, type=node["return_type"]["id"]) if isinstance(found, Field) and not found.type else found
    is_cast = node["type"] == "OPERATOR_CAST"
    if not is_cast and _function(node) != "struct_extract":
        return None
    operand, *arguments = _operands(node)
    if not isinstance(field := resolve(operand, bindings), Field):
        return None
    if is_cast:
        is_try = node.get("function_data", node).get("try_cast", True)
        return None if is_try else _cast(field, operand["return_type"], node["return_type"])
    name = _constant(arguments[0])
    if field.column.type != "struct" or name is None or name["type"]["id"] != "VARCHAR":
        return None
    child = field.column.children[find_column(field.column.children, name["value"])]
    return Field((*field.path, child.name), child, field.is_gregorian, node["return_type"]["id"])


def _cast(field: Field, source: Json, target: Json) -> Field | None:
    before, after = source["id"], target["id"]
    if before in _INSTANTS and after in _INSTANTS:
        if not field.is_gregorian and any(name.endswith("TIME ZONE") for name in (before, after)):
            return None
        # A time zone moves a value by less than a day, and so does cutting it to a date.
        return replace(field, slack_days=field.slack_days + 2)
    is_exact = before in (*_INTEGERS, "DECIMAL") and after in (*_INTEGERS, "DECIMAL")
    if (is_exact and _scale(target) >= _scale(source)) or (before, after) == ("FLOAT", "DOUBLE"):
        return field
    # Tarn keeps every integer and decimal that may round to a double.
    return field if before in (*_INTEGERS, "DECIMAL") and after == "DOUBLE" else None


def _scale(logical_type: Json) -> int:
    return int(logical_type["type_info"]["scale"]) if logical_type["id"] == "DECIMAL" else 0


def _operands(node: Json) -> list[Json]:
    """DuckDB 2.0 lists them all as children, where 1.5 names some."""
    return node.get("children") or [node[k] for k in ("left", "right", "input", "lower", "upper", "child") if k in node]


def _function(node: Json) -> str | None:
    """The name of a built-in function."""
    if node["type"] != "BOUND_FUNCTION":
        return None
    return str(node["qname"]["path"][-1] if "qname" in node else node["name"])


def _constant(node: Json) -> Json | None:
    return node["value"] if node["type"] == "VALUE_CONSTANT" and not node["value"]["is_null"] else None


def _between(ends: Json, field: Field | InList | None, limits: list[Json], wanted: bool) -> str | None:
    operators = [">=" if ends["lower_inclusive"] else ">", "<=" if ends["upper_inclusive"] else "<"]
    return (conjunction if wanted else disjunction)(
        _compare(field, operator if wanted else _OPPOSITES[operator], _constant(limit))
        for operator, limit in zip(operators, limits, strict=True)
    )


def _among(field: Field | InList | None, values: Sequence[Json | None], wanted: bool) -> str | None:
    if not isinstance(field, Field) or None in values:
        return None
    known = [value for value in values if value is not None and not value["is_null"]]
    if field.slack_days or not known:
        return disjunction(_compare(field, "=", value) for value in known) if wanted else None
    literals = list(map(_literal, known))
    if None in literals:
        return None
    return f"{quote_path(field.path)} {'IN' if wanted else 'NOT IN'} ({', '.join(map(str, literals))})"


def _compare(field: Field | InList | None, operator: str, value: Json | None) -> str | None:
    if not isinstance(field, Field) or value is None:
        return None
    if field.slack_days:
        lower = _loose_bound(field, ">=", value, -field.slack_days) if operator in ("=", ">", ">=") else None
        upper = _loose_bound(field, "<=", value, field.slack_days) if operator in ("=", "<", "<=") else None
        return conjunction([lower, upper])
    literal = _literal(value)
    return None if literal is None else f"{quote_path(field.path)} {operator} {literal}"


def _loose_bound(field: Field, operator: str, value: Json, days: int) -> str | None:
    given, stored = _INSTANTS[value["type"]["id"]], _INSTANTS[field.type]
    nanos = value["value"] * temporal.unit_nanos(given) + days * temporal.DAY_NANOS
    # Only in the years that every type can hold.
    if abs(nanos) >= 2**63 - temporal.DAY_NANOS:
        return None
    ticks = nanos // temporal.unit_nanos(stored)
    return f"{quote_path(field.path)} {operator} {quote_text(temporal.format_ticks(stored, ticks))}"


def _literal(value: Json | None) -> str | None:
    """A constant has the type of its column, unless _cast let a wider number through."""
    if value is None:
        return None
    kind, content = value["type"]["id"], value["value"]
    if isinstance(content, dict) and content.keys() == {"upper", "lower"}:
        content = (content["upper"] << 64) + content["lower"]
    if kind in _INTEGERS or kind == "BOOLEAN":
        return str(content)
    if kind == "DECIMAL":
        return format(Decimal(f"{content}e-{_scale(value['type'])}"), "f")
    if kind in ("FLOAT", "DOUBLE"):
        return f"'{content!r}'::{kind}" if math.isfinite(content) else None
    if kind == "UUID":
        return f"'{UUID(int=content + 2**127)}'"
    if arrow_type := _INSTANTS.get(kind) or _TIMES.get(kind):
        is_infinite = kind in _INSTANTS and abs(content) >= temporal.infinity(arrow_type)
        return None if is_infinite else quote_text(temporal.format_ticks(arrow_type, content))
    return quote_text(content) if kind in ("VARCHAR", "BLOB") and "\0" not in content else None
