"""A reply that the first release stored under an idempotency key is sent again byte for byte."""

from tests.blackbox.support import create

# One for each kind of result, with the members in that release's order.
RESULTS = [
    "{}",
    '{"schema_id":1}',
    '{"table_id":2}',
    '{"table_id":2,"created":true}',
    '{"table_id":2,"created":false}',
    '{"table_id":2,"column_id":3}',
    '{"table_id":2,"partition_id":4}',
    '{"value":"true"}',
    '{"value":null}',
    '{"schema_id":1,"value":"7 days"}',
    '{"table_id":2,"value":""}',
    '{"view_id":5}',
    '{"view_id":5,"created":true}',
    '{"macro_id":6}',
    '{"macro_id":6,"created":false}',
    '{"table_id":2,"first_file_id":0,"files":2,"rows":1099511627776}',
    '{"table_id":2,"files":0,"rows":0}',
    '{"table_id":2,"rows":3,"first_row_id":0}',
    '{"table_id":2,"rows":0}',
    '{"table_id":2,"files":1,"inlined_rows":7}',
    '{"table_id":2,"files":1}',
    '{"table_id":2,"to_snapshot":3,"files_added":1,"files_removed":0,"inlined_rows_added":4,"inlined_rows_removed":5}',
    '{"table_id":2,"to_snapshot":3,"files_added":1,"files_removed":0,"files_not_found":1,'
    '"inlined_rows_added":4,"inlined_rows_removed":5}',
]
REPLY = '{"snapshot":{"id":1,"time":"2025-03-04 05:06:07.12+00"},"results":[' + ",".join(RESULTS) + "]}"


def test_a_resend_and_a_look_up_get_the_stored_text(lake):
    first = lake.tarn.commit(create("t"), key="k")
    assert lake.sql("SELECT reply FROM tarn_commit") == [(first.body.decode().removesuffix("\n"),)]
    lake.sql("UPDATE tarn_commit SET reply = %s", [REPLY])
    assert lake.tarn.commit(create("t"), key="k").body.decode().removesuffix("\n") == REPLY
    assert lake.tarn.get("commits/k").body.decode().removesuffix("\n") == REPLY
