"""The Python client reads files of other writers, and refuses damaged ones by name."""

import struct
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs
from tarn import ROW_ID, Scan, errors
from tarn._reading.deletion_vectors import read_positions

from tests.blackbox.deletion_vectors import puffin, run_vector, vector


def column(column_id, name, type_name, *children, **members):
    return {"id": column_id, "name": name, "type": type_name, "children": list(children), **members}


def mapped(column_id, name, *children, **members):
    return {"column_id": column_id, "name": name, "children": list(children), **members}


def write(path, data, **options):
    table = pa.table(data)
    pq.write_table(table, path, **options)
    return {"id": 1, "path": str(path), "record_count": len(table), "row_id_start": 100}


def plan(columns, file, snapshot=5, **members):
    scan = {"columns": columns, "files": [file], "inlined": {"row_ids": [], "rows": []}, **members}
    return {"snapshot": {"id": snapshot}, "scans": [scan]}


def read(*arguments, **members):
    return Scan(plan(*arguments, **members)).to_arrow().to_pydict()


NUMBER = [column(1, "n", "int64")]


@pytest.fixture
def numbers(tmp_path):
    return write(tmp_path / "n.parquet", {"n": list(range(10))})


def test_a_mapping_decides_over_names_and_field_ids(tmp_path):
    schema = pa.schema([pa.field("ID", pa.int16(), metadata={"PARQUET:field_id": "2"}), ("ignored", pa.string())])
    file = write(tmp_path / "a.parquet", pa.table([[1], ["x"]], schema=schema))
    file |= {"mapping_id": 7, "path_values": [{"column_id": 3, "value": "2024-01-02"}, {"column_id": 4, "value": None}]}
    columns = [
        column(1, "renamed", "int64"),
        column(2, "ignored", "varchar", initial_default="none"),
        column(3, "day", "date"),
        column(4, "region", "varchar", initial_default="unused"),
    ]
    fields = [mapped(1, "ID"), mapped(3, "day", is_partition=True), mapped(4, "region", is_partition=True)]
    assert read(columns, file, mappings=[{"id": 7, "fields": fields}]) == {
        "renamed": [1],
        "ignored": ["none"],
        "day": [date(2024, 1, 2)],
        "region": [None],
    }


@pytest.mark.parametrize("compliant", [True, False])
def test_a_mapping_reaches_into_lists_whatever_their_elements_are_called(tmp_path, compliant):
    data = {"l": [[{"p": 1, "q": 2}, None], None, []]}
    file = write(tmp_path / "a.parquet", data, use_compliant_nested_type=compliant) | {"mapping_id": 0}
    element = column(2, "element", "struct", column(3, "p", "int64"), column(4, "x", "int32", initial_default=9))
    fields = [mapped(1, "l", mapped(2, "list", mapped(3, "q")))]
    found = read([column(1, "items", "list", element)], file, mappings=[{"id": 0, "fields": fields}])
    assert found == {"items": [[{"p": 2, "x": 9}, None], None, []]}


def test_a_mappings_names_match_in_any_ascii_case(tmp_path):
    file = write(tmp_path / "a.parquet", {"a": [{"B": 1}], "A.b": [2], "É": [3]}) | {"mapping_id": 0}
    columns = [column(1, "a.b", "int64"), column(2, "A", "struct", column(3, "b", "int64")), column(4, "é", "int64")]
    mappings = [{"id": 0, "fields": [mapped(1, "a.b"), mapped(2, "A", mapped(3, "b")), mapped(4, "é")]}]
    assert read(columns, file, mappings=mappings) == {"a.b": [2], "A": [{"b": 1}], "é": [None]}
    assert read(columns[:1], file, mappings=mappings) == {"a.b": [2]}


