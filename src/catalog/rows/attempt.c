#include "attempt.h"

#include <limits.h>
#include <string.h>

#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/commit/loaded_files.h"
#include "tarn/db/define.h"
#include "tarn/db/write.h"

/* Unless the option data_inlining_row_limit is set. */
#define INLINED_ROW_LIMIT 1000
#define FOLDER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Tarn writes no encrypted files, so there it inlines whatever it can. */
static size_t inlined_row_limit(const LakeHandle *lake, const DbConnection *db, const RowsAttempt *attempt)
{
    const char *option = options_find(&attempt->destination.options, "data_inlining_row_limit");
    int64_t limit = INLINED_ROW_LIMIT;
    Error ignored;

    if (attempt->destination.exists && !db_check_inlinable(db, attempt->arena, &attempt->destination.table, &ignored))
        return 0;
    if (option != NULL)
        (void)text_to_count(option, &limit);
    return limit > 0 && database_is_encrypted(lake->database) ? INT64_MAX : (size_t)limit;
}

static bool find_source(const PendingRows *pending, DbConnection *db, RowsAttempt *attempt)
{
    const Upload *upload = &pending->posted->upload;
    Bytes body = pending->body.bytes;
    size_t tail_size = MIN_OF(body.size, LOADED_TAIL_SIZE);

    if (upload->source == NULL)
        return true;
    *VECTOR_ADD(attempt->arena, &attempt->source) =
        loaded_file_describe_upload(lake_data_path(pending->session->lake), upload, (int64_t)body.size,
                                    (Bytes){body.data + body.size - tail_size, tail_size});
    return !upload->options.skip_loaded || !attempt->destination.exists ||
           loaded_files_find(db, attempt->arena, attempt->destination.table.id, &attempt->source, &attempt->is_loaded,
                             pending->posted->error);
}

bool attempt_find_table(const PendingRows *pending, RowsAttempt *attempt)
{
    const CatalogSession *session = pending->session;
    InliningSlot read = {.lake = session->lake, .read_at = clock_monotonic_micros()};
    Error *error = pending->posted->error;
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool found =
        destination_find(session, db, attempt->arena, &pending->posted->upload, &attempt->destination, error) &&
        find_source(pending, db, attempt);

    if (found)
        attempt->inlined_row_limit = inlined_row_limit(session->lake, db, attempt);
    db_release(db);
    if (found && attempt->destination.exists) {
        read.table_id = attempt->destination.table.id;
        read.row_limit = (int64_t)attempt->inlined_row_limit;
        inlining_note(&session->catalog->uploads->inlining, read);
    }
    return found;
}

/* The folder that create_table would choose. */
static void place_new_table(const Upload *upload, RowsAttempt *attempt)
{
    const char *name = upload->table.name;
    size_t plain = strspn(name, FOLDER_CHARACTERS);

    if (name[plain] != '\0' || plain > NAME_MAX)
        name = attempt->uuid = uuid_random(attempt->arena);
    attempt->folder = arena_printf(attempt->arena, "%s%s/", attempt->destination.schema.path, name);
    column_plan_number(&attempt->plan, 1);
}

/* The files need the ids before the commit does. Files may have ids that no column ever had. */
static bool number_new_columns(const PendingRows *pending, RowsAttempt *attempt)
{
    const Table *table = &attempt->destination.table;
    Error *error = pending->posted->error;
    int64_t highest = 0;
    DbConnection *db;

    if (!history_check_level(table->history, pending->session->rights, LEVEL_ADMIN, pending->posted->upload.table.text,
                             error))
        return error_context(error, "merge_schema would change column %.200s", attempt->plan.changes.items[0].path);
    if (!session_borrow_db(pending->session, &db, error))
        return false;
    db_read_highest_field_id(db, table->id, attempt->destination.head.next_file_id, &highest);
    bool read = db_flush(db, error);

    db_release(db);
    column_plan_number(&attempt->plan, MAX_OF(highest, history_last_column_id(table->history)) + 1);
    return read;
}

