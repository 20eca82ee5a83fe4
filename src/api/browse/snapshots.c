/* The history of a lake, and of one table. */
#include <string.h>

#include "api/handlers.h"
#include "common.h"
#include "history_visibility.h"
#include "tarn/lake/json.h"

/* A page of a table's history looks at this many snapshots at most, so that a quiet table cannot hold a thread. */
#define SEARCH_LIMIT 20000
/* The same for the bytes of their lists of changes. */
#define SEARCH_SIZE_LIMIT (INT64_C(64) << 20)
#define BATCH_SIZE_LIMIT 2000

typedef struct {
    int64_t table_id;           /* NONE takes every snapshot */
    IdList namings;             /* the snapshots that created or renamed the table; changes_made has no id for those */
    const VisibleObjects *seen; /* NULL for a caller who sees everything */
    IdRange unread;
    int64_t batch_size;
    int64_t limit, found_count, found_size; /* of the page */
    int64_t searched_count, searched_size;
    int64_t next_start;
    bool ended;
} Search;

static void write_change(Call *call, JsonWriter *out, const Change *change)
{
    json_begin_object(out);
    json_write_member_text(out, "kind", change_kind_name(change->kind));
    if (change->kind == CHANGE_UNKNOWN) {
        json_write_member_text(out, "text", change->name.items[0]);
    } else if (change->id != NONE) {
        json_write_member_int(out, "id", change->id);
    } else if (change->kind == CHANGE_CREATED_SCHEMA) {
        get_write_schema_name(call, out, "schema", &change->name);
    } else {
        TextList schema = change->name;
        const char *name = schema.items[--schema.count];

        get_write_schema_name(call, out, "schema", &schema);
        json_write_member_text(out, "name", name);
    }
    json_end_object(out);
}

static Changes changes_of(Arena *arena, const SnapshotRecord *record)
{
    return record->changes == NULL || record->changes[0] == '\0' ? (Changes){0} : changes_parse(arena, record->changes);
}

static void write_record(Call *call, JsonWriter *out, const SnapshotRecord *record, const Changes *changes)
{
    json_begin_object(out);
    json_write_member_int(out, "id", record->snapshot.id);
    json_write_key(out, "time");
    time_write_json(out, record->snapshot.time);
    json_write_member_int(out, "schema_version", record->snapshot.schema_version);
    json_write_member_text(out, "author", record->author);
    json_write_member_text(out, "message", record->message);
    json_write_member_text(out, "extra_info", record->extra_info);
    json_begin_member_array(out, "changes");
    VECTOR_EACH (change, changes)
        write_change(call, out, change);
    json_end_array(out);
    json_end_object(out);
}

bool read_snapshot(Call *call, DbConnection *db, JsonWriter *out)
{
    SnapshotChoice choice = {.kind = AT_ID};
    Snapshot snapshot;
    SnapshotRecords records;
    const VisibleObjects *seen;

    if (!get_snapshot_id(call, call->parameter, &choice.number) || !history_load_visible(call, db, &seen) ||
        !get_chosen_snapshot(call, db, &choice, &snapshot) ||
        !db_list_snapshots(db, call->arena, (IdRange){snapshot.id, snapshot.id}, 1, &records, &call->error))
        return false;
    /* The transaction that found the snapshot still sees it. */
    Changes changes = changes_of(call->arena, &records.items[0]);

    if (!history_hide_unlogged(db, call->arena, seen, &records, &call->error) ||
        !history_hide_changes(db, call->arena, seen, &records.items[0], &changes, &call->error) ||
        !db_load_snapshot_notes(db, call->arena, &records, &call->error))
        return false;
    write_record(call, out, &records.items[0], &changes);
    return true;
}

static bool narrow_to_table(Call *call, DbConnection *db, const ObjectName *name, int64_t snapshot, Search *search)
{
    TableHistory history;

    if (!db_find_table(db, call->arena, call->rights, name, snapshot, &search->table_id, &call->error) ||
        !db_load_table(db, call->arena, search->table_id, &history, &call->error))
        return false;
    VECTOR_EACH (version, &history.versions)
        *VECTOR_ADD(call->arena, &search->namings) = version->life.begin;
    search->unread.first = history.versions.items[0].life.begin;
    return true;
}

