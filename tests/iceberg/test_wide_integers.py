"""PyIceberg sends an integer literal as a JSON number, even where 64 bits cannot hold it."""

from decimal import Decimal

import pytest

from tests.iceberg.reading import plan, read, refusal

NUMBERS = [-(10**30), -(2**63) - 1, -(2**63), 2**63 - 1, 2**63, 2**64 - 1]


def test_a_filter_on_a_wide_integer_prunes_and_finds_its_rows(lake):
    lake.duck("CREATE TABLE t (x DECIMAL(38, 0))")
    for number in NUMBERS:
        lake.duck(f"INSERT INTO t SELECT '{number}' FROM range(11)")
    for number in NUMBERS:
        assert read(lake.tarn, "t", row_filter=f"x = {number}") == [(Decimal(number),)] * 11
        (task,) = plan(lake.tarn, "t", filter={"type": "eq", "term": "x", "value": number}).ok()["file-scan-tasks"]
        assert task["residual-filter"]["value"] == (number if -(2**63) <= number < 2**63 else str(number))


@pytest.mark.parametrize("text", [f"{2**64}", f'a" {2**64} \\', f'\\" {2**64}'])
def test_digits_in_a_string_stay_as_they_are(lake, text):
    lake.duck(f"CREATE TABLE t AS SELECT '{text}' AS s FROM range(11)")
    condition = {"type": "eq", "term": "s", "value": text}
    (task,) = plan(lake.tarn, "t", filter=condition, min_rows_requested=2**64).ok()["file-scan-tasks"]
    assert task["residual-filter"] == condition
    assert "snapshot-id" in refusal(plan(lake.tarn, "t", snapshot_id=2**64), 400, "BadRequestException")
