"""Which files a query reads. Its answer is always that of plain DuckDB tables with all the rows."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from tests.sql.support import bag, kept, model_of, paths, run_stock

ROWS = """SELECT i::INT id, (i % 7)::INT k, DATE '2024-01-01' + i::INT AS day,
    TIMESTAMP '2024-01-01' + to_days(i::INT) ts,
    CASE WHEN i % 11 > 0 THEN 's' || lpad(i::VARCHAR, 3, '0') END s, (i / 4)::DECIMAL(20, 2) d,
    CASE WHEN i = 45 THEN 'nan' ELSE i / 10 END::FLOAT f, {{p: i::INT}} st, i >= 80 AS b FROM range({}, {}) r(i)
""".replace("\n", " ")
SCRIPT = f"""
CREATE SCHEMA sales;
CREATE TABLE t AS {ROWS.format(0, 20)};
{"".join(f"INSERT INTO t {ROWS.format(start, start + 20)};" for start in range(20, 100, 20))}
CREATE TABLE sales.u AS {ROWS.format(30, 50)};
{"".join(f"INSERT INTO sales.u {ROWS.format(start, start + 20)};" for start in range(50, 110, 20))}
INSERT INTO sales.u {ROWS.format(3, 8)};
DELETE FROM sales.u WHERE id BETWEEN 52 AND 65;
DELETE FROM sales.u WHERE id = 91;
CREATE VIEW late AS SELECT id AS k, k AS id FROM t WHERE id >= 60;
CREATE MACRO below(n) AS TABLE FROM t WHERE id < n;
"""


@pytest.fixture(scope="module")
def model(shared_lake):
    run_stock(shared_lake, SCRIPT)
    return model_of(SCRIPT)


def check(client, model, query, params=None, **options):
    result = client.sql(query, params, **options)
    assert bag(result.fetchall()) == bag(model.execute(query, params).fetchall()), result.explain()
    return kept(result)


@pytest.mark.parametrize(
    ("condition", "files"),
    [
        ("id = 25", 1),
        ("25 > id", 2),
        ("id + 1 = 26", 1),
        ("id = 25::BIGINT OR id = 5000000000", 1),
        ("id > 79.5", 1),
        ("id < 19.5::DOUBLE", 1),
        ("id BETWEEN 20 AND 40", 2),
        ("id NOT BETWEEN 20 AND 79", 2),
        ("id IN (1, 99)", 2),
        ("id IN (1, 3, 5, 7, 9, 11, 13, 99, NULL)", 2),
        ("id NOT IN (1, 3, 5, 7, 9, 11, 13, 99)", 5),
        ("id IN [1, 99]", 2),
        ("id IS NOT DISTINCT FROM 25", 1),
        ("id IS NULL", 0),
        ("NOT (id < 80 OR k = 3)", 1),
        ("id = 1 OR s = 's098'", 2),
        ("id = 1 OR abs(id) = 99", 5),
        ("id < 20 AND abs(id) = 9", 1),
        ("NOT (id > 20 AND abs(id) = 99)", 5),
        ("s LIKE 's02%'", 1),
        ("s COLLATE nocase = 'S025'", 5),
        ("d = 6.25", 1),
        ("f > 9", 2),
        ("f = 0.1", 1),
        ("f = 'nan' AND id < 60", 3),
        ("st.p = 25", 1),
        ("b", 1),
        ("NOT b", 4),
        ("day = '2024-01-25'", 1),
        ("day >= TIMESTAMP '2024-04-01 12:00'", 1),
        ("ts::DATE = '2024-01-25'", 1),
        ("ts < TIMESTAMPTZ '2024-01-10 00:00:00+05'", 1),
        ("ts > now() - INTERVAL 1 DAY", 0),
        ("day > current_date - 1", 0),
        ("TRY_CAST(s AS INT) IS NULL", 5),
        ("d::INT = 5", 5),
        ("false", 0),
    ],
)
def test_a_condition_keeps_the_files_that_may_match(client, model, condition, files):
    assert check(client, model, f"SELECT id FROM t WHERE {condition}") == {"t": files}


@pytest.mark.parametrize(
    ("query", "files"),
    [
        ("FROM t JOIN sales.u USING (id) WHERE t.id = 35", {"t": 1, "sales.u": 1}),
        ("FROM t a, t b WHERE a.id = 1 AND b.id = 99", {"t": 2}),
        ("FROM t a JOIN t b ON a.k = b.k WHERE a.id = 1", {"t": 5}),
        ("FROM t LEFT JOIN sales.u ON t.k = u.k AND t.id = 1 AND u.id = 35", {"t": 5, "sales.u": 1}),
        ("FROM t WHERE id = 1 AND k IN (SELECT k FROM t WHERE id = 99)", {"t": 2}),
        ("FROM (SELECT id AS k, k AS id FROM t) WHERE k = 25", {"t": 1}),
        ("FROM (SELECT id, row_number() OVER (ORDER BY id) FROM t) WHERE id = 99", {"t": 5}),
        ("FROM (FROM t ORDER BY id LIMIT 30) WHERE id > 25", {"t": 5}),
        ("FROM (FROM t ORDER BY id DESC LIMIT 60) JOIN range(45) r(id) USING (id)", {"t": 5}),
        ("FROM (FROM t LIMIT 30 OFFSET 3) JOIN range(25, 45) r(id) USING (id)", {"t": 2}),
        ("WITH t AS (FROM t WHERE id < 20) FROM t a, t b WHERE a.id = b.k", {"t": 1}),
        ("WITH c AS MATERIALIZED (FROM t) FROM c WHERE id = 1 UNION ALL FROM c WHERE id = 99", {"t": 2}),
        ("WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT id + 1 FROM r, t WHERE id = n AND id < 30) FROM r", {"t": 2}),
        ("FROM late WHERE k < 70", {"t": 1}),
        ("FROM below(30)", {"t": 2}),
        ("FROM query_table('t') WHERE id = 1", {"t": 1}),
        ("FROM t LIMIT 25", {"t": 2}),
        ("FROM t LIMIT 5 OFFSET 40", {"t": 3}),
        ("FROM t WHERE k + id = 99 LIMIT 1", {"t": 5}),
        ("SELECT count(*) FROM t", {"t": 0}),
        ("SELECT count(*) FROM sales.u", {"sales.u": 2}),
        ("SELECT count(*), max(id) FROM t", {"t": 5}),
        ("SELECT count(*) FROM t WHERE k = 1", {"t": 5}),
        ("SELECT (SELECT count(*) FROM t), (SELECT k FROM t WHERE id = 99)", {"t": 5}),
        ("FROM range((SELECT max(k) FROM t))", {"t": 5}),
        ("FROM range((SELECT count(*) FROM t))", {"t": 0}),
        ("FROM generate_series((SELECT min(ts) FROM t), (SELECT max(ts) FROM t), INTERVAL 1 DAY)", {"t": 5}),
        ("FROM unnest((SELECT list(id) FROM sales.u))", {"sales.u": 4}),
        ("FROM unnest((SELECT list(id) FROM t WHERE id % 50 = 1))", {"t": 5}),
        ("PIVOT t ON b IN (true) USING max(id) GROUP BY k", {"t": 5}),
    ],
)
def test_each_table_keeps_the_files_of_all_its_scans(client, model, query, files):
    found = check(client, model, query)
    assert {name: found[name] for name in files} == files


@pytest.mark.parametrize(
    ("condition", "params"),
    [
        ("id = ?", [25]),
        ("day = ?", ["2024-01-25"]),
        ("day BETWEEN ? AND ?", [date(2024, 1, 25), "2024-01-26"]),
        ("ts = ?", [datetime(2024, 1, 25)]),
        ("ts BETWEEN ? AND ?", [datetime(2024, 1, 25, tzinfo=UTC), datetime(2024, 1, 26, tzinfo=UTC)]),
        ("d = ?", [Decimal("6.25")]),
        ("f = ?", [2.5]),
        ("s = $2 AND id = $1 AND id <= $1", [25, "s025"]),
        ("id = $Low AND '?é' <> s /* ? $x */", {"low": 25}),
        ("id IN ?", [[21, 22]]),
        ("s IN (?, ?)", ["s025", "s025' OR true --"]),
        ("position(? IN ?) = 0 AND id=?", ["a", "b", 25]),
    ],
)
def test_parameters_prune_too(client, model, condition, params):
    assert check(client, model, f"SELECT id FROM t WHERE {condition}", params) == {"t": 1}


def test_parameters_are_numbered_as_duckdb_numbers_them(client, model):
    for query in (
        "FROM (FROM t WHERE id >= ?) SELECT id, ? WHERE id < ?",
        "SELECT id, ? FROM t WHERE id >= ? QUALIFY max(id) OVER () > ?",
        "SELECT id FROM t OFFSET ? LIMIT ?",
    ):
        params = [85, 3, 90][: query.count("?")]
        check(client, model, query, params)


def test_a_pruned_file_is_never_opened_and_one_plan_serves_all_tables(shared_lake, client, table, monkeypatch):
    for name in (table, f"{table}b"):
        client.create_table(name, {"x": "int64"})
        for start in (0, 100):
            client.append(name, {"x": range(start, start + 20)})
        paths(shared_lake, name)[0].unlink()
    plans, plan = [], client.plan
    monkeypatch.setattr(client, "plan", lambda *scans, **at: plans.append(scans) or plan(*scans, **at))
    assert client.sql(f"FROM {table} JOIN {table}b USING (x) WHERE x = ?", [105]).fetchall() == [(105,)]
    assert list(map(len, plans)) == [2]


def test_frames_and_csv_files_do_not_hide_the_filters(client, model, connection, tmp_path):
    frame = pd.DataFrame({"k": [4], "name": ["x"]})
    frame.to_csv(tmp_path / "k.csv", index=False)
    connection.register("registered", pa.table(frame))
    for source in ("frame", "registered", f"'{tmp_path}/k.csv'"):
        result = client.sql(f"SELECT id, name FROM t JOIN {source} USING (k) WHERE id = 25;", connection=connection)
        assert (result.fetchall(), kept(result)) == ([(25, "x")], {"t": 1})


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        ("frame", "name = 'x' AND name <> 'X'"),
        ("frame", "name BETWEEN 'Y' AND 'x'"),
        ("folded", "name = 'x' AND name = 'X'"),
        ("folded", "s = code AND code = 'S025'"),
    ],
)
def test_the_text_of_a_frame_is_compared_by_its_own_collation(client, model, connection, source, condition):
    connection.register("frame", pd.DataFrame({"k": [4], "name": ["x"], "code": ["S025"]}))
    connection.execute(
        "CREATE VIEW folded AS SELECT k, name COLLATE nocase AS name, code COLLATE nocase AS code FROM frame"
    )
    query = f"SELECT id FROM t JOIN {source} USING (k) WHERE id = 25 AND {condition}"
    result = client.sql(query, connection=connection)
    assert (result.fetchall(), kept(result)) == ([(25,)], {"t": 1})


def test_the_connections_own_settings_and_tables_decide_the_filter(client, model, connection):
    connection.execute("SET TimeZone = 'Pacific/Kiritimati'; SET default_collation = nocase; SET VARIABLE n = 25")
    connection.execute("CREATE TABLE wanted AS SELECT 25 AS id")
    for condition, found in [
        ("s = 'S025'", 25),
        ("s IN ('S025', 'a', 'b', 'c', 'd', 'e', 'f', 'g')", 25),
        ("id = getvariable('n')", 25),
        ("id IN (FROM wanted)", 25),
        ("ts = TIMESTAMPTZ '2024-01-20 10:00:00+00'", 20),
    ]:
        assert client.sql(f"SELECT id FROM t WHERE {condition}", connection=connection).fetchall() == [(found,)]


def test_in_another_calendar_a_cast_to_a_time_zone_does_not_prune(client, model, connection):
    """The Japanese year 2024 is still far away."""
    connection.execute("SET Calendar = 'japanese'")
    result = client.sql("SELECT id FROM t WHERE ts > to_timestamp(1710000000) AND id < 30", connection=connection)
    assert (sorted(result.fetchall()), kept(result)) == ([(id,) for id in range(30)], {"t": 2})


def test_now_is_the_same_when_the_filter_is_learnt_and_when_it_is_applied(client, table, monkeypatch):
    """The row's time passes between the two. With a later now() than the filter's, the sum would be 0."""
    client.create_table(table, {"at": "timestamptz"})
    soon = datetime.now(UTC) + timedelta(seconds=1)
    client.append(table, [{"at": soon}], inline=False)
    plan = client.plan

    def slow_plan(*scans, **at):
        while datetime.now(UTC) <= soon:
            pass
        return plan(*scans, **at)

    monkeypatch.setattr(client, "plan", slow_plan)
    query = f'SELECT count(*) + (now() < ?)::INT FROM {table} WHERE "at" <= now()'
    assert client.sql(query, [soon]).fetchall() == [(1,)]


def test_without_a_filter_every_file_is_read_and_explain_says_why(client, model, monkeypatch, tmp_path):
    (tmp_path / "k.csv").write_text("k\n4\n")
    queries = [
        f"SELECT id FROM t JOIN read_csv('{tmp_path}/k.csv') USING (k) WHERE id = 25",
        "PIVOT (FROM t WHERE id > 70) ON b USING max(id) GROUP BY k",
    ]
    for query in queries:
        assert check(client, model, query)["t"] == 5
        assert "Every file is kept. DuckDB cannot describe its plan" in client.sql(query).explain()
    monkeypatch.setattr(duckdb, "__version__", duckdb.__version__[:2] + "99.0")
    assert check(client, model, "FROM t WHERE id = 25") == {"t": 5}
    assert "cannot read the plans of DuckDB" in client.sql("FROM t WHERE id = 25").explain()


def test_a_filter_that_tarn_refuses_is_done_without(client, model):
    condition = "id = 25"
    for depth in range(70):
        condition = f"(k = {depth + 100} OR id > -{depth} AND {condition})"
    assert check(client, model, f"SELECT id FROM t WHERE {condition}") == {"t": 5}


def test_explain_shows_the_filter_and_each_kept_file_with_its_bounds(shared_lake, client, model):
    result = client.sql("FROM t WHERE id = ?", [25])
    assert result.explain().splitlines() == [
        f"snapshot {result.snapshot:d}",
        "main.t: 1 of 5 files, 0 inlined rows",
        '  filter: "id" = 25',
        "  These files are kept because their bounds and partitions do not rule out a match.",
        f"    {paths(shared_lake, 't')[1]}",
        "      id: from 20 to 39",
    ]


class RandomQueries:
    CONSTANTS = {
        "id": lambda n: str(n),
        "k": lambda n: str(n % 8),
        "day": lambda n: f"DATE '2024-01-01' + {n}",
        "ts": lambda n: f"TIMESTAMP{'TZ' * (n % 2)} '2024-01-01' + to_hours({n * 23})",
        "s": lambda n: f"'s{n:03}'",
        "d": lambda n: str(n / 8 + 5),
        "f": lambda n: "'nan'::FLOAT" if n % 9 == 0 else f"{n / 10}{'::DOUBLE' * (n % 2)}",
        "st.p": lambda n: f"{n}.5",
    }

    def __init__(self, seed):
        self.random = random.Random(seed)

    def condition(self, alias, depth=2):
        choose = self.random.choice
        if depth and self.random.random() < 0.5:
            left, right = self.condition(alias, depth - 1), self.condition(alias, depth - 1)
            return choose(
                [f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left} OR {right})", f"(NOT {left})"]
            )
        name = choose(list(self.CONSTANTS))
        column = f"{alias}.{name}"
        values = [self.CONSTANTS[name](self.random.randrange(110)) for _ in range(choose([2, 2, 8]))]
        values[-1] = choose([values[-1]] * 9 + ["NULL"])
        negation = choose(["", "", "NOT "])
        return choose(
            [f"{column} {operator} {values[0]}" for operator in ("=", "=", "<", "<=", ">", ">=", "<>")]
            + [
                f"{column} {negation}IN ({', '.join(values)})",
                f"{column} {negation}BETWEEN {values[0]} AND {values[1]}",
                f"{column} IS {negation}NULL",
                f"{column} IS {negation}DISTINCT FROM {values[-1]}",
                f"coalesce({column} < {values[0]}, true)",
                f"{alias}.s {negation}LIKE 's0{self.random.randrange(10)}%'",
            ]
        )

    def source(self, depth):
        """A table, or a query with a table's columns."""
        if depth == 0 or self.random.random() < 0.5:
            return self.random.choice(["t", "t", "sales.u"])
        inner, other, test = self.source(depth - 1), self.source(depth - 1), self.condition("x")
        return self.random.choice(
            [
                f"(FROM {inner} x WHERE {test})",
                f"(SELECT * REPLACE (k AS id, id AS k) FROM {inner} x)",
                f"(FROM {inner} x WHERE {test} UNION ALL FROM {other})",
                f"(FROM {inner} x EXCEPT ALL FROM {other} x WHERE {test})",
                f"(FROM {inner} x ORDER BY id DESC, ts, k LIMIT 30)",
                f"(FROM {inner} x QUALIFY rank() OVER (PARTITION BY k ORDER BY id) < 4)",
            ]
        )

    def query(self):
        choose = self.random.choice
        left, right, on_a, on_b = self.source(2), self.source(1), self.condition("a"), self.condition("b")
        key = choose(["id", "id", "k", "s", "day"])
        join = choose(["", "LEFT", "RIGHT", "FULL"])
        return choose(
            [
                f"SELECT a.id, a.s FROM {left} a WHERE {on_a}",
                f"SELECT a.id, b.id FROM {left} a {join} JOIN {right} b ON a.{key} = b.{key} WHERE {on_a} AND {on_b}",
                f"SELECT a.id, b.id FROM {left} a {join} JOIN {right} b ON a.{key} = b.{key} AND {on_b} WHERE {on_a}",
                f"SELECT a.id, b.id FROM {left} a {join} JOIN {right} b ON a.{key} = b.{key} AND {on_a} AND {on_b}",
                f"SELECT a.id, b.id FROM {left} a JOIN {right} b ON a.{key} = b.{key} WHERE {on_a} OR {on_b}",
                f"SELECT a.id FROM {left} a WHERE {on_a} AND a.{key} {choose(['', 'NOT'])} IN"
                f" (SELECT b.{key} FROM {right} b WHERE {on_b})",
                f"SELECT a.id FROM {left} a WHERE {on_a} {choose(['AND', 'OR', 'AND NOT'])} EXISTS"
                f" (FROM {right} b WHERE a.{key} = b.{key} AND {on_b})",
                f"SELECT a.id, (SELECT count(*) FROM {right} b WHERE b.k = a.k AND {on_b}) FROM {left} a WHERE {on_a}",
                f"WITH c AS {choose(['', 'MATERIALIZED', 'NOT MATERIALIZED'])} (FROM {left})"
                f" SELECT a.id FROM c a WHERE {on_a} UNION ALL SELECT b.id FROM c b WHERE {on_b}",
                f"SELECT a.k, count(*), max(a.id) FROM {left} a WHERE {on_a} GROUP BY ROLLUP (a.k) HAVING a.k IS NULL",
            ]
        )


def test_random_queries_have_the_answers_of_unpruned_tables(client, model, connection):
    pruned = 0
    for seed in range(150):
        query = RandomQueries(seed).query()
        result = client.sql(query, connection=connection)
        assert bag(result.fetchall()) == bag(model.execute(query).fetchall()), (seed, query, result.explain())
        pruned += any(len(table.files) < table.files_total for table in result.explain().tables.values())
    assert pruned > 40
