/* Handing the body of a request to the loader, and answering a resend with the first result. */
#include <string.h>

#include "catalog/lake.h"
#include "tarn/base/text.h"
#include "tarn/catalog/load.h"
#include "tarn/commit/idempotency.h"
#include "tarn/load.h"

/* A resend may find its rows loaded, or the table changed, and so never reach the committer. */
static bool find_first_result(const CatalogSession *session, DbConnection *db, const IdempotencyKey *key,
                              const CommitResult **result, Error *error)
{
    const char *text = key->text;
    CommitRecords records = {0};

    db_read_commit_records(db, session->arena, &(TextList){.items = &text, .count = 1}, &records);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (record, &records) {
        if (text_equal(record->request_hash, key->request_hash)) {
            record->result.is_replay = true;
            *result = &record->result;
            return idempotency_check_readable(db, session->arena, session->rights, *result, error);
        }
    }
    return true;
}

static bool answer_resend(const CatalogSession *session, const Upload *upload, LoadOutcome *outcome, Error *error)
{
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool is_known = find_first_result(session, db, &upload->key, &outcome->commit, error);

    db_release(db);
    if (!is_known || outcome->commit == NULL)
        return is_known;
    outcome->row_count = outcome->files_skipped = 0;
    VECTOR_EACH (operation, &outcome->commit->operations)
        outcome->row_count += MAX_OF(operation->rows, 0);
    return true;
}

bool catalog_load_upload(const CatalogSession *session, const Upload *upload, LoadOutcome *outcome, Error *error)
{
    LoadContext lake = lake_context_for_loads(&session->lake->context);
    LoadTask task = {.table = upload->table,
                     .table_id = NONE,
                     .upload = upload,
                     .options = upload->options,
                     .note = upload->note,
                     .key = upload->key,
                     .rights = session->rights,
                     .caller = session_caller_name(session)};

    *outcome = (LoadOutcome){0};
    if (!catalog_check_writable(session, error) || !load_options_check(&upload->options, error))
        return false;
    bool loaded = load_run(&lake, session->arena, &task, outcome, error);

    if (loaded && outcome->commit != NULL && !outcome->commit->is_replay) {
        session->lake->counters.commits[OUTCOME_COMMITTED]++;
        return true;
    }
    if (upload->key.text != NULL && (loaded || error->code != ERROR_COMMIT_UNKNOWN) &&
        !answer_resend(session, upload, outcome, error)) {
        /* `unavailable` would say that nothing was written. */
        if (outcome->commit != NULL && error->code != ERROR_FORBIDDEN)
            error->code = ERROR_COMMIT_UNKNOWN;
        return false;
    }
    if (outcome->commit != NULL) {
        session->lake->counters.commits[OUTCOME_REPLAYED]++;
        return true;
    }
    if (loaded)
        outcome->commit =
            arena_copy(session->arena, &(CommitResult){.snapshot_id = task.head.id, .snapshot_time = task.head.time},
                       sizeof(CommitResult));
    return loaded;
}
