"""Compares a column with constants as DuckDB does. A constant that DuckDB would have to round is refused."""

import math
import operator
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._filters.bounds import Bounds, Outcomes, combine
from tarn._filters.literals import Form, Literal
from tarn._values import temporal
from tarn._values.columns import Column, scalar_type, without_extension
from tarn._values.from_wire import parse_boolean, parse_scalar
from tarn.errors import InvalidFilterError

_ArrayTest = Callable[[pa.Array], pa.Array]

_COMPARISONS = {
    "eq": (operator.eq, "equal"),
    "not-eq": (operator.ne, "not_equal"),
    "lt": (operator.lt, "less"),
    "lt-eq": (operator.le, "less_equal"),
    "gt": (operator.gt, "greater"),
    "gt-eq": (operator.ge, "greater_equal"),
}
_LARGEST_EXPONENT = 400


@dataclass(frozen=True)
class Test:
    """`evaluate` gives the result for each value. `outcomes` includes the result of any value within the bounds."""

    evaluate: _ArrayTest
    outcomes: Callable[[Bounds], Outcomes]


_ALWAYS_NULL = Test(lambda array: pa.nulls(len(array), pa.bool_()), lambda _: {None})


def bind_test(column: Column, test: str, literals: Sequence[Literal]) -> Test:
    """`test` is a comparison, `is-null`, `in`, `between` or `starts-with`."""
    if test == "is-null":
        return Test(lambda array: array.is_null(), _null_outcomes)
    if all(literal.form is Form.NULL for literal in literals):
        return _ALWAYS_NULL
    if test == "starts-with":
        return _bind_prefix(column, literals[0])
    # DuckDB compares the column and all the constants of one test in a single type.
    comparer = _choose_comparer(column, literals)
    if test == "in":
        return _bind_membership(comparer, literals)
    if test == "between":
        above, below = (
            _bind_comparison(comparer, "gt-eq", literals[0]),
            _bind_comparison(comparer, "lt-eq", literals[1]),
        )
        return Test(
            lambda array: pc.and_kleene(above.evaluate(array), below.evaluate(array)),
            lambda bounds: combine("and", above.outcomes(bounds), below.outcomes(bounds)),
        )
    return _bind_comparison(comparer, test, literals[0])


def _null_outcomes(bounds: Bounds) -> Outcomes:
    return {is_null for is_null, may in ((True, bounds.may_hold_null), (False, bounds.may_hold_values)) if may}


def _value_test(comparer: "_Comparer", evaluate: _ArrayTest, within: Callable[[Any, Any], Outcomes]) -> Test:
    """A test that is NULL for NULL. `within` gives its outcomes for the values from one sort key to another."""

    def outcomes(bounds: Bounds) -> Outcomes:
        found: Outcomes = {None} if bounds.may_hold_null else set()
        if not bounds.may_hold_values:
            return found
        if bounds.ends is None or isinstance(comparer, _KeyedComparer):
            return {True, False, None}
        return found.union(*(within(low, high) for low, high in comparer.key_ranges(bounds.ends, bounds.may_hold_nan)))

    return Test(evaluate, outcomes)


def _bind_prefix(column: Column, literal: Literal) -> Test:
    if column.type not in ("varchar", "json"):
        raise InvalidFilterError(f"column {column.name!r} is {column.type}, and only text has a prefix")
    comparer = _Comparer(column)
    prefix = _read_literal(comparer, literal)
    key = comparer.sort_key(prefix)
    return _value_test(
        comparer,
        lambda array: pc.starts_with(array, prefix),
        lambda low, high: _range_outcomes(operator.eq, low[: len(key)], high[: len(key)], key),
    )


def _bind_comparison(comparer: "_Comparer", comparison: str, literal: Literal) -> Test:
    if literal.form is Form.NULL:
        return _ALWAYS_NULL
    value = _read_literal(comparer, literal)
    return _value_test(
        comparer,
        lambda array: comparer.compare(array, comparison, value),
        lambda low, high: _range_outcomes(_COMPARISONS[comparison][0], low, high, comparer.sort_key(value)),
    )


def _range_outcomes(holds: Callable[[Any, Any], bool], low: Any, high: Any, key: Any) -> Outcomes:
    """A comparison with `key` can change its result only at `key`."""
    return {holds(candidate, key) for candidate in (low, high, key) if low <= candidate <= high}


def _bind_membership(comparer: "_Comparer", literals: Sequence[Literal]) -> Test:
    values = [_read_literal(comparer, literal) for literal in literals if literal.form is not Form.NULL]
    contains, keys = comparer.membership(values), sorted(map(comparer.sort_key, values))
    absent = None if len(values) < len(literals) else False
    unknown, otherwise = pa.scalar(None, pa.bool_()), pa.scalar(absent, pa.bool_())

    def within(low: Any, high: Any) -> Outcomes:
        index = bisect_left(keys, low)
        if index == len(keys) or keys[index] > high:
            return {absent}
        return {True} if low == high else {True, absent}

    return _value_test(
        comparer, lambda array: pc.if_else(array.is_valid(), pc.or_kleene(contains(array), otherwise), unknown), within
    )


