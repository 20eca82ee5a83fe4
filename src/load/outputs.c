/* Writing a load's rows as Parquet in the work folder, or as values to inline, and storing the files in the lake. */
#include <stdlib.h>
#include <string.h>

#include "load/sql/script.h"
#include "output_stats.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"
#include "tarn/duckdb/columns.h"
#include "tarn/duckdb/copy.h"
#include "tarn/lake/option_defaults.h"
#include "tarn/storage/keep.h"

#define SPLIT_FOLDER "split"
#define OUTPUT_LIMIT STORAGE_GLOB_LIMIT
#define FILES_PER_ROUND 16
/* The most that an upload may have to be inlined. */
#define INLINED_ROW_LIMIT 1000
#define INLINED_SIZE_LIMIT ((int64_t)256 * 1024)

static OutputSortKeys find_sort_keys(const LoadRun *run)
{
    const char *sorts = options_find(&run->table_options, "sort_on_insert");
    Table table = run->table;

    table.columns = run->columns;
    table.column_count = run->column_count;
    if (sorts != NULL && !text_same_name(sorts, "true"))
        return (OutputSortKeys){0};
    OutputSortKeys keys = file_sort_keys(run->arena, &table, run->columns, run->column_count);

    if (run->sorts_plainly)
        keys.count = sort_keys_count_own(&keys);
    return keys;
}

static size_t count_keys(const LoadRun *run)
{
    return run->table.partitioning == NULL ? 0 : run->table.partitioning->keys.count;
}

/* Leaves the list of options open. */
static void add_target(Buffer *sql, const LoadRun *run, const char *name, size_t threads)
{
    ParquetWriteOptions options = file_write_options(&run->table_options);

    buffer_printf(sql, "\n) TO '%s' (", name);
    sql_write_parquet_options(sql, &options, file_compression(&run->table_options), run->lake->duckdb->memory / threads,
                              run->columns, run->column_count);
    if (run->has_negative_zero)
        buffer_add_text(sql, ", DICTIONARY_SIZE_LIMIT 0");
    for (size_t i = 0; i < run->column_count; i++) {
        buffer_add_text(sql, i == 0 ? ", FIELD_IDS {" : ", ");
        sql_write_field_ids(sql, &run->columns[i], run->columns[i].name);
    }
    buffer_add_char(sql, '}');
}

static void add_order(Buffer *sql, const LoadRun *run, const OutputSortKeys *sort_keys)
{
    const char *joint = " ORDER BY ";

    for (size_t i = 0; i < count_keys(run) && (sort_keys->count > 0 || run->saves_memory); i++, joint = ", ")
        buffer_printf(sql, "%s" KEY_COLUMN "%zu", joint, i);
    VECTOR_EACH (key, sort_keys) {
        buffer_printf(sql, "%s(%s\n) %s NULLS %s", joint, key->expression, key->descending ? "DESC" : "ASC",
                      key->nulls_first ? "FIRST" : "LAST");
        joint = ", ";
    }
}

/* DuckDB 1.5 keeps an order only in one file or on one thread, and limits the size of files only without partitions. */
static bool write_files(LoadRun *run, Error *error)
{
    OutputSortKeys sort_keys = find_sort_keys(run);
    size_t key_count = count_keys(run);
    size_t threads = key_count > 0 && sort_keys.count > 0 ? 1 : script_count_threads(run);
    TextList keys = {0};
    Buffer sql = {0};

    for (size_t i = 0; i < key_count; i++) {
        if (!script_partition_key(run, &run->table.partitioning->keys.items[i], VECTOR_ADD(run->arena, &keys), error))
            return false;
    }
    if (key_count > 0)
        script_add_hash_macros(&sql);
    buffer_add_text(&sql, "COPY (SELECT *");
    for (size_t i = 0; i < key_count; i++)
        buffer_printf(&sql, ", %s AS " KEY_COLUMN "%zu", keys.items[i], i);
    buffer_add_text(&sql, " FROM (");
    if (!script_add_rows(&sql, run, error))
        return false;
    buffer_add_char(&sql, ')');
    add_order(&sql, run, &sort_keys);
    add_target(&sql, run, OUTPUT_FOLDER, threads);
    for (size_t i = 0; i < key_count; i++)
        buffer_printf(&sql, "%s" KEY_COLUMN "%zu%s", i == 0 ? ", PARTITION_BY (" : ", ", i,
                      i + 1 == key_count ? ")" : "");
    if (key_count == 0 && sort_keys.count == 0)
        buffer_printf(&sql, ", FILE_SIZE_BYTES %" PRId64, options_target_file_size(&run->table_options));
    buffer_add_text(&sql, ");\n");
    duckdb_remove(&run->folder, OUTPUT_FOLDER);
    run->writes_back = !run->task->dry_run && duckdb_can_link(&run->folder, database_data_path(run->lake->database));
    if (!script_run(run, &sql, threads, error)) {
        if (strstr(error->message, "File name too long") != NULL)
            error_fill(error, ERROR_TOO_LARGE, "a partition value is too long for the name of a folder");
        else if (strstr(error->message, "has no partition") != NULL)
            error_fill(error, ERROR_SCHEMA_MISMATCH, "an infinite date or time has no partition");
        return false;
    }
    if (key_count == 0 && sort_keys.count > 0)
        VECTOR_ADD(run->arena, &run->outputs)->name = OUTPUT_FOLDER;
    return true;
}

