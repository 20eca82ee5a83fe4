/*
 * The history of a lake, or of one table. PostgreSQL cannot filter the change log, so a page is found by reading
 * batches of snapshots backwards, and keeping those that the caller asked for and may see.
 */
#include <string.h>

#include "actions.h"
#include "hiding.h"
#include "read.h"
#include "tarn/db/actions.h"
#include "tarn/db/list.h"

/* A page looks at this many snapshots at most, so that the history of a quiet table cannot hold a worker for long. */
#define SEARCH_LIMIT 20000
/* The same for the bytes of their lists of changes. */
#define SEARCH_SIZE_LIMIT (INT64_C(64) << 20)
#define BATCH_SIZE_LIMIT 2000

typedef struct {
    const ReadTransaction *transaction;
    const VisibleHistory *visible; /* NULL for a caller who sees everything */
    const TableHistory *table;     /* NULL for the whole lake */
    bool keeps_hidden;             /* also a snapshot in which the caller sees no change */
    bool with_actions;
    int64_t limit;
    IdRange unread;
    int64_t batch_size;
    int64_t searched_count, searched_size;
    bool has_ended;
    SnapshotList *page;
    int64_t page_size; /* the bytes of its changes and notes */
    IdList note_ids;   /* for each snapshot of the page: its id, or NONE if its note is hidden */
} HistorySearch;

static bool load_visible_history(const Rights *rights, HistorySearch *search, Error *error)
{
    DbConnection *db = search->transaction->db;
    Arena *arena = search->transaction->arena;
    const Visibility *visibility;

    if (!db_load_visibility(db, arena, rights, &visibility, error))
        return false;
    if (visibility == NULL)
        return true;
    VisibleHistory *visible = ARENA_NEW(arena, VisibleHistory);

    search->visible = visible;
    db_read_schemas(db, arena, &visibility->known_schemas, &visible->schemas);
    return db_load_visible_objects(db, arena, visibility, &visible->objects, error);
}

static bool is_wanted(const HistorySearch *search, int64_t snapshot, const Changes *changes)
{
    if (search->table == NULL)
        return search->visible == NULL || search->keeps_hidden || changes->count > 0;
    return browse_changes_table(search->table, snapshot, changes);
}

static Changes copy_changes(Arena *arena, const Changes *changes)
{
    Changes copy = {ARENA_ARRAY(arena, Change, changes->count), changes->count, changes->count};

    for (size_t i = 0; i < changes->count; i++) {
        const Change *change = &changes->items[i];

        copy.items[i] = (Change){.kind = change->kind, .id = change->id};
        VECTOR_EACH (part, &change->name)
            *VECTOR_ADD(arena, &copy.items[i].name) = arena_copy_text(arena, *part);
    }
    return copy;
}

static void end_page_before(HistorySearch *search, const SnapshotRecord *record)
{
    search->page->next.start = record->snapshot.id;
    search->has_ended = true;
}

/* Adds the snapshot to the page, passes over it, or ends the page before it. */
static void examine(HistorySearch *search, Arena *scratch, const SnapshotRecord *record, bool has_hidden_unlogged,
                    bool follows_gap)
{
    Arena *arena = search->transaction->arena;
    int64_t id = record->snapshot.id;
    int64_t changes_size = record->changes == NULL ? 0 : (int64_t)strlen(record->changes);
    Changes changes = changes_size == 0 ? (Changes){0} : changes_parse(scratch, record->changes);
    bool shows_note = search->visible == NULL || (hide_changes(search->visible, id, &changes) && !has_hidden_unlogged);
    bool is_own = is_wanted(search, id, &changes);

    if (is_own || follows_gap) {
        int64_t count = (int64_t)search->page->snapshots.count;

        shows_note = shows_note && is_own; /* otherwise it is about something else */
        search->page_size += changes_size + (shows_note ? record->note_size : 0);
        if (count == search->limit || (count > 0 && search->page_size > PAGE_TEXT_LIMIT)) {
            end_page_before(search, record);
            return;
        }
        *VECTOR_ADD(arena, &search->page->snapshots) = (SnapshotDescription){
            .snapshot = record->snapshot, .changes = copy_changes(arena, &changes), .follows_gap = follows_gap};
        *VECTOR_ADD(arena, &search->note_ids) = shows_note ? id : NONE;
    }
    search->searched_count++;
    search->searched_size += changes_size;
    search->unread.last = id - 1;
}

