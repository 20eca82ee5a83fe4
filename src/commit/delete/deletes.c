/* Deleting from data files. Conflicts are decided on each file and position, not on the table. */
#include "deletes.h"

#include "checks.h"
#include "commit/paths/paths.h"
#include "commit/transaction/authorize.h"
#include "tarn/base/text.h"
#include "updates.h"

/* How far back a message looks for the snapshot to blame. */
#define CONFLICT_SEARCH_LIMIT 100000

void deletes_log(CommitContext *context, int64_t table_id, DeleteKind kind)
{
    /* Against this, DuckDB refuses its own inlined deletes and its flush. */
    context_log(context, CHANGE_INLINED_DELETE, table_id);
    /* Against this, its merges and rewrites, and a delete file for a data file whose catalog rows have changed. */
    if (kind != DELETED_INLINED_ROWS)
        context_log(context, CHANGE_DELETED_FROM_TABLE, table_id);
    /* Positions change no such row. Against this it refuses any delete file, which might repeat them. */
    if (kind == DELETED_POSITIONS)
        context_log(context, CHANGE_REWRITE_DELETE, table_id);
}

int64_t deletes_find_conflicting_snapshot(CommitContext *context, int64_t table_id, EffectSet effect)
{
    ChangeLog log = {0};
    Error ignored; /* the commit is being refused already */

    db_read_change_log(context->db, context->arena, context->commit->request->base_snapshot, context->head.id,
                       CONFLICT_SEARCH_LIMIT, &log);
    (void)db_flush(context->db, &ignored);
    VECTOR_EACH (entry, &log) {
        Changes changes = changes_parse(context->arena, entry->text);

        if (changes_effects_on_table(&changes, table_id).certain & effect)
            return entry->snapshot;
    }
    return NONE;
}

/* The data files that an operation names, with all their deletes. */
typedef struct {
    CommitContext *context;
    const Table *table;
    IdList ids;
    FileStates states; /* once loaded, one for each id */
    DeleteFiles delete_files;
    InlinedDeletes positions;
    SnapshotLookup base;
} Targets;

/* One of them. */
typedef struct {
    const FileState *state;
    const DeleteFile *delete_file; /* the live one, or NULL */
    FileDeletes deletes;
} Target;

static bool begin_delete(CommitContext *context, const Operation *operation, Targets *targets, Error *error)
{
    CachedTable *table;

    if (!context_require_base(context, "deletes", error) || !context_find_table(context, operation, &table, error))
        return false;
    *targets = (Targets){.context = context, .table = &table->table};
    VECTOR_EACH (id, &operation->file_ids)
        *VECTOR_ADD(context->arena, &targets->ids) = *id;
    VECTOR_EACH (spec, &operation->deletes)
        *VECTOR_ADD(context->arena, &targets->ids) = spec->file_id;
    ids_sort(&targets->ids);
    if (targets->ids.count < operation->file_ids.count + operation->deletes.count)
        return error_set(error, ERROR_INVALID_REQUEST, "the operation names a file twice");
    context->result->table_id = table->table.id;
    if (targets->ids.count == 0)
        return true;
    db_look_up_snapshot(context->db,
                        &(SnapshotChoice){.kind = AT_ID, .number = context->commit->request->base_snapshot},
                        &targets->base);
    db_read_file_states(context->db, context->arena, table->table.id, &targets->ids, &targets->states);
    return db_load_deletes(context->db, context->arena, table->table.id, &targets->ids, &targets->delete_files,
                           &targets->positions, error);
}

