/* Choosing which files to compact together, from the catalog alone. */
#include <stdlib.h>
#include <string.h>

#include "tarn/db/delete.h"
#include "task.h"

#define CANDIDATE_LIMIT 50000
#define WINDOW_FILES 8192
#define BIN_FILES 500
/* Of --job-memory. Tarn holds each row's snapshot, or its position if it is deleted, while it checks a task. */
#define BYTES_FOR_A_ROW 128
#define ROW_ID_BYTES 8
#define DEFAULT_DELETE_SHARE 0.5
/* The scheduler merges this many files of about one size, so a row is rewritten only a few times. */
#define ROUTINE_FILES 8
#define SMALLEST_TIER_BYTES 65536
/* After this many files that cannot be read, it gives up on the table for a while. */
#define ROUTINE_UNUSABLE_LIMIT 100

typedef struct {
    DataFile file;
    const char *partition;
    int tier;
    int64_t layout; /* counts the changes of columns up to the file's first snapshot */
    int64_t live_bytes;
    bool has_deletes, has_narrow_floats, must_rewrite, is_binned;
} Candidate;

typedef struct {
    RewriteKind kind;
    VECTOR(const DataFile *) files;
} Bin;

typedef struct {
    TaskSearch *search;
    Arena *arena;
    TableState state;
    int64_t target_size;
    double delete_share;
    IdList layouts, claims;
    VECTOR(Lifetime) narrow_floats; /* when a column that is float64 was float32 */
    DeleteFiles delete_files;
    InlinedDeletes inlined;
    VECTOR(Candidate) candidates;
    VECTOR(Bin) bins;
} Choice;

static int64_t count_deleted(const Choice *choice, int64_t file_id, bool *has_deletes)
{
    size_t file_count;
    size_t deleted;
    const DeleteFile *files = RUN_OF(&choice->delete_files, data_file_id, file_id, &file_count);

    (void)RUN_OF(&choice->inlined, file_id, file_id, &deleted);
    *has_deletes = file_count + deleted > 0;
    for (size_t i = 0; i < file_count; i++)
        deleted += files[i].life.end == FOREVER ? (size_t)MAX_OF(files[i].delete_count, 1) : 0;
    return (int64_t)deleted;
}

/* DuckDB 1.5 rounds a filter's constant to the type in the file, and so misses rows until the file is replaced. */
static bool has_narrow_floats(const Choice *choice, const DataFile *file)
{
    VECTOR_EACH (life, &choice->narrow_floats) {
        if (lifetime_holds(*life, file->life.begin))
            return true;
    }
    return false;
}

