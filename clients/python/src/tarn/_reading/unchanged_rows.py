"""Tells which updates of the change feed left their row as it was."""

import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc


def same_rows(before: pa.Table, after: pa.Table) -> pa.Array:
    """For two tables of one schema and length: whether each row has the same values in both."""
    same = pa.repeat(True, before.num_rows)
    for old, new in zip(before.columns, after.columns, strict=True):
        same = pc.and_(same, _same_values(old.combine_chunks(), new.combine_chunks()))
    return same


def _same_values(old: pa.Array, new: pa.Array) -> pa.Array:
    """NULL equals NULL. Floats are compared by their bits, so NaN equals NaN, and -0.0 differs from 0.0."""
    kind = old.type
    if isinstance(kind, pa.BaseExtensionType):
        return _same_values(old.storage, new.storage)
    if pa.types.is_null(kind):
        return old.is_null()
    if pa.types.is_struct(kind):
        same = pa.repeat(True, len(old))
        for fields in zip(old.flatten(), new.flatten(), strict=True):
            same = pc.and_(same, _same_values(*fields))
    elif pa.types.is_map(kind):
        same = _same_lists(*(pa.ListArray.from_arrays(side.offsets, side.values) for side in (old, new)))
    elif pa.types.is_nested(kind):
        same = _same_lists(old, new)
    elif pa.types.is_floating(kind) or pa.types.is_interval(kind):
        same = pc.equal(old.view(pa.binary(kind.byte_width)), new.view(pa.binary(kind.byte_width)))
    else:
        same = pc.equal(old, new)
    return pc.if_else(pc.or_(old.is_null(), new.is_null()), pc.and_(old.is_null(), new.is_null()), same)


def _same_lists(old: pa.Array, new: pa.Array) -> pa.Array:
    same_length = pc.equal(pc.list_value_length(old), pc.list_value_length(new)).fill_null(False)
    old, new = old.filter(same_length), new.filter(same_length)
    differing = pc.list_parent_indices(old).filter(pc.invert(_same_values(old.flatten(), new.flatten())))
    return pc.replace_with_mask(same_length, same_length, pc.invert(pc.is_in(pa.arange(0, len(old)), differing)))


def find_unchanged_ids(
    images: Iterable[tuple[bool, pa.RecordBatch]], schema: pa.Schema, updated: pa.Array, rows_at_once: int
) -> pa.Array:
    """Ascending: those of the ascending ids in `updated` whose two images are equal.

    `images` gives the rows of those ids in any order, with True for the old ones. Their first column is the id. They
    wait in a temporary file, split into ranges of `rows_at_once` ids, so that only one range is ever in memory.
    """
    starts = [updated[index].as_py() for index in range(0, len(updated), rows_at_once)]
    batch_numbers: dict[tuple[int, bool], list[int]] = defaultdict(list)
    unchanged = []
    with tempfile.TemporaryFile() as spill:
        with pa.ipc.new_file(spill, schema) as writer:
            for is_old, batch in images:
                for part, rows in _split_by_id(batch, starts):
                    batch_numbers[part, is_old].append(writer.stats.num_record_batches)
                    writer.write_batch(rows)
        reader = pa.ipc.open_file(spill)
        for part in range(len(starts)):
            before, after = (
                _sort_by_id(pa.Table.from_batches(map(reader.get_batch, batch_numbers[part, is_old]), schema))
                for is_old in (True, False)
            )
            # DuckDB's merge can give one id to two rows. Those cannot be paired.
            if before.column(0).equals(after.column(0)):
                ids = before.column(0).combine_chunks()
                changed = ids.filter(pc.invert(same_rows(before, after)))
                unchanged.append(ids.filter(pc.invert(pc.is_in(ids, changed))))
    return pa.chunked_array(unchanged, pa.int64()).combine_chunks()


def _sort_by_id(rows: pa.Table) -> pa.Table:
    return rows.take(pc.sort_indices(rows.column(0)))


def _split_by_id(batch: pa.RecordBatch, starts: list[int]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows of each range of ids, with the range's position in `starts`."""
    batch = batch.take(pc.sort_indices(batch.column(0)))
    while batch.num_rows:
        ids = batch.column(0)
        following = bisect_right(starts, ids[0].as_py())
        count = len(ids) if following == len(starts) else pc.less(ids, starts[following]).true_count
        yield following - 1, batch.slice(0, count)
        batch = batch.slice(count)
