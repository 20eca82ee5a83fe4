"""Dates, times and intervals in DuckDB's text forms, whose range and precision exceed those of `datetime`."""

import re
from datetime import date, timedelta
from fractions import Fraction

import pyarrow as pa
import pyarrow.compute as pc

DAY_NANOS = 86_400 * 10**9
_UNIT_NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DAYS_IN_400_YEARS = 146_097
_INFINITIES = {"infinity": 1, "+infinity": 1, "inf": 1, "-infinity": -1, "-inf": -1}

_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:\.(?P<fraction>\d{0,9}))?)?"
_ZONE = r" *(?:z|utc|(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d)(?::(?P<zone_second>\d\d))?)?)?"
_TIME = re.compile(_CLOCK + _ZONE, re.IGNORECASE)
_TIMESTAMP = re.compile(
    rf"(?P<year>-?\d{{3,}})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?P<bc> \(BC\))?(?:(?:T| +){_CLOCK}{_ZONE})?",
    re.IGNORECASE,
)
_INTERVAL_PART = re.compile(r" *(?:(-?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?|([+-]?\d+(?:\.\d+)?) *([a-z]+?)s?\b) *")
_INTERVAL_UNITS = {  # the member of (months, days, nanoseconds) that a unit adds to, and how much
    "year": (0, 12),
    "month": (0, 1),
    "mon": (0, 1),
    "week": (1, 7),
    "day": (1, 1),
    "hour": (2, 3600 * 10**9),
    "minute": (2, 60 * 10**9),
    "second": (2, 10**9),
    "millisecond": (2, 10**6),
    "microsecond": (2, 10**3),
}


def unit_nanos(arrow_type: pa.DataType) -> int:
    return DAY_NANOS if pa.types.is_date32(arrow_type) else _UNIT_NANOS[arrow_type.unit]


def storage_type(arrow_type: pa.DataType) -> pa.DataType:
    return pa.int32() if arrow_type.bit_width == 32 else pa.int64()


def infinity(arrow_type: pa.DataType) -> int:
    """DuckDB stores infinity as the largest integer, and -infinity as its negation."""
    return (1 << (int(arrow_type.bit_width) - 1)) - 1


def infinity_sign(text: str) -> int:
    """1 for infinity, -1 for -infinity, 0 for any other text."""
    return _INFINITIES.get(text.strip().lower(), 0)


def parse_timestamp(text: str) -> tuple[int, int]:
    """Returns the wall clock in nanoseconds from 1970, and its UTC offset in seconds."""
    match = _TIMESTAMP.fullmatch(text.strip())
    if match is None:
        raise ValueError("write it as YYYY-MM-DD or YYYY-MM-DD HH:MM:SS")
    year = 1 - int(match["year"]) if match["bc"] else int(match["year"])
    cycles, year_in_cycle = divmod(year - 2000, 400)
    days = (date(2000 + year_in_cycle, int(match["month"]), int(match["day"])) - date(1970, 1, 1)).days
    clock, offset = _read_clock(match) if match["hour"] else (0, 0)
    return (days + cycles * _DAYS_IN_400_YEARS) * DAY_NANOS + clock, offset


def parse_time(text: str) -> tuple[int, int]:
    """Returns nanoseconds from midnight, and the UTC offset in seconds."""
    match = _TIME.fullmatch(text.strip())
    if match is None:
        raise ValueError("write it as HH:MM:SS")
    return _read_clock(match)


def _read_clock(match: re.Match[str]) -> tuple[int, int]:
    hour, minute, second, zone_hour, zone_minute, zone_second = (
        int(match[name] or 0) for name in ("hour", "minute", "second", "zone_hour", "zone_minute", "zone_second")
    )
    nanos = (hour * 3600 + minute * 60 + second) * 10**9 + int((match["fraction"] or "").ljust(9, "0"))
    if max(minute, second) >= 60 or nanos > DAY_NANOS:
        raise ValueError("there is no such time of day")
    offset = zone_hour * 3600 + zone_minute * 60 + zone_second
    return nanos, -offset if match["sign"] == "-" else offset


