"""A small lake that has one of everything: files, inlined rows, deletes, a tag, a consumer and an idempotency key."""

from tests.blackbox.support import create, insert, singles

KEYED = insert("events", [1000])
TAGGED = singles([*range(100), 1000])
ROWS = singles([*range(50, 100), 1000, 1001])


def fill(server, duck):
    server.commit(create("events")).ok()
    first = server.commit(KEYED, key="once").ok()
    duck("INSERT INTO events FROM range(100)")
    server.commit({"op": "create_tag", "tag": "full"}).ok()
    server.post("consumers/mirror", {"table": "events", "snapshot": first["snapshot"]["id"]}).ok()
    duck("DELETE FROM events WHERE x < 50")
    server.commit(insert("events", [1001])).ok()
    return first