bool attempt_plan(const PendingRows *pending, RowsAttempt *attempt)
{
    const Destination *destination = &attempt->destination;
    Table *table = &attempt->table;

    *table = destination->exists ? destination->table : (Table){.id = NONE};
    if (!rows_plan_columns(attempt->arena, &pending->body, table->columns, table->column_count, &attempt->plan,
                           pending->posted->error))
        return false;
    table->columns = attempt->plan.columns;
    table->column_count = attempt->plan.count;
    if (!destination->exists) {
        place_new_table(&pending->posted->upload, attempt);
        return true;
    }
    attempt->folder = table->version->path;
    return attempt->plan.changes.count == 0 || number_new_columns(pending, attempt);
}

bool attempt_changes_definition(const RowsAttempt *attempt)
{
    return !attempt->destination.exists || attempt->plan.changes.count > 0;
}

bool attempt_finds_change(const RowsAttempt *earlier, const RowsAttempt *later)
{
    const Destination *then = &earlier->destination;
    const Destination *now = &later->destination;

    if (!then->exists || !now->exists)
        return then->exists != now->exists;
    return then->table.id != now->table.id ||
           history_first_change(now->table.history, (IdRange){then->head.id + 1, now->head.id}) != FOREVER;
}

bool attempt_can_keep_files(const RowsAttempt *earlier, const RowsAttempt *later)
{
    const Table *then = &earlier->table;
    const Table *now = &later->table;
    bool is_same =
        text_equal(earlier->folder, later->folder) && then->column_count == now->column_count &&
        (then->partitioning == NULL ? now->partitioning == NULL
                                    : now->partitioning != NULL && then->partitioning->id == now->partitioning->id) &&
        (now->sorting == NULL || (then->sorting != NULL && then->sorting->id == now->sorting->id));

    for (size_t i = 0; is_same && i < now->column_count; i++)
        is_same = column_reads_alike(&then->columns[i], &now->columns[i]);
    return is_same;
}

bool attempt_write_files(const LakeHandle *lake, const RowsAttempt *attempt, const RowBody *body, WrittenRows *written,
                         BadRows *bad_rows, Error *error)
{
    FileDestination destination = {.table = &attempt->table,
                                   .folder = attempt->folder,
                                   .options = &attempt->destination.options,
                                   .refuses_links = lake->context.refuses_links,
                                   .space = &lake->catalog->uploads->space};

    if (database_is_encrypted(lake->database)) {
        error_fill(error, ERROR_UNSUPPORTED, "these rows need a file, and Tarn writes none in an encrypted lake");
        return error_hint(error, "send less than %zu MiB at a time, to a table that inlines rows",
                          SMALL_UPLOAD_LIMIT / MEBIBYTE);
    }
    return ownership_check(lake->context.ownership, error) &&
           rows_write_files(attempt->arena, body, &destination, written, bad_rows, error);
}

static void add_change(PendingRows *pending, const ColumnChange *change)
{
    Operation *operation = pending_add_operation(pending, change->is_new ? OP_ADD_COLUMN : OP_ALTER_COLUMN);

    if (change->is_new) {
        operation->add_column.column = *change->column;
        operation->add_column.column.name = change->path;
    } else {
        operation->alter_column.column = change->path;
        operation->alter_column.new_type = change->column;
    }
}

void attempt_begin_request(PendingRows *pending, const RowsAttempt *attempt)
{
    const Destination *destination = &attempt->destination;

    pending_begin_request(pending);
    if (destination->exists) {
        RequireUnchanged *require = &pending_add_operation(pending, OP_REQUIRE_UNCHANGED)->require_unchanged;

        require->table.id = destination->table.id;
        require->since = destination->head.id;
    } else {
        CreateTable *create = &pending_add_operation(pending, OP_CREATE_TABLE)->create_table;

        create->columns.items = attempt->plan.columns;
        create->columns.count = attempt->plan.count;
        create->folder = attempt->folder;
        create->uuid = attempt->uuid;
    }
    VECTOR_EACH (change, &attempt->plan.changes)
        add_change(pending, change);
    if (attempt->source.count > 0) {
        NoteLoadedFiles *note = &pending_add_operation(pending, OP_NOTE_LOADED_FILES)->note_loaded_files;

        note->files = attempt->source;
        note->new_at = pending->posted->upload.options.skip_loaded ? destination->head.id : NONE;
    }
}
