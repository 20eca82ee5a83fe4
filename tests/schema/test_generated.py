"""Schemathesis makes requests from docs/openapi.json, valid and not. None may get a 5xx or upset a sanitizer."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.blackbox.manual.test_openapi import OPERATIONS, SCRIPT
from tests.blackbox.support import create
from tests.harness import REPOSITORY

SEED = os.environ.get("SCHEMA_SEED") or "1"
SECONDS = os.environ.get("SCHEMA_SECONDS")
IS_LONG = "true" if SECONDS else "false"
# Only a long run reuses values from replies. They hold times and random ids, so the seed would not settle the requests.
CONFIGURATION = f"""
seed = {SEED}
suppress-health-check = ["all"]
warnings = false
request-timeout = 30
generation = {{ max-examples = 8, no-shrink = true, database = "none" }}
phases.coverage.enabled = {IS_LONG}
phases.examples.extra-data-sources.responses = {IS_LONG}
phases.fuzzing.extra-data-sources.responses = {IS_LONG}
phases.stateful.enabled = false

[[operations]]
include-method = "POST"
exclude-path = "/v1/lakes/{{lake}}/commit"
generation.max-examples = 25

[[operations]]
include-path = "/v1/lakes/{{lake}}/commit"
generation.max-examples = 150
"""


def populate(lake):
    lake.duck(SCRIPT)
    lake.duck("ALTER TABLE trips ADD COLUMN x BIGINT; ALTER TABLE trips ADD COLUMN s VARCHAR")
    lake.tarn.commit(create("keyed"), key="first").ok()
    lake.tarn.post("consumers/audit", {"table": "trips", "snapshot": lake.head()}).ok()


def run_schemathesis(lake, server, headers):
    """Returns the method, path, status and committed operations of each request."""
    record = lake.folder / "record"
    (lake.folder / "schemathesis.toml").write_text(CONFIGURATION)
    steering = {
        "url": server.url,
        "headers": headers,
        "record": str(record),
        "seed": SEED,
        "own": {
            "/tokens/": lake.sql("SELECT min(name) FROM tarn_token")[0][0],
            "/grants/": lake.sql("SELECT min(grant_id)::text FROM tarn_grant")[0][0],
        },
        "leased_file": lake.write("main/leased/a", [1]),
        "populated_at": lake.head(),
        "file": lake.copy("a.parquet", "SELECT 1 AS x, 'a' s, current_date AS day, 1e0 fare, {'a': 1} n, [1] l"),
    }
    command = [Path(sys.executable).with_name("st"), "run", REPOSITORY / "docs" / "openapi.json", "--url", server.url]
    command += ["--checks", "not_a_server_error", "--no-color", *(["--max-time", SECONDS] if SECONDS else [])]
    command += [f"--header={name}:{value}" for name, value in headers.items()]
    environment = {
        "SCHEMATHESIS_HOOKS": "tests.schema.steering",
        "PYTHONPATH": str(REPOSITORY),
        "PYTHONHASHSEED": "0",
        "TARN_STEERING": json.dumps(steering),
        "no_proxy": "*",
    }
    result = subprocess.run(command, cwd=lake.folder, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{result.stdout}{result.stderr}{server.stderr[-3000:]}"
    return [json.loads(line) for line in record.read_text().splitlines()]


def test_no_generated_request_gets_a_server_error(lake):
    server = lake.serve() if os.environ.get("SCHEMA_AUTH") == "no" else lake.serve_guarded()
    populate(lake)
    calls = run_schemathesis(
        lake, server, {"Authorization": f"Bearer {lake.secret}"} if hasattr(lake, "secret") else {}
    )
    statuses = Counter(status for _, _, status, _ in calls)
    committed = {operation for *_, operations in calls for operation in operations}
    print(f"\n{len(calls)} requests: {dict(sorted(statuses.items()))}; committed: {' '.join(sorted(committed))}")
    assert max(statuses) < 500
    missed = set(OPERATIONS) - {(method, path) for method, path, status, _ in calls if status < 300}
    print(f"routes without a success: {sorted(missed)}")
    assert len(missed) <= len(OPERATIONS) // 10, "the steering no longer gets requests past their names"
    assert len(committed) >= 5, "the steering no longer gets commits through"
