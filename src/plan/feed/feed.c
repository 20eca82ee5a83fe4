/* Finding a page of the change feed: its table, its range of snapshots, and which files and rows it needs. */
#include "tarn/plan/feed.h"

#include "tarn/db/consumers.h"
#include "tarn/db/feed.h"

#define LOG_CHUNK 5000
/* How much of the log one page reads, forwards and again backwards. */
#define LOG_SPAN 200000

bool feed_find_table(ReadTransaction *transaction, const Rights *rights, const ObjectName *name, int64_t table_id,
                     int64_t snapshot, const TableHistory **history, Error *error)
{
    Table table;

    if (name == NULL) {
        if (definition_find_by_id(transaction, rights, table_id, history, error))
            return true;
        if (error->code == ERROR_TABLE_NOT_FOUND)
            error_prefix_key(error, "table_id");
        return false;
    }
    if (!definition_find(transaction, rights, name, snapshot, &table, error))
        return error_under_key(error, "table");
    *history = table.history;
    if (table_id == NONE || table.id == table_id)
        return true;
    error_fill(error, ERROR_CONFLICT, "%s is table %" PRId64 " at snapshot %" PRId64 ", not table %" PRId64, name->text,
               table.id, snapshot, table_id);
    return error_under_key(error, "table_id");
}

/* The name is that at the end of the range or, for a table renamed or dropped within it, that at its start. */
static bool find_table(ReadTransaction *transaction, const FeedRequest *request, const FeedPage *page,
                       const TableHistory **history, Error *error)
{
    const ObjectName *name = request->table;
    int64_t earlier = NONE;
    Table table;

    if (name != NULL && page->after != NONE) {
        if (definition_find(transaction, request->rights, name, page->after, &table, error))
            earlier = table.id;
        else if (!error_is_unknown_name(error))
            return false;
    }
    if (earlier != NONE && earlier == request->table_id)
        name = NULL;
    if (!feed_find_table(transaction, request->rights, name, request->table_id, page->last.id, history, error))
        return earlier != NONE && request->table_id == NONE && error_is_unknown_name(error) &&
               feed_find_table(transaction, request->rights, NULL, earlier, page->last.id, history, error);
    if (earlier == NONE || earlier == (*history)->id || request->table_id != NONE)
        return true;
    error_fill(error, ERROR_CONFLICT,
               "%s was table %" PRId64 " at snapshot %" PRId64 ", but is table %" PRId64 " at snapshot %" PRId64,
               request->table->text, earlier, page->after, (*history)->id, page->last.id);
    error_fill_hint(error, "each has a feed of its own: choose one with table_id");
    return error_under_key(error, "table");
}

static bool point_at_range_end(Arena *arena, const char *side, const SnapshotChoice *choice, Error *error)
{
    static const char *const KEYS[] = {[AT_ID] = "snapshot", [AT_TIME] = "timestamp", [AT_TAG] = "tag"};

    if (error->code == ERROR_SNAPSHOT_NOT_FOUND || error->code == ERROR_SNAPSHOT_EXPIRED ||
        error->code == ERROR_CONFLICT)
        error_prefix_key(error, arena_printf(arena, "%s_%s", side, KEYS[choice->kind]));
    return false;
}

/* Leaves `after` NONE if the request does not give it. An id may have expired if the table is younger. */
static bool find_ends(ReadTransaction *transaction, const FeedRequest *request, FeedPage *page, Error *error)
{
    Arena *arena = transaction->arena;
    SnapshotLookup after;

    page->after = NONE;
    read_transaction_queue_begin(transaction, &request->through);
    if (request->after.kind != AT_HEAD)
        db_look_up_snapshot(transaction->db, &request->after, &after);
    if (!read_transaction_await_begin(transaction, error))
        return point_at_range_end(arena, "through", &request->through, error);
    page->last = transaction->snapshot;
    if (request->after.kind == AT_HEAD)
        return true;
    page->after = request->after.kind == AT_ID ? request->after.number : after.snapshot.id;
    return snapshot_lookup_check(&request->after, &after, error) ||
           (request->after.kind == AT_ID && error->code == ERROR_SNAPSHOT_EXPIRED) ||
           point_at_range_end(arena, "after", &request->after, error);
}