@dataclass(frozen=True)
class _Comparer:
    """Text, bytes and booleans, which Arrow orders as DuckDB does. Other types override what differs."""

    column: Column

    def read(self, literal: Literal) -> Any:
        column = self.column
        if column.type == "boolean" and literal.type in (None, "boolean"):
            return parse_boolean(literal.text)
        if literal.form is Form.NUMBER or literal.type not in (None, "varchar", column.type):
            raise TypeError
        if column.type == "blob" and literal.form is Form.SQL:
            return re.sub(rb"\\x([0-9A-Fa-f]{2})", lambda match: bytes([int(match[1], 16)]), literal.text.encode())
        return parse_scalar(column, literal.text)

    def compare(self, array: pa.Array, comparison: str, value: Any) -> pa.Array:
        array = without_extension(array)
        return pc.call_function(_COMPARISONS[comparison][1], [array, pa.scalar(value, array.type)])

    def membership(self, values: list[Any]) -> _ArrayTest:
        """What the test says of a NULL does not matter."""
        members = without_extension(pa.array(values, self.column.arrow_type))
        return lambda array: pc.is_in(without_extension(array), members)

    def sort_key(self, value: Any) -> Any:
        """Takes what `read` returns. Python orders the keys as `compare` orders the values."""
        return value.encode() if isinstance(value, str) else value

    def key_ranges(self, ends: pa.Array, may_hold_nan: bool) -> list[tuple[Any, Any]]:
        """Ranges of sort keys, with both ends included, that cover the values."""
        low, high = map(self.sort_key, ends.to_pylist())
        return [(low, high)]


class _KeyedComparer(_Comparer):
    """Intervals and times with a zone, whose order Arrow does not know."""

    def compare(self, array: pa.Array, comparison: str, value: Any) -> pa.Array:
        holds, key = _COMPARISONS[comparison][0], self._key(value)
        items = array.to_pylist()
        return pa.array([None if item is None else holds(self._key(item), key) for item in items], pa.bool_())

    def membership(self, values: list[Any]) -> _ArrayTest:
        return lambda array: reduce(pc.or_, (self.compare(array, "eq", value) for value in values))

    def _key(self, value: Any) -> tuple[int, ...]:
        if self.column.type == "timetz":
            nanos, offset = temporal.parse_time(value)
            return nanos - offset * 10**9, -offset
        months, days, nanos = value
        carried_days = math.trunc(Fraction(nanos, temporal.DAY_NANOS))
        carried_months = math.trunc(Fraction(days + carried_days, 30))
        days += carried_days - 30 * carried_months
        return months + carried_months, days, nanos - carried_days * temporal.DAY_NANOS


@dataclass(frozen=True)
class _FloatComparer(_Comparer):
    """Numbers compared as `common` floats: NaN equals itself and is above all others, and -0.0 equals 0.0."""

    common: pa.DataType

    def read(self, literal: Literal) -> float:
        own = _own_type(literal)
        if own is not None and not _is_number(own):
            raise TypeError
        if own is not None and not pa.types.is_floating(own):
            _exact_number(literal, own)
        width = pa.float32() if pa.float32() in (own, self.common) else pa.float64()
        return float(pa.scalar(float(literal.text), width).as_py())

    def compare(self, array: pa.Array, comparison: str, value: Any) -> pa.Array:
        array, function = self._convert(array), _COMPARISONS[comparison][1]
        is_nan = pc.is_nan(array)
        if math.isnan(value):
            return pc.call_function(function, [is_nan, pa.scalar(True)])
        numbers = pc.call_function(function, [array, pa.scalar(value, self.common)])
        return pc.or_(numbers, is_nan) if comparison in ("gt", "gt-eq") else numbers

    def membership(self, values: list[Any]) -> _ArrayTest:
        zeros = [0.0, -0.0] if 0.0 in values else []
        members = pa.array([value for value in values if not math.isnan(value)] + zeros, self.common)
        has_nan = any(math.isnan(value) for value in values)

        def contains(array: pa.Array) -> pa.Array:
            array = self._convert(array)
            return pc.if_else(pc.is_nan(array), has_nan, pc.is_in(array, members))

        return contains

    def sort_key(self, value: Any) -> tuple[bool, float]:
        return (True, 0.0) if math.isnan(value) else (False, value)

    def key_ranges(self, ends: pa.Array, may_hold_nan: bool) -> list[tuple[Any, Any]]:
        low, high, nan = map(self.sort_key, [*self._convert(ends).to_pylist(), math.nan])
        return [(low, high), (nan, nan)] if may_hold_nan else [(low, high)]

    def _convert(self, array: pa.Array) -> pa.Array:
        # Arrow's direct cast of a decimal does not always give the nearest float.
        return (array.cast(pa.string()) if pa.types.is_decimal(array.type) else array).cast(self.common, safe=False)


