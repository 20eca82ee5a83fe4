/* Comparing what a data file holds with what the table's Iceberg schema says. */
#include "tarn/manifest/fit.h"

#include <stdlib.h>
#include <string.h>

#include "tarn/base/text.h"
#include "types.h"

typedef struct {
    Arena *arena;
    const Table *table;
    FileFit fit;
    const ColumnMetrics *metrics;
    size_t metrics_count;
    const ParquetFile *footer;
    const FileFields *file;
    bool goes_by_name; /* the file has no field ids */
} FitCheck;

static void note(FitCheck *check, FitVerdict verdict, unsigned reader_needs, const char *name, const char *problem)
{
    check->fit.reader_needs |= reader_needs;
    if (verdict <= check->fit.verdict)
        return;
    check->fit.verdict = verdict;
    check->fit.reason = arena_printf(check->arena, "column %s %s", name, problem);
}

static void note_trap(FitCheck *check, FitVerdict verdict, unsigned reader_needs, const char *name, const char *problem)
{
    if (check->fit.trap == NULL)
        check->fit.trap = arena_printf(check->arena, "column %s %s", name, problem);
    note(check, verdict, reader_needs, name, problem);
}

static bool is_signed_integer(Type type)
{
    return type.id >= TYPE_INT8 && type.id <= TYPE_INT64;
}

/* Whether every reader takes a stored value for the same value of the served type. */
static bool reads_alike(Type stored, Type served)
{
    return type_equal(stored, served) ||
           (is_signed_integer(stored) && is_signed_integer(served) && stored.id < served.id) ||
           (stored.id == TYPE_FLOAT32 && served.id == TYPE_FLOAT64) ||
           (stored.id == TYPE_DECIMAL && served.id == TYPE_DECIMAL && stored.scale == served.scale &&
            stored.precision <= served.precision);
}

static const ColumnMetrics *find_metrics(const FitCheck *check, const Column *column)
{
    for (size_t i = 0; i < check->metrics_count; i++) {
        if (check->metrics[i].column->id == column->id)
            return &check->metrics[i];
    }
    return NULL;
}

/* Trino takes the upper half of a uint32's range for negative numbers. */
static bool stays_below_sign_bit(const FitCheck *check, const Column *column)
{
    const ColumnMetrics *metrics = find_metrics(check, column);

    return metrics != NULL &&
           (!metrics->bounds.may_have_value || (metrics->bounds.has_max && metrics->bounds.max.integer <= INT32_MAX));
}

static void check_type(FitCheck *check, const Column *column, Type stored)
{
    Type served = iceberg_served_type(column->type);
    bool is_small_unsigned =
        is_signed_integer(served) && (stored.id == TYPE_UINT8 || stored.id == TYPE_UINT16 ||
                                      (stored.id == TYPE_UINT32 && stays_below_sign_bit(check, column)));
    /* Milliseconds are not: Iceberg's Java library takes a row group's bounds for microseconds, and skips its rows. */
    bool is_tolerable = is_small_unsigned || (stored.id == TYPE_JSON && served.id == TYPE_VARCHAR);
    FitVerdict verdict = is_tolerable ? FIT_PREFERS_COPY : FIT_NEEDS_COPY;

    if (reads_alike(stored, served))
        return;
    note(check, verdict, 0, column->name,
         verdict <= check->fit.verdict
             ? NULL
             : arena_printf(check->arena, "is stored as %s, and Iceberg readers need %s",
                            type_name(check->arena, stored), iceberg_type_name(check->arena, served)));
}

/* For a file that lacks the column, or may. */
static void check_default(FitCheck *check, const Column *column)
{
    Value stored;
    Value served;
    Error error;

    if (column->initial_default == NULL)
        return;
    bool is_read = value_evolve(check->arena, NULL, NULL, column, &stored, &error) &&
                   iceberg_serve_value(check->arena, column, &stored, &served, &error);

    if (!is_read || !served.is_null)
        note_trap(check,
                  is_read && iceberg_json_can_say(iceberg_served_type(column->type), &served) ? FIT_PREFERS_COPY
                                                                                              : FIT_NEEDS_COPY,
                  READER_FILLS_DEFAULTS, column->name, "has a default in place of the values that older files lack");
}

