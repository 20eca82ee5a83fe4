"""The form of a query whose plan DuckDB can serialise: without parameters, and without scans of frames."""

from collections.abc import Iterable, Mapping
from typing import Any

import duckdb

from tarn._json import Json
from tarn._sql.probe import ProbeError, serialise_plan
from tarn._sql.sessions import Session
from tarn._sql.statements import Statement
from tarn._sql.text import quote_text, stand_in
from tarn._values.columns import fold_name
from tarn.expressions import quote_name


def probe_plan(session: Session, statement: Statement, values: Mapping[str, Any], local: Iterable[str]) -> Json:
    """`values` has the parameters by their names in lower case. `local` names the query's tables outside the lake."""

    def spell_parameter(name: str) -> str:
        """DuckDB binds a variable as it does a parameter: as a constant, with the same rules for its type."""
        if fold_name(name) not in values:
            raise ProbeError(f"the parameter {name} has no value", is_mistake=True)
        variable = f"tarn_parameter_{len(session.variables)}"
        session.variables.append(variable)
        session.connection.execute(f"SET VARIABLE {variable} = ?", [values[fold_name(name)]])
        return f" getvariable({quote_text(variable)}) "

    connection, query = session.connection, statement.with_parameters(spell_parameter)
    try:
        return serialise_plan(connection, query)
    except ProbeError as error:
        hidden = [] if error.is_mistake else [name for name in local if not _can_serialise(connection, name)]
        if not hidden:
            raise
    ctes = ", ".join(_local_stand_in(connection, name) for name in hidden)
    return serialise_plan(connection, f"WITH {ctes} SELECT * FROM ({query}\n)")


def _can_serialise(connection: duckdb.DuckDBPyConnection, name: str) -> bool:
    try:
        return bool(serialise_plan(connection, f"FROM {quote_name(name)}"))
    except ProbeError as error:
        return error.is_mistake


def _local_stand_in(connection: duckdb.DuckDBPyConnection, name: str) -> str:
    """A CTE that hides a frame or a CSV file.

    A view of one may have collations, which its types do not show. The union takes them from a scan that the optimiser
    then removes. With any other collation, DuckDB could find a contradiction in the query that is not there.
    """
    label = quote_name(name)
    local = connection.sql(f"FROM {label}")
    return f"{label} AS (FROM {label} WHERE false UNION ALL {stand_in(local.columns, map(str, local.types))})"
