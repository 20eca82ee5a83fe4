"""/metrics, the alert rules and the dashboard, held against real work and Debian's Prometheus."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.blackbox.deleting import drop_files
from tests.blackbox.support import (
    append,
    await_blocked_writer,
    concurrent_commit,
    create,
    eventually,
    imaginary,
    insert,
)
from tests.harness import REPOSITORY, Postgres, free_port

PROGRAMS = Path(os.environ.get("TARN_PROMETHEUS", REPOSITORY / "build" / "prometheus" / "usr" / "bin"))
ALERTS = REPOSITORY / "etc" / "alerts.yml"
DASHBOARD = REPOSITORY / "etc" / "dashboard.json"


def samples(server):
    lines = server.get("/metrics").body.decode().splitlines()
    return {name: float(value) for name, _, value in (line.rpartition(" ") for line in lines if line[0] != "#")}


def of_lake(name, **labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in {"lake": "default", **labels}.items()) + "}"


@pytest.fixture(scope="module")
def worked(new_lake):
    with new_lake() as lake:
        tarn, files = lake.tarn, [imaginary(f"f{low}", low, low) for low in range(3)]
        for _ in range(2):
            tarn.commit(create("t"), append("t", *files), key="k").ok()
        with ThreadPoolExecutor(1) as pool, concurrent_commit(lake):
            late = pool.submit(tarn.commit, append("t", imaginary("late", 9, 9)))
            await_blocked_writer(lake)
        late.result().ok()
        tarn.commit(insert("absent", [1])).error(404, "table_not_found")
        tarn.commit(drop_files("t", {"id": 99}), base_snapshot=1).error(409, "conflict")
        for _ in range(3):
            assert lake.planned("t", "x = 1") == ["f1"]
        tarn.get('/no"such%0Aroute').error(404, "not_found")
        yield lake


def test_the_counts_are_those_of_the_work_done(worked):
    route = 'method="POST",route="/v1/lakes/{lake}/commit"'
    outcomes = {"committed": 2, "replayed": 1, "conflict": 1, "refused": 1, "failed": 0, "unknown": 0}
    expected = {of_lake("tarn_commits_total", outcome=name): count for name, count in outcomes.items()} | {
        of_lake("tarn_commit_retries_total"): 1,
        of_lake("tarn_commit_group_size_bucket", le=1): 5,
        of_lake("tarn_commit_queue_wait_seconds_count"): 5,
        of_lake("tarn_plan_files_total", result="planned"): 3,
        of_lake("tarn_plan_files_total", result="pruned"): 9,
        of_lake("tarn_cache_lookups_total", result="miss"): 1,
        of_lake("tarn_cache_lookups_total", result="hit"): 2,
        of_lake("tarn_head_snapshot"): 3,
        f'tarn_requests_total{{{route},status="2xx"}}': 3,
        f'tarn_requests_total{{{route},status="4xx"}}': 2,
        f'tarn_request_duration_seconds_bucket{{{route},le="+Inf"}}': 5,
        'tarn_requests_total{method="other",route="other",status="4xx"}': 1,
        "tarn_pool_waiting_jobs": 0,
    }
    found = samples(worked.tarn)
    assert {name: found[name] for name in expected} == expected
    assert 0 < found["tarn_cache_bytes"] < found["tarn_cache_limit_bytes"]


def test_jobs_are_counted_by_how_they_end(lake):
    lake.serve("--duckdb", lake.folder / "absent")
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    for _ in range(2):
        lake.job("check")
    lake.job("compact", state="failed")
    expected = {
        of_lake("tarn_jobs_total", type="check", state="done"): 2,
        of_lake("tarn_jobs_total", type="compact", state="failed"): 1,
        of_lake("tarn_maintenance_leader"): 1,
    }
    families = ("tarn_jobs", "tarn_maintenance")
    eventually(lambda: {k: v for k, v in samples(lake.tarn).items() if v and k.startswith(families)} == expected)


def test_one_replica_leads_and_counts_the_unfinished_jobs(lake):
    def gauges(server):
        return [samples(server)[of_lake(name)] for name in ("tarn_maintenance_leader", "tarn_jobs_unfinished")]

    lake.tarn.commit(create("t")).ok()
    eventually(lambda: gauges(lake.tarn) == [1, 0])
    other = lake.replica()
    with lake.database.connect(autocommit=False) as holder:
        holder.execute("SELECT FROM ducklake_snapshot WHERE snapshot_id = 0 FOR UPDATE")
        assert other.post("jobs", {"type": "expire", "older_than": "0s"}).status == 202
        eventually(lambda: gauges(lake.tarn) == [1, 1])
        assert gauges(other) == [0, 0]
    eventually(lambda: gauges(lake.tarn) == [1, 0])
    lake.tarn.stop()
    eventually(lambda: gauges(other) == [1, 0])


def test_the_backlog_follows_the_lake(lake):
    def backlog():
        found = samples(lake.tarn)
        kinds = ("inlined_rows", "inlined_deletes", "small_files")
        return [found[of_lake("tarn_maintenance_backlog", kind=kind)] for kind in kinds]

    lake.serve("--maintenance", "on", "--maintenance-interval", "1")
    files = [lake.write(f"main/t/{name}", range(9)) for name in "ab"]
    reply = lake.tarn.commit(create("t"), append("t", *files), insert("t", [1], [2], [3])).ok()
    deletes = [{"file_id": reply["results"][1]["first_file_id"], "positions": [0]}]
    lake.tarn.commit({"op": "delete_rows", "table": "t", "files": deletes}, base_snapshot=lake.head()).ok()
    eventually(lambda: backlog() == [3, 1, 2])
    lake.job("flush")
    eventually(lambda: backlog() == [0, 0, 3])


def test_the_lag_is_the_age_of_the_first_snapshot_that_a_live_tables_consumer_lacks(lake):
    def hours():
        return samples(lake.tarn)[of_lake("tarn_consumer_lag_seconds")] // 3600

    lake.duck("CREATE TABLE t (x INT); CREATE TABLE u (x INT); INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)")
    lake.sql("UPDATE ducklake_snapshot SET snapshot_time = now() - (10 - snapshot_id) * interval '1 hour'")
    for table, position in ("t", 2), ("u", 3):
        lake.tarn.post("consumers/reader", {"table": table, "snapshot": position}).ok()
    eventually(lambda: hours() == 7)
    lake.duck("DROP TABLE t")
    eventually(lambda: hours() == 6)


# For each rule: a metric, the values of two replicas at every ten minutes, and whether it fires after four hours.
HISTORIES = [
    ("TarnJobsFailing", 'tarn_jobs_total{state="failed",', ["0x22 1x1", "0x24"], True),
    ("TarnJobsFailing", 'tarn_jobs_total{state="failed",', ["0 1x23", "0x24"], False),
    ("TarnJobsFailing", 'tarn_jobs_total{state="done",', ["0+1x24", "0x24"], False),
    ("TarnBacklogGrowing", "tarn_maintenance_backlog{", ["0+2000x24", "0x24"], True),
    ("TarnBacklogGrowing", "tarn_maintenance_backlog{", ["0+10x24", "0x24"], False),
    ("TarnBacklogGrowing", "tarn_maintenance_backlog{", ["50000+10x24", "0x24"], False),
    ("TarnBacklogGrowing", "tarn_maintenance_backlog{", [" ".join(f"0 {n}0000" for n in range(13)), "0x24"], False),
    ("TarnConsumerBehind", "tarn_consumer_lag_seconds{", ["80000+600x24", "0x24"], True),
    ("TarnConsumerBehind", "tarn_consumer_lag_seconds{", ["0+600x24", "0x24"], False),
    ("TarnNoMaintenanceLeader", "tarn_maintenance_leader{", ["1x20 0x3", "0x24"], True),
    ("TarnNoMaintenanceLeader", "tarn_maintenance_leader{", ["1x20 0x3", "0x20 1x3"], False),
]


@pytest.mark.parametrize(("alert", "metric", "replicas", "fires"), HISTORIES)
def test_a_maintenance_alert_fires_on_trouble_alone(tmp_path, alert, metric, replicas, fires):
    series = [
        {"series": f'{metric}lake="a",instance="{number}"}}', "values": values}
        for number, values in enumerate(replicas)
    ]
    firing = f'count(ALERTS{{alertname="{alert}",alertstate="firing"}}) or vector(0)'
    check = {"expr": firing, "eval_time": "4h", "exp_samples": [{"value": int(fires)}]}
    case = {"interval": "10m", "input_series": series, "promql_expr_test": [check]}
    settings = {"rule_files": [str(ALERTS)], "evaluation_interval": "10m", "tests": [case]}
    (tmp_path / "case.yml").write_text(json.dumps(settings))
    subprocess.run([PROGRAMS / "promtool", "test", "rules", tmp_path / "case.yml"], check=True)


def test_promtool_accepts_the_page_and_the_rules(worked):
    for server in (worked.tarn, worked.replica("--read-only")):
        subprocess.run([PROGRAMS / "promtool", "check", "metrics"], input=server.get("/metrics").body, check=True)
    subprocess.run([PROGRAMS / "promtool", "check", "rules", ALERTS], check=True)


def test_the_page_the_rules_and_the_dashboard_name_the_same_metrics(worked):
    def names(text):
        return {re.sub(r"_(bucket|sum|count)$", "", name) for name in re.findall(r"\btarn_\w+", text)}

    served = names(" ".join(samples(worked.tarn)))
    assert names((REPOSITORY / "docs/operators/monitoring.md").read_text()) == served
    assert names(ALERTS.read_text() + DASHBOARD.read_text()) < served


def test_prometheus_runs_the_dashboard_and_notices_a_lost_database(new_lake, tmp_path):
    def query(expression):
        url = f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
        with build_opener(ProxyHandler({})).open(url) as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    def has_scraped():
        try:
            return query("tarn_head_snapshot") == [1]
        except OSError:
            return False

    with Postgres() as cluster, new_lake(cluster) as lake:
        lake.tarn.commit(create("t")).ok()
        address, job = f"127.0.0.1:{free_port()}", {"targets": [f"127.0.0.1:{lake.tarn.port}"]}
        settings = {
            "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "tarn", "static_configs": [job]}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
        with subprocess.Popen([PROGRAMS / "prometheus", *flags], cwd=tmp_path) as prometheus:
            try:
                eventually(has_scraped)
                for panel in json.loads(DASHBOARD.read_text())["panels"]:
                    for target in panel["targets"]:
                        assert query(target["expr"].replace("$job", "tarn").replace("$__rate_interval", "1m"))
                eventually(lambda: query("tarn_maintenance_leader") == [1])
                eventually(lambda: query("ALERTS") == [])
                cluster.stop()
                eventually(lambda: query('ALERTS{alertname="TarnDatabaseDown"}') == [1])
                cluster.start()
                eventually(lambda: query("ALERTS") == [])
            finally:
                prometheus.kill()
