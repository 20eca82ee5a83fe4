/* SQLSTATEs, by the names in PostgreSQL's appendix of error codes. */
#include "db/pg/fault.h"
#include "tarn/db.h"
#include "unit/unit.h"

static Error error_of(const char *sqlstate, const char *table)
{
    Error error;

    fault_fill_error(&error, sqlstate, table, "refused");
    return error;
}

START_TEST(each_sqlstate_has_a_cause_and_a_code_for_the_client)
{
    static const struct {
        const char *sqlstate;
        DbFault fault;
        ErrorCode code;
    } CASES[] = {
        {"08006", DB_FAULT_LOST_CONNECTION, ERROR_UNAVAILABLE}, /* connection_failure */
        {"57P01", DB_FAULT_LOST_CONNECTION, ERROR_UNAVAILABLE}, /* admin_shutdown */
        {"57014", DB_FAULT_OTHER, ERROR_UNAVAILABLE},           /* query_canceled */
        {"40001", DB_FAULT_LOST_RACE, ERROR_UNAVAILABLE},       /* serialization_failure */
        {"40P01", DB_FAULT_LOST_RACE, ERROR_UNAVAILABLE},       /* deadlock_detected */
        {"40003", DB_FAULT_OTHER, ERROR_UNAVAILABLE},           /* statement_completion_unknown */
        {"22012", DB_FAULT_FAILED_ASSERTION, ERROR_INTERNAL},   /* division_by_zero */
        {"55P03", DB_FAULT_LOCK_TIMEOUT, ERROR_UNAVAILABLE},    /* lock_not_available */
        {"42P01", DB_FAULT_MISSING_TABLE, ERROR_INTERNAL},      /* undefined_table */
        {"42P07", DB_FAULT_DUPLICATE, ERROR_INTERNAL},          /* duplicate_table */
        {"23505", DB_FAULT_DUPLICATE, ERROR_INTERNAL},          /* unique_violation */
        {"25006", DB_FAULT_OTHER, ERROR_UNAVAILABLE},           /* read_only_sql_transaction */
        {"53100", DB_FAULT_OTHER, ERROR_UNAVAILABLE},           /* disk_full */
        {"54011", DB_FAULT_OTHER, ERROR_TOO_LARGE},             /* too_many_columns */
        {"42501", DB_FAULT_OTHER, ERROR_FORBIDDEN},             /* insufficient_privilege */
        {"42601", DB_FAULT_OTHER, ERROR_INTERNAL},              /* syntax_error */
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Error error = error_of(CASES[i].sqlstate, NULL);

        ck_assert_msg(error.db_fault == CASES[i].fault && error.code == CASES[i].code, "%s", CASES[i].sqlstate);
    }
}

START_TEST(a_duplicate_is_a_lost_race_only_in_the_table_of_snapshots)
{
    Error snapshot = error_of("23505", "ducklake_snapshot");
    Error tag = error_of("23505", "tarn_tag");
    Error syntax = error_of("42601", "ducklake_snapshot");

    ck_assert(db_error_is_lost_race(&snapshot));
    ck_assert(!db_error_is_lost_race(&tag) && db_error_is_transient(&tag));
    ck_assert(!db_error_is_transient(&syntax));
}

START_TEST(a_commit_of_unknown_outcome_is_not_tried_on_a_new_connection)
{
    Error error = error_of("08006", NULL);

    ck_assert(db_error_is_lost_connection(&error));
    error.code = ERROR_COMMIT_UNKNOWN;
    ck_assert(!db_error_is_lost_connection(&error) && !db_error_is_transient(&error));
}

START_TEST(an_error_that_replaces_the_databases_has_no_fault)
{
    Error error = error_of("40001", NULL);

    error_fill(&error, ERROR_CONFLICT, "another cause");
    ck_assert_int_eq(error.db_fault, DB_FAULT_NONE);
}

UNIT_MAIN("db_faults", each_sqlstate_has_a_cause_and_a_code_for_the_client,
          a_duplicate_is_a_lost_race_only_in_the_table_of_snapshots,
          a_commit_of_unknown_outcome_is_not_tried_on_a_new_connection,
          an_error_that_replaces_the_databases_has_no_fault)
