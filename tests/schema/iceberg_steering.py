"""Hooks for Schemathesis on the Iceberg routes. Most random names are replaced with ones that exist."""

import json
import os
import random

import schemathesis

STEERED_SHARE = 0.9
# A plan with either of these is refused at once.
SPARSE = {"start-snapshot-id", "end-snapshot-id", "pageToken"}
VALUES = [0, 7, -1, 2**63 - 1, 2.5, True, "", "a", "NaN", "1.50", "00FF", "2024-06-01", "2024-06-01T12:00:00+00:00"]
SETTINGS = json.loads(os.environ["TARN_STEERING"])
REAL = {
    "prefix": ["default"],
    "warehouse": ["default"],
    **dict.fromkeys(["namespace", "parent"], ["main"]),
    "table": SETTINGS["tables"],
    "snapshot-id": SETTINGS["snapshots"],
    "id": range(1, len(SETTINGS["columns"]) + 1),
    **dict.fromkeys(["term", "name", "select", "stats-fields"], SETTINGS["columns"]),
}


def steer(node, key, chance):
    if isinstance(node, list):
        return [steer(item, key, chance) for item in node]
    if isinstance(node, dict):
        kept = [name for name in node if name not in SPARSE or chance.random() > STEERED_SHARE]
        return {name: steer(node[name], name, chance) for name in kept}
    if key in ("value", "values") and chance.random() < 0.5:
        return chance.choice(VALUES)
    return chance.choice(REAL[key]) if key in REAL and chance.random() < STEERED_SHARE else node


@schemathesis.hook
def before_call(context, case, kwargs):
    # The repr of an absent body holds an address, which differs from run to run.
    generated = (case.path_parameters, case.query, isinstance(case.body, dict) and case.body)
    chance = random.Random(repr((SETTINGS["seed"], case.operation.path, generated)))
    case.path_parameters = steer(case.path_parameters, None, chance)
    case.query = steer(case.query, None, chance)
    if isinstance(case.body, dict):
        case.body = steer(case.body, None, chance)


@schemathesis.hook
def after_call(context, case, response):
    has_filter = isinstance(case.body, dict) and isinstance(case.body.get("filter"), dict)
    with open(SETTINGS["record"], "a") as record:
        print(
            json.dumps([f"{case.method.upper()} {case.operation.path}", response.status_code, has_filter]), file=record
        )
