/* Finding a load's files, bringing them into the work folder, and telling their formats. */
#include <string.h>

#include "formats.h"
#include "own_files.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"
#include "tarn/commit/import_paths.h"
#include "tarn/commit/loaded_files.h"

#define START_SIZE 256
#define FILES_PER_ROUND 16

static bool describe(const LoadRun *run, Arena *scratch, const Storage *storage, const char *path, const char *name,
                     LoadedFile *file, int64_t *size, Error *error)
{
    const char *data_path = database_data_path(run->lake->database);
    const Upload *upload = run->task->upload;
    Bytes tail;

    if (!storage_read_tail(storage, scratch, path, LOADED_TAIL_SIZE, &tail, size, error))
        return false;
    if (name != NULL)
        *file = upload != NULL ? loaded_file_describe_upload(data_path, upload, *size, tail)
                               : loaded_file_describe(data_path, name, *size, tail);
    return true;
}

static bool find_upload(LoadRun *run, const Storage **storage, LoadedFiles *files, Error *error)
{
    const Upload *upload = run->task->upload;
    const char *path = storage_identify(run->arena, upload->path);

    *storage = storage_narrow(run->lake->storage, run->arena,
                              arena_copy_bytes(run->arena, (Bytes){path, (size_t)(strrchr(path, '/') + 1 - path)}));
    return describe(run, run->arena, *storage, path, upload->source, VECTOR_ADD(run->arena, files), &(int64_t){0},
                    error);
}

static bool find_stored(LoadRun *run, const Storage **storage, LoadedFiles *files, Error *error)
{
    const TableVersion *version = run->table.version;
    ObjectName name = {version->schema.name, version->name, version->text};
    ImportPaths found;

    if (!import_find_paths(run->lake->committer, run->arena, run->task->rights, &name, &run->task->paths, &found,
                           error))
        return false;
    if (found.table_id != NONE && found.table_id != run->table.id)
        return error_set(error, ERROR_CONFLICT, "the name %s was given to another table", name.text);
    *storage = found.storage;
    return own_files_leave_out(run, &found.paths, error) &&
           loaded_files_describe(*storage, run->arena, database_data_path(run->lake->database), &found.paths, files,
                                 error);
}

/* A file that two patterns match is read once in any case. */
static bool find_loaded(LoadRun *run, const LoadedFiles *files, bool *is_loaded, Error *error)
{
    DbConnection *db;

    if (files->count == 0 || files->items[0].name == NULL)
        return true;
    if (!db_acquire(run->lake->database, &db, error))
        return false;
    bool is_known =
        loaded_files_find(db, run->arena, run->options->skip_loaded ? run->table.id : NONE, files, is_loaded, error);

    db_release(db);
    return is_known;
}

bool inputs_find(LoadRun *run, const Storage **storage, Error *error)
{
    bool is_upload = run->task->upload != NULL;
    LoadedFiles files = {0};

    if (!(is_upload ? find_upload : find_stored)(run, storage, &files, error))
        return false;
    bool *is_loaded = ARENA_ARRAY(run->arena, bool, files.count);

    if (!find_loaded(run, &files, is_loaded, error))
        return false;
    VECTOR_EACH (file, &files) {
        if (is_loaded[file - files.items])
            continue;
        const char *name = arena_printf(run->arena, "in-%zu", run->inputs.count);

        *VECTOR_ADD(run->arena, &run->inputs) =
            (LoadInput){.path = is_upload ? NULL : file->name, .loaded = *file, .staged = name, .name = name};
    }
    run->outcome.files_read = (int64_t)run->inputs.count;
    run->outcome.files_skipped = (int64_t)(files.count - run->inputs.count);
    return true;
}

static RowFormat format_of_name(Arena *arena, const char *path)
{
    static const struct {
        const char *ending;
        RowFormat format;
    } ENDINGS[] = {
        {".csv", ROW_FORMAT_CSV},       {".tsv", ROW_FORMAT_CSV},      {".json", ROW_FORMAT_JSON},
        {".ndjson", ROW_FORMAT_NDJSON}, {".jsonl", ROW_FORMAT_NDJSON}, {".parquet", ROW_FORMAT_PARQUET},
    };
    char *name = text_lower(arena, path);
    char *ending = strrchr(name, '.');

    if (text_equal(ending, ".gz") || text_equal(ending, ".zst")) {
        *ending = '\0';
        ending = strrchr(name, '.');
    }
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (text_equal(ending, ENDINGS[i].ending))
            return ENDINGS[i].format;
    }
    return ROW_FORMAT_UNKNOWN;
}

