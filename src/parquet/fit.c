/* Matches a file's fields to a table's columns, giving the name mapping and the statistics rows. */
#include "file.h"
#include "mismatches.h"

typedef struct {
    Arena *arena;
    const ParquetFile *file;
    const PathValues *path_values;
    ParquetFitOptions options;
    ParquetFit *fit;
    Mismatches mismatches;
} Fitter;

/* Where in the table a column lies. */
typedef struct Scope {
    const struct Scope *outer;
    const char *name; /* NULL at the top */
    int64_t mapped;   /* its position in the mapping; NONE at the top */
} Scope;

static void fit_field(Fitter *fitter, const Scope *scope, const FileField *field, const Column *column);

static void write_prefix(Buffer *out, const Scope *scope)
{
    if (scope->name == NULL)
        return;
    write_prefix(out, scope->outer);
    buffer_printf(out, "%s.", scope->name);
}

static void add_mismatch(Fitter *fitter, const Scope *scope, const char *name, const char *reason, bool *kind)
{
    Buffer path = {0};

    if (fitter->mismatches.list.count < MISMATCH_NAME_LIMIT)
        write_prefix(&path, scope);
    buffer_add_text(&path, name);
    *VECTOR_ADD(fitter->arena, &fitter->mismatches.list) = (Mismatch){buffer_finish(&path, fitter->arena), reason};
    *kind = true;
}

static void refuse_column(Fitter *fitter, const Scope *scope, const Column *column, const char *reason)
{
    add_mismatch(fitter, scope, column->name, reason, &fitter->mismatches.has_other);
}

static int64_t add_mapping(Fitter *fitter, const Scope *scope, const char *name, const Column *column, bool from_path)
{
    *VECTOR_ADD(fitter->arena, &fitter->fit->fields) =
        (MappedField){.source_name = arena_copy_text(fitter->arena, name),
                      .target_field_id = column->id,
                      .parent = scope->mapped,
                      .is_partition = from_path};
    return (int64_t)fitter->fit->fields.count - 1;
}

static void add_stats(Fitter *fitter, ColumnStats stats)
{
    /* At a value_count of 0 DuckDB skips the file even for `x IS NOT DISTINCT FROM NULL OR x = 7`. */
    if (stats.value_count == 0 && stats.null_count > 0)
        stats.value_count = NONE;
    *VECTOR_ADD(fitter->arena, &fitter->fit->stats) = stats;
}

/* DuckDB clears `nulls_allowed` on struct fields that do hold NULLs, so it binds only at the top. */
static bool forbids_nulls(const Scope *scope, const Column *column)
{
    return !column->nullable && scope->name == NULL;
}

/* A NULL in a struct is a NULL in each of its leaves too. Writers differ on that for lists and maps. */
static bool has_leaf_without_nulls(const FileField *field)
{
    if (field->leaf != NULL)
        return field->leaf->null_count == 0;
    for (size_t i = 0; field->type.id == TYPE_STRUCT && i < field->child_count; i++) {
        if (has_leaf_without_nulls(&field->children[i]))
            return true;
    }
    return false;
}

static void check_not_null(Fitter *fitter, const Scope *scope, const FileField *field, const Column *column)
{
    if ((field->is_required && field->type.id != TYPE_NULL) || has_leaf_without_nulls(field))
        return;
    if (field->leaf != NULL && field->leaf->null_count > 0)
        refuse_column(fitter, scope, column, "is NOT NULL, and the file has NULLs in it");
    else
        refuse_column(fitter, scope, column, "is NOT NULL, and the footer does not prove it free of NULLs");
}

static void fit_path_value(Fitter *fitter, const Scope *scope, const PathValue *value, const Column *column)
{
    ColumnStats stats;
    Error error;

    if (!path_column_stats(fitter->arena, value, column, fitter->file->record_count, &stats, &error)) {
        refuse_column(fitter, scope, column,
                      arena_printf(fitter->arena, "cannot take its value from the path: %s", error.message));
    } else if (stats.null_count > 0 && forbids_nulls(scope, column)) {
        refuse_column(fitter, scope, column, "is NOT NULL, and the path gives NULL");
    } else {
        add_mapping(fitter, scope, value->name, column, true);
        add_stats(fitter, stats);
    }
}

static void fit_absent(Fitter *fitter, const Scope *scope, const Column *column)
{
    const PathValue *value = scope->name == NULL ? path_find_value(fitter->path_values, column->name) : NULL;

    if (value != NULL)
        fit_path_value(fitter, scope, value, column);
    else if (forbids_nulls(scope, column) && column->initial_default == NULL)
        refuse_column(fitter, scope, column, "is NOT NULL, and is missing from the file");
    else if (!fitter->options.allow_missing)
        add_mismatch(fitter, scope, column->name, "is missing from the file", &fitter->mismatches.has_missing);
}