/* Leaves `after` NONE for a new consumer. One that last took the name to mean another table is refused. */
static bool find_position(DbConnection *db, Arena *arena, const FeedRequest *request, const TableHistory *history,
                          FeedPage *page, Error *error)
{
    IdList predecessors = {0};
    Table table;

    db_read_consumer(db, history->id, request->consumer, &page->after);
    if (!db_flush(db, error))
        return false;
    bool never_renamed = history->versions.count == 1;

    if ((page->after != NONE && never_renamed) || request->table_id != NONE ||
        !history_table_at(arena, history, page->last.id, &table))
        return true;
    db_read_consumer_predecessors(db, arena, history->id, table.version, request->consumer, &predecessors);
    if (!db_flush(db, error))
        return false;
    if (predecessors.count == 0)
        return true;
    error_fill(error, ERROR_CONFLICT,
               "%s has been replaced: consumer \"%s\" followed table %" PRId64
               ", and the name now means table %" PRId64,
               table.version->text, request->consumer, predecessors.items[0], history->id);
    error_fill_hint(error, "empty your copy, delete the consumer (drop_consumer in Python) and follow the name again; "
                           "or choose a table with table_id");
    return error_under_key(error, "table");
}

static bool refuse_expired(const FeedPage *page, Error *error)
{
    error_fill(error, ERROR_SNAPSHOT_EXPIRED,
               "the changes of table %s after snapshot %" PRId64 " are not all known, because snapshots have expired",
               page->table.version->text, page->after);
    return error_hint(error, "read the whole table at one snapshot, and follow its changes from there");
}

/* Narrows the range to the table's life. */
static bool fit_to_table(DbConnection *db, Arena *arena, const TableHistory *history, FeedPage *page, Error *error)
{
    const TableVersion *newest = &history->versions.items[history->versions.count - 1];
    int64_t created = history->versions.items[0].life.begin;

    if (page->after > page->last.id)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "the range starts after snapshot %" PRId64 ", but ends with snapshot %" PRId64, page->after,
                         page->last.id);
    page->first_needed = MAX_OF(page->after, created);
    page->after = MAX_OF(page->after, created - 1);
    page->dropped = newest->life.end <= page->last.id;
    if (page->dropped && page->after >= newest->life.end - 1) {
        error_fill(error, ERROR_TABLE_NOT_FOUND, "table %s was dropped in snapshot %" PRId64, newest->text,
                   newest->life.end);
        return error_hint(
            error, "if another table has replaced it, empty your copy, delete its consumer and follow the name again");
    }
    if (page->dropped &&
        !db_find_snapshot(db, &(SnapshotChoice){.kind = AT_ID, .number = newest->life.end - 1}, &page->last, error))
        return false;
    if (!history_table_at(arena, history, page->last.id, &page->table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "table %s did not exist at snapshot %" PRId64, newest->text,
                         page->last.id);
    table_widen_types(&page->table, page->after, page->last.id);
    return true;
}

/* A reader has dropped such a column from its copy, so a row that is otherwise the same has news for it. */
static bool brings_column_back(const TableHistory *history, int64_t snapshot)
{
    VECTOR_EACH (begun, &history->columns) {
        int64_t last_end = NONE;

        for (size_t i = 0; begun->life.begin == snapshot && i < history->columns.count; i++) {
            const ColumnVersion *earlier = &history->columns.items[i];

            if (earlier->column.id == begun->column.id && earlier->life.begin < snapshot)
                last_end = MAX_OF(last_end, earlier->life.end);
        }
        if (last_end != NONE && last_end < snapshot)
            return true;
    }
    return false;
}

