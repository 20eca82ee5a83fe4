/* The rows and files of tables, at the newest snapshot or along their history. */
#include <string.h>

#include "get_common.h"
#include "handlers.h"
#include "tarn/maintain/counts.h"

#define TABLES_LIMIT 200
#define SNAPSHOTS_LIMIT 500
#define COUNTS_LIMIT 10000

/* Whole numbers between commas, in ascending order and without repeats. */
static bool read_ids(Call *call, const char *parameter, size_t limit, IdList *ids)
{
    const char *at = call_query(call, parameter);

    while (at != NULL) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ",");
        const char *item = arena_copy_bytes(call->arena, (Bytes){at, size});

        if (ids->count == limit)
            return error_set(&call->error, ERROR_TOO_LARGE, "%s has more than the limit of %zu ids", parameter, limit);
        if (!text_to_count(item, VECTOR_ADD(call->arena, ids)))
            return error_set(&call->error, ERROR_INVALID_REQUEST,
                             "%s takes whole numbers between commas, and \"%s\" is not one", parameter, item);
        at = at[size] == ',' ? at + size + 1 : NULL;
    }
    ids_sort(ids);
    return true;
}

static bool read_spans(Call *call, Store *store, Spans *spans)
{
    IdList wanted = {0};
    Snapshot snapshot;

    if (!read_ids(call, "snapshots", SNAPSHOTS_LIMIT, &wanted))
        return false;
    for (size_t i = 0; i < MAX_OF(wanted.count, 1); i++) {
        SnapshotChoice choice = {.kind = AT_HEAD};

        if (wanted.count > 0)
            choice = (SnapshotChoice){.kind = AT_ID, .number = wanted.items[i]};
        /* The first also checks the lake's format. */
        if (i == 0 ? !get_chosen_snapshot(call, store, &choice, &snapshot)
                   : !store_find_snapshot(store, &choice, &snapshot, &call->error))
            return false;
        *VECTOR_ADD(call->arena, &spans->ids) = snapshot.id;
        *VECTOR_ADD(call->arena, &spans->next_file_ids) = snapshot.next_file_id;
    }
    return true;
}

static bool read_table_ids(Call *call, Store *store, const Spans *spans, IdList *ids)
{
    const char *table = call_query(call, "table");
    ObjectName name;

    if ((table == NULL) == (call_query(call, "table_ids") == NULL))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "give either table or table_ids");
    if (table != NULL)
        return object_name_parse(call->arena, table, &name, &call->error) &&
               store_find_table(store, call->arena, call->rights, &name, spans->ids.items[spans->ids.count - 1],
                                VECTOR_ADD(call->arena, ids), &call->error);
    return read_ids(call, "table_ids", TABLES_LIMIT, ids) &&
           (ids->count * spans->ids.count <= COUNTS_LIMIT ||
            error_set(&call->error, ERROR_TOO_LARGE, "tables times snapshots is more than the limit of %d",
                      COUNTS_LIMIT));
}

static void write_counts(JsonWriter *out, int64_t snapshot, const Counts *counts)
{
    writer_begin_object(out);
    writer_member_int(out, "snapshot", snapshot);
    writer_member_int(out, "rows", counts->rows);
    writer_member_int(out, "files", counts->files);
    writer_member_int(out, "size_bytes", counts->size_bytes);
    writer_member_int(out, "inlined_rows", counts->inlined_rows);
    writer_member_int(out, "inlined_deletes", counts->inlined_deletes);
    writer_member_int(out, "rows_added", counts->movement.rows_added);
    writer_member_int(out, "rows_removed", counts->movement.rows_removed);
    writer_member_int(out, "files_added", counts->movement.files_added);
    writer_member_int(out, "files_removed", counts->movement.files_removed);
    writer_member_bool(out, "exact", counts->is_exact);
    writer_end_object(out);
}

static bool write_table(Call *call, Store *store, Allowance *allowance, const Spans *spans, int64_t id, JsonWriter *out)
{
    Arena *arena = arena_new();
    TableHistory history;
    Counts *counts;
    bool counted = feed_find_table(store, arena, call->rights, NULL, id, NONE, &history, &call->error) &&
                   counts_of_table(allowance, store, arena, &history, spans, &counts, &call->error);

    if (counted) {
        writer_begin_object(out);
        writer_member_int(out, "id", id);
        writer_member_array(out, "counts");
        for (size_t i = 0; i < spans->ids.count; i++)
            write_counts(out, spans->ids.items[i], &counts[i]);
        writer_end_array(out);
        writer_end_object(out);
    }
    arena_free(arena);
    return counted;
}

bool read_counts(Call *call, Store *store, JsonWriter *out)
{
    Allowance allowance = {.storage = call->lake->storage, .began = clock_monotonic_micros()};
    Spans spans = {0};
    IdList tables = {0};

    if (!read_spans(call, store, &spans) || !read_table_ids(call, store, &spans, &tables))
        return false;
    writer_begin_object(out);
    writer_member_array(out, "tables");
    VECTOR_EACH (id, &tables) {
        if (!write_table(call, store, &allowance, &spans, *id, out))
            return false;
    }
    writer_end_array(out);
    writer_end_object(out);
    return true;
}