def format_timetz(nanos: int, offset: int) -> str:
    zone = _format_seconds(abs(offset)).removesuffix(":00").removesuffix(":00")
    return f"{_format_clock(nanos)}{'-' if offset < 0 else '+'}{zone}"


def civil_date(days: int) -> tuple[int, int, int]:
    """The year, month and day that lie `days` after 1970 began. Year 0 is 1 BC."""
    cycles, days_in_cycle = divmod(days, _DAYS_IN_400_YEARS)
    day = date(1970, 1, 1) + timedelta(days_in_cycle)
    return day.year + 400 * cycles, day.month, day.day


def format_ticks(arrow_type: pa.DataType, ticks: int) -> str:
    """The text of a date, time or timestamp that is stored as `ticks`."""
    nanos = ticks * unit_nanos(arrow_type)
    if pa.types.is_time(arrow_type):
        return _format_clock(nanos)
    if abs(ticks) == infinity(arrow_type):
        return "infinity" if ticks > 0 else "-infinity"
    days, clock = divmod(nanos, DAY_NANOS)
    year, month, day = civil_date(days)
    text = f"{year:04}-{month:02}-{day:02}" if year > 0 else f"{1 - year:04}-{month:02}-{day:02} (BC)"
    return text if pa.types.is_date(arrow_type) else f"{text} {_format_clock(clock)}{'+00' if arrow_type.tz else ''}"


def _format_clock(nanos: int) -> str:
    seconds, fraction = divmod(nanos, 10**9)
    return _format_seconds(seconds) + f".{fraction:09}".rstrip("0").rstrip(".")


def _format_seconds(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def format_interval(months: int, days: int, nanos: int) -> str:
    """As DuckDB prints it."""
    years = int(months / 12)
    counts = {"year": years, "month": months - years * 12, "day": days}
    parts = [f"{count} {unit}{'' if abs(count) == 1 else 's'}" for unit, count in counts.items() if count]
    if nanos or not parts:
        parts.append(("-" if nanos < 0 else "") + _format_clock(abs(nanos)))
    return " ".join(parts)


def parse_interval(text: str) -> tuple[int, int, int]:
    """Returns months, days and nanoseconds."""
    totals = [0, 0, 0]
    text, position = text.lower(), 0
    while True:
        match = _INTERVAL_PART.match(text, position)
        if match is None or (match[6] and match[6] not in _INTERVAL_UNITS):
            raise ValueError("write it like '1 year 2 months 3 days 04:05:06.7'")
        sign, hours, minutes, seconds, count, unit = match.groups()
        if unit is None:
            count = (int(hours) * 3600 + int(minutes) * 60 + Fraction(seconds or 0)) * (-1 if sign else 1)
        member, size = _INTERVAL_UNITS[unit or "second"]
        amount = Fraction(count) * size
        if amount.denominator != 1:
            raise ValueError("write the fraction in a smaller unit")
        totals[member] += int(amount)
        position = match.end()
        if position == len(text):
            return totals[0], totals[1], totals[2]


def rescale(array: pa.Array, target: pa.DataType) -> pa.Array:
    """Changes the unit of dates and times as DuckDB does, keeping infinities infinite."""
    if pa.types.is_date64(array.type):
        array = array.view(pa.timestamp("ms"))
    ticks = array.view(storage_type(array.type)).cast(pa.int64())
    infinite = pc.equal(pc.abs(ticks), infinity(array.type))
    finite = pc.if_else(infinite, 0, ticks)
    source_unit, target_unit = unit_nanos(array.type), unit_nanos(target)
    if source_unit >= target_unit:
        finite = pc.multiply_checked(finite, source_unit // target_unit)
    else:
        factor = target_unit // source_unit
        if pa.types.is_date(target):
            finite = pc.round_to_multiple(finite, factor, "down")
        elif target.unit != "us":
            finite = pc.round_to_multiple(finite, factor, "half_towards_infinity")
        finite = pc.divide(finite, factor)
    infinities = pc.multiply(pc.sign(ticks).cast(pa.int64()), infinity(target))
    return pc.if_else(infinite, infinities, finite).cast(storage_type(target)).view(target)
