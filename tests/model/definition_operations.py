"""Operations on definitions. Each returns False, having done nothing, if it does not apply."""

from tests.harness import sql_literal
from tests.model.state import KEY, Column, Table, View, quoted
from tests.model.values import NESTED_LEAVES, SCALARS, WIDER, arrow_schema, sql_type

DEFAULTS = {"int8": -3, "int32": 5, "int64": 2**40, "float64": 2.5, "varchar": "it's new", "boolean": True}
TRANSFORMS = {
    "boolean": ["identity"],
    "int8": ["identity"],
    "int32": ["identity", "bucket(2)"],
    "int64": ["bucket(2)"],
    "varchar": ["identity", "bucket(2)"],
    "date": ["identity", "year", "month"],
    "timestamp": ["year", "day", "hour"],
    "timestamptz": ["month", "hour"],
}
COMMENTS = [None, "plain", 'it\'s "quoted", and\nlong']
OPTIONS = [("data_inlining_row_limit", "0"), ("data_inlining_row_limit", "5"), ("parquet_compression", "zstd")]


def new_column(history, name, depth=0):
    rng = history.rng
    kind = rng.choice(NESTED_LEAVES if depth else [*SCALARS, *DEFAULTS])
    if depth < 2 and rng.random() < (0.15 if depth else 0.3):
        kind = rng.choice(["struct", "struct", "struct", "list", "map"])
    column = Column(history.number(), name, kind)
    if kind == "struct":
        column.children = [
            new_column(history, history.name("f", is_field=True), depth + 1) for _ in range(rng.randint(1, 3))
        ]
    elif kind == "list":
        column.children = [new_column(history, "element", depth + 1)]
    elif kind == "map":
        key = Column(history.number(), "key", "varchar", nullable=False)
        column.children = [key, new_column(history, "value", depth + 1)]
    return column


def _places(columns, path=()):
    """The columns but the key, and the fields of structs: each as its siblings, itself and its path."""
    for column in columns:
        if column.name != KEY:
            yield columns, column, (*path, column.name)
        if column.type == "struct":
            yield from _places(column.children, (*path, column.name))


def pick_column(history, table, wanted=lambda siblings, column, path: True):
    places = [place for place in _places(table.columns) if wanted(*place)]
    return history.rng.choice(places) if places else (None, None, None)


def _dotted(path):
    return ".".join(map(quoted, path))


def orders_files(table, column):
    return column.id in dict(table.partition_by + table.sort_by)


def _optional(text):
    return "NULL" if text is None else sql_literal(text)


def _alter(history, table, clause, method, *arguments, **members):
    history.do(f"ALTER TABLE {table.sql_name} {clause}", method, table.sql_name, *arguments, **members)


def _create(history, schema, name, replace):
    columns = [Column(history.number(), KEY, "int32")]
    columns += [new_column(history, history.name("c")) for _ in range(history.rng.randint(1, 3))]
    table = Table(history.number(), schema, name, columns)
    history.state.tables[table.id] = table
    history.touched[table.id] = [create_table]
    listed = ", ".join(f"{quoted(column.name)} {sql_type(column)}" for column in columns)
    sql = f"CREATE {'OR REPLACE ' * replace}TABLE {table.sql_name} ({listed})"
    history.do(sql, "create_table", table.sql_name, arrow_schema(columns), replace=replace)


def create_schema(history):
    if len(history.state.schemas) == 2:
        return False
    name = history.schema + "b" * len(history.state.schemas)
    history.state.schemas.append(name)
    history.do(f"CREATE SCHEMA {name}", "create_schema", name)


def drop_schema(history):
    schemas = history.state.schemas
    if len(schemas) < 2 or any(table.schema == schemas[1] for table in history.state.tables.values()):
        return False
    name = schemas.pop()
    history.do(f"DROP SCHEMA {name}", "drop_schema", name)


def create_table(history):
    if len(history.state.tables) >= 2:
        return False
    _create(history, history.state.schemas[-1], history.name("t"), replace=False)


def replace_table(history, table):
    del history.state.tables[table.id]
    _create(history, table.schema, table.name, replace=True)


