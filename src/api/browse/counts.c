/* The rows and files of tables, at the newest snapshot or along their history. */
#include <string.h>

#include "api/handlers.h"
#include "common.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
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

static bool read_spans(Call *call, DbConnection *db, Spans *spans)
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
        if (i == 0 ? !get_chosen_snapshot(call, db, &choice, &snapshot)
                   : !db_find_snapshot(db, &choice, &snapshot, &call->error))
            return false;
        *VECTOR_ADD(call->arena, &spans->ids) = snapshot.id;
        *VECTOR_ADD(call->arena, &spans->next_file_ids) = snapshot.next_file_id;
    }
    return true;
}

static bool read_table_ids(Call *call, DbConnection *db, const Spans *spans, IdList *ids)
{
    const char *table = call_query(call, "table");
    ObjectName name;

    if ((table == NULL) == (call_query(call, "table_ids") == NULL))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "give either table or table_ids");
    if (table != NULL)
        return object_name_parse(call->arena, table, &name, &call->error) &&
               db_find_table(db, call->arena, call->rights, &name, spans->ids.items[spans->ids.count - 1],
                             VECTOR_ADD(call->arena, ids), &call->error);
    return read_ids(call, "table_ids", TABLES_LIMIT, ids) &&
           (ids->count * spans->ids.count <= COUNTS_LIMIT ||
            error_set(&call->error, ERROR_TOO_LARGE, "tables times snapshots is more than the limit of %d",
                      COUNTS_LIMIT));
}

static void write_counts(JsonWriter *out, int64_t snapshot, const Counts *counts)
{
    json_begin_object(out);
    json_write_member_int(out, "snapshot", snapshot);
    json_write_member_int(out, "rows", counts->rows);
    json_write_member_int(out, "files", counts->files);
    json_write_member_int(out, "size_bytes", counts->size_bytes);
    json_write_member_int(out, "inlined_rows", counts->inlined_rows);
    json_write_member_int(out, "inlined_deletes", counts->inlined_deletes);
    json_write_member_int(out, "rows_added", counts->movement.rows_added);
    json_write_member_int(out, "rows_removed", counts->movement.rows_removed);
    json_write_member_int(out, "files_added", counts->movement.files_added);
    json_write_member_int(out, "files_removed", counts->movement.files_removed);
    json_write_member_bool(out, "exact", counts->is_exact);
    json_end_object(out);
}

static bool write_table(Call *call, DbConnection *db, Allowance *allowance, const Spans *spans, int64_t id,
                        JsonWriter *out)
{
    Arena *arena = arena_new();
    ReadTransaction transaction = {.db = db, .arena = arena};
    const TableHistory *history;
    Counts *counts;
    bool counted = feed_find_table(&transaction, call->rights, NULL, id, NONE, &history, &call->error) &&
                   counts_of_table(allowance, db, arena, history, spans, &counts, &call->error);

    if (counted) {
        json_begin_object(out);
        json_write_member_int(out, "id", id);
        json_begin_member_array(out, "counts");
        for (size_t i = 0; i < spans->ids.count; i++)
            write_counts(out, spans->ids.items[i], &counts[i]);
        json_end_array(out);
        json_end_object(out);
    }
    arena_free(arena);
    return counted;
}

bool read_counts(Call *call, DbConnection *db, JsonWriter *out)
{
    Allowance allowance = {.storage = call->lake->storage, .began = clock_monotonic_micros()};
    Spans spans = {0};
    IdList tables = {0};

    if (!read_spans(call, db, &spans) || !read_table_ids(call, db, &spans, &tables))
        return false;
    json_begin_object(out);
    json_begin_member_array(out, "tables");
    VECTOR_EACH (id, &tables) {
        if (!write_table(call, db, &allowance, &spans, *id, out))
            return false;
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}
