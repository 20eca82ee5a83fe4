"""Limits on names, columns, views and macros."""

import pytest

from tests.blackbox.support import create
from tests.limits.page import tries
from tests.limits.trying import columns, committing, nothing_written, struct, try_both, try_past


def view(sql="SELECT 1", name="v", **members):
    return {"op": "create_view", "view": name, "sql": sql, **members}


def macro(*implementations, name="m"):
    return {"op": "create_macro", "macro": name, "implementations": implementations}


def parameters(count):
    return [{"name": f"p{number}"} for number in range(count)]


def table_of(column):
    return create("u") | {"columns": [column]}


def add_column(path):
    return {"op": "add_column", "table": "u", "column": path, "type": "int32"}


NAMED = {
    "schema": lambda name: {"op": "create_schema", "schema": name},
    "table": create,
    "column": lambda name: create("u", {name: "int32"}),
    "renamed table": lambda name: {"op": "rename_table", "table": "t", "to": name},
    "view": lambda name: view(name=name),
    "macro": lambda name: macro({"sql": "1"}, name=name),
    "tag": lambda name: {"op": "create_tag", "tag": name},
}


@tries("name")
def test_names(lake, limit):
    def consume(size):
        return lake.tarn.post(f"consumers/{'n' * size}", {"table": "t", "snapshot": lake.head()})

    try_both(lake, limit, consume)
    for letter, operation in zip("abcdefg", NAMED.values(), strict=True):
        try_both(
            lake, limit, lambda size, letter=letter, operation=operation: lake.tarn.commit(operation(letter * size))
        )


@tries("parts of a schema's name")
def test_name_parts(new_lake, limit):
    with new_lake() as lake:
        lake.serve("--format-version", "1.1")

        def send(size):
            return lake.tarn.commit(*(NAMED["schema"](".".join("s" * depth)) for depth in range(1, size + 1)))

        try_both(lake, limit, send)


@tries("columns of a table")
def test_columns(lake, limit):
    try_both(lake, limit, committing(lake, lambda size: create("u", columns(size))))
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(add_column("more")))


@tries("fields of a struct")
def test_fields(lake, limit):
    def operation(size):
        return table_of({"name": "x", "type": "struct", "children": create("u", columns(size))["columns"]})

    try_past(lake, limit, committing(lake, lambda size: create("u", {"x": struct(size)})), way=1)
    try_both(lake, limit, committing(lake, operation))
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(add_column("x.more")))


@tries("nesting of a type")
def test_type_depth(lake, limit):
    def column(depth):
        return {"name": "x"} | (
            {"type": "int32"} if depth == 1 else {"type": "struct", "children": [column(depth - 1)]}
        )

    try_both(lake, limit, committing(lake, lambda depth: create("w", {"x": "int32" + "[]" * (depth - 1)})), way=1)
    try_both(lake, limit, committing(lake, lambda depth: table_of(column(depth))))
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(add_column("x." * (limit.value - 1) + "y") | {"type": "int32[]"}))


@tries("digits of a decimal")
def test_decimal(lake, limit):
    try_both(lake, limit, committing(lake, lambda size: create("u", {"x": f"decimal({size}, 0)"})))


@tries("buckets of a partition key")
def test_buckets(lake, limit):
    send = committing(lake, lambda size: create("u", partition_by=[f"bucket({size}, x)"]))
    try_both(lake, limit, send, naming="bucket")


WITH_SQL = {
    "view": lambda sql: view(sql("SELECT ")),
    "macro": lambda sql: macro({"sql": sql("")}),
    "default": lambda sql: table_of({"name": "x", "type": "int32", "default": sql(""), "default_is_expression": True}),
}


@tries("SQL of a view, a macro or a default")
@pytest.mark.parametrize("holder", WITH_SQL)
def test_sql_size(lake, limit, holder):
    try_both(lake, limit, committing(lake, lambda size: WITH_SQL[holder](lambda start: f"{start}1".ljust(size))))


@tries("nesting of brackets in that SQL")
def test_sql_depth(lake, limit):
    try_both(lake, limit, committing(lake, lambda depth: view(f"SELECT {'(' * depth}1{')' * depth}")))


@tries("time for DuckDB to parse one commit's SQL")
def test_parsing_time(lake, limit):
    program = lake.folder / "stuck"
    program.write_text(f"#!/bin/sh\nexec /bin/sleep {3 * limit.value}\n")
    program.chmod(0o755)
    server = lake.replica("--duckdb", program)
    with nothing_written(lake):
        limit.refuses(server.commit(macro({"sql": "1"})))


@tries("column aliases of a view")
def test_aliases(lake, limit):
    try_both(lake, limit, committing(lake, lambda size: view(column_aliases=list(columns(size)))))


@tries("implementations of a macro")
def test_implementations(lake, limit):
    def operation(size):
        return macro(*({"sql": "1", "parameters": parameters(count)} for count in range(size)))

    try_both(lake, limit, committing(lake, operation))


@tries("parameters of an implementation")
def test_parameters(lake, limit):
    try_both(lake, limit, committing(lake, lambda size: macro({"sql": "1", "parameters": parameters(size)})))
