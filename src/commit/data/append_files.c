/* append_files: checking what a writer says of its files. Storage is not touched. */
#include <string.h>

#include "commit/operation.h"
#include "tarn/base/text.h"

/* ---- Parsing the bounds and partition values ---- */

typedef struct {
    ColumnStatsList stats;
    FileDigest digest;
    int64_t partition_id;
    TextList partition_values;
} ParsedFile;

/* After a failure, it has the files before the one at fault. */
typedef VECTOR(ParsedFile) ParsedFiles;

static bool parse_bound(ValueParser *parser, const Column *column, const char *key, InputValue bound, Value *value,
                        Error *error)
{
    value->is_null = true;
    if (bound.format == NULL || !type_is_ordered(column->type))
        return true;
    /* A bound of a JSON column is a prefix, which need not be JSON. */
    Column reading = {.name = column->name,
                      .type = column->type.id == TYPE_JSON ? (Type){.id = TYPE_VARCHAR} : column->type,
                      .type_name = column->type_name};

    if (!value_parser_reserve_for(parser, &reading, bound, error) ||
        !bound.format->parse(parser->arena, &reading, bound.input, value, error))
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

static bool parse_stats(ValueParser *parser, const ColumnNames *names, const StatsSpec *spec, int64_t record_count,
                        ParsedFile *file, Error *error)
{
    const Table *table = parser->layout.table;
    const Column *column;
    Value min;
    Value max;

    if (!value_parser_reserve(parser, sizeof(ColumnStats), error) ||
        !column_names_resolve(parser->arena, names, spec->column, &column, error))
        return false;
    if (type_is_nested(column->type))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "only the fields of a %s have statistics", column->type_name);
    ColumnStats *stats = VECTOR_ADD(parser->arena, &file->stats);

    *stats = spec->stats;
    stats->column_id = column->id;
    if (!type_is_float(column->type))
        stats->contains_nan = TRUTH_UNKNOWN;
    if (!parse_bound(parser, column, "min", spec->min, &min, error) ||
        !parse_bound(parser, column, "max", spec->max, &max, error))
        return false;
    if (!min.is_null && !max.is_null && value_compare(column->type, &min, &max) > 0)
        return error_set(error, ERROR_INVALID_REQUEST, "min is above max");
    stats->min = min.is_null ? NULL : bounds_format(parser->arena, column->type, &min, false, &stats->exact);
    stats->max = max.is_null ? NULL : bounds_format(parser->arena, column->type, &max, true, &stats->exact);
    return check_counts(column, columns_hold_per_row(table->columns, table->column_count, column), record_count,
                        !min.is_null || !max.is_null, stats, error);
}

