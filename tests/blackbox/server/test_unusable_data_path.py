"""A data path that Tarn cannot use is named at start, before any row waits for a flush."""

import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.blackbox.server.test_s3_faults import KEYS, Scripted, refusal
from tests.blackbox.support import create, insert


class WrongKeys(Scripted):
    def keep_owner_file(self, _):
        return refusal(403, "InvalidAccessKeyId", "The key does not exist.")


def assert_warned(server, cause):
    [warning] = [line for line in server.stderr.splitlines() if "cannot use the data path" in line]
    assert " warning " in warning
    assert cause in warning
    server.commit(create("t"), insert("t", [1])).ok()


@pytest.mark.parametrize(
    ("path", "cause"), [("az://lake/data/", "az://lake/data/"), ("s3://bucket/", "no S3 settings")]
)
def test_a_path_without_a_driver_or_settings_is_named(lake, path, cause):
    lake.data_path = path
    assert_warned(lake.serve(), cause)


def test_wrong_keys_are_named(lake):
    with ThreadingHTTPServer(("127.0.0.1", 0), WrongKeys) as s3:
        threading.Thread(target=s3.serve_forever, args=(0.01,), daemon=True).start()
        lake.data_path = "s3://bucket/"
        server = lake.serve("--s3-endpoint", f"http://127.0.0.1:{s3.server_port}", *KEYS)
        s3.shutdown()
    assert_warned(server, "InvalidAccessKeyId: The key does not exist.")
