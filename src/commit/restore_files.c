/*
 * Restoring a table's data files. A delete cannot be taken back without rewriting history, so a file that has been
 * deleted from since the target, or is gone, is registered anew, under a path of its own.
 */
#include <string.h>

#include "authorize.h"
#include "restore.h"

/* A file of the target that may read differently now. */
typedef struct {
    DataFile file;
    const DeleteFile *delete_file; /* one that can be used as it is, or NULL */
    IdList positions;              /* the other rows to hide */
    bool stays;                    /* it keeps its row in the catalog */
    size_t link;                   /* its place in Files.links, which its delete file follows */
} Candidate;

typedef struct {
    Restore *restore;
    DeleteFiles delete_files;
    InlinedDeletes deletes;
    IdList to_end;
    VECTOR(Candidate) candidates;
    VECTOR(Duplicate) links;
    const char *folder; /* the table's, normalised and with its slash */
} Files;

/* Whether the catalog shows a delete since the target. Others may be hidden in a backdated delete file. */
static bool is_deleted_from(const Files *files, int64_t file_id, bool *is_backdated)
{
    const Snapshot *target = &files->restore->target;
    size_t count;
    const DeleteFile *file = RUN_OF(&files->delete_files, data_file_id, file_id, &count);
    bool deleted = false;

    *is_backdated = false;
    for (size_t i = 0; i < count; i++) {
        bool was_live = lifetime_holds(file[i].life, target->id);

        deleted |= was_live != (file[i].life.end == FOREVER);
        *is_backdated |= was_live && (file[i].id >= target->next_file_id || file[i].partial_max > target->id);
    }
    const InlinedDelete *deletes = RUN_OF(&files->deletes, file_id, file_id, &count);

    for (size_t i = 0; i < count; i++)
        deleted |= deletes[i].snapshot > target->id;
    return deleted;
}

static bool sort_out(void *context, const DataFile *file, Error *error)
{
    Files *files = context;
    Arena *arena = files->restore->draft->arena;
    int64_t target = files->restore->target.id;
    bool is_backdated;

    if (!lifetime_holds(file->life, target)) {
        if (file->life.end == FOREVER)
            *VECTOR_ADD(arena, &files->to_end) = file->id;
        return true;
    }
    bool stays = !is_deleted_from(files, file->id, &is_backdated) && file->life.end == FOREVER;

    if (stays && !is_backdated && file->partial_max <= target)
        return true;
    if (files->candidates.count == RESTORE_FILE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the restore would bring back more than the limit of %d files",
                         RESTORE_FILE_LIMIT);
    Candidate *candidate = VECTOR_ADD(arena, &files->candidates);

    *candidate = (Candidate){.file = *file, .stays = stays};
    candidate->file.path = arena_copy_text(arena, file->path);
    candidate->file.encryption_key = arena_copy_text(arena, file->encryption_key);
    candidate->file.partition_values = (TextList){0};
    return true;
}

/* A data file can have only one delete file, so any second one is turned into positions. */
static bool study_delete_files(const Files *files, Candidate *candidate, Error *error)
{
    Restore *restore = files->restore;
    size_t count;
    const DeleteFile *file = RUN_OF(&files->delete_files, data_file_id, candidate->file.id, &count);
    size_t live_count = 0;

    for (size_t i = 0; i < count; i++)
        live_count += lifetime_holds(file[i].life, restore->target.id);
    for (size_t i = 0; i < count; i++) {
        bool must_read = live_count > 1;

        if (!lifetime_holds(file[i].life, restore->target.id))
            continue;
        if ((!must_read && !restore_has_later_deletes(restore, &file[i], &must_read, error)) ||
            (must_read && !restore_read_deletes(restore, &file[i], &candidate->positions, error)))
            return false;
        candidate->stays &= !must_read;
        candidate->delete_file = must_read ? NULL : &file[i];
    }
    return true;
}

static bool study(const Files *files, Candidate *candidate, Error *error)
{
    Restore *restore = files->restore;
    const DataFile *file = &candidate->file;
    IdList *positions = &candidate->positions;
    size_t count;
    const InlinedDelete *deletes = RUN_OF(&files->deletes, file_id, file->id, &count);

    if (!study_delete_files(files, candidate, error) ||
        (file->partial_max > restore->target.id && !restore_read_later_rows(restore, file, positions, error)))
        return false;
    for (size_t i = 0; !candidate->stays && i < count; i++) {
        if (deletes[i].snapshot <= restore->target.id &&
            !restore_add_position(restore, positions, deletes[i].position, error))
            return false;
    }
    ids_sort(positions);
    return positions->count == 0 ||
           (positions->items[0] >= 0 && positions->items[positions->count - 1] < file->record_count) ||
           error_set(error, ERROR_INVALID_FILE, "a delete of file %" PRId64 " is outside its %" PRId64 " rows",
                     file->id, file->record_count);
}

/* A file stays in its folder if that lies in the table's. One from elsewhere takes its name=value folders along. */
static const char *choose_path(const Files *files, const char *from, const char *suffix)
{
    bool is_inside = text_starts_with(from, files->folder);
    Buffer path = {0};

    buffer_add_text(&path, files->folder);
    from += is_inside ? strlen(files->folder) : 0;
    for (const char *end; (end = strchr(from, '/')) != NULL; from = end + 1) {
        if (is_inside || memchr(from, '=', (size_t)(end - from)) != NULL)
            buffer_add(&path, from, (size_t)(end - from) + 1);
    }
    buffer_printf(&path, "restored-%s%s", text_random(files->restore->draft->arena, 16), suffix);
    return buffer_finish(&path, files->restore->draft->arena);
}

