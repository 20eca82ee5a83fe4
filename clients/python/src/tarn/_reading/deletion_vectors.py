"""Iceberg's deletion-vector-v1 blobs, bare or in a Puffin file. Damage raises ValueError."""

import json
import struct
import zlib
from collections.abc import Iterator

import pyarrow as pa
from pyroaring import BitMap64

_PUFFIN_MAGIC = b"PFA1"
_PUFFIN_TAIL = struct.Struct("<II4s")  # size of the JSON before it, flags, magic
_VECTOR_MAGIC = b"\xd1\xd3\x39\x64"


def read_positions(data: bytes, snapshot: int) -> Iterator[pa.Array]:
    """Yields arrays of the positions deleted at or before `snapshot`. They may overlap."""
    for blob in _puffin_blobs(data, snapshot) if data.startswith(_PUFFIN_MAGIC) else [data]:
        yield _read_vector(blob)


def _puffin_blobs(data: bytes, snapshot: int) -> list[bytes]:
    if len(data) < _PUFFIN_TAIL.size or not data.endswith(_PUFFIN_MAGIC):
        raise ValueError("the Puffin file is cut off")
    size, flags, _ = _PUFFIN_TAIL.unpack(data[-_PUFFIN_TAIL.size :])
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


def _read_vector(blob: bytes) -> pa.Array:
    """A blob is the body's length, the body and its CRC-32. The body is a magic number and a 64-bit Roaring bitmap."""
    size = int.from_bytes(blob[:4], "big")
    body, checksum = blob[4 : 4 + size], blob[4 + size : 8 + size]
    if not body.startswith(_VECTOR_MAGIC) or body == _VECTOR_MAGIC:
        raise ValueError("it is not a deletion vector")
    if len(checksum) < 4:
        raise ValueError("the deletion vector is cut off")
    if int.from_bytes(checksum, "big") != zlib.crc32(body):
        raise ValueError("the deletion vector fails its checksum")
    positions = BitMap64.deserialize(body.removeprefix(_VECTOR_MAGIC)).to_array()
    return pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)])