static bool find_target(const Targets *targets, int64_t file_id, Target *target, Error *error)
{
    CommitContext *context = targets->context;
    const char *table = targets->table->version->text;
    size_t count;

    *target = (Target){.state = RUN_OF(&targets->states, id, file_id, &count)};
    /* A merge removes its sources' rows, so an absent file is a conflict, not a typo. */
    if (target->state == NULL)
        return context_conflict(context, deletes_find_conflicting_snapshot(context, targets->table->id, EFFECT_MERGES),
                                error, "file %" PRId64 " is not in table %s: it never was, or it was merged away",
                                file_id, table);
    if (target->state->life.end != FOREVER)
        return context_conflict(context, target->state->life.end, error, "file %" PRId64 " was removed from table %s",
                                file_id, table);
    target->deletes =
        file_deletes_find(&targets->delete_files, &targets->positions, file_id, target->state->record_count);
    VECTOR_EACH (file, &target->deletes.files)
        target->delete_file = file->life.end == FOREVER ? file : target->delete_file;
    return true;
}

/*
 * What a delete file holds is not in the catalog, so one that is newer than the base may hold any row. Its id tells:
 * its snapshots are backdated. With `inlined_too`, any newer inlined delete counts as well.
 */
static bool check_no_newer_deletes(const Targets *targets, const Target *target, bool inlined_too, Error *error)
{
    CommitContext *context = targets->context;
    const DeleteFile *file = target->delete_file;
    int64_t base = context->commit->request->base_snapshot;
    int64_t conflicting = NONE;
    bool newer = file != NULL && file->id < context->head.next_file_id &&
                 (!targets->base.found || file->id >= targets->base.snapshot.next_file_id);

    if (newer && !targets->base.found)
        return context_conflict(context, NONE, error,
                                "snapshot %" PRId64 " has expired, so the delete file of file %" PRId64
                                " of table %s may be newer",
                                base, target->state->id, targets->table->version->text);
    if (newer)
        conflicting = MAX_OF(file->life.begin, file->partial_max);
    if (newer && conflicting <= base)
        conflicting = deletes_find_conflicting_snapshot(context, targets->table->id, EFFECT_DELETES_FROM_FILES);
    for (size_t i = 0; inlined_too && !newer && i < target->deletes.inlined.count; i++) {
        conflicting = target->deletes.inlined.items[i].snapshot;
        newer = conflicting > base && conflicting != context->next.id;
    }
    return !newer ||
           context_conflict(context, conflicting, error,
                            "the deletes of file %" PRId64 " of table %s, which may be of the same rows, changed",
                            target->state->id, targets->table->version->text);
}

static bool check_positions(const Targets *targets, const Target *target, const IdList *positions, Error *error)
{
    const char *table = targets->table->version->text;
    int64_t file_id = target->state->id;

    if (positions->count > 0 && positions->items[positions->count - 1] >= target->state->record_count)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "file %" PRId64 " has %" PRId64 " rows, so there is no position %" PRId64, file_id,
                         target->state->record_count, positions->items[positions->count - 1]);
    for (size_t i = 0; i < target->deletes.inlined.count; i++) {
        if (ids_contain(positions, target->deletes.inlined.items[i].position))
            return context_conflict(targets->context, target->deletes.inlined.items[i].snapshot, error,
                                    "position %" PRId64 " of file %" PRId64 " of table %s was deleted",
                                    target->deletes.inlined.items[i].position, file_id, table);
    }
    if (!check_no_newer_deletes(targets, target, false, error))
        return false;
    return file_deletes_count(&target->deletes) + (int64_t)positions->count <= target->state->record_count ||
           context_conflict(targets->context, NONE, error,
                            "some of these positions of file %" PRId64 " of table %s are deleted already", file_id,
                            table);
}

static bool delete_positions(const Targets *targets, const DeleteSpec *spec, int64_t *count, Error *error)
{
    CommitContext *context = targets->context;
    IdList positions = {arena_copy(context->arena, spec->positions.items, spec->positions.count * sizeof(int64_t)),
                        spec->positions.count, 0};
    Target target;

    ids_sort(&positions);
    if (positions.count < spec->positions.count)
        return error_set(error, ERROR_INVALID_REQUEST, "a position is given twice");
    if (positions.count == 0)
        return true;
    if (!find_target(targets, spec->file_id, &target, error) || !check_positions(targets, &target, &positions, error) ||
        !delete_check_positions(context, targets->table, spec, &target.deletes, &positions, error))
        return false;
    if (*count == 0) {
        db_ensure_inlined_deletes(context->db, targets->table->id);
        deletes_log(context, targets->table->id, DELETED_POSITIONS);
    }
    VECTOR_EACH (position, &positions)
        db_add_inlined_delete(context->db, targets->table->id,
                              &(InlinedDelete){spec->file_id, *position, context->next.id});
    updates_note_deleted(context, targets->table,
                         &(DeletedRows){.before = target.deletes,
                                        .positions = arena_copy(context->arena, &positions, sizeof positions)});
    *count += (int64_t)positions.count;
    return true;
}

