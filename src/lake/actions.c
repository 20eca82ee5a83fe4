/* The names of actions, and reading one from the log. */
#include "tarn/lake/actions.h"

#include "tarn/base/text.h"

const char *const ACTION_KIND_NAMES[ACTION_KIND_COUNT] = {
    [ACTION_CREATE] = "create",     [ACTION_RENAME] = "rename",       [ACTION_CHANGE_COLUMNS] = "change_columns",
    [ACTION_ALTER] = "alter",       [ACTION_DROP] = "drop",           [ACTION_INSERT] = "insert",
    [ACTION_LOAD] = "load",         [ACTION_DELETE] = "delete",       [ACTION_UPDATE] = "update",
    [ACTION_TRUNCATE] = "truncate", [ACTION_OVERWRITE] = "overwrite", [ACTION_FLUSH] = "flush",
    [ACTION_COMPACT] = "compact",   [ACTION_RESTORE] = "restore",     [ACTION_CLONE] = "clone",
    [ACTION_PUBLISH] = "publish",   [ACTION_REVERT] = "revert",
};

ActionKind action_kind_named(const char *name)
{
    for (ActionKind kind = ACTION_NONE + 1; kind < ACTION_KIND_COUNT; kind++) {
        if (text_equal(name, ACTION_KIND_NAMES[kind]))
            return kind;
    }
    return ACTION_NONE;
}

static bool has(ChangeKindSet logged, ChangeKind kind)
{
    return (logged & (1U << kind)) != 0;
}

ActionKind action_on_rows(ChangeKindSet logged)
{
    bool flushes = has(logged, CHANGE_INLINE_FLUSH);
    bool inserts = has(logged, CHANGE_INSERTED_INTO_TABLE) || has(logged, CHANGE_INLINED_INSERT);
    /* DuckDB logs the delete files of its flush as a delete. */
    bool deletes = has(logged, CHANGE_INLINED_DELETE) || (has(logged, CHANGE_DELETED_FROM_TABLE) && !flushes);

    if (inserts)
        return deletes ? ACTION_UPDATE : ACTION_INSERT;
    if (deletes)
        return ACTION_DELETE;
    if (has(logged, CHANGE_MERGE_ADJACENT) || has(logged, CHANGE_REWRITE_DELETE) || has(logged, CHANGE_COMPACTED_TABLE))
        return ACTION_COMPACT;
    return flushes ? ACTION_FLUSH : ACTION_NONE;
}
