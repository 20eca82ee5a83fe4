/* Reading a table's changes from the lake's log, and keeping their ids through expiry. */
#include "history.h"

#include "tarn/lake/changes.h"
#include "tarn/mirror.h"

static const char *name_operation(EffectSet effects)
{
    if ((effects & EFFECT_INSERTS) == 0)
        return (effects & EFFECT_DELETES) != 0 ? "delete" : OPERATION_REPLACE;
    return (effects & (EFFECT_DELETES | EFFECT_ENDS_ROWS | EFFECT_MERGES)) != 0 ? OPERATION_OVERWRITE
                                                                                : OPERATION_APPEND;
}

static TableChange describe_step(Arena *arena, int64_t table_id, const HistoryStep *step)
{
    Changes changes = changes_parse(arena, step->changes);
    EffectSet effects = changes_effects_on_table(&changes, table_id).possible;

    return (TableChange){.id = step->snapshot.id,
                         .time = step->snapshot.time,
                         .parent_id = NONE,
                         .source_id = step->snapshot.id,
                         .operation = step->follows_hole ? OPERATION_OVERWRITE : name_operation(effects),
                         .follows_hole = step->follows_hole,
                         .alters = (effects & EFFECT_ALTERS) != 0,
                         .edits_history = (effects & (EFFECT_FLUSHES | EFFECT_MERGES | EFFECT_EDITS_HISTORY)) != 0};
}

/* A table that has not changed keeps the id that readers were given, although that snapshot has expired. */
static bool keep_served_id(DbConnection *db, int64_t table_id, TableChange *change, Error *error)
{
    ServedSnapshot served;

    db_read_served_snapshot(db, table_id, change->id, &served);
    if (!db_flush(db, error))
        return false;
    if (served.unchanged_through >= change->id) {
        change->id = served.id;
        change->time = served.time;
    }
    return true;
}

bool history_read(DbConnection *db, Arena *arena, const TableHistory *table, IdRange ids, size_t limit,
                  TableChanges *changes, Error *error)
{
    IdList namings = {0};
    HistorySteps steps;

    /* The log has no id for a table that is created or renamed. */
    VECTOR_EACH (version, &table->versions)
        *VECTOR_ADD(arena, &namings) = version->life.begin;
    ids.first = MAX_OF(ids.first, table->versions.items[0].life.begin);
    *changes = (TableChanges){0};
    db_read_history_steps(db, arena, table->id, ids, &namings, (int64_t)limit, &steps);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (step, &steps) {
        TableChange *change = VECTOR_ADD(arena, changes);

        *change = describe_step(arena, table->id, step);
        if (step->follows_hole && !keep_served_id(db, table->id, change, error))
            return false;
        if (change > changes->items)
            change[-1].parent_id = change->id;
        if (step->follows_hole)
            break;
    }
    return true;
}

bool mirror_resolve_snapshot(DbConnection *db, int64_t table_id, int64_t iceberg_id, Snapshot *snapshot, Error *error)
{
    ServedSnapshot served;

    db_read_served_snapshot(db, table_id, iceberg_id, &served);
    if (!db_flush(db, error))
        return false;
    db_read_first_snapshot(db, (IdRange){iceberg_id, served.id == iceberg_id ? served.unchanged_through : iceberg_id},
                           snapshot);
    return db_flush(db, error) &&
           (snapshot->id != NONE ||
            error_set(error, ERROR_SNAPSHOT_NOT_FOUND, "snapshot %" PRId64 " has expired, or never was", iceberg_id));
}