bool apply_delete_rows(CommitContext *context, const Operation *operation, Error *error)
{
    Targets targets;
    int64_t count = 0;

    if (!begin_delete(context, operation, &targets, error))
        return false;
    for (size_t i = 0; i < operation->deletes.count; i++) {
        if (!delete_positions(&targets, &operation->deletes.items[i], &count, error))
            return error_under_item(error, "files", i);
    }
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->rows = count + (int64_t)operation->row_ids.count;
    return operation->row_ids.count == 0 || deletes_end_inlined(context, targets.table, &operation->row_ids, error) ||
           error_under_key(error, "row_ids");
}

static bool check_successor(const Targets *targets, const Target *target, const DeleteFile *file, Error *error)
{
    const DeleteFile *old = target->delete_file;
    int64_t file_id = target->state->id;

    if (!check_no_newer_deletes(targets, target, true, error))
        return false;
    if (file->delete_count == 0 || (old != NULL && file->delete_count < old->delete_count))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a delete file holds at least one row, and all %" PRId64 " of the one that it succeeds",
                         old == NULL ? 0 : old->delete_count);
    if (file->delete_count > target->state->record_count - (int64_t)target->deletes.inlined.count) {
        error_fill(error, ERROR_INVALID_REQUEST,
                   "file %" PRId64 " has %" PRId64 " rows, and %zu of them are deleted inlined", file_id,
                   target->state->record_count, target->deletes.inlined.count);
        return error_hint(error, "leave the plan's deleted_positions out of a delete file");
    }
    return true;
}

/*
 * DuckDB's flush backdates the live delete file to the oldest inlined delete. Were that before the end of an earlier
 * delete file, the snapshots between would have two, and DuckDB would read the data file twice in them.
 */
static bool check_flushable(const Targets *targets, const Target *target, Error *error)
{
    int64_t now = targets->context->next.id;
    bool overlaps = false;

    if (target->delete_file == NULL || target->delete_file->life.begin == now)
        return true;
    for (size_t i = 0; i < target->deletes.inlined.count; i++)
        overlaps |= target->deletes.inlined.items[i].snapshot != now;
    if (!overlaps)
        return true;
    error_fill(error, ERROR_UNSUPPORTED,
               "file %" PRId64 " of table %s has a delete file and inlined deletes, so it takes no new delete file",
               target->state->id, targets->table->version->text);
    return error_hint(error, "use delete_rows, replace the data file, or flush the table first");
}

/* First of all, so that no file is read that the caller may not name. */
static bool locate_delete_files(const Targets *targets, const Operation *operation, DeleteFile *files, TextList *paths,
                                Error *error)
{
    CommitContext *context = targets->context;

    for (size_t i = 0; i < operation->deletes.count; i++) {
        NewFile located = {0};

        files[i] = operation->deletes.items[i].file;
        if (!files_locate(context, targets->table, files[i].path, &located, error)) {
            error_prefix_key(error, "path");
            return error_under_item(error, "files", i);
        }
        files[i].path = located.file.path;
        files[i].path_is_relative = located.file.path_is_relative;
        *VECTOR_ADD(context->arena, paths) = located.location;
    }
    return confine_files(context, targets->table, paths, error);
}

