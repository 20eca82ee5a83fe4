/*
 * One table's definition and options. Engines ask for these before every query, so a table that is cached costs a
 * single round trip to PostgreSQL.
 */
#include "read.h"
#include "tarn/base/text.h"
#include "tarn/db/list.h"

static void queue_options(const ReadTransaction *transaction, const Table *table, ListedOptions *options)
{
    db_read_options(transaction->db, transaction->arena, table->version->schema.id, table->id, options);
}

/*
 * Assumes that the name still means the cached table, and sends the whole transaction at once: the head, the chosen
 * snapshot, and that table's options. The head then shows whether the assumption was right.
 */
static bool describe_optimistically(ReadTransaction *transaction, const Rights *rights, const ObjectName *name,
                                    const SnapshotChoice *at, TableDescription *description, bool *is_described,
                                    Error *error)
{
    Table *table = &description->table;

    *is_described = false;
    if (!definition_find_cached(transaction->planner, transaction->arena, rights, name, table))
        return true;
    read_transaction_queue_begin(transaction, at);
    queue_options(transaction, table, &description->options);
    db_end_read(transaction->db);
    if (!read_transaction_await_begin(transaction, error))
        return false;
    *is_described = definition_is_current(transaction, table->history) &&
                    history_table_at(transaction->arena, table->history, transaction->snapshot.id, table) &&
                    text_same_name(table->version->text, name->text);
    return true;
}

static bool describe(ReadTransaction *transaction, const Rights *rights, const ObjectName *name,
                     const SnapshotChoice *at, TableDescription *description, Error *error)
{
    bool is_described;

    if (!describe_optimistically(transaction, rights, name, at, description, &is_described, error))
        return false;
    if (is_described)
        return true;
    if (!read_transaction_begin(transaction, at, error) ||
        !definition_find(transaction, rights, name, transaction->snapshot.id, &description->table, error))
        return false;
    queue_options(transaction, &description->table, &description->options);
    db_end_read(transaction->db);
    return db_flush(transaction->db, error);
}

bool catalog_describe_table(const CatalogSession *session, const ObjectName *name, const SnapshotChoice *at,
                            TableDescription *description, Error *error)
{
    ReadTransaction transaction;

    if (!browse_connect(session, &transaction, error))
        return false;
    bool described = describe(&transaction, session->rights, name, at, description, error);

    db_release(transaction.db);
    description->snapshot = transaction.snapshot;
    return described;
}
