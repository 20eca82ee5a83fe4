"""A scan reads files in parallel within bounds, is linear in its columns, and loses nothing on the way to pandas."""

import math
import subprocess
import sys
import threading
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from tarn import ROW_ID, Progress, Scan, col, errors
from tarn._inputs.batches import read_batches
from tarn._reading import read_ahead
from tarn._reading.files import BATCH_ROWS
from tarn._values.columns import Column
from tarn.expressions import Junction

from tests.unit.python.plans import Storage, column, join_scan_threads, plan, write

NUMBER = [column(1, "n", "int64")]


def numbered_files(folder, count, rows, **options):
    return [
        write(folder / str(file), {"n": pa.arange(file * rows, (file + 1) * rows)}, **options)
        | {"id": file, "row_id_start": file * rows}
        for file in range(count)
    ]


def test_rows_keep_their_order_when_later_files_are_read_first(tmp_path):
    fourth_is_read = threading.Event()

    def hold_the_second(path):
        if path == str(tmp_path / "3"):
            fourth_is_read.set()
        assert path != str(tmp_path / "1") or fourth_is_read.wait(60)

    planned = plan(NUMBER, numbered_files(tmp_path, 30, 100, row_group_size=1))
    found = Scan(planned, with_row_ids=True, filesystem=Storage(hold_the_second).filesystem).to_arrow()
    assert found["n"].to_pylist() == found[ROW_ID].to_pylist() == list(range(3000))


def test_progress_follows_the_consumer_on_its_own_thread(tmp_path):
    reports = []
    planned = plan(
        NUMBER, numbered_files(tmp_path, 3, 4, row_group_size=2), inlined={"row_ids": [12], "rows": [["12"]]}
    )
    scan = Scan(
        planned,
        filter=(col("n") < 3) | (col("n") > 9),
        progress=lambda progress: reports.append((threading.current_thread(), progress)),
        filesystem=Storage().filesystem,
    )
    scan.to_arrow()
    steps = [(0, 2), (0, 3), (1, 3), (2, 3), (2, 5), (3, 5), (3, 6)]
    assert reports == [(threading.current_thread(), Progress(done, 3, rows)) for done, rows in steps]


def test_an_error_comes_after_the_rows_before_it(tmp_path):
    storage, found = Storage(), []
    planned = plan(NUMBER, numbered_files(tmp_path, 20, 5))
    (tmp_path / "4").write_bytes(b"junk")
    (tmp_path / "6").unlink()
    with pytest.raises(errors.ReadError, match=f"{tmp_path}/4"):
        for batch in Scan(planned, filesystem=storage.filesystem).to_batches():
            found += batch["n"].to_pylist()
    join_scan_threads()
    assert found == list(range(20)) and all(file.closed for file in storage.opened)


def test_the_first_batch_opens_one_file(tmp_path):
    storage = Storage()
    next(Scan(plan(NUMBER, numbered_files(tmp_path, 5, 5)), filesystem=storage.filesystem).to_batches())
    join_scan_threads()
    assert len(storage.opened) == 1


