/* append_files: checking what a writer says of its files. Storage is not touched. */
#include <string.h>

#include "commit/transaction/authorize.h"
#include "tarn/base/text.h"
#include "tarn/value/json.h"

bool files_locate(CommitContext *context, const Table *table, const char *path, NewFile *file, Error *error)
{
    Arena *arena = context->arena;
    const Storage *storage = context->cache->storage;
    const char *folder = table->version->path;

    if (path[0] == '\0' || path[strlen(path) - 1] == '/')
        return error_set(error, ERROR_INVALID_REQUEST, "\"%s\" is not the path of a file", path);
    file->location = storage_normalize_path(arena, path_resolve(arena, folder, path, !storage_path_is_absolute(path)));
    if ((commit_is_confined(context->commit) &&
         !storage_check_path(storage_narrow(storage, arena, folder), arena, file->location, error)) ||
        !storage_check_path(storage, arena, file->location, error))
        return false;
    /* Normalising a name inside the folder keeps the folder's last slash. */
    const char *inside = storage_normalize_path(arena, path_resolve(arena, folder, "x", true));
    size_t prefix_size = strlen(inside) - 1;

    file->file.path_is_relative = strncmp(file->location, inside, prefix_size) == 0;
    file->file.path = file->location + (file->file.path_is_relative ? prefix_size : 0);
    return true;
}

uint64_t digest_bytes(uint64_t digest, Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        digest = rewrite_digest((int64_t)digest, (unsigned char)bytes.data[i]);
    return digest;
}

bool files_check_encryption(const CommitContext *context, const char *key, Error *error)
{
    return database_is_encrypted(context->cache->database) == (key != NULL) ||
           error_set(error, ERROR_INVALID_REQUEST,
                     key == NULL ? "the lake is encrypted, so a file needs an encryption_key"
                                 : "the lake is not encrypted, so a file takes no encryption_key");
}

static bool read_bound(Arena *arena, const Column *column, const char *key, json_t *json, Value *value, Error *error)
{
    value->is_null = true;
    if (json == NULL || !type_is_ordered(column->type))
        return true;
    /* A bound of a JSON column is a prefix, which need not be JSON. */
    Column reading = {.name = column->name,
                      .type = column->type.id == TYPE_JSON ? (Type){.id = TYPE_VARCHAR} : column->type,
                      .type_name = column->type_name};

    if (!value_nearest_from_json(arena, &reading, json, value, error))
        return error_under_key(error, key);
    if (value->is_null || !value_is_nan(column->type, value))
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "NaN is not a bound; leave it out of min and max and set contains_nan");
    return error_under_key(error, key);
}

static bool check_counts(const Column *column, bool per_row, int64_t record_count, bool has_bound, ColumnStats *stats,
                         Error *error)
{
    if (per_row && (stats->null_count > record_count || stats->value_count > record_count))
        return error_set(error, ERROR_INVALID_REQUEST, "a count is above the file's %" PRId64 " records", record_count);
    if (stats->value_count == 0 && per_row && stats->null_count == NONE)
        stats->null_count = record_count;
    if (has_bound && (stats->value_count == 0 || (per_row && stats->null_count == record_count)))
        return error_set(error, ERROR_INVALID_REQUEST, "the counts say that there are no values, yet there are bounds");
    if (stats->value_count == 0 && per_row && stats->null_count != record_count)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "value_count is 0, yet only %" PRId64 " of %" PRId64 " records are NULL", stats->null_count,
                         record_count);
    if (!column->nullable && stats->null_count > 0)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "the column is NOT NULL, and the file has %" PRId64 " NULLs",
                         stats->null_count);
    /* With a count of 0, DuckDB skips the file even for `x IS NULL OR x = 1`. */
    if (stats->value_count == 0 && per_row)
        stats->value_count = NONE;
    return true;
}

