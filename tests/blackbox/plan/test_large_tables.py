"""Tables of tens of thousands of files, made by SQL, are planned as a plain model says at any cache size."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.blackbox.support import append, create, imaginary, together

# More files than one window of a streamed table, and than two shelves of segments.
LARGE = 70_000
# Enough for one shelf, and for a first load on several connections.
MEDIUM = 36_000
PREFIX = "https://example.com/" + "long/" * 12
WITHOUT_STATS = 50_000
PARTITIONS = 50


def x_bounds(number):
    """Clustered: neighbouring files hold neighbouring values."""
    return number * 10, number * 10 + 9


def y_bounds(number):
    """Unclustered: every segment spans nearly all values."""
    low = number * 7919 % 70_001
    return low, low + 2


def s_bounds(number):
    return f"{PREFIX}{number:06}a", f"{PREFIX}{number:06}y"


def y_has_null(number):
    return number % 9973 == 1


def overlaps(bounds, low, high=None):
    return lambda number: bounds(number)[0] <= (low if high is None else high) and low <= bounds(number)[1]


def either(*tests):
    return lambda number: any(test(number) for test in tests)


def both(first, second):
    return lambda number: first(number) and second(number)


SCATTERED = range(5, 700_000, 61_003)
FILTERS = {
    "x = 327680": overlaps(x_bounds, 327_680),
    "y = 12345": overlaps(y_bounds, 12_345),
    f"s = '{PREFIX}065536m'": overlaps(s_bounds, f"{PREFIX}065536m"),
    "x BETWEEN 655000 AND 656000": overlaps(x_bounds, 655_000, 656_000),
    "y IS NULL": y_has_null,
    "x < 10240": overlaps(x_bounds, 0, 10_239),
    "x > 699989": overlaps(x_bounds, 699_990, 10**9),
    "x < 0": lambda _: False,
    f"x IN {tuple(SCATTERED)}": either(*(overlaps(x_bounds, value) for value in SCATTERED)),
    "y BETWEEN 100 AND 400 AND x >= 350000": both(overlaps(y_bounds, 100, 400), overlaps(x_bounds, 350_000, 10**9)),
    "y = 7 OR x = 15": either(overlaps(y_bounds, 7), overlaps(x_bounds, 15)),
    f"s = '{PREFIX}001024z'": lambda _: False,
    f"s LIKE '{PREFIX}0327%'": lambda number: number // 100 == 327,
    f"s < '{PREFIX}'": lambda _: False,
    f"s >= '{PREFIX}069990'": lambda number: number >= 69_990,
    "s > 'i'": lambda _: False,
}
# Each streamed scan reads the whole table, so those tests take one filter of each kind.
FEW_FILTERS = list(FILTERS)[:5]

NEXT_SNAPSHOT = """
    WITH next AS (
        INSERT INTO ducklake_snapshot
        SELECT snapshot_id + 1, now(), schema_version, next_catalog_id, next_file_id + %(ids)s
        FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1
        RETURNING snapshot_id, next_file_id),
    logged AS (INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT snapshot_id, %(log)s FROM next)
    SELECT snapshot_id, next_file_id - %(ids)s FROM next"""
NUMBERS = "generate_series(%(start)s::bigint, %(stop)s::bigint - 1) n"
ADD_FILES = f"""
    INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format,
                                    record_count, file_size_bytes, footer_size, row_id_start, partition_id, mapping_id)
    SELECT %(offset)s + n, %(table)s, %(begin)s, 'p=' || mod(n, {PARTITIONS}) || '/' || n || '.parquet', true,
           'parquet', 10, 700, 200, n * 10, %(partition)s::bigint, CASE WHEN mod(n, 3) = 0 THEN %(mapping)s::bigint END
    FROM {NUMBERS}"""
ADD_STATS = f"""
    INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, value_count, null_count,
                                            min_value, max_value)
    SELECT %(offset)s + n, %(table)s, id, 10 - nulls, nulls, low, high
    FROM {NUMBERS}, LATERAL (VALUES
        (1, 0, (n * 10)::text, (n * 10 + 9)::text),
        (2, (mod(n, 9973) = 1)::int, mod(n * 7919, 70001)::text, (mod(n * 7919, 70001) + 2)::text),
        (3, 0, '{PREFIX}' || lpad(n::text, 6, '0') || 'a', '{PREFIX}' || lpad(n::text, 6, '0') || 'y')
    ) stats(id, nulls, low, high)
    WHERE n <> {WITHOUT_STATS} AND id <= %(columns)s"""
ADD_PARTITION_VALUES = f"""
    INSERT INTO ducklake_file_partition_value (data_file_id, table_id, partition_key_index, partition_value)
    SELECT %(offset)s + n, %(table)s, 0, mod(n, {PARTITIONS})::text FROM {NUMBERS}"""


@dataclass
class File:
    id: int
    begin: int
    end: float = float("inf")


class Table:
    """A table and its model. Files go by numbers, from which their names and bounds follow."""

    def __init__(self, lake, name, *, columns_with_stats=3, **members):
        lake.tarn.commit(create(name, {"x": "int64", "y": "int64", "s": "varchar", "p": "int32"}, **members)).ok()
        self.lake, self.name, self.id = lake, name, lake.table_id(name)
        self.columns_with_stats = columns_with_stats
        self.created_at = lake.head()
        self.files = {}
        specs = lake.sql("SELECT partition_id FROM ducklake_partition_info WHERE table_id = %s", [self.id])
        self.partition_id = specs[0][0] if specs else None

    def _begin(self, connection, change, ids):
        """Returns the new snapshot, and the first of the `ids` file ids that it takes."""
        return connection.execute(NEXT_SNAPSHOT, {"ids": ids, "log": f"{change}:{self.id}"}).fetchone()

    def _insert(self, connection, numbers, first_id, begin, mapping=None):
        offset = first_id - numbers.start
        values = {
            "start": numbers.start,
            "stop": numbers.stop,
            "offset": offset,
            "table": self.id,
            "begin": begin,
            "partition": self.partition_id,
            "mapping": mapping,
            "columns": self.columns_with_stats,
        }
        for statement in [ADD_FILES, ADD_STATS] + ([] if self.partition_id is None else [ADD_PARTITION_VALUES]):
            connection.execute(statement, values)
        self.files |= {number: File(offset + number, begin) for number in numbers}

    def add(self, numbers):
        with self.lake.database.connect(autocommit=False) as connection:
            snapshot, first_id = self._begin(connection, "inserted_into_table", len(numbers))
            self._insert(connection, numbers, first_id, snapshot)
        return snapshot

    def add_mapped(self, numbers, x_name):
        """Every third file calls x `x_name` and takes p from its path. Returns the id of that mapping."""
        with self.lake.database.connect(autocommit=False) as connection:
            snapshot, mapping = self._begin(connection, "inserted_into_table", len(numbers) + 1)
            connection.execute("INSERT INTO ducklake_column_mapping VALUES (%s, %s, 'map_by_name')", [mapping, self.id])
            connection.execute(
                "INSERT INTO ducklake_name_mapping VALUES (%s, 0, %s, 1, NULL, false), (%s, 1, 'p', 4, NULL, true)",
                [mapping, x_name, mapping],
            )
            self._insert(connection, numbers, mapping + 1, snapshot, mapping)
        return mapping

    def merge(self, sources, number):
        """As DuckDB does it: the sources' rows leave the catalog, and the new file is backdated."""
        removed = [self.files.pop(source) for source in sources]
        with self.lake.database.connect(autocommit=False) as connection:
            snapshot, first_id = self._begin(connection, "merge_adjacent", 1)
            for table in ("ducklake_data_file", "ducklake_file_column_stats"):
                connection.execute(
                    f"DELETE FROM {table} WHERE table_id = %s AND data_file_id = ANY (%s::bigint[])",
                    [self.id, [file.id for file in removed]],
                )
            self._insert(connection, range(number, number + 1), first_id, min(file.begin for file in removed))
        return snapshot

    def append(self, number):
        """Through Tarn, with bounds for x alone."""
        snapshot = self.lake.tarn.commit(append(self.name, imaginary(number, *x_bounds(number)))).ok()["snapshot"]["id"]
        query = "SELECT max(data_file_id) FROM ducklake_data_file WHERE table_id = %s"
        self.files[number] = File(self.lake.sql(query, [self.id])[0][0], snapshot)
        return snapshot

    def drop(self, numbers):
        operation = {"op": "drop_files", "table": self.name, "file_ids": [self.files[number].id for number in numbers]}
        snapshot = self.lake.tarn.commit(operation, base_snapshot=self.lake.head()).ok()["snapshot"]["id"]
        for number in numbers:
            self.files[number].end = snapshot
        return snapshot

    def expire(self, snapshots):
        """As DuckDB does it: no snapshot records it, and files that no snapshot sees leave the catalog."""
        with self.lake.database.connect(autocommit=False) as connection:
            for table in ("ducklake_snapshot", "ducklake_snapshot_changes"):
                connection.execute(f"DELETE FROM {table} WHERE snapshot_id = ANY (%s::bigint[])", [list(snapshots)])
            connection.execute("""
                DELETE FROM ducklake_data_file WHERE end_snapshot IS NOT NULL AND NOT EXISTS (
                    SELECT FROM ducklake_snapshot
                    WHERE snapshot_id >= begin_snapshot AND snapshot_id < end_snapshot)""")

    def assert_scan(self, scan, snapshot, may_match):
        live = [number for number, file in self.files.items() if file.begin <= snapshot < file.end]
        expected = sorted((self.files[n].id, n) for n in live if n == WITHOUT_STATS or may_match(n))
        assert sorted((file["id"], number_of(file)) for file in scan["files"]) == expected, f"at snapshot {snapshot}"
        assert (scan["summary"]["files_total"], scan["summary"]["files_planned"]) == (len(live), len(expected))
        assert scan["warnings"] == []

    def check(self, server, filter, may_match=None, **at):
        """Holds one plan against the model, and returns its scan."""
        plan = server.plan({"table": self.name, "filter": filter}, **at).ok()
        assert plan["snapshot"]["id"] == at.get("snapshot", self.lake.head())
        self.assert_scan(plan["scans"][0], plan["snapshot"]["id"], may_match or FILTERS[filter])
        return plan["scans"][0]


