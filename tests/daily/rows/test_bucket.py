"""A large body on a bucket."""

from tests.blackbox.support import create
from tests.cloud.support import move_to
from tests.daily.rows.support import post
from tests.harness.seaweed import Seaweed


def test_files_go_to_the_bucket_and_those_of_a_refused_body_leave_it(new_lake):
    with Seaweed() as store, new_lake() as lake:
        move_to(lake, store).serve(*lake.flags)
        options = {"target_file_size": 1, "parquet_row_group_size": 2048}
        lake.tarn.commit(
            create("parted", {"p": "varchar", "x": "int64"}, partition_by=["p"]),
            create("plain"),
            *({"op": "set_option", "table": "plain", "name": name, "value": value} for name, value in options.items()),
        ).ok()
        post(lake.tarn, "parted", [{"p": f"a b/{x % 70}", "x": x} for x in range(7000)]).ok()
        post(lake.tarn, "plain", '{"x":1}\n' * 2048 * 70 + '{"x":"bad"}').error(400, "schema_mismatch")
        assert lake.duck("SELECT count(DISTINCT p), sum(x) FROM parted") == [(70, sum(range(7000)))]
        assert lake.duck(f"SELECT count(*) FROM glob('{lake.data_path}**/*.parquet')") == [(70,)]
