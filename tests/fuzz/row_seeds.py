"""Bodies of rows, with the column names that tests/fuzz/rows.h has."""

import datetime
from collections.abc import Iterator
from decimal import Decimal

import pyarrow as pa

NDJSON = [
    '{"a": 1, "b": 0.5, "c": "1.25", "d": "2024-01-31", "e": "\\u00e9\\ud83d\\ude00\\n", "f": {"x": [1e5, null]}}\n{}',
    '\ufeff{"k": "2024-01-31T10:00:00+02:00", "l": [1, -2], "m": {"x": NaN}, "s": {"a": "00", "b": true}}\r\n\r\n',
    '[{"n": 18446744073709551616, "t": "2024-01-31 10:00:00.123456789"},\n {"n": 0.1234567890123456789, "t": null}]',
    '{"m": [["x", 1]], "i": "10:00:00", "j": "1 day"}{"new": [{"x": {}}, {"y": []}]}\n{"a": oops}\n[1]',
    '{\n  "h": 340282366920938463463374607431768211455\n}',
]


CSV = [
    'a,b,c\n1,"x ""y""\nz",-0.5\n\n2,true,2024-01-31T10:00:00.5+00:00\n',
    '\ufeffsep=;\r\nReport: all;;\r\n\r\n"a";"b";\r\n"1";"NA";\r\n;;\r\nTotal;3',
    "a\tb\r\n2024-01-31\tMay 1, 2024\r\nNA\t007\r\n\x1a",
    'x, y\n1, "a"b\n2\n3, 4, 5\r"open',
]


def csv_seeds() -> Iterator[bytes]:
    return (text.encode() for text in CSV)


def ndjson_seeds() -> Iterator[bytes]:
    return (text.encode() for text in NDJSON)


def arrow_seeds() -> Iterator[bytes]:
    moment = datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)
    tables = [
        {"a": [1, None], "b": [0.5, 2.0], "c": [Decimal("1.25"), None], "h": pa.array([1, 2], pa.uint8())},
        {"d": [moment.date()], "k": [moment], "i": [moment.time()], "j": [datetime.timedelta(1)]},
        {"e": pa.array(["x", "y", "x"]).dictionary_encode(), "n": [None] * 3},
        {"f": pa.array(['"more than twelve bytes"', "1"], pa.string_view()), "g": pa.array([b"x" * 16] * 2, pa.uuid())},
        {"l": [[1, None], []], "s": [{"a": b"x", "b": True}, None]},
        {"l": pa.array([[1, 2]], pa.list_view(pa.int16())), "p": pa.array([[1, 2]], pa.list_(pa.int8(), 2))},
        {"m": pa.array([{"x": 1.0}], pa.map_(pa.large_string(), pa.float32()))},
    ]
    for columns in tables:
        table = pa.table(columns)
        for new_writer, codec in [(pa.ipc.new_stream, None), (pa.ipc.new_file, "lz4"), (pa.ipc.new_stream, "zstd")]:
            sink = pa.BufferOutputStream()
            with new_writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
                writer.write_table(table)
            yield sink.getvalue().to_pybytes()
