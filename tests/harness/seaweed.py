"""SeaweedFS as an S3 server on loopback, with signature checks on."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from pyarrow import fs

from tests.harness.postgres import free_port
from tests.harness.server import REPOSITORY

KEY_ID, SECRET = "test-key", "test/secret+of+forty+characters+00000000"
BUCKET = "lake"
START_SECONDS = 90


class Seaweed:
    """Runs from construction until `close`, with one bucket. Names under `localhost` address buckets by host."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="tarn-seaweed-"))
        identity = {"name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports: set[int] = set()
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        while len(ports) < len(names):
            ports.add(free_port())
        options = dict(zip(names, ports, strict=True))
        self.port = options["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        with (self._folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [
                    os.environ.get("TARN_WEED", REPOSITORY / "build" / "seaweedfs" / "bin" / "weed"),
                    *("server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."),
                    *("-s3.config=s3.json", "-s3.domainName=localhost", "-s3.port.iceberg=0", "-master.peers=none"),
                    *("-master.volumeSizeLimitMB=256", "-volume.max=50"),
                    *(f"-{name}={port}" for name, port in options.items()),
                ],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.filesystem = fs.S3FileSystem(
            access_key=KEY_ID,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )
        try:
            self._await_bucket()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def _await_bucket(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.filesystem.create_dir(BUCKET)
                with self.filesystem.open_output_stream(f"{BUCKET}/ready") as stream:
                    stream.write(b"x" * 10_000)
            except OSError:
                time.sleep(0.2)
            else:
                return
        raise RuntimeError(f"SeaweedFS did not start:\n{(self._folder / 'log').read_text()[-3000:]}")
