/*
 * Refusing a file whose rows are in the table already. Compaction takes a file's entry out of the catalog, but keeps
 * the ids of its rows. So Tarn records which ids each file was given, and looks for those when the path comes again.
 */
#include <stdlib.h>

#include "commit/delete/deletes.h"
#include "live_rows.h"
#include "paths.h"

/* A time when the file was added to the table. */
typedef struct {
    const PathEntry *entry;
    const NewFile *file;
} Load;

typedef VECTOR(Load) Loads;

bool path_entry_differs(const PathEntry *entry, const NewFile *file)
{
    return entry->record_count != file->file.record_count ||
           (entry->size_bytes != NONE && entry->size_bytes != file->file.size_bytes) ||
           (entry->digest.kind != NONE && entry->digest.kind == file->digest.kind &&
            entry->digest.value != file->digest.value);
}

static bool refuse(const Table *table, const Load *load, Error *error)
{
    error_fill(error, ERROR_DUPLICATE_FILE, "%s is in table %s already, as file %" PRId64 " since snapshot %" PRId64,
               load->file->location, table->version->text, load->entry->file_id, load->entry->life.begin);
    error_fill_hint(error, "it can be loaded again once all its rows have been deleted");
    return error_under_item(error, load->file->member, load->file->position);
}

/* A live entry keeps its path from any contents, unless deletes have left it without rows. */
static bool end_empty_entries(CommitContext *context, const Table *table, const Loads *live, Error *error)
{
    DeleteFiles files = {0};
    InlinedDeletes inlined = {0};
    IdList ids = {0};
    int64_t count = 0;

    VECTOR_EACH (load, live)
        *VECTOR_ADD(context->arena, &ids) = load->entry->file_id;
    ids_sort(&ids);
    if (!db_load_deletes(context->db, context->arena, table->id, &ids, &files, &inlined, error))
        return false;
    VECTOR_EACH (load, live) {
        FileDeletes deletes = file_deletes_find(&files, &inlined, load->entry->file_id, load->entry->record_count);

        if (deletes.record_count == 0 || file_deletes_count(&deletes) < deletes.record_count)
            return refuse(table, load, error);
    }
    db_end_files(context->db, table->id, &ids, context->next.id, &count);
    deletes_log(context, table->id, DELETED_FILES);
    return db_flush(context->db, error);
}

static int compare_loads(const void *left, const void *right)
{
    int64_t a = ((const Load *)left)->entry->row_id_start;
    int64_t b = ((const Load *)right)->entry->row_id_start;

    return (a > b) - (a < b);
}

static bool refuse_live_rows(CommitContext *context, const Append *append, Loads *loads, Error *error)
{
    LiveRowSearch search = {.table = &append->table->table, .first_file_id = FOREVER};
    Load *searched = ARENA_ARRAY(context->arena, Load, loads->count); /* one for each range */
    size_t count = 0;
    int64_t row_id;

    qsort(loads->items, loads->count, sizeof(Load), compare_loads);
    VECTOR_EACH (load, loads) {
        const PathEntry *entry = load->entry;

        search.first_file_id = MIN_OF(search.first_file_id, entry->file_id);
        /* A restore gives the same ids to a second entry. */
        if (count > 0 && entry->row_id_start <= search.ranges.lasts.items[count - 1])
            continue;
        searched[count++] = *load;
        *VECTOR_ADD(context->arena, &search.ranges.firsts) = entry->row_id_start;
        *VECTOR_ADD(context->arena, &search.ranges.lasts) = entry->row_id_start + entry->record_count - 1;
    }
    if (!live_rows_find(context, &search, &row_id, error))
        return error_context(error, "cannot tell whether table %s still has the rows of %.500s",
                             search.table->version->text, loads->items[0].file->location);
    return row_id == NONE || refuse(search.table, &searched[row_id_ranges_find(&search.ranges, row_id)], error);
}

bool paths_refuse_duplicates(CommitContext *context, const PathCheck *check, const Append *append, Error *error)
{
    const Table *table = &append->table->table;
    Loads live = {0};
    Loads loads = {0};

    VECTOR_EACH (file, &append->files) {
        PathEntries entries = path_check_entries(check, file);

        VECTOR_EACH (entry, &entries) {
            /* The registration, which follows, knows more. */
            bool is_registered = entry + 1 < entries.items + entries.count && entry[1].kind == PATH_REGISTRATION &&
                                 entry[1].file_id == entry->file_id && entry->kind == PATH_DATA_FILE;

            if (entry->table_id != table->id)
                continue;
            if (entry->kind == PATH_DATA_FILE && entry->life.end == FOREVER)
                *VECTOR_ADD(context->arena, &live) = (Load){entry, file};
            if (!is_registered && entry->row_id_start != NONE && entry->record_count > 0 &&
                !path_entry_differs(entry, file))
                *VECTOR_ADD(context->arena, &loads) = (Load){entry, file};
        }
    }
    return (live.count == 0 || end_empty_entries(context, table, &live, error)) &&
           (loads.count == 0 || refuse_live_rows(context, append, &loads, error));
}
