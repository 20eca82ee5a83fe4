"""The two sides of a limit."""

import contextlib


def fingerprint(lake):
    """Cheaper than `lake.contents()` for lakes as large as these: a rolled-back write leaves every count as it was."""
    counts = lake.sql("""
        SELECT table_name, query_to_xml(format('SELECT count(*) FROM %I', table_name), true, false, '')::text
        FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1""")
    return counts, sorted(lake.folder.glob("data/**/*"))


@contextlib.contextmanager
def nothing_written(lake):
    before = fingerprint(lake)
    yield
    assert fingerprint(lake) == before


def try_past(lake, limit, send, **expected):
    """`send` takes a size and returns the reply."""
    with nothing_written(lake):
        limit.refuses(send(limit.value + 1), **expected)


def try_both(lake, limit, send, **expected):
    """Returns the document of the reply at the limit."""
    try_past(lake, limit, send, **expected)
    return send(limit.value).ok()


def committing(lake, operation):
    """A `send` for one operation, made by `operation` from the size."""
    return lambda size: lake.tarn.commit(operation(size))


def columns(count, kind="int32"):
    return {f"c{number}": kind for number in range(count)}


def struct(count, prefix="f"):
    return f"struct<{', '.join(f'{prefix}{number} int32' for number in range(count))}>"


def add_idle_snapshots(lake, count):
    """As another writer's commits to another table leave them."""
    lake.sql(
        """WITH head AS (SELECT * FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1),
                added AS (INSERT INTO ducklake_snapshot
                          SELECT snapshot_id + n, now(), schema_version, next_catalog_id, next_file_id
                          FROM head, generate_series(1, %s) n RETURNING snapshot_id)
           INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made)
           SELECT snapshot_id, 'inserted_into_table:999' FROM added""",
        [count],
    )
