/* A limit on the time of one transaction, enforced by the client, which alone sees all of that time. */
#include "pipeline.h"
#include "tarn/base/clock.h"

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
    error->db_fault = DB_FAULT_PAST_TIME;
    return error_hint(error, "nothing was written; split the commit, end any transaction that has locked its rows, "
                             "or raise --commit-timeout");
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
