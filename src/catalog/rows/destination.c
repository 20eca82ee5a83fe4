/* Finding the table for a body of rows, and checking the caller's rights before any of it is stored. */
#include "destination.h"

#include "tarn/base/text.h"
#include "tarn/db/idempotency.h"
#include "tarn/db/list.h"
#include "tarn/plan/definitions.h"

/* The refusal is the same whether or not the schema exists. */
static bool find_schema(const ReadTransaction *transaction, const Rights *rights, const TextList *name, Schema *schema,
                        Error *error)
{
    bool found = db_find_schema(transaction->db, transaction->arena, name, transaction->head.id, schema, error);

    return rights_check_found_schema(rights, found ? &schema->lineage : NULL, name_join(transaction->arena, name, NULL),
                                     error);
}

/*
 * Looking the table up has left it in the cache, for the next small body. But the cache can miss a change, and a new
 * column would then get the id of one that exists.
 */
static bool read_afresh(const ReadTransaction *transaction, const ObjectName *name, Table *table, Error *error)
{
    TableHistory *history = ARENA_NEW(transaction->arena, TableHistory);

    return db_load_table(transaction->db, transaction->arena, table->id, history, error) &&
           (history_table_at(transaction->arena, history, transaction->head.id, table) ||
            rights_hide_table(name->text, error));
}

static bool find(ReadTransaction *transaction, const Rights *rights, const Upload *upload, Destination *destination,
                 Error *error)
{
    const ObjectName *name = &upload->table;
    Table *table = &destination->table;

    if (!read_transaction_begin(transaction, NULL, error))
        return false;
    *destination = (Destination){.head = transaction->head};
    destination->exists = definition_find(transaction, rights, name, transaction->head.id, table, error);
    if (destination->exists) {
        if (!history_check_level(table->history, rights, LEVEL_WRITE, name->text, error) ||
            !read_afresh(transaction, name, table, error))
            return false;
        destination->schema = table->version->schema;
    } else if (!upload->options.create || !error_is_unknown_name(error)) {
        if (error->code == ERROR_TABLE_NOT_FOUND && error->hint[0] == '\0')
            error_fill_hint(error, "with create=true, the table is made from the rows");
        return false;
    } else if (!find_schema(transaction, rights, &name->schema, &destination->schema, error)) {
        return false;
    }
    db_read_options(transaction->db, transaction->arena, destination->schema.id, destination->exists ? table->id : NONE,
                    &destination->options);
    return db_flush(transaction->db, error);
}

static bool check_message(const Destination *destination, const Upload *upload, Error *error)
{
    const char *is_required = options_find(&destination->options, "require_commit_message");

    return is_required == NULL || !text_same_name(is_required, "true") ||
           (upload->note.message != NULL && upload->note.message[0] != '\0') ||
           error_set(error, ERROR_INVALID_REQUEST,
                     "this lake has require_commit_message set, and the request has no message");
}

bool destination_find(const CatalogSession *session, DbConnection *db, Arena *arena, const Upload *upload,
                      Destination *destination, Error *error)
{
    ReadTransaction transaction = {.planner = session->lake->planner, .db = db, .arena = arena};
    bool found = find(&transaction, session->rights, upload, destination, error);

    db_rollback(db);
    return found && check_message(destination, upload, error);
}

bool upload_may_be_resend(const CatalogSession *session, DbConnection *db, const Upload *upload)
{
    const char *key = upload->key.text;
    CommitRecords records = {0};
    Error ignored;

    if (key == NULL)
        return false;
    db_read_commit_records(db, session->arena, &(TextList){.items = &key, .count = 1}, &records);
    if (!db_flush(db, &ignored))
        return false;
    VECTOR_EACH (record, &records) {
        if (text_equal(record->caller, session_caller_name(session)))
            return true;
    }
    return false;
}

bool destination_check_early(const CatalogSession *session, const Upload *upload, Error *error)
{
    Destination destination;
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool may_land = destination_find(session, db, session->arena, upload, &destination, error) ||
                    upload_may_be_resend(session, db, upload);

    db_release(db);
    return may_land;
}