static bool search_batch(HistorySearch *search, Arena *scratch, Error *error)
{
    DbConnection *db = search->transaction->db;
    SnapshotRecords records;
    IdList hidden_unlogged = {0}; /* the snapshots that also changed a tag, or an option of a hidden object */
    IdList after_gaps = {0};
    size_t examined = 0;

    if (!db_list_snapshots(db, scratch, search->unread, search->batch_size, &records, error))
        return false;
    if (records.count > 0) {
        IdRange batch = {records.items[records.count - 1].snapshot.id, records.items[0].snapshot.id};

        if (search->with_actions)
            db_read_snapshots_after_gaps(db, scratch, batch, &after_gaps);
        if (search->visible == NULL
                ? !db_flush(db, error)
                : !db_find_unlogged_changes(db, scratch, batch, &search->visible->objects.ids, &hidden_unlogged, error))
            return false;
    }
    for (; examined < records.count && !search->has_ended; examined++) {
        const SnapshotRecord *record = &records.items[examined];
        bool is_full = (int64_t)search->page->snapshots.count == search->limit;

        if (search->searched_count == SEARCH_LIMIT || search->searched_size > SEARCH_SIZE_LIMIT ||
            (record->lacks_changes && is_full))
            end_page_before(search, record);
        else if (record->lacks_changes)
            break;
        else
            examine(search, scratch, record, ids_contain(&hidden_unlogged, record->snapshot.id),
                    ids_contain(&after_gaps, record->snapshot.id));
    }
    if (examined == records.count && (int64_t)records.count < search->batch_size)
        search->has_ended = true;
    search->batch_size = MIN_OF((int64_t)examined * 8, BATCH_SIZE_LIMIT);
    return true;
}

/* Notes can be long, so they are read last, and only those that the page shows. */
static bool complete_page(const HistorySearch *search, Error *error)
{
    DbConnection *db = search->transaction->db;
    Arena *arena = search->transaction->arena;
    const char **callers = ARENA_ARRAY(arena, const char *, search->note_ids.count);
    ActionScope scope = {.visible = search->visible, .table_id = search->table == NULL ? NONE : search->table->id};
    CommitNote *notes;

    db_read_has_actions(db, &scope.has_records);
    if (!db_load_snapshot_notes(db, arena, &search->note_ids, &notes, error))
        return false;
    if (scope.has_records)
        db_read_callers(db, arena, &search->note_ids, callers);
    if (!db_flush(db, error))
        return false;
    for (size_t i = 0; i < search->page->snapshots.count; i++) {
        search->page->snapshots.items[i].note = notes[i];
        search->page->snapshots.items[i].caller = callers[i];
    }
    return !search->with_actions || actions_describe(db, arena, &scope, search->page, error);
}

static bool search_history(const Rights *rights, HistorySearch *search, Error *error)
{
    Arena *scratch = arena_new();
    bool succeeded = load_visible_history(rights, search, error);

    *search->page = (SnapshotList){.next = browse_next_page(search->transaction, NONE)};
    /* One more than the page shows whether another page follows. */
    search->batch_size = MIN_OF(search->limit + 1, BATCH_SIZE_LIMIT);
    while (succeeded && !search->has_ended) {
        succeeded = search_batch(search, scratch, error);
        arena_reset(scratch);
    }
    arena_free(scratch);
    return succeeded && complete_page(search, error);
}

static bool list_snapshots(ReadTransaction *transaction, const Rights *rights, const SnapshotListRequest *request,
                           SnapshotList *list, Error *error)
{
    const PageCursor *cursor = &request->page.cursor;
    HistorySearch search = {.transaction = transaction,
                            .with_actions = request->with_actions,
                            .limit = page_limit(&request->page),
                            .page = list};
    Table table;

    if (!browse_begin_page(transaction, &request->at, cursor, error))
        return false;
    search.unread = (IdRange){0, cursor->start == NONE ? transaction->snapshot.id : cursor->start};
    if (request->table != NULL) {
        if (!definition_find(transaction, rights, request->table, transaction->snapshot.id, &table, error))
            return false;
        search.table = table.history;
        search.unread.first = table.history->versions.items[0].life.begin;
    }
    return search_history(rights, &search, error);
}

bool catalog_list_snapshots(const CatalogSession *session, const SnapshotListRequest *request, SnapshotList *list,
                            Error *error)
{
    ReadTransaction transaction;

    if (!browse_connect(session, &transaction, error))
        return false;
    bool listed = list_snapshots(&transaction, session->rights, request, list, error);

    db_release(transaction.db);
    return listed;
}

bool catalog_describe_snapshot(const CatalogSession *session, int64_t id, SnapshotDescription *description,
                               Error *error)
{
    ReadTransaction transaction;
    SnapshotList list;
    HistorySearch search = {
        .transaction = &transaction, .keeps_hidden = true, .limit = 1, .unread = {id, id}, .page = &list};

    if (!browse_connect(session, &transaction, error))
        return false;
    bool found = read_transaction_begin(&transaction, &(SnapshotChoice){.kind = AT_ID, .number = id}, error) &&
                 search_history(session->rights, &search, error);

    db_release(transaction.db);
    /* The search ran in the transaction that found the snapshot, so the list has it. */
    if (found)
        *description = list.snapshots.items[0];
    return found;
}