def number_of(file):
    return int(Path(file["path"]).stem)


@pytest.fixture(scope="module")
def large(shared_lake):
    """Grew in two steps and then lost some files. No test changes it."""
    table = Table(shared_lake, "large")
    table.snapshots = [
        table.created_at,
        table.add(range(33_000)),
        table.add(range(33_000, LARGE)),
        table.drop([0, 1023, 1024, 32_767, 65_535, *range(65_540, 65_560)]),
    ]
    return table


@pytest.fixture(scope="module")
def streaming(shared_lake):
    """A server whose cache is too small for the large tables."""
    return shared_lake.replica("--cache-size", "1MB")


@pytest.mark.parametrize("filter", FILTERS, ids=lambda text: text.replace(PREFIX, "")[:40])
def test_pruning_keeps_exactly_the_files_whose_bounds_may_match(shared_lake, large, filter):
    large.check(shared_lake.tarn, filter)


def test_every_snapshot_has_its_own_files(shared_lake, large):
    for snapshot in large.snapshots:
        for filter in ("x < 10240", "x BETWEEN 655000 AND 656000", "y = 12345"):
            large.check(shared_lake.tarn, filter, snapshot=snapshot)


def test_a_streamed_table_gives_the_same_answers(large, streaming):
    for filter in FEW_FILTERS:
        large.check(streaming, filter)
    for snapshot in large.snapshots[1:3]:
        large.check(streaming, "x BETWEEN 655000 AND 656000", snapshot=snapshot)


