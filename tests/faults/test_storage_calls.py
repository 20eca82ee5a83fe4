"""The first, second, ... Nth call to S3 fails, until the operation passes untouched."""

import io
import itertools
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import commit, delete_by_file, delete_positions, truncate
from tests.blackbox.support import append, create, imaginary, import_files, insert
from tests.faults.bucket import Bucket

# What a commit must answer when it meets the fault.
STATUSES = {"hang up": 200, "cut short": 200, "denied": 403, "outage": 503}
VALUES = list(range(6))


@pytest.fixture
def bucket():
    with Bucket() as started:
        yield started


@pytest.fixture
def remote(new_lake, bucket):
    """A lake in the bucket. The files are made in `lake`."""
    with new_lake() as created:
        created.data_path = "s3://bucket/"
        created.serve(*bucket.flags)
        yield created


def upload(bucket, described, key):
    bucket.objects[key] = Path(described["path"]).read_bytes()
    return described | {"path": f"s3://bucket/{key}"}


def values_of(remote, bucket, table):
    """Follows the plan into the bucket."""

    def column(file, name):
        return pq.read_table(io.BytesIO(bucket.objects[file["path"].removeprefix("s3://bucket/")]))[name].to_pylist()

    values = []
    for file in remote.scan(table)["files"]:
        gone = file.get("deleted_positions", []) + (column(file["delete_file"], "pos") if "delete_file" in file else [])
        values += [x for position, x in enumerate(column(file, "x")) if position not in gone]
    return sorted(values)


def imports(lake, remote, bucket, table):
    for x in VALUES[::2]:
        upload(bucket, lake.write(x, [x, x + 1]), f"in/{table}/{x}.parquet")
    commit(remote, create(table))
    return import_files(table, f"s3://bucket/in/{table}/*.parquet")


def restores(lake, remote, bucket, table):
    """Brings back two files, one of them with a delete file and an inlined delete."""
    parts = {"a": [0, 1, 2], "b": [3, 4, 5, 98, 99]}
    files = [upload(bucket, lake.write(name, parts[name]), f"main/{table}/{name}.parquet") for name in parts]
    commit(remote, create(table), append(table, *files))
    second = remote.scan(table)["files"][1]
    deletion = delete_by_file(lake, table, second, [3])
    deletion["files"] = [upload(bucket, deletion["files"][0], f"main/{table}/d.parquet")]
    commit(remote, deletion)
    target = commit(remote, delete_positions(table, second, 4))
    commit(remote, truncate(table))
    return {"op": "restore_table", "table": table, "to_snapshot": target}


@pytest.mark.parametrize("family", [imports, restores])
def test_a_commit_is_whole_or_leaves_nothing(lake, remote, bucket, report, family):
    outcomes = Counter()
    for number, (fault, status) in enumerate(STATUSES.items()):
        for nth in itertools.count(1):
            table = f"t{number}_{nth}"
            operation = family(lake, remote, bucket, table)
            head, objects = remote.head(), dict(bucket.objects)
            bucket.fail(fault, nth)
            reply = remote.tarn.commit(operation, base_snapshot=head)
            was_struck = bucket.calls >= nth
            bucket.fail(None)
            assert reply.status == (status if was_struck else 200), (fault, nth, reply.body)
            if reply.status != 200:
                assert (remote.head(), values_of(remote, bucket, table)) == (head, [])
                # An outage also fails the removal of copies, which are then orphans.
                assert bucket.objects == objects or (fault == "outage" and objects.items() <= bucket.objects.items())
                commit(remote, operation)
            assert (remote.head(), values_of(remote, bucket, table)) == (head + 1, VALUES)
            if not was_struck:
                break
            outcomes[reply.status] += 1
        assert nth > 3
    report(outcomes)


def test_starting_plans_changes_and_other_commits_need_no_storage(remote, bucket):
    bucket.fail("outage")
    server = remote.serve(*bucket.flags)
    commit(remote, create("t"), append("t", imaginary("a")), insert("t", [1]))
    [file] = remote.scan("t", presign=True)["files"]
    commit(remote, delete_positions("t", file, 0))
    commit(remote, truncate("t"))
    assert len(server.post("changes", {"table": "t"}).ok()["snapshots"]) == 3
    assert bucket.calls == 0
