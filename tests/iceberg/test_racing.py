"""Loads and plans on two replicas, beside a writer and every kind of maintenance."""

import threading

from tests.blackbox.support import create, insert, together
from tests.iceberg.reading import assert_agrees, load, plan

ROUNDS = 24


def test_readers_get_every_committed_row_and_no_error(lake):
    lake.tarn.commit(create("t")).ok()
    servers, done, committed = [lake.tarn, lake.replica()], threading.Event(), [0]

    def write():
        try:
            for number in range(ROUNDS):
                lake.tarn.commit(insert("t", [number])).ok()
                committed[0] = number + 1
                kind = ("flush", "flush", "compact", "expire", "flush", "cleanup")[number % 6]
                lake.job(kind, **({"older_than": "0s"} if kind in ("expire", "cleanup") else {}))
        finally:
            done.set()

    def load_rows(server):
        summary = load(server, "t").ok()["metadata"]["snapshots"][-1]["summary"]
        return int(summary["total-records"]) - int(summary["total-position-deletes"])

    def plan_rows(server):
        reply = plan(server, "t").ok()
        files = [task["data-file"] for task in reply["file-scan-tasks"]]
        return sum(file["record-count"] for file in files) - sum(file["record-count"] for file in reply["delete-files"])

    def reader(count_rows, server):
        def run():
            while not done.is_set():
                least = committed[0]
                assert least <= count_rows(server) <= committed[0] + 1

        return run

    readers = [reader(count_rows, server) for count_rows in (load_rows, load_rows, plan_rows) for server in servers]
    together(lambda run: run(), [write, *readers])
    assert_agrees(lake, "t")