@pytest.mark.parametrize(
    ("stored", "type_name", "expected"),
    [
        (pa.array(["a", None]).dictionary_encode(), "varchar", ["a", None]),
        (pa.array(["a"], pa.large_string()), "varchar", ["a"]),
        (pa.array([b"a"]), "varchar", ["a"]),
        (pa.array([b"ab"], pa.binary(2)), "blob", [b"ab"]),
        (pa.nulls(2), "int32", [None, None]),
        (pa.array([255], pa.uint8()), "int16", [255]),
        (pa.array([5], pa.int64()), "decimal(4,1)", [Decimal("5.0")]),
        (pa.array([2**63 - 1]), "int128", [2**63 - 1]),
        (pa.array([2**53 + 1]), "float64", [2.0**53]),
        (pa.array([Decimal("1.5")]), "decimal(10,3)", [Decimal("1.500")]),
        (pa.array([date(1960, 1, 2)]), "timestamp", [datetime(1960, 1, 2)]),
        (pa.array([1999], pa.timestamp("ns")), "timestamp", [datetime(1970, 1, 1, 0, 0, 0, 1)]),
        (pa.array([1500], pa.timestamp("ms")), "timestamp_s", [datetime(1970, 1, 1, 0, 0, 2)]),
    ],
)
def test_other_writers_types_become_the_columns(tmp_path, stored, type_name, expected):
    assert read([column(1, "v", type_name)], write(tmp_path / "a.parquet", {"v": stored})) == {"v": expected}


@pytest.mark.parametrize("list_type", [pa.large_list(pa.int8()), pa.list_(pa.int8(), 2)])
def test_arrows_other_lists_become_lists(tmp_path, list_type):
    file = write(tmp_path / "a.parquet", {"v": pa.array([[1, 2], [3, None]], list_type)})
    file["mapping_id"], mappings = 0, [{"id": 0, "fields": [mapped(1, "v", mapped(2, "element"))]}]
    assert read([column(1, "v", "list", column(2, "element", "int32"))], file, mappings=mappings) == {
        "v": [[1, 2], [3, None]]
    }


def test_int96_timestamps_beyond_the_range_of_nanoseconds_survive(tmp_path):
    data = {"v": [datetime(9999, 12, 31)]}
    file = write(tmp_path / "a.parquet", data, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read([column(1, "v", "timestamp")], file) == data


def test_widening_keeps_infinity_infinite(tmp_path):
    file = write(tmp_path / "a.parquet", {"v": pa.array([2**31 - 1, 1 - 2**31], pa.date32())})
    table = Scan(plan([column(1, "v", "timestamp")], file)).to_arrow()
    assert table["v"].cast(pa.int64()).to_pylist() == [2**63 - 1, 1 - 2**63]


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        (["1"], column(1, "v", "int32")),
        ([2**40], column(1, "v", "int32")),
        ([1.5], column(1, "v", "int32")),
        ([b"\xff"], column(1, "v", "varchar")),
        ([1], column(1, "v", "struct", column(2, "a", "int64"))),
        ([1], column(1, "v", "list", column(2, "element", "int64"))),
        ([[1]], column(1, "v", "int64")),
    ],
)
def test_a_value_that_does_not_fit_names_its_file_and_column(tmp_path, stored, wanted):
    with pytest.raises(errors.ReadError, match=r"a\.parquet.*'v'"):
        read([wanted], write(tmp_path / "a.parquet", {"v": stored}))


def test_paths_are_taken_byte_for_byte(tmp_path):
    file = write(tmp_path / "a%20b +#?'é*.parquet", {"n": [1]})
    assert read(NUMBER, file) == {"n": [1]}
    remote = file | {"path": f"s3://{tmp_path.name}/a%20b +#?'é*.parquet"}
    filesystem = fs.SubTreeFileSystem(str(tmp_path.parent), fs.LocalFileSystem())
    assert Scan(plan(NUMBER, remote), filesystem=filesystem).to_arrow().to_pydict() == {"n": [1]}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"encryption_key": "AAAA"}, errors.UnsupportedError, "encrypted"),
        ({"delete_file": {"path": "d", "encryption_key": "AAAA"}}, errors.UnsupportedError, "encrypted"),
        ({"delete_file": {"path": "d", "format": "orc"}}, errors.UnsupportedError, "orc"),
        ({"delete_file": {"path": "/no/such/deletes"}}, errors.ReadError, "/no/such/deletes"),
        ({"path": "/no/such/file"}, errors.ReadError, "/no/such/file"),
        ({"path": __file__}, errors.ReadError, "Parquet"),
        ({"record_count": 11}, errors.ReadError, "catalog says 11"),
        ({"deleted_positions": [10]}, errors.ReadError, "10 rows"),
        ({"partial": True}, errors.ReadError, "later snapshots"),
        ({"mapping_id": 3}, errors.ReadError, "mapping 3"),
    ],
)
def test_what_cannot_be_read_is_an_error(numbers, change, error, message):
    with pytest.raises(error, match=message):
        read(NUMBER, numbers | change)


