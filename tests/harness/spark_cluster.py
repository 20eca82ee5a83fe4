"""Spark's standalone master, with two workers that count as different hosts."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyspark

from tests.harness.postgres import free_port

# Spark never runs a speculative attempt on the host of the first one, and `local-cluster` has only one host.
HOSTS = ("127.0.0.1", "127.0.0.2")


@contextmanager
def daemon(kind: str, host: str, *arguments: str) -> Iterator[None]:
    home = Path(pyspark.__file__).parent
    command = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{kind}", "--host", host, "--webui-port", "0"]
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": host,
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
    }
    with subprocess.Popen([*command, *arguments], env=os.environ | environment) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def spark_cluster(folder: Path) -> Iterator[str]:
    """Yields the master's URL without waiting for it: workers and drivers try again until it answers."""
    port = free_port()
    url = f"spark://{HOSTS[0]}:{port}"
    with ExitStack() as daemons:
        daemons.enter_context(daemon("master.Master", HOSTS[0], "--port", str(port)))
        for host in HOSTS:
            arguments = ("--cores", "1", "--memory", "1g", "--work-dir", str(folder / host), url)
            daemons.enter_context(daemon("worker.Worker", host, *arguments))
        yield url
