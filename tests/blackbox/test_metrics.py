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
from tests.blackbox.support import append, await_blocked_writer, create, eventually, imaginary, insert, rival_commit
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
        with ThreadPoolExecutor(1) as pool, rival_commit(lake):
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


def test_promtool_accepts_the_page_and_the_rules(worked):
    for server in (worked.tarn, worked.replica("--read-only")):
        subprocess.run([PROGRAMS / "promtool", "check", "metrics"], input=server.get("/metrics").body, check=True)
    subprocess.run([PROGRAMS / "promtool", "check", "rules", ALERTS], check=True)


def test_the_page_the_rules_and_the_dashboard_name_the_same_metrics(worked):
    def names(text):
        return {re.sub(r"_(bucket|sum|count)$", "", name) for name in re.findall(r"\btarn_\w+", text)}

    served = names(" ".join(samples(worked.tarn)))
    assert names((REPOSITORY / "docs" / "monitoring.md").read_text()) == served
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
                assert query("ALERTS") == []
                cluster.stop()
                eventually(lambda: query('ALERTS{alertname="TarnDatabaseDown"}') == [1])
                cluster.start()
                eventually(lambda: query("ALERTS") == [])
            finally:
                prometheus.kill()
