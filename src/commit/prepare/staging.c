/* Noting what an attempt would write, writing it ahead, and checking that the next attempt wants the same. */
#define uthash_malloc(size) arena_alloc(context->arena, size)
#define uthash_free(pointer, size) ((void)0)

#include "staging.h"

#include <string.h>

#include "commit/data/stats.h"
#include "commit/paths/paths.h"
#include "tarn/base/log.h"
#include "tarn/base/text.h"
#include "tarn/db/clones.h"
#include "tarn/db/staging.h"

/* Then the commit writes everything under the lock, so that other writers cannot starve it. */
#define ROUND_LIMIT 3
#define ROWS_PER_FLUSH 50000
#define GAP_GROWTH 8

/* One call of an operation. Its new file ids count from the first of the commit. */
typedef struct {
    int64_t table_id;
    FileDetailsList files;
    FileCopies copies;
    bool is_of_origins;     /* of the copies, in place of their details */
    int64_t schema_version; /* for copies: an alteration may rewrite the bounds that they were made from */
} DetailSet;

/* The paths of one append. */
typedef struct {
    size_t position; /* of its operation */
    Append append;   /* its table has only an id and a next row id, and its files only their paths */
} PathSet;

typedef struct {
    UT_hash_handle hh;
} FileName;

struct Staging {
    Arena *arena; /* for the sets */
    VECTOR(DetailSet) details;
    VECTOR(PathSet) paths;
    int64_t noted_file_id;  /* the lake's next one before the paths were looked up */
    FileName *recent_names; /* of the files added since, as far as this attempt has read them; in its arena */
    int64_t unread_file_id;
    bool has_known_path; /* so that every attempt must look them up itself */
    int rounds;
    DbConnection *db; /* NULL, or its open transaction has the details */
    int64_t first_file_id;
    bool is_stale; /* an attempt has wanted other details than the transaction has */
};

static Staging *staging_of(Commit *commit)
{
    if (commit->staging == NULL) {
        commit->staging = ARENA_NEW(commit->arena, Staging);
        commit->staging->arena = arena_new();
    }
    return commit->staging;
}

static bool is_staged(const Staging *staging)
{
    return staging != NULL && staging->db != NULL && !staging->is_stale;
}

static bool is_too_much(const CommitContext *context, size_t rows)
{
    return context->may_stage && rows >= STAGED_ROW_MINIMUM;
}

static size_t count_rows(const ColumnStatsList *stats, const TextList *partition_values)
{
    return 1 + stats->count + partition_values->count;
}

static size_t count_set_rows(const DetailSet *set)
{
    size_t rows = set->copies.old_ids.count * (1 + set->copies.column_count);

    VECTOR_EACH (file, &set->files)
        rows += count_rows(&file->stats, &file->partition_values);
    return rows;
}

static void write_copies(DbConnection *db, const DetailSet *set)
{
    const FileCopies *copies = &set->copies;

    if (set->is_of_origins)
        db_add_file_origins(db, copies->from_table_id, &copies->old_ids, copies->to_table_id, &copies->new_ids);
    else if (copies->old_ids.count > 0)
        db_copy_file_details(db, copies);
}

/* ---- Details, in an attempt ---- */

static bool stats_equal(const ColumnStats *a, const ColumnStats *b)
{
    return a->column_id == b->column_id && a->size_bytes == b->size_bytes && a->value_count == b->value_count &&
           a->null_count == b->null_count && a->contains_nan == b->contains_nan && a->exact == b->exact &&
           text_equal(a->min, b->min) && text_equal(a->max, b->max);
}

static bool details_equal(const FileDetails *noted, const FileDetails *wanted, int64_t first_id)
{
    bool are_equal = first_id + noted->file_id == wanted->file_id && noted->stats.count == wanted->stats.count &&
                     noted->partition_values.count == wanted->partition_values.count;

    for (size_t i = 0; are_equal && i < noted->stats.count; i++)
        are_equal = stats_equal(&noted->stats.items[i], &wanted->stats.items[i]);
    for (size_t i = 0; are_equal && i < noted->partition_values.count; i++)
        are_equal = text_equal(noted->partition_values.items[i], wanted->partition_values.items[i]);
    return are_equal;
}