static void check_by_catalog(FitCheck *check, const Column *columns, size_t count)
{
    for (const Column *column = columns; column < columns + count; column++) {
        if (find_metrics(check, column) == NULL)
            check_default(check, column);
        if (type_is_nested(column->type))
            check_by_catalog(check, column->children, column->child_count);
        else
            check_type(check, column, column->type);
    }
}

FileFit fit_by_catalog(Arena *arena, const TableFit *fit, const ColumnMetrics *metrics, size_t metrics_count)
{
    FitCheck check = {.arena = arena, .table = fit->table, .metrics = metrics, .metrics_count = metrics_count};

    if (!fit->is_plain)
        check_by_catalog(&check, fit->table->columns, fit->table->column_count);
    return check.fit;
}

static bool has_had_name(const TableHistory *history, int64_t column_id, const char *name,
                         bool (*is_same)(const char *a, const char *b))
{
    VECTOR_EACH (version, &history->columns) {
        if (version->column.id == column_id && is_same(version->column.name, name))
            return true;
    }
    return false;
}

/* DuckLake has a name mapping for each file. Iceberg has one for the table, and uses it only for files without ids. */
static void check_identity(FitCheck *check, int64_t parent, const Column *column, const Column *field)
{
    const TableHistory *history = check->table->history;

    if (!check->goes_by_name) {
        if (field->id != column->id)
            note(check, FIT_NEEDS_COPY, 0, column->name, "has another field id in an imported file, or none");
    } else if (field->id != NONE || field->type.id == TYPE_LIST || field->type.id == TYPE_MAP) {
        note(check, FIT_NEEDS_COPY, 0, column->name, "is nested in an imported file that lacks the table's field ids");
    } else if (!has_had_name(history, column->id, field->name, text_equal) ||
               !iceberg_name_is_unique(history, parent, field->name, column->id)) {
        note(check, FIT_NEEDS_COPY, 0, column->name, "has a name in an imported file that is not its own alone");
    } else if (!text_equal(field->name, column->name)) {
        note_trap(check, FIT_PREFERS_COPY, 0, column->name, "has an older name in an imported file");
    }
}

static void check_leaf(FitCheck *check, const Column *column, const Column *field)
{
    ParquetForm form = parquet_field_form(check->footer, check->file->fields, field);

    if (form == PARQUET_FORM_MILLIS && field->type.id == iceberg_served_type(column->type).id)
        note(check, FIT_NEEDS_COPY, 0, column->name, "is stored in milliseconds");
    else if (form != PARQUET_FORM_USUAL || field->type.id == TYPE_UNKNOWN)
        note(check, FIT_NEEDS_COPY, 0, column->name, "is stored in a form of Parquet that Iceberg does not use");
    else
        check_type(check, column, field->type);
}

/* A field that the table does not use must not pass for one of its columns. */
static void check_unused_fields(FitCheck *check, const Column *group, const Column *fields, const FieldOrigin *origins)
{
    for (const Column *field = fields->children; field < fields->children + fields->child_count; field++) {
        bool is_used = false;

        for (size_t i = 0; i < group->child_count; i++)
            is_used |= origins[i].field == field;
        for (size_t i = 0; !is_used && i < group->child_count; i++) {
            const Column *column = &group->children[i];

            if (check->goes_by_name ? has_had_name(check->table->history, column->id, field->name, text_same_name)
                                    : field->id == column->id)
                note(check, FIT_NEEDS_COPY, 0, column->name, "would be read from the wrong field of an imported file");
        }
        if (!is_used && (field->id == NONE) != check->goes_by_name)
            note(check, FIT_NEEDS_COPY, 0, field->name, "differs from a file's other fields in having an id");
    }
}