def drop_table(history, table):
    del history.state.tables[table.id]
    history.do(f"DROP TABLE {table.sql_name}", "drop_table", table.sql_name)


def rename_table(history, table):
    name = history.name("t")
    _alter(history, table, f"RENAME TO {quoted(name)}", "rename_table", quoted(name))
    table.name = name


def add_column(history, table):
    column = new_column(history, history.name("c"))
    clause, members = f"ADD COLUMN {quoted(column.name)} {sql_type(column)}", {}
    if column.type in DEFAULTS and history.rng.random() < 0.7:
        column.default = column.initial = members["default"] = DEFAULTS[column.type]
        clause += f" DEFAULT {sql_literal(column.default)}"
    table.columns.append(column)
    _alter(history, table, clause, "add_column", quoted(column.name), sql_type(column), **members)


def add_field(history, table):
    _, parent, path = pick_column(history, table, lambda _, column, path: column.type == "struct")
    if parent is None:
        return False
    column = new_column(history, history.name("f", is_field=True), len(path))
    parent.children.append(column)
    name = _dotted((*path, column.name))
    _alter(history, table, f"ADD COLUMN {name} {sql_type(column)}", "add_column", name, sql_type(column))


def pick_droppable(history, table):
    def wanted(siblings, column, path):
        return len(siblings) > (2 if len(path) == 1 else 1) and not orders_files(table, column)

    return pick_column(history, table, wanted)


def drop_column(history, table):
    siblings, column, path = pick_droppable(history, table)
    if column is None:
        return False
    siblings.remove(column)
    _alter(history, table, f"DROP COLUMN {_dotted(path)}", "drop_column", _dotted(path))


def rename_column(history, table):
    _, column, path = pick_column(history, table)
    column.name = history.name("r", is_field=len(path) > 1)
    clause = f"RENAME COLUMN {_dotted(path)} TO {quoted(column.name)}"
    _alter(history, table, clause, "rename_column", _dotted(path), column.name)


def widen_column(history, table):
    _, column, path = pick_column(history, table, lambda _, c, path: c.type in WIDER and not orders_files(table, c))
    if column is None:
        return False
    column.type = history.rng.choice(WIDER[column.type])
    # DuckDB retypes a field by restating the whole column.
    top = next(top for top in table.columns if top.name == path[0])
    clause = f"ALTER COLUMN {quoted(top.name)} SET TYPE {sql_type(top)}"
    _alter(history, table, clause, "alter_column", _dotted(path), type=column.type)


def set_default(history, table):
    _, column, path = pick_column(history, table, lambda _, column, path: len(path) == 1 and column.type in DEFAULTS)
    if column is None:
        return False
    column.default = DEFAULTS[column.type] if column.default is None else None
    change = "DROP DEFAULT" if column.default is None else f"SET DEFAULT {sql_literal(column.default)}"
    clause = f"ALTER COLUMN {_dotted(path)} {change}"
    _alter(history, table, clause, "alter_column", _dotted(path), default=column.default)


def set_nullable(history, table):
    """NOT NULL goes on the key: both authors judge by statistics, which remember the NULLs of deleted rows."""
    key = table.key
    if key.nullable and not history.by_tarn:
        # DuckDB wants table statistics for this, which a table need not have.
        return False
    key.nullable = not key.nullable
    clause = f"ALTER COLUMN {KEY} {'DROP' if key.nullable else 'SET'} NOT NULL"
    _alter(history, table, clause, "alter_column", KEY, nullable=key.nullable)


def set_partitioning(history, table):
    rng = history.rng
    columns = [column for column in table.columns if column.type in TRANSFORMS]
    chosen = rng.sample(columns, min(len(columns), rng.choice([0, 1, 1, 2] if table.partition_by else [1, 1, 2])))
    table.partition_by = [(c.id, "bucket(2)" if c.name == KEY else rng.choice(TRANSFORMS[c.type])) for c in chosen]
    spellings = {"identity": "{}", "bucket(2)": "bucket(2, {})"}
    keys = [spellings.get(how, how + "({})").format(quoted(table.column(i).name)) for i, how in table.partition_by]
    clause = f"SET PARTITIONED BY ({', '.join(keys)})" if keys else "RESET PARTITIONED BY"
    _alter(history, table, clause, "set_partitioning", keys)


