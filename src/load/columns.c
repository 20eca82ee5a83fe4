/* Matching the inputs' columns to the table's, and planning those that are to be added or widened. */
#include <string.h>

#include "column_types.h"
#include "load/sql/script.h"
#include "survey.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"
#include "tarn/parquet/writer.h"

#define SQL(...) arena_printf(arena, __VA_ARGS__)

typedef struct PlannedColumn {
    const char *name;
    const Column *old; /* NULL for a new one */
    Type type;         /* for a new one what typed values have shown, which may be TYPE_NULL */
    Type type_of_nulls;
    int64_t classes;
    VECTOR(struct PlannedColumn *) children;
} PlannedColumn;

typedef struct {
    LoadRun *run;
    const InputGroup *group;
    bool adds_columns;
    SurveyItems survey;
    int64_t next_id;
} ColumnPlanner;

static PlannedColumn *add_child(Arena *arena, PlannedColumn *parent, const char *name)
{
    PlannedColumn *child = ARENA_NEW(arena, PlannedColumn);

    *child = (PlannedColumn){.name = name, .type.id = TYPE_NULL, .type_of_nulls.id = TYPE_NULL};
    *VECTOR_ADD(arena, &parent->children) = child;
    return child;
}

static void add_old_columns(Arena *arena, PlannedColumn *parent, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PlannedColumn *child = add_child(arena, parent, columns[i].name);

        child->old = &columns[i];
        child->type = columns[i].type;
        add_old_columns(arena, child, columns[i].children, columns[i].child_count);
    }
}

static PlannedColumn *find_child(const PlannedColumn *parent, const char *name, size_t likely)
{
    for (size_t i = 0; i < parent->children.count; i++) {
        PlannedColumn *child = parent->children.items[(likely + i) % parent->children.count];

        if (text_same_name(child->name, name))
            return child;
    }
    return NULL;
}

/* ---- Matching by name ---- */

static void survey_text(ColumnPlanner *planner, PlannedColumn *column, const SourceColumn *source, SurveyedValue value)
{
    Arena *arena = planner->run->arena;
    const char *classes = source_classes(arena, source, SURVEYED);

    if (column->old != NULL) {
        const char *text = source_text(arena, source, SURVEYED);

        classes = SQL("CASE WHEN %s IS NULL AND %s IS NOT NULL THEN %d ELSE 0 END",
                      cast_text(arena, column->old, source, text),
                      cast_text(arena, &(Column){.type = type_widest(column->old->type)}, source, text), CLASS_WIDER);
    }
    *VECTOR_ADD(arena, &planner->survey) =
        (SurveyItem){.group = planner->group, .value = value, .classes = classes, .found = &column->classes};
}

static SurveyedValue descend(Arena *arena, const SourceColumn *parent, const SourceColumn *child, SurveyedValue whole)
{
    if (parent->kind != SOURCE_JSON)
        return whole;
    const char *each = whole.is_list ? "whole" : whole.sql;
    bool is_item = parent->type.id == TYPE_LIST;
    const char *part =
        is_item ? SQL("json_extract(%s, '$[*]')::VARCHAR[]", each) : source_json_field(arena, child, each);

    if (whole.is_list)
        part = SQL("%s(list_transform(%s, lambda whole: %s))", is_item ? "flatten" : "", whole.sql, part);
    return (SurveyedValue){part, whole.is_list || is_item};
}

static void match_scalar(ColumnPlanner *planner, PlannedColumn *column, const SourceColumn *source, SurveyedValue value)
{
    Type type = source->is_utc ? (Type){.id = TYPE_TIMESTAMPTZ} : source->type;
    Type widest = type_widest(column->type);

    if (type_is_nested(column->type) ||
        (column->old != NULL && (!planner->run->options->merge_schema || type_equal(widest, column->type))))
        return;
    if (column->old == NULL && source_has_classes(source))
        column->classes |= source->classes & ~CLASS_UNKNOWN;
    else if (source->kind != SOURCE_PARQUET)
        survey_text(planner, column, source, value);
    else if (source->is_all_null)
        column->type_of_nulls = type_of_both(column->type_of_nulls, type);
    else if (column->old == NULL)
        column->type = type_of_both(column->type, type);
    else if (type_equal(type_widest(type), widest) && type_can_promote(column->type, type))
        column->type = type;
}

