/* Names, and the logic that joins predicates. */
#include "bind.h"

#include <stdio.h>
#include <string.h>

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define WARNING_LIMIT 100

/* Names that DuckDB resolves although no table declares them. */
static bool is_built_in(const char *name)
{
    static const char *const NAMES[] = {
        "current_date", "current_time", "current_timestamp", "localtime",       "localtimestamp", "current_catalog",
        "current_role", "current_user", "current_schema",    "session_user",    "user",           "rowid",
        "snapshot_id",  "filename",     "file_index",        "file_row_number",
    };

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_same_name(name, NAMES[i]))
            return true;
    }
    return false;
}

/* `trips.fare` may name the table, or misspell a struct: it is neither refused nor trusted. */
static bool may_be_qualified(const Binder *binder, const TextList *path)
{
    for (size_t i = 1; i < MIN_OF(path->count, 4); i++) {
        if (column_find(binder->columns, binder->column_count, path->items[i]) != NULL)
            return true;
    }
    return false;
}

static bool locate_name(Binder *binder, const Syntax *name)
{
    if (!binder->syntax->is_sql)
        return syntax_locate_error(name->location, binder->error);
    Error *error = binder->error;
    size_t size = strlen(error->message);

    (void)snprintf(error->message + size, sizeof error->message - size, " (%s%sat position %zu of the filter)",
                   name->path.count > 1 ? syntax_excerpt(binder->arena, name->source) : "",
                   name->path.count > 1 ? " " : "", syntax_position(binder->syntax, name->source.data));
    return false;
}

static bool refuse_name(Binder *binder, const Syntax *name)
{
    Suggestion suggestion = {.typed = name->path.items[0]};

    for (size_t i = 0; i < binder->column_count; i++)
        suggestion_offer(&suggestion, binder->columns[i].name);
    if (binder->syntax->is_sql)
        advice_hint_text(binder->arena, name, suggestion.best, binder->error);
    return locate_name(binder, name);
}

bool bind_name(Binder *binder, const Syntax *name, const Column **column)
{
    TextList path = name->path;

    *column = column_find(binder->columns, binder->column_count, path.items[0]);
    if (*column == NULL && name->is_whole_path) {
        path = (TextList){0};
        if (!name_split(binder->arena, name->path.items[0], &path, binder->error)) {
            binder->error->code = ERROR_INVALID_FILTER;
            return syntax_locate_error(name->location, binder->error);
        }
    } else if (*column == NULL && (is_built_in(path.items[0]) || may_be_qualified(binder, &path))) {
        return true;
    }
    if (!column_require(binder->columns, binder->column_count, path.items[0], column, binder->error))
        return refuse_name(binder, name);
    for (size_t i = 1; i < path.count; i++) {
        if ((*column)->type.id != TYPE_STRUCT) {
            *column = NULL;
            break;
        }
        if (!column_require((*column)->children, (*column)->child_count, path.items[i], column, binder->error))
            return locate_name(binder, name);
    }
    return true;
}

void bind_warn(Binder *binder, const Syntax *part, const char *remark)
{
    TextList *warnings = &binder->filter->warnings;

    if (warnings->count < WARNING_LIMIT) {
        const char *source = syntax_excerpt(binder->arena, part->source);

        *VECTOR_ADD(binder->arena, warnings) = arena_printf(binder->arena, "`%s` %s", source, remark);
    } else if (warnings->count == WARNING_LIMIT) {
        *VECTOR_ADD(binder->arena, warnings) = "further parts of the filter prune nothing";
    }
}

FilterNode bind_give_up(Binder *binder, const Syntax *part, const char *reason)
{
    binder->filter->is_exact = false;
    if (binder->filter->warnings.count <= WARNING_LIMIT)
        bind_warn(binder, part, arena_printf(binder->arena, "prunes nothing: %s", reason));
    return node_constant(true);
}

static FilterNode bind_constant(Binder *binder, const Syntax *constant, PassingResults passing)
{
    Literal literal = constant->literal;

    if (literal.kind == LITERAL_NULL)
        return node_constant(passing.or_null);
    if (literal_cast(binder->arena, &literal, (Type){.id = TYPE_BOOLEAN}) != OUTCOME_DONE)
        return bind_give_up(binder, constant, "it is not a condition");
    return node_constant((literal.exact.digits != 0) == passing.truth);
}

