"""How long another table's commits wait during an import, a clone, a publish, a restore and a stream of deletes."""

import time
from collections.abc import Callable

from bench import jobs, rows
from bench.lakes import Shape
from bench.measure import Timing, all_right, run_load
from bench.model import ROWS_PER_FILE, Request, create_table
from bench.report import Figure
from bench.run import WRITERS, Run, Scale

FILES = 20_000
DISTINCT_FILES = 100
TABLE, CLONE = "large", "clone"
EXTRA_WAIT_MS = 100


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    files = run.scale.files(FILES).files
    with run.cluster.fresh_lake() as lake, lake.serve(*jobs.PATIENT) as server:
        folder, others = lake.data_path / "main" / TABLE, lake.data_path / "others"
        originals = rows.write_files(lake.data_path, min(files, DISTINCT_FILES))
        for place in (folder, others):
            place.mkdir(parents=True)
            for number in range(files):
                (place / f"{number}.parquet").hardlink_to(originals[number % len(originals)])
        server.commit(create_table(TABLE)).ok()

        def wait_during(work: Callable[[], object]) -> Timing:
            with jobs.start_writer(server, lake.unused_number(), jobs.LONGEST_JOB_SECONDS) as writer:
                time.sleep(jobs.LEAD_SECONDS)
                work()
                return all_right(writer.stop())

        def report(name: str, work: Callable[[], object], table: str = TABLE) -> None:
            timing = wait_during(work)
            extra = Figure("longest wait, less the usual", timing.max_ms - usual.max_ms, "ms", timing)
            run.report.limit(f"another table's commits during {name}", extra, EXTRA_WAIT_MS)
            if lake.live_files(table) != files:
                raise RuntimeError(f"after {name}, the table has {lake.live_files(table)} files instead of {files}")

        usual = wait_during(lambda: time.sleep(run.seconds))
        importing = {"op": "import_files", "table": TABLE, "paths": [f"{folder}/*.parquet"]}
        report(f"an import of {files:,} files", lambda: server.commit(importing).ok())
        restoring = {"op": "restore_table", "table": TABLE, "to_snapshot": lake.head()}
        cloning = {"op": "clone_table", "table": CLONE, "from": TABLE}
        report(f"a clone of {files:,} files", lambda: server.commit(cloning).ok(), CLONE)
        server.commit({"op": "drop_table", "table": CLONE}, {"op": "truncate_table", "table": TABLE}).ok()
        server.commit(cloning).ok()
        server.commit(importing | {"table": CLONE, "paths": [f"{others}/*.parquet"]}).ok()
        publishing = {"op": "publish_table", "table": TABLE, "from": CLONE}
        report(f"a publish of {files:,} files", lambda: server.commit(publishing).ok())
        server.commit({"op": "drop_table", "table": CLONE}, {"op": "truncate_table", "table": TABLE}).ok()
        report(f"a restore of {files:,} files", lambda: server.commit(restoring).ok())
        first_id = lake.number("SELECT min(data_file_id) FROM ducklake_data_file WHERE end_snapshot IS NULL")
        options = {"connections": WRITERS, "seconds": run.seconds, "first": first_id, "requests": files}
        report("deletes", lambda: all_right(run_load(server, _delete(), base=lake.head(), **options)))


def _delete() -> Request:
    files = f'[{{"file_id": @i, "positions": [{ROWS_PER_FILE // 2}]}}]'
    operation = f'{{"op": "delete_rows", "table": "{TABLE}", "files": {files}}}'
    return Request("commit", f'{{"base_snapshot": @b, "operations": [{operation}]}}', [(1, '"rows":1')])