@pytest.mark.parametrize(("limit", "value"), [("BUFFER_BYTES", 200_000), ("BUFFER_BATCHES", 2)])
def test_a_consumer_that_pauses_leaves_most_of_the_data_unread(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(read_ahead, limit, value)
    filled, fill = threading.Semaphore(0), read_ahead._BufferedFile.fill
    monkeypatch.setattr(read_ahead._BufferedFile, "fill", lambda file: (fill(file), filled.release()))
    storage, threads = Storage(), pa.io_thread_count()
    files = numbered_files(tmp_path, threads + 3, 200_000, row_group_size=10_000)
    batches = Scan(plan(NUMBER, files), filesystem=storage.filesystem).to_batches()
    next(batches), next(batches)
    assert all(filled.acquire(timeout=60) for _ in range(threads))
    assert len(storage.opened) == threads + 1
    assert max(storage.bytes_by_path.values()) < (tmp_path / "0").stat().st_size / 4
    assert sum(map(len, batches)) == len(files) * 200_000 - 20_000


def test_stopping_neither_waits_for_a_stalled_read_nor_reads_on(tmp_path):
    stalled, resumed = threading.Event(), threading.Event()

    def stall(path):
        if path != str(tmp_path / "0"):
            stalled.set()
            assert resumed.wait(60)

    storage, files = Storage(stall), numbered_files(tmp_path, 3, 200_000, row_group_size=10_000)
    batches = Scan(plan(NUMBER, files), filesystem=storage.filesystem).to_batches()
    next(batches), next(batches)
    assert stalled.wait(60)
    batches.close()
    resumed.set()
    join_scan_threads()
    assert 0 < storage.bytes_by_path[str(tmp_path / "1")] < (tmp_path / "1").stat().st_size / 8
    assert all(file.closed for file in storage.opened)


def test_batches_of_large_values_are_short(tmp_path):
    values = [number.to_bytes(2) * 500 for number in range(BATCH_ROWS)]
    planned = plan([column(1, "v", "blob")], [write(tmp_path / "a", {"v": values})])
    batches = list(Scan(planned, filesystem=Storage().filesystem).to_batches())
    assert max(batch.nbytes for batch in batches) < 40 << 20
    assert pa.Table.from_batches(batches)["v"].to_pylist() == values


PROCESSES = """
import atexit, os, tarn
scan = tarn.Scan({plan})
count = lambda: print(scan.to_arrow().num_rows, flush=True)
count()
unfinished = scan.to_batches()
next(unfinished), next(unfinished)
if os.fork() == 0:
    count()
    try:
        next(unfinished)
    except tarn.errors.InvalidRequestError as error:
        print(error.message, flush=True)
    os._exit(0)
os.wait()
atexit.register(count)
"""


def test_scans_work_after_a_fork_and_at_exit_and_an_unfinished_one_lets_python_end(tmp_path):
    files = [file | {"path": file["path"].removeprefix("test://")} for file in numbered_files(tmp_path, 20, 5)]
    program = f"import sys; sys.path = {sys.path}" + PROCESSES.format(plan=plan(NUMBER, files))
    done = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["100", "100", "this scan was begun before the process forked", "100"]


def lines_run(work):
    """A measure of Python's work that does not depend on the machine."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("matching", ["field ids", "mapping", "position"])
def test_work_grows_with_the_number_of_columns_and_no_faster(tmp_path, matching):
    def work(width):
        def field(name, kind, field_id):
            return pa.field(
                name, kind, metadata={"PARQUET:field_id": str(field_id)} if matching == "field ids" else None
            )

        columns = [column(n, f"c{n}", "int64") for n in range(width)]
        fields = [field(f"C{n}", pa.int64(), n) for n in range(width)]
        mapping = [{"column_id": n, "name": f"c{n}"} for n in range(width)]
        tests = [col(f"c{n}") == 1 for n in range(width)]
        row = {f"C{n}": 1 for n in range(width)}
        if matching != "position":
            columns, row = [*columns, column(width, "s", "struct", *columns)], row | {"s": row}
            fields.append(field("s", pa.struct(fields), width))
            mapping.append({"column_id": width, "name": "s", "children": list(mapping)})
            tests += [col("s", f"c{n}") == 1 for n in range(width)]
        data = pa.Table.from_pylist([row] * 2, pa.schema(fields))
        file = write(tmp_path / "a", data, row_group_size=1) | ({"mapping_id": 0} if matching == "mapping" else {})
        planned = plan(columns, [file], mappings=[{"id": 0, "fields": mapping}])

        def read_and_cast():
            found = Scan(planned, filter=Junction.of("and", tests), filesystem=Storage().filesystem).to_arrow()
            assert len(found) == 2
            for given in (data, [row]):
                list(read_batches(given, [Column.from_json(column) for column in columns]))

        return lines_run(read_and_cast)

    assert work(300) < 10.2 * work(30)


def test_pandas_gets_every_value_unchanged():
    values = {
        "int64": [str(2**63 - 1), None],
        "uint64": [str(2**64 - 1), None],
        "float64": ["nan", None],
        "boolean": [True, None],
        "decimal(38,1)": [f"{10**36}.1", None],
        "date": ["infinity", "0044-03-15 (BC)"],
        "timestamp": ["12000-01-01 00:00:00", "-infinity"],
        "timestamp_ns": ["2024-01-01 00:00:00.000000001", None],
        "time_ns": ["24:00:00", "00:00:00.000000001"],
        "interval": ["1 month 2 days", None],
        "uuid": [str(UUID(int=5)), None],
        "list": [[str(2**63 - 1), None], None],
    }
    columns = [column(1, name, name, *[column(2, "element", "int64")] * (name == "list")) for name in values]
    scan = Scan(plan(columns, [], inlined={"row_ids": [0, 1], "rows": list(zip(*values.values(), strict=True))}))
    frame, table = scan.to_pandas(), scan.to_arrow()
    assert list(frame.columns) == list(values)
    assert [frame[name][0] for name in ("int64", "uint64", "list")] == [2**63 - 1, 2**64 - 1, [2**63 - 1, None]]
    assert frame["decimal(38,1)"][0] == Decimal(values["decimal(38,1)"][0])
    assert math.isnan(frame["float64"][0]) and frame["float64"].isna().tolist() == [False, True]
    assert pa.table(frame).drop_columns("float64").equals(table.drop_columns("float64"))


def test_a_missing_optional_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="to_pandas needs pandas: pip install pandas"):
        Scan(plan(NUMBER, [])).to_pandas()
