"""A served lake, and the thread that runs Tarn's jobs on it and kills its server.

Both stay in the process that made the site. The histories may run in another, so they send their orders down a pipe.
"""

import contextlib
import multiprocessing
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from tests.blackbox.support import Lake
from tests.harness import Database

PATIENCE_SECONDS = 120
JOB_STANDING = """
    SELECT state, (SELECT min(task_id) FROM tarn_task WHERE job_id = job.job_id) FROM tarn_job job WHERE job_id = %s"""
UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class Site:
    """An empty lake that a server is serving. `orders` takes a job's request and a Kill or None.

    It answers once when the job is queued, with its id, and once when it has ended, with an Ending.
    Either answer may be a SiteError instead, which is then the last.
    """

    url: str
    database: Database
    inbox: Path
    orders: Connection


@dataclass(frozen=True)
class Kill:
    """SIGKILL comes `seconds` after the job has begun, and has leased `tasks` tasks."""

    tasks: int
    seconds: float


@dataclass(frozen=True)
class Ending:
    """`killed` says where the kill found the job, if there was one."""

    job: dict
    killed: str | None


class SiteError(Exception):
    pass


@contextlib.contextmanager
def new_site(postgres):
    with tempfile.TemporaryDirectory(prefix="tarn-model-") as folder, Lake(postgres, Path(folder).resolve()) as lake:
        operator = Operator(lake)
        ours, theirs = multiprocessing.Pipe()
        thread = threading.Thread(target=operator.obey, args=[ours])
        thread.start()
        try:
            yield Site(operator.server.url, lake.database, lake.inbox, theirs)
        finally:
            theirs.send(None)
            thread.join()
            theirs.close()
            ours.close()


class Operator:
    def __init__(self, lake):
        self._lake = lake
        (lake.folder / "work").mkdir()
        self.server = self._serve(0)

    def _serve(self, port):
        return self._lake.replica("--work-dir", self._lake.folder / "work", listen=f"127.0.0.1:{port}")

    def obey(self, orders):
        with self._lake.database.connect() as catalog:
            while order := orders.recv():
                request, kill = order
                try:
                    job_id = self._submit(request)
                    orders.send(job_id)
                    killed = kill and self._interrupt(catalog, job_id, kill)
                    orders.send(Ending(self._await_end(job_id), killed))
                except Exception:
                    orders.send(SiteError(traceback.format_exc()))

    def _submit(self, request):
        reply = self.server.post("jobs", request)
        return (reply.json() if reply.status == 202 else reply.ok())["id"]

    def _interrupt(self, catalog, job_id, kill):
        """The new server takes the same port, so a writer's retries reach it."""
        tasks = set()
        for _ in _polls(f"job {job_id} to reach {kill}", 0.0005):
            state, task = catalog.execute(JOB_STANDING, [job_id]).fetchone()
            tasks |= {task} - {None}
            if state not in UNFINISHED or (state == "running" and len(tasks) >= kill.tasks):
                break
        time.sleep(kill.seconds)
        if self.server.process.poll() is not None:
            raise AssertionError(f"the server ended by itself:\n{self.server.stderr}")
        self.server.kill()
        state, task = catalog.execute(JOB_STANDING, [job_id]).fetchone()
        self.server = self._serve(self.server.port)
        return "in a task" if task else "under way" if state in UNFINISHED else "too late"

    def _await_end(self, job_id):
        for _ in _polls(f"job {job_id} to end", 0.02):
            if (job := self.server.get(f"jobs/{job_id}").ok())["state"] not in UNFINISHED:
                return job


def _polls(awaited, seconds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(seconds)
    raise TimeoutError(f"waited in vain for {awaited}")
