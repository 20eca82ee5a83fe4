"""Hooks for Schemathesis. Random names would all end at a 404, so most are replaced with ones that exist."""

import itertools
import json
import os
import random
import urllib.request
from collections import Counter
from functools import cache
from urllib.parse import quote

import schemathesis

from tests.schema.sample import FILE, LEASED, SCRATCH

STEERED_SHARE = 0.93
TRIED = Counter()
FILE_NUMBERS = itertools.count()
TIMES = [f"{prefix}snapshot_time" for prefix in ("", "base_", "after_", "through_", "to_")]
COLUMNS = ["x", "s", "day", "fare", "n", "n.a", "l"]
TYPES = ["int32", "int64", "varchar", "float64", "date", "decimal(9,2)", "json", "int32[]", "struct<a int64>"]
TYPES_OF = {
    "create_macro": ["scalar"],
    "jobs": ["flush", "compact", "expire", "cleanup", "orphans", "check"],
    "tasks": ["flush", "compact"],
}
VALUES = [1, -1, 2.5, "a", "2024-06-01", None, {"a": 1}, [1]]
FILTERS = ["x > 1", "s LIKE 'a%' OR n.a IS NULL", "abs(x) = 1", {"type": "in", "term": "x", "values": [1, 2]}]
# Requests seldom get far with many of these at once.
SPARSE = {
    "snapshot",
    "timestamp",
    "tag",
    "page_token",
    "table_id",
    "table_ids",
    "presign",
    "expected_snapshot",
    "consumer",
}
SPARSE |= {f"{end}_{kind}" for end in ("after", "through", "to") for kind in ("timestamp", "tag")}
SPARSE |= {*TIMES, "require", "reads", "encryption_key", "partition_id", "partition_values", "row_ids", "children"}
SPARSE |= {
    "default_is_expression",
    "initial_default",
    "dialect",
    "footer_size",
    "format",
    "transform",
    "stats",
    "grants",
    "older_than",
    "max_removals",
    "purge",
}


@cache
def settings():
    return json.loads(os.environ["TARN_STEERING"])


def post(route, document):
    url = f"{settings()['url']}/v1/lakes/default/{route}"
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(document).encode(), settings()["headers"])
    ) as reply:
        return json.load(reply)


@cache
def scratch():
    """Makes anew what commits may have altered or dropped, and returns the reply."""
    # A path that comes again must have a file behind it.
    append = SCRATCH[1] | {"files": [FILE | {"path": f"scratch{next(FILE_NUMBERS)}.parquet"}]}
    reply = post("commit", {"message": "scratch", "operations": [SCRATCH[0], append, *SCRATCH[2:]]})
    post("consumers/audit", {"table": "scratch", "snapshot": reply["snapshot"]["id"]})
    post("tokens", {"name": f"spare{reply['snapshot']['id']}"})
    return reply | {"grant": post("grants", {"level": "read", "claim": "group", "value": str(reply["snapshot"]["id"])})}


@cache
def job_id():
    return post("jobs", {"type": "check", "table": "trips", "wait": True})["id"]


@cache
def task_id():
    """A lease on a file without a live row, which has no output and so can be committed at once."""
    leased = {"op": "append_files", "table": "leased", "files": [settings()["leased_file"]]}
    reply = post("commit", {"operations": [LEASED, leased]})
    files = [{"file_id": reply["results"][1]["first_file_id"], "positions": [0]}]
    delete = {"op": "delete_rows", "table": "leased", "files": files}
    post("commit", {"base_snapshot": reply["snapshot"]["id"], "operations": [delete]})
    return post("tasks", {"type": "compact", "table": "leased"})["tasks"][0]["id"]


def is_commit(path):
    return path.endswith("{lake}/commit")


def real_ids(path, snapshots):
    if "/tasks/" in path:
        return [task_id()]
    return [job_id()] if "/jobs/" in path else [scratch()["grant"]["id"]] if "/grants/" in path else snapshots