static bool consider(void *context, const DataFile *file, Error *error)
{
    Choice *choice = context;
    const TaskSearch *search = choice->search;
    Candidate candidate = {.file = *file};

    (void)error;
    /* Others may still read an imported file where it lies, so only a job that was asked for takes it. */
    if (file->life.end != FOREVER || file->path == NULL || !file->is_parquet ||
        ids_contain(&choice->claims, file->id) || (search->is_routine && file->mapping_id != NONE))
        return true;
    double share =
        (double)count_deleted(choice, file->id, &candidate.has_deletes) / (double)MAX_OF(file->record_count, 1);

    candidate.has_narrow_floats = has_narrow_floats(choice, file);
    candidate.must_rewrite =
        candidate.has_narrow_floats || (share > 0 && (search->purge || share >= choice->delete_share));
    if (!candidate.must_rewrite && file->size_bytes >= small_file_size(&choice->state.options))
        return true;
    /* The output stores each row's id, which most sources do not. */
    double id_bytes = file->row_id_start == NONE ? 0 : (double)MAX_OF(file->record_count, 0) * ROW_ID_BYTES;

    candidate.live_bytes = (int64_t)(((double)MAX_OF(file->size_bytes, 0) + id_bytes) * (1 - MIN_OF(share, 1)));
    for (int64_t size = candidate.live_bytes / SMALLEST_TIER_BYTES; search->is_routine && size > 0;
         size /= ROUTINE_FILES)
        candidate.tier++;
    candidate.layout = (int64_t)ids_lower_bound(choice->layouts.items, choice->layouts.count, file->life.begin + 1);
    candidate.partition = partition_key_text(choice->arena, file->partition_id, &file->partition_values);
    candidate.file.path = arena_copy_text(choice->arena, file->path);
    candidate.file.encryption_key = NULL;
    candidate.file.partition_values = (TextList){0};
    VECTOR_EACH (value, &file->partition_values)
        *VECTOR_ADD(choice->arena, &candidate.file.partition_values) = arena_copy_text(choice->arena, *value);
    *VECTOR_ADD(choice->arena, &choice->candidates) = candidate;
    return true;
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_groups(const Candidate *a, const Candidate *b)
{
    int order = strcmp(a->partition, b->partition);

    return order != 0 ? order : compare_numbers(a->tier, b->tier);
}

/* Oldest first, so that rows which came together stay together. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    int order = compare_groups(a, b);

    order = order != 0 ? order : compare_numbers(a->file.life.begin, b->file.life.begin);
    return order != 0 ? order : compare_numbers(a->file.id, b->file.id);
}

typedef struct {
    Bin bin;
    VECTOR(Candidate *) members;
    int64_t bytes, rows;
    bool must_rewrite;
} Filling;

static void close_bin(Choice *choice, Filling *filling, bool is_full)
{
    size_t count = filling->members.count;

    if (filling->must_rewrite || count >= (choice->search->is_routine && !is_full ? ROUTINE_FILES : 2)) {
        VECTOR_EACH (member, &filling->members) {
            (*member)->is_binned = true;
            *VECTOR_ADD(choice->arena, &filling->bin.files) = &(*member)->file;
        }
        *VECTOR_ADD(choice->arena, &choice->bins) = filling->bin;
    }
    *filling = (Filling){.bin.kind = filling->bin.kind};
}

static void fill_bins(Choice *choice, Candidate *group, size_t count, RewriteKind kind, bool only_required)
{
    Filling filling = {.bin.kind = kind};
    size_t file_limit = MAX_OF(BIN_FILES >> 2 * choice->search->setbacks, 2);
    int64_t row_limit = (int64_t)(choice->search->lake->options->duckdb.memory / BYTES_FOR_A_ROW);

    for (Candidate *candidate = group; candidate < group + count; candidate++) {
        if (candidate->is_binned ||
            (kind == REWRITE_MERGE && (candidate->has_deletes || candidate->has_narrow_floats)) ||
            (only_required && !candidate->must_rewrite))
            continue;
        bool is_full = filling.members.count == file_limit ||
                       filling.bytes > choice->target_size - candidate->live_bytes ||
                       filling.rows > row_limit - candidate->file.record_count;

        if (filling.members.count > 0 &&
            (is_full || (kind == REWRITE_MERGE && filling.members.items[0]->layout != candidate->layout)))
            close_bin(choice, &filling, is_full);
        *VECTOR_ADD(choice->arena, &filling.members) = candidate;
        filling.bytes += candidate->live_bytes;
        filling.rows += candidate->file.record_count;
        filling.must_rewrite |= candidate->must_rewrite;
    }
    close_bin(choice, &filling, false);
}

/* Merging keeps no second copy of the rows, so it comes first. What it leaves is joined once it has nothing to do. */
static void make_bins(Choice *choice)
{
    Candidate *candidates = choice->candidates.items;

    if (choice->candidates.count > 1)
        qsort(candidates, choice->candidates.count, sizeof(Candidate), compare_candidates);
    for (size_t start = 0, end = 0; start < choice->candidates.count; start = end) {
        size_t bins_before = choice->bins.count;

        while (end < choice->candidates.count && compare_groups(&candidates[start], &candidates[end]) == 0)
            end++;
        fill_bins(choice, &candidates[start], end - start, REWRITE_MERGE, false);
        fill_bins(choice, &candidates[start], end - start, REWRITE_REPLACE, choice->bins.count > bins_before);
    }
}

static void read_settings(Choice *choice)
{
    const char *share = options_find(&choice->state.options, "rewrite_delete_threshold");

    choice->target_size = target_file_size(&choice->state.options);
    choice->delete_share = share == NULL ? DEFAULT_DELETE_SHARE : strtod(share, NULL);
    VECTOR_EACH (version, &choice->state.history->columns) {
        *VECTOR_ADD(choice->arena, &choice->layouts) = version->life.begin;
        *VECTOR_ADD(choice->arena, &choice->layouts) = version->life.end;
        if (history_is_widened_float(choice->state.history, version))
            *VECTOR_ADD(choice->arena, &choice->narrow_floats) = version->life;
    }
    ids_sort(&choice->layouts);
}

/* Looks at the files of `unseen` until it has enough candidates, and takes those from its front. */
static bool choose(Choice *choice, IdRange *unseen, Error *error)
{
    DbConnection *db = choice->search->db;
    int64_t table_id = choice->search->table_id;

    if (!table_state_load(db, choice->arena, table_id, &choice->state, error))
        return false;
    unseen->last = search_may_rewrite(choice->search, &choice->state)
                       ? MIN_OF(unseen->last, choice->state.head.next_file_id)
                       : NONE;
    if (unseen->last == NONE)
        return true;
    read_settings(choice);
    db_read_claims(db, choice->arena, table_id, &choice->claims);
    if (!db_load_deletes(db, choice->arena, table_id, NULL, &choice->delete_files, &choice->inlined, error))
        return false;
    ids_sort(&choice->claims);
    while (unseen->first <= unseen->last && choice->candidates.count < CANDIDATE_LIMIT) {
        IdRange window = {.first = unseen->first};

        db_read_nth_file_id(db, table_id, window.first, WINDOW_FILES, &window.last);
        if (!db_flush(db, error))
            return false;
        window.last = MIN_OF(window.last, unseen->last);
        db_read_files(db, choice->state.history, window, consider, choice);
        if (!db_flush(db, error))
            return false;
        unseen->first = window.last + 1;
    }
    make_bins(choice);
    return true;
}

typedef bool BinHandler(TaskSearch *search, const Bin *bin, size_t *unusable, Error *error);

static bool each_bin(TaskSearch *search, BinHandler *handle, Error *error)
{
    IdRange unseen = {0, FOREVER};
    size_t unusable = 0;
    bool ok = true;

    while (ok && unseen.first <= unseen.last && !search->enough) {
        Choice choice = {.search = search, .arena = arena_new()};

        ok = choose(&choice, &unseen, error);
        db_rollback(search->db);
        for (size_t i = 0; ok && i < choice.bins.count && !search->enough; i++) {
            search->pending = (int64_t)(choice.bins.count - i - 1);
            ok = handle(search, &choice.bins.items[i], &unusable, error);
            search->enough |= search->is_routine && unusable >= ROUTINE_UNUSABLE_LIMIT;
        }
        arena_free(choice.arena);
    }
    return ok;
}

static bool compact_bin(TaskSearch *search, const Bin *bin, size_t *unusable, Error *error)
{
    return compact_files(search, bin->kind, bin->files.items, bin->files.count, unusable, error);
}

bool search_compaction_tasks(TaskSearch *search, Error *error)
{
    return each_bin(search, compact_bin, error);
}

static bool stop_at_first(TaskSearch *search, const Bin *bin, size_t *unusable, Error *error)
{
    (void)bin;
    (void)unusable;
    (void)error;
    search->enough = true;
    return true;
}

static void ignore_reason(TaskSearch *search, const char *table, const char *reason)
{
    (void)search;
    (void)table;
    (void)reason;
}

bool compaction_is_due(const LakeContext *lake, DbConnection *db, int64_t table_id, bool *is_due, Error *error)
{
    TaskSearch search = {.lake = lake,
                         .db = db,
                         .table_id = table_id,
                         .is_routine = true,
                         .respects_opt_out = true,
                         .skip = ignore_reason};
    bool searched = each_bin(&search, stop_at_first, error);

    *is_due = search.enough;
    return searched;
}

static bool find_remains(DbConnection *db, Arena *arena, int64_t table_id, int64_t through, bool *found, Error *error)
{
    DeleteFiles delete_files = {0};
    InlinedDeletes inlined = {0};
    FileStates states = {0};
    IdList claims = {0};
    IdList ids = {0};

    db_read_claims(db, arena, table_id, &claims);
    if (!db_load_deletes(db, arena, table_id, NULL, &delete_files, &inlined, error))
        return false;
    VECTOR_EACH (file, &delete_files) {
        if (file->life.begin <= through && file->life.end == FOREVER)
            *VECTOR_ADD(arena, &ids) = file->data_file_id;
    }
    VECTOR_EACH (delete, &inlined) {
        if (delete->snapshot <= through)
            *VECTOR_ADD(arena, &ids) = delete->file_id;
    }
    ids_sort(&ids);
    db_read_file_states(db, arena, table_id, &ids, &states);
    if (!db_flush(db, error))
        return false;
    *found = claims.count > 0;
    VECTOR_EACH (state, &states)
        *found |= state->life.end == FOREVER;
    return true;
}

bool purge_is_incomplete(DbConnection *db, int64_t table_id, int64_t through, bool *is_incomplete, Error *error)
{
    Arena *arena = arena_new();

    db_begin_read(db);
    bool looked = find_remains(db, arena, table_id, through, is_incomplete, error);

    db_rollback(db);
    arena_free(arena);
    return looked;
}
