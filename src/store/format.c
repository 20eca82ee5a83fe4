#include "connection.h"

static const Format FORMATS[] = {
    {.version = "1.0", .inlined_prefix = "", .parent_schema = "NULL::bigint"},
};

const Format *format_find(const char *version)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (text_equal(FORMATS[i].version, version))
            return &FORMATS[i];
    }
    return NULL;
}

const char *format_known_versions(void)
{
    return "1.0";
}

bool format_reserves_column_name(const Format *format, const char *name)
{
    static const char *const RESERVED[] = {"row_id", "begin_snapshot", "end_snapshot", "_ducklake_internal_snapshot_id",
                                           "_ducklake_internal_row_id"};

    (void)format;
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++) {
        if (text_same_name(name, RESERVED[i]))
            return true;
    }
    return false;
}

bool database_nests_schemas(const Database *database)
{
    (void)database;
    return false;
}

bool database_has_type(const Database *database, Type type)
{
    (void)database;
    return type.id != TYPE_NULL && type.id != TYPE_UNKNOWN;
}

bool database_has_transform(const Database *database, Transform transform)
{
    (void)database;
    return transform.kind < TRANSFORM_EPOCH_YEAR;
}
