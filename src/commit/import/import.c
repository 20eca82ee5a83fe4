/* import_files: registering Parquet files that were written without the lake in mind. */
#include "commit/ddl/definitions.h"
#include "commit/operation.h"
#include "fits.h"
#include "foreign_files.h"
#include "tarn/base/text.h"
#include "tarn/commit/loaded_files.h"
#include "tarn/db/loaded_files.h"

typedef struct {
    ImportedFiles found;
    CreateTable create;             /* with the columns of the files, if the import may create its table */
    const Error *inference_failure; /* NULL if they have such columns */
} PreparedImport;

/* ---- Before the queue ---- */

static bool infer_columns(Arena *arena, const ImportFiles *import, PreparedImport *prepared, Error *error)
{
    ParquetInference inference = {.ignore_extra_columns = import->ignore_extra_columns};
    CreateTable *create = &prepared->create;

    VECTOR_EACH (file, &prepared->found.files) {
        PathValues path_values = parquet_path_values(arena, file->path);

        if (!parquet_infer_columns(arena, &inference, file->footer, &path_values, error))
            return error_context(error, "%s", file->path);
    }
    *create = (CreateTable){.table = {TARGET_TABLE, import->table.name, NONE}};
    create->columns.items = parquet_inferred_columns(arena, &inference, &create->columns.count);
    return true;
}

static bool prepare_import(const WriterCache *cache, Commit *commit, const Operation *operation, const void **output,
                           Error *error)
{
    const ImportFiles *import = &operation->import_files;
    PreparedImport *prepared = ARENA_NEW(commit->arena, PreparedImport);
    Error failure;

    *output = prepared;
    if (!footers_read(cache, commit, import, &prepared->found, error))
        return false;
    if (import->create && !infer_columns(commit->arena, import, prepared, &failure))
        prepared->inference_failure = arena_copy(commit->arena, &failure, sizeof failure);
    return true;
}

static bool fit_files(ValueParser *parser, const Operation *operation, Error *error)
{
    const PreparedImport *prepared = parser->prepared;

    return fits_parse(parser, &operation->import_files, &prepared->found, error);
}

/* ---- Under the lock ---- */

static bool create_if_missing(CommitContext *context, const ImportFiles *import, Error *error)
{
    const PreparedImport *prepared = context_prepared(context);
    CachedTable *table;
    int64_t table_id;
    bool created;

    if (writer_cache_find_table(context->cache, &import->table.name, context->visible, &table, error))
        return true;
    if (error->code != ERROR_TABLE_NOT_FOUND)
        return error_under_key(error, "table");
    if (prepared->inference_failure == NULL)
        return create_table(context, &prepared->create, &table_id, &created, error);
    *error = *prepared->inference_failure;
    return false;
}

typedef struct {
    const ImportFiles *import;
    const Fits *fits;
    Mappings mappings;    /* the table's */
    int64_t *mapping_ids; /* of each mapping of the fits; NONE until a file needs it */
    Append append;
} Binding;

static bool bind_file(CommitContext *context, Binding *binding, const ImportedFile *imported, const FileFit *fit,
                      Error *error)
{
    const Table *table = &binding->append.table->table;

    if (!fit->does_fit)
        return fits_explain(context->arena, binding->import, imported, table, error);
    NewFile *file = VECTOR_ADD(context->arena, &binding->append.files);
    int64_t *mapping_id = &binding->mapping_ids[fit->mapping];

    if (*mapping_id == NONE)
        *mapping_id =
            mappings_find_or_add(context, table->id, &binding->mappings, binding->fits->mappings.items[fit->mapping]);
    *file = (NewFile){
        .file = {.record_count = parquet_record_count(imported->footer),
                 .size_bytes = imported->size_bytes,
                 .footer_size = imported->footer_size,
                 .partition_id = NONE,
                 .partial_max = NONE,
                 .mapping_id = *mapping_id},
        .digest = {DIGEST_OF_FOOTER, (int64_t)imported->footer_digest},
        .stats = fit->stats,
        .member = "paths",
        .position = imported->pattern,
    };
    file_derive_partition(context->arena, table, &(FileBuckets){0}, file);
    return files_locate(context, table, imported->path, file, error);
}

static bool begin_binding(CommitContext *context, Binding *binding, Error *error)
{
    ParsedValues parsed;

    if (!values_find(context, binding->append.table, &parsed, error))
        return false;
    if (parsed.failure != NULL) {
        *error = *parsed.failure;
        return false;
    }
    binding->fits = parsed.output;
    binding->mapping_ids = ARENA_ARRAY(context->arena, int64_t, binding->fits->mappings.count);
    for (size_t i = 0; i < binding->fits->mappings.count; i++)
        binding->mapping_ids[i] = NONE;
    return mappings_load(context, binding->append.table->table.id, &binding->mappings, error);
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
    const ImportedFiles *found = &((const PreparedImport *)context_prepared(context))->found;
    bool *is_loaded = ARENA_ARRAY(context->arena, bool, found->files.count);
    Binding binding = {.import = import};
    Append *append = &binding.append;
    LoadedFiles taken = {0};

    if (database_is_encrypted(context->cache->database))
        return error_set(error, ERROR_UNSUPPORTED, "plain files cannot be imported into an encrypted lake");
    if ((import->create && !create_if_missing(context, import, error)) ||
        !context_find_table(context, &import->table, &append->table, error) ||
        !append_check_column(context, append->table, NULL, error))
        return false;
    const Table *table = &append->table->table;

    if (commit_is_confined(context->commit) && found->table_id != table->id)
        return context_conflict(context, table->version->life.begin, error, "the name %s was given to another table",
                                import->table.name.text);
    if (!begin_binding(context, &binding, error) ||
        (import->skip_loaded && !find_loaded(context, found, table->id, is_loaded, error)))
        return false;
    for (size_t i = 0; i < found->files.count; i++) {
        const ImportedFile *imported = &found->files.items[i];

        if (is_loaded[i])
            continue;
        *VECTOR_ADD(context->arena, &taken) = imported->loaded;
        if (!bind_file(context, &binding, imported, &binding.fits->files[i], error))
            return error_under_item(error, "paths", imported->pattern);
    }
    if (!append_check_and_apply(context, append, error))
        return false;
    if (taken.count > 0 && !context->commit->needs_staging)
        db_add_loaded_files(context->db, table->id, &taken, context->next.id);
    return true;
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

DEFINE_OPERATION(import_files, apply_import_files, .authorize = authorize_import, .creates_table = creates_table,
                 .adds_new_rows = operation_always, .prepare = prepare_import, .parse_values = fit_files);