static bool bind_delete_file(const Targets *targets, const DeleteSpec *spec, DeleteFile *file, int64_t *count,
                             Error *error)
{
    CommitContext *context = targets->context;
    Target target;

    if (file->size_bytes > FILE_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a file is past the limit of 2^44 bytes");
    if (file->footer_size > file->size_bytes)
        return error_set(error, ERROR_INVALID_REQUEST, "footer_size is above file_size_bytes");
    if (!files_check_encryption(context, file->encryption_key, error) ||
        !find_target(targets, spec->file_id, &target, error) || !check_successor(targets, &target, file, error))
        return false;
    file->id = context->next.next_file_id++;
    file->data_file_id = spec->file_id;
    file->life = (Lifetime){context->next.id, FOREVER};
    if (target.delete_file != NULL && text_equal(target.delete_file->path, file->path))
        return error_set(error, ERROR_DUPLICATE_FILE, "%s is the delete file of file %" PRId64 " already", file->path,
                         spec->file_id);
    *count += file->delete_count - (target.delete_file == NULL ? 0 : target.delete_file->delete_count);
    updates_note_deleted(context, targets->table, &(DeletedRows){.before = target.deletes, .successor = file});
    return check_flushable(targets, &target, error) &&
           delete_check_successor(context, targets->table, spec, &target.deletes, file, error);
}

bool apply_add_delete_files(CommitContext *context, const Operation *operation, Error *error)
{
    DeleteFile *files = ARENA_ARRAY(context->arena, DeleteFile, operation->deletes.count);
    TextList paths = {0};
    Targets targets;
    int64_t count = 0;

    if (!begin_delete(context, operation, &targets, error) ||
        !locate_delete_files(&targets, operation, files, &paths, error))
        return false;
    for (size_t i = 0; i < operation->deletes.count; i++) {
        if (!bind_delete_file(&targets, &operation->deletes.items[i], &files[i], &count, error))
            return error_under_item(error, "files", i);
    }
    if (!paths_check_delete_files(context, &paths, error))
        return false;
    db_end_delete_files(context->db, targets.table->id, &targets.ids, context->next.id);
    for (size_t i = 0; i < operation->deletes.count; i++)
        db_add_delete_file(context->db, targets.table->id, &files[i]);
    if (operation->deletes.count > 0)
        deletes_log(context, targets.table->id, DELETED_FILES);
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->rows = count;
    return true;
}

/*
 * Here and in truncate, delete files stay live and go with their data file at expiry. Were they ended, DuckDB's next
 * flush of inlined deletes would give the data file a second one for the same snapshots.
 */
bool apply_drop_files(CommitContext *context, const Operation *operation, Error *error)
{
    Targets targets;
    int64_t file_count = 0;
    int64_t count = 0;

    if (!begin_delete(context, operation, &targets, error))
        return false;
    for (size_t i = 0; i < operation->file_ids.count; i++) {
        Target target;

        if (!find_target(&targets, operation->file_ids.items[i], &target, error) ||
            !check_no_newer_deletes(&targets, &target, true, error))
            return error_under_item(error, "file_ids", i);
        updates_note_deleted(context, targets.table, &(DeletedRows){.before = target.deletes});
        count += target.state->record_count - file_deletes_count(&target.deletes);
    }
    db_end_files(context->db, targets.table->id, &targets.ids, context->next.id, &file_count);
    if (!db_flush(context->db, error))
        return false;
    if (file_count > 0)
        deletes_log(context, targets.table->id, DELETED_FILES);
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->files = file_count;
    context->result->rows = MAX_OF(count, 0);
    return true;
}

bool apply_truncate_table(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    int64_t file_count = 0;
    int64_t row_count = 0;

    if (!context_find_table(context, operation, &table, error))
        return false;
    db_end_files(context->db, table->table.id, NULL, context->next.id, &file_count);
    if (!deletes_end_all_inlined(context, &table->table, &row_count, error))
        return false;
    if (file_count + row_count > 0)
        deletes_log(context, table->table.id, file_count > 0 ? DELETED_FILES : DELETED_INLINED_ROWS);
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    changed->deleted_count = table->stats.next_row_id;
    changed->is_truncated = true;
    context->result->table_id = table->table.id;
    context->result->files = file_count;
    context->result->inlined_rows = row_count;
    return true;
}
