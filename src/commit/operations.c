/* Which function applies each kind of operation. */
#include "commit/ddl/definitions.h"
#include "commit/ddl/schemas.h"
#include "commit/delete/deletes.h"
#include "commit/restore/restore.h"
#include "commit/transaction/authorize.h"
#include "commit/transaction/prepare.h"
#include "commit/transaction/storage_tasks.h"

static Applier *const APPLIERS[] = {
    [OP_CREATE_SCHEMA] = apply_create_schema,
    [OP_DROP_SCHEMA] = apply_drop_schema,
    [OP_CREATE_TABLE] = apply_create_table,
    [OP_DROP_TABLE] = apply_drop_table,
    [OP_RENAME_TABLE] = apply_rename_table,
    [OP_ADD_COLUMN] = apply_add_column,
    [OP_DROP_COLUMN] = apply_drop_column,
    [OP_RENAME_COLUMN] = apply_rename_column,
    [OP_ALTER_COLUMN] = apply_alter_column,
    [OP_SET_PARTITIONING] = apply_set_partitioning,
    [OP_SET_SORTING] = apply_set_sorting,
    [OP_SET_COMMENT] = apply_set_comment,
    [OP_SET_OPTION] = apply_set_option,
    [OP_CREATE_VIEW] = apply_create_view,
    [OP_DROP_VIEW] = apply_drop_view,
    [OP_RENAME_VIEW] = apply_rename_view,
    [OP_CREATE_MACRO] = apply_create_macro,
    [OP_DROP_MACRO] = apply_drop_macro,
    [OP_CREATE_TAG] = apply_create_tag,
    [OP_DROP_TAG] = apply_drop_tag,
    [OP_APPEND_FILES] = apply_append,
    [OP_IMPORT_FILES] = apply_import_files,
    [OP_INSERT_ROWS] = apply_append,
    [OP_DELETE_ROWS] = apply_delete_rows,
    [OP_ADD_DELETE_FILES] = apply_add_delete_files,
    [OP_DROP_FILES] = apply_drop_files,
    [OP_TRUNCATE_TABLE] = apply_truncate_table,
    [OP_RESTORE_TABLE] = apply_restore_table,
    [OP_REWRITE] = apply_rewrite,
};

static bool apply_each(CommitContext *context, Error *error)
{
    for (size_t i = 0; i < context->commit->request->operations.count; i++) {
        const Operation *operation = &context->commit->request->operations.items[i];

        context_begin_operation(context, i);
        if (!db_check_time(context->db, error) || !authorize_operation(context, operation, error) ||
            !APPLIERS[operation->kind](context, operation, error))
            return error_under_item(error, "operations", i);
    }
    return true;
}

bool context_apply_all(CommitContext *context, Error *error)
{
    storage_tasks_drop_pending(context->commit);
    bool applied = apply_each(context, error);

    /* What is still to be read can change the refusal's cause, but not lift it. */
    if (!applied && !context->is_provisional)
        storage_tasks_drop_pending_links(context->commit);
    if (storage_tasks_pending(context->commit) == 0 || (!applied && error->db_fault != DB_FAULT_NONE))
        return applied;
    return context_prepare_again(context, error, "the files that it has to read kept changing");
}
