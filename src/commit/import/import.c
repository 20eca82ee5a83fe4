/* import_files: registering Parquet files that were written without the lake in mind. */
#include "commit/ddl/definitions.h"
#include "commit/operation.h"
#include "footers.h"
#include "foreign_files.h"
#include "tarn/base/text.h"
#include "tarn/commit/loaded_files.h"
#include "tarn/db/loaded_files.h"

static bool create_if_missing(CommitContext *context, const ImportFiles *import, Error *error)
{
    const ImportedFiles *found = context_prepared(context);
    ParquetInference inference = {.ignore_extra_columns = import->ignore_extra_columns};
    CreateTable create = {.table = {TARGET_TABLE, import->table.name, NONE}};
    CachedTable *table;
    int64_t table_id;
    bool created;

    if (writer_cache_find_table(context->cache, &import->table.name, context->visible, &table, error))
        return true;
    if (error->code != ERROR_TABLE_NOT_FOUND)
        return error_under_key(error, "table");
    VECTOR_EACH (file, &found->files) {
        PathValues path_values = parquet_path_values(context->arena, file->path);

        if (!parquet_infer_columns(context->arena, &inference, file->footer, &path_values, error))
            return error_context(error, "%s", file->path);
    }
    create.columns.items = parquet_inferred_columns(context->arena, &inference, &create.columns.count);
    return create_table(context, &create, &table_id, &created, error);
}

static bool bind_file(CommitContext *context, const ImportFiles *import, const ImportedFile *imported,
                      Mappings *mappings, Append *append, Error *error)
{
    const Table *table = &append->table->table;
    PathValues path_values = parquet_path_values(context->arena, imported->path);
    NewFile *file = VECTOR_ADD(context->arena, &append->files);
    ParquetFitOptions options = {.allow_missing = import->allow_missing,
                                 .ignore_extra_columns = import->ignore_extra_columns};
    ParquetFit fit = {0};

    if (!parquet_fit_table(context->arena, imported->footer, &path_values, table->columns, table->column_count, options,
                           &fit, error))
        return error_context(error, "%s", imported->path);
    *file = (NewFile){
        .file = {.record_count = parquet_record_count(imported->footer),
                 .size_bytes = imported->size_bytes,
                 .footer_size = imported->footer_size,
                 .partition_id = NONE,
                 .partial_max = NONE,
                 .mapping_id =
                     mappings_find_or_add(context, table->id, mappings, mapping_of_fit(context->arena, &fit))},
        .digest = {DIGEST_OF_FOOTER, (int64_t)imported->footer_digest},
        .stats = fit.stats,
        .member = "paths",
        .position = imported->pattern,
    };
    file_derive_partition(context->arena, table, &(FileBuckets){0}, file);
    return files_locate(context, table, imported->path, file, error);
}

/* This is decided under the lock, since an earlier operation of the commit may have made the table forget. */
static bool find_loaded(CommitContext *context, const ImportedFiles *found, int64_t table_id, bool *is_loaded,
                        Error *error)
{
    LoadedFiles files = {0};

    VECTOR_EACH (imported, &found->files)
        *VECTOR_ADD(context->arena, &files) = imported->loaded;
    return loaded_files_find(context->db, context->arena, table_id, &files, is_loaded, error);
}

static bool apply_import_files(CommitContext *context, const ImportFiles *import, Error *error)
{
    const ImportedFiles *found = context_prepared(context);
    bool *is_loaded = ARENA_ARRAY(context->arena, bool, found->files.count);
    Append append = {0};
    Mappings mappings = {0};
    LoadedFiles taken = {0};

    if (database_is_encrypted(context->cache->database))
        return error_set(error, ERROR_UNSUPPORTED, "plain files cannot be imported into an encrypted lake");
    if ((import->create && !create_if_missing(context, import, error)) ||
        !context_find_table(context, &import->table, &append.table, error) ||
        !append_check_column(context, append.table, NULL, error))
        return false;
    if (commit_is_confined(context->commit) && found->table_id != append.table->table.id)
        return context_conflict(context, append.table->table.version->life.begin, error,
                                "the name %s was given to another table", import->table.name.text);
    if (!mappings_load(context, append.table->table.id, &mappings, error) ||
        (import->skip_loaded && !find_loaded(context, found, append.table->table.id, is_loaded, error)))
        return false;
    VECTOR_EACH (imported, &found->files) {
        if (is_loaded[imported - found->files.items])
            continue;
        *VECTOR_ADD(context->arena, &taken) = imported->loaded;
        if (!bind_file(context, import, imported, &mappings, &append, error))
            return error_under_item(error, "paths", imported->pattern);
    }
    if (taken.count > 0)
        db_add_loaded_files(context->db, append.table->table.id, &taken, context->next.id);
    return append_check_and_apply(context, &append, error);
}

static bool authorize_import(CommitContext *context, const Operation *operation, Error *error)
{
    if (operation->import_files.create)
        return authorize_new_table(context, &operation->target.name, EXISTING_TABLE_USED, error);
    return authorize_target(context, &operation->target, LEVEL_WRITE, error);
}

static bool creates_table(const Operation *operation)
{
    return operation->import_files.create;
}

static bool prepare_import(const WriterCache *cache, Commit *commit, const Operation *operation, const void **prepared,
                           Error *error)
{
    ImportedFiles *found = ARENA_NEW(commit->arena, ImportedFiles);

    *prepared = found;
    return footers_read(cache, commit, &operation->import_files, found, error);
}

DEFINE_OPERATION(import_files, apply_import_files, .authorize = authorize_import, .creates_table = creates_table,
                 .adds_new_rows = operation_always, .prepare = prepare_import);