static bool bind_condition(Binder *binder, const Syntax *syntax, PassingResults passing, FilterNode *node);

static bool bind_junction(Binder *binder, const Syntax *syntax, PassingResults passing, FilterNode *node)
{
    bool needs_all = (syntax->kind == SYNTAX_AND) == passing.truth;
    Junction junction = {.arena = binder->arena, .filter = binder->filter, .kind = needs_all ? FILTER_AND : FILTER_OR};

    for (size_t i = 0; i < syntax->operands.count; i++) {
        if (!bind_condition(binder, syntax->operands.items[i], passing, node))
            return false;
        junction_add(&junction, *node);
    }
    *node = junction_finish(&junction);
    return true;
}

static bool bind_condition(Binder *binder, const Syntax *syntax, PassingResults passing, FilterNode *node)
{
    if (binder->syntax->is_sql && !bind_check_habits(binder, syntax))
        return false;
    passing.truth = passing.truth != syntax->negated;
    switch (syntax->kind) {
    case SYNTAX_OPAQUE:
        *node = bind_give_up(binder, syntax, "Tarn does not evaluate such an expression");
        return true;
    case SYNTAX_LITERAL:
        *node = bind_constant(binder, syntax, passing);
        return true;
    case SYNTAX_AND:
    case SYNTAX_OR:
        return bind_junction(binder, syntax, passing, node);
    case SYNTAX_NOT:
        return bind_condition(binder, syntax->operands.items[0], (PassingResults){!passing.truth, passing.or_null},
                              node);
    case SYNTAX_IS_TRUE:
    case SYNTAX_IS_FALSE:
        /* These are never NULL, and are false where their operand is. */
        return bind_condition(binder, syntax->operands.items[0],
                              (PassingResults){passing.truth == (syntax->kind == SYNTAX_IS_TRUE), !passing.truth},
                              node);
    default:
        return bind_predicate(binder, syntax, passing, node);
    }
}

/* Renumbers the slots, so that no bounds are loaded for a column whose leaves were simplified away. */
static void keep_used_columns(Arena *arena, Filter *filter, const Column *const *all, size_t *new_slots,
                              FilterNode *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        keep_used_columns(arena, filter, all, new_slots, &node->children[i]);
    if (node->kind < FILTER_IS_NULL)
        return;
    if (new_slots[node->slot] == 0) {
        *VECTOR_ADD(arena, &filter->columns) = all[node->slot];
        new_slots[node->slot] = filter->columns.count;
    }
    node->slot = new_slots[node->slot] - 1;
}

bool filter_bind(Arena *arena, const FilterSyntax *syntax, const Column *columns, size_t column_count, Filter *filter,
                 Error *error)
{
    Filter unsimplified = {.is_exact = true};
    Binder binder = {.arena = arena,
                     .syntax = syntax,
                     .columns = columns,
                     .column_count = column_count,
                     .filter = &unsimplified,
                     .error = error};
    const Column *ignored = NULL;

    *filter = (Filter){.root = node_constant(true),
                       .is_exact = true,
                       .syntax = syntax,
                       .table_columns = columns,
                       .table_column_count = column_count};
    if (syntax == NULL || syntax->root == NULL)
        return true;
    for (size_t i = 0; i < syntax->mentions.count; i++) {
        if (!bind_name(&binder, syntax->mentions.items[i], &ignored))
            return false;
    }
    if (!bind_condition(&binder, syntax->root, (PassingResults){.truth = true}, &filter->root))
        return false;
    filter->warnings = unsimplified.warnings;
    filter->is_exact = unsimplified.is_exact;
    filter->term_count = syntax->term_count;
    node_group_children(arena, &unsimplified, &filter->root);
    keep_used_columns(arena, filter, unsimplified.columns.items,
                      ARENA_ARRAY(arena, size_t, unsimplified.columns.count + 1), &filter->root);
    return true;
}