/* A change that is not understood may have inserted and deleted rows, so the reader is told to look. */
static void note_snapshot(Arena *arena, FeedPage *page, int64_t snapshot, TableEffects effects)
{
    bool inserts = (effects.possible & EFFECT_INSERTS) != 0;
    bool deletes = (effects.possible & EFFECT_DELETES) != 0;
    bool alters = (effects.certain & EFFECT_ALTERS) != 0;

    VECTOR_EACH (version, &page->table.history->versions)
        alters |= version->life.begin == snapshot;
    if (inserts)
        *VECTOR_ADD(arena, &page->inserting) = snapshot;
    if (deletes)
        *VECTOR_ADD(arena, &page->deleting) = snapshot;
    if (alters)
        *VECTOR_ADD(arena, &page->altering) = snapshot;
    if (inserts || deletes || alters)
        *VECTOR_ADD(arena, &page->snapshots) = snapshot;
    /* DuckLake's log has no entry for a restore, a publish or a revert. This is how they look. */
    if (inserts && deletes && alters && !brings_column_back(page->table.history, snapshot))
        *VECTOR_ADD(arena, &page->repeating) = snapshot;
}

/* Moves `through` on to `end`, or until the page has `limit` snapshots. */
static bool read_forwards(DbConnection *db, Arena *arena, Arena *scratch, int64_t end, int64_t limit, FeedPage *page,
                          Error *error)
{
    for (int64_t read = 0; page->through < end && read < LOG_SPAN; read += LOG_CHUNK, arena_reset(scratch)) {
        ChangeLog log = {0};

        db_read_change_log(db, scratch, page->through, end, LOG_CHUNK, &log);
        if (!db_flush(db, error))
            return false;
        if (log.count == 0)
            return refuse_expired(page, error);
        VECTOR_EACH (entry, &log) {
            Changes changes = changes_parse(scratch, entry->text);

            if (entry->previous != page->through)
                return refuse_expired(page, error);
            page->through = entry->snapshot;
            if (!entry->borders_gap)
                note_snapshot(arena, page, page->through, changes_effects_on_table(&changes, page->table.id));
            if ((int64_t)page->snapshots.count == limit)
                return true;
        }
    }
    return true;
}

/*
 * After a failover, some snapshot ids may have been given out twice. A reader that sends only an id could not go on
 * from one of those, so a page does not end on one.
 */
static bool fill_page(DbConnection *db, Arena *arena, Arena *scratch, int64_t limit, FeedPage *page, Error *error)
{
    SnapshotLookup through = {.snapshot = page->last};

    page->through = page->after;
    for (int64_t end = page->last.id; end != NONE; end = through.end_of_gap, limit = FOREVER) {
        if (!read_forwards(db, arena, scratch, MIN_OF(end, page->last.id), limit, page, error))
            return false;
        if (page->through == page->last.id)
            break;
        db_look_up_snapshot(db, &(SnapshotChoice){.kind = AT_ID, .number = page->through}, &through);
        if (!db_flush(db, error))
            return false;
    }
    page->through_time = page->through == page->last.id ? page->last.time : through.snapshot.time;
    return true;
}

/*
 * DuckDB 1.5 writes a snapshot id into each row of a delete file before it commits. If another writer takes that id,
 * DuckDB commits under a later one and leaves the file as it is, and a reader may be past the old id by then. So this
 * moves `deletes_after` back to the table's last known delete: every id since then is still to be reported.
 */
