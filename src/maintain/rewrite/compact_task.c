/* Turning a choice of files into a task: reading them far enough to know what the output must hold. */
#include "tarn/db/delete.h"
#include "task.h"

typedef struct {
    TaskSearch *search;
    Task *task;
    const char *folder;
    RewriteOutput expected;
    bool cannot_merge;
    Arena *arena;                      /* outlives the task */
    VECTOR(const DataFile *) deferred; /* these need a task of their own */
} Compaction;

typedef struct {
    const Source *source;
    bool is_dated;
    IdList snapshots;
    int64_t position;
    RewriteOutput expected;
} RowCount;

static bool expect_row(void *context, int64_t row_id, Error *error)
{
    RowCount *count = context;
    const DataFile *file = &count->source->file;
    int64_t position = count->position++;
    int64_t snapshot = count->is_dated ? file->life.begin : 0;

    if (position >= file->record_count)
        return error_set(error, ERROR_INVALID_FILE, "it has more ids than rows");
    if (position < (int64_t)count->snapshots.count)
        snapshot = MAX_OF(file->life.begin, MIN_OF(count->snapshots.items[position], file->partial_max));
    if (!source_is_deleted(count->source, position))
        output_expect(&count->expected, row_id, snapshot);
    return true;
}

/* Returns the floor after the column's last, or NULL on failure. `in_list` says that a row may have many values. */
static MinValueCount *raise_min_counts(const Source *source, Arena *arena, const Column *column, const Origin *origin,
                                       bool in_list, MinValueCount *min_count, Error *error)
{
    const Column *field = origin == NULL ? NULL : origin->field;
    ColumnStats stats = {.value_count = NONE};

    if (type_is_nested(column->type)) {
        for (size_t i = 0; min_count != NULL && i < column->child_count; i++)
            min_count =
                raise_min_counts(source, arena, &column->children[i], field == NULL ? NULL : &origin->children[i],
                                 in_list || column->type.id != TYPE_STRUCT, min_count, error);
        return min_count;
    }
    if (origin != NULL && !wide_integer_note_origin(column, origin, min_count)) {
        error_fill(error, ERROR_SCHEMA_MISMATCH,
                   "%.1000s: its value of column %s has 39 digits, which Parquet would round", source->path,
                   column->name);
        return NULL;
    }
    if (field == NULL)
        return min_count + 1;
    /* PyArrow marks either all of a file's times as UTC or none. Parquet stores no offset, so the values are the same.
     */
    bool is_time_marked_utc = field->type.id == TYPE_TIMETZ && column->type.id == TYPE_TIME;

    if (!parquet_field_stats(arena, source->footer, source->fields, field, column, &stats) && !is_time_marked_utc &&
        !type_can_promote(field->type, column->type)) {
        error_fill(error, ERROR_SCHEMA_MISMATCH, "%.1000s: its field %s cannot be rewritten as %s without loss",
                   source->path, field->name, column->type_name);
        return NULL;
    }
    /* Other writers differ on what counts as NULL inside a list. */
    if (!in_list || (source->deleted_count == 0 && source->mapping == NULL))
        min_count->least_values +=
            MIN_OF(MAX_OF(stats.value_count - source->deleted_count, 0), INT64_MAX - min_count->least_values);
    return min_count + 1;
}

/* A merge would drop a field that the layout lacks, although a later snapshot may read it. */
static bool has_later_field(const Task *task, const Source *source)
{
    VECTOR_EACH (version, &task->table.history->columns) {
        int64_t id = version->column.id;
        bool is_held = source->mapping == NULL && column_find_id(source->fields, source->field_count, id) != NULL;

        for (size_t i = 0; source->mapping != NULL && i < source->mapping->fields.count; i++)
            is_held |= source->mapping->fields.items[i].column_id == id;
        if (is_held && version->life.end > task->layout_snapshot &&
            column_find_id(task->columns, task->column_count, id) == NULL)
            return true;
    }
    return false;
}

