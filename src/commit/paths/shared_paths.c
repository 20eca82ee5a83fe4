/* Keeping clean-up, Tarn's and DuckDB's, from a file that is registered under a path that the catalog has had. */
#include <string.h>

#include "paths.h"
#include "table_files.h"
#include "tarn/base/text.h"
#include "tarn/db/paths.h"

#define RENAME_HINT "give the file a name that the lake has not had"

typedef struct {
    CommitContext *context;
    const Append *append;
    const char *owner;  /* of the second paths */
    TableHistory other; /* the last table that an ended entry belonged to */
    IdList moved_ids;
    TextList moved_paths;
    TextList scheduled;
} Protection;

static bool make_second_path(Protection *protection, const SecondPath *request, const char **path, Error *error)
{
    if (second_path_make(protection->context, request, path, error))
        return true;
    if (error->code == ERROR_UNSUPPORTED || error->code == ERROR_INVALID_FILE)
        error_fill_hint(error, RENAME_HINT);
    return error_context(error, "the lake has had %.700s before, so Tarn must link or copy it", request->from);
}

/* Another table reads the file now, and keeps the path. */
static bool move_new_file(Protection *protection, NewFile *file, Error *error)
{
    Arena *arena = protection->context->arena;
    SecondPath request = {.owner = protection->owner,
                          .file_id = NONE,
                          .from = file->location,
                          .folder = folder_normalize(arena, protection->append->table->table.version->path),
                          .prefix = "shared-",
                          .has_path_values = file->file.mapping_id != NONE};

    return make_second_path(protection, &request, &file->second_path, error);
}

/* Old snapshots read the file by a second path. If it has been overwritten, nothing is there, and they fail. */
static bool move_ended_entry(Protection *protection, const NewFile *file, const PathEntry *entry, bool is_overwritten,
                             Error *error)
{
    CommitContext *context = protection->context;

    if (protection->other.id != entry->table_id || protection->other.versions.count == 0) {
        /* The table may be a dropped one, and this transaction may have changed it, so no cache can answer. */
        if (!db_load_table(context->db, context->arena, entry->table_id, &protection->other, error))
            return false;
        /* This makes every replica read the table's paths again. */
        context_log(context, CHANGE_COMPACTED_TABLE, entry->table_id);
    }
    const TableVersion *version = protection->other.versions.count > 0 ? protection->other.versions.items
                                                                       : protection->append->table->table.version;
    /* The id of a file that this commit adds differs from one attempt to the next. */
    bool is_own = entry->file_id >= context->head.next_file_id;
    SecondPath request = {.owner = protection->owner,
                          .file_id = is_own ? context->first_file_id - entry->file_id - 2 : entry->file_id,
                          .from = file->location,
                          .folder = folder_normalize(context->arena, version->path),
                          .prefix = is_overwritten ? "overwritten-" : "dropped-",
                          .has_path_values = entry->has_mapping};
    const char **path = VECTOR_ADD(context->arena, &protection->moved_paths);

    *VECTOR_ADD(context->arena, &protection->moved_ids) = entry->file_id;
    if (is_overwritten)
        *path = second_path_choose(context->arena, &request) + strlen(request.folder);
    return is_overwritten || make_second_path(protection, &request, path, error);
}

/* Bounds that a writer gives prove too little to give up an old snapshot for. */
static bool is_overwritten(const PathEntries *entries, const PathEntry *ended, const NewFile *file)
{
    bool differs = path_entry_differs(ended, file);

    VECTOR_EACH (entry, entries) {
        differs |= entry->kind == PATH_REGISTRATION && entry->file_id == ended->file_id &&
                   entry->digest.kind == DIGEST_OF_FOOTER && path_entry_differs(entry, file);
    }
    return differs;
}

/*
 * Clean-up holds a file's row of the schedule while it removes the file. So a file is safe if it was there after its
 * row had gone, or if it was there earlier and this transaction removes the row.
 */
static bool check_not_removed(CommitContext *context, const NewFile *file, bool is_scheduled, Error *error)
{
    TableFile stored = {.path = arena_copy_text(context->commit->arena, file->location)};

    if (!storage_check_driver(context->cache->storage, file->location, error) ||
        table_file_check_present(context, is_scheduled ? "scheduled" : "unscheduled", &stored, NONE, error))
        return true;
    if (error->storage_fault == STORAGE_FAULT_MISSING)
        error_fill_hint(error, "the lake has had this path before, and clean-up may have removed the file");
    return false;
}

