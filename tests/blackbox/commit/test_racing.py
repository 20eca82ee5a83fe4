"""Many writers at once, DuckDB among them."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tests.blackbox.support import (
    append,
    await_blocked_writer,
    concurrent_commit,
    create,
    imaginary,
    insert,
    singles,
    together,
)


def test_duckdb_with_its_default_retries_commits_among_busy_writers(lake):
    lake.tarn.commit(create("t")).ok()
    duck, servers = lake.duck, [lake.tarn, lake.replica()]
    numbers, finished = itertools.count(1000), threading.Event()

    def write_until_finished(server):
        written = {}
        while not finished.is_set() or not written:
            value = next(numbers)
            written[value] = server.commit(insert("t", [value])).ok()["snapshot"]["id"]
        return written

    with ThreadPoolExecutor(12) as pool:
        writers = [pool.submit(write_until_finished, server) for server in servers * 6]
        try:
            for start in range(0, 100, 20):
                duck(f"INSERT INTO t VALUES ({start}); INSERT INTO t FROM range({start + 1}, {start + 20})")
        finally:
            finished.set()
    written = {value: snapshot for writer in writers for value, snapshot in writer.result().items()}

    assert duck.rows("t") == lake.read("t") == singles([*range(100), *written])
    assert dict(duck("SELECT x, snapshot_id FROM t WHERE x >= 1000")) == written
    assert duck("SELECT count(DISTINCT rowid), min(x), max(x) FROM t") == [(100 + len(written), 0, max(written))]
    assert lake.head() == 1 + 10 + len(written)


def test_a_bad_commit_fails_alone_in_its_group(lake):
    lake.tarn.commit(create("t"), append("t", lake.write("taken", [0]))).ok()
    bad = [
        ([insert("t", [-1]), insert("missing", [1])], 404),
        ([create("never"), insert("t", ["text"])], 400),
        ([insert("t", [-2]), append("t", lake.write("taken", [0]))], 409),
        ([insert("t", [-3]), create("T")], 409),
    ]
    commits = [commit for x in range(1, 13) for commit in [([insert("t", [x])], 200), bad[x % len(bad)]]]

    with ThreadPoolExecutor(len(commits)) as pool:
        with concurrent_commit(lake):
            pending = [pool.submit(lake.tarn.commit, *operations) for operations, _ in commits]
            await_blocked_writer(lake)
            assert lake.read("t") == [(0,)]
        assert [reply.result().status for reply in pending] == [status for _, status in commits]

    assert lake.duck("SELECT list(x ORDER BY x), list(rowid ORDER BY rowid) FROM t") == [([*range(13)], [*range(13)])]
    assert lake.duck("SHOW TABLES") == [("t",)]
    assert lake.head() == 2 + 12


def test_racing_creators_each_keep_their_own_files_and_partitions(lake):
    servers = [lake.tarn, lake.replica()]

    def create_with_file(number):
        name = f"t{number}"
        file = imaginary(name, partition_values=[str(number)])
        return servers[number % 2].commit(create(name, partition_by=["x"]), append(name, file)).ok()

    together(create_with_file, range(12))
    assert sorted(
        lake.sql("""
        SELECT t.table_name, f.path, v.partition_value FROM ducklake_table t
        JOIN ducklake_data_file f USING (table_id)
        JOIN ducklake_partition_info p USING (table_id, partition_id)
        JOIN ducklake_file_partition_value v USING (table_id, data_file_id)""")
    ) == sorted((f"t{number}", f"t{number}.parquet", str(number)) for number in range(12))
    assert lake.sql("SELECT count(DISTINCT partition_id) FROM ducklake_partition_info") == [(12,)]


@pytest.mark.parametrize("operation", [create("u"), append("t", imaginary("a"))], ids=["table", "file"])
def test_of_racing_claims_to_one_name_exactly_one_wins(lake, operation):
    servers = [lake.tarn, lake.replica()]
    lake.tarn.commit(create("t")).ok()
    assert sorted(together(lambda server: server.commit(operation).status, servers * 6)) == [200] + [409] * 11


def test_a_duckdb_transaction_that_began_earlier_commits_after_tarn_unless_it_takes_the_same_name(lake):
    lake.duck("CREATE TABLE t (x BIGINT); BEGIN; INSERT INTO t FROM range(20); CREATE TABLE u AS FROM range(30)")
    lake.tarn.commit(insert("t", [20]), append("t", lake.write("a", [21])), create("v"), insert("v", [1])).ok()
    lake.duck("COMMIT")
    assert [lake.read(name) for name in "tuv"] == [singles(range(22)), singles(range(30)), [(1,)]]
    assert lake.duck("SELECT count(DISTINCT rowid), max(x) FROM t") == [(22, 21)]

    lake.duck("BEGIN; CREATE TABLE w (y INT)")
    lake.tarn.commit(create("w")).ok()
    with pytest.raises(duckdb.TransactionException, match="conflict"):
        lake.duck("COMMIT")


def test_a_flush_that_began_earlier_loses_no_inserted_row(lake):
    before = lake.tarn.commit(create("t"), insert("t", [1], [2], [3])).ok()["snapshot"]["id"]
    lake.duck("BEGIN; CALL ducklake_flush_inlined_data($lake)")
    lake.tarn.commit(insert("t", [4])).ok()
    for step in ["COMMIT", "CALL ducklake_flush_inlined_data($lake)"]:
        lake.duck(step)
        assert lake.duck.rows("t") == lake.read("t") == singles([1, 2, 3, 4])
        assert lake.read("t", snapshot=before) == singles([1, 2, 3])


def test_an_id_freed_by_expiry_is_not_used_again(lake):
    assert lake.tarn.commit(create("t"), insert("t", [1])).ok()["snapshot"]["id"] == 1
    lake.duck(
        "INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); CALL ducklake_expire_snapshots($lake, versions => [2])"
    )
    assert lake.tarn.commit(insert("t", [4])).ok()["snapshot"]["id"] == 4
    assert lake.duck("SELECT rowid, x FROM t ORDER BY x") == [(0, 1), (1, 2), (2, 3), (3, 4)]
