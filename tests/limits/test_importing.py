"""Limits on import_files and on the footers that it reads."""

import json
import os

import pyarrow as pa
import pyarrow.parquet as pq

from tests.blackbox.support import import_files
from tests.limits.page import tries
from tests.limits.trying import nothing_written, try_both, try_past


def write(lake, table, **options):
    path = lake.inbox / "a.parquet"
    pq.write_table(table, path, **{"store_schema": False} | options)
    return path


def importing(lake, table):
    """A `send` that creates a table from a file, whose rows `table` makes from the size."""
    return lambda size: lake.tarn.commit(import_files("u", write(lake, table(size)), create=True))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def binary(data):
    return varint(len(data)) + data


def footer_of(rows, writer=b"", bound=b"a"):
    """In Thrift's compact protocol: one row group of one required text column `x`, whose values are all `bound`."""
    count = varint(2 * rows)
    schema = b"\x19\x2c" + b"\x48\x01r\x15\x02\x00" + b"\x15\x0c\x25\x00\x18\x01x\x25\x00\x00"
    statistics = b"\x3c\x36\x00\x28" + binary(bound) + b"\x18" + binary(bound) + b"\x00"
    column = b"\x15\x0c\x19\x15\x00\x19\x18\x01x\x15\x00\x16" + count + b"\x16\x10\x16\x10\x26\x08" + statistics
    groups = b"\x19\x1c\x19\x1c\x26\x08\x1c" + column + b"\x00\x00\x16\x10\x16" + count + b"\x00"
    orders = b"\x19\x1c\x1c\x00\x00"
    return b"\x15\x02" + schema + b"\x16" + count + groups + b"\x28" + binary(writer) + orders + b"\x00"


def import_footer(lake, footer, name="a"):
    path = lake.inbox / f"{name}.parquet"
    path.write_bytes(b"PAR1" + bytes(100) + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    return lake.tarn.commit(import_files("u", path, create=True))


def link_folders(lake, name, folder, count):
    """Shows one folder `count` times, which is much cheaper than as many files."""
    (lake.inbox / name).mkdir()
    for number in range(count):
        (lake.inbox / name / str(number)).symlink_to(folder)
    return lake.inbox / name


def fill_folder(lake, count):
    source, folder = write(lake, pa.table({"x": [1]})), lake.inbox / "files"
    folder.mkdir()
    for number in range(count):
        os.link(source, folder / f"{number}.parquet")
    return folder


@tries("files in one `import_files`")
def test_files(lake, limit):
    folder = fill_folder(lake, 1000)
    links = link_folders(lake, "links", folder, limit.value // 1000)
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(import_files("t", links / "*/*.parquet", lake.inbox / "a.parquet")))
        (links / "more").symlink_to(folder)
        limit.refuses(lake.tarn.commit(import_files("t", links / "*/*.parquet")))


@tries("folder entries or keys that one pattern searches")
def test_entries(lake, limit):
    links = link_folders(lake, "links", fill_folder(lake, 1000), limit.value // 1000)
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(import_files("t", links / "*/*.none")))


@tries("footer")
def test_footer(lake, limit):
    def send(size):
        overhead = len(footer_of(1, b"w" * 2**21)) - 2**21
        return import_footer(lake, footer_of(1, b"w" * (size - overhead)))

    try_both(lake, limit, send)


@tries("decoded footers of a commit")
def test_decoded_footers(lake, limit):
    path = write(lake, pa.table({f"c{number}": ["a" * 4000] for number in range(500)}))
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(import_files("u", *[path] * (limit.value // (500 * 8000) + 1), create=True)))


@tries("elements of a file's schema")
def test_elements(lake, limit):
    def send(size):
        fields = [pa.field("x", pa.int64()), *(pa.field(f"c{number}", pa.int8()) for number in range(size - 2))]
        path = write(lake, pa.schema(fields).empty_table())
        return lake.tarn.commit(import_files("t", path, ignore_extra_columns=True))

    try_both(lake, limit, send)


@tries("nesting of a file's schema")
def test_depth(lake, limit):
    def value(depth):
        return 1 if depth == 0 else {"x": value(depth - 1)}

    try_both(lake, limit, importing(lake, lambda depth: pa.Table.from_pylist([value(depth - 1)])))


@tries("column name in a file")
def test_name(lake, limit):
    try_both(lake, limit, importing(lake, lambda size: pa.table({"x" * size: [1]})))


@tries("rows of an imported file")
def test_rows(lake, limit):
    reply = try_both(lake, limit, lambda size: import_footer(lake, footer_of(size)))
    assert reply["results"][0]["rows"] == limit.value


@tries("bound in a footer")
def test_bound(lake, limit):
    for name, size in [("at", limit.value), ("past", limit.value + 1)]:
        import_footer(lake, footer_of(1, bound=b"a" * size), name).ok()
    assert lake.planned("u", "x = 'z'") == ["past"]


@tries("memory to parse GeoParquet metadata")
def test_geoparquet(lake, limit):
    def send(size):
        table = pa.table({"x": [1]}, metadata={"geo": json.dumps([{}] * (size // 100))})
        return lake.tarn.commit(import_files("t", write(lake, table, store_schema=True)))

    try_past(lake, limit, send)
    send(limit.value // 10).ok()
