/* The queries that give a load's rows in the table's columns, and its bad rows. */
#include "script.h"

#define SQL(...) arena_printf(arena, __VA_ARGS__)
#define RETURNED_ROW_LIMIT "16384"
#define RETURNED_TEXT_LIMIT "1024"

typedef struct {
    SqlCast cast;
    const char *text; /* the value as it came */
} ColumnSql;

/* How one group gives the table's columns. */
typedef struct {
    ColumnSql *columns;
    const char *source;
    const char *is_bad;
    bool has_faults;
} GroupSql;

static bool convert_column(const LoadRun *run, const InputGroup *group, size_t position, Buffer *prepared,
                           ColumnSql *sql, Error *error)
{
    Arena *arena = run->arena;
    const Column *column = &run->columns[position];
    const SourceColumn *source = source_find_child(&group->columns, column->name, position);
    const char *fallback = NULL;

    *sql = (ColumnSql){.cast.is_bad = "false", .text = "NULL::VARCHAR"};
    if ((source == NULL || (source->kind == SOURCE_JSON && column->default_value != NULL)) &&
        !cast_default(run, column, &fallback, error))
        return false;
    sql->cast.value = fallback;
    if (source != NULL) {
        const char *value = SQL("c%td", source - group->columns.children.items);
        const char *part = source->kind == SOURCE_JSON ? NULL : cast_prepare(run, column, source, value);

        if (part != NULL)
            buffer_printf(prepared, ", %s AS q%zu", part, position);
        sql->cast = cast_column(run, column, source, value, part == NULL ? NULL : SQL("q%zu", position));
        sql->text = SQL("%s::VARCHAR", source_text(arena, source, value));
        if (fallback != NULL)
            sql->cast.value = SQL("CASE WHEN %s IS NULL THEN %s ELSE %s END", value, fallback, sql->cast.value);
    }
    if (!column->nullable)
        sql->cast = (SqlCast){SQL("coalesce(%s, " SQL_FAIL ")", sql->cast.value),
                              SQL("CASE WHEN %s THEN true ELSE (%s) IS NULL END", sql->cast.is_bad, sql->cast.value)};
    return true;
}

static bool convert_group(const LoadRun *run, const InputGroup *group, GroupSql *sql, Error *error)
{
    Buffer source = {0};
    Buffer is_bad = {0};
    bool is_converted = true;

    sql->columns = ARENA_ARRAY(run->arena, ColumnSql, run->column_count);
    sql->has_faults = group->inputs.items[0]->is_rewritten;
    buffer_add_text(&source, "(SELECT *");
    buffer_add_text(&is_bad, "CASE WHEN fault IS NOT NULL THEN -1");
    for (size_t i = 0; is_converted && i < run->column_count; i++) {
        is_converted = convert_column(run, group, i, &source, &sql->columns[i], error);
        buffer_printf(&is_bad, " WHEN %s THEN %zu", sql->columns[i].cast.is_bad, i);
    }
    buffer_add_text(&source, " FROM ");
    script_add_source(&source, run, group, true);
    buffer_add_char(&source, ')');
    buffer_add_text(&is_bad, " END");
    sql->source = buffer_finish(&source, run->arena);
    sql->is_bad = buffer_finish(&is_bad, run->arena);
    return is_converted;
}

static bool has_rows(const InputGroup *group)
{
    VECTOR_EACH (input, &group->inputs) {
        if ((*input)->row_count > 0)
            return true;
    }
    return false;
}

static void add_good_rows(Buffer *sql, const LoadRun *run, const InputGroup *group, const GroupSql *parts)
{
    (void)group;
    for (size_t i = 0; i < run->column_count; i++)
        buffer_printf(sql, "%sCAST(%s AS %s) AS v%zu", i == 0 ? "SELECT " : ",\n", parts->columns[i].cast.value,
                      script_type(run->arena, &run->columns[i]), i);
    buffer_printf(sql, "\nFROM %s", parts->source);
    if (run->outcome.bad_rows.count > 0)
        buffer_printf(sql, " WHERE %s IS NULL", parts->is_bad);
    else if (parts->has_faults)
        buffer_add_text(sql, " WHERE CASE WHEN fault IS NULL THEN true ELSE " SQL_FAIL " END");
}

static void add_bad_rows(Buffer *sql, const LoadRun *run, const InputGroup *group, const GroupSql *parts)
{
    VECTOR_EACH (input, &group->inputs)
        buffer_printf(sql, "%s%td", input == group->inputs.items ? "SELECT string_split('" : ",",
                      *input - run->inputs.items);
    buffer_add_text(sql, "', ',')[file::BIGINT + 1]::BIGINT AS input, line, fault, left(raw, " RETURNED_ROW_LIMIT
                         "), position, left(CASE position");
    for (size_t i = 0; i < run->column_count; i++)
        buffer_printf(sql, " WHEN %zu THEN %s", i, parts->columns[i].text);
    buffer_printf(sql,
                  " WHEN -1 THEN NULL::VARCHAR END, " RETURNED_TEXT_LIMIT
                  ") FROM (SELECT *, %s AS position FROM %s) WHERE position IS NOT NULL",
                  parts->is_bad, parts->source);
}

typedef void GroupQuery(Buffer *sql, const LoadRun *run, const InputGroup *group, const GroupSql *parts);

static bool add_groups(Buffer *sql, const LoadRun *run, GroupQuery *add_query, Error *error)
{
    const char *joint = "";

    VECTOR_EACH (group, &run->groups) {
        GroupSql parts;

        if (!has_rows(group))
            continue;
        if (!convert_group(run, group, &parts, error)) {
            buffer_free(sql);
            return false;
        }
        buffer_add_text(sql, joint);
        add_query(sql, run, group, &parts);
        joint = "\nUNION ALL ";
    }
    return true;
}

bool script_add_rows(Buffer *sql, const LoadRun *run, Error *error)
{
    for (size_t i = 0; i < run->column_count; i++)
        buffer_printf(sql, "%sv%zu AS %s", i == 0 ? "SELECT " : ", ", i, script_name(run->arena, run->columns[i].name));
    buffer_add_text(sql, " FROM (");
    if (!add_groups(sql, run, add_good_rows, error))
        return false;
    buffer_add_char(sql, ')');
    return true;
}

bool script_add_bad_rows(Buffer *sql, const LoadRun *run, Error *error)
{
    return add_groups(sql, run, add_bad_rows, error);
}
