"""No row of docs/reference/limits.md is without a case, and the cases run under the caps that it states."""

import importlib
import re
import resource
from pathlib import Path

import pytest

from tests.harness import REPOSITORY, run_tarn
from tests.limits.page import ROWS, TRIED

ELSEWHERE = {
    "snapshots searched for the lag of consumers": (
        "daily/test_consumer_lag.py",
        "test_a_very_long_lag_is_a_lower_bound",
    ),
    "snapshots of a table in `GET growth`": (
        "daily/test_history.py",
        "test_a_long_history_is_thinned_around_its_peaks_and_troughs",
    ),
    "body of `POST rows`, also after gunzip": (
        "daily/rows/test_uploads.py",
        "test_a_body_past_the_limit_is_refused_however_it_comes",
    ),
    "all bodies of rows in the work folder, with the rows that wait there for their partition's file": (
        "daily/rows/test_uploads.py",
        "test_all_bodies_together_have_four_times_the_limit",
    ),
    "what the buffers and values of an Arrow body unpack to": (
        "daily/rows/test_uploads.py",
        "test_an_arrow_body_may_unpack_to_four_times_the_limit",
    ),
    "rows of a JSON body, times the columns of its table": (
        "daily/rows/test_uploads.py",
        "test_columns_that_json_leaves_out_count_towards_four_times_the_limit",
    ),
    "one row of a JSON body": ("daily/rows/test_json.py", "test_a_row_may_have_16_mib"),
    "bad rows of a JSON or Arrow body": ("daily/rows/test_json.py", "test_past_the_limit_on_bad_rows_none_lands"),
    "new columns and fields of a JSON or Arrow body": (
        "unit/rows/reading.c",
        "names_that_vary_end_at_the_limit_on_new_columns",
    ),
    "partitions and files of a JSON or Arrow body": (
        "daily/rows/test_files.py",
        "test_past_the_limit_on_partitions_no_file_is_written",
    ),
    "rows of a large body that are inlined because Parquet would change a value": (
        "daily/rows/test_files.py",
        "test_only_so_many_rows_are_inlined_beside_the_files",
    ),
    "bad rows that a load may skip": ("daily/load/test_values.py", "test_bad_rows_have_a_limit"),
    "size of a row of CSV or JSON in a load": ("daily/load/test_limits.py", "test_a_row_has_a_limit"),
    "growth of a compressed file in a load": ("daily/load/test_limits.py", "test_a_file_may_not_grow_without_end"),
    "different sets of columns among a load's files": ("daily/load/test_limits.py", "test_layouts_have_a_limit"),
    "different keys in a load's JSON": ("daily/load/test_limits.py", "test_keys_have_a_limit"),
    "`limit` of `GET rows`": ("daily/read/test_first_rows.py", "test_a_mistake_is_named"),
    "reply of `GET rows`": ("daily/read/test_first_rows.py", "test_a_reply_past_the_limit_is_refused"),
    "bytes of files that `GET rows` copies to search them": (
        "daily/read/test_first_rows.py",
        "test_a_huge_file_is_copied_only_in_part_and_never_past_the_limit",
    ),
    "memory of the DuckDB that searches for `GET rows`": (
        "daily/read/test_first_rows.py",
        "test_a_filter_cannot_take_more_memory_than_a_job",
    ),
    "connections to one database": (
        "faults/test_shared_connections.py",
        "test_a_hundred_busy_lakes_need_sixty_connections_and_idle_ones_no_threads",
    ),
    "paths in one `POST urls`": ("cloud/test_signed_urls.py", "test_only_a_tables_own_files_are_signed"),
    "one caller's share of the requests in progress, and of the bodies in flight": (
        "access/test_shares.py",
        "test_one_caller_s_long_polls_leave_room_for_the_others",
    ),
    "bodies in flight whose caller is not yet authenticated": (
        "access/test_network.py",
        "test_the_bodies_of_strangers_cannot_crowd_out_known_callers",
    ),
    "time since a replica last read the tokens and grants": (
        "access/test_tokens.py",
        "test_a_replica_without_its_database_stops_trusting_tokens_but_still_serves_metrics",
    ),
    "log lines that wait for a slow reader": (
        "access/test_logging.py",
        "test_a_log_that_nobody_reads_stops_neither_requests_nor_the_shutdown",
    ),
    "time that an S3 server sends nothing": (
        "blackbox/server/test_s3_faults.py",
        "test_a_silent_or_absent_server_is_given_up_on",
    ),
}


def test_every_row_has_a_case():
    for module in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(f"tests.limits.{module.stem}")
    assert sorted(row.name for row in ROWS) == sorted([*TRIED, *ELSEWHERE])


@pytest.mark.parametrize(("file", "test"), ELSEWHERE.values())
def test_a_case_that_is_kept_elsewhere_exists(file, test):
    assert re.search(rf"^(def |START_TEST\(){test}\b", (REPOSITORY / "tests" / file).read_text(), re.MULTILINE)


def test_every_flag_exists():
    usage = run_tarn("serve", "--help").stdout
    assert {row.flag.strip("`") for row in ROWS if row.flag} <= set(re.findall(r"--[\w-]+", usage))


def test_the_server_is_capped(lake):
    assert resource.prlimit(lake.tarn.process.pid, resource.RLIMIT_DATA) == (2 * 2**30,) * 2
    assert resource.prlimit(lake.tarn.process.pid, resource.RLIMIT_CPU) == (30, 30)