/* Returns how many of the columns the file has. */
static size_t fit_by_name(Fitter *fitter, const Scope *scope, const FileField *parent, const Column *columns,
                          size_t count)
{
    bool *is_used = ARENA_ARRAY(fitter->arena, bool, parent->child_count);
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        const FileField *field = field_find_child(parent, columns[i].name);

        if (field == NULL) {
            fit_absent(fitter, scope, &columns[i]);
            continue;
        }
        is_used[field - parent->children] = true;
        found++;
        fit_field(fitter, scope, field, &columns[i]);
    }
    for (size_t i = 0; i < parent->child_count && !fitter->options.ignore_extra_columns; i++) {
        if (!is_used[i])
            add_mismatch(fitter, scope, parent->children[i].name, "is not in the table", &fitter->mismatches.has_extra);
    }
    return found;
}

static void fit_children(Fitter *fitter, const Scope *scope, const FileField *field, const Column *column)
{
    size_t mismatches_before = fitter->mismatches.list.count;

    if (field->type.id != TYPE_STRUCT) {
        for (size_t i = 0; i < field->child_count; i++)
            fit_field(fitter, scope, &field->children[i], &column->children[i]);
    } else if (fit_by_name(fitter, scope, field, column->children, column->child_count) == 0 &&
               fitter->mismatches.list.count == mismatches_before) {
        refuse_column(fitter, scope->outer, column, "has no field in common with the table's struct");
    }
}

static bool field_fits_type(const FileField *field, const Column *column)
{
    if (field->leaf != NULL)
        return leaf_fits_type(field->leaf, column->type);
    if (field->type.id == TYPE_LIST || field->type.id == TYPE_MAP)
        return field->type.id == column->type.id && field->child_count == column->child_count;
    return field->type.id == column->type.id;
}

/* Explains the refusals that would surprise. */
static const char *explain_mismatch(Type from, Type to)
{
    if (from.id == TYPE_TIMESTAMP && to.id == TYPE_TIMESTAMP_NS)
        return ", and its bounds do not prove that nanoseconds can hold it";
    if ((from.id == TYPE_FLOAT32 && to.id == TYPE_FLOAT64) || (from.id == TYPE_DECIMAL && to.scale > from.scale))
        return ", a pair that DuckDB filters wrongly";
    return "";
}

static const char *describe_type_mismatch(Arena *arena, const FileField *field, const Column *column)
{
    const char *wanted = column->type_name != NULL ? column->type_name : type_name(arena, column->type);

    return arena_printf(arena, "is %s in the file and %s in the table%s", type_name(arena, field->type), wanted,
                        explain_mismatch(field->type, column->type));
}

static bool holds_map(const Column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        if (holds_map(&column->children[i]))
            return true;
    }
    return column->type.id == TYPE_MAP;
}

static void fit_field(Fitter *fitter, const Scope *scope, const FileField *field, const Column *column)
{
    if (field->problem != NULL) {
        refuse_column(fitter, scope, column, field->problem);
        return;
    }
    if (!field_fits_type(field, column)) {
        /* The type that a writer chose for NULLs says nothing. A column that is left out reads as NULL in any. */
        if (scope->name == NULL && field_holds_only_nulls(field) && column->nullable && column->initial_default == NULL)
            return;
        refuse_column(fitter, scope, column, describe_type_mismatch(fitter->arena, field, column));
        return;
    }
    if (forbids_nulls(scope, column))
        check_not_null(fitter, scope, field, column);
    /* DuckDB fails on a map that is mapped to a scalar. A column that is left out reads as NULL too. */
    if (field->type.id == TYPE_NULL && holds_map(column)) {
        if (scope->name != NULL || column->initial_default != NULL)
            refuse_column(fitter, scope, column, "has no type in the file, and DuckDB cannot read that as a map");
        return;
    }
    Scope inner = {scope, column->name, add_mapping(fitter, scope, field->name, column, false)};

    if (type_is_nested(field->type))
        fit_children(fitter, &inner, field, column);
    else if (field->leaf != NULL && !type_is_nested(column->type))
        add_stats(fitter, leaf_column_stats(fitter->arena, field->leaf, column));
}

bool parquet_fit_table(Arena *arena, const ParquetFile *file, const PathValues *path_values, const Column *columns,
                       size_t count, ParquetFitOptions options, ParquetFit *fit, Error *error)
{
    Fitter fitter = {.arena = arena, .file = file, .path_values = path_values, .options = options, .fit = fit};

    *fit = (ParquetFit){0};
    fit_by_name(&fitter, &(Scope){.mapped = NONE}, &file->root, columns, count);
    if (fitter.mismatches.list.count > 0)
        return mismatches_report(&fitter.mismatches, error);
    if (fit->fields.count == 0)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "the file has no column with values in common with the table");
    return true;
}