/* Changes the task only if it succeeds, and the file `*fits` with those before it. */
static bool study(Compaction *compaction, Arena *scratch, Source *source, bool *fits, Error *error)
{
    Task *task = compaction->task;
    const LakeContext *lake = compaction->search->lake;
    RowCount count = {
        .source = source, .is_dated = task->rewrite.kind == REWRITE_MERGE, .expected = compaction->expected};
    MinValueCount *min_counts =
        arena_copy(scratch, task->min_counts.items, task->min_counts.count * sizeof(MinValueCount));
    MinValueCount *min_count = min_counts;
    StoredParquet stored;
    int64_t repeats;

    if (!table_file_open(lake, scratch, compaction->folder, source->path, &stored, error) ||
        !source_describe(task->arena, &stored, task->columns, task->column_count, source, error) ||
        !source_read_deletes(lake, task->arena, compaction->folder, source, &repeats, error))
        return false;
    compaction->cannot_merge |= count.is_dated && has_later_field(task, source);
    for (size_t i = 0; min_count != NULL && i < task->column_count; i++)
        min_count = raise_min_counts(source, scratch, &task->columns[i], &source->origins[i], false, min_count, error);
    if (min_count == NULL)
        return false;
    *fits = compaction->search->mixes_wide_integers || !wide_integers_are_mixed(min_counts, task->min_counts.count);
    if (!*fits)
        return true;
    if ((count.is_dated && source->snapshot_field != NULL &&
         !column_read_all(&stored, scratch, source->snapshot_field->name, source->file.record_count, &count.snapshots,
                          error)) ||
        !source_read_row_ids(&stored, source, expect_row, &count, error))
        return false;
    compaction->expected = count.expected;
    for (size_t i = 0; i < task->min_counts.count; i++)
        task->min_counts.items[i] = min_counts[i];
    return true;
}

/* Leaves out the files that have ended since they were chosen, and for a merge those that have been deleted from. */
static bool load_sources(Compaction *compaction, const DataFile *const *files, size_t count, Error *error)
{
    Task *task = compaction->task;
    DbConnection *db = compaction->search->db;
    IdList ids = {0};
    IdList mapping_ids = {0};
    FileStates states = {0};
    DeleteFiles delete_files = {0};
    InlinedDeletes inlined = {0};
    Mappings mappings = {0};

    for (size_t i = 0; i < count; i++) {
        *VECTOR_ADD(task->arena, &ids) = files[i]->id;
        *VECTOR_ADD(task->arena, &mapping_ids) = files[i]->mapping_id;
    }
    ids_sort(&mapping_ids);
    db_read_file_states(db, task->arena, task->table.id, &ids, &states);
    db_read_mappings(db, task->arena, &mapping_ids, &mappings);
    if (!db_load_deletes(db, task->arena, task->table.id, &ids, &delete_files, &inlined, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Source source = {.file = *files[i],
                         .path =
                             path_resolve(task->arena, compaction->folder, files[i]->path, files[i]->path_is_relative)};
        size_t found;
        const FileState *state = RUN_OF(&states, id, source.file.id, &found);

        source_attach(&source, &delete_files, &inlined, &mappings);
        if (state != NULL && state->life.end == FOREVER &&
            (task->rewrite.kind == REWRITE_REPLACE || source.delete_files.count + source.inlined_deletes.count == 0))
            *VECTOR_ADD(task->arena, &task->sources) = source;
    }
    return true;
}

static bool study_all(Compaction *compaction, size_t *unusable, Error *error)
{
    Task *task = compaction->task;
    Arena *scratch = arena_new();
    size_t kept = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < task->sources.count; i++, arena_reset(scratch)) {
        Source *source = &task->sources.items[i];
        bool fits = false;

        if (study(compaction, scratch, source, &fits, error)) {
            if (fits)
                task->sources.items[kept++] = *source;
            else
                *VECTOR_ADD(compaction->arena, &compaction->deferred) =
                    arena_copy(compaction->arena, &source->file, sizeof(DataFile));
            continue;
        }
        ok = error_is_reason_to_skip(error);
        ++*unusable;
        if (ok)
            compaction->search->skip(compaction->search, task->table.version->text, error->message);
    }
    task->sources.count = kept;
    arena_free(scratch);
    return ok;
}

