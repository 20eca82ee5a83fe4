"""Clones, publishes and reverts. Each returns False, having done nothing, if it does not apply."""

import copy
from dataclasses import replace

from tarn.errors import ConflictError

from tests.model.checks import Mismatch, expect
from tests.model.values import canonical

TABLE_LIMIT = 3


def _content(table):
    """What a clone takes from its source, and a publish gives back."""
    return {
        name: copy.deepcopy(getattr(table, name))
        for name in ("columns", "rows", "incarnations", "partition_by", "sort_by", "comment")
    }


def _as_read(table):
    rows = {table.identity(key): canonical(row) for key, row in table.read().items()}
    return repr(table.columns), rows, table.partition_by, table.sort_by, table.comment


def _share_row_ids(history, source, table):
    history.row_ids.setdefault(table.id, {}).update(history.row_ids.get(source.id, {}))


def _without_origin(table):
    return copy.deepcopy(replace(table, origin=None))


def clone_table(history, table):
    """Now and then from an earlier snapshot, where the source may be a table that has been dropped or renamed since."""
    if len(history.state.tables) >= TABLE_LIMIT or table.id in history.touched:
        return False
    source, at = table, {}
    if history.rng.random() < 0.4:
        spans = [(state, span) for state, span in history.spans(history.lake.snapshots()) if state.tables]
        state, span = history.rng.choice(spans)
        source, at = history.rng.choice(list(state.tables.values())), {"snapshot": span[0]}
    schema, name = history.rng.choice(history.state.schemas), history.name("t")
    clone = replace(source, id=history.number(), schema=schema, name=name, **_content(source))
    clone.origin, clone.cloned_at = _without_origin(source), at.get("snapshot")
    history.state.tables[clone.id] = clone
    history.touched[clone.id] = [clone_table]
    history.options[clone.id] = dict(history.options.get(source.id, {}))
    _share_row_ids(history, source, clone)
    history.call("clone_table", clone.sql_name, source.sql_name, **at)


def _may_doubt(history, clone, error):
    """Without the log, Tarn cannot always prove that maintenance was all that happened to the original."""
    if "rewritten by DuckDB" in str(error):
        return history.counts["rewrite", "duckdb"] > 0
    if "files replaced" in str(error):
        return history.counts["rewrite", "duckdb"] + history.lake.counts["job compact", "tarn"] > 0
    retained = history.lake.snapshots()
    return clone.cloned_at is not None and not set(range(clone.cloned_at, retained[-1])) <= set(retained)


def publish_table(history):
    tables = history.state.tables
    clones = [table for table in tables.values() if table.origin and table.origin.id in tables]
    if not clones:
        return False
    clone = history.rng.choice(clones)
    original, drops = tables[clone.origin.id], history.rng.random() < 0.3
    try:
        with history.lake.client.transaction() as history.writer:
            history.call("publish_table", original.sql_name, clone.sql_name)
            if drops:
                history.call("drop_table", clone.sql_name)
    except ConflictError as error:
        history.log.append(f"        -- refused: {error}")
        if original.writes == clone.origin.writes and not _may_doubt(history, clone, error):
            raise Mismatch(f"a publish that was refused although nobody wrote to {original.sql_name}") from error
        history.counts["publish_table refused", "tarn"] += 1
        # It can never be published, so it gives way to another.
        del tables[clone.id]
        history.writer = history.lake.client
        history.call("drop_table", clone.sql_name)
        return None
    finally:
        history.writer = history.lake.client
    expect(f"{original.sql_name}, which a publish has replaced", _as_read(original), _as_read(clone.origin))
    vars(original).update(_content(clone), writes=original.writes + 1)
    _share_row_ids(history, clone, original)
    clone.origin, clone.cloned_at = _without_origin(original), None
    if drops:
        del tables[clone.id]
    return None


def _by_identity(table, columns):
    return {table.identity(key): canonical(row) for key, row in table.read(columns).items()}


def _revertible(history, table):
    """Each snapshot that changed the rows, with the table before and after it."""
    retained, before = set(history.lake.snapshots()), None
    for version in history.versions:
        after = version.state.tables.get(table.id)
        if after is not None and {version.snapshot - 1, version.snapshot} <= retained:
            old = before or replace(after, rows={})
            if _by_identity(old, after.columns) != _by_identity(after, after.columns):
                yield version, old, after
        before = after


def _may_have_new_ids(history, error):
    """No sorted table is merged by DuckDB here. But Tarn doubts one whose files it has replaced by copies."""
    if "DuckDB's merge" in str(error):
        return any(history.counts[kind, "tarn"] for kind in ("publish_table", "revert_snapshot", "restore_table"))
    return "an Iceberg client" in str(error)


def revert_snapshot(history, table):
    """A load must be taken back, unless other writers may have given rows new ids. Anything else may be refused."""
    candidates = list(_revertible(history, table))
    if not candidates:
        return False
    version, before, after = history.rng.choice(candidates)
    old, new, now = (_by_identity(each, table.columns) for each in (before, after, table))
    removed = {identity for identity in new if new[identity] != old.get(identity)}
    returned = {identity for identity in old if old[identity] != new.get(identity)}
    # The model has room for one row of each key.
    if any(key in table.rows and table.identity(key) not in removed | returned for key, _ in returned):
        return False
    try:
        history.call("revert_snapshot", table.sql_name, version.snapshot)
    except ConflictError as error:
        history.log.append(f"        -- refused: {error}")
        if version.only_appends and not _may_have_new_ids(history, error):
            raise Mismatch(f"the revert of a load, which was refused: {error}") from error
        history.counts["revert_snapshot refused", "tarn"] += 1
        return False
    if returned:
        what = f"rows of snapshot {version.snapshot} that a revert has replaced"
        expect(f"{what}: missing", removed - now.keys(), set())
        expect(f"{what}: since", {i: now.get(i) for i in returned}, {i: new.get(i) for i in returned})
    for key, _ in removed & now.keys():
        del table.rows[key]
    for key, incarnation in returned:
        table.rows[key], table.incarnations[key] = copy.deepcopy(before.rows[key]), incarnation
    history.counts[f"revert_snapshot {'with deletes' if returned else 'of added rows'}", "tarn"] += 1
    return None
