/* The decoders of the operations that add and remove data. */
#include "api/codec/input.h"
#include "decoders.h"
#include "tarn/base/text.h"

static bool decode_stats(json_t *json, StatsSpec *spec, Error *error)
{
    ColumnStats *stats = &spec->stats;
    json_t *min = NULL;
    json_t *max = NULL;
    bool contains_nan = false;
    const JsonMember members[] = {
        {"min", MEMBER_ANY, &min, false},
        {"max", MEMBER_ANY, &max, false},
        {"null_count", MEMBER_COUNT, &stats->null_count, false},
        {"value_count", MEMBER_COUNT, &stats->value_count, false},
        {"contains_nan", MEMBER_BOOL, &contains_nan, false},
        {"size_bytes", MEMBER_COUNT, &stats->size_bytes, false},
        {"exact", MEMBER_BOOL, &stats->exact, false},
    };

    *stats = (ColumnStats){.size_bytes = NONE, .value_count = NONE, .null_count = NONE};
    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    spec->min = input_bound(min);
    spec->max = input_bound(max);
    if (json_is_boolean(json_object_get(json, "contains_nan")))
        stats->contains_nan = contains_nan ? TRUTH_TRUE : TRUTH_FALSE;
    return true;
}

static bool decode_file_spec(Arena *arena, json_t *json, FileSpec *file, Error *error)
{
    json_t *stats = NULL;
    json_t *partition_values = NULL;
    const char *column;
    json_t *value;
    const JsonMember members[] = {
        {"path", MEMBER_TEXT, &file->path, true},
        {"record_count", MEMBER_COUNT, &file->record_count, true},
        {"file_size_bytes", MEMBER_COUNT, &file->size_bytes, true},
        {"footer_size", MEMBER_COUNT, &file->footer_size, false},
        {"stats", MEMBER_OBJECT, &stats, false},
        {"partition_values", MEMBER_ANY, &partition_values, false},
        {"partition_id", MEMBER_COUNT, &file->partition_id, false},
        {"has_row_ids", MEMBER_BOOL, &file->has_row_ids, false},
        {"encryption_key", MEMBER_TEXT, &file->encryption_key, false},
    };

    file->footer_size = file->partition_id = NONE;
    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !text_check_length("encryption_key", file->encryption_key, error))
        return false;
    if (partition_values != NULL && !json_is_null(partition_values) &&
        !input_record(arena, partition_values, &file->partition_values)) {
        error_fill(error, ERROR_INVALID_REQUEST, "expected an array or an object, not %s",
                   json_describe(partition_values));
        return error_under_key(error, "partition_values");
    }
    json_object_foreach (stats, column, value) {
        StatsSpec *spec = VECTOR_ADD(arena, &file->stats);

        spec->column = column;
        if (!decode_stats(value, spec, error)) {
            error_prefix_key(error, column);
            return error_under_key(error, "stats");
        }
    }
    return true;
}

bool decode_append_files(Arena *arena, json_t *json, AppendFiles *append, Error *error)
{
    json_t *files = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(append->table),
        {"files", MEMBER_ARRAY, &files, true},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_target(arena, TARGET_TABLE, &append->table, error))
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (!decode_file_spec(arena, json_array_get(files, i), VECTOR_ADD(arena, &append->files), error))
            return error_under_item(error, "files", i);
    }
    return true;
}

bool decode_import_files(Arena *arena, json_t *json, ImportFiles *import, Error *error)
{
    json_t *paths = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(import->table),
        {"paths", MEMBER_ARRAY, &paths, true},
        {"create", MEMBER_BOOL, &import->create, false},
        {"allow_missing", MEMBER_BOOL, &import->allow_missing, false},
        {"ignore_extra_columns", MEMBER_BOOL, &import->ignore_extra_columns, false},
        {"skip_loaded", MEMBER_BOOL, &import->skip_loaded, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_TABLE, &import->table, error) && decode_check_not_empty("paths", paths, error) &&
           decode_texts(arena, "paths", paths, &import->paths, error);
}

bool decode_insert_rows(Arena *arena, json_t *json, InsertRows *insert, Error *error)
{
    json_t *rows = NULL;
    json_t *row_ids = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(insert->table),
        {"rows", MEMBER_ARRAY, &rows, true},
        {"row_ids", MEMBER_ARRAY, &row_ids, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_target(arena, TARGET_TABLE, &insert->table, error))
        return false;
    insert->rows = input_rows(rows);
    return decode_ids(arena, "row_ids", row_ids, &insert->row_ids, error);
}

/* ---- Removing data ---- */

static bool decode_positions(Arena *arena, json_t *json, FilePositions *spec, Error *error)
{
    json_t *positions = NULL;
    const JsonMember members[] = {
        {"file_id", MEMBER_COUNT, &spec->file_id, true},
        {"positions", MEMBER_ARRAY, &positions, true},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_ids(arena, "positions", positions, &spec->positions, error);
}

bool decode_delete_rows(Arena *arena, json_t *json, DeleteRows *removal, Error *error)
{
    json_t *files = NULL;
    json_t *row_ids = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(removal->table),
        {"files", MEMBER_ARRAY, &files, false},
        {"row_ids", MEMBER_ARRAY, &row_ids, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_target(arena, TARGET_TABLE, &removal->table, error))
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (!decode_positions(arena, json_array_get(files, i), VECTOR_ADD(arena, &removal->files), error))
            return error_under_item(error, "files", i);
    }
    return decode_ids(arena, "row_ids", row_ids, &removal->row_ids, error);
}

static bool decode_delete_file(json_t *json, DeleteFile *file, Error *error)
{
    const JsonMember members[] = {
        {"file_id", MEMBER_COUNT, &file->data_file_id, true},
        {"path", MEMBER_TEXT, &file->path, true},
        {"delete_count", MEMBER_COUNT, &file->delete_count, true},
        {"file_size_bytes", MEMBER_COUNT, &file->size_bytes, true},
        {"footer_size", MEMBER_COUNT, &file->footer_size, false},
        {"format", MEMBER_TEXT, &file->format, false},
        {"encryption_key", MEMBER_TEXT, &file->encryption_key, false},
    };

    *file = (DeleteFile){.format = "parquet", .footer_size = NONE, .partial_max = NONE};
    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !text_check_length("encryption_key", file->encryption_key, error))
        return false;
    const char *given = file->format;

    file->format = text_same_name(given, "puffin") ? "puffin" : "parquet";
    if (text_same_name(given, file->format))
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "a delete file's format is parquet or puffin, not \"%s\"", given);
    return error_under_key(error, "format");
}

bool decode_add_delete_files(Arena *arena, json_t *json, AddDeleteFiles *add, Error *error)
{
    json_t *files = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(add->table),
        {"files", MEMBER_ARRAY, &files, true},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_target(arena, TARGET_TABLE, &add->table, error))
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (!decode_delete_file(json_array_get(files, i), VECTOR_ADD(arena, &add->files), error))
            return error_under_item(error, "files", i);
    }
    return true;
}

bool decode_drop_files(Arena *arena, json_t *json, DropFiles *drop, Error *error)
{
    json_t *ids = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(drop->table),
        {"file_ids", MEMBER_ARRAY, &ids, true},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_TABLE, &drop->table, error) &&
           decode_ids(arena, "file_ids", ids, &drop->file_ids, error);
}

bool decode_truncate_table(Arena *arena, json_t *json, TruncateTable *truncate, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(truncate->table),
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_TABLE, &truncate->table, error);
}
