/* The one table of the SQLSTATEs that Tarn tells apart, and the questions that retry loops ask about a fault. */
#include "fault.h"

#include "tarn/base/text.h"
#include "tarn/db.h"

#define SQLSTATE_UNIQUE_VIOLATION "23505"

/* The first row whose prefix matches applies. */
static const struct {
    const char *prefix;
    ErrorCode code;
    DbFault fault;
} SQLSTATES[] = {
    {"08", ERROR_UNAVAILABLE, DB_FAULT_LOST_CONNECTION}, /* connection exception */
    {SQLSTATE_DIVISION_BY_ZERO, ERROR_INTERNAL, DB_FAULT_FAILED_ASSERTION},
    {SQLSTATE_UNIQUE_VIOLATION, ERROR_INTERNAL, DB_FAULT_DUPLICATE},
    {"25006", ERROR_UNAVAILABLE, DB_FAULT_OTHER},         /* read-only transaction, as on a standby */
    {"25P03", ERROR_UNAVAILABLE, DB_FAULT_OTHER},         /* idle in a transaction for too long */
    {"25P04", ERROR_UNAVAILABLE, DB_FAULT_OTHER},         /* transaction timeout */
    {"40001", ERROR_UNAVAILABLE, DB_FAULT_LOST_RACE},     /* serialization failure */
    {"40P01", ERROR_UNAVAILABLE, DB_FAULT_LOST_RACE},     /* deadlock */
    {"40", ERROR_UNAVAILABLE, DB_FAULT_OTHER},            /* transaction rollback */
    {"42501", ERROR_FORBIDDEN, DB_FAULT_OTHER},           /* insufficient privilege */
    {"42P01", ERROR_INTERNAL, DB_FAULT_MISSING_TABLE},    /* undefined table */
    {"42P07", ERROR_INTERNAL, DB_FAULT_DUPLICATE},        /* duplicate table */
    {"53", ERROR_UNAVAILABLE, DB_FAULT_OTHER},            /* insufficient resources */
    {"54", ERROR_TOO_LARGE, DB_FAULT_OTHER},              /* program limit exceeded */
    {"55P03", ERROR_UNAVAILABLE, DB_FAULT_LOCK_TIMEOUT},  /* lock not available */
    {"57P", ERROR_UNAVAILABLE, DB_FAULT_LOST_CONNECTION}, /* the server is shutting down, or has ended the session */
    {"57", ERROR_UNAVAILABLE, DB_FAULT_OTHER},            /* operator intervention, such as a cancelled query */
    {"58", ERROR_UNAVAILABLE, DB_FAULT_OTHER},            /* system error */
    {"", ERROR_INTERNAL, DB_FAULT_OTHER},
};

void fault_fill_error(Error *error, const char *sqlstate, const char *table, const char *message)
{
    size_t row = 0;

    while (!text_starts_with(sqlstate, SQLSTATES[row].prefix))
        row++;
    error_fill(error, SQLSTATES[row].code, "PostgreSQL: %s", message);
    error->db_fault = SQLSTATES[row].fault;
    /* Writers take turns by this table's primary key, so a duplicate there means that another writer came first. */
    if (text_equal(sqlstate, SQLSTATE_UNIQUE_VIOLATION) && text_equal(table, "ducklake_snapshot"))
        error->db_fault = DB_FAULT_LOST_RACE;
}

bool db_error_is_lost_race(const Error *error)
{
    return error->db_fault == DB_FAULT_LOST_RACE || error->db_fault == DB_FAULT_FAILED_ASSERTION;
}

bool db_error_is_transient(const Error *error)
{
    return db_error_is_lost_race(error) || error->db_fault == DB_FAULT_DUPLICATE ||
           error->db_fault == DB_FAULT_MISSING_TABLE;
}

bool db_error_is_lost_connection(const Error *error)
{
    return error->db_fault == DB_FAULT_LOST_CONNECTION && error->code == ERROR_UNAVAILABLE;
}
