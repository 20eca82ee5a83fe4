/* Deciding from a look-up whether a snapshot is the one that the caller means. */
#include "tarn/db.h"
#include "unit/unit.h"

/* The lake has snapshots 5 to 20. */
static const SnapshotLookup MISSING = {.oldest_id = 5, .newest_id = 20, .tagged_id = NONE, .end_of_gap = NONE};
static const SnapshotLookup FOUND = {.found = true, .snapshot = {.id = 7, .time = 700}, .end_of_gap = NONE};

static ErrorCode outcome(SnapshotChoice choice, SnapshotLookup lookup)
{
    Error error;

    return snapshot_lookup_check(&choice, &lookup, &error) ? ERROR_NONE : error.code;
}

START_TEST(a_missing_snapshot_has_expired_unless_it_is_yet_to_come)
{
    SnapshotLookup tagged = MISSING;

    tagged.tagged_id = 3;
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_ID, .number = 3}, MISSING), ERROR_SNAPSHOT_EXPIRED);
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_ID, .number = 21}, MISSING), ERROR_SNAPSHOT_NOT_FOUND);
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_TAG, .tag = "t"}, MISSING), ERROR_SNAPSHOT_NOT_FOUND);
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_TAG, .tag = "t"}, tagged), ERROR_SNAPSHOT_EXPIRED);
}

START_TEST(a_time_is_refused_if_its_snapshot_may_have_expired)
{
    SnapshotChoice choice = {.kind = AT_TIME, .number = 750};
    SnapshotLookup before_hole = FOUND;

    before_hole.next_has_expired = true;
    ck_assert_int_eq(outcome(choice, FOUND), ERROR_NONE);
    ck_assert_int_eq(outcome(choice, before_hole), ERROR_SNAPSHOT_EXPIRED);
}

START_TEST(an_id_that_a_failover_may_have_reused_needs_its_time_to_be_built_on)
{
    SnapshotLookup near_gap = FOUND;

    near_gap.end_of_gap = 1000020;
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_ID, .number = 7}, near_gap), ERROR_NONE);
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_ID, .number = 7, .is_position = true}, near_gap),
                     ERROR_CONFLICT);
    ck_assert_int_eq(
        outcome((SnapshotChoice){.kind = AT_ID, .number = 7, .time_of_id = 700, .is_position = true}, near_gap),
        ERROR_NONE);
    ck_assert_int_eq(outcome((SnapshotChoice){.kind = AT_ID, .number = 7, .time_of_id = 699}, FOUND), ERROR_CONFLICT);
}

UNIT_MAIN("db_snapshots", a_missing_snapshot_has_expired_unless_it_is_yet_to_come,
          a_time_is_refused_if_its_snapshot_may_have_expired,
          an_id_that_a_failover_may_have_reused_needs_its_time_to_be_built_on)
