"""The first, second, ... Nth round trip to PostgreSQL fails, until the operation passes untouched."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import pytest

from tests.blackbox.deleting import delete_by_file, delete_inlined, delete_positions, drop_files, truncate
from tests.blackbox.plan.test_large_tables import MEDIUM, Table
from tests.blackbox.support import append, create, eventually, import_files, insert, ordered, singles
from tests.harness.proxy import Moment, RoundTripCutter

# A passing fault lets Tarn reconnect at once. A lasting one holds until Tarn has answered.
FAULTS = {"reply lost": (Moment.AFTER, False), "reply cut": (Moment.PARTWAY, False), "outage": (Moment.DURING, True)}
START = singles([1, 2, 3, 4])


@pytest.fixture
def proxy(lake):
    with RoundTripCutter(lake.database) as started:
        yield started


def struck(proxy, fault, nth, call, matching=None):
    """The result of `call`, and whether it made an `nth` round trip."""
    moment, lasting = FAULTS[fault]
    proxy.cut(moment, nth, matching=matching, lasting=lasting)
    try:
        result = call()
    finally:
        was_cut = proxy.heal()
    return result, was_cut


def until_served(call):
    """After an outage each pooled connection may fail one request, since the proxy ends it only when it is used."""
    replies = []
    eventually(lambda: replies.append(call()) or replies[-1].status != 503)
    return replies[-1]


@dataclass
class Case:
    """Table `name` holds a file with 1, 2 and 3, and the inlined row 4, since `snapshot`."""

    lake: object
    name: str
    snapshot: int
    file: dict
    members: dict = field(default_factory=dict)

    @classmethod
    def make(cls, lake, name):
        file = lake.write(name, [1, 2, 3])
        made = until_served(lambda: lake.tarn.commit(create(name), append(name, file), insert(name, [4]), key=name))
        plan = until_served(lambda: lake.tarn.plan({"table": name})).ok()
        return cls(lake, name, made.ok()["snapshot"]["id"], plan["scans"][0]["files"][0])

    def write(self, *values):
        return self.lake.write(f"{self.name}-more", values)


# Each family gives its operations, and the rows that the table has afterwards.


def rows(case):
    return [insert(case.name, [5])], singles([1, 2, 3, 4, 5])


def files(case):
    return [append(case.name, case.write(5, 6))], singles([1, 2, 3, 4, 5, 6])


def imports(case):
    return [import_files(case.name, case.write(5)["path"])], singles([1, 2, 3, 4, 5])


def conditions(case):
    case.members = {
        "require": [{"table": case.name, "no_rows_match": "x > 4"}],
        "reads": [{"table": case.name, "filter": "x = 5"}],
    }
    return rows(case)


def row_deletes(case):
    return [delete_positions(case.name, case.file, 0), delete_inlined(case.name, 3)], singles([2, 3])


def delete_files(case):
    return [delete_by_file(case.lake, case.name, case.file, [1])], singles([1, 3, 4])


def dropped_files(case):
    return [drop_files(case.name, case.file)], singles([4])


def restores(case):
    case.lake.tarn.commit(truncate(case.name), insert(case.name, [9]), base_snapshot=case.snapshot).ok()
    return [{"op": "restore_table", "table": case.name, "to_snapshot": case.snapshot}], START


def replacements(case):
    return [create(case.name, replace=True), insert(case.name, [5])], singles([5])


def columns(case):
    add = {"op": "add_column", "table": case.name, "column": "y", "type": "int32"}
    return [add, insert(case.name, [5, 6])], ordered([*((x, None) for (x,) in START), (5, 6)])


def other_objects(case):
    macro = {"dialect": "duckdb", "sql": "1", "type": "scalar", "parameters": []}
    return [
        {"op": "create_schema", "schema": case.name},
        {"op": "create_view", "view": f"{case.name}.v", "sql": "SELECT 1"},
        {"op": "create_macro", "macro": f"{case.name}.m", "implementations": [macro]},
        {"op": "set_option", "table": case.name, "name": "parquet_compression", "value": "zstd"},
        {"op": "create_tag", "tag": case.name},
    ], START


FAMILIES = [rows, files, imports, conditions, row_deletes, delete_files, dropped_files, restores, replacements]
FAMILIES += [columns, other_objects]


def commit_struck(proxy, case, operations, fault, nth):
    """Lands the commit in the end. Returns the first outcome, or None if that was untouched."""
    lake, head = case.lake, case.lake.head()
    key = f"{case.name} again" if fault == "outage" else None

    def send():
        return lake.tarn.commit(*operations, key=key, base_snapshot=head, **case.members)

    reply, was_cut = struck(proxy, fault, nth, send)
    outcome = "acknowledged" if reply.status == 200 else reply.json()["error"]["code"]
    assert outcome in (("acknowledged", "unavailable", "commit_unknown") if was_cut else ("acknowledged",)), reply.body
    # This waits for the writers' lock, and so for the end of the transaction that was cut.
    until_served(lambda: lake.tarn.get("commits/none")).error(404, "commit_not_found")
    landed = lake.head() - head
    assert landed in {"acknowledged": [1], "unavailable": [0], "commit_unknown": [0, 1]}[outcome], (fault, nth)
    if reply.status != 200 and (key or not landed):
        reply = until_served(send)
    if reply.status == 200 or key or not landed:
        assert reply.ok()["snapshot"]["id"] == head + 1
    assert lake.head() == head + 1
    return outcome if was_cut else None


@pytest.mark.parametrize("family", FAMILIES)
def test_a_commit_lands_once_or_is_truly_refused(lake, proxy, report, family):
    lake.serve(database=proxy.database)
    expected, outcomes = {}, Counter()
    for number, fault in enumerate(["reply lost", "outage"]):
        for nth in itertools.count(1):
            case = Case.make(lake, f"t{number}_{nth}")
            operations, expected[case.name] = family(case)
            outcome = commit_struck(proxy, case, operations, fault, nth)
            if outcome is None:
                break
            outcomes[outcome] += 1
        assert nth > 1
    assert {name: lake.read(name) for name in expected} == expected
    assert {name: lake.duck.rows(name) for name in expected} == expected
    report(outcomes)


READS = {
    "first plan": lambda server, case: server.plan({"table": case.name, "filter": "x > 1", "stats": ["x"]}),
    "later plan": lambda server, case: server.plan({"table": case.name}),
    "changes": lambda server, case: server.post("changes", {"table": case.name}),
    "table": lambda server, case: server.get(f"tables/{case.name}", snapshot=case.snapshot),
}


def edited_case(lake, name, server, kind):
    """`server` has yet to see the edits, or for a first plan the table."""
    case = Case.make(lake, name)
    server.plan({"table": name if kind == "later plan" else "other"}).ok()
    edits = [*row_deletes(case)[0], *files(case)[0], insert(name, [7])]
    lake.tarn.commit(*edits, base_snapshot=case.snapshot).ok()
    return case


@pytest.mark.parametrize("kind", READS)
def test_a_read_is_right_or_a_503_and_spoils_no_cache(lake, proxy, report, kind):
    """The expected reply comes from a replica that meets no faults."""
    server, outcomes, case = lake.replica(database=proxy.database), Counter(), None
    lake.tarn.commit(create("other")).ok()
    for nth in itertools.count(1):
        if case is None or kind.endswith("plan"):
            case = edited_case(lake, f"t{nth}", server, kind)
        read, right = partial(READS[kind], server, case), READS[kind](lake.tarn, case).ok()
        reply, was_cut = struck(proxy, "reply cut", nth, read)
        if reply.status == 200 or not was_cut:
            assert reply.ok() == right
        else:
            reply.error(503, "unavailable")
        assert until_served(read).ok() == right
        if not was_cut:
            break
        outcomes[reply.status] += 1
    assert outcomes[503] > 0
    report(outcomes)


def test_a_load_on_several_connections_is_whole_or_fails(lake, proxy, report):
    """Only a large table is read by COPY. Its other calls are those of any first plan."""
    table = Table(lake, "t", columns_with_stats=1)
    table.add(range(MEDIUM))
    scan, outcomes = {"table": "t", "filter": "x = 15 OR x = 359995"}, Counter()
    for nth in itertools.count(1):
        with lake.replica(database=proxy.database) as server:
            reply, was_cut = struck(proxy, "reply cut", nth, partial(server.plan, scan), re.compile(b"COPY "))
            if was_cut:
                outcomes[reply.status] += 1
                reply.error(503, "unavailable")
                reply = server.plan(scan)
            table.assert_scan(reply.ok()["scans"][0], lake.head(), lambda number: number in (1, 35_999))
        if not was_cut:
            break
    assert outcomes[503] > 0
    report(outcomes)


def test_a_start_that_fails_leaves_a_whole_lake_or_none(lake, proxy, report):
    """The first sweep begins with an empty database, and the second with the lake that it made."""

    def start():
        try:
            return lake.serve(database=proxy.database)
        except RuntimeError as error:
            assert "exit status 1)" in str(error) and "PostgreSQL is unavailable" in str(error)
            return None

    query = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"
    table_counts = []
    for name in ("first", "second"):
        for nth in itertools.count(1):
            if server := struck(proxy, "reply lost", nth, start)[0]:
                break
            table_counts += lake.sql(query)
        if name == "first":
            assert set(table_counts) == {(0,), *lake.sql(query)}
        assert nth > 1
        server.commit(create(name), insert(name, [1])).ok()
        assert lake.duck.rows(name) == [(1,)]
        server.stop()
    report({"failed starts": len(table_counts)})
