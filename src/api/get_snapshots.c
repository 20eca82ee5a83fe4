/* The history of a lake, and of one table. */
#include "get_common.h"
#include "handlers.h"

/* A page of a table's history looks at this many snapshots at most, so that a quiet table cannot hold a thread. */
#define SEARCH_LIMIT 20000
#define BATCH_SIZE 2000

typedef struct {
    int64_t table_id;        /* NONE takes every snapshot */
    IdList namings;          /* the snapshots that created or renamed the table; changes_made has no id for those */
    const SeenObjects *seen; /* NULL for a caller who sees everything */
    IdRange unread;
    int64_t room;      /* in the page */
    int64_t allowance; /* of snapshots to look at */
    int64_t next_start;
    bool ended;
} Search;

static void write_change(Call *call, JsonWriter *out, const Change *change)
{
    writer_begin_object(out);
    writer_member_text(out, "kind", change_kind_name(change->kind));
    if (change->kind == CHANGE_UNKNOWN) {
        writer_member_text(out, "text", change->name.items[0]);
    } else if (change->id != NONE) {
        writer_member_int(out, "id", change->id);
    } else if (change->kind == CHANGE_CREATED_SCHEMA) {
        get_write_schema_name(call, out, "schema", &change->name);
    } else {
        TextList schema = change->name;
        const char *name = schema.items[--schema.count];

        get_write_schema_name(call, out, "schema", &schema);
        writer_member_text(out, "name", name);
    }
    writer_end_object(out);
}

static Changes changes_of(Arena *arena, const SnapshotRecord *record)
{
    return record->changes == NULL || record->changes[0] == '\0' ? (Changes){0} : changes_parse(arena, record->changes);
}

static bool load_seen(Call *call, Store *store, const SeenObjects **seen)
{
    const Sight *sight;

    if (!store_load_sight(store, call->arena, call->rights, &sight, &call->error))
        return false;
    SeenObjects *loaded = sight == NULL ? NULL : ARENA_NEW(call->arena, SeenObjects);

    *seen = loaded;
    return sight == NULL || store_load_seen_objects(store, call->arena, sight, loaded, &call->error);
}

/* What a snapshot created is logged by its name alone. */
static bool sees_creation(Store *store, Arena *arena, const SeenObjects *seen, int64_t snapshot, const Change *change,
                          bool *sees, Error *error)
{
    size_t count;
    const Naming *namings = RUN_OF(&seen->namings, snapshot, snapshot, &count);
    Schema schema;

    for (size_t i = 0; i < count && !*sees; i++) {
        const char *name = namings[i].name;

        if (name == NULL ? change->kind != CHANGE_CREATED_SCHEMA
                         : change->kind == CHANGE_CREATED_SCHEMA ||
                               !text_equal(name, change->name.items[change->name.count - 1]))
            continue;
        if (store_load_schema(store, arena, namings[i].schema_id, &schema, error))
            *sees = text_equal(name_join(arena, &schema.name, name), name_join(arena, &change->name, NULL));
        else if (!error_is_unknown_name(error))
            return false;
    }
    return true;
}

/* Leaves out the changes that the caller may not see. If there are any, the author's words may be about those. */
static bool censor(Store *store, Arena *arena, const SeenObjects *seen, SnapshotRecord *record, Changes *changes,
                   Error *error)
{
    size_t kept = 0;

    if (seen == NULL)
        return true;
    VECTOR_EACH (change, changes) {
        bool sees = ids_contain(&seen->ids, change->id);

        if (change->id == NONE && change->kind != CHANGE_UNKNOWN &&
            !sees_creation(store, arena, seen, record->snapshot.id, change, &sees, error))
            return false;
        if (sees)
            changes->items[kept++] = *change;
    }
    if (kept == 0 || kept < changes->count)
        record->author = record->message = record->extra_info = NULL;
    changes->count = kept;
    return true;
}