def real_values(path, operation):
    """What a parameter or member of each name may be replaced with."""
    head, files = scratch()["snapshot"], scratch()["results"][1]
    made, spare = [f"made{head['id']}"], f"spare{head['id']}"
    snapshots = [head["id"]] if operation or is_commit(path) else [head["id"], settings()["populated_at"]]
    tables = made if operation == "create_table" else ["scratch"] if is_commit(path) else ["scratch", "trips"]
    names = {"views": ["cheap"], "tables": tables, "consumers": ["audit"], "tokens": [*made, spare]}
    return {
        "lake": ["default"],
        "table": tables,
        "table_id": [files["table_id"]],
        "table_ids": [str(files["table_id"])],
        "snapshots": [",".join(map(str, snapshots))],
        "schema": ["main", "sales"] if operation is None else ["sales", *made],
        "view": ["scratch_view", *made],
        "macro": ["scratch_macro", *made],
        "name": next((found for kind, found in names.items() if f"/{kind}" in path), None)
        or (["parquet_compression", "target_file_size"] if operation == "set_option" else [*COLUMNS, *made]),
        "value": ["zstd", "1MB"],
        "token": [spare],
        "expires": ["7d", "2100-01-01T00:00:00Z"],
        "level": ["read", "write", "admin"],
        "to": made,
        "key": ["first"],
        "id": real_ids(path, snapshots),
        "older_than": ["0s", "7d", head["time"]],
        "lease": ["5m", "7d"],
        "consumer": ["audit"],
        "column": [*COLUMNS, *made],
        "columns": COLUMNS,
        "expression": COLUMNS,
        "partition_by": ["x", "year(day)", "bucket(4, s)"],
        "sort_by": ["x", "s DESC"],
        "type": TYPES_OF.get(operation or path.rpartition("/")[2], TYPES),
        "default": VALUES,
        "sql": ["a + 1"] if operation == "create_macro" else ["SELECT 1"],
        "filter": FILTERS,
        "no_rows_match": ["x < 0"],
        "rows": [{"x": 1}, {"s": "a", "n": {"a": 1}, "l": [1]}],
        "file_id": [files["first_file_id"]],
        "file_ids": [files["first_file_id"]],
        "positions": range(10),
        "delete_count": [3],
        "path": [f"{made[0]}-{number}.parquet" for number in range(9)],
        "paths": [settings()["file"]],
        "after_snapshot": snapshots,
        **dict.fromkeys(["snapshot", "base_snapshot", "through_snapshot", "to_snapshot"], snapshots),
        **dict.fromkeys(["timestamp", "after_timestamp", "through_timestamp", "to_timestamp", *TIMES], [head["time"]]),
        **dict.fromkeys(["tag", "after_tag", "through_tag", "to_tag"], ["scratch_tag"]),
    }


def steer(node, key, real, path, chance):
    if isinstance(node, list):
        return [steer(item, key, real, path, chance) for item in node]
    if isinstance(node, dict) and key not in ("rows", "filter", "no_rows_match", "default"):
        real = real_values(path, node["op"]) if isinstance(node.get("op"), str) else real
        sparse = SPARSE - ({"tag"} if "op" in node else {"snapshot"} if "/consumers/" in path else set())
        kept = [name for name in node if name not in sparse or chance.random() < 0.3]
        return {name: steer(node[name], name, real, path, chance) for name in kept}
    return chance.choice(real[key]) if key in real and chance.random() < STEERED_SHARE else node


def least_tried(items):
    def kind(item):
        return repr(item.get("op")) if isinstance(item, dict) else None

    chosen = min(items, key=lambda item: TRIED[kind(item)])
    TRIED[kind(chosen)] += 1
    return chosen


def is_callers_own(path, value):
    """Whether it names the token or grant that all requests need. Schemathesis learns both from replies."""
    return any(kind in path and str(value).lower().lstrip("0") == own for kind, own in settings()["own"].items())


@schemathesis.hook
def before_call(context, case, kwargs):
    path = case.operation.path
    # The repr of an absent body holds an address, which differs from run to run.
    generated = (case.path_parameters, case.query, isinstance(case.body, dict) and case.body)
    chance = random.Random(repr((settings()["seed"], path, generated)))
    real = real_values(path, None)
    for name in case.path_parameters or {}:
        if name in real and (is_callers_own(path, case.path_parameters[name]) or chance.random() < STEERED_SHARE):
            case.path_parameters[name] = quote(str(chance.choice(real[name])), safe="")
    # The same few keys come again and again, and would be refused as reused.
    if "Idempotency-Key" in (case.headers or {}) and chance.random() < STEERED_SHARE:
        case.headers["Idempotency-Key"] = f"key{chance.getrandbits(64)}"
    case.query = steer(case.query, None, real, path, chance)
    if isinstance(case.body, dict):
        body = steer(case.body, None, real, path, chance)
        # One bad item refuses them all.
        for key in ("operations", "scans"):
            if isinstance(body.get(key), list) and body[key] and chance.random() < STEERED_SHARE:
                body[key] = [least_tried(body[key])]
        if path.endswith("grants") and chance.random() < STEERED_SHARE / 2:
            body = {key: body[key] for key in ("level", "table") if key in body} | {"token": real["token"][0]}
        # A real job would expire and remove what other requests are steered to.
        if path.endswith("jobs") and isinstance(body.get("dry_run"), bool | None):
            body["dry_run"] = True
        if is_commit(path) and chance.random() < STEERED_SHARE:
            body["base_snapshot"] = scratch()["snapshot"]["id"]
        if isinstance(body.get("wait_seconds"), int | float) and 0 < body["wait_seconds"] <= 60:
            body["wait_seconds"] = 0.01
        case.body = body


@schemathesis.hook
def after_call(context, case, response):
    committed = is_commit(case.operation.path) and response.status_code == 200
    operations = [operation["op"] for operation in case.body["operations"]] if committed else []
    with open(settings()["record"], "a") as record:
        print(json.dumps([case.method.upper(), case.operation.path, response.status_code, operations]), file=record)
    if "/tasks/" in case.operation.path:
        if response.status_code == 200 and not case.operation.path.endswith("renew"):
            task_id.cache_clear()
    elif committed or (case.method.upper() == "DELETE" and response.status_code == 200):
        scratch.cache_clear()
