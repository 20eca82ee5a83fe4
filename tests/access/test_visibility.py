"""What a caller may not read shows up nowhere, and looks like what does not exist."""

import json

import pytest

from tests.blackbox.support import create, import_files, insert

MACRO = {"dialect": "duckdb", "sql": "1", "type": "scalar"}
# Every hidden name and text has `secret` in it. Each is paired with a name that nothing has.
NAMES = [("s.secret", "s.secrex"), ("s.secret_view", "s.secret_viex"), ("secrets.secret", "secretx.secret")]
REQUESTS = [
    ("GET", "tables/NAME", None),
    ("GET", "views/NAME", None),
    ("GET", "snapshots?table=NAME", None),
    ("GET", "consumers?table=NAME", None),
    ("GET", "grants?table=NAME", None),
    ("DELETE", "consumers/secret?table=NAME", None),
    ("POST", "consumers/a", {"table": "NAME", "snapshot": 1}),
    ("POST", "grants", {"table": "NAME", "level": "read", "token": "root"}),
    ("POST", "plan", {"scans": [{"table": "NAME"}]}),
    ("POST", "plan", {"scans": [{"table": "NAME", "table_id": 0, "filter": "secret_colum = 1"}]}),
    ("POST", "changes", {"table": "NAME", "after_snapshot": 1}),
    ("POST", "commit", {"operations": [insert("NAME", {"secret_colum": 1})]}),
    ("POST", "commit", {"operations": [insert("NAME", [1])], "base_snapshot": 0}),
    ("POST", "commit", {"operations": [create("NAME")]}),
    ("POST", "commit", {"operations": [create("NAME", if_not_exists=True)]}),
    ("POST", "commit", {"operations": [import_files("NAME", "a.parquet", create=True)]}),
    ("POST", "commit", {"operations": [{"op": "drop_table", "table": "NAME", "if_exists": True}]}),
    ("POST", "commit", {"operations": [{"op": "drop_view", "view": "NAME", "if_exists": True}]}),
    ("POST", "commit", {"operations": [{"op": "restore_table", "table": "NAME", "to_snapshot": 1}]}),
    ("POST", "commit", {"operations": [{"op": "rename_table", "table": "s.mine", "to": "NAME"}]}),
    (
        "POST",
        "commit",
        {"operations": [insert("s.mine", [1])], "require": [{"table": "NAME", "no_rows_match": "true"}]},
    ),
    ("POST", "commit", {"operations": [insert("s.mine", [1])], "reads": [{"table": "NAME"}], "base_snapshot": 1}),
]


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as lake:
        admin = lake.serve_guarded()
        admin.commit(
            {"op": "create_schema", "schema": "secrets"},
            {"op": "create_schema", "schema": "s"},
            create("s.secret", {"secret_column": "int64"}),
            create("s.mine"),
            create("secrets.secret"),
            create("secrets.mine"),
            {"op": "create_view", "view": "s.secret_view", "sql": "SELECT 1"},
            {"op": "create_macro", "macro": "s.secret_macro", "implementations": [MACRO]},
            {"op": "create_tag", "tag": "secret"},
            message="secret beginnings",
        ).ok()
        admin.commit(insert("s.secret", [1]), author="secret agent", key="hidden").ok()
        admin.commit(insert("s.mine", [1]), message="for all", key="shown").ok()
        admin.commit(insert("s.mine", [2]), insert("s.secret", [2]), extra_info="secret", key="mixed").ok()
        admin.post("consumers/secret", {"table": "s.secret", "snapshot": 1}).ok()
        # The caches must hide what they hold.
        admin.plan({"table": "s.secret"}, {"table": "secrets.secret"}).ok()
        lake.guest = lake.caller("admin table s.mine")
        yield lake


def answer(lake, request, name):
    method, path, body = request
    reply = lake.guest.request(
        method, path.replace("NAME", name), body and json.dumps(body).replace("NAME", name).encode()
    )
    assert reply.status in (403, 404)
    return reply.status, reply.body.decode().replace(name, "NAME").replace(f"schema {name.split('.')[0]}", "SCHEMA")


@pytest.mark.parametrize("request_", REQUESTS, ids=str)
def test_a_hidden_name_is_answered_like_one_that_nothing_has(lake, request_):
    for hidden, absent in NAMES:
        assert answer(lake, request_, hidden) == answer(lake, request_, absent)
        assert "secret" not in answer(lake, request_, absent)[1]


@pytest.mark.parametrize(
    "request_",
    [
        *(("GET", f"{route}?schema=NAME", None) for route in ("schemas", "tables", "views", "macros", "grants")),
        ("POST", "commit", {"operations": [{"op": "create_schema", "schema": "NAME"}]}),
        ("POST", "commit", {"operations": [{"op": "drop_schema", "schema": "NAME", "if_exists": True}]}),
    ],
)
def test_so_is_a_hidden_schema(lake, request_):
    assert answer(lake, request_, "secrets") == answer(lake, request_, "secretx")


def test_so_is_a_hidden_id(lake):
    hidden = lake.table_id("secret")
    for ask in (
        lambda id: lake.guest.post("changes", {"table_id": id}),
        lambda id: lake.guest.get("consumers", table_id=id),
    ):
        errors = [ask(id).error(404, "table_not_found") for id in (hidden, 999)]
        assert errors[0] == errors[1] | {"message": errors[1]["message"].replace("999", str(hidden))}


