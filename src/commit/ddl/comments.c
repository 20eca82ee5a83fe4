/* set_comment. The comment of a view is set in views.c. */
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

static bool apply_set_comment(CommitContext *context, const SetComment *set, Error *error)
{
    CachedTable *table;
    const Column *column = NULL;

    if (set->object.kind == TARGET_VIEW)
        return set_view_comment(context, set, error);
    if (!alter_begin(context, &set->object, &table, error))
        return false;
    const Table *now = &table->table;

    if (set->column != NULL &&
        !column_resolve(context->arena, now->columns, now->column_count, set->column, &column, error))
        return error_under_key(error, "column");
    if (text_equal(column == NULL ? now->comment : column->comment, set->comment))
        return true;
    db_set_comment(context->db, now->id, column == NULL ? NONE : column->id, context->next.id, set->comment);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}

DEFINE_OPERATION(set_comment, apply_set_comment, .level = LEVEL_ADMIN);
