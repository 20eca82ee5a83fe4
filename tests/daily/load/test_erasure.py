"""The rows that a load has refused do not outlast an expiry."""

from tests.blackbox.support import create


def test_expiry_removes_the_bad_rows_and_errors_of_earlier_loads(lake):
    (lake.inbox / "a.csv").write_text("x\n1\nIngrid\n")
    lake.tarn.commit(create("t")).ok()
    lake.job("load", "t", "failed", paths=[f"{lake.inbox}/a.csv"])
    loaded = lake.job("load", "t", paths=[f"{lake.inbox}/a.csv"], skip_bad_rows=True)
    lake.job("expire", older_than="1h")
    assert lake.sql("SELECT count(*) FROM tarn_job j WHERE j::text LIKE '%%Ingrid%%'") == [(2,)]
    lake.job("expire", older_than="0s")
    assert "Ingrid" not in repr(lake.contents())
    assert lake.tarn.get("jobs/1").ok()["state"] == "failed"
    assert lake.tarn.get("jobs/2").ok()["result"] == loaded | {"bad_rows": []}