static bool sets_equal(const DetailSet *noted, const DetailSet *wanted, int64_t first_id)
{
    const FileCopies *copies = &noted->copies;
    bool are_equal = noted->table_id == wanted->table_id && noted->schema_version == wanted->schema_version &&
                     noted->is_of_origins == wanted->is_of_origins && noted->files.count == wanted->files.count &&
                     copies->from_table_id == wanted->copies.from_table_id &&
                     copies->old_ids.count == wanted->copies.old_ids.count;

    for (size_t i = 0; are_equal && i < noted->files.count; i++)
        are_equal = details_equal(&noted->files.items[i], &wanted->files.items[i], first_id);
    for (size_t i = 0; are_equal && i < copies->old_ids.count; i++)
        are_equal = copies->old_ids.items[i] == wanted->copies.old_ids.items[i] &&
                    first_id + copies->new_ids.items[i] == wanted->copies.new_ids.items[i];
    return are_equal;
}

static FileDetails copy_details(Arena *arena, const FileDetails *file, int64_t first_id)
{
    FileDetails copy = {.file_id = file->file_id - first_id, .stats = stats_copy(arena, &file->stats)};

    VECTOR_EACH (value, &file->partition_values)
        *VECTOR_ADD(arena, &copy.partition_values) = arena_copy_text(arena, *value);
    return copy;
}

static IdList shift_ids(Arena *arena, const IdList *ids, int64_t by)
{
    IdList shifted = ids_copy(arena, ids);

    VECTOR_EACH (id, &shifted)
        *id += by;
    return shifted;
}

static DetailSet copy_set(Arena *arena, const DetailSet *set, int64_t first_id)
{
    DetailSet copy = *set;

    copy.files = (FileDetailsList){0};
    VECTOR_EACH (file, &set->files)
        *VECTOR_ADD(arena, &copy.files) = copy_details(arena, file, first_id);
    copy.copies.old_ids = ids_copy(arena, &set->copies.old_ids);
    copy.copies.new_ids = shift_ids(arena, &set->copies.new_ids, -first_id);
    return copy;
}

/* The sets that the attempt has found so far are staged again, and those after them are noted anew. */
static void ask_for_staging(CommitContext *context)
{
    Staging *staging = staging_of(context->commit);

    staging->details.count = context->staged_count;
    staging->is_stale = context->commit->needs_staging = context->is_provisional = true;
}

static void pass_on(CommitContext *context, const DetailSet *set, bool can_wait)
{
    if (!can_wait || !is_too_much(context, count_set_rows(set))) {
        VECTOR_EACH (file, &set->files)
            db_add_file_details(context->db, set->table_id, file);
        write_copies(context->db, set);
        return;
    }
    Staging *staging = staging_of(context->commit);

    if (!is_staged(staging) || context->staged_count == staging->details.count ||
        !sets_equal(&staging->details.items[context->staged_count], set, context->first_file_id)) {
        ask_for_staging(context);
        *VECTOR_ADD(staging->arena, &staging->details) = copy_set(staging->arena, set, context->first_file_id);
    }
    context->staged_count++;
}

void staging_add_details(CommitContext *context, int64_t table_id, const FileDetailsList *files)
{
    pass_on(context, &(DetailSet){.table_id = table_id, .files = *files}, true);
}

/* Another transaction cannot see the files that this one has added, or the bounds that it has rewritten. */
static bool are_committed(const CommitContext *context, const FileCopies *copies)
{
    VECTOR_EACH (changed, &context->changed) {
        if (changed->id == copies->from_table_id && changed->new_layout)
            return false;
    }
    VECTOR_EACH (id, &copies->old_ids) {
        if (*id >= context->head.next_file_id)
            return false;
    }
    return true;
}

void staging_copy_details(CommitContext *context, const FileCopies *copies)
{
    DetailSet set = {
        .table_id = copies->to_table_id, .copies = *copies, .schema_version = context->head.schema_version};

    pass_on(context, &set, are_committed(context, copies));
}

void staging_add_origins(CommitContext *context, const FileCopies *copies)
{
    DetailSet set = {.table_id = copies->to_table_id, .copies = *copies, .is_of_origins = true};

    set.copies.column_count = 0;
    pass_on(context, &set, are_committed(context, copies));
}

