/* Listing snapshots with their changes and their commit notes. */
#include "db/ducklake/sql.h"
#include "page.h"

/* The changes that one call reads, unless those of its first snapshot are longer. */
#define CHANGES_SIZE_LIMIT (INT64_C(1) << 20)

static bool take_record(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (SnapshotRecords *)target->result) = (SnapshotRecord){
        .snapshot = row_snapshot(row, 0),
        .lacks_changes = !row_bool(row, 5),
        .changes = row_text(target->arena, row, 6),
        .note_size = row_int(row, 7),
    };
    return true;
}

#define NOTE_SIZE SIZE_OF("author") " + " SIZE_OF("commit_message") " + " SIZE_OF("commit_extra_info")
#define CHANGES_FIT "row_number() OVER newer = 1 OR sum(" SIZE_OF("changes_made") ") OVER newer <= $4::bigint"

bool db_list_snapshots(DbConnection *db, Arena *arena, IdRange ids, int64_t limit, SnapshotRecords *records,
                       Error *error)
{
    *records = (SnapshotRecords){0};
    /* The inner LIMIT keeps the join a lookup by key, whatever the tables held when the plan was made. */
    db_queue(db,
             "SELECT " SNAPSHOT_COLUMNS ", fits, CASE WHEN fits THEN changes_made END, coalesce(note_size, 0)"
             " FROM (SELECT *, " CHANGES_FIT " AS fits FROM (SELECT * FROM ducklake_snapshot s LEFT JOIN LATERAL"
             "   (SELECT changes_made, " NOTE_SIZE " AS note_size FROM ducklake_snapshot_changes c"
             "    WHERE c.snapshot_id = s.snapshot_id LIMIT 1) logged ON true"
             "   WHERE snapshot_id BETWEEN $1 AND $2 ORDER BY snapshot_id DESC LIMIT $3) listed"
             "  WINDOW newer AS (ORDER BY snapshot_id DESC)) measured ORDER BY snapshot_id DESC",
             PARAMS(param_int(db, ids.first), param_int(db, ids.last), param_int(db, limit),
                    param_int(db, CHANGES_SIZE_LIMIT)),
             take_record, ROW_TARGET(db, arena, records));
    return db_flush(db, error);
}

static bool take_note(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    CommitNote *notes = target->result;

    (void)error;
    notes[row_int(row, 0) - 1] = (CommitNote){.author = row_text(target->arena, row, 1),
                                              .message = row_text(target->arena, row, 2),
                                              .extra_info = row_text(target->arena, row, 3)};
    return true;
}

bool db_load_snapshot_notes(DbConnection *db, Arena *arena, const IdList *ids, CommitNote **notes, Error *error)
{
    *notes = ARENA_ARRAY(arena, CommitNote, ids->count);
    if (ids->count == 0)
        return true;
    db_queue(db,
             "SELECT wanted.position, logged.* FROM unnest($1::bigint[]) WITH ORDINALITY wanted (id, position), LATERAL"
             " (SELECT author, commit_message, commit_extra_info FROM ducklake_snapshot_changes"
             "  WHERE snapshot_id = wanted.id LIMIT 1) logged",
             PARAMS(param_ids(db, ids)), take_note, ROW_TARGET(db, arena, *notes));
    return db_flush(db, error);
}
