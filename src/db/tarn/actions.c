/* tarn_caller and tarn_action. */
#include "tarn/db/actions.h"

#include "db/ducklake/sql.h"

/* One row for a whole group of commits keeps its cost apart from the group's size. */
void db_add_caller(DbConnection *db, int64_t snapshot, const char *caller)
{
    BulkStatement *bulk = bulk_row_of(
        db, "INSERT INTO tarn_caller VALUES (($1::bigint[])[cardinality($1::bigint[])], $1, $2::text[])", 2);

    bulk_int(bulk, snapshot);
    bulk_text(bulk, caller);
}

void db_add_action(DbConnection *db, const Action *action)
{
    BulkStatement *bulk = bulk_row_of(db,
                                      "INSERT INTO tarn_action SELECT unnest($1::bigint[]), unnest($2::bigint[]),"
                                      " unnest($3::text[]), unnest($4::bigint[])",
                                      4);

    bulk_int(bulk, action->snapshot);
    bulk_int(bulk, action->id);
    bulk_text(bulk, ACTION_KIND_NAMES[action->kind]);
    bulk_optional(bulk, action->target_snapshot);
}

void db_forget_actions(DbConnection *db, IdRange expired_snapshots)
{
    Params params = PARAMS(param_int(db, expired_snapshots.first), param_int(db, expired_snapshots.last));

    db_execute(db, "DELETE FROM tarn_caller WHERE last_snapshot BETWEEN $1 AND $2 AND snapshot_ids[1] >= $1", params);
    db_execute(db, "DELETE FROM tarn_action WHERE snapshot_id BETWEEN $1 AND $2", params);
}

void db_prune_actions(DbConnection *db)
{
    db_execute(db, "DELETE FROM tarn_caller WHERE last_snapshot < " OLDEST_SNAPSHOT, NO_PARAMS);
    db_execute(db, "DELETE FROM tarn_action WHERE snapshot_id < " OLDEST_SNAPSHOT, NO_PARAMS);
}

void db_read_has_actions(DbConnection *db, bool *exists)
{
    db_queue(db,
             "SELECT bool_and(has_table_privilege(to_regclass(name), 'SELECT') IS TRUE)"
             " FROM unnest(ARRAY['tarn_action', 'tarn_caller', 'tarn_registration']) name",
             NO_PARAMS, take_bool, exists);
}

static bool take_caller(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    const char **callers = target->result;

    (void)error;
    callers[row_int(row, 0) - 1] = row_text(target->arena, row, 1);
    return true;
}

void db_read_callers(DbConnection *db, Arena *arena, const IdList *snapshots, const char **callers)
{
    db_queue(db,
             "SELECT position, callers[array_position(snapshot_ids, id)]"
             " FROM unnest($1::bigint[]) WITH ORDINALITY wanted (id, position), LATERAL"
             " (SELECT * FROM tarn_caller WHERE last_snapshot >= id ORDER BY last_snapshot LIMIT 1) recorded",
             PARAMS(param_ids(db, snapshots)), take_caller, ROW_TARGET(db, arena, (void *)callers));
}

static bool take_action(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (Actions *)target->result) =
        (Action){.snapshot = row_int(row, 0),
                 .id = row_int(row, 1),
                 .kind = action_kind_named(row_text(target->arena, row, 2)),
                 .target_snapshot = row_int(row, 3)};
    return true;
}

void db_read_actions(DbConnection *db, Arena *arena, const IdList *snapshots, Actions *actions)
{
    db_queue(db,
             "SELECT snapshot_id, table_id, kind, target_snapshot FROM tarn_action"
             " WHERE snapshot_id = ANY ($1::bigint[]) ORDER BY 1, 2, 4",
             PARAMS(param_ids(db, snapshots)), take_action, ROW_TARGET(db, arena, actions));
}