/* ---- Finding what DuckDB has written ---- */

typedef struct {
    LoadRun *run;
    TextList names;
} OutputListing;

static bool take_name(void *context, const ListedFile *file, Error *error)
{
    OutputListing *listing = context;
    Arena *arena = listing->run->arena;

    *VECTOR_ADD(arena, &listing->names) = arena_copy_text(arena, file->path + strlen(listing->run->folder.path) + 1);
    return listing->names.count <= OUTPUT_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "a load is past the limit of %d written files", OUTPUT_LIMIT);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list_folder(LoadRun *run, const char *folder, TextList *names, Error *error)
{
    OutputListing listing = {.run = run};

    if (!storage_list(run->folder.storage, duckdb_file_path(&run->folder, arena_printf(run->arena, "%s/", folder)),
                      take_name, &listing, error))
        return false;
    if (listing.names.count > 0)
        qsort((void *)listing.names.items, listing.names.count, sizeof(const char *), compare_names);
    *names = listing.names;
    return true;
}

/* Each key is a folder KEY=VALUE below the first. */
static bool read_partition(const LoadRun *run, LoadOutput *output, Error *error)
{
    const char *at = output->name;

    for (size_t i = 0; i < count_keys(run); i++) {
        const PartitionKey *key = &run->table.partitioning->keys.items[i];
        Type type = transform_result_type(key->transform,
                                          column_find_id(run->columns, run->column_count, key->column_id)->type);

        at = strchr(at, '=');
        if (at++ == NULL)
            return error_set(error, ERROR_UNSUPPORTED,
                             "DuckDB has written a file outside the folders of the partitions");
        Bytes decoded = text_percent_decode(run->arena, (Bytes){at, strcspn(at, "/")});
        const char *text = arena_copy_bytes(run->arena, decoded);
        bool is_null = text_equal(text, "NULL") || text_equal(text, "__HIVE_DEFAULT_PARTITION__");

        if (strlen(text) != decoded.size)
            return error_set(error, ERROR_UNSUPPORTED, "a partition value cannot hold a NUL character");
        *VECTOR_ADD(run->arena, &output->partition_values) = is_null ? NULL : text + type_holds_bytes(type);
    }
    return true;
}

/* Describes the outputs from `first` on. Adds the positions of those that can and should be smaller to `large`. */
static bool describe_outputs(LoadRun *run, size_t first, IdList *large, Error *error)
{
    for (size_t i = first; i < run->outputs.count; i++) {
        LoadOutput *output = &run->outputs.items[i];
        int64_t row_groups;

        if (!load_report(run, 0, NONE, error) || !output_describe(run, output, &row_groups, error))
            return false;
        if (row_groups > 1 && output->spec.size_bytes > options_target_file_size(&run->table_options))
            *VECTOR_ADD(run->arena, large) = (int64_t)i;
    }
    return true;
}

static bool split_large(LoadRun *run, const IdList *large, Error *error)
{
    size_t first = run->outputs.count;
    Buffer sql = {0};

    VECTOR_EACH (position, large) {
        const char *folder = arena_printf(run->arena, SPLIT_FOLDER "-%" PRId64, *position);

        duckdb_remove(&run->folder, folder);
        buffer_printf(&sql, "COPY (FROM read_parquet(%s, hive_partitioning = false)",
                      script_text(run->arena, run->outputs.items[*position].name));
        add_target(&sql, run, folder, 1);
        buffer_printf(&sql, ", FILE_SIZE_BYTES %" PRId64 ");\n", options_target_file_size(&run->table_options));
    }
    if (!script_run(run, &sql, 1, error))
        return false;
    VECTOR_EACH (position, large) {
        TextList values = run->outputs.items[*position].partition_values;
        TextList names;

        run->outputs.items[*position].spec.record_count = 0;
        if (!list_folder(run, arena_printf(run->arena, SPLIT_FOLDER "-%" PRId64, *position), &names, error))
            return false;
        VECTOR_EACH (name, &names)
            *VECTOR_ADD(run->arena, &run->outputs) = (LoadOutput){.name = *name, .partition_values = values};
    }
    return describe_outputs(run, first, &(IdList){0}, error);
}