static bool read_backwards(DbConnection *db, Arena *scratch, FeedPage *page, Error *error)
{
    int64_t created = page->table.history->versions.items[0].life.begin;
    int64_t snapshots_left = page->deleting.count > 0 ? LOG_SPAN : 0;

    page->deletes_after = page->after;
    for (int64_t span = 16; snapshots_left > 0 && page->deletes_after > created; arena_reset(scratch)) {
        int64_t stop = MAX_OF(created, page->deletes_after - span);
        ChangeLog log = {0};

        db_read_change_log(db, scratch, stop, page->deletes_after, span, &log);
        if (!db_flush(db, error))
            return false;
        for (size_t i = log.count; i > 0 && log.items[i - 1].snapshot == page->deletes_after; i--) {
            const LoggedChanges *entry = &log.items[i - 1];
            Changes changes = changes_parse(scratch, entry->text);

            if (!entry->borders_gap &&
                (changes_effects_on_table(&changes, page->table.id).possible & EFFECT_DELETES) != 0)
                break;
            page->deletes_after = entry->previous;
        }
        if (page->deletes_after > stop)
            break;
        snapshots_left -= span;
        span = MIN_OF(span * 8, LOG_CHUNK);
    }
    return true;
}

bool feed_check_unexpired(DbConnection *db, const FeedPage *page, Error *error)
{
    int64_t count;

    db_count_snapshots(db, page->first_needed, page->through, &count);
    return db_flush(db, error) && (count > page->through - page->first_needed || refuse_expired(page, error));
}

bool feed_find_page(ReadTransaction *transaction, const FeedRequest *request, FeedPage *page, Error *error)
{
    DbConnection *db = transaction->db;
    Arena *arena = transaction->arena;
    const TableHistory *history;
    SnapshotLookup after;

    *page = (FeedPage){0};
    if (!find_ends(transaction, request, page, error) || !find_table(transaction, request, page, &history, error))
        return false;
    if (page->after == NONE && request->consumer != NULL && !find_position(db, arena, request, history, page, error))
        return false;
    if (!fit_to_table(db, arena, history, page, error))
        return false;
    Arena *scratch = arena_new();

    db_look_up_snapshot(db, &(SnapshotChoice){.kind = AT_ID, .number = page->after}, &after);
    bool found = fill_page(db, arena, scratch, request->limit, page, error) &&
                 read_backwards(db, scratch, page, error) && feed_check_unexpired(db, page, error) &&
                 (page->repeating.count == 0 ||
                  db_load_replaced_files(db, arena, page->table.id, &page->repeating, &page->replaced_files, error));

    arena_free(scratch);
    page->first_new_file_id = found && after.found ? after.snapshot.next_file_id : 0;
    return found;
}

ScanRequest feed_scan_request(const FeedPage *page)
{
    const TableVersion *version = page->table.version;

    return (ScanRequest){
        .table = {version->schema.name, version->name, version->text},
        .table_id = page->table.id,
        .all_columns = true,
        .since = page->after,
        .first_file_id = page->deleting.count == 0 ? page->first_new_file_id : 0,
    };
}

static bool any_between(const IdList *snapshots, int64_t first, int64_t last)
{
    size_t position = ids_lower_bound(snapshots->items, snapshots->count, first);

    return position < snapshots->count && snapshots->items[position] <= last;
}

bool feed_needs_file(const FeedPage *page, const PlannedFile *planned)
{
    Lifetime life = planned->file.life;

    /* One commit added and dropped it, so clean-up may remove it while that snapshot remains. */
    if (life.begin >= life.end)
        return false;
    if (any_between(&page->inserting, life.begin, MAX_OF(life.begin, planned->file.partial_max)) ||
        ids_contain(&page->deleting, life.end))
        return true;
    for (size_t i = 0; i < planned->delete_file_count; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        /* It may be backdated, and its partial_max may be missing. Only its id shows that it holds nothing new. */
        if (file->id >= page->first_new_file_id && any_between(&page->deleting, file->life.begin, life.end))
            return true;
    }
    for (size_t i = 0; i < planned->delete_count; i++) {
        if (ids_contain(&page->deleting, planned->deletes[i].snapshot))
            return true;
    }
    return false;
}