static bool protect_file(Protection *protection, const PathEntries *entries, NewFile *file, Error *error)
{
    CommitContext *context = protection->context;
    int64_t table_id = protection->append->table->table.id;
    bool has_entry = false;
    bool is_read_by_other = false;
    bool is_scheduled = false;
    bool is_new;

    VECTOR_EACH (entry, entries) {
        has_entry |= entry->kind == PATH_DATA_FILE;
        is_read_by_other |= entry->kind == PATH_DATA_FILE && entry->life.end == FOREVER && entry->table_id != table_id;
        is_scheduled |= entry->kind == PATH_SCHEDULED;
        if (entry->kind == PATH_SCHEDULED)
            *VECTOR_ADD(context->arena, &protection->scheduled) = entry->stored_path;
    }
    (void)storage_tasks_find_or_add(context->commit, file->location, 1, &is_new);
    /* In a bucket that would copy all the data, so tables share an object. */
    if (is_read_by_other && file->location[0] == '/')
        return move_new_file(protection, file, error);
    VECTOR_EACH (entry, entries) {
        if (entry->kind == PATH_DATA_FILE && (entry->life.end != FOREVER || entry->table_id == table_id) &&
            !move_ended_entry(protection, file, entry, is_overwritten(entries, entry, file), error))
            return false;
    }
    return (has_entry && !is_scheduled) || check_not_removed(context, file, is_scheduled, error);
}

static bool unschedule(CommitContext *context, const TextList *stored_paths, Error *error)
{
    TextList busy = {0};
    int64_t count = 0;

    if (stored_paths->count == 0)
        return true;
    db_unschedule_paths(context->db, context->arena, stored_paths, &count, &busy);
    if (!db_flush(context->db, error))
        return false;
    if (busy.count == 0 && count >= (int64_t)stored_paths->count)
        return true;
    error_fill(error, ERROR_CONFLICT, "a clean-up is removing %.1500s",
               busy.count > 0 ? busy.items[0] : "one of the files");
    return error_hint(error, "nothing was written; write the file again, best under a new name");
}

bool paths_protect(CommitContext *context, const PathCheck *check, Append *append, Error *error)
{
    Protection protection = {
        .context = context, .append = append, .owner = arena_printf(context->arena, "%zu", context->position)};

    VECTOR_EACH (file, &append->files) {
        PathEntries entries = path_check_entries(check, file);
        /* Clean-up may have taken the last trace of the path since an earlier attempt. */
        bool was_known = storage_tasks_find(context->commit, file->location) != NULL;

        if (file->second_path == NULL && (entries.count > 0 || was_known) &&
            !protect_file(&protection, &entries, file, error))
            return error_under_item(error, file->member, file->position);
    }
    if (protection.moved_ids.count > 0)
        db_move_data_files(context->db, &protection.moved_ids, &protection.moved_paths);
    return unschedule(context, &protection.scheduled, error);
}

bool paths_check_delete_files(CommitContext *context, const TextList *paths, Error *error)
{
    TextList known = {0};
    TextList own = {0};
    PathUses uses = {0};

    db_read_path_uses(context->db, context->arena, paths, &uses);
    if (!db_flush(context->db, error))
        return false;
    VECTOR_EACH (use, &uses)
        *VECTOR_ADD(context->arena, &known) = storage_normalize_path(context->arena, use->path);
    VECTOR_EACH (path, paths)
        *VECTOR_ADD(context->arena, &own) = *path;
    texts_sort(&own);
    for (size_t i = 1; i < own.count; i++) {
        if (text_equal(own.items[i - 1], own.items[i]))
            *VECTOR_ADD(context->arena, &known) = own.items[i];
    }
    texts_sort(&known);
    for (size_t i = 0; i < paths->count; i++) {
        if (!texts_contain(&known, paths->items[i]))
            continue;
        error_fill(error, ERROR_DUPLICATE_FILE, "%.1500s is the path of another file of the lake, past or present",
                   paths->items[i]);
        error_fill_hint(error, RENAME_HINT);
        error_prefix_key(error, "path");
        return error_under_item(error, "files", i);
    }
    return true;
}
