"""Turns a Polars predicate into a filter that keeps every row which the predicate keeps, and maybe others.

It works on Polars' JSON form of the predicate, after Polars has cast the operands. That form is not stable, so anything
unexpected in it counts as a condition that any row may meet, and any row may fail.
"""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tarn._filters.literals import Form, Literal
from tarn._inputs.casts import cast_array
from tarn._values.columns import Column, Columns, find_column, type_family
from tarn._values.to_wire import array_to_wire
from tarn.errors import TarnError
from tarn.expressions import Condition, Constant, Expression, Junction

_ANY_ROW = Constant(True)
_COMPARISONS = {"Eq": "eq", "NotEq": "not-eq", "Lt": "lt", "LtEq": "lt-eq", "Gt": "gt", "GtEq": "gt-eq"}
_MIRRORED = {"Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}
_JUNCTIONS = {"And": "and", "LogicalAnd": "and", "Or": "or", "LogicalOr": "or"}
_BETWEEN = {"Both": ("GtEq", "LtEq"), "Left": ("GtEq", "Lt"), "Right": ("Gt", "LtEq"), "None": ("Gt", "Lt")}
# Polars compares these as text, and Tarn does not.
_TEXT_IN_POLARS = ("timetz", "json", "geometry")
# A longer list prunes by its range alone, so that the request stays within the server's limits.
_MAX_LISTED_VALUES = 10_000


class _NotUnderstood(Exception):
    pass


@dataclass(frozen=True)
class _Term:
    """A column or struct field. `may_overflow` says that a cast makes some of its values NULL."""

    path: tuple[str, ...]
    column: Column
    may_overflow: bool = False

    def test(self, operator: str, *literals: Literal) -> Expression:
        return Condition(operator, self.path, literals)

    def is_null(self) -> Expression:
        if self.may_overflow:
            raise _NotUnderstood
        return self.test("is-null")


def translate(predicate: pl.Expr, columns: Columns) -> Expression:
    try:
        return _Translator(columns).where(json.loads(predicate.meta.serialize(format="json")), True)
    except (RecursionError, pl.exceptions.PolarsError):
        return _ANY_ROW


@dataclass(frozen=True)
class _Translator:
    columns: Columns

    def where(self, node: Any, truth: bool) -> Expression:
        """Matches at least the rows on which the node is `truth`. On the others it is the opposite, or null."""
        try:
            return self._where(node, truth)
        except (_NotUnderstood, TarnError, pa.ArrowException, pl.exceptions.PolarsError):
            return _ANY_ROW

    def _where(self, node: Any, truth: bool) -> Expression:
        match node:
            case {"BinaryExpr": {"op": str(op)}} if op in _JUNCTIONS:
                return self._junction(_JUNCTIONS[op], _operands(node, _JUNCTIONS[op]), truth)
            case {"BinaryExpr": {"left": {"Literal": _} as left, "op": str(op), "right": right}}:
                return self._compare(right, _MIRRORED.get(op, op), left, truth)
            case {"BinaryExpr": {"left": left, "op": str(op), "right": right}}:
                return self._compare(left, op, right, truth)
            case {"Ternary": {"predicate": test, "truthy": then, "falsy": otherwise}}:
                return (self.where(test, True) & self.where(then, truth)) | self.where(otherwise, truth)
            case {"Literal": {"Scalar": {"Boolean": bool(value)}}}:
                return Constant(value == truth)
            case {"Literal": {"Scalar": {"Null": _}}}:
                return Constant(False)
            case {"Function": {"function": {"Boolean": _} | {"StringExpr": _} as function, "input": list(inputs)}}:
                return self._call(function, inputs, truth)
        term = self._term(node)
        if term.column.type != "boolean":
            raise _NotUnderstood
        return term.test("eq", Literal.from_python(truth))

    def _junction(self, operator: str, nodes: Iterable[Any], truth: bool) -> Expression:
        return Junction.of("and" if (operator == "and") == truth else "or", [self.where(node, truth) for node in nodes])

    def _call(self, function: Any, inputs: list[Any], truth: bool) -> Expression:
        match function, inputs:
            case {"Boolean": "Not"}, [child]:
                return self.where(child, not truth)
            case {"Boolean": "AllHorizontal" | "AnyHorizontal" as name}, [_, *_]:
                return self._junction("and" if name == "AllHorizontal" else "or", inputs, truth)
            case {"Boolean": "IsNull" | "IsNotNull" as name}, [child]:
                return _holds(self._term(child).is_null(), (name == "IsNull") == truth)
            case {"Boolean": "IsNan" | "IsNotNan" as name}, [child]:
                if pa.types.is_floating((term := self._term(child)).column.arrow_type):
                    return _holds(term.test("eq", Literal(Form.WIRE, "nan")), (name == "IsNan") == truth)
            case {"Boolean": {"IsBetween": {"closed": str(closed)}}}, [child, low, high] if closed in _BETWEEN:
                tests = zip(_BETWEEN[closed], (low, high), strict=True)
                nodes = [{"BinaryExpr": {"left": child, "op": op, "right": end}} for op, end in tests]
                return self._junction("and", nodes, truth)
            case {"Boolean": {"IsIn": {"nulls_equal": bool(nulls_equal)}}}, [child, members]:
                term = self._term(child)
                found = _membership(term, _constant(members), truth)
                return found | term.is_null() if nulls_equal else found
            case {"StringExpr": "StartsWith"}, [child, prefix]:
                if (term := self._term(child)).column.type == "varchar":
                    return _holds(term.test("starts-with", *_literals(term.column, _constant(prefix))), truth)
        raise _NotUnderstood

    def _compare(self, left: Any, op: str, right: Any, truth: bool) -> Expression:
        if op in ("EqValidity", "NotEqValidity"):
            if truth == (op == "EqValidity"):
                return self._compare(left, "Eq", right, True)
            return self._compare(left, "Eq", right, False) | self._term(left).is_null()
        if op not in _COMPARISONS:
            raise _NotUnderstood
        term, value = self._term(left), _constant(right)
        if term.column.type == "date" and isinstance(value.dtype, pl.Datetime) and value.dtype.time_zone is None:
            day = value.cast(pl.Date)
            if not day.cast(value.dtype).equals(value):  # the time lies within this day
                op, value = {"Lt": "LtEq", "GtEq": "Gt"}.get(op, op), value if op in ("Eq", "NotEq") else day
        return _holds(term.test(_COMPARISONS[op], *_literals(term.column, value)), truth)

    def _term(self, node: Any) -> _Term:
        match node:
            case {"Column": str(name)}:
                return _Term((name,), self.columns[find_column(self.columns, name)])
            case {"Function": {"function": {"StructExpr": {"FieldByName": str(name)}}, "input": [child]}}:
                if (term := self._term(child)).column.type == "struct":
                    return _Term((*term.path, name), term.column.children[find_column(term.column.children, name)])
            case {"Function": {"function": {"TemporalExpr": {"ConvertTimeZone": _}}, "input": [child]}}:
                if (term := self._term(child)).column.type == "timestamptz":
                    return term
            case {"Cast": {"expr": {"Column": _} | {"Function": _} as child, "dtype": {"Literal": target}} as cast}:
                term = self._term(child)
                if _is_widening(term.column, target):
                    return term
                match term.column.type, target:
                    case "date", {"Datetime": [_, None]} if cast.get("options") in ("Strict", "NonStrict"):
                        return _Term(term.path, term.column, may_overflow=True)
        raise _NotUnderstood


def _operands(node: Any, junction: str) -> Iterator[Any]:
    """Those of a whole chain of ANDs or of ORs."""
    waiting = [node]
    while waiting:
        match waiting.pop():
            case {"BinaryExpr": {"left": left, "op": str(op), "right": right}} if _JUNCTIONS.get(op) == junction:
                waiting += [right, left]
            case operand:
                yield operand


def _holds(condition: Expression, truth: bool) -> Expression:
    return condition if truth else ~condition


def _is_widening(column: Column, target: Any) -> bool:
    kind = column.arrow_type
    if pa.types.is_integer(kind):
        return target in [f"Int{bits}" for bits in (16, 32, 64, 128) if bits > kind.bit_width]
    return bool(column.type == "float32" and target == "Float64")


def _membership(term: _Term, members: pl.Series, truth: bool) -> Expression:
    """Unlike SQL's, Polars' test is false for a value that is not listed even if the list holds a null."""
    if not isinstance(members.dtype, pl.List):
        raise _NotUnderstood
    values = members[0].drop_nulls().unique().sort()
    if len(values) <= _MAX_LISTED_VALUES:
        return _holds(term.test("in", *_literals(term.column, values)) if len(values) else Constant(False), truth)
    low, high = _literals(term.column, values.gather([0, -1]))
    return term.test("gt-eq", low) & term.test("lt-eq", high) if truth else _ANY_ROW


def _constant(node: Any) -> pl.Series:
    """One value that is not null. JSON has no NaN or infinity, so Polars refuses to read those back."""
    if not isinstance(node, dict) or "Literal" not in node:
        raise _NotUnderstood
    series = pl.select(pl.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")).to_series()
    if len(series) != 1 or series.null_count():
        raise _NotUnderstood
    return series


def _literals(column: Column, values: pl.Series) -> list[Literal]:
    """Raises unless the column's type holds each value exactly."""
    if column.children or column.type in _TEXT_IN_POLARS or values.dtype.is_nested():
        raise _NotUnderstood
    if values.dtype in (pl.Int128, pl.UInt128):
        given = values.cast(pl.String).to_arrow().cast(pa.decimal256(39, 0))
    else:
        given = values.to_arrow()
    source, target = given.type, column.arrow_type
    if type_family(source) != type_family(target) or pa.types.is_floating(source) != pa.types.is_floating(target):
        raise _NotUnderstood
    if pa.types.is_timestamp(source) and (source.tz is None) != (getattr(target, "tz", None) is None):
        raise _NotUnderstood
    if pa.types.is_timestamp(source) and source.unit != getattr(target, "unit", source.unit):
        # Polars holds seconds as milliseconds. Between other units it may round the column.
        if (source.unit, target.unit) != ("ms", "s"):
            raise _NotUnderstood
    array = cast_array(given, column)
    if pa.types.is_floating(target) and not pc.all(pc.equal(array, given)).as_py():
        raise _NotUnderstood
    return [
        Literal.from_python(value) if column.type == "boolean" else Literal(Form.WIRE, value)
        for value in array_to_wire(array, column)
    ]
