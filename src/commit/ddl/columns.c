/* add_column, drop_column and rename_column, for columns and for the fields of structs. */
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"
#include "tarn/lake/commit/sql_text.h"

/* Where a path leads, whether or not a column is there. */
typedef struct {
    const Column *root;   /* the top-level column that holds a field; otherwise NULL */
    const Column *parent; /* likewise */
    const Column *siblings;
    size_t sibling_count, depth;
    const char *name;
    const Column *column; /* NULL if the name is free */
} ColumnLocation;

static bool locate(CommitContext *context, const Table *table, const char *path, ColumnLocation *location, Error *error)
{
    TextList parts;

    *location = (ColumnLocation){.siblings = table->columns, .sibling_count = table->column_count, .name = path};
    location->column = column_find(table->columns, table->column_count, path);
    if (location->column != NULL)
        return true;
    if (!name_split(context->arena, path, &parts, error))
        return false;
    location->name = parts.items[--parts.count];
    location->depth = parts.count;
    if (parts.count > 0) {
        if (!column_require(table->columns, table->column_count, parts.items[0], &location->root, error))
            return false;
        location->parent = location->root;
        for (size_t i = 1; i < parts.count; i++) {
            if (!column_require(location->parent->children, location->parent->child_count, parts.items[i],
                                &location->parent, error))
                return false;
        }
        location->siblings = location->parent->children;
        location->sibling_count = location->parent->child_count;
    }
    location->column = column_find(location->siblings, location->sibling_count, location->name);
    return true;
}

static bool require_struct(const ColumnLocation *location, Error *error)
{
    const Column *parent = location->parent;

    if (parent == NULL || parent->type.id == TYPE_STRUCT)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "%s is a %s, and only a struct's fields can be added, dropped or renamed",
               parent->name, parent->type_name);
    if (type_is_nested(parent->type))
        error_fill_hint(error, "a struct in a list is reached through element, and one in a map through key or value");
    return false;
}

static bool locate_existing(CommitContext *context, const Table *table, const char *path, ColumnLocation *location,
                            Error *error)
{
    return locate(context, table, path, location, error) &&
           column_require(location->siblings, location->sibling_count, location->name, &location->column, error) &&
           require_struct(location, error);
}

static size_t depth_of(const Column *column)
{
    size_t below = 0;

    for (size_t i = 0; i < column->child_count; i++) {
        size_t depth = depth_of(&column->children[i]);

        below = MAX_OF(below, depth);
    }
    return below + 1;
}

