/* import_files: registering Parquet files that were written without the lake in mind. */
#include "authorize.h"
#include "definitions.h"

static bool create_if_missing(Draft *draft, const Operation *operation, Error *error)
{
    ParquetInference inference = {.ignore_extra_columns = operation->fit.ignore_extra_columns};
    Operation create = {.table = operation->table, .table_id = NONE};
    WorkTable *table;
    int64_t table_id;
    bool created;

    if (workspace_find_table(draft->workspace, &operation->table, draft->visible, &table, error))
        return true;
    if (error->code != ERROR_TABLE_NOT_FOUND)
        return error_under_key(error, "table");
    VECTOR_EACH (file, &operation->imported) {
        PathValues path_values = parquet_path_values(draft->arena, file->path);

        if (!parquet_infer_columns(draft->arena, &inference, file->footer, &path_values, error))
            return error_context(error, "%s", file->path);
    }
    create.columns.items = parquet_inferred_columns(draft->arena, &inference, &create.columns.count);
    return create_table(draft, &create, &table_id, &created, error);
}

static bool same_fields(const Mapping *mapping, const MappedFields *fields)
{
    for (size_t i = 0; i < fields->count && mapping->fields.count == fields->count; i++) {
        const MappingField *a = &mapping->fields.items[i];
        const MappedField *b = &fields->items[i];

        if (a->id != (int64_t)i || a->parent != b->parent || a->column_id != b->target_field_id ||
            a->is_partition != b->is_partition || !text_equal(a->name, b->source_name))
            return false;
    }
    return mapping->fields.count == fields->count;
}

/* Files of one layout share a mapping. */
static int64_t find_or_add_mapping(Draft *draft, int64_t table_id, Mappings *mappings, const MappedFields *fields)
{
    VECTOR_EACH (mapping, mappings) {
        if (same_fields(mapping, fields))
            return mapping->id;
    }
    Mapping *mapping = VECTOR_ADD(draft->arena, mappings);

    mapping->id = draft->next.next_file_id++;
    VECTOR_EACH (field, fields)
        *VECTOR_ADD(draft->arena, &mapping->fields) = (MappingField){
            field - fields->items, field->parent, field->source_name, field->target_field_id, field->is_partition};
    store_add_mapping(draft->store, table_id, mapping);
    return mapping->id;
}

/* False unless the statistics prove that every row has the same value for this key. */
static bool derive_partition_value(Arena *arena, const Table *table, const PartitionKey *key, const NewFile *file,
                                   const char **text)
{
    const Column *column = column_find_id(table->columns, table->column_count, key->column_id);
    Buffer out = {0};
    Value value;

    VECTOR_EACH (stats, &file->stats) {
        if (column == NULL || stats->column_id != column->id)
            continue;
        Bounds bounds = bounds_from_stats(arena, column->type, stats, file->file.record_count, false);

        if (bounds.may_have_nan || type_is_float(column->type) || !bounds.may_have_value)
            return !bounds.may_have_nan && !bounds.may_have_value;
        if (bounds.may_have_null || !bounds.has_min || !bounds.has_max ||
            value_compare(column->type, &bounds.min, &bounds.max) != 0 ||
            !transform_apply(key->transform, column->type, &bounds.min, &value))
            return false;
        value_format(&out, transform_result_type(key->transform, column->type), TEXT_DUCKDB, &value);
        *text = buffer_finish(&out, arena);
        return true;
    }
    return false;
}

/* A file that is not provably in one partition goes in without one. Its bounds still prune. */
static void derive_partition(Arena *arena, const Table *table, NewFile *file)
{
    TextList values = {0};

    if (table->partitioning == NULL)
        return;
    VECTOR_EACH (key, &table->partitioning->keys) {
        if (!derive_partition_value(arena, table, key, file, VECTOR_ADD(arena, &values)))
            return;
    }
    file->file.partition_id = table->partitioning->id;
    file->file.partition_values = values;
}

static bool bind_file(Draft *draft, const Operation *operation, const ImportedFile *imported, Mappings *mappings,
                      Append *append, Error *error)
{
    const Table *table = &append->table->table;
    PathValues path_values = parquet_path_values(draft->arena, imported->path);
    NewFile *file = VECTOR_ADD(draft->arena, &append->files);
    ParquetFit fit = {0};

    if (!parquet_fit_table(draft->arena, imported->footer, &path_values, table->columns, table->column_count,
                           operation->fit, &fit, error))
        return error_context(error, "%s", imported->path);
    *file = (NewFile){
        .file = {.record_count = parquet_record_count(imported->footer),
                 .size_bytes = imported->size_bytes,
                 .footer_size = imported->footer_size,
                 .partition_id = NONE,
                 .partial_max = NONE,
                 .mapping_id = find_or_add_mapping(draft, table->id, mappings, &fit.fields)},
        .digest = {DIGEST_OF_FOOTER, (int64_t)imported->footer_digest},
        .stats = fit.stats,
        .member = "paths",
        .position = imported->pattern,
    };
    derive_partition(draft->arena, table, file);
    return files_locate(draft, table, imported->path, file, error);
}

bool apply_import_files(Draft *draft, const Operation *operation, Error *error)
{
    Append append = {.operation = operation};
    IdList mapping_ids = {0};
    Mappings mappings = {0};

    if (database_is_encrypted(draft->workspace->database))
        return error_set(error, ERROR_UNSUPPORTED, "plain files cannot be imported into an encrypted lake");
    if ((operation->create && !create_if_missing(draft, operation, error)) ||
        !draft_find_table(draft, operation, &append.table, error) ||
        !append_check_column(draft, append.table, NULL, error))
        return false;
    if (commit_is_confined(draft->commit) && operation->imported_for != append.table->table.id)
        return draft_conflict(draft, append.table->table.version->life.begin, error,
                              "the name %s was given to another table", operation->table.text);
    store_read_mapping_ids(draft->store, draft->arena, append.table->table.id, &mapping_ids);
    if (!store_flush(draft->store, error))
        return false;
    store_read_mappings(draft->store, draft->arena, &mapping_ids, &mappings);
    if (!store_flush(draft->store, error))
        return false;
    VECTOR_EACH (imported, &operation->imported) {
        if (!bind_file(draft, operation, imported, &mappings, &append, error))
            return error_under_item(error, "paths", imported->pattern);
    }
    return append_check_and_apply(draft, &append, error);
}