static bool bind_stats(CommitContext *context, const CachedTable *work, const StatsSpec *spec, NewFile *file,
                       Error *error)
{
    const Table *table = &work->table;
    const Column *column;
    Value min;
    Value max;

    if (!append_check_column(context, work, spec->column, error) ||
        !column_resolve(context->arena, table->columns, table->column_count, spec->column, &column, error))
        return false;
    if (type_is_nested(column->type))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "only the fields of a %s have statistics", column->type_name);
    VECTOR_EACH (earlier, &file->stats) {
        if (earlier->column_id == column->id)
            return error_set(error, ERROR_INVALID_REQUEST, "they are given twice");
    }
    ColumnStats *stats = VECTOR_ADD(context->arena, &file->stats);

    *stats = spec->stats;
    stats->column_id = column->id;
    if (!type_is_float(column->type))
        stats->contains_nan = TRUTH_UNKNOWN;
    if (!read_bound(context->arena, column, "min", spec->min, &min, error) ||
        !read_bound(context->arena, column, "max", spec->max, &max, error))
        return false;
    if (!min.is_null && !max.is_null && value_compare(column->type, &min, &max) > 0)
        return error_set(error, ERROR_INVALID_REQUEST, "min is above max");
    stats->min = min.is_null ? NULL : bounds_format(context->arena, column->type, &min, false, &stats->exact);
    stats->max = max.is_null ? NULL : bounds_format(context->arena, column->type, &max, true, &stats->exact);
    return check_counts(column, columns_hold_per_row(table->columns, table->column_count, column),
                        file->file.record_count, !min.is_null || !max.is_null, stats, error);
}

static bool bind_partition_value(Arena *arena, const Column *column, Transform transform, json_t *json,
                                 const char **text, Error *error)
{
    Type type = transform_result_type(transform, column->type);
    Column result = {.name = column->name, .type = type, .type_name = type_name(arena, type)};
    Buffer out = {0};
    Value value;

    if (!value_from_json(arena, &result, json, &value, error))
        return false;
    if (value.is_null)
        return true;
    if (!transform_check_value(transform, &value, error))
        return false;
    value_format(&out, type, TEXT_DUCKDB, &value);
    size_t size = out.size;

    *text = buffer_finish(&out, arena);
    return strlen(*text) == size ||
           error_set(error, ERROR_UNSUPPORTED, "a partition value cannot hold a NUL character");
}

/* A member is named as the key is in partition_by: `region`, or `year(ts)`; a column alone will do if it has one key.
 */
static json_t *find_partition_member(Arena *arena, json_t *object, const Column *column, Transform transform,
                                     const char **key)
{
    const char *name = transform_name(arena, transform);
    const char *call = transform.kind == TRANSFORM_BUCKET
                           ? arena_printf(arena, "bucket(%d, %s)", transform.bucket_count, column->name)
                           : arena_printf(arena, "%s(%s)", name, column->name);
    json_t *value;

    json_object_foreach (object, *key, value) {
        if (text_same_name(*key, call))
            return value;
    }
    json_object_foreach (object, *key, value) {
        if (text_same_name(*key, column->name))
            return value;
    }
    return NULL;
}

static bool bind_partition_values(CommitContext *context, const Table *table, const PartitionSpec *spec, json_t *values,
                                  DataFile *file, Error *error)
{
    bool by_name = json_is_object(values);
    size_t given = by_name ? json_object_size(values) : json_array_size(values);
    TextList used = {0};

    if (given != spec->keys.count)
        return error_set(error, ERROR_INVALID_REQUEST, "table %s has %zu partition keys, and the file has %zu values",
                         table->version->text, spec->keys.count, given);
    file->partition_id = spec->id;
    for (size_t i = 0; i < given; i++) {
        const PartitionKey *key = &spec->keys.items[i];
        const Column *column = column_find_id(table->columns, table->column_count, key->column_id);
        const char *member = NULL;

        if (column == NULL || key->transform.kind == TRANSFORM_UNKNOWN)
            return error_set(error, ERROR_UNSUPPORTED, "partition key %zu has a dropped column or an unknown transform",
                             i);
        json_t *json = by_name ? find_partition_member(context->arena, values, column, key->transform, &member)
                               : json_array_get(values, i);

        VECTOR_EACH (earlier, &used)
            json = by_name && *earlier == member ? NULL : json;
        *VECTOR_ADD(context->arena, &used) = member;
        if (json == NULL)
            return error_set(error, ERROR_INVALID_REQUEST,
                             "there is no value for the %s of column %s; an array in key order always works",
                             transform_name(context->arena, key->transform), column->name);
        if (!bind_partition_value(context->arena, column, key->transform, json,
                                  VECTOR_ADD(context->arena, &file->partition_values), error))
            return by_name ? error_under_key(error, member) : error_under_index(error, i);
    }
    return true;
}