static bool check_added(const ColumnLocation *location, const Column *column, Error *error)
{
    if (location->sibling_count >= COLUMN_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d columns", COLUMN_LIMIT);
    if (location->depth + depth_of(column) > COLUMN_DEPTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a column is nested deeper than the limit of %d", COLUMN_DEPTH_LIMIT);
    if (column->default_is_expression) {
        error_fill(error, ERROR_UNSUPPORTED, "an expression cannot fill the new column of existing rows");
        error_fill_hint(error, "add the column, then set its default with alter_column");
        return error_under_key(error, "default");
    }
    if (!column->nullable && location->parent != NULL) {
        error_fill(error, ERROR_UNSUPPORTED, "only a top-level column can be NOT NULL");
        return error_under_key(error, "nullable");
    }
    if (!column->nullable && column->initial_default == NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "a new NOT NULL column needs a default");
        return error_under_key(error, "nullable");
    }
    return true;
}

/* A column that DuckDB adds and drops in one transaction has no version, yet files can hold its id. */
static bool find_next_column_id(CommitContext *context, const TableHistory *history, int64_t chosen_id,
                                int64_t *next_id, Error *error)
{
    int64_t highest = 0;

    db_read_highest_field_id(context->db, history->id, context->next.next_file_id, &highest);
    if (!db_flush(context->db, error))
        return false;
    *next_id = MAX_OF(highest, history_last_column_id(history)) + 1;
    if (chosen_id == NONE || chosen_id > highest)
        return true;
    error_fill(error, ERROR_UNSUPPORTED, "files of the table have the field id %" PRId64 " for another column",
               chosen_id);
    return error_hint(error, "add this one column with Tarn's own API, which chooses its id");
}

static bool apply_add_column(CommitContext *context, const AddColumn *add, Error *error)
{
    Column column = add->column;
    CachedTable *table;
    ColumnLocation location;

    if (!alter_begin(context, &add->table, &table, error))
        return false;
    if (!locate(context, &table->table, add->column.name, &location, error) || !require_struct(&location, error) ||
        !column_check_name(context, location.name, error))
        return error_under_key(error, "column");
    if (location.column != NULL) {
        context->result->column_id = location.column->id;
        if (add->if_not_exists)
            return true;
        error_fill(error, ERROR_ALREADY_EXISTS, "table %s already has a column %s", table->table.version->text,
                   add->column.name);
        return error_under_key(error, "column");
    }
    int64_t next_id;

    column.name = location.name;
    if (!check_added(&location, &column, error) ||
        !find_next_column_id(context, table->table.history, column.id, &next_id, error) ||
        !column_number(context, &column, &next_id, error))
        return false;
    db_add_column(context->db, table->table.id, context->next.id, location.parent == NULL ? NONE : location.parent->id,
                  &column);
    context->result->column_id = column.id;
    alter_end(context, table, ALTERED_LAYOUT);
    return true;
}

static void list_defaults(const Operation *operation, SqlTexts *texts)
{
    sql_texts_add_defaults(texts, &operation->add_column.column, "");
}

DEFINE_OPERATION(add_column, apply_add_column, .level = LEVEL_ADMIN, .list_sql = list_defaults);

static bool apply_reserve_column_ids(CommitContext *context, const ReserveColumnIds *reserve, Error *error)
{
    CachedTable *table;

    if (!alter_begin(context, &reserve->table, &table, error) ||
        !authorize_alteration(context, &reserve->table, table->table.id, error))
        return false;
    if (reserve->last_id <= history_last_column_id(table->table.history))
        return true;
    db_reserve_column_id(context->db, table->table.id, context->next.id, reserve->last_id);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}

DEFINE_OPERATION(reserve_column_ids, apply_reserve_column_ids, .level = LEVEL_WRITE);

/* The first sort key that uses the column. A field counts as used by any expression on its top-level column. */
static const SortKey *find_sort_key(CommitContext *context, const Table *table, const ColumnLocation *location)
{
    const char *name = location->root == NULL ? location->column->name : location->root->name;

    for (size_t i = 0; table->sorting != NULL && i < table->sorting->keys.count; i++) {
        const SortKey *key = &table->sorting->keys.items[i];
        const char *renamed = sql_rename_column(context->arena, key->expression, name, "x");

        if (renamed != NULL && (location->root == NULL || !text_equal(renamed, "x")))
            return key;
    }
    return NULL;
}

static bool refuse_sorted(const Table *table, const SortKey *key, Error *error)
{
    error_fill(error, ERROR_INVALID_REQUEST, "table %s is sorted by %s", table->version->text, key->expression);
    return error_hint(error, "change that first, with set_sorting");
}

static bool check_droppable(CommitContext *context, const Table *table, const ColumnLocation *location, Error *error)
{
    const SortKey *sort_key = find_sort_key(context, table, location);

    if (location->sibling_count == 1)
        return error_set(error, ERROR_INVALID_REQUEST, "%s is the last %s %s", location->column->name,
                         location->parent == NULL ? "column of table" : "field of",
                         location->parent == NULL ? table->version->text : location->parent->name);
    for (size_t i = 0; table->partitioning != NULL && i < table->partitioning->keys.count; i++) {
        if (column_find_id(location->column, 1, table->partitioning->keys.items[i].column_id) != NULL) {
            error_fill(error, ERROR_INVALID_REQUEST, "table %s is partitioned by %s", table->version->text,
                       location->column->name);
            return error_hint(error, "change that first, with set_partitioning");
        }
    }
    return sort_key == NULL || refuse_sorted(table, sort_key, error);
}

static bool apply_drop_column(CommitContext *context, const DropColumn *drop, Error *error)
{
    CachedTable *table;
    ColumnLocation location;

    if (!alter_begin(context, &drop->table, &table, error))
        return false;
    if (!locate_existing(context, &table->table, drop->column, &location, error))
        return (drop->if_exists && error->code == ERROR_COLUMN_NOT_FOUND) || error_under_key(error, "column");
    if (!check_droppable(context, &table->table, &location, error))
        return error_under_key(error, "column");
    context->result->column_id = location.column->id;
    /* This writes the commit's statistics, which must come before the column's are removed. */
    alter_end(context, table, ALTERED_LAYOUT);
    if (!db_flush(context->db, error))
        return false;
    db_drop_column(context->db, table->table.id, context->next.id, location.column);
    return true;
}

DEFINE_OPERATION(drop_column, apply_drop_column, .level = LEVEL_ADMIN);

static void rename_in_sorting(CommitContext *context, const Table *table, const char *from, const char *to)
{
    SortSpec spec = {0};

    VECTOR_EACH (key, &table->sorting->keys) {
        const char *renamed = sql_rename_column(context->arena, key->expression, from, to);

        *VECTOR_ADD(context->arena, &spec.keys) = (SortKey){.expression = renamed == NULL ? key->expression : renamed,
                                                            .dialect = key->dialect,
                                                            .direction = key->direction,
                                                            .null_order = key->null_order};
    }
    write_sorting(context, table->id, &spec);
}

/* A field's new name may be given with the path that leads to it. */
static const char *new_name(CommitContext *context, const Table *table, const ColumnLocation *location, const char *to)
{
    ColumnLocation target;
    Error ignored;

    return location->parent != NULL && locate(context, table, to, &target, &ignored) &&
                   target.parent == location->parent
               ? target.name
               : to;
}

static bool apply_rename_column(CommitContext *context, const RenameColumn *rename, Error *error)
{
    CachedTable *table;
    ColumnLocation location;

    if (!alter_begin(context, &rename->table, &table, error))
        return false;
    const Table *now = &table->table;

    if (!locate_existing(context, now, rename->column, &location, error))
        return error_under_key(error, "column");
    Column column = *location.column;

    column.name = new_name(context, now, &location, rename->to);
    const Column *holder = column_find(location.siblings, location.sibling_count, column.name);
    const SortKey *sort_key = find_sort_key(context, now, &location);

    context->result->column_id = column.id;
    if (text_equal(column.name, location.column->name))
        return true;
    if (!column_check_name(context, column.name, error))
        return error_under_key(error, "to");
    if (holder != NULL && holder != location.column) {
        error_fill(error, ERROR_ALREADY_EXISTS, "table %s already has a column %s", now->version->text, rename->to);
        return error_under_key(error, "to");
    }
    if (sort_key != NULL && location.parent != NULL) {
        (void)refuse_sorted(now, sort_key, error);
        return error_under_key(error, "column");
    }
    if (sort_key != NULL)
        rename_in_sorting(context, now, location.column->name, column.name);
    db_change_column(context->db, now->id, context->next.id, &column);
    alter_end(context, table, ALTERED_LAYOUT);
    return true;
}

DEFINE_OPERATION(rename_column, apply_rename_column, .level = LEVEL_ADMIN);