static bool match_children(ColumnPlanner *planner, PlannedColumn *parent, const SourceColumn *sources,
                           const char *prefix, SurveyedValue whole, Error *error);

static bool match(ColumnPlanner *planner, PlannedColumn *column, const SourceColumn *source, const char *path,
                  SurveyedValue value, Error *error)
{
    TypeId type = source->type.id;

    if (type == TYPE_UNKNOWN || type == TYPE_VARIANT || type == TYPE_GEOMETRY)
        return error_set(error, ERROR_UNSUPPORTED, "column %.300s has values that a load cannot read exactly", path);
    if (!type_is_nested(source->type)) {
        match_scalar(planner, column, source, value);
        return true;
    }
    if (column->old == NULL && column->type.id == TYPE_NULL)
        column->type = source->type;
    if (column->type.id == type)
        return match_children(planner, column, source, arena_printf(planner->run->arena, "%s.", path), value, error);
    return column->old != NULL ||
           error_set(error, ERROR_SCHEMA_MISMATCH, "column %.300s is a %s here, and a %s in an earlier file", path,
                     type_name(planner->run->arena, source->type), type_name(planner->run->arena, column->type));
}

static bool refuse_unknown(const ColumnPlanner *planner, const char *prefix, const char *name, Error *error)
{
    error_fill(error, ERROR_COLUMN_NOT_FOUND, "table %s has no column \"%.300s%.300s\"",
               planner->run->table.version->text, prefix, name);
    return error_hint(error, "set merge_schema to add it, or ignore_extra_columns to leave it out");
}

static bool match_children(ColumnPlanner *planner, PlannedColumn *parent, const SourceColumn *sources,
                           const char *prefix, SurveyedValue whole, Error *error)
{
    const LoadRun *run = planner->run;
    Arena *arena = run->arena;

    for (size_t i = 0; i < sources->children.count; i++) {
        const SourceColumn *source = &sources->children.items[i];
        const char *name = sources->type.id == TYPE_STRUCT ? source->name
                           : sources->type.id == TYPE_LIST ? "element"
                           : i == 0                        ? "key"
                                                           : "value";
        PlannedColumn *column = sources->type.id == TYPE_STRUCT ? find_child(parent, name, i)
                                : i < parent->children.count    ? parent->children.items[i]
                                                                : NULL;

        /* As in an import, a folder gives a column only to a table that is new or has it. */
        if (column == NULL && source->kind == SOURCE_FOLDER && run->table.history != NULL)
            continue;
        if (column == NULL && !planner->adds_columns) {
            if (!run->options->ignore_extra_columns)
                return refuse_unknown(planner, prefix, name, error);
            continue;
        }
        if (column == NULL && !name_check(name, error))
            return error_context(error, "a column");
        SurveyedValue value =
            prefix[0] == '\0' ? (SurveyedValue){SQL("c%zu", i), false} : descend(arena, sources, source, whole);

        if (!match(planner, column != NULL ? column : add_child(arena, parent, name), source, SQL("%s%s", prefix, name),
                   value, error))
            return false;
    }
    return true;
}

static bool has_known_column(const PlannedColumn *table, const InputGroup *group)
{
    bool has_any = false;

    VECTOR_EACH (source, &group->columns.children) {
        if (source->kind != SOURCE_FOLDER && find_child(table, source->name, 0) != NULL)
            return true;
        has_any |= source->kind != SOURCE_FOLDER;
    }
    return !has_any;
}

/* ---- The outcome ---- */

static Type choose_type(ColumnPlanner *planner, const PlannedColumn *planned)
{
    if (planned->old != NULL)
        return (planned->classes & CLASS_WIDER) != 0 ? type_widest(planned->type) : planned->type;
    if (type_is_nested(planned->type))
        return planned->type;
    Type type = type_of_both(planned->type, type_of_classes(planned->classes, &planner->run->is_ambiguous));

    if (type.id == TYPE_NULL)
        type = planned->type_of_nulls;
    return type.id == TYPE_NULL ? (Type){.id = TYPE_VARCHAR} : type;
}