def test_a_gzipped_plan_has_every_file_once_whether_cached_or_streamed(shared_lake, large, streaming):
    request = {"scans": [{"table": "large"}]}
    replies = [server.post("plan", request, {"Accept-Encoding": "gzip"}) for server in (shared_lake.tarn, streaming)]
    assert [(reply.status, reply.headers["Content-Encoding"]) for reply in replies] == [(200, "gzip")] * 2
    cached, streamed = (gzip.decompress(reply.body) for reply in replies)
    large.assert_scan(json.loads(cached)["scans"][0], shared_lake.head(), lambda _: True)
    assert streamed == cached


def test_many_plans_that_meet_a_cold_table_are_all_right(shared_lake, large):
    with shared_lake.replica() as cold:
        filters = FEW_FILTERS * 5
        plans = together(lambda filter: cold.plan({"table": "large", "filter": filter}).ok(), filters)
    for filter, plan in zip(filters, plans, strict=True):
        large.assert_scan(plan["scans"][0], plan["snapshot"]["id"], FILTERS[filter])


def test_a_warm_table_follows_appends_drops_merges_and_expiry(lake):
    table = Table(lake, "t", columns_with_stats=1)
    snapshots = [table.add(range(MEDIUM))]
    ranges = [(0, 21_000), (327_000, 328_000), (355_000, 10**9)]

    def check(snapshot):
        filter = " OR ".join(f"x BETWEEN {low} AND {high}" for low, high in ranges)

        def may_match(number):
            return any(number * 10 <= high and low <= number * 10 + 9 for low, high in ranges)

        table.check(lake.tarn, filter, may_match, snapshot=snapshot)
        # This one skips the shelf, whose summary then supplies its part of files_total.
        table.check(lake.tarn, "x >= 359990", lambda number: number >= 35_999, snapshot=snapshot)

    steps = [
        lambda: table.append(MEDIUM),
        lambda: table.add(range(MEDIUM + 1, MEDIUM + 1500)),
        lambda: table.drop([0, 1023, 1024, 20_000, 32_767, 32_768, MEDIUM]),
        lambda: table.merge(range(1500, 2100), 40_000),
        lambda: table.append(40_001),
    ]
    check(snapshots[0])
    for step in steps:
        snapshots.append(step())
        check(snapshots[-1])
    for snapshot in snapshots[:-1]:
        check(snapshot)

    # The server has seen the drop, but the rows that ended are gone before it next reads the table.
    newest = table.drop([5, 25_000, 40_001])
    lake.tarn.commit(create("other")).ok()
    lake.scan("other")
    table.expire(snapshots)
    check(newest)
    lake.tarn.plan({"table": "t"}, snapshot=snapshots[-1]).error(410, "snapshot_expired")


