/* set_option. Options have no history, so it makes no snapshot. tarn/lake/option_values.h has checked the value. */
#include "commit/operation.h"
#include "definitions.h"

static bool apply_set_option(CommitContext *context, const SetOption *set, Error *error)
{
    TargetKind scope = set->scope.kind;
    Schema schema = {.id = NONE};
    CachedTable *table = NULL;

    if (scope == TARGET_SCHEMA && !schemas_find(context, &set->scope.name.schema, &schema, error))
        return error_under_key(error, "schema");
    if (scope == TARGET_TABLE && !context_find_table(context, &set->scope, &table, error))
        return false;
    if (set->value != NULL && option_is_lake_wide(set->option) && scope != TARGET_LAKE) {
        error_fill(error, ERROR_UNSUPPORTED, "%s applies to the whole lake only", option_name(set->option));
        error_fill_hint(error, "set it without a schema or a table");
        return error_under_key(error, scope == TARGET_TABLE ? "table" : "schema");
    }
    int64_t table_id = table == NULL ? NONE : table->table.id;

    db_set_option(context->db, schema.id, table_id, option_name(set->option), set->value);
    if (scope != TARGET_LAKE)
        *VECTOR_ADD(context->arena, &context->unlogged) = scope == TARGET_TABLE ? table_id : schema.id;
    context->result->schema_id = schema.id;
    context->result->table_id = table_id;
    context->result->option.is_present = true;
    context->result->option.value = set->value;
    return true;
}

DEFINE_OPERATION(set_option, apply_set_option, .level = LEVEL_ADMIN);