static bool is_wanted(const Search *search, int64_t snapshot, const Changes *changes)
{
    if (search->table_id == NONE)
        return search->seen == NULL || changes->count > 0;
    if (ids_contain(&search->namings, snapshot))
        return true;
    /* Schemas, tables, views and macros draw their ids from one counter, so the kind does not matter. */
    VECTOR_EACH (change, changes) {
        if (change->id == search->table_id)
            return true;
    }
    return false;
}

static void end_before(Search *search, const SnapshotRecord *record)
{
    search->next_start = record->snapshot.id;
    search->ended = true;
}

/* The snapshots of one batch that go into the page, each with the changes that the caller sees. */
typedef struct {
    SnapshotRecords records;
    VECTOR(Changes) changes;
} Found;

static bool consider(DbConnection *db, Arena *scratch, Search *search, SnapshotRecord *record, Found *found,
                     Error *error)
{
    int64_t changes_size = record->changes == NULL ? 0 : (int64_t)strlen(record->changes);
    Changes changes = changes_of(scratch, record);

    if (!history_hide_changes(db, scratch, search->seen, record, &changes, error))
        return false;
    if (is_wanted(search, record->snapshot.id, &changes)) {
        search->found_size += changes_size + (record->hides_note ? 0 : record->note_size);
        if (search->found_count == search->limit || (search->found_count > 0 && search->found_size > PAGE_TEXT_LIMIT)) {
            end_before(search, record);
            return true;
        }
        *VECTOR_ADD(scratch, &found->records) = *record;
        *VECTOR_ADD(scratch, &found->changes) = changes;
        search->found_count++;
    }
    search->searched_count++;
    search->searched_size += changes_size;
    search->unread.last = record->snapshot.id - 1;
    return true;
}

/* Notes are read last, and only for the snapshots that the page shows. */
static bool search_batch(Call *call, DbConnection *db, Arena *scratch, Search *search, JsonWriter *out)
{
    SnapshotRecords records;
    Found found = {0};

    if (!db_list_snapshots(db, scratch, search->unread, search->batch_size, &records, &call->error) ||
        !history_hide_unlogged(db, scratch, search->seen, &records, &call->error))
        return false;
    size_t next = 0;

    for (; next < records.count && !search->ended; next++) {
        SnapshotRecord *record = &records.items[next];

        if (search->searched_count == SEARCH_LIMIT || search->searched_size > SEARCH_SIZE_LIMIT ||
            (record->lacks_changes && search->found_count == search->limit))
            end_before(search, record);
        else if (record->lacks_changes)
            break;
        else if (!consider(db, scratch, search, record, &found, &call->error))
            return false;
    }
    search->ended |= next == records.count && (int64_t)records.count < search->batch_size;
    search->batch_size = MIN_OF((int64_t)next * 8, BATCH_SIZE_LIMIT);
    if (!db_load_snapshot_notes(db, scratch, &found.records, &call->error))
        return false;
    for (size_t i = 0; i < found.records.count; i++)
        write_record(call, out, &found.records.items[i], &found.changes.items[i]);
    return true;
}

static bool write_found(Call *call, DbConnection *db, Search *search, JsonWriter *out)
{
    Arena *scratch = arena_new();
    bool succeeded = true;

    json_begin_member_array(out, "snapshots");
    while (succeeded && !search->ended) {
        succeeded = search_batch(call, db, scratch, search, out);
        arena_reset(scratch);
    }
    json_end_array(out);
    arena_free(scratch);
    return succeeded;
}

bool read_snapshots(Call *call, DbConnection *db, JsonWriter *out)
{
    const char *table = call_query(call, "table");
    ObjectName name = {0};
    ListPage page;
    Snapshot newest;

    if (table != NULL && !object_name_parse(call->arena, table, &name, &call->error))
        return error_context(&call->error, "the query's table");
    if (!page_begin(call, name.text, &page) || !get_page_snapshot(call, db, &page, &newest))
        return false;
    Search search = {.table_id = NONE,
                     .unread = {0, page.start == NONE ? newest.id : page.start},
                     .batch_size = MIN_OF(page.limit + 1, BATCH_SIZE_LIMIT),
                     .limit = page.limit,
                     .next_start = NONE};

    if (!history_load_visible(call, db, &search.seen) ||
        (table != NULL && !narrow_to_table(call, db, &name, newest.id, &search)))
        return false;
    json_begin_object(out);
    if (!write_found(call, db, &search, out))
        return false;
    page_write_token(call, out, &page, search.next_start);
    json_end_object(out);
    return true;
}