def test_a_summary_is_not_read_as_an_empty_table(numbers):
    with pytest.raises(errors.InvalidRequestError, match="summary_only"):
        read(NUMBER, numbers, files=[], summary={"files_planned": 1})


def test_row_ids_are_never_invented(numbers):
    assert Scan(plan(NUMBER, numbers), with_row_ids=True).to_arrow()[ROW_ID].to_pylist() == list(range(100, 110))
    with pytest.raises(errors.ReadError, match="row id"):
        Scan(plan(NUMBER, numbers | {"row_id_start": None}), with_row_ids=True).to_arrow()


def test_a_delete_files_columns_are_found_by_position(numbers, tmp_path):
    deletes = write(tmp_path / "d.parquet", {"pos": ["n", "n"], "second": [0, 9], "row": [{"n": 0}, {"n": 9}]})
    assert read(NUMBER, numbers | {"delete_file": deletes}) == {"n": list(range(1, 9))}


def with_vector(file, path, content):
    path.write_bytes(content)
    return file | {"delete_file": {"path": str(path), "format": "puffin"}}


@pytest.mark.parametrize(("snapshot", "first_left"), [(2, 0), (3, 2), (10, 2), (11, 7)])
def test_a_puffin_file_holds_a_vector_for_each_snapshot(numbers, tmp_path, snapshot, first_left):
    file = with_vector(numbers, tmp_path / "d", puffin({11: run_vector(0, 7), 3: run_vector(0, 2)}))
    assert read(NUMBER, file, snapshot) == {"n": list(range(first_left, 10))}


@pytest.mark.parametrize("content", [run_vector(2, 3), puffin({1: run_vector(2, 3)})], ids=["bare", "puffin"])
def test_a_vector_cut_off_anywhere_is_an_error(numbers, tmp_path, content):
    for size in range(len(content)):
        with pytest.raises(errors.ReadError, match="d.puffin"):
            read(NUMBER, with_vector(numbers, tmp_path / "d.puffin", content[:size]))


def test_a_vector_with_any_byte_changed_is_an_error(numbers, tmp_path):
    content = run_vector(2, 3)
    assert read(NUMBER, with_vector(numbers, tmp_path / "d", content)) == {"n": [0, 1, 5, 6, 7, 8, 9]}
    for index in range(len(content)):
        damaged = content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]
        with pytest.raises(errors.ReadError):
            read(NUMBER, with_vector(numbers, tmp_path / "d", damaged))


def container(cardinality, content):
    """A Roaring bitmap of one container that is not of runs, for the values from 65,536 on."""
    return struct.pack("<IIHHI", 12346, 1, 1, cardinality - 1, 16) + content


@pytest.mark.parametrize(
    ("bitmaps", "positions"),
    [
        ({}, []),
        ({0: container(2, struct.pack("<2H", 3, 65535))}, [65539, 131071]),
        ({0: container(32768, b"\x55" * 8192)}, list(range(65536, 131072, 2))),
        ({0: container(1, b"\0\0"), 2: container(1, b"\1\0")}, [65536, 2 * 2**32 + 65537]),
    ],
    ids=["empty", "array", "bitset", "past 32 bits"],
)
def test_a_vector_gives_the_positions_of_every_kind_of_container(bitmaps, positions):
    assert [array.to_pylist() for array in read_positions(vector(bitmaps), 1)] == [positions]


@pytest.mark.parametrize("bitmap", [b"", b"junk", container(2, struct.pack("<2H", 5, 3))])
def test_a_bad_bitmap_under_a_good_checksum_is_an_error(numbers, tmp_path, bitmap):
    with pytest.raises(errors.ReadError, match="bitmap"):
        read(NUMBER, with_vector(numbers, tmp_path / "d", vector({0: bitmap})))
