"""Iceberg's deletion-vector-v1 blobs, bare or in a Puffin file. Damage raises ValueError."""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_PUFFIN_MAGIC = b"PFA1"
_PUFFIN_TAIL = struct.Struct("<II4s")  # size of the JSON before it, flags, magic
_VECTOR_MAGIC = b"\xd1\xd3\x39\x64"
_COOKIE_WITHOUT_RUNS = 12346
_COOKIE_WITH_RUNS = 12347
_FEWEST_CONTAINERS_WITH_OFFSETS = 4
_LARGEST_ARRAY_CONTAINER = 4096
_CONTAINER_SPAN = 1 << 16


class _Cursor:
    def __init__(self, data: bytes):
        self._data = data
        self._position = 0

    def take(self, size: int) -> bytes:
        if self._position + size > len(self._data):
            raise ValueError("the deletion vector is cut off")
        self._position += size
        return self._data[self._position - size : self._position]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))


def read_positions(data: bytes, snapshot: int) -> Iterator[pa.Array]:
    """Yields arrays of the positions deleted at or before `snapshot`. They may overlap."""
    for blob in _puffin_blobs(data, snapshot) if data.startswith(_PUFFIN_MAGIC) else [data]:
        yield from _read_vector(blob)


def _puffin_blobs(data: bytes, snapshot: int) -> list[bytes]:
    size, flags, magic = _Cursor(data[-_PUFFIN_TAIL.size :]).unpack(_PUFFIN_TAIL.format)
    if magic != _PUFFIN_MAGIC:
        raise ValueError("the Puffin file is cut off")
    if flags:
        raise ValueError("the Puffin footer is compressed, or has unknown flags")
    try:
        footer = json.loads(data[-_PUFFIN_TAIL.size - size : -_PUFFIN_TAIL.size])
        vectors = [blob for blob in footer["blobs"] if blob["type"] == "deletion-vector-v1"]
        if not vectors:
            raise ValueError("the Puffin file holds no deletion vector")
        return [
            data[blob["offset"] : blob["offset"] + blob["length"]]
            for blob in vectors
            if int(blob.get("properties", {}).get("ducklake-snapshot-id", snapshot)) <= snapshot
        ]
    except (KeyError, TypeError) as error:
        raise ValueError(f"the Puffin footer is damaged: {error!r}") from error


def _read_vector(blob: bytes) -> Iterator[pa.Array]:
    frame = _Cursor(blob)
    size, magic = frame.unpack(">I4s")
    if magic != _VECTOR_MAGIC or size < len(magic):
        raise ValueError("it is not a deletion vector")
    body = frame.take(size - len(magic))
    if frame.unpack(">I") != (zlib.crc32(magic + body),):
        raise ValueError("the deletion vector fails its checksum")
    cursor = _Cursor(body)
    for _ in range(*cursor.unpack("<Q")):
        (high_bits,) = cursor.unpack("<i")
        yield from _read_bitmap(cursor, high_bits << 32)


def _read_bitmap(cursor: _Cursor, base: int) -> Iterator[pa.Array]:
    """Reads a 32-bit Roaring bitmap in its portable form."""
    cookie, last_container = cursor.unpack("<HH")
    if cookie == _COOKIE_WITH_RUNS:
        count = last_container + 1
        run_flags = int.from_bytes(cursor.take((count + 7) // 8), "little")
    elif cookie == _COOKIE_WITHOUT_RUNS:
        (count,), run_flags = cursor.unpack("<I"), 0
    else:
        raise ValueError("the deletion vector holds no Roaring bitmap")
    headers = list(struct.iter_unpack("<HH", cursor.take(4 * count)))
    if cookie == _COOKIE_WITHOUT_RUNS or count >= _FEWEST_CONTAINERS_WITH_OFFSETS:
        cursor.take(4 * count)
    for index, (key, last_value) in enumerate(headers):
        values = _read_container(cursor, last_value + 1, bool(run_flags >> index & 1))
        yield pc.add(values.cast(pa.int64()), base + key * _CONTAINER_SPAN)


def _read_container(cursor: _Cursor, cardinality: int, has_runs: bool) -> pa.Array:
    if has_runs:
        runs = struct.iter_unpack("<HH", cursor.take(4 * cursor.unpack("<H")[0]))
        return pa.array([value for start, extra in runs for value in range(start, start + extra + 1)], pa.int64())
    if cardinality <= _LARGEST_ARRAY_CONTAINER:
        return pa.array(cursor.unpack(f"<{cardinality}H"), pa.int64())
    bits = pa.py_buffer(cursor.take(_CONTAINER_SPAN // 8))
    return pc.indices_nonzero(pa.Array.from_buffers(pa.bool_(), _CONTAINER_SPAN, [None, bits]))
