/* The table of format versions, and the questions that other modules ask about a lake's format. */
#include <string.h>
#include <strings.h>

#include "db/pg/connection.h"
#include "tarn/base/text.h"

extern const char embedded_ducklake_1_1_sql[];

static const DucklakeFormat FORMATS[] = {
    {.version = "1.0", .inlined_prefix = "", .parent_schema = "NULL::bigint"},
    {
        .version = "1.1",
        .additions = embedded_ducklake_1_1_sql,
        .inlined_prefix = "_ducklake_",
        .parent_schema = "parent_schema_id",
        .nests_schemas = true,
        .has_exact_flags = true,
        .has_row_group_count = true,
        .has_view_column_tags = true,
        .has_epoch_transforms = true,
        .has_null_type = true,
        .inlines_variant = true,
        .inlines_time_ns = true,
    },
};

const DucklakeFormat *format_find(const char *version)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (text_equal(FORMATS[i].version, version))
            return &FORMATS[i];
    }
    return NULL;
}

const char *format_known_versions(void)
{
    return "1.0 and 1.1";
}

bool format_reserves_column_name(const DucklakeFormat *format, const char *name)
{
    static const char *const RESERVED[] = {"row_id", "begin_snapshot", "end_snapshot", "_ducklake_internal_snapshot_id",
                                           "_ducklake_internal_row_id"};

    if (format->inlined_prefix[0] != '\0')
        return strncasecmp(name, format->inlined_prefix, strlen(format->inlined_prefix)) == 0;
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++) {
        if (text_same_name(name, RESERVED[i]))
            return true;
    }
    return false;
}

static bool holds_type(const Column *column, TypeId id)
{
    for (size_t i = 0; i < column->child_count; i++) {
        if (holds_type(&column->children[i], id))
            return true;
    }
    return column->type.id == id;
}

bool format_inlines_type(const DucklakeFormat *format, const Column *column)
{
    return (format->inlines_variant || !holds_type(column, TYPE_VARIANT)) &&
           (format->inlines_time_ns || column->type.id != TYPE_TIME_NS);
}

bool database_nests_schemas(const Database *database)
{
    return database->format->nests_schemas;
}

bool database_has_type(const Database *database, Type type)
{
    return type.id == TYPE_NULL ? database->format->has_null_type : type.id != TYPE_UNKNOWN;
}

bool database_has_transform(const Database *database, Transform transform)
{
    return transform.kind < TRANSFORM_EPOCH_YEAR || database->format->has_epoch_transforms;
}
