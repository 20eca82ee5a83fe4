/* Applying the ages that single schemas and tables have, and reporting their effect. */
#include "retention.h"

#include <stdlib.h>

#include "maintain/job/policy.h"
#include "tarn/db/access.h"

/*
 * A job's cutoff is fixed just before the job is queued, so an option of the same age gives a slightly later one.
 * Within this margin the option is not reported as shorter.
 */
#define SAME_AGE_MICROS (INT64_C(60) * 1000000)

static bool report(RunningJob *run, const ScopedOption *option, const char *effect, Error *error)
{
    bool is_table = option->table_id != NONE;
    bool is_live = option->life.end == FOREVER;
    ObjectLabel label = {0};

    if (!db_label_object(run->db, run->arena, option->schema_id, option->table_id, &label, error))
        return false;
    const char *name = label.name != NULL ? label.name
                                          : arena_printf(run->arena, "with id %" PRId64,
                                                         is_table ? option->table_id : option->schema_id);

    run_note_skip(run, is_table ? label.name : NULL,
                  arena_printf(run->arena, "%s '%.100s' of the %s%s %s %s; to remove the option, %s",
                               policy_option_name(run->job.type), option->value, is_live ? "" : "dropped ",
                               is_table ? "table" : "schema", name, effect,
                               is_live ? "set it to null there" : "delete its row in ducklake_metadata"));
    return true;
}

static int compare_cutoffs(const void *a, const void *b)
{
    int64_t first = ((const RetentionHold *)a)->cutoff;
    int64_t second = ((const RetentionHold *)b)->cutoff;

    return (first > second) - (first < second);
}

bool retention_load_holds(RunningJob *run, RetentionHolds *holds, Error *error)
{
    ScopedOptions options = {0};

    db_read_scoped_options(run->db, run->arena, policy_option_name(run->job.type), &options);
    if (!db_flush(run->db, error))
        return false;
    VECTOR_EACH (option, &options) {
        RetentionHold hold = {.option = *option};

        /* The empty text means never. To be safe, so does a text that is not an age. */
        if (!time_parse_relative(run->arena, option->value, run->job.created_at, -1, &hold.cutoff, &(Error){0}))
            hold.cutoff = 0;
        if (hold.cutoff < run->job.older_than)
            *VECTOR_ADD(run->arena, holds) = hold;
        else if (hold.cutoff > run->job.older_than + SAME_AGE_MICROS &&
                 !report(run, option, "has no effect, because the job's longer age applies to the whole lake", error))
            return false;
    }
    if (holds->count > 1)
        qsort(holds->items, holds->count, sizeof(RetentionHold), compare_cutoffs);
    return true;
}

bool retention_keeps(RetentionHolds *holds, int64_t snapshot, int64_t time)
{
    for (size_t i = 0; i < holds->count && holds->items[i].cutoff <= time; i++) {
        if (lifetime_holds(holds->items[i].option.life, snapshot)) {
            holds->items[i].is_used = true;
            return true;
        }
    }
    return false;
}

bool retention_report(RunningJob *run, const RetentionHolds *holds, Error *error)
{
    VECTOR_EACH (hold, holds) {
        if (hold->is_used && !report(run, &hold->option, "keeps older snapshots", error))
            return false;
    }
    return true;
}

bool retention_delay_removal(RunningJob *run, Error *error)
{
    RetentionHolds holds = {0};

    if (!retention_load_holds(run, &holds, error))
        return false;
    if (holds.count == 0)
        return true;
    run->job.older_than = MAX_OF(holds.items[0].cutoff, 0);
    return report(run, &holds.items[0].option, "is the longest, and applies to every file of the lake", error);
}
