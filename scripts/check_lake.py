#!/usr/bin/env python3
"""Restores a lake, serves it with $TARN_BINARY, and checks the rows that Tarn's plans lead to.

The folder holds catalog.sql (a pg_dump whose paths are relative to the folder), data/ and expected.json:
  counts: [{schema, table, table_id, snapshot, rows}]
  cases:  the same, with a SQL filter, inlined_rows, and the files (relative to the data path) that hold a match

With --maintain, Tarn then flushes, compacts and cleans up the restored copy, and everything is read again.
Each count and case must give the rows that it gave before, value for value and with the same row ids. Flush and
compaction move rows, so a case's `files` and `inlined_rows` no longer apply. Instead its plan must have every file
in which an unfiltered scan now finds a match. Tarn's own check may find nothing that it did not find before.

With --engine, that engine runs each count and case as SQL. Its rows must also be those of the Python client, value for
value. A case whose filter the engine cannot express is listed as skipped.

With --engine iceberg, PyIceberg in both planning modes and DuckDB's iceberg extension read each count and case from the
Iceberg catalog, and must get the rows of stock DuckLake. Refusals and the clients' own errors are listed with their
reasons. A refusal is a failure only if the table's description did not predict it.
"""

import argparse
import contextlib
import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "clients" / "python" / "src")]

from tarn import Client  # noqa: E402

from scripts.check_engines import ENGINES, open_engine  # noqa: E402
from scripts.check_rows import (  # noqa: E402
    Check,
    InexpressibleError,
    Json,
    RefusedError,
    Rows,
    expect,
    find_matches,
    open_scan,
    table_name,
)
from tests.harness import Database, Postgres, Server  # noqa: E402

POLL_SECONDS = 0.05
# Far more than the default, so that Iceberg lists the early snapshots too.
ICEBERG_SNAPSHOTS = 1000
JOBS: list[Json] = [
    {"type": "check"},
    {"type": "flush"},
    {"type": "compact"},
    {"type": "cleanup", "older_than": "0s"},
    {"type": "orphans", "older_than": "0s"},
    {"type": "check"},
]


