"""All of TPC-H in one Trino, through Tarn and through the Hive connector, on the same files."""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bench import tpch
from bench.lakes import Shape
from bench.report import Figure
from bench.run import Run, Scale
from bench.turns import PATIENT, take_turns

if TYPE_CHECKING:
    from tests.harness.trino import Session

ROUNDS = 3
TARN, HIVE = "Tarn", "Hive"


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    from tests.harness.trino import Session, trino_cluster  # noqa: PLC0415 (other groups need no Trino)

    with (
        tempfile.TemporaryDirectory(dir=run.cluster.folder) as folder,
        run.cluster.fresh_lake() as lake,
        lake.serve(*PATIENT, "--allow-path", folder) as server,
        trino_cluster() as cluster,
    ):
        scale_factor = 1 / run.scale.divisor
        paths = tpch.generate(Path(folder), scale_factor)
        tpch.import_tables(server, paths)
        tarn = Session(cluster.url, cluster.add_catalog("tarn", {"tarn.uri": server.url}))
        files = {"fs.local.enabled": True, "local.location": folder}
        metastore = {"hive.metastore": "file", "hive.metastore.catalog.dir": "local:///metastore"}
        hive = Session(cluster.url, cluster.add_catalog("hive", files | metastore))
        _import_into_hive(hive, tarn, paths)
        run.report.setting["Trino"] = "483, a coordinator and a worker in one process"
        os.sync()
        _measure_queries(run, {TARN: tarn, HIVE: hive}, f"Trino, TPC-H at scale {scale_factor:g}")


def _import_into_hive(hive: Session, tarn: Session, paths: Mapping[str, Path]) -> None:
    """Hive takes a folder for each table, and has statistics only after ANALYZE."""
    hive("CREATE SCHEMA main")
    for table, path in paths.items():
        path.with_name(table).mkdir()
        (path.with_name(table) / path.name).hardlink_to(path)
        columns = ", ".join(f"{name} {kind}" for name, kind, *_ in tarn(f"DESCRIBE {table}"))
        hive(f"CREATE TABLE {table} ({columns}) WITH (format = 'PARQUET', external_location = 'local:///{table}')")
        hive(f"ANALYZE {table}")


def _measure_queries(run: Run, sessions: Mapping[str, Session], work: str) -> None:
    queries = tpch.queries()
    # Trino takes no alias in GROUP BY.
    queries[15] = re.sub(r"GROUP BY\s+supplier_no", "GROUP BY l_suppkey", queries[15])
    answers = {number: Counter(sessions[HIVE](text)) for number, text in queries.items()}
    totals = dict.fromkeys(sessions, 0.0)
    for number, text in queries.items():
        turns = {side: partial(_time_query, session, text, answers[number]) for side, session in sessions.items()}
        times = take_turns(turns, ROUNDS, 0)
        run.report.inform(f"{work}, query {number}", times[TARN], times[HIVE])
        totals = {side: total + times[side].value for side, total in totals.items()}
    tarn, hive = (Figure(side, totals[side], "ms") for side in (TARN, HIVE))
    run.report.compare(f"{work}, all {len(queries)} queries", tarn, hive, "at most", 1.15)


def _time_query(session: Session, text: str, expected: Counter[tuple[object, ...]]) -> float:
    began = time.perf_counter()
    found = session(text)
    seconds = time.perf_counter() - began
    if Counter(found) != expected:
        raise RuntimeError(f"{session.catalog} answered {found[:3]}, unlike Hive, to: {text}")
    return seconds