/* `group` holds the table's columns as its children, and `fields` the file's. */
static void check_by_footer(FitCheck *check, const Column *group, const Column *fields, const FieldOrigin *origins)
{
    check_unused_fields(check, group, fields, origins);
    for (size_t i = 0; i < group->child_count; i++) {
        const Column *column = &group->children[i];
        const Column *field = origins[i].field;

        if (field == NULL) {
            check_default(check, column);
            continue;
        }
        check_identity(check, group->id, column, field);
        if (type_is_nested(column->type))
            check_by_footer(check, column, field, origins[i].children);
        else
            check_leaf(check, column, field);
    }
}

static bool has_odd_path(const Table *table, const char *path)
{
    const char *folder = table->version->path;

    return strpbrk(text_starts_with(path, folder) ? path + strlen(folder) : path, "*?[#") != NULL;
}

FileFit fit_by_footer(Arena *arena, const TableFit *fit, const ParquetFile *footer, const FileFields *file,
                      const FieldOrigin *origins)
{
    const Table *table = fit->table;
    const Column columns = {.id = NONE, .children = (Column *)table->columns, .child_count = table->column_count};
    const Column fields = {.children = (Column *)file->fields, .child_count = file->field_count};
    FitCheck check = {
        .arena = arena, .table = table, .footer = footer, .file = file, .goes_by_name = file->fields[0].id == NONE};

    if (check.goes_by_name)
        check.fit.reader_needs = READER_MAPS_NAMES;
    for (size_t i = 0; file->mapping != NULL && i < file->mapping->fields.count; i++) {
        const MappingField *mapped = &file->mapping->fields.items[i];

        if (mapped->is_partition && column_find_id(table->columns, table->column_count, mapped->column_id) != NULL)
            note(&check, FIT_NEEDS_COPY, 0, mapped->name, "takes its values from the folders of imported files");
    }
    check_by_footer(&check, &columns, &fields, origins);
    if (has_odd_path(table, file->path))
        check.fit = (FileFit){.verdict = FIT_NEEDS_COPY,
                              .reason = "a file's path has *, ?, [ or #, which readers do not take literally"};
    return check.fit;
}

bool fit_needs_footer(const TableFit *fit, const DataFile *file, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;

    /* Engines and jobs name their files so, and write them with the table's field ids and types. */
    return fit->has_foreign_promotion || file->mapping_id != NONE || has_odd_path(fit->table, path) ||
           !(text_starts_with(name, "ducklake-") || text_starts_with(name, "tarn-"));
}

static int compare_versions(const void *left, const void *right)
{
    const ColumnVersion *a = left;
    const ColumnVersion *b = right;

    return a->column.id != b->column.id ? (a->column.id > b->column.id) - (a->column.id < b->column.id)
                                        : (a->life.begin > b->life.begin) - (a->life.begin < b->life.begin);
}

TableFit fit_table(Arena *arena, const Table *table)
{
    size_t count = table->history->columns.count;
    ColumnVersion *versions = arena_copy(arena, table->history->columns.items, count * sizeof(ColumnVersion));
    TableFit fit = {.table = table, .is_plain = true};

    qsort(versions, count, sizeof(ColumnVersion), compare_versions);
    for (const ColumnVersion *version = versions; version < versions + count; version++) {
        const Column *column = &version->column;

        fit.is_plain &= column->initial_default == NULL && reads_alike(column->type, iceberg_served_type(column->type));
        if (version == versions || version[-1].column.id != column->id)
            continue;
        Type earlier = version[-1].column.type;

        /* Only a restore brings a column back, or narrows one. */
        fit.is_plain &= type_equal(earlier, column->type) && version[-1].life.end == version->life.begin;
        fit.has_foreign_promotion |= !reads_alike(earlier, column->type);
    }
    return fit;
}
