/* Which snapshots an expiry keeps, and which catalog rows they keep in turn. */
#include "maintain/expire/retention.h"

#include "maintain/expire/kept_snapshots.h"
#include "unit/unit.h"

#define IDS 7

/* The snapshots whose bits are set, and all from IDS on. */
static KeptSnapshots keep(unsigned bits)
{
    KeptSnapshots kept = {0};

    for (int64_t id = 0; id < IDS; id++) {
        if ((bits >> id & 1) != 0)
            kept_snapshots_add(arena, &kept, id, id);
    }
    kept_snapshots_add(arena, &kept, IDS, FOREVER);
    return kept;
}

START_TEST(a_row_stays_exactly_if_a_kept_snapshot_has_it)
{
    for (unsigned bits = 0; bits < 1U << IDS; bits++) {
        KeptSnapshots kept = keep(bits);

        for (int64_t begin = 0; begin <= IDS + 1; begin++) {
            for (int64_t end = 0; end <= IDS + 2; end++) {
                bool is_needed = false;

                for (int64_t id = begin; id < end; id++)
                    is_needed |= id >= IDS || (bits >> id & 1) != 0;
                if (kept_snapshots_overlap(&kept, (Lifetime){begin, end}) != is_needed)
                    ck_abort_msg("kept %#x, lifetime %" PRId64 " to %" PRId64, bits, begin, end);
            }
        }
    }
}

START_TEST(a_row_that_has_not_ended_always_stays)
{
    KeptSnapshots kept = keep(0);

    ck_assert(kept_snapshots_overlap(&kept, (Lifetime){0, FOREVER}));
}

START_TEST(neighbouring_snapshots_share_a_range)
{
    ck_assert_uint_eq(keep(0x7F).from.count, 1);
    ck_assert_uint_eq(keep(0x0D).from.count, 3);
}

START_TEST(a_hold_keeps_the_snapshots_of_its_object_from_its_cutoff_on)
{
    RetentionHold hold = {.option.life = {10, 20}, .cutoff = 1000};
    RetentionHolds holds = {.items = &hold, .count = 1};

    ck_assert(!retention_keeps(&holds, 15, 999));
    ck_assert(!retention_keeps(&holds, 9, 1000));
    ck_assert(!retention_keeps(&holds, 20, 1000));
    ck_assert(!hold.is_used);
    ck_assert(retention_keeps(&holds, 10, 1000));
    ck_assert(hold.is_used);
}

START_TEST(a_snapshot_is_credited_to_the_longest_hold_that_covers_it)
{
    RetentionHold items[] = {{.option.life = {0, 5}, .cutoff = 100},
                             {.option.life = {0, FOREVER}, .cutoff = 200},
                             {.option.life = {0, FOREVER}, .cutoff = 300}};
    RetentionHolds holds = {.items = items, .count = COUNT_OF(items)};

    ck_assert(retention_keeps(&holds, 7, 400));
    ck_assert(!items[0].is_used && items[1].is_used && !items[2].is_used);
}

UNIT_MAIN("retention", a_row_stays_exactly_if_a_kept_snapshot_has_it, a_row_that_has_not_ended_always_stays,
          neighbouring_snapshots_share_a_range, a_hold_keeps_the_snapshots_of_its_object_from_its_cutoff_on,
          a_snapshot_is_credited_to_the_longest_hold_that_covers_it)
