/* Which function applies each kind of operation. */
#include "definitions.h"
#include "deletes.h"
#include "schemas.h"

static Applier *const APPLIERS[] = {
    [OP_CREATE_SCHEMA] = apply_create_schema,
    [OP_DROP_SCHEMA] = apply_drop_schema,
    [OP_CREATE_TABLE] = apply_create_table,
    [OP_APPEND_FILES] = apply_append,
    [OP_IMPORT_FILES] = apply_import_files,
    [OP_INSERT_ROWS] = apply_append,
    [OP_DELETE_ROWS] = apply_delete_rows,
    [OP_ADD_DELETE_FILES] = apply_add_delete_files,
    [OP_DROP_FILES] = apply_drop_files,
    [OP_TRUNCATE_TABLE] = apply_truncate_table,
};

bool draft_apply_all(Draft *draft, Error *error)
{
    for (size_t i = 0; i < draft->commit->operations.count; i++) {
        const Operation *operation = &draft->commit->operations.items[i];

        writer_begin_object(&draft->result);
        if (!APPLIERS[operation->kind](draft, operation, error))
            return error_under_item(error, "operations", i);
        writer_end_object(&draft->result);
    }
    return true;
}
