"""Learns which rows a query needs of each table, from DuckDB's optimised plan for it.

For this each table is a *stand-in*: a call of repeat_row with the table's columns. DuckDB has no statistics for that
function and can push nothing into it. So it draws no conclusion from the stand-in's rows, and leaves each scan's
filters in operators right above it. No setting has to change, which matters because the optimiser's are global.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from tarn._json import Json
from tarn._sql.conditions import Bindings, Field, InList, conjunction, disjunction, resolve, translate
from tarn._sql.definitions import Table
from tarn._sql.text import quote_text

# The releases whose serialised plans the tests have seen.
_KNOWN_RELEASES = ("1.5.", "2.0.")
_LIMIT_BELOW_JOIN = re.compile(r"_(JOIN|CTE) .*_(LIMIT|TOP_N) ")
_WITHOUT_INPUT = ("BOUND_AGGREGATE", "VALUE_CONSTANT")
_NAN_OR_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|(NAN)')


@dataclass(frozen=True)
class Need:
    """What a query needs of one table."""

    filter: str | None = None
    # Any this many rows will do.
    limit: int | None = None
    # It needs only the number of rows.
    counts_only: bool = False
    # A LIMIT applies to its rows before they reach a join.
    is_limited_below_join: bool = False
    # Every scan has a condition, whether or not it can prune.
    is_filtered: bool = False
    # Why the filter could not be learnt, if it could not.
    obstacle: str | None = None


class ProbeError(Exception):
    """`is_mistake` says that DuckDB could not even bind the query."""

    def __init__(self, reason: str, is_mistake: bool = False):
        super().__init__(reason)
        self.is_mistake = is_mistake


def serialise_plan(connection: duckdb.DuckDBPyConnection, query: str) -> Json:
    """With the plan comes the connection's `calendar`."""
    [(text, calendar)] = connection.execute(
        f"SELECT json_serialize_plan({quote_text(query)}, optimize := true, skip_null := true),"
        " current_setting('Calendar')"
    ).fetchall()
    try:
        plan = _load(text)
    except (ValueError, RecursionError) as error:
        raise ProbeError(f"DuckDB's plan cannot be read: {error}") from None
    if plan["error"]:
        reason = f"DuckDB cannot describe its plan: {plan['error_message'].splitlines()[0]}"
        raise ProbeError(reason, plan["error_type"] in ("binder", "catalog"))
    return plan | {"calendar": calendar}


def _load(text: str) -> Json:
    """DuckDB 2.0.1 writes NAN, which Python does not take."""
    try:
        plan: Json = json.loads(text)
    except ValueError:
        plan = json.loads(_NAN_OR_STRING.sub(lambda found: "NaN" if found[1] else found[0], text))
    return plan


def read_needs(plan: Json, tables: Sequence[Table]) -> dict[Table, Need]:
    if not duckdb.__version__.startswith(_KNOWN_RELEASES):
        raise ProbeError(f"this client cannot read the plans of DuckDB {duckdb.__version__}")
    by_tag = {table.tag: table for table in tables}
    scans = defaultdict(list)
    try:
        for table, operators, ancestors in _find_scans(plan, by_tag):
            need = _follow_scan(table, operators, plan["calendar"].lower() == "gregorian")
            scans[table].append(replace(need, is_limited_below_join=bool(_LIMIT_BELOW_JOIN.search(ancestors))))
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise ProbeError(f"DuckDB's plan has a form that this client does not know: {error!r}") from None
    return {table: _combine(scans[table]) for table in tables}


def _find_scans(plan: Json, by_tag: Mapping[str, Table]) -> Iterator[tuple[Table, list[Json], str]]:
    """Each scan of a stand-in, followed by the operators that take its rows as their first input. With them come the
    kinds of all operators from the root to the scan."""
    pending: list[tuple[Json, list[Json], str]] = [(root, [], "") for root in plan["plans"]]
    while pending:
        operator, above, ancestors = pending.pop()
        chain, ancestors = [operator, *above], f"{ancestors} {operator['type']}"
        if operator["type"] == "LOGICAL_GET" and operator.get("parameters"):
            tag = operator["parameters"][-1].get("value")
            if isinstance(tag, str) and tag in by_tag:
                yield by_tag[tag], chain, ancestors
        children = operator.get("children", ())
        pending += ((child, chain if index == 0 else [], ancestors) for index, child in enumerate(children))