static Operation *add_change(LoadRun *run, OperationKind kind)
{
    const TableVersion *version = run->table.version;
    Operation *operation = VECTOR_ADD(run->arena, &run->changes);

    operation->kind = kind;
    operation->target =
        (OperationTarget){TARGET_TABLE, {version->schema.name, version->name, version->text}, run->table.id};
    return operation;
}

/* `prefix` is the quoted path of an old parent with a dot, empty in an old table, and NULL in anything new. */
static Column finish(ColumnPlanner *planner, const PlannedColumn *planned, const char *prefix)
{
    LoadRun *run = planner->run;
    Arena *arena = run->arena;
    const char *path = prefix == NULL ? NULL : SQL("%s%s", prefix, script_name(arena, planned->name));
    Column column = planned->old != NULL ? *planned->old
                                         : (Column){.id = planner->next_id++, .name = planned->name, .nullable = true};

    column.type = choose_type(planner, planned);
    bool is_changed = planned->old == NULL || !type_equal(column.type, planned->old->type);

    if (is_changed)
        column.type_name = type_name(arena, column.type);
    if (planned->old == NULL)
        *VECTOR_ADD(arena, &run->guesses) = classes_of_guess(planned->classes);
    column.child_count = planned->children.count;
    column.children = ARENA_ARRAY(arena, Column, column.child_count);
    for (size_t i = 0; i < column.child_count; i++)
        column.children[i] =
            finish(planner, planned->children.items[i], planned->old == NULL ? NULL : SQL("%s.", path));
    if (planned->old == NULL && path != NULL) {
        AddColumn *add = &add_change(run, OP_ADD_COLUMN)->add_column;

        add->column = column;
        add->column.name = path;
    } else if (planned->old != NULL && is_changed) {
        AlterColumn *alter = &add_change(run, OP_ALTER_COLUMN)->alter_column;

        alter->column = path;
        alter->new_type = arena_copy(arena, &column, sizeof column);
    }
    return column;
}

static bool check_columns(const LoadRun *run, Error *error)
{
    const Table *table = &run->table;

    for (size_t i = 0; i < run->column_count; i++) {
        const Column *column = &run->columns[i];

        if (!sql_can_write_type(column) || !parquet_can_write(column))
            return error_set(error, ERROR_UNSUPPORTED, "a load cannot write column %s, of type %s", column->name,
                             column->type_name);
        if (strncasecmp(column->name, "_ducklake_", strlen("_ducklake_")) == 0)
            return error_set(error, ERROR_INVALID_REQUEST, "%s: DuckLake reserves the prefix _ducklake_", column->name);
    }
    return table->history == NULL || run->changes.count == 0 ||
           history_check_level(table->history, run->task->rights, LEVEL_ADMIN, table->version->text, error) ||
           error_hint(error, "the load would add or widen a column");
}

bool columns_plan(LoadRun *run, Error *error)
{
    bool is_new = run->table.history == NULL;
    ColumnPlanner planner = {
        .run = run, .adds_columns = is_new || run->options->merge_schema, .next_id = run->last_column_id + 1};
    PlannedColumn table = {0};

    add_old_columns(run->arena, &table, run->table.columns, run->table.column_count);
    VECTOR_EACH (group, &run->groups) {
        planner.group = group;
        if (!match_children(&planner, &table, &group->columns, "", (SurveyedValue){0}, error) ||
            !(has_known_column(&table, group) ||
              error_set(error, ERROR_SCHEMA_MISMATCH, "the rows have no column in common with the table")))
            return input_blame(group->inputs.items[0], NONE, error);
    }
    if (planner.survey.count > 0 && load_count_rows(run) > 0 && !survey_run(run, &planner.survey, error))
        return false;
    Column *columns = ARENA_ARRAY(run->arena, Column, table.children.count);

    memset(&run->changes, 0, sizeof run->changes);
    run->guesses = (IdList){0};
    run->is_ambiguous = false;
    for (size_t i = 0; i < table.children.count; i++)
        columns[i] = finish(&planner, table.children.items[i], is_new ? NULL : "");
    run->columns = columns;
    run->column_count = table.children.count;
    if (is_new && run->column_count > 0) {
        CreateTable *create = &add_change(run, OP_CREATE_TABLE)->create_table;

        create->columns.items = columns;
        create->columns.count = run->column_count;
        create->folder = run->table.version->path;
    }
    return check_columns(run, error);
}
