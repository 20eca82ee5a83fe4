"""The recipe of docs/operators/maintenance.md for erasing one person's rows."""

import pyarrow.parquet as pq

from tests.maintenance.watching import expire_and_clean_up, stored_files

PERSON = "zz-erased-person"


def holders(lake):
    """The files, footers included, and the catalog's tables that have the name."""
    files = [
        path
        for path in stored_files(lake)
        if PERSON in str(pq.read_table(path).to_pylist()) or PERSON.encode() in path.read_bytes()
    ]
    return files + [name for _, name, text in lake.contents() if PERSON in text or PERSON.encode().hex() in text]


def test_no_file_or_table_holds_the_rows_afterwards(lake):
    lake.duck(f"""
        CREATE TABLE t (name VARCHAR, n INT, secret VARCHAR);
        INSERT INTO t SELECT if(range = 7, '{PERSON}', 'other'), range, NULL FROM range(1000);
        INSERT INTO t VALUES ('{PERSON}', 1, '{PERSON}'), ('other', 2, NULL)""")
    lake.job("flush", "t")
    lake.job("compact", "t")
    lake.duck(f"""
        INSERT INTO t VALUES ('{PERSON}', 3, NULL), ('other', 4, NULL);
        ALTER TABLE t DROP secret; UPDATE t SET n = -n WHERE name = '{PERSON}';
        INSERT INTO t SELECT '{PERSON}', range FROM range(20);
        BEGIN; INSERT INTO t SELECT '{PERSON}', range FROM range(20); COMMIT;
        COPY (SELECT '{PERSON}' AS name) TO '{lake.data_path}main/t/never-committed.parquet'""")
    others = lake.duck("SELECT rowid, * FROM t WHERE name = 'other' ORDER BY 1")
    assert len(holders(lake)) > 6

    lake.duck(f"DELETE FROM t WHERE name = '{PERSON}'")
    lake.job("compact", "t", purge=True)
    expire_and_clean_up(lake)
    lake.job("orphans", older_than="0s")

    assert holders(lake) == []
    assert lake.attach()("SELECT rowid, * FROM t ORDER BY 1") == others
    assert lake.job("check")["findings"] == []
