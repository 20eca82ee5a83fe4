"""The folder of a partition's files, spelt as DuckDB and the server spell it. The catalog holds the values, so a folder
is only for people and other tools."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from tarn._values import temporal
from tarn._values.columns import Column, fold_name

_LONGEST_NAME = 255
_LONGEST_PATH = 512


def key_names(keys: Sequence[tuple[Column, str]]) -> list[str]:
    """Takes each key's column and transform. A name that an earlier key has gets the column's name added."""
    names: dict[str, str] = {}
    for column, transform in keys:
        prefix = column.name if transform == "identity" else transform.partition("(")[0]
        longer = f"{prefix}_{column.name}"
        candidates = chain([prefix, longer], map(f"{longer}_".__add__, map(str, count(2))))
        name = next(name for name in candidates if fold_name(name) not in names)
        names[fold_name(name)] = name
    return list(names.values())


def folder(names: Sequence[str], texts: Sequence[str | None]) -> str:
    """Empty if a file system or an object store might refuse it."""
    steps = [
        f"{quote(name, safe='')}={'__HIVE_DEFAULT_PARTITION__' if text is None else quote(text, safe='')}"
        for name, text in zip(names, texts, strict=True)
    ]
    path = "".join(f"{step}/" for step in steps)
    return path if len(path) <= _LONGEST_PATH and all(len(step) <= _LONGEST_NAME for step in steps) else ""


def duckdb_text(value: Any, column: Column) -> str:
    """Takes a value in wire form."""
    kind = column.arrow_type
    if column.type == "boolean":
        return str(value).lower()
    if column.type == "float32":
        return repr(float(pa.scalar(float(value), kind).cast(pa.string()).as_py()))
    if column.type == "interval":
        return temporal.format_interval(*temporal.parse_interval(value))
    if pa.types.is_binary(kind):
        return "".join(chr(b) if 32 <= b < 127 and b not in b"\\'\"" else f"\\x{b:02X}" for b in bytes.fromhex(value))
    if pa.types.is_decimal(kind) and kind.precision == kind.scale:
        return str(value).replace("0.", ".", 1)
    return str(value)
