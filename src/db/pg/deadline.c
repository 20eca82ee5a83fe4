/* A limit on the time of one transaction, enforced by the client, which alone sees all of that time. */
#include <string.h>

#include "pipeline.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"

#define QUERY_CANCELED "57014"
#define CANCEL_INTERVAL_MICROS 100000
#define CANCEL_MESSAGE_SIZE 256

void db_limit_time(DbConnection *db, int64_t seconds)
{
    db->time_limit_seconds = seconds;
    db->deadline = clock_monotonic_micros() + seconds * 1000000;
}

bool db_check_time(const DbConnection *db, Error *error)
{
    if (db->deadline == 0 || clock_monotonic_micros() < db->deadline)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the commit held the writers' lock past the limit of %" PRId64 " seconds",
               db->time_limit_seconds);
    memcpy(error->sqlstate, QUERY_CANCELED, sizeof error->sqlstate);
    return error_hint(error, "nothing was written; split the commit, end any transaction that has locked its rows, "
                             "or raise --commit-timeout");
}

bool db_error_is_past_time(const Error *error)
{
    return error->code == ERROR_TOO_LARGE && text_equal(error->sqlstate, QUERY_CANCELED);
}

void pipeline_note_past_time(DbConnection *db)
{
    if (!db->failed)
        db->failed = !db_check_time(db, &db->failure);
}

/* A request that arrives between two statements is lost, so it is repeated while the server has not answered. */
void pipeline_cancel_past_time(DbConnection *db, int64_t *next_request)
{
    int64_t now = db->deadline == 0 ? NONE : clock_monotonic_micros();
    char ignored[CANCEL_MESSAGE_SIZE];

    if (now < db->deadline || now < *next_request)
        return;
    *next_request = now + CANCEL_INTERVAL_MICROS;
    pipeline_note_past_time(db);
    PGcancel *cancel = PQgetCancel(db->connection);

    (void)PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
}