static RowFormat format_of_text(const char *start)
{
    start += text_starts_with(start, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    start += strspn(start, " \t\r\n");
    bool is_array = *start == '[' && strchr("{]", start[1 + strspn(start + 1, " \t\r\n")]) != NULL;

    return *start == '{' || is_array ? ROW_FORMAT_JSON : ROW_FORMAT_CSV;
}

static bool prepare(LoadRun *run, LoadInput *input, Error *error)
{
    char start[START_SIZE + 1] = "";
    size_t count;

    input->format = run->options->format;
    if (input->path != NULL) {
        input->folders = parquet_path_values(run->arena, input->path);
        if (input->format == ROW_FORMAT_UNKNOWN)
            input->format = format_of_name(run->arena, input->path);
    }
    if (!input_unpack(run, input, error) || !input_read_start(run, input, start, START_SIZE, &count, error))
        return false;
    if (input->format == ROW_FORMAT_PARQUET ||
        (input->format == ROW_FORMAT_UNKNOWN && text_starts_with(start, "PAR1"))) {
        input->format = ROW_FORMAT_PARQUET;
        return parquet_prepare(run, input, error);
    }
    if (text_starts_with(start, "PK\3\4") || text_starts_with(start, "PAR1\x15") || text_equal(start, "ARROW1")) {
        error_fill(error, ERROR_INVALID_FILE, "it is not text, but %s",
                   start[0] == 'A'   ? "Arrow"
                   : start[1] == 'A' ? "Parquet"
                                     : "a workbook or a zip archive");
        return input_blame(input, NONE, error);
    }
    if (!input_decode(run, input, error) || !input_read_start(run, input, start, START_SIZE, &count, error))
        return false;
    if (input->format == ROW_FORMAT_UNKNOWN)
        input->format = format_of_text(start);
    return (input->format == ROW_FORMAT_CSV ? csv_prepare : json_prepare)(run, input, error);
}

typedef struct {
    const LoadRun *run;
    const Storage *storage;
    LoadInput *inputs;
} StagingRound;

static bool fetch(void *context, size_t index, Arena *scratch, Error *error)
{
    const StagingRound *round = context;
    LoadInput *input = &round->inputs[index];
    DuckdbFolder folder = round->run->folder;

    folder.arena = scratch;
    return duckdb_add_file(
               &folder, input->staged, round->storage,
               input->path != NULL ? input->path : storage_identify(scratch, round->run->task->upload->path), error) &&
           storage_read_tail(folder.storage, scratch, duckdb_file_path(&folder, input->staged), 1, &(Bytes){0},
                             &input->size, error);
}

bool inputs_stage(LoadRun *run, const Storage *storage, Error *error)
{
    size_t count = run->inputs.count;

    run->phase = "reading";
    for (size_t i = 0; i < count; i++) {
        StagingRound round = {run, storage, &run->inputs.items[i]};

        if (!load_report(run, (int64_t)i, (int64_t)count, error) ||
            (i % FILES_PER_ROUND == 0 && !parallel_each(MIN_OF(count - i, FILES_PER_ROUND), fetch, &round, error)) ||
            !prepare(run, &run->inputs.items[i], error))
            return false;
    }
    return true;
}

bool inputs_rewrite(LoadRun *run, Error *error)
{
    run->phase = "checking";
    VECTOR_EACH (input, &run->inputs) {
        if (input->format != ROW_FORMAT_CSV)
            continue;
        if (input->is_rewritten)
            csv_doubt_classes(run, input);
        else if (!csv_rewrite(run, input, error))
            return false;
    }
    return true;
}

static bool check_unchanged(void *context, size_t index, Arena *scratch, Error *error)
{
    const LoadRun *run = context;
    const LoadInput *input = &run->inputs.items[index];
    LoadedFile now = input->loaded;

    if (input->path == NULL)
        return true;
    if (!describe(run, scratch, run->folder.storage, arena_printf(scratch, "%s/%s", run->folder.path, input->staged),
                  input->path, &now, &(int64_t){0}, error))
        return false;
    return now.content_digest == input->loaded.content_digest ||
           error_set(error, ERROR_CONFLICT, "%.1000s changed while it was read", input->path);
}

bool inputs_check_unchanged(LoadRun *run, Error *error)
{
    return parallel_each(run->inputs.count, check_unchanged, run, error);
}
