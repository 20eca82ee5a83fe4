"""Views and macros, as DuckDB sees them."""

import duckdb
import pytest

from tests.blackbox.support import create, insert


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def view(name, sql="SELECT 1", **members):
    return {"op": "create_view", "view": name, "sql": sql, **members}


def macro(name, sql="1", *parameters, kind="scalar", **members):
    implementation = {"sql": sql, "type": kind, "parameters": parameters}
    return {"op": "create_macro", "macro": name, "implementations": [implementation], **members}


def test_a_view_is_created_commented_renamed_replaced_and_dropped(lake, table):
    name, renamed = f"{table}_v", f"{table}_w"
    definition = view(name, f"SELECT x, x + 1 FROM {table};", column_aliases=['a,"b', "c"], comment="old")
    lake.tarn.commit(create(table), insert(table, [1]), definition).ok()
    assert lake.duck(f'SELECT "a,""b", c FROM {name}') == [(1, 2)]

    comments = f"SELECT view_name, comment FROM duckdb_views() WHERE database_name = $lake AND view_name ^@ '{table}_'"
    lake.tarn.commit({"op": "rename_view", "view": name, "to": renamed}).ok()
    assert lake.duck(comments) == [(renamed, "old")]
    lake.tarn.commit({"op": "set_comment", "view": renamed, "comment": None}).ok()
    assert lake.duck(comments) == [(renamed, None)]
    lake.tarn.commit(view(renamed)).error(409, "already_exists")
    lake.tarn.commit(view(renamed, "VALUES (5)", replace=True), view(renamed, if_not_exists=True)).ok()
    assert lake.duck(f"FROM {renamed}") == [(5,)]
    lake.tarn.commit({"op": "drop_view", "view": renamed}).ok()
    assert lake.duck(comments) == []


def test_a_macro_has_the_rows_that_duckdb_writes_and_can_be_sent_back(lake, table):
    lake.duck(f"CREATE MACRO {table}(a, b := 2) AS a * b, (s VARCHAR, t VARCHAR, u DATE, v := 'it''s') AS s || v")
    [listed] = [item for item in lake.tarn.get("macros").ok()["macros"] if item["name"] == table]
    operation = {"op": "create_macro", "macro": f"{table}_copy", "implementations": listed["implementations"]}
    copy_id = lake.tarn.commit(operation).ok()["results"][0]["macro_id"]

    for part in ("impl", "parameters"):
        query = f"SELECT to_jsonb(t) - 'macro_id' FROM ducklake_macro_{part} t WHERE macro_id = %s ORDER BY 1"
        assert lake.sql(query, [copy_id]) == lake.sql(query, [listed["id"]])
    assert lake.duck(f"SELECT {table}_copy(4), {table}_copy('a', 'b', DATE '2025-01-01')") == [(8, "ait's")]


def test_a_scalar_and_a_table_macro_share_a_name_and_are_dropped_together(lake, table):
    lake.tarn.commit(macro(table, "7"), macro(table, "FROM range(n)", {"name": "n"}, kind="table")).ok()
    lake.tarn.commit(macro(table)).error(409, "already_exists")
    lake.tarn.commit(macro(table, "8", replace=True), macro(table, "9", if_not_exists=True)).ok()
    assert lake.duck(f"SELECT {table}() FROM {table}(2)") == [(8,), (8,)]
    assert lake.duck("SELECT count(changes) > 0 FROM ducklake_snapshots($lake)") == [(True,)]

    lake.tarn.commit({"op": "drop_macro", "macro": table}).ok()
    assert lake.duck(f"FROM duckdb_functions() WHERE function_name = '{table}'") == []
    lake.tarn.commit({"op": "drop_macro", "macro": table}).error(404, "table_not_found")


def test_what_is_made_and_dropped_in_one_commit_leaves_nothing(lake, table):
    with lake.unchanged():
        lake.tarn.commit(
            view(table, comment="brief"),
            {"op": "rename_view", "view": table, "to": "other"},
            {"op": "drop_view", "view": "other"},
            {"op": "drop_view", "view": "other", "if_exists": True},
            macro(table, "a", {"name": "a", "default": 1}),
            {"op": "drop_macro", "macro": table},
            {"op": "drop_macro", "macro": table, "if_exists": True},
        ).ok()