static bool is_worth_rewriting_alone(const Task *task, const Source *source)
{
    const TableHistory *history = task->table.history;
    int64_t begin = source->file.life.begin;

    VECTOR_EACH (version, &history->columns) {
        if (task->rewrite.kind == REWRITE_REPLACE && lifetime_holds(version->life, begin) &&
            history_is_widened_float(history, version))
            return true;
    }
    return source->deleted_count > 0;
}

static bool finish(Compaction *compaction, Error *error)
{
    Task *task = compaction->task;
    Rewrite *rewrite = &task->rewrite;
    IdList without_nan = {0};

    if (compaction->cannot_merge || task->sources.count == 0 ||
        (task->sources.count == 1 && !is_worth_rewriting_alone(task, &task->sources.items[0])))
        return true;
    VECTOR_EACH (source, &task->sources) {
        *VECTOR_ADD(task->arena, &rewrite->file_ids) = source->file.id;
        rewrite->deletes_digest += rewrite_digest_deletes(&source->delete_files, &source->inlined_deletes, FOREVER);
    }
    ids_sort(&rewrite->file_ids);
    if (compaction->expected.row_count == 0)
        return true;
    const DataFile *first = &task->sources.items[0].file;
    RewriteOutput *output = task_add_data_file(task, first->partition_id, first->partition_values);

    output->row_count = compaction->expected.row_count;
    output->digest = compaction->expected.digest;
    output->snapshots = compaction->expected.snapshots;
    db_read_columns_without_nan(compaction->search->db, task->arena, task->table.id, &rewrite->file_ids, &without_nan);
    if (!db_flush(compaction->search->db, error))
        return false;
    VECTOR_EACH (min_count, &task->min_counts)
        min_count->may_have_nan = !ids_contain(&without_nan, min_count->column_id);
    return true;
}

static bool plan(Compaction *compaction, const DataFile *const *files, size_t count, size_t *unusable, Error *error)
{
    TaskSearch *search = compaction->search;

    if (!task_check_types(compaction->task, error)) {
        search->skip(search, compaction->task->table.version->text, error->message);
        *unusable += count;
        return true;
    }
    if (!load_sources(compaction, files, count, error))
        return false;
    db_rollback(search->db);
    return study_all(compaction, unusable, error) && finish(compaction, error);
}

bool compact_files(TaskSearch *search, RewriteKind kind, const DataFile *const *files, size_t count, size_t *unusable,
                   Error *error)
{
    Arena *arena = arena_new();
    TableState state;
    bool ok = table_state_load(search->db, arena, search->table_id, &state, error);
    Compaction compaction = {.search = search, .expected.snapshots = {FOREVER, 0}, .arena = arena};

    if (ok && state.is_live) {
        Task task = task_new(&state, kind, kind == REWRITE_MERGE ? files[0]->life.begin : state.head.id);

        compaction.task = &task;
        compaction.folder = state.table.version->path;
        ok = plan(&compaction, files, count, unusable, error);
        db_rollback(search->db);
        if (ok)
            ok = task_offer(search, &task, error);
        else
            arena_free(task.arena);
    }
    db_rollback(search->db);
    if (ok && compaction.cannot_merge)
        ok = compact_files(search, REWRITE_REPLACE, files, count, unusable, error);
    else if (ok && compaction.deferred.count > 0 && !search->enough)
        ok = compact_files(search, kind, compaction.deferred.items, compaction.deferred.count, unusable, error);
    arena_free(arena);
    return ok;
}
