"""The constants of a filter."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from numbers import Integral, Real
from uuid import UUID

from tarn._json import Json
from tarn.errors import InvalidFilterError

Value = bool | int | float | Decimal | str | bytes | date | time | timedelta | UUID

_LARGEST_JSON_INTEGER = 2**53


class Form(Enum):
    NULL = auto()
    NUMBER = auto()  # exact: it compares with integers and decimals as written
    WIRE = auto()  # text in the API's form, in which blobs are hexadecimal
    SQL = auto()  # a SQL string, in which blobs have \xFF escapes


@dataclass(frozen=True)
class Literal:
    """Without a `type`, which is a DuckLake name, it takes that of the column it meets."""

    form: Form
    text: str = ""
    type: str | None = None

    @staticmethod
    def from_python(value: object) -> "Literal":
        if value is None:
            raise InvalidFilterError("a comparison with None matches no row", "use is_null() or is_not_null()")
        if isinstance(value, bool):
            return Literal(Form.WIRE, str(value).lower(), "boolean")
        if isinstance(value, Integral):
            return Literal(Form.NUMBER, str(int(value)))
        if isinstance(value, Decimal) and value.is_finite():
            return Literal(Form.NUMBER, f"{value:f}")
        if isinstance(value, Real | Decimal):
            return Literal(Form.NUMBER if math.isfinite(value) else Form.WIRE, repr(float(value)))
        if isinstance(value, bytes):
            return Literal(Form.WIRE, value.hex().upper(), "blob")
        if isinstance(value, datetime):
            return Literal(Form.WIRE, timestamp_text(value))
        if isinstance(value, timedelta):
            return Literal(Form.WIRE, f"{value.days} days {value.seconds}.{value.microseconds:06} seconds")
        if isinstance(value, str | date | time | UUID):
            return Literal(Form.WIRE, str.__str__(value) if isinstance(value, str) else str(value))
        raise InvalidFilterError(f"a filter cannot compare a column with a value of type {type(value).__name__}")

    @staticmethod
    def from_parsed(constant: Json) -> "Literal":
        """Takes a constant of a filter that Tarn has parsed."""
        if "number" in constant:
            return Literal(Form.NUMBER, constant["number"], constant.get("type"))
        if "string" in constant:
            return Literal(Form.SQL, constant["string"], constant.get("type"))
        return Literal(Form.NULL, "", constant.get("type"))

    def to_json(self) -> bool | int | float | str:
        if self.type == "boolean":
            return self.text == "true"
        if self.form is Form.NUMBER and abs(number := Decimal(self.text)) < _LARGEST_JSON_INTEGER:
            if number == int(number):
                return int(number)
            if Decimal(repr(float(number))) == number:
                return float(number)
        return self.text


def timestamp_text(value: datetime) -> str:
    """In UTC, which a value without a time zone is taken to be in."""
    return (value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value).isoformat(" ")
