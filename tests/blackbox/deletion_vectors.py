"""Deletion vectors and Puffin files, built from their specifications."""

import json
import struct
import zlib


def run_vector(start, length):
    """A vector of one run container, by Roaring's format specification."""
    bitmap = (
        struct.pack("<HHB", 12347, 0, 1) + struct.pack("<HH", 0, length - 1) + struct.pack("<3H", 1, start, length - 1)
    )
    return vector({0: bitmap})


def vector(bitmaps):
    """Takes 32-bit Roaring bitmaps, by the high half of their positions."""
    body = bytes.fromhex("D1D33964") + struct.pack("<Q", len(bitmaps))
    body += b"".join(struct.pack("<i", high) + bitmap for high, bitmap in bitmaps.items())
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def puffin(vectors):
    content, blobs = b"PFA1", []
    for snapshot, blob in vectors.items():
        place = {"offset": len(content), "length": len(blob)}
        blobs.append({"type": "deletion-vector-v1", **place, "properties": {"ducklake-snapshot-id": str(snapshot)}})
        content += blob
    footer = json.dumps({"blobs": blobs}).encode()
    return content + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1"
