/* alter_column: a wider type, another default, and NOT NULL. */
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

/* The specification's table. DuckDB allows more, some of which loses digits. */
static bool widens(Type from, Type to)
{
    return (from.id >= TYPE_INT8 && from.id < to.id && to.id <= TYPE_INT64) ||
           (from.id >= TYPE_UINT8 && from.id < to.id && to.id <= TYPE_UINT64) ||
           (from.id == TYPE_FLOAT32 && to.id == TYPE_FLOAT64) || (from.id == TYPE_NULL && !type_is_nested(to));
}

static bool same_fields(const Column *column, const Column *wanted)
{
    for (size_t i = 0; i < wanted->child_count; i++) {
        if (column->child_count != wanted->child_count ||
            (column->type.id == TYPE_STRUCT && !text_same_name(column->children[i].name, wanted->children[i].name)))
            return false;
    }
    return true;
}

/* Old rows that read as the float32 0.1 must keep that value, which as a float64 has another text. */
static bool widen_initial_default(Arena *arena, const Column *from, Column *to, Error *error)
{
    Buffer text = {0};
    Value value;

    if (from->initial_default == NULL || from->type.id != TYPE_FLOAT32)
        return true;
    if (!value_evolve(arena, NULL, NULL, from, &value, error))
        return false;
    if (!value.is_null) {
        value_format(&text, to->type, TEXT_DUCKDB, &value);
        to->initial_default = buffer_finish(&text, arena);
    }
    return true;
}

typedef VECTOR(Column) Columns;

/* Adds the scalar columns whose type changes to `widened`. */
static bool widen(CommitContext *context, const Column *column, const Column *wanted, Columns *widened, Error *error)
{
    if (type_equal(column->type, wanted->type)) {
        if (!same_fields(column, wanted)) {
            error_fill(error, ERROR_UNSUPPORTED, "the new type of %s has other fields", column->name);
            return error_hint(error, "change fields with add_column, drop_column and rename_column");
        }
        for (size_t i = 0; i < wanted->child_count; i++) {
            if (!widen(context, &column->children[i], &wanted->children[i], widened, error))
                return false;
        }
        return true;
    }
    if (!widens(column->type, wanted->type)) {
        error_fill(error, ERROR_UNSUPPORTED, "column %s cannot change from %s to %s", column->name, column->type_name,
                   wanted->type_name);
        return error_hint(error, "a type can only widen: int8 up to int64, uint8 up to uint64, float32 to float64");
    }
    Column *wider = VECTOR_ADD(context->arena, widened);

    *wider = *column;
    wider->type = wanted->type;
    wider->type_name = wanted->type_name;
    return widen_initial_default(context->arena, column, wider, error);
}

/* The leaves that are NULL whenever the column is. */
static void collect_leaves(Arena *arena, const Column *column, IdList *ids)
{
    if (!type_is_nested(column->type))
        *VECTOR_ADD(arena, ids) = column->id;
    for (size_t i = 0; column->type.id == TYPE_STRUCT && i < column->child_count; i++)
        collect_leaves(arena, &column->children[i], ids);
}

static int64_t added_at(const TableHistory *history, int64_t column_id)
{
    int64_t first = FOREVER;

    VECTOR_EACH (version, &history->columns) {
        if (version->column.id == column_id)
            first = MIN_OF(first, version->life.begin);
    }
    return first;
}

static bool prove_files(CommitContext *context, const Table *table, const Column *column, Error *error)
{
    IdList leaves = {0};
    int64_t file_id;

    collect_leaves(context->arena, column, &leaves);
    db_read_file_with_nulls(context->db, table->id, &leaves,
                            column->initial_default == NULL ? 0 : added_at(table->history, column->id), &file_id);
    if (!db_flush(context->db, error))
        return false;
    if (file_id == NONE)
        return true;
    error_fill(error, ERROR_SCHEMA_MISMATCH,
               "the statistics of file %" PRId64 " of table %s do not rule out NULL in column %s", file_id,
               table->version->text, column->name);
    return error_hint(error, "deleted rows count until their file is rewritten");
}

static bool refuse_null(const Table *table, const Column *column, int64_t row_id, Error *error)
{
    return error_set(error, ERROR_SCHEMA_MISMATCH, "row %" PRId64 " of table %s has NULL in column %s", row_id,
                     table->version->text, column->name);
}

static bool prove_inlined_rows(CommitContext *context, const Table *table, const Column *column, Error *error)
{
    InlinedTables tables = {0};

    db_read_inlined_tables(context->db, context->arena, table->id, &tables);
    if (!db_flush(context->db, error))
        return false;
    VECTOR_EACH (inlined, &tables) {
        size_t count;
        const Column *columns = history_inlined_columns(context->arena, table->history, inlined, &count);
        const Column *stored = column_find_id(columns, count, column->id);
        int64_t row_id;

        if (stored == NULL && column->initial_default != NULL)
            continue;
        db_read_inlined_null(context->db, inlined, stored == NULL ? NULL : stored->name, &row_id);
        if (!db_flush(context->db, error))
            return false;
        if (row_id != NONE)
            return refuse_null(table, column, row_id, error);
    }
    return true;
}

