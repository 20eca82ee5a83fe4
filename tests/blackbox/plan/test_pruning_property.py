"""On random rows, types and filters no match is pruned, and files are."""

import random

import duckdb
import pytest

from tests.blackbox.support import assert_bounds_hold, import_files
from tests.harness import sql_literal

FILES, FILTERS = 8, 400


def integers(bits, *, signed=True):
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return [
        str(value) for value in sorted({low, low + 1, 0, 1, 2, 9, 10, 100, high // 2, high // 2 + 1, high - 1, high})
    ]


def instants(*fractions):
    days = ["1700-01-01 00:00:00", "1969-12-31 23:59:59", "1970-01-01 00:00:00", "2024-02-29 12:00:00"]
    return days + [f"2024-02-29 12:00:00.{fraction}" for fraction in fractions] + ["2200-12-31 23:59:59"]


FLOATS = ["-inf", "-1e30", "-0.1", "-0.0", "0.0", "1e-30", "0.1", "0.3", "16777216", "1e30", "inf", "nan"]
LONG = "p" * 300
# Each type's values in ascending order, so that a slice has narrow bounds.
VALUES = {
    "BOOLEAN": ["false"] * 4 + ["true"] * 4,
    **{kind: integers(bits) for kind, bits in [("TINYINT", 8), ("SMALLINT", 16), ("INTEGER", 32), ("BIGINT", 64)]},
    **{
        kind: integers(bits, signed=False)
        for kind, bits in [("UTINYINT", 8), ("USMALLINT", 16), ("UINTEGER", 32), ("UBIGINT", 64)]
    },
    "FLOAT": FLOATS,
    "DOUBLE": FLOATS,
    "DECIMAL(4,1)": ["-999.9", "-0.1", "0", "0.1", "9.9", "10", "999.9"],
    "DECIMAL(18,3)": ["-999999999999999.999", "-0.001", "0", "0.001", "2.5", "10", "999999999999999.999"],
    "DECIMAL(38,2)": ["-" + "9" * 36, "-1", "0", "0.01", "1" + "0" * 30, "1" + "0" * 30 + ".01", "9" * 36],
    "DATE": ["-infinity", "0044-03-15 (BC)", "1969-12-31", "1970-01-01", "2024-02-29", "10000-01-01", "infinity"],
    "TIME": ["00:00:00", "00:00:00.000001", "09:59:59", "10:00:00", "10:00:00.5", "23:59:59.999999"],
    "TIMESTAMP": ["-infinity", *instants("000001", "12"), "infinity"],
    "TIMESTAMPTZ": [f"{instant}+02" for instant in instants("000001", "12")],
    "TIMESTAMP_S": [*instants(), "2201-01-01 00:00:00"],
    "TIMESTAMP_MS": instants("001", "12"),
    "TIMESTAMP_NS": instants("000000001", "000000002"),
    "VARCHAR": [
        "",
        " ",
        "Z",
        "a",
        "a%",
        "a_b",
        "it's",
        "prefix-prefix-1",
        "prefix-prefix-2",
        LONG,
        LONG + "q",
        "é",
        "😀",
    ],
    "BLOB": ["", r"\x00", r"\x00\x00", "a", "abcdefghij", "abcdefghik", r"\x7F", r"\x80", r"\xFF\xFF"],
    "UUID": [f"{a * 8}-0000-0000-0000-00000000000{b}" for a in "078f" for b in "01"],
    "HUGEINT": ["-1099511627776", "-1", "0", "1", "10", "1099511627776"],
    "INTERVAL": ["0 seconds", "1 second", "1 day", "40 days", "2 months", "1 year"],
    "TIMETZ": ["00:00:00+00", "01:00:00+00", "09:00:00+00", "10:00:00+00", "23:00:00+00"],
}
WITHOUT_BOUNDS = {"HUGEINT", "INTERVAL", "TIMETZ"}
# Parquet has no type of its own for these.
NOT_IMPORTED = WITHOUT_BOUNDS | {"TIMESTAMP_S"}
# DuckDB 1.5.5 garbles dates and blobs in a struct that it inlines.
INLINED_FIELDS = ["BOOLEAN", "INTEGER", "VARCHAR"]
OTHER_NUMBERS = ["0.1", "2.5", "-0.05", "1e3", "0.1::FLOAT", "0.3::DOUBLE", "300", "-129", "9223372036854775807.5"]
OTHER_TIMES = ["DATE '2024-02-29'", "TIMESTAMP '2024-02-29 12:00:00.0005'", "TIMESTAMPTZ '1970-01-01 01:00:00+01'"]


def typed(text, kind):
    return f"{sql_literal(text)}::{kind}"


class Generator:
    def __init__(self, seed, kinds, field_kinds):
        self.random = random.Random(seed)
        self.columns = {f"c{number}": kind for number, kind in enumerate(kinds)}
        self.fields = {f"f{number}": kind for number, kind in enumerate(self.random.sample(field_kinds, 3))}
        self.terms = self.columns | {f"st.{name}": kind for name, kind in self.fields.items()}

    def definition(self):
        def listed(columns):
            return ", ".join(f"{name} {kind}" for name, kind in columns.items())

        return f"id INT, {listed(self.columns)}, st STRUCT({listed(self.fields)})"

    def rows(self, number):
        """A query for one file. Its values lie in a narrow slice, and files 0 and 1 take opposite ends."""
        slices = {}
        for term, kind in self.terms.items():
            start = self.random.randrange(len(VALUES[kind]))
            extra = self.random.choice([[], [], [None], [None] * 50, VALUES[kind][-1:]])
            ends = [VALUES[kind][1:3], VALUES[kind][-3:-1]]
            slices[term] = ends[number] if number < len(ends) else VALUES[kind][start : start + 3] + extra

        def value(term):
            text = self.random.choice(slices[term])
            return f"NULL::{self.terms[term]}" if text is None else typed(text, self.terms[term])

        def row(row_id):
            struct = ", ".join(f"{name}: {value(f'st.{name}')}" for name in self.fields)
            present = number < 2 or self.random.random() < 0.8
            return f"({row_id}, {', '.join(map(value, self.columns))}, CASE WHEN {present} THEN {{{struct}}} END)"

        listed = ", ".join(row(number * 10 + offset) for offset in range(self.random.randint(1, 5)))
        return f"FROM (VALUES {listed}) AS v(id, {', '.join(self.columns)}, st)"

    def literal(self, kind):
        text = self.random.choice(VALUES[kind])
        forms = [typed(text, kind), sql_literal(text), f"CAST({sql_literal(text)} AS {kind})"]
        if kind.endswith("INT") or kind.startswith(("INTEGER", "UINTEGER", "DECIMAL", "FLOAT", "DOUBLE")):
            forms += [self.random.choice(OTHER_NUMBERS), text if text[-1].isdigit() else "0"]
        if kind.startswith(("DATE", "TIMESTAMP")):
            forms.append(self.random.choice(OTHER_TIMES))
        return "NULL" if self.random.random() < 0.03 else self.random.choice(forms)

    def leaf(self):
        term, kind = self.random.choice(list(self.terms.items()))
        a, b = self.literal(kind), self.literal(kind)
        operator = self.random.choice(["=", "<>", "<", "<=", ">", ">="])
        negation = self.random.choice(["", "NOT "])
        forms = [
            f"{term} {operator} {a}",
            f"{term} {operator} {b}",
            f"{a} {operator} {term}",
            f"{term} {negation}IN ({a}, {b})",
            f"{term} {negation}BETWEEN {a} AND {b}",
            f"{term} IS {negation}NULL",
            f"{term} IS {negation}DISTINCT FROM {a}",
            f"length({term}::VARCHAR) {operator} 3",
        ]
        if kind == "VARCHAR":
            prefix = self.random.choice(VALUES[kind])[: self.random.choice([1, 2, 280])]
            forms += [f"{term} {negation}LIKE {sql_literal(prefix + '%')}"] * 4
        return self.random.choice(forms)

    def filter(self, depth=3):
        shape = self.random.choice(["leaf", "leaf", "AND", "OR", "NOT"]) if depth else "leaf"
        if shape == "leaf":
            return self.leaf()
        if shape == "NOT":
            return f"NOT ({self.filter(depth - 1)})"
        return f"({self.filter(depth - 1)}) {shape} ({self.filter(depth - 1)})"


def write_with_duckdb(lake, queries):
    writer = lake.attach(data_inlining_row_limit=0)
    for query in queries:
        writer(f"INSERT INTO t {query}")


def write_inlined(lake, queries):
    for query in queries:
        lake.duck(f"INSERT INTO t {query}")


def write_and_import(lake, queries):
    paths = [lake.copy(f"{number}.parquet", query) for number, query in enumerate(queries)]
    lake.tarn.commit(import_files("t", *paths)).ok()
    assert_bounds_hold(lake, "t")


@pytest.mark.parametrize(
    ("write", "seed"),
    [(write_with_duckdb, 1), (write_with_duckdb, 2), (write_and_import, 3), (write_and_import, 4), (write_inlined, 5)],
)
def test_no_match_is_pruned_and_every_ordered_type_prunes(lake, write, seed):
    kinds = [kind for kind in VALUES if write is not write_and_import or kind not in NOT_IMPORTED]
    generator = Generator(seed, kinds, INLINED_FIELDS if write is write_inlined else kinds)
    queries = [generator.rows(number) for number in range(FILES)]
    lake.duck(f"CREATE TABLE t ({generator.definition()}); CREATE TEMP TABLE truth ({generator.definition()})")
    for query in queries:
        lake.duck(f"INSERT INTO truth {query}")
    write(lake, queries)
    ids_in_file = {}
    for path, row_id in lake.duck("SELECT filename, id FROM t"):
        ids_in_file.setdefault(path, set()).add(row_id)

    def planned_ids(filter):
        scan = lake.scan("t", filter, columns=["id"])
        return {row[0] for row in scan["inlined"]["rows"]}.union(*(ids_in_file[file["path"]] for file in scan["files"]))

    checked = 0
    for filter in (generator.filter() for _ in range(FILTERS)):
        try:
            verdicts = lake.duck(f"SELECT id, {filter} FROM truth")
        except (duckdb.ConversionException, duckdb.BinderException):
            continue
        checked += 1
        assert {row_id for row_id, matches in verdicts if matches} <= planned_ids(filter), filter
    assert checked > FILTERS * 0.8

    for term, kind in generator.terms.items():
        if kind not in WITHOUT_BOUNDS:
            filter = f"{term} <= {typed(VALUES[kind][2], kind)}"
            assert {0, 10} & planned_ids(filter) == {0}, filter