static const Duplicate *add_link(Files *files, const char *path, bool is_relative, const char *suffix)
{
    Arena *arena = files->restore->draft->arena;
    const char *from = storage_normalize_path(arena, path_resolve(arena, files->folder, path, is_relative));
    Duplicate *link = VECTOR_ADD(arena, &files->links);

    *link = (Duplicate){.from = from, .to = choose_path(files, from, suffix)};
    return link;
}

/* The first folder with a name wins, so one in the table's own path would hide the file's. */
static bool check_path_values(Arena *arena, const Duplicate *link, Error *error)
{
    PathValues before = parquet_path_values(arena, link->from);
    PathValues after = parquet_path_values(arena, link->to);

    VECTOR_EACH (old, &before) {
        VECTOR_EACH (new, &after) {
            if (text_same_name(old->name, new->name) && !text_equal(old->value, new->value))
                return error_set(error, ERROR_UNSUPPORTED, "the table's folder gives %s another value than %.1000s has",
                                 old->name, link->from);
        }
    }
    return true;
}

static bool plan_links(Files *files, Candidate *candidate, Error *error)
{
    const DataFile *file = &candidate->file;
    const DeleteFile *deletes = candidate->delete_file;

    candidate->link = files->links.count;
    const Duplicate *link = add_link(files, file->path, file->path_is_relative, ".parquet");

    if (file->mapping_id != NONE && !check_path_values(files->restore->draft->arena, link, error))
        return false;
    if (deletes != NULL)
        add_link(files, deletes->path, deletes->path_is_relative,
                 text_equal(deletes->format, "puffin") ? "-delete.puffin" : "-delete.parquet");
    return true;
}

/* NULL for a file that Tarn did not find. It keeps its path, and the result says so. */
static const char *linked_path(const Files *files, size_t index)
{
    const Duplicate *link = &files->links.items[index];

    files->restore->files_not_found += link->missing;
    return link->missing ? NULL : link->to + strlen(files->folder);
}

static void register_again(const Files *files, Candidate *candidate, FileCopies *copies)
{
    Restore *restore = files->restore;
    Draft *draft = restore->draft;

    *VECTOR_ADD(draft->arena, &copies->old_ids) = candidate->file.id;
    candidate->file.id = draft->next.next_file_id++;
    *VECTOR_ADD(draft->arena, &copies->new_ids) = candidate->file.id;
    *VECTOR_ADD(draft->arena, &copies->paths) = linked_path(files, candidate->link);
    restore->files_added++;
    restore->revives_file |= candidate->file.life.end != FOREVER;
    restore->records_added += candidate->file.record_count;
    restore->bytes_added += MAX_OF(candidate->file.size_bytes, 0);
    if (candidate->delete_file == NULL)
        return;
    DeleteFile deletes = *candidate->delete_file;
    const char *path = linked_path(files, candidate->link + 1);

    deletes.id = draft->next.next_file_id++;
    deletes.data_file_id = candidate->file.id;
    deletes.life = (Lifetime){draft->next.id, FOREVER};
    deletes.partial_max = NONE;
    deletes.path = path == NULL ? deletes.path : path;
    deletes.path_is_relative |= path != NULL;
    store_add_delete_file(draft->store, restore->table.id, &deletes);
}

static bool write_files(Files *files, Error *error)
{
    Restore *restore = files->restore;
    Draft *draft = restore->draft;
    FileCopies copies = {0};

    if (restore->positions_hidden > 0)
        store_ensure_inlined_deletes(draft->store, restore->table.id);
    if (files->to_end.count > 0)
        store_end_files(draft->store, restore->table.id, &files->to_end, draft->next.id, &restore->files_ended);
    VECTOR_EACH (candidate, &files->candidates) {
        if (!candidate->stays)
            register_again(files, candidate, &copies);
        VECTOR_EACH (position, &candidate->positions)
            store_add_inlined_delete(draft->store, restore->table.id,
                                     &(InlinedDelete){candidate->file.id, *position, draft->next.id});
    }
    if (copies.old_ids.count > 0)
        store_copy_files(draft->store, &restore->scope, &copies);
    return store_flush(draft->store, error);
}

static const char *table_folder(Arena *arena, const Table *table)
{
    const char *folder = storage_normalize_path(arena, table->version->path);

    return folder[strlen(folder) - 1] == '/' ? folder : arena_printf(arena, "%s/", folder);
}

bool restore_files(Restore *restore, Error *error)
{
    Draft *draft = restore->draft;
    Files files = {.restore = restore, .folder = table_folder(draft->arena, &restore->table)};

    if (!store_load_deletes(draft->store, draft->arena, restore->table.id, NULL, &files.delete_files, &files.deletes,
                            error))
        return false;
    store_read_files(draft->store, restore->table.history, (IdRange){0, draft->next.next_file_id}, sort_out, &files);
    if (!store_flush(draft->store, error))
        return false;
    VECTOR_EACH (candidate, &files.candidates) {
        if (!study(&files, candidate, error) || (!candidate->stays && !plan_links(&files, candidate, error)))
            return false;
        if (!candidate->stays && candidate->file.life.end == FOREVER)
            *VECTOR_ADD(draft->arena, &files.to_end) = candidate->file.id;
    }
    VECTOR_EACH (link, &files.links) {
        if (!confine_source(draft, &restore->table, link->from, error))
            return false;
    }
    if (storage_duplicate(draft->workspace->storage, draft->arena, files.links.items, files.links.count, error))
        return write_files(&files, error);
    if (error->code == ERROR_UNSUPPORTED)
        error_fill_hint(error, "a file that comes back needs a second path, which Tarn cannot make there");
    return false;
}