def _follow_scan(table: Table, operators: list[Json], is_gregorian: bool) -> Need:
    """Goes up for as long as each operator works on one row at a time."""
    scan, *above = operators
    fields = [Field((column.name,), column, is_gregorian) for column in table.columns]
    indexes = [entry["index"] for entry in scan["column_indexes"]]
    bindings: Bindings = [fields[index] if index < len(fields) else None for index in indexes]
    bindings = _pick(bindings, scan.get("projection_ids"))
    conditions: list[str | None] = []
    for operator in above:
        kind = operator["type"]
        if kind == "LOGICAL_FILTER":
            conditions += [translate(expression, bindings) for expression in operator["expressions"]]
            bindings = _pick(bindings, operator.get("projection_map"))
        elif kind == "LOGICAL_PROJECTION":
            bindings = [resolve(expression, bindings) for expression in operator["expressions"]]
        elif kind == "LOGICAL_COMPARISON_JOIN" and operator["join_type"] == "MARK":
            bindings = [*_pick(bindings, operator.get("left_projection_map")), _in_list(operator, bindings)]
        else:
            if conditions:
                break
            return Need(limit=_limit(operator), counts_only=_only_counts(operator))
    return Need(conjunction(conditions), is_filtered=bool(conditions))


def _pick(bindings: Bindings, indexes: list[int] | None) -> Bindings:
    return [bindings[index] for index in indexes] if indexes else bindings


def _in_list(join: Json, bindings: Bindings) -> InList | None:
    constants, (condition, *others) = join["children"][1], join["conditions"]
    if constants["type"] != "LOGICAL_CHUNK_GET" or others or condition.get("comparison") != "COMPARE_EQUAL":
        return None
    field, columns = resolve(condition["left"], bindings), constants["collection"]["values"]
    is_plain = len(columns) == 1 and condition["right"]["type"] == "BOUND_REF"
    return InList(field, columns[0]) if isinstance(field, Field) and is_plain else None


def _limit(operator: Json) -> int | None:
    if operator["type"] != "LOGICAL_LIMIT":
        return None
    limit, offset = operator["limit_val"], operator["offset_val"]
    if limit["type"] != "CONSTANT_VALUE" or offset["type"] not in ("CONSTANT_VALUE", "UNSET"):
        return None
    return int(limit["constant_integer"] + (offset["constant_integer"] if offset["type"] != "UNSET" else 0))


def _only_counts(operator: Json) -> bool:
    """Anything but an aggregate or a constant may read a column. In the input of a table function, for one, DuckDB
    1.5.5 and 2.0.1 do not write a column as a BOUND_REF."""

    def may_read(node: Any) -> bool:
        if isinstance(node, dict):
            is_expression = "expression_class" in node
            return (is_expression and node["type"] not in _WITHOUT_INPUT) or any(map(may_read, node.values()))
        return isinstance(node, list) and any(map(may_read, node))

    is_aggregate = operator["type"] == "LOGICAL_AGGREGATE_AND_GROUP_BY"
    return is_aggregate and not may_read([value for key, value in operator.items() if key != "children"])


def _combine(scans: list[Need]) -> Need:
    """All scans of a table read the same files. Without any scan, the filter is FALSE."""
    limits = [scan.limit for scan in scans if scan.limit is not None]
    return Need(
        disjunction(scan.filter for scan in scans),
        limit=max(limits) if scans and len(limits) == len(scans) else None,
        counts_only=bool(scans) and all(scan.counts_only for scan in scans),
        is_limited_below_join=any(scan.is_limited_below_join for scan in scans),
        is_filtered=all(scan.is_filtered for scan in scans),
    )
