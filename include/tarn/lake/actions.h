/*
 * What a snapshot did, in its user's terms. DuckLake's log says how the catalog changed, and Tarn adds entries to it
 * that only make DuckDB conflict. So an action is worked out from the log, the catalog, and what Tarn has recorded.
 */
#ifndef TARN_LAKE_ACTIONS_H
#define TARN_LAKE_ACTIONS_H

#include "tarn/lake/changes.h"
#include "tarn/lake/objects.h"

typedef enum {
    ACTION_NONE,
    /* To a definition. */
    ACTION_CREATE,
    ACTION_RENAME,
    ACTION_CHANGE_COLUMNS,
    ACTION_ALTER,
    ACTION_DROP,
    /* To rows. */
    ACTION_INSERT,
    ACTION_LOAD,
    ACTION_DELETE,
    ACTION_UPDATE,
    ACTION_TRUNCATE,
    ACTION_OVERWRITE,
    ACTION_FLUSH,
    ACTION_COMPACT,
    /* To both. */
    ACTION_RESTORE,
    ACTION_CLONE,
    ACTION_PUBLISH,
    ACTION_REVERT,
    ACTION_KIND_COUNT,
} ActionKind;

extern const char *const ACTION_KIND_NAMES[ACTION_KIND_COUNT];

/* The data files that a snapshot wrote for a table, as far as they are still known. */
typedef struct {
    int64_t snapshot, table_id;
    int64_t rows, size_bytes;
    const char *digest; /* NULL unless Tarn has registered them */
} WrittenFiles;

typedef struct {
    int64_t snapshot;
    ActionKind kind;
    ObjectKind object;
    int64_t id;
    const char *name;            /* at the snapshot, or until it; NULL if it is not known */
    int64_t target_snapshot;     /* NONE, or the one that it restored or reverted */
    const WrittenFiles *written; /* NULL unless it added new rows in files */
} Action;

typedef VECTOR(Action) Actions;

static inline bool action_is_transfer(ActionKind kind)
{
    return kind >= ACTION_RESTORE;
}

/* ACTION_NONE for a name that only a newer Tarn knows. */
ActionKind action_kind_named(const char *name);

/* A bit for each ChangeKind. */
typedef unsigned ChangeKindSet;

/* What the log's entries for one table say of its rows. It may be ACTION_NONE. */
ActionKind action_on_rows(ChangeKindSet logged);

#endif