/* The file was written under the partitioning that its writer saw, which need not be the present one. */
static bool bind_partition(CommitContext *context, const CachedTable *work, const FileSpec *spec, DataFile *file,
                           Error *error)
{
    const PartitionSpec *partitioning = work->table.partitioning;
    bool has_values = json_array_size(spec->partition_values) + json_object_size(spec->partition_values) > 0;
    bool set_by_commit = partitioning != NULL && partitioning->life.begin > context->head.id;
    Table seen;

    if (!has_values && spec->partition_id == NONE)
        return true;
    if (spec->partition_id != NONE)
        partitioning = history_partitioning(&work->history, spec->partition_id);
    else if (!set_by_commit && context_table_at_base(context, work, &seen))
        partitioning = seen.partitioning;
    if (partitioning == NULL)
        error_fill(error, ERROR_INVALID_REQUEST, "table %s has no such partitioning", work->table.version->text);
    else if (bind_partition_values(context, &work->table, partitioning, spec->partition_values, file, error))
        return true;
    return error_under_key(error, "partition_values");
}

static bool is_float32(const Column *columns, size_t count, int64_t id)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].id == id ? columns[i].type.id == TYPE_FLOAT32
                                : is_float32(columns[i].children, columns[i].child_count, id))
            return true;
    }
    return false;
}

/* Its kind stands for the columns that have bounds, and for a float's width, which changes the text of a bound. */
static FileDigest digest_bounds(const Table *table, const ColumnStatsList *list)
{
    uint64_t columns = 0;
    uint64_t bounds = 0;

    VECTOR_EACH (stats, list) {
        if (stats->min == NULL || stats->max == NULL)
            continue;
        columns += rewrite_digest(stats->column_id, is_float32(table->columns, table->column_count, stats->column_id));
        bounds += digest_bytes(digest_bytes((uint64_t)stats->column_id, bytes_of(stats->min)), bytes_of(stats->max));
    }
    return (FileDigest){columns == 0 ? NONE : (int64_t)(columns >> 1 | 1), (int64_t)bounds};
}

static bool bind_file(CommitContext *context, const CachedTable *table, const FileSpec *spec, NewFile *file,
                      Error *error)
{
    if (spec->record_count > FILE_RECORD_LIMIT || spec->size_bytes > FILE_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a file is past the limit of 2^40 records or 2^44 bytes");
    if (spec->footer_size > spec->size_bytes)
        return error_set(error, ERROR_INVALID_REQUEST, "footer_size is above file_size_bytes");
    if (!files_check_encryption(context, spec->encryption_key, error))
        return false;
    file->file = (DataFile){.record_count = spec->record_count,
                            .size_bytes = spec->size_bytes,
                            .footer_size = spec->footer_size,
                            .partition_id = NONE,
                            .mapping_id = NONE,
                            .partial_max = NONE,
                            .encryption_key = spec->encryption_key};
    file->has_row_ids = spec->has_row_ids;
    if (!files_locate(context, &table->table, spec->path, file, error))
        return error_under_key(error, "path");
    VECTOR_EACH (stats, &spec->stats) {
        if (!bind_stats(context, table, stats, file, error)) {
            error_prefix_message(error, "statistics of %s", stats->column);
            error_prefix_key(error, stats->column);
            return error_under_key(error, "stats");
        }
    }
    file->digest = digest_bounds(&table->table, &file->stats);
    return bind_partition(context, table, spec, &file->file, error);
}

bool files_bind(CommitContext *context, const Operation *operation, Append *append, Error *error)
{
    TextList paths = {0};

    if (!append_check_column(context, append->table, NULL, error))
        return false;
    for (size_t i = 0; i < operation->files.count; i++) {
        NewFile *file = VECTOR_ADD(context->arena, &append->files);

        file->member = "files";
        file->position = i;
        if (!bind_file(context, append->table, &operation->files.items[i], file, error))
            return error_under_item(error, "files", i);
        *VECTOR_ADD(context->arena, &paths) = file->location;
    }
    return confine_files(context, &append->table->table, &paths, error);
}
