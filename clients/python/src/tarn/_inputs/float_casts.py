"""Casts to float columns. A float is rounded to the column's type; an integer or a decimal must be kept."""

import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

_INTEGER = re.compile(r"[+-]?\d+")


def cast_to_float(array: pa.Array, target: pa.DataType) -> pa.Array:
    if pa.types.is_floating(array.type):
        converted = array.cast(target)
        if pc.is_inf(converted).true_count > pc.is_inf(array.cast(pa.float64())).true_count:
            raise ValueError("a value is out of range")
        return converted
    if pa.types.is_integer(array.type):
        try:
            return array.cast(target)
        except pa.ArrowInvalid:
            pass  # Arrow refuses every large integer, though a float holds some of them
    is_text = pa.types.is_string(array.type)
    texts = pc.utf8_trim_whitespace(array.cast(pa.string()))
    converted = texts.cast(target)
    if pa.types.is_decimal(array.type) and _has_few_digits(array, target):
        return converted
    shortest = converted.cast(pa.string())
    for text, value, short in zip(texts.to_pylist(), converted.to_pylist(), shortest.to_pylist(), strict=True):
        if text is not None:
            _check(text, value, short, is_text)
    return converted


def _has_few_digits(decimals: pa.Array, target: pa.DataType) -> bool:
    """So few that every such number survives a round trip through the type."""
    bounds = pc.min_max(decimals).as_py().values()
    digits = max(bound.adjusted() for bound in bounds) + 1 + max(decimals.type.scale, 0)
    return bool(digits <= (6 if target == pa.float32() else 15) and decimals.type.scale < 38)


def _check(text: str, value: float, shortest: str, is_text: bool) -> None:
    """A decimal such as 0.1 counts as kept if the float is printed with the same digits."""
    given, stored = Decimal(text), Decimal(value)
    if not given.is_finite() or given == stored:
        return
    if not stored.is_finite():
        raise ValueError(f"{text} is out of range")
    if _INTEGER.fullmatch(text) or not (is_text or given == Decimal(shortest)):
        raise ValueError(f"{text} would become {stored if _INTEGER.fullmatch(text) else shortest}; cast it to a float")