@pytest.mark.parametrize(
    "sql",
    ["", " -- none", "'a", '"a', "$x$a$$", "E'a\\'", "1 /* a", "(1", "1)", "[1)", "1; 2", "1 +", "(a AND)", "SELECT 1"],
)
def test_sql_that_duckdb_cannot_parse_is_refused(lake, table, sql):
    with pytest.raises(duckdb.ParserException):
        duckdb.extract_statements(f"SELECT {sql}")
    error = lake.tarn.commit(macro(table, sql)).error(400, "invalid_request")
    assert error["pointer"] == "/operations/0/implementations/0/sql"
    lake.tarn.commit(view(table, f"SELECT {sql}" if sql != "SELECT 1" else "DROP TABLE t")).error(
        400, "invalid_request"
    )


@pytest.mark.parametrize(
    "sql",
    ["';('", "'it''s'", "E'\\')'", "$a$ ';$$ $a$", "1 /* ( /* ' */ */", "1 -- ';", "1.", "{'on': [1, 2][:]}.on", "2;"],
)
def test_sql_that_only_looks_broken_means_what_it_does_in_duckdb(lake, table, sql):
    lake.tarn.commit(macro(table, sql)).ok()
    assert lake.duck(f"SELECT {table}()") == lake.duck(f"SELECT {sql}")


@pytest.mark.parametrize(
    ("operation", "code"),
    [
        (macro("m", "1, 2"), "invalid_request"),
        (macro("m", "1", kind="table"), "invalid_request"),
        (macro("m", "1", {"name": "a", "type": "INT[]"}), "unsupported"),
        (macro("m", "1", {"name": "a", "type": "int32", "default": "x"}), "schema_mismatch"),
        (macro("m", "1", {"name": "a"}, {"name": "A"}), "invalid_request"),
        (macro("m", "1", {"name": "a", "default": 1}, {"name": "b"}), "invalid_request"),
        (macro("m") | {"implementations": []}, "invalid_request"),
        (macro("m") | {"implementations": [{"sql": "1"}, {"sql": "FROM t", "type": "table"}]}, "invalid_request"),
    ],
)
def test_a_macro_that_duckdb_could_not_load_or_call_is_refused(lake, operation, code):
    lake.tarn.commit(operation).error(400, code)


@pytest.mark.parametrize(
    ("rival", "operation"),
    [
        ("DROP VIEW {}.v", {"op": "rename_view", "view": "{}.v", "to": "w"}),
        ("CREATE OR REPLACE VIEW {}.v AS SELECT 2", {"op": "drop_view", "view": "{}.v"}),
        ("COMMENT ON VIEW {}.v IS 'theirs'", {"op": "set_comment", "view": "{}.v", "comment": "ours"}),
        ("CREATE TABLE {}.w (x INT)", view("{}.w")),
        ("DROP MACRO {}.m", {"op": "drop_macro", "macro": "{}.m"}),
        ("CREATE OR REPLACE MACRO {}.m() AS 2", macro("{}.m", replace=True)),
        ("DROP SCHEMA {} CASCADE", macro("{}.n")),
    ],
)
def test_naming_what_has_changed_since_the_base_is_a_conflict(lake, table, rival, operation):
    lake.tarn.commit({"op": "create_schema", "schema": table}, view(f"{table}.v"), macro(f"{table}.m")).ok()
    base = lake.head()
    lake.duck(rival.format(table))
    named = {key: operation[key].format(table) for key in ("view", "macro") if key in operation}
    message = lake.tarn.commit(operation | named, base_snapshot=base).error(409, "conflict")["message"]
    assert table in message
    assert f"snapshot {base + 1}" in message


def test_duckdb_refuses_to_drop_a_schema_that_got_a_macro_meanwhile(lake, table):
    lake.duck(f"CREATE SCHEMA {table}")
    with lake.attach() as late:
        late(f"BEGIN; DROP SCHEMA {table}")
        lake.tarn.commit(macro(f"{table}.m", "7")).ok()
        with pytest.raises(duckdb.TransactionException, match="conflict"):
            late("COMMIT")
    assert lake.duck(f"SELECT {table}.m()") == [(7,)]
