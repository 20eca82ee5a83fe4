/* What a writer says of its data files and its deletes. */
#include "api/codec/codec.h"
#include "tarn/base/text.h"

static bool decode_stats(json_t *json, StatsSpec *spec, Error *error)
{
    ColumnStats *stats = &spec->stats;
    bool contains_nan = false;
    const JsonMember members[] = {
        {"min", MEMBER_ANY, &spec->min, false},
        {"max", MEMBER_ANY, &spec->max, false},
        {"null_count", MEMBER_COUNT, &stats->null_count, false},
        {"value_count", MEMBER_COUNT, &stats->value_count, false},
        {"contains_nan", MEMBER_BOOL, &contains_nan, false},
        {"size_bytes", MEMBER_COUNT, &stats->size_bytes, false},
        {"exact", MEMBER_BOOL, &stats->exact, false},
    };

    *stats = (ColumnStats){.size_bytes = NONE, .value_count = NONE, .null_count = NONE};
    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (json_is_boolean(json_object_get(json, "contains_nan")))
        stats->contains_nan = contains_nan ? TRUTH_TRUE : TRUTH_FALSE;
    return true;
}

bool decode_file(Arena *arena, json_t *json, FileSpec *file, Error *error)
{
    json_t *stats = NULL;
    const char *column;
    json_t *value;
    const JsonMember members[] = {
        {"path", MEMBER_TEXT, &file->path, true},
        {"record_count", MEMBER_COUNT, &file->record_count, true},
        {"file_size_bytes", MEMBER_COUNT, &file->size_bytes, true},
        {"footer_size", MEMBER_COUNT, &file->footer_size, false},
        {"stats", MEMBER_OBJECT, &stats, false},
        {"partition_values", MEMBER_ANY, &file->partition_values, false},
        {"partition_id", MEMBER_COUNT, &file->partition_id, false},
        {"has_row_ids", MEMBER_BOOL, &file->has_row_ids, false},
        {"encryption_key", MEMBER_TEXT, &file->encryption_key, false},
    };

    file->footer_size = file->partition_id = NONE;
    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !text_check_length("encryption_key", file->encryption_key, error))
        return false;
    value = file->partition_values;
    if (value != NULL && !json_is_null(value) && !json_is_array(value) && !json_is_object(value)) {
        error_fill(error, ERROR_INVALID_REQUEST, "expected an array or an object, not %s", json_describe(value));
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

bool decode_deleted_positions(Arena *arena, json_t *json, DeleteSpec *spec, Error *error)
{
    json_t *positions = NULL;
    const JsonMember members[] = {
        {"file_id", MEMBER_COUNT, &spec->file_id, true},
        {"positions", MEMBER_ARRAY, &positions, true},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_ids(arena, "positions", positions, &spec->positions, error);
}

bool decode_delete_file(json_t *json, DeleteSpec *spec, Error *error)
{
    DeleteFile *file = &spec->file;
    const JsonMember members[] = {
        {"file_id", MEMBER_COUNT, &spec->file_id, true},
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