class _ExactComparer(_Comparer):
    """Integers, decimals, dates and times. A constant is a count of the column's units, maybe not a whole one."""

    def read(self, literal: Literal) -> Fraction:
        arrow_type, own = self.column.arrow_type, _own_type(literal)
        if _is_number(arrow_type):
            if own is not None and not _is_number(own):
                raise TypeError
            if own is None and literal.form is not Form.NUMBER:
                own = arrow_type
            return _exact_number(literal, own) * _units_in_one(arrow_type)
        own = arrow_type if own is None else own
        is_comparable = pa.types.is_time(own) if pa.types.is_time(arrow_type) else _is_instant(own)
        if literal.form is Form.NUMBER or not is_comparable:
            raise TypeError
        limit = temporal.infinity(arrow_type)
        if _is_instant(own) and (sign := temporal.infinity_sign(literal.text)):
            return Fraction(sign * limit)
        ticks = parse_scalar(Column(0, "", "", own), literal.text)
        units = Fraction(ticks * temporal.unit_nanos(own), temporal.unit_nanos(arrow_type))
        largest_finite = limit - Fraction(1, 2)
        return max(-largest_finite, min(units, largest_finite))

    def compare(self, array: pa.Array, comparison: str, value: Any) -> pa.Array:
        holds = _COMPARISONS[comparison][0]
        low, high = _unit_range(array.type)
        if not low <= value <= high or (value.denominator != 1 and comparison in ("eq", "not-eq")):
            return pc.if_else(array.is_valid(), holds(low, value), pa.scalar(None, pa.bool_()))
        whole = math.ceil(value) if comparison in ("lt", "gt-eq") else math.floor(value)
        return super().compare(array, comparison, self._to_python(whole))

    def membership(self, values: list[Any]) -> _ArrayTest:
        low, high = _unit_range(self.column.arrow_type)
        possible = [int(value) for value in values if value.denominator == 1 and low <= value <= high]
        return super().membership([self._to_python(units) for units in possible])

    def key_ranges(self, ends: pa.Array, may_hold_nan: bool) -> list[tuple[Any, Any]]:
        kind = self.column.arrow_type
        ends = ends.view(temporal.storage_type(kind)) if pa.types.is_temporal(kind) else ends
        low, high = (Fraction(end) * _units_in_one(kind) for end in ends.to_pylist())
        return [(low, high)]

    def _to_python(self, units: int) -> int | Decimal:
        arrow_type = self.column.arrow_type
        return Decimal(f"{units}e-{arrow_type.scale}") if pa.types.is_decimal(arrow_type) else units


def _choose_comparer(column: Column, literals: Sequence[Literal]) -> _Comparer:
    arrow_type = column.arrow_type
    if column.children or column.type in ("geometry", "null"):
        raise InvalidFilterError(f"column {column.name!r} is {column.type}, which can only be tested for NULL")
    if column.type in ("interval", "timetz"):
        return _KeyedComparer(column)
    if _is_number(arrow_type):
        types = {column.type, *(literal.type for literal in literals)}
        if types & {"float32", "float64"}:
            return _FloatComparer(column, pa.float64() if "float64" in types else pa.float32())
        return _ExactComparer(column)
    return _ExactComparer(column) if pa.types.is_temporal(arrow_type) else _Comparer(column)


def _read_literal(comparer: _Comparer, literal: Literal) -> Any:
    column = comparer.column
    problem = f"cannot compare column {column.name!r}, which is {column.type}, with {literal.text!r}"
    try:
        return comparer.read(literal)
    except TypeError:
        kind = literal.type or ("a number" if literal.form is Form.NUMBER else "text")
        raise InvalidFilterError(f"{problem}, which is {kind}") from None
    except (ValueError, ArithmeticError) as error:
        raise InvalidFilterError(f"{problem}: {error}") from None


def _own_type(literal: Literal) -> pa.DataType | None:
    return None if literal.type is None else scalar_type(literal.type, wide_integers=True)


def _exact_number(literal: Literal, required: pa.DataType | None) -> Fraction:
    try:
        decimal = Decimal(literal.text)
    except ArithmeticError:
        raise ValueError("it is not a number") from None
    if not decimal.is_finite() or abs(decimal.adjusted()) > _LARGEST_EXPONENT:
        raise ValueError("it is out of range")
    if required is not None and (Fraction(decimal) * _units_in_one(required)).denominator != 1:
        raise ValueError("it is more precise than the type")
    return Fraction(decimal)


def _units_in_one(arrow_type: pa.DataType) -> int:
    return int(10**arrow_type.scale) if pa.types.is_decimal(arrow_type) else 1


def _unit_range(arrow_type: pa.DataType) -> tuple[int, int]:
    if pa.types.is_decimal(arrow_type):
        return 1 - 10**arrow_type.precision, 10**arrow_type.precision - 1
    size = 1 << arrow_type.bit_width
    return (0, size - 1) if pa.types.is_unsigned_integer(arrow_type) else (-size // 2, size // 2 - 1)


def _is_number(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type))


def _is_instant(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_date(arrow_type) or pa.types.is_timestamp(arrow_type))