/* ---- Paths, in an attempt ---- */

static void note_paths(CommitContext *context, const Append *append)
{
    Staging *staging = staging_of(context->commit);
    Arena *arena = staging->arena;
    PathSet *set = VECTOR_ADD(arena, &staging->paths);

    ask_for_staging(context);
    *set = (PathSet){context->position, {.table = ARENA_NEW(arena, CachedTable)}};
    set->append.table->table.id = append->table->table.id;
    set->append.table->stats.next_row_id = append->table->stats.next_row_id;
    VECTOR_EACH (file, &append->files) {
        const char *location = arena_copy_text(arena, file->location);

        *VECTOR_ADD(arena, &set->append.files) = (NewFile){
            .location = location,
            .file = {.path = location + strlen(location) - strlen(file->file.path),
                     .path_is_relative = file->file.path_is_relative},
        };
    }
}

/* A table that has taken row ids since may have registered a file that has left the catalog again. */
static bool were_looked_up(const CommitContext *context, const Append *append)
{
    VECTOR_EACH (set, &context->commit->staging->paths) {
        const Append *noted = &set->append;
        bool are_same = set->position == context->position && noted->files.count == append->files.count &&
                        noted->table->table.id == append->table->table.id &&
                        noted->table->stats.next_row_id == append->table->stats.next_row_id;

        for (size_t i = 0; are_same && i < noted->files.count; i++)
            are_same = text_equal(noted->files.items[i].location, append->files.items[i].location);
        if (are_same)
            return true;
    }
    return false;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash == NULL ? path : slash + 1;
}

static bool is_recent(const Staging *staging, const char *name)
{
    FileName *found;

    HASH_FIND_STR(staging->recent_names, name, found);
    return found != NULL;
}

/* However the catalog spells a path, it ends in the same name. This commit's earlier files count too. */
static bool check_new_since(CommitContext *context, const Append *append, bool *are_new, Error *error)
{
    Staging *staging = context->commit->staging;
    TextList paths = {0};

    db_read_paths_since(context->db, context->arena, staging->unread_file_id, &paths);
    if (!db_flush(context->db, error))
        return false;
    staging->unread_file_id = context->next.next_file_id;
    VECTOR_EACH (path, &paths) {
        const char *name = file_name(*path);

        if (is_recent(staging, name))
            continue;
        FileName *added = ARENA_NEW(context->arena, FileName);

        HASH_ADD_KEYPTR(hh, staging->recent_names, name, strlen(name), added);
    }
    *are_new = true;
    VECTOR_EACH (file, &append->files)
        *are_new &= !is_recent(staging, file_name(file->location));
    return true;
}

bool staging_check_paths(CommitContext *context, const Append *append, bool *are_new, Error *error)
{
    const Staging *staging = context->commit->staging;
    size_t rows = 0;

    *are_new = false;
    VECTOR_EACH (file, &append->files)
        rows += count_rows(&file->stats, &file->file.partition_values);
    if (!is_too_much(context, rows) || (staging != NULL && staging->has_known_path))
        return true;
    if (is_staged(staging))
        return !were_looked_up(context, append) || check_new_since(context, append, are_new, error);
    note_paths(context, append);
    *are_new = true;
    return true;
}

/* ---- The attempts ---- */

DbConnection *staging_connection(Commit *commit)
{
    Staging *staging = commit->staging;

    if (staging != NULL && staging->db != NULL && !db_is_usable(staging->db))
        staging_release(commit);
    return staging == NULL ? NULL : staging->db;
}

bool staging_begin_attempt(CommitContext *context, Error *error)
{
    Staging *staging = context->commit->staging;

    context->may_stage = staging == NULL || staging->db != NULL || staging->rounds < ROUND_LIMIT;
    if (staging == NULL)
        return true;
    if (staging->db == NULL) {
        arena_reset(staging->arena);
        *staging =
            (Staging){.arena = staging->arena, .has_known_path = staging->has_known_path, .rounds = staging->rounds};
        return true;
    }
    if (context->head.next_file_id > staging->first_file_id) {
        context->staged_count = staging->details.count;
        ask_for_staging(context);
        return error_set(error, ERROR_CONFLICT, "other writers have taken the staged file ids");
    }
    staging->recent_names = NULL;
    staging->unread_file_id = staging->noted_file_id;
    context->first_file_id = context->next.next_file_id = staging->first_file_id;
    return true;
}