def test_partitioned_and_mapped_files_keep_their_values_and_mappings(shared_lake, streaming):
    table = Table(shared_lake, "partitioned", columns_with_stats=1, partition_by=["p"])
    half = MEDIUM // 2
    mappings = [table.add_mapped(range(half), "x"), table.add_mapped(range(half, MEDIUM), "X")]
    for server in (shared_lake.tarn, streaming):
        scan = table.check(server, "p = 7", lambda number: number % PARTITIONS == 7)
        for file in scan["files"]:
            number = number_of(file)
            mapped = (mappings[number >= half], [{"column_id": 4, "value": 7}]) if number % 3 == 0 else (None, None)
            assert (file["partition_id"], file["partition_values"]) == (table.partition_id, ["7"])
            assert (file.get("mapping_id"), file.get("path_values")) == mapped
        names = {mapping["id"]: [field["name"] for field in mapping["fields"]] for mapping in scan["mappings"]}
        assert names == {mappings[0]: ["x", "p"], mappings[1]: ["X", "p"]}


def test_tables_that_evict_each_other_stay_right_and_fresh(lake):
    """Each table takes about half a megabyte with its bounds."""
    lake.serve("--cache-size", "1MB")
    tables = [Table(lake, f"t{number}") for number in range(4)]
    filter = f"x < 500 OR y < 300 OR s >= '{PREFIX}002990'"
    may_match = either(overlaps(x_bounds, 0, 499), overlaps(y_bounds, 0, 299), lambda number: number >= 2990)
    for table in tables:
        table.add(range(3000))
    for start in range(3000, 3030, 10):
        for number, table in enumerate(tables):
            table.check(lake.tarn, filter, may_match)
            table.add(range(start, start + 10))
            table.drop([start - 3000 + number])
        together(lambda table: table.check(lake.tarn, filter, may_match), tables)

    plan = lake.tarn.plan(*({"table": table.name, "filter": filter} for table in tables)).ok()
    for table, scan in zip(tables, plan["scans"], strict=True):
        table.assert_scan(scan, lake.head(), may_match)
