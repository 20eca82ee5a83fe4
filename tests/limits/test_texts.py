"""Limits on the texts and the lists that a request may store or name."""

import pytest

from tests.blackbox.support import append, create, imaginary, insert
from tests.limits.page import tries
from tests.limits.trying import columns, committing, try_both, try_past


@tries("`author`, `message`, `extra_info`, `receipt` or `encryption_key`")
@pytest.mark.parametrize("member", ["author", "message", "extra_info"])
def test_notes(lake, limit, member):
    try_both(lake, limit, lambda size: lake.tarn.commit(insert("t", [1]), **{member: "a" * size}))
    assert len(lake.tarn.get("snapshots", limit=1).ok()["snapshots"][0][member]) == limit.value


@tries("`author`, `message`, `extra_info`, `receipt` or `encryption_key`")
def test_receipts(lake, limit):
    try_both(lake, limit, lambda size: lake.tarn.commit(insert("t", [1]), key=f"run{size}", receipt="a" * size))


@tries("`author`, `message`, `extra_info`, `receipt` or `encryption_key`")
def test_encryption_key(lake, limit):
    try_past(lake, limit, committing(lake, lambda size: append("t", imaginary("a") | {"encryption_key": "a" * size})))


@tries("texts in a page of snapshots, views or macros")
def test_texts_of_a_page(lake, limit):
    def first_page():
        return [view["name"] for view in lake.tarn.get("views").ok()["views"]]

    lake.tarn.commit(*({"op": "create_view", "view": name, "sql": "SELECT 1"} for name in "ab")).ok()
    lake.sql("UPDATE ducklake_view SET sql = rpad(sql, %s)", [limit.value // 2])
    assert first_page() == ["a", "b"]
    lake.tarn.commit({"op": "set_comment", "view": "b", "comment": "c"}).ok()
    assert first_page() == ["a"]


TEXTS = {
    "table": lambda text: create("u", comment=text),
    "column": lambda text: create("u") | {"columns": [{"name": "x", "type": "int32", "comment": text}]},
    "set_comment": lambda text: {"op": "set_comment", "table": "t", "comment": text},
    "view": lambda text: {"op": "create_view", "view": "v", "sql": "SELECT 1", "comment": text},
    "default": lambda text: {"op": "add_column", "table": "t", "column": "y", "type": "varchar", "default": text},
}


@tries("comment, or default that is a value")
@pytest.mark.parametrize("place", TEXTS)
def test_texts(lake, limit, place):
    try_both(lake, limit, committing(lake, lambda size: TEXTS[place]("a" * size)))


@tries("keys of `partition_by` or of `sort_by`")
@pytest.mark.parametrize("member", ["partition_by", "sort_by"])
def test_keys_of_a_table_that_can_be_flushed(lake, limit, member):
    try_both(lake, limit, committing(lake, lambda size: create("u", columns(size), **{member: list(columns(size))})))
    lake.tarn.commit(insert("u", list(range(limit.value)))).ok()
    lake.job("flush", "u")
    assert [file["record_count"] for file in lake.scan("u")["files"]] == [1]