def restore(lake: Path, database: Database, folder: Path) -> None:
    if (lake / "data").exists():
        shutil.copytree(lake / "data", folder / "data", copy_function=shutil.copyfile)
        for directory, _, _ in os.walk(folder / "data"):
            os.chmod(directory, stat.S_IRWXU)
    psql = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip(), "psql")
    subprocess.run(
        [psql, "-Xq", "-v", "ON_ERROR_STOP=1", "-d", database.url, "-f", lake / "catalog.sql"],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    root = [f"{folder}/"]
    database.sql("UPDATE ducklake_metadata SET value = %s || value WHERE key = 'data_path'", root)
    for table in ("ducklake_data_file", "ducklake_delete_file"):
        database.sql(f"UPDATE {table} SET path = %s || path WHERE NOT path_is_relative", root)


def paths_outside(database: Database, folder: Path) -> list[Path]:
    """The data path and the tables' folders that do not lie in `folder`."""
    places = database.sql("""
        SELECT value, '', '' FROM ducklake_metadata WHERE key = 'data_path'
        UNION SELECT value, coalesce(s.path, ''), coalesce(t.path, '')
        FROM ducklake_metadata, ducklake_schema s JOIN ducklake_table t USING (schema_id) WHERE key = 'data_path'""")
    paths = [Path(*parts).resolve() for parts in places]
    return [path for path in paths if not path.is_relative_to(folder)]


def check_count(client: Client, count: Json) -> Rows:
    expect("rows", sum(len(batch) for batch in open_scan(client, count).to_batches()), count["rows"])
    return Counter()


def check_values(client: Client, count: Json) -> Rows:
    rows = find_matches(open_scan(client, count), count).rows
    expect("rows", rows.total(), count["rows"])
    return rows


def check_case(client: Client, case: Json) -> Rows:
    scan = open_scan(client, case)
    data_path = client.info()["data_path"]
    planned = {os.path.normpath(file["path"]) for file in scan.plan["files"]}
    missing = [path for path in case["files"] if os.path.normpath(os.path.join(data_path, path)) not in planned]
    expect("files left out of the plan", missing, [])
    found = find_matches(scan, case)
    expect("rows", found.rows.total(), case["rows"])
    expect("inlined rows", found.files[None], case["inlined_rows"])
    return found.rows


def check_moved_case(client: Client, case: Json) -> Rows:
    found = find_matches(open_scan(client, case), case)
    unpruned = find_matches(open_scan(client, case | {"filter": None}), case)
    expect("ids of the files left out of the plan", list(unpruned.files - found.files), [])
    expect("rows", found.rows.total(), case["rows"])
    return found.rows


class Checker:
    """Counts what passed and what failed. A crash or an unclean exit of Tarn is a failure of its own."""

    def __init__(self, database: Database) -> None:
        self.passed = self.failed = self.skipped = 0
        self.refusals: dict[tuple[str, str], Counter[str]] = {}
        self.database_url = database.url
        self._arguments = ["--database", database.url, "--maintenance", "off"]
        self._arguments += ["--iceberg-snapshots", str(ICEBERG_SNAPSHOTS)]
        self._server = Server(*self._arguments)
        self._answers: dict[int, Rows] = {}
        self._findings: set[str] | None = None

    @property
    def url(self) -> str:
        return self._server.url

    def close(self) -> None:
        self.failed += not stop_server(self._server)

    @contextlib.contextmanager
    def _counting(self, what: str, table: str = "", reader: str = "") -> Iterator[None]:
        if self._server.process.poll() is not None:
            self.close()
            self._server = Server(*self._arguments)
        try:
            yield
            self.passed += 1
        except InexpressibleError as reason:
            print(f"SKIPPED {what}\n  {reason}", flush=True)
            self.skipped += 1
        except RefusedError as reason:
            self.refusals.setdefault((table, str(reason)), Counter())[reader] += 1
        except Exception as error:
            print(f"FAILED {what}\n  {type(error).__name__}: {error}", flush=True)
            self.failed += 1

    def read(self, expected: Json, for_counts: Check, for_cases: Check, reader: str = "") -> None:
        """Each answer must also equal the one of an earlier call."""
        tests = [(for_counts, count) for count in expected["counts"]]
        tests += [(for_cases, case) for case in expected["cases"]]
        for number, (check, test) in enumerate(tests):
            where = f" where {test['filter']}" if "filter" in test else ""
            what = f"{table_name(test)} at snapshot {test['snapshot']}{where}{reader and f', in {reader}'}"
            with self._counting(what, table_name(test), reader):
                with Client(self._server.url, retries=0) as client:
                    rows = check(client, test)
                earlier = self._answers.setdefault(number, rows)
                expect("rows lost and rows gained", (list(earlier - rows)[:3], list(rows - earlier)[:3]), ([], []))

    def run_job(self, request: Json) -> None:
        with self._counting(f"the job {request['type']}"):
            job = self._server.post("jobs", request).json()
            while job.get("state") in ("queued", "running"):
                time.sleep(POLL_SECONDS)
                job = self._server.get(f"jobs/{job['id']}").ok()
            expect("state and error", (job.get("state"), job["error"]), ("done", None))
            result = job["result"]
            counts = [f"{name} {value}" for name, value in result.items() if isinstance(value, int) and value]
            print(f"{request['type']}: {', '.join(counts) or 'nothing to do'}", flush=True)
            for skipped in result.get("skipped", []):
                print(f"  skipped {skipped['table']}: {skipped['reason']}", flush=True)
            if request["type"] == "check":
                self._expect_no_new(result["findings"])

    def _expect_no_new(self, findings: list[Json]) -> None:
        """What the first check finds came with the lake."""
        found = {f"{finding.get('table', 'the lake')}: {finding['message']}" for finding in findings}
        for finding in sorted(found):
            print(f"  found in {finding}", flush=True)
        self._findings = found if self._findings is None else self._findings
        expect("new findings", sorted(found - self._findings), [])


def run_iceberg_checks(checker: Checker, expected: Json, maintain: bool) -> None:
    from scripts.check_iceberg import start  # Only this engine needs PyIceberg.

    for jobs in [[], JOBS] if maintain else [[]]:
        for request in jobs:
            checker.run_job(request)
        with start(checker.url, checker.database_url) as checks:
            for reader, check in checks.items():
                checker.read(expected, check, check, reader)
    for (table, reason), reads in sorted(checker.refusals.items()):
        readers = ", ".join(f"{count} by {reader}" for reader, count in reads.items())
        print(f"REFUSED {table}: {reason}\n  reads: {readers}")


def run_checks(checker: Checker, expected: Json, maintain: bool, engine_name: str) -> None:
    with contextlib.ExitStack() as stack:
        before: tuple[Check, Check] = check_values if maintain else check_count, check_case
        after: tuple[Check, Check] = check_values, check_moved_case
        if engine_name != "python":
            engine = stack.enter_context(open_engine(engine_name, checker.url))
            before, after = (engine.check_count, engine.check_case), (engine.check_count, engine.check_rows)
        checker.read(expected, *before)
        if maintain:
            for request in JOBS:
                checker.run_job(request)
            checker.read(expected, *after)


def stop_server(server: Server) -> bool:
    try:
        server.stop()
    except AssertionError as error:
        print(f"FAILED {error}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lake", type=Path, metavar="DIR")
    parser.add_argument(
        "--engine", choices=["python", "iceberg", *ENGINES], default="python", help="what reads the rows"
    )
    parser.add_argument("--maintain", action="store_true", help="check again after flush, compaction and clean-up")
    options = parser.parse_args()
    lake = options.lake
    for name in ("catalog.sql", "expected.json"):
        if not (lake / name).is_file():
            parser.error(f"{lake} has no {name}")
    expected = json.loads((lake / "expected.json").read_bytes())
    with Postgres() as postgres, tempfile.TemporaryDirectory(prefix="tarn-lake-") as folder:
        database = postgres.create_database()
        restore(lake, database, Path(folder).resolve())
        writes = options.maintain or options.engine == "iceberg"
        if writes and (outside := paths_outside(database, Path(folder).resolve())):
            parser.error(f"Tarn would write outside the restored copy, in {outside[0]}")
        with contextlib.closing(Checker(database)) as checker:
            if options.engine == "iceberg":
                run_iceberg_checks(checker, expected, options.maintain)
            else:
                run_checks(checker, expected, options.maintain, options.engine)
    skipped = f", {checker.skipped} skipped" if checker.skipped else ""
    refused = sum(reads.total() for reads in checker.refusals.values())
    print(f"{checker.passed} passed, {checker.failed} failed{skipped}{f', {refused} refused' if refused else ''}")
    return 0 if checker.passed + refused and (expected["counts"] or expected["cases"]) and not checker.failed else 1


if __name__ == "__main__":
    sys.exit(main())