static bool parse_partition_value(ValueParser *parser, const Column *column, Transform transform, InputValue input,
                                  const char **text, Error *error)
{
    Arena *arena = parser->arena;
    Type type = transform_result_type(transform, column->type);
    Column result = {.name = column->name, .type = type, .type_name = type_name(arena, type)};
    Buffer out = {0};
    Value value;

    if (!value_parser_reserve_for(parser, &result, input, error) ||
        !input.format->parse(arena, &result, input.input, &value, error))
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

static const InputField *find_field(const InputRecord *record, const char *name)
{
    VECTOR_EACH (field, &record->fields) {
        if (text_same_name(field->name, name))
            return field;
    }
    return NULL;
}

/* A field is named as the key is in partition_by, such as `year(ts)`. The column alone will do if it has one key. */
static const InputField *find_partition_field(Arena *arena, const InputRecord *record, const Column *column,
                                              Transform transform)
{
    const char *call = transform.kind == TRANSFORM_BUCKET
                           ? arena_printf(arena, "bucket(%d, %s)", transform.bucket_count, column->name)
                           : arena_printf(arena, "%s(%s)", transform_name(arena, transform), column->name);
    const InputField *field = find_field(record, call);

    return field != NULL ? field : find_field(record, column->name);
}

static bool parse_partition_values(ValueParser *parser, const PartitionSpec *spec, const InputRecord *record,
                                   ParsedFile *file, Error *error)
{
    const Table *table = parser->layout.table;
    size_t count = record->fields.count;

    if (count != spec->keys.count)
        return error_set(error, ERROR_INVALID_REQUEST, "table %s has %zu partition keys, and the file has %zu values",
                         table->version->text, spec->keys.count, count);
    bool *is_used = ARENA_ARRAY(parser->arena, bool, count);

    file->partition_id = spec->id;
    for (size_t i = 0; i < count; i++) {
        const PartitionKey *key = &spec->keys.items[i];
        const Column *column = column_find_id(table->columns, table->column_count, key->column_id);

        if (column == NULL || key->transform.kind == TRANSFORM_UNKNOWN)
            return error_set(error, ERROR_UNSUPPORTED, "partition key %zu has a dropped column or an unknown transform",
                             i);
        const InputField *field = record->has_names
                                      ? find_partition_field(parser->arena, record, column, key->transform)
                                      : &record->fields.items[i];

        if (field == NULL || is_used[field - record->fields.items])
            return error_set(error, ERROR_INVALID_REQUEST,
                             "there is no value for the %s of column %s; an array in key order always works",
                             transform_name(parser->arena, key->transform), column->name);
        is_used[field - record->fields.items] = true;
        if (!parse_partition_value(parser, column, key->transform, field->value,
                                   VECTOR_ADD(parser->arena, &file->partition_values), error))
            return record->has_names ? error_under_key(error, field->name) : error_under_index(error, i);
    }
    return true;
}

/* The file was written under the partitioning that its writer saw, which need not be the present one. */
static bool parse_partition(ValueParser *parser, const FileSpec *spec, ParsedFile *file, Error *error)
{
    const Table *table = parser->layout.table;

    if (spec->partition_values.fields.count == 0 && spec->partition_id == NONE)
        return true;
    const PartitionSpec *partitioning = spec->partition_id == NONE
                                            ? parser->layout.partitioning
                                            : history_partitioning(table->history, spec->partition_id);

    if (partitioning == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "table %s has no such partitioning", table->version->text);
    return parse_partition_values(parser, partitioning, &spec->partition_values, file, error);
}

/* Its kind stands for the columns that have bounds, and for a float's width, which changes the text of a bound. */
static FileDigest digest_bounds(const Table *table, const ColumnStatsList *list)
{
    uint64_t columns = 0;
    uint64_t bounds = 0;

    VECTOR_EACH (stats, list) {
        if (stats->min == NULL || stats->max == NULL)
            continue;
        const Column *column = column_find_id(table->columns, table->column_count, stats->column_id);

        columns += rewrite_digest(stats->column_id, column != NULL && column->type.id == TYPE_FLOAT32);
        bounds += digest_bytes(digest_bytes((uint64_t)stats->column_id, bytes_of(stats->min)), bytes_of(stats->max));
    }
    return (FileDigest){columns == 0 ? NONE : (int64_t)(columns >> 1 | 1), (int64_t)bounds};
}

static bool blame_stats(const StatsSpec *stats, Error *error)
{
    error_prefix_message(error, "statistics of %s", stats->column);
    error_prefix_key(error, stats->column);
    return error_under_key(error, "stats");
}

/* The position of the first statistics whose column has had some already, or their count. */
static size_t find_repeated(const ColumnStatsList *list)
{
    size_t position = 1;

    while (position < list->count && list->items[position - 1].column_id < list->items[position].column_id)
        position++;
    if (position >= list->count)
        return list->count;
    Arena *arena = arena_new();
    bool *is_seen = ARENA_ARRAY(arena, bool, list->count);
    IdList ids = {0};

    VECTOR_EACH (stats, list)
        *VECTOR_ADD(arena, &ids) = stats->column_id;
    ids_sort(&ids);
    for (position = 0; position < list->count; position++) {
        bool *seen = &is_seen[ids_lower_bound(ids.items, ids.count, list->items[position].column_id)];

        if (*seen)
            break;
        *seen = true;
    }
    arena_free(arena);
    return position;
}

static bool parse_file(ValueParser *parser, const ColumnNames *names, const FileSpec *spec, ParsedFile *file,
                       Error *error)
{
    *file = (ParsedFile){.partition_id = NONE};
    if (!value_parser_reserve(parser, sizeof *file, error))
        return false;
    VECTOR_EACH (stats, &spec->stats) {
        if (!parse_stats(parser, names, stats, spec->record_count, file, error))
            return blame_stats(stats, error);
    }
    size_t repeated = find_repeated(&file->stats);

    if (repeated < file->stats.count) {
        error_fill(error, ERROR_INVALID_REQUEST, "they are given twice");
        return blame_stats(&spec->stats.items[repeated], error);
    }
    file->digest = digest_bounds(parser->layout.table, &file->stats);
    return parse_partition(parser, spec, file, error) || error_under_key(error, "partition_values");
}

static bool parse_files(ValueParser *parser, const Operation *operation, Error *error)
{
    const AppendFiles *append = &operation->append_files;
    ParsedFiles *files = ARENA_NEW(parser->arena, ParsedFiles);
    ColumnNames names =
        column_names_sort(parser->arena, parser->layout.table->columns, parser->layout.table->column_count);
    ParsedFile file;

    parser->output = files;
    for (size_t i = 0; i < append->files.count; i++) {
        if (!parse_file(parser, &names, &append->files.items[i], &file, error))
            return error_under_item(error, "files", i);
        *VECTOR_ADD(parser->arena, files) = file;
    }
    return true;
}

/* ---- Under the lock ---- */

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
    return files_locate(context, &table->table, spec->path, file, error) || error_under_key(error, "path");
}