static bool write_outputs(LoadRun *run, int64_t *row_count, Error *error)
{
    TextList names = {0};
    IdList large = {0};
    size_t kept = 0;

    memset(&run->outputs, 0, sizeof run->outputs);
    if (!write_files(run, error))
        return false;
    bool may_split = run->outputs.count > 0 || count_keys(run) > 0;

    if (run->outputs.count == 0 && !list_folder(run, OUTPUT_FOLDER, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        LoadOutput *output = VECTOR_ADD(run->arena, &run->outputs);

        output->name = *name;
        if (!read_partition(run, output, error))
            return false;
    }
    if (!describe_outputs(run, 0, &large, error) || (may_split && large.count > 0 && !split_large(run, &large, error)))
        return false;
    VECTOR_EACH (output, &run->outputs) {
        *row_count += output->spec.record_count;
        if (output->spec.record_count > 0)
            run->outputs.items[kept++] = *output;
    }
    run->outputs.count = kept;
    return true;
}

static bool is_inlined(const LoadRun *run)
{
    return run->may_inline && load_count_rows(run) <= INLINED_ROW_LIMIT && load_input_size(run) <= INLINED_SIZE_LIMIT &&
           !text_equal(options_find(&run->table_options, "data_inlining_row_limit"), "0");
}

static bool read_inlined(LoadRun *run, int64_t *row_count, Error *error)
{
    Buffer sql = {0};

    run->has_negative_zero = true;
    if (!script_add_rows(&sql, run, error) ||
        !script_ask_for(run, &sql, run->columns, run->column_count, &run->inlined_rows, error))
        return false;
    *row_count = (int64_t)run->inlined_rows.row_count;
    return true;
}

bool outputs_write(LoadRun *run, Error *error)
{
    int64_t expected = load_count_rows(run) - (int64_t)run->outcome.bad_rows.count;
    int64_t written = 0;

    if (expected > 0 && !(is_inlined(run) ? read_inlined : write_outputs)(run, &written, error))
        return false;
    run->outcome.row_count = written;
    run->outcome.files_written = (int64_t)run->outputs.count;
    return written == expected ||
           error_set(error, ERROR_INTERNAL, "DuckDB has written %" PRId64 " rows of %" PRId64, written, expected);
}

/* ---- Storing ---- */

typedef struct {
    const LoadRun *run;
    LoadOutput *outputs;
} StoringRound;

static bool store(void *context, size_t index, Arena *scratch, Error *error)
{
    const StoringRound *round = context;
    const LoadRun *run = round->run;
    const LoadContext *lake = run->lake;
    LoadOutput *output = &round->outputs[index];

    if (lake->refuses_links &&
        !storage_check_own_file(lake->storage, scratch, run->table.version->path, output->spec.path, error))
        return false;
    output->may_be_stored = true;
    return storage_keep_scratch(run->folder.storage, scratch,
                                arena_printf(scratch, "%s/%s", run->folder.path, output->name), lake->storage,
                                output->spec.path, error);
}

bool outputs_store(LoadRun *run, Error *error)
{
    const Table *table = &run->table;
    size_t count = run->outputs.count;

    run->phase = "storing";
    VECTOR_EACH (output, &run->outputs) {
        const char *folder = table->partitioning == NULL
                                 ? ""
                                 : file_partition_folder(run->arena, &run->table_options, table->partitioning,
                                                         run->columns, run->column_count, &output->partition_values);

        output->spec.path =
            path_resolve(run->arena, table->version->path,
                         arena_printf(run->arena, "%sducklake-%s.parquet", folder, uuid_random(run->arena)), true);
    }
    if (count > 0 && !ownership_check(run->lake->ownership, error))
        return false;
    for (size_t done = 0; done < count; done += FILES_PER_ROUND) {
        if (!load_report(run, (int64_t)done, (int64_t)count, error) ||
            !parallel_each(MIN_OF(count - done, FILES_PER_ROUND), store,
                           &(StoringRound){run, &run->outputs.items[done]}, error)) {
            outputs_remove(run);
            return false;
        }
    }
    return true;
}

/* One that cannot be removed is left to the orphans job. */
static bool remove_output(void *context, size_t index, Arena *scratch, Error *error)
{
    const LoadRun *run = context;
    const LoadOutput *output = &run->outputs.items[index];

    if (output->may_be_stored)
        (void)storage_remove(run->lake->storage, scratch, output->spec.path, error);
    return true;
}

void outputs_remove(LoadRun *run)
{
    (void)parallel_each(run->outputs.count, remove_output, run, &(Error){0});
}
