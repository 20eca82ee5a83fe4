"""Random columns of every type that format 1.0 inlines, and random values with what each reader should make of them."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple
from uuid import UUID

import pyarrow as pa

EPOCH = datetime(1970, 1, 1)


class Cell(NamedTuple):
    """One value as the API takes it, as DuckDB gives it after `Shape.cast`, and as `from_arrow` gives it."""

    wire: Any
    duck: Any
    arrow: Any


Maker = Callable[[Random], Cell]
NULL = Cell(None, None, None)


def as_text(text: str, arrow: object) -> Cell:
    return Cell(text, text, arrow)


def between(rng: Random, low: int, high: int) -> int:
    return rng.choice([low, high, rng.randint(low, high), rng.randint(max(low, -100), min(high, 100))])


def integers(low: int, high: int, shift: int = 0) -> Maker:
    def make(rng: Random) -> Cell:
        number = between(rng, low, high) << shift
        return as_text(str(number), number)

    return make


def decimals(precision: int, scale: int) -> Maker:
    def make(rng: Random) -> Cell:
        number = Decimal(f"{between(rng, 1 - 10**precision, 10**precision - 1)}e-{scale}")
        return as_text(f"{number:f}", number)

    return make


def floats(code: str) -> Maker:
    def make(rng: Random) -> Cell:
        (any_bits,) = struct.unpack(code, rng.randbytes(struct.calcsize(code)))
        number = rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, any_bits, any_bits, any_bits])
        return as_text(repr(number), repr(number))

    return make


def with_fraction(whole: str, fraction: int, digits: int) -> str:
    return f"{whole}.{fraction:0{digits}}".rstrip("0") if fraction else whole


def timestamps(digits: int, zone: str = "", stored_per_unit: int = 1) -> Maker:
    def make(rng: Random) -> Cell:
        units = between(rng, -9 * 10 ** (9 + digits), 9 * 10 ** (9 + digits))
        seconds, fraction = divmod(units, 10**digits)
        text = with_fraction(str(EPOCH + timedelta(seconds=seconds)), fraction, digits)
        return as_text(text + zone, units * stored_per_unit)

    return make


def times(zone: str = "") -> Maker:
    def make(rng: Random) -> Cell:
        units = between(rng, 0, 86400 * 10**6 - 1)
        seconds, fraction = divmod(units, 10**6)
        text = with_fraction(str((EPOCH + timedelta(seconds=seconds)).time()), fraction, 6)
        return as_text(text + zone, units)

    return make


def make_boolean(rng: Random) -> Cell:
    truth = rng.random() < 0.5
    return Cell(truth, str(truth).lower(), truth)


def make_date(rng: Random) -> Cell:
    days = between(rng, -700_000, 2_900_000)
    return as_text(str(date(1970, 1, 1) + timedelta(days)), days)


def make_interval(rng: Random) -> Cell:
    months, days, seconds = rng.randint(2, 11), rng.randint(2, 10**6), rng.randint(1, 59)
    return as_text(f"{months} months {days} days 00:00:{seconds:02}", struct.pack("<3I", months, days, seconds * 1000))


def make_text(rng: Random) -> Cell:
    text = "".join(rng.choices("ab ,'\"\\[{=é🦆\n", k=rng.choice([0, 1, 3, 10, 10, 300])))
    return as_text(text, text)


def make_json(rng: Random) -> Cell:
    text = f'{{"a":{rng.randrange(10**6)}}}'
    return as_text(text, text)


def make_blob(rng: Random) -> Cell:
    blob = rng.randbytes(rng.choice([0, 1, 5, 5, 300]))
    return Cell(blob.hex(), blob, blob)


def make_uuid(rng: Random) -> Cell:
    uuid = UUID(int=between(rng, 0, 2**128 - 1))
    return as_text(str(uuid), uuid.bytes)


SCALARS: dict[str, Maker] = {
    "boolean": make_boolean,
    **{f"int{bits}": integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": integers(0, 2**bits - 1) for bits in (8, 16, 32, 64)},
    "int128": integers(1 - 10**38, 10**38 - 1),
    "uint128": integers(0, 2**53, shift=60),
    "float32": floats("f"),
    "float64": floats("d"),
    **{f"decimal({digits},{digits // 3})": decimals(digits, digits // 3) for digits in (4, 9, 10, 18, 19, 26, 38)},
    "date": make_date,
    "time": times(),
    "timetz": times("+00"),
    "timestamp": timestamps(6),
    "timestamp_s": timestamps(0, stored_per_unit=10**6),
    "timestamp_ms": timestamps(3),
    "timestamp_ns": timestamps(9),
    "timestamptz": timestamps(6, "+00"),
    "interval": make_interval,
    "varchar": make_text,
    "json": make_json,
    "blob": make_blob,
    "uuid": make_uuid,
}
KEYS = ["int32", "uint64", "varchar", "date", "uuid", "decimal(26,8)"]


@dataclass
class Shape:
    """A type, and how its values are drawn. A scalar with a `pool` repeats those, which calls for a dictionary."""

    kind: str
    null_share: float
    children: list["Shape"] = field(default_factory=list)
    pool: list[Cell] = field(default_factory=list)

    def spell(self, scalar: Callable[[str], str] = str) -> str:
        parts = [child.spell(scalar) for child in self.children]
        if self.kind == "struct":
            return f"STRUCT({', '.join(f'f{number} {part}' for number, part in enumerate(parts))})"
        if self.kind == "map":
            return f"MAP({', '.join(parts)})"
        return f"{parts[0]}[]" if self.kind == "list" else scalar(self.kind)

    def cast(self) -> str:
        """The type in which Python gets every value from DuckDB exactly."""
        return self.spell(lambda kind: {"blob": "BLOB", "float32": "DOUBLE", "float64": "DOUBLE"}.get(kind, "VARCHAR"))

    def draw(self, rng: Random) -> Cell:
        if rng.random() < self.null_share:
            return NULL
        if not self.children:
            return rng.choice(self.pool) if self.pool else SCALARS[self.kind](rng)
        if self.kind == "struct":
            members = {f"f{number}": child.draw(rng) for number, child in enumerate(self.children)}
            return Cell(*({name: cell[form] for name, cell in members.items()} for form in range(3)))
        items = [self.children[-1].draw(rng) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
        if self.kind == "list":
            return Cell(*([item[form] for item in items] for form in range(3)))
        entries = {self.children[0].draw(rng): item for item in items}
        wire, duck, arrow = ([(key[form], item[form]) for key, item in entries.items()] for form in range(3))
        return Cell(wire, dict(duck), arrow)


def scalar_shape(rng: Random, kind: str) -> Shape:
    pool = [SCALARS[kind](rng) for _ in range(rng.choice([0, 0, 1, 3, 300]))]
    return Shape(kind, rng.choice([0, 0.1, 0.1, 0.5, 0.99]), pool=pool)


def nested_shape(rng: Random, leaf: str, depth: int) -> Shape:
    """Has `leaf` at that depth."""
    if depth == 0:
        return scalar_shape(rng, leaf)
    kind, children = rng.choice(["list", "struct", "map"]), [nested_shape(rng, leaf, depth - 1)]
    if kind == "map":
        children.insert(0, Shape(rng.choice(KEYS), 0))
    elif kind == "list" and children[0].kind == "json":
        children[0].null_share = 0  # Such a NULL cannot be inlined.
    elif kind == "struct":
        children.insert(rng.randrange(2), nested_shape(rng, rng.choice(list(SCALARS)), rng.randrange(min(depth, 2))))
    return Shape(kind, rng.choice([0, 0.1, 0.3]), children)


def from_duckdb(value: Any) -> Any:
    """Floats become text, in which NaN equals itself and the zeros differ."""
    if isinstance(value, dict):
        return {name: from_duckdb(member) for name, member in value.items()}
    if isinstance(value, list):
        return [from_duckdb(item) for item in value]
    return repr(value) if isinstance(value, float) else value


def from_arrow(shape: Shape, value: pa.Scalar) -> Any:
    if not value.is_valid:
        return None
    if shape.kind == "struct":
        return {f"f{number}": from_arrow(child, value[f"f{number}"]) for number, child in enumerate(shape.children)}
    if shape.kind == "list":
        return [from_arrow(shape.children[0], item) for item in value.values]
    if shape.kind == "map":
        return [tuple(map(from_arrow, shape.children, entry.values())) for entry in value.values]
    if pa.types.is_temporal(value.type):
        return value.value
    plain = (value.value if isinstance(value, pa.ExtensionScalar) else value).as_py()
    return repr(plain) if shape.kind.startswith("float") else plain
