"""Plans over Parquet files that a test has written, and a file system that records what is read."""

import io
import threading
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs


def column(column_id, name, type_name, *children, **members):
    return {"id": column_id, "name": name, "type": type_name, "children": list(children), **members}


def write(path, data, **options):
    table = pa.table(data)
    pq.write_table(table, path, **options)
    return {"id": 1, "path": f"test://{path}", "record_count": len(table), "row_id_start": 100}


def plan(columns, files, **members):
    scan = {"columns": columns, "files": files, "inlined": {"row_ids": [], "rows": []}, **members}
    return {"snapshot": {"id": 5}, "scans": [scan]}


class Storage(fs.FSSpecHandler):
    """Serves local files under any scheme. `before_read` is called with the path, on the thread that reads."""

    def __init__(self, before_read=lambda path: None):
        super().__init__(None)
        self.before_read = before_read
        self.reads = []
        self.opened = []

    @property
    def filesystem(self):
        return fs.PyFileSystem(self)

    @property
    def bytes_read(self):
        return sum(self.bytes_by_path.values())

    @property
    def bytes_by_path(self):
        total = Counter()
        for path, size in list(self.reads):
            total[path] += size
        return total

    def get_type_name(self):
        return "recording"

    def open_input_file(self, path):
        storage = self

        class File(io.FileIO):
            def read(self, size=-1):
                storage.before_read(path)
                data = super().read(size)
                storage.reads.append((path, len(data)))
                return data

        self.opened.append(file := File(path))
        return pa.PythonFile(file, "r")


def join_scan_threads():
    for thread in threading.enumerate():
        if thread.name.startswith("tarn-scan"):
            thread.join(60)
            assert not thread.is_alive()
