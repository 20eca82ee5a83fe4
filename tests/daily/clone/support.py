"""Short spellings for the tests of clone_table, publish_table and revert_snapshot."""

from pathlib import Path

from tarn import Client

from tests.blackbox.support import ordered


def clone(table, source, **members):
    return {"op": "clone_table", "table": table, "from": source, **members}


def publish(table, source):
    return {"op": "publish_table", "table": table, "from": source}


def revert(table, snapshot):
    return {"op": "revert_snapshot", "table": table, "snapshot": snapshot}


def drop(table):
    return {"op": "drop_table", "table": table}


def fill(table, first, end):
    """Up to ten rows are inlined."""
    return f"INSERT INTO {table} (x, s) SELECT i, 'v' || (i % 3) FROM range({first}, {end}) r(i)"


def make(lake, table, *ranges):
    lake.duck(f"CREATE TABLE {table} (x INTEGER, s VARCHAR)")
    return [run(lake, fill(table, *numbers)) for numbers in ranges]


def make_sorted(lake, table, *ranges):
    """DuckDB 1.5's merge of this table gives the rows each other's ids."""
    make(lake, table)
    lake.duck(f"ALTER TABLE {table} SET SORTED BY (x DESC)")
    return [run(lake, fill(table, *numbers)) for numbers in ranges]


def run(lake, statements):
    lake.duck(statements)
    return lake.head()


def commit(lake, *operations, **members):
    """The first operation's result."""
    return lake.tarn.commit(*operations, **members).ok()["results"][0]


def refused(lake, status, code, *operations):
    with lake.unchanged():
        return lake.tarn.commit(*operations).error(status, code)


def state(lake, table):
    """The rows with their ids, on which DuckDB and Tarn's plan must agree."""
    found = ordered(lake.duck(f"SELECT *, rowid FROM {table}"))
    assert lake.read(table, with_row_ids=True) == found
    assert lake.duck(f"SELECT count(*) FROM {table}") == [(len(found),)]
    return found


def keys(lake, table):
    return sorted(row[0] for row in state(lake, table))


def paths(lake, table):
    return [Path(file["path"]) for file in lake.scan(table)["files"]]


def feed(lake, table, after):
    """Each change as its kind and its row's x."""
    changes = Client(lake.tarn.url).changes(table, after_snapshot=after).to_arrow().to_pylist()
    return sorted((change["_change"], change["x"]) for change in changes)


def duckdb_maintains(lake, *calls):
    """In a client of its own, since DuckDB 1.5's maintenance can break its caches."""
    with lake.attach() as duck:
        for call in calls:
            duck(f"CALL ducklake_{call}")
    vars(lake).pop("duck", None)


def duckdb_clears(lake):
    duckdb_maintains(
        lake,
        "expire_snapshots($lake, older_than => now())",
        "cleanup_old_files($lake, cleanup_all => true)",
        "delete_orphaned_files($lake, cleanup_all => true)",
    )


def tarn_clears(lake):
    for kind in ("expire", "cleanup", "orphans"):
        lake.job(kind, older_than="0s")


def assert_sound(lake, *tables):
    for table in tables:
        assert lake.job("check", table)["findings"] == []
