/* Judging whether Iceberg can serve a table, and exporting one. */
#include "catalog/browse/read.h"
#include "find.h"
#include "tarn/maintain/iceberg.h"

bool catalog_judge_iceberg(const CatalogSession *session, const Table *table, int64_t snapshot, bool examines_files,
                           IcebergVerdict *verdict, Error *error)
{
    const LakeContext *lake = &session->lake->context;
    ReadTransaction transaction;
    Error refusal;

    *verdict = iceberg_check_mirror(session, &refusal)
                   ? iceberg_judge_definition(lake, session->arena, table)
                   : (IcebergVerdict){arena_printf(session->arena, "%s; %s", refusal.message, refusal.hint), NONE};
    if (!examines_files || verdict->refusal != NULL)
        return true;
    if (!browse_connect(session, &transaction, error))
        return false;
    bool is_judged =
        read_transaction_begin(&transaction, &(SnapshotChoice){.kind = AT_ID, .number = snapshot}, error) &&
        iceberg_judge_table(lake, transaction.db, session->arena, table, snapshot, verdict, error);

    db_release(transaction.db);
    return is_judged;
}

bool catalog_export_iceberg(const CatalogSession *session, const ObjectName *name, const char *tag,
                            IcebergExport *export, Error *error)
{
    ReadTransaction transaction;
    Table table;

    if (!catalog_check_writable(session, error) || !browse_connect(session, &transaction, error))
        return false;
    bool is_found = read_transaction_begin(&transaction, &(SnapshotChoice){.kind = AT_TAG, .tag = tag}, error) &&
                    definition_find(&transaction, session->rights, name, transaction.snapshot.id, &table, error);

    db_release(transaction.db);
    if (!is_found ||
        !rights_check_table(session->rights, LEVEL_ADMIN, &table.version->schema.lineage, table.id, name->text, error))
        return false;
    *export = (IcebergExport){.snapshot = transaction.snapshot, .table = table.version->text};
    return mirror_export_table(session->lake->mirror, session->arena, &table, &export->snapshot, &export->location,
                               error);
}