static bool prove_new_rows(CommitContext *context, const Table *table, const Column *column, Error *error)
{
    const ChangedTable *changed = context_note_changed_table(context, table);

    VECTOR_EACH (rows, &changed->rows) {
        const Column *given = column_find_id(rows->columns, rows->column_count, column->id);

        for (size_t i = 0; i < rows->count; i++) {
            if (given == NULL ? column->initial_default == NULL : rows->items[i].values[given - rows->columns].is_null)
                return refuse_null(table, column, rows->items[i].row_id, error);
        }
    }
    return true;
}

static bool prove_not_null(CommitContext *context, const Table *table, const Column *column, Error *error)
{
    if (column != column_find(table->columns, table->column_count, column->name))
        return error_set(error, ERROR_UNSUPPORTED, "only a top-level column can be NOT NULL");
    return prove_new_rows(context, table, column, error) && prove_inlined_rows(context, table, column, error) &&
           prove_files(context, table, column, error);
}

/*
 * DuckDB empties table-level bounds when it merges ones of the old type into them, as a flush of old rows does, and
 * then misses rows. So they are removed, and the file counter moves, which makes it forget those that it has cached.
 */
static bool write_widened(CommitContext *context, int64_t table_id, const Columns *widened, Error *error)
{
    if (widened->count == 0)
        return true;
    if (!db_flush(context->db, error))
        return false;
    VECTOR_EACH (column, widened) {
        db_change_column(context->db, table_id, context->next.id, column);
        db_put_column_stats(context->db, table_id, &(TableColumnStats){.column_id = column->id}, ROW_DELETE);
        if (column->type.id == TYPE_FLOAT64)
            db_widen_float_bounds(context->db, table_id, column->id, 0);
    }
    context->next.next_file_id++;
    return true;
}

/* The output is a copy of the column with its new default. */
static bool parse_default(ValueParser *parser, const Operation *operation, Error *error)
{
    const AlterColumn *alter = &operation->alter_column;
    const Table *table = parser->layout.table;
    const Column *old;

    if (alter->new_default == NULL)
        return true;
    if (!column_resolve(parser->arena, table->columns, table->column_count, alter->column, &old, error))
        return error_under_key(error, "column");
    Column *column = arena_copy(parser->arena, old, sizeof *old);

    parser->output = column;
    if (alter->new_type != NULL && widens(old->type, alter->new_type->type)) {
        column->type = alter->new_type->type;
        column->type_name = alter->new_type->type_name;
    }
    return (value_parser_reserve_for(parser, column, alter->new_default->value, error) &&
            column_set_default(parser->arena, alter->new_default, column, error)) ||
           error_under_key(error, "default");
}

static bool take_default(CommitContext *context, const CachedTable *table, Column *column, Error *error)
{
    ParsedValues parsed;

    if (!values_find(context, table, &parsed, error))
        return false;
    if (parsed.failure != NULL) {
        *error = *parsed.failure;
        return false;
    }
    const Column *with_default = parsed.output;

    column->default_value = with_default->default_value;
    column->default_is_expression = with_default->default_is_expression;
    return true;
}

static bool apply_alter_column(CommitContext *context, const AlterColumn *alter, Error *error)
{
    CachedTable *table;
    const Column *old;

    Columns widened = {0};

    if (!alter_begin(context, &alter->table, &table, error))
        return false;
    const Table *now = &table->table;

    if (!column_resolve(context->arena, now->columns, now->column_count, alter->column, &old, error))
        return error_under_key(error, "column");
    if (alter->new_type != NULL && !widen(context, old, alter->new_type, &widened, error))
        return error_under_key(error, "type");
    Column column = widened.count > 0 && old->child_count == 0 ? widened.items[0] : *old;

    if (alter->new_default != NULL && !take_default(context, table, &column, error))
        return false;
    if (alter->nullable != TRUTH_UNKNOWN)
        column.nullable = alter->nullable == TRUTH_TRUE;
    if (old->nullable && !column.nullable && !prove_not_null(context, now, old, error))
        return error_under_key(error, "nullable");
    bool changed = column.nullable != old->nullable || !text_equal(column.default_value, old->default_value) ||
                   column.default_is_expression != old->default_is_expression;

    context->result->column_id = column.id;
    if (!changed && widened.count == 0)
        return true;
    alter_end(context, table, widened.count > 0 ? ALTERED_LAYOUT : ALTERED_VERSION);
    if (!write_widened(context, now->id, &widened, error))
        return false;
    if (changed)
        db_change_column(context->db, now->id, context->next.id, &column);
    return true;
}

static void list_default(const Operation *operation, SqlTexts *texts)
{
    const ColumnDefault *given = operation->alter_column.new_default;

    if (given != NULL && given->expression != NULL)
        sql_texts_add(texts, SQL_USE_DEFAULT, given->expression, "/default");
}

DEFINE_OPERATION(alter_column, apply_alter_column, .level = LEVEL_ADMIN, .list_sql = list_default,
                 .parse_values = parse_default);