bool staging_end_attempt(CommitContext *context, bool passed)
{
    Commit *commit = context->commit;

    /* Details whose files the attempt has not added must not be committed. */
    if (passed && is_staged(commit->staging) && context->staged_count < commit->staging->details.count)
        ask_for_staging(context);
    return commit->needs_staging;
}

void staging_roll_back(Commit *commit)
{
    if (!is_staged(commit->staging) || !db_rollback_staged_write(commit->staging->db))
        staging_release(commit);
}

void staging_release(Commit *commit)
{
    if (commit->staging == NULL || commit->staging->db == NULL)
        return;
    db_release(commit->staging->db);
    commit->staging->db = NULL;
}

void staging_free(Commit *commit)
{
    staging_release(commit);
    if (commit->staging != NULL)
        arena_free(commit->staging->arena);
    commit->staging = NULL;
}

/* ---- Outside the lock ---- */

static bool look_up_paths(Database *database, Staging *staging, Error *error)
{
    WriterCache cache = {.database = database, .db = staging->db, .arena = arena_new()};
    bool is_read = true;

    for (size_t i = 0; is_read && !staging->has_known_path && i < staging->paths.count; i++) {
        PathCheck check = {.cache = &cache};

        path_check_add(&check, &staging->paths.items[i].append);
        is_read = path_check_load(&check, error);
        staging->has_known_path = is_read && !path_check_is_new(&check, &staging->paths.items[i].append);
        path_check_free(&check);
    }
    arena_free(cache.arena);
    return is_read;
}

static bool write_set(Staging *staging, const DetailSet *set, Error *error)
{
    DetailSet copied = *set;
    size_t rows = 0;

    VECTOR_EACH (file, &set->files) {
        FileDetails placed = *file;

        placed.file_id += staging->first_file_id;
        db_add_file_details(staging->db, set->table_id, &placed);
        rows += count_rows(&file->stats, &file->partition_values);
        if (rows < ROWS_PER_FLUSH)
            continue;
        if (!db_flush(staging->db, error))
            return false;
        rows = 0;
    }
    copied.copies.new_ids = shift_ids(staging->arena, &set->copies.new_ids, staging->first_file_id);
    write_copies(staging->db, &copied);
    return true;
}

/* A writer needs longer for a file id than this needs for a row, so as many ids as rows are almost always enough. */
static int64_t choose_gap(const Staging *staging)
{
    int64_t gap = STAGED_ROW_MINIMUM;

    VECTOR_EACH (set, &staging->details)
        gap += (int64_t)count_set_rows(set);
    for (int i = 0; i < staging->rounds; i++)
        gap *= GAP_GROWTH;
    return gap;
}

static bool stage(Database *database, Staging *staging, Error *error)
{
    bool had_known_path = staging->has_known_path;
    WriteState state;

    if (!db_acquire_for(database, DB_FOR_SPEED, &staging->db, error))
        return false;
    db_begin_staging(staging->db);
    db_read_write_state(staging->db, &state);
    if (!db_flush(staging->db, error) || !look_up_paths(database, staging, error))
        return false;
    /* The commit may be refused for that path, or need storage tasks first. */
    if (staging->has_known_path && !had_known_path)
        return true;
    staging->noted_file_id = state.head.next_file_id;
    staging->first_file_id = state.head.next_file_id + choose_gap(staging);
    VECTOR_EACH (set, &staging->details) {
        if (!write_set(staging, set, error))
            return false;
    }
    staging->rounds++;
    staging->is_stale = !db_end_staging(staging->db, error);
    return !staging->is_stale;
}

void staging_run(Database *database, Commit *commit)
{
    Staging *staging = commit->staging;
    Error error;

    if (staging->rounds == ROUND_LIMIT || staging->details.count == 0) {
        staging->rounds = ROUND_LIMIT;
    } else if (!stage(database, staging, &error)) {
        log_write(LOG_INFO, "a large commit will hold the writers' lock for all its work: %s", error.message);
        staging->rounds = ROUND_LIMIT;
    }
    if (staging->is_stale)
        staging_release(commit);
}