def test_a_page_token_of_someone_else_opens_nothing(lake):
    token = lake.tarn.post("changes", {"table": "s.secret", "limit": 1}).ok()["next_page_token"]
    lake.guest.post("changes", {"page_token": token}).error(404, "table_not_found")


def test_lists_hold_only_what_is_granted_and_pages_do_not_count_the_rest(lake):
    def listed(route):
        page = lake.guest.get(route, limit=1).ok()
        assert page["next_page_token"] is None
        return [found["name"] for found in page[route]]

    assert [listed(route) for route in ("schemas", "tables", "views", "macros")] == [["s"], ["mine"], [], []]
    assert b"secret" not in lake.guest.get("consumers").body + lake.guest.get("tags").body


def test_details_are_those_of_granted_tables_alone(lake):
    mine = lake.tarn.get("tables/s.mine").ok()
    page = lake.guest.get("tables", details="true", limit=1).ok()
    assert page["tables"] == [{key: mine[key] for key in ("id", "schema", "name", "table", "comment", "columns")}]
    assert page["next_page_token"] is None


def test_details_leave_out_a_hidden_table_between_granted_ones(new_lake):
    with new_lake() as lake:
        hidden = create("secret", {"secret_column": "int64"}, comment="secret")
        lake.serve_guarded().commit(create("a"), hidden, create("b")).ok()
        reply = lake.caller("read table a", "read table b").get("tables", details="true")
        assert [(found["name"], len(found["columns"])) for found in reply.ok()["tables"]] == [("a", 1), ("b", 1)]
        assert b"secret" not in reply.body


def test_history_shows_own_changes_and_no_words_about_others(lake):
    reply = lake.guest.get("snapshots")
    history = {found["id"]: (found["message"], found["changes"]) for found in reply.ok()["snapshots"]}
    own = [{"kind": "inlined_insert", "id": lake.table_id("mine") - 2}]
    made = [{"kind": "created_schema", "schema": "s"}, {"kind": "created_table", "schema": "s", "name": "mine"}]
    assert history == {4: (None, own), 3: ("for all", own), 1: (None, made)}
    others = [lake.guest.get("snapshots", table="s.mine"), *(lake.guest.get(f"snapshots/{id}") for id in range(5))]
    assert [(other.status, b"secret" in other.body) for other in [reply, *others]] == [(200, False)] * 7
    assert lake.guest.get("snapshots/2").ok()["changes"] == []


@pytest.mark.parametrize(
    ("operation", "is_shown"),
    [
        ({"op": "set_option", "name": "auto_compact", "value": False, "table": "s.hidden"}, False),
        ({"op": "set_option", "name": "auto_compact", "value": False, "schema": "s"}, False),
        ({"op": "create_tag", "tag": "hidden"}, False),
        ({"op": "set_option", "name": "auto_compact", "value": False, "table": "mine"}, True),
        ({"op": "set_option", "name": "auto_compact", "value": False}, True),
    ],
    ids=["hidden table", "hidden schema", "tag", "own table", "lake"],
)
def test_words_about_a_hidden_option_or_tag_are_hidden_too(new_lake, operation, is_shown):
    with new_lake() as lake:
        admin = lake.serve_guarded()
        admin.commit({"op": "create_schema", "schema": "s"}, create("s.hidden"), create("mine")).ok()
        snapshot = admin.commit(insert("mine", [1]), operation, message="words").ok()["snapshot"]["id"]
        guest, owner = lake.caller("read table mine"), lake.caller("read table mine", "read schema s")
        found = [guest.get(f"snapshots/{snapshot}").ok(), guest.get("snapshots").ok()["snapshots"][0]]
        assert [(record["id"], record["message"]) for record in found] == [
            (snapshot, "words" if is_shown else None)
        ] * 2
        assert owner.get(f"snapshots/{snapshot}").ok()["message"] == (None if "tag" in operation else "words")


def test_a_stored_reply_goes_to_those_who_may_read_all_of_it(lake):
    first = lake.tarn.get("commits/shown").ok()
    assert lake.guest.get("commits/shown").ok() == first
    assert lake.guest.commit(insert("s.mine", [1]), message="for all", key="shown").ok() == first
    lake.guest.get("commits/hidden").error(404, "commit_not_found")
    for reply in (
        lake.caller("read table s.mine").get("commits/hidden"),
        lake.guest.get("commits/mixed"),
        lake.guest.commit(insert("s.secret", [1]), author="secret agent", key="hidden"),
    ):
        assert "has landed" in reply.error(403, "forbidden")["message"]
        assert b"snapshot" not in reply.body


def test_a_commit_that_made_and_dropped_a_table_can_be_resent_by_its_writer(lake):
    owner = lake.caller("admin schema main")
    operations = create("staging"), {"op": "drop_table", "table": "staging"}, create("kept")
    assert owner.commit(*operations, key="staged").ok() == owner.commit(*operations, key="staged").ok()


def test_a_writer_learns_that_its_table_was_renamed(lake):
    base = lake.tarn.commit(create("before")).ok()["snapshot"]["id"]
    writer = lake.caller("write table before")
    lake.tarn.commit({"op": "rename_table", "table": "before", "to": "after"}).ok()
    assert "renamed" in writer.commit(insert("before", [1]), base_snapshot=base).error(409, "conflict")["message"]