static void write_record(Call *call, JsonWriter *out, const SnapshotRecord *record, const Changes *changes)
{
    writer_begin_object(out);
    writer_member_int(out, "id", record->snapshot.id);
    writer_key(out, "time");
    time_write_json(out, record->snapshot.time);
    writer_member_int(out, "schema_version", record->snapshot.schema_version);
    writer_member_text(out, "author", record->author);
    writer_member_text(out, "message", record->message);
    writer_member_text(out, "extra_info", record->extra_info);
    writer_member_array(out, "changes");
    VECTOR_EACH (change, changes)
        write_change(call, out, change);
    writer_end_array(out);
    writer_end_object(out);
}

bool read_snapshot(Call *call, Store *store, JsonWriter *out)
{
    SnapshotChoice choice = {.kind = AT_ID};
    Snapshot snapshot;
    SnapshotRecords records;
    const SeenObjects *seen;

    if (!get_snapshot_id(call, call->parameter, &choice.number) || !load_seen(call, store, &seen) ||
        !get_chosen_snapshot(call, store, &choice, &snapshot) ||
        !store_list_snapshots(store, call->arena, (IdRange){snapshot.id, snapshot.id}, 1, &records, &call->error))
        return false;
    /* The transaction that found the snapshot still sees it. */
    Changes changes = changes_of(call->arena, &records.items[0]);

    if (!censor(store, call->arena, seen, &records.items[0], &changes, &call->error))
        return false;
    write_record(call, out, &records.items[0], &changes);
    return true;
}

static bool narrow_to_table(Call *call, Store *store, const ObjectName *name, int64_t snapshot, Search *search)
{
    TableHistory history;

    if (!store_find_table(store, call->arena, call->rights, name, snapshot, &search->table_id, &call->error) ||
        !store_load_table(store, call->arena, search->table_id, &history, &call->error))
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

static bool search_batch(Call *call, Store *store, Arena *scratch, Search *search, JsonWriter *out)
{
    int64_t size = search->table_id == NONE && search->seen == NULL ? MIN_OF(search->room + 1, BATCH_SIZE) : BATCH_SIZE;
    SnapshotRecords records;

    if (!store_list_snapshots(store, scratch, search->unread, size, &records, &call->error))
        return false;
    search->ended = (int64_t)records.count < size;
    VECTOR_EACH (record, &records) {
        Changes changes = changes_of(scratch, record);

        if (!censor(store, scratch, search->seen, record, &changes, &call->error))
            return false;
        bool wanted = is_wanted(search, record->snapshot.id, &changes);

        if (search->allowance == 0 || (wanted && search->room == 0)) {
            search->next_start = record->snapshot.id;
            search->ended = true;
            break;
        }
        if (wanted)
            write_record(call, out, record, &changes);
        search->room -= wanted;
        search->allowance--;
        search->unread.last = record->snapshot.id - 1;
    }
    return true;
}

static bool write_found(Call *call, Store *store, Search *search, JsonWriter *out)
{
    Arena *scratch = arena_new();
    bool succeeded = true;

    writer_member_array(out, "snapshots");
    while (succeeded && !search->ended) {
        succeeded = search_batch(call, store, scratch, search, out);
        arena_reset(scratch);
    }
    writer_end_array(out);
    arena_free(scratch);
    return succeeded;
}

bool read_snapshots(Call *call, Store *store, JsonWriter *out)
{
    const char *table = call_query(call, "table");
    ObjectName name = {0};
    Page page;
    Snapshot newest;

    if (table != NULL && !object_name_parse(call->arena, table, &name, &call->error))
        return error_context(&call->error, "the query's table");
    if (!page_begin(call, name.text, &page) || !get_page_snapshot(call, store, &page, &newest))
        return false;
    Search search = {.table_id = NONE,
                     .unread = {0, page.start == NONE ? newest.id : page.start},
                     .room = page.limit,
                     .allowance = SEARCH_LIMIT,
                     .next_start = NONE};

    if (!load_seen(call, store, &search.seen) ||
        (table != NULL && !narrow_to_table(call, store, &name, newest.id, &search)))
        return false;
    writer_begin_object(out);
    if (!write_found(call, store, &search, out))
        return false;
    page_write_token(call, out, &page, search.next_start);
    writer_end_object(out);
    return true;
}
