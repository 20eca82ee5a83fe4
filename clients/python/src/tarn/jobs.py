"""Starting a lake's jobs, and waiting for them."""

import time
from collections.abc import Iterator
from typing import Any

from tarn._json import Json
from tarn._progress import terminal_line
from tarn._transport.routes import LakeRoutes
from tarn.errors import JobFailedError

_FIRST_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 1.0


class Jobs(LakeRoutes):
    """A job is the API's JSON document. It runs in the server, and goes on if the client ends."""

    def start_job(self, type: str, table: str | None = None, **members: Any) -> Json:
        """Queues a job such as "compact", with members as the API describes them, and returns at once."""
        return self._create("/jobs", {"type": type, "table": table, **members})

    def run_job(self, type: str, table: str | None = None, **members: Any) -> Json:
        """Starts a job, and waits for it."""
        return self.wait_for_job(self.start_job(type, table, **members)["id"])

    def wait_for_job(self, job_id: int) -> Json:
        """Returns the job once it is done. Raises JobFailedError if it fails or is cancelled."""
        pause = _FIRST_POLL_SECONDS
        with terminal_line() as show:
            while (job := self.job(job_id))["finished_at"] is None:
                show(f"{job['type']}: {_describe_progress(job)}")
                time.sleep(pause)
                pause = min(pause * 1.2, _LONGEST_POLL_SECONDS)
        if job["state"] == "done":
            return job
        error = JobFailedError(
            f"job {job_id:d} " + (f"failed: {job['error']}" if job["error"] else f"was {job['state']}")
        )
        error.job = job
        raise error

    def job(self, job_id: int) -> Json:
        return self._get(f"/jobs/{job_id:d}")

    def jobs(self, table: str | None = None) -> Iterator[Json]:
        """Newest first, and without their results."""
        return self._list("jobs", {"table": table})

    def cancel_job(self, job_id: int) -> Json:
        """A running job stops at its next checkpoint, and keeps what it has committed."""
        return self._transport.request("DELETE", f"{self._lake_path}/jobs/{job_id:d}")


def _describe_progress(job: Json) -> str:
    progress = job["progress"]
    if progress is None:
        return str(job["state"])
    total = "" if progress.get("total") is None else f" of {progress['total']:,}"
    return f"{progress['phase']}, {progress['done']:,}{total}"
