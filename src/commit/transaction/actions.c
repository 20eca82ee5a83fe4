/* From the operations of a commit to the actions of its snapshot. */
#include "actions.h"

#include <stdlib.h>

#include "commit/operation.h"
#include "tarn/base/text.h"
#include "tarn/db/actions.h"

#define BIT(kind) (1U << (kind))

static ActionKind kind_of(const Operation *operation)
{
    const OperationType *type = operation_type(operation);

    switch (operation->kind) {
    case OP_RESTORE_TABLE:
        return ACTION_RESTORE;
    case OP_CLONE_TABLE:
        return ACTION_CLONE;
    case OP_PUBLISH_TABLE:
        return ACTION_PUBLISH;
    case OP_REVERT_SNAPSHOT:
        return ACTION_REVERT;
    case OP_IMPORT_FILES:
    case OP_NOTE_LOADED_FILES:
        return ACTION_LOAD;
    case OP_TRUNCATE_TABLE:
        return ACTION_TRUNCATE;
    case OP_DROP_FILES:
        return ACTION_DELETE;
    case OP_REWRITE_TABLE:
        return operation->rewrite_table.rewrite->kind <= REWRITE_FLUSH_DELETES ? ACTION_FLUSH : ACTION_COMPACT;
    case OP_NOTE_CLIENT_SNAPSHOT:
        return text_equal(operation->note_client_snapshot.snapshot.operation, "replace") ? ACTION_COMPACT : ACTION_NONE;
    default:
        return type->adds_new_rows != NULL && type->adds_new_rows(operation) ? ACTION_INSERT : ACTION_NONE;
    }
}

static int64_t target_of(const Operation *operation, const OperationResult *result)
{
    if (operation->kind == OP_REVERT_SNAPSHOT)
        return operation->revert_snapshot.snapshot.number;
    return operation->kind == OP_RESTORE_TABLE ? result->restore.to_snapshot : NONE;
}

/* The one word for what several operations did to the rows of a table. */
static ActionKind combine(unsigned kinds, bool has_transfer)
{
    static const ActionKind BY_RANK[] = {ACTION_COMPACT, ACTION_FLUSH, ACTION_TRUNCATE, ACTION_LOAD};
    bool adds = (kinds & (BIT(ACTION_INSERT) | BIT(ACTION_LOAD))) != 0;
    bool clears = (kinds & (BIT(ACTION_TRUNCATE) | BIT(ACTION_DELETE))) != 0;

    if (adds && clears && (kinds & BIT(ACTION_COMPACT)) == 0)
        return ACTION_OVERWRITE;
    for (size_t i = 0; i < COUNT_OF(BY_RANK); i++) {
        if ((kinds & BIT(BY_RANK[i])) != 0)
            return BY_RANK[i];
    }
    return adds && has_transfer ? ACTION_INSERT : ACTION_NONE;
}

static void record_table(DbConnection *db, const Action *steps, size_t count)
{
    Action rest = {.snapshot = steps->snapshot, .id = steps->id, .target_snapshot = NONE};
    bool has_transfer = false;
    unsigned kinds = 0;

    for (size_t i = 0; i < count; i++) {
        kinds |= BIT(steps[i].kind);
        if (action_is_transfer(steps[i].kind)) {
            has_transfer = true;
            db_add_action(db, &steps[i]);
        }
    }
    rest.kind = combine(kinds, has_transfer);
    if (rest.kind != ACTION_NONE)
        db_add_action(db, &rest);
}

static int compare_tables(const void *a, const void *b)
{
    int64_t left = ((const Action *)a)->id;
    int64_t right = ((const Action *)b)->id;

    return (left > right) - (left < right);
}

void actions_record(CommitContext *context)
{
    const Commit *commit = context->commit;
    Actions steps = {0};

    for (size_t i = 0; i < commit->request->operations.count; i++) {
        const Operation *operation = &commit->request->operations.items[i];
        const OperationResult *result = &commit->operation_results[i];
        ActionKind kind = kind_of(operation);

        if (kind != ACTION_NONE && result->table_id != NONE)
            *VECTOR_ADD(context->arena, &steps) = (Action){.snapshot = context->next.id,
                                                           .kind = kind,
                                                           .id = result->table_id,
                                                           .target_snapshot = target_of(operation, result)};
    }
    if (steps.count > 1)
        qsort(steps.items, steps.count, sizeof(Action), compare_tables);
    for (size_t first = 0, count; first < steps.count; first += count) {
        const Action *run = RUN_OF(&steps, id, steps.items[first].id, &count);

        record_table(context->db, run, count);
    }
}