def set_sorting(history, table):
    column = history.rng.choice([column for column in table.columns if column.type in TRANSFORMS])
    reset = table.sort_by and history.rng.random() < 0.5
    table.sort_by = [] if reset else [(column.id, history.rng.choice(["ASC", "DESC"]))]
    keys = [f"{quoted(column.name)} {direction}" for _, direction in table.sort_by]
    _alter(history, table, f"SET SORTED BY ({keys[0]})" if keys else "RESET SORTED BY", "set_sorting", keys)


def set_comment(history, table):
    target = history.rng.choice([table, history.rng.choice(table.columns)])
    target.comment = history.rng.choice([comment for comment in COMMENTS if comment != target.comment])
    members = {} if target is table else {"column": quoted(target.name)}
    what = f"TABLE {table.sql_name}" if target is table else f"COLUMN {table.sql_name}.{quoted(target.name)}"
    sql = f"COMMENT ON {what} IS {_optional(target.comment)}"
    history.do(sql, "set_comment", table=table.sql_name, comment=target.comment, **members)


def set_option(history, table):
    name, value = history.rng.choice(OPTIONS)
    history.options.setdefault(table.id, {})[name] = value
    scope = f"schema => '{table.schema}', table_name => {sql_literal(table.name)}"
    sql = f"CALL ducklake_set_option($lake, '{name}', '{value}', {scope})"
    history.do(sql, "set_option", name, value, table=table.sql_name)


def create_view(history):
    name, view = history.rng.choice([*history.state.views, f"v{history.number()}"]), View(history.number())
    replace = name in history.state.views
    history.state.views[name] = view
    name, query = f"{history.schema}.{name}", f"SELECT {view.value} AS x"
    history.do(f"CREATE {'OR REPLACE ' * replace}VIEW {name} AS {query}", "create_view", name, query, replace=replace)


def drop_view(history):
    if not history.state.views:
        return False
    name = f"{history.schema}.{history.state.views.popitem()[0]}"
    history.do(f"DROP VIEW {name}", "drop_view", name)


def rename_view(history):
    if not history.state.views:
        return False
    (old, view), new = history.state.views.popitem(), f"v{history.number()}"
    history.state.views[new] = view
    history.do(f"ALTER VIEW {history.schema}.{old} RENAME TO {new}", "rename_view", f"{history.schema}.{old}", new)


def comment_view(history):
    if not history.state.views:
        return False
    name, view = history.rng.choice(list(history.state.views.items()))
    view.comment = history.rng.choice([comment for comment in COMMENTS if comment != view.comment])
    name = f"{history.schema}.{name}"
    history.do(f"COMMENT ON VIEW {name} IS {_optional(view.comment)}", "set_comment", view=name, comment=view.comment)


def create_macro(history):
    name, value = history.rng.choice([*history.state.macros, f"m{history.number()}"]), history.number()
    replace = name in history.state.macros
    history.state.macros[name] = value
    name, body = f"{history.schema}.{name}", f"(x + {value})"
    implementation = {"dialect": "duckdb", "sql": body, "type": "scalar", "parameters": [{"name": "x"}]}
    sql = f"CREATE {'OR REPLACE ' * replace}MACRO {name}(x) AS {body}"
    history.do(sql, "create_macro", name, [implementation], replace=replace)


def drop_macro(history):
    if not history.state.macros:
        return False
    name = f"{history.schema}.{history.state.macros.popitem()[0]}"
    history.do(f"DROP MACRO {name}", "drop_macro", name)


def create_tag(history):
    name = history.rng.choice([*history.tags, f"{history.schema}-{history.number()}"])
    _, span = history.rng.choice(list(history.spans(history.lake.snapshots())))
    history.call("create_tag", name, snapshot=span[0], replace=name in history.tags)
    history.tags[name] = span[0]


def drop_tag(history):
    if not history.tags:
        return False
    history.call("drop_tag", history.tags.popitem()[0])