static bool check_stats_columns(CommitContext *context, const CachedTable *table, const FileSpec *spec, Error *error)
{
    VECTOR_EACH (stats, &spec->stats) {
        if (!append_check_column(context, table, stats->column, error))
            return blame_stats(stats, error);
    }
    return true;
}

static bool bind_files(CommitContext *context, const AppendFiles *request, Append *append, Error *error)
{
    TextList paths = {0};
    ParsedValues parsed;

    *append = (Append){0};
    if (!context_find_table(context, &request->table, &append->table, error) ||
        !append_check_column(context, append->table, NULL, error) ||
        !values_find(context, append->table, &parsed, error))
        return false;
    const ParsedFiles *parsed_files = parsed.output;
    bool columns_changed = append_columns_changed(context, append->table);

    for (size_t i = 0; i < request->files.count; i++) {
        const FileSpec *spec = &request->files.items[i];
        NewFile *file = VECTOR_ADD(context->arena, &append->files);

        file->member = "files";
        file->position = i;
        if (!bind_file(context, append->table, spec, file, error) ||
            (columns_changed && !check_stats_columns(context, append->table, spec, error)))
            return error_under_item(error, "files", i);
        if (i == parsed_files->count) {
            *error = *parsed.failure;
            return false;
        }
        file->stats = parsed_files->items[i].stats;
        file->digest = parsed_files->items[i].digest;
        file->file.partition_id = parsed_files->items[i].partition_id;
        file->file.partition_values = parsed_files->items[i].partition_values;
        *VECTOR_ADD(context->arena, &paths) = file->location;
    }
    return confine_files(context, &append->table->table, &paths, error);
}

static bool apply_append_files(CommitContext *context, const AppendFiles *request, Error *error)
{
    Append append;

    return bind_files(context, request, &append, error) && append_check_and_apply(context, &append, error);
}

static bool bind_append_files(CommitContext *context, const Operation *operation, BoundOperation *bound, Error *error)
{
    return bind_files(context, &operation->append_files, &bound->append, error);
}

static bool some_file_lacks_row_ids(const Operation *operation)
{
    VECTOR_EACH (file, &operation->append_files.files) {
        if (!file->has_row_ids)
            return true;
    }
    return false;
}

static size_t count_file_rows(const Operation *operation)
{
    size_t rows = 0;

    VECTOR_EACH (file, &operation->append_files.files)
        rows += 1 + file->stats.count + file->partition_values.fields.count;
    return rows;
}

DEFINE_OPERATION(append_files, apply_append_files, .level = LEVEL_WRITE, .adds_new_rows = some_file_lacks_row_ids,
                 .adds_files = true, .count_file_rows = count_file_rows, .parse_values = parse_files,
                 .bind = bind_append_files);
