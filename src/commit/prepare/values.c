/* When and where values are parsed, and the memory that they may take. */
#include "values.h"

#include "commit/operation.h"
#include "tarn/base/text.h"

/* Values of this size take about a millisecond. A commit may hold as much without drawing on the lake's budget. */
#define QUICK_SIZE ((size_t)512 * 1024)
/* Finding a column by its name takes time that no size accounts for. */
#define QUICK_COLUMN_LIMIT 1000
#define RESERVATION_STEP MEBIBYTE

typedef struct {
    SharedTable *definition; /* which `layout` points into; NULL until one has been guessed or found */
    TableLayout layout;
    Arena *arena;       /* NULL until the values have been parsed */
    size_t used_before; /* what counted against the commit's memory limit when they were */
    ParsedValues parsed;
} OperationValues;

struct CommitValues {
    size_t size;     /* of all its arenas */
    size_t reserved; /* of the lake's budget */
    OperationValues operations[];
};

typedef enum {
    PARSE_QUICKLY,       /* gives up past QUICK_SIZE */
    PARSE_WITHIN_BUDGET, /* gives up if the lake's budget is spent */
    PARSE_TO_THE_END,
} ParseEffort;

typedef struct ParseBudget {
    ParseEffort effort;
    SharedBudget *lake;
    CommitValues *commit;
    size_t used_before;
    size_t allowance; /* up to this size of the parser's arena, no limit needs checking */
    bool gave_up;
} ParseBudget;

static size_t remaining(size_t limit, size_t used)
{
    return limit > used ? limit - used : 0;
}

static void update_allowance(ParseBudget *budget)
{
    size_t reserved = remaining(budget->commit->reserved + QUICK_SIZE, budget->commit->size);

    budget->allowance = remaining(TRANSACTION_MEMORY_LIMIT, budget->used_before);
    if (budget->effort != PARSE_TO_THE_END)
        budget->allowance = MIN_OF(budget->allowance, reserved);
}

bool value_parser_reserve(ValueParser *parser, size_t size, Error *error)
{
    ParseBudget *budget = parser->budget;
    size_t needed = arena_size(parser->arena) + size;

    if (needed <= budget->allowance)
        return true;
    if (!memory_budget_check((MemoryBudget){parser->arena, budget->used_before}, size, error))
        return false;
    size_t more = remaining(budget->commit->size + needed, budget->commit->reserved + QUICK_SIZE) + RESERVATION_STEP;

    budget->gave_up = budget->effort == PARSE_QUICKLY || !budget_take(budget->lake, more);
    if (budget->gave_up)
        return error_set(error, ERROR_TOO_LARGE, "the values cannot be parsed here");
    budget->commit->reserved += more;
    update_allowance(budget);
    return true;
}

bool value_parser_reserve_for(ValueParser *parser, const Column *column, InputValue value, Error *error)
{
    size_t limit = parser->budget->effort == PARSE_QUICKLY ? parser->budget->allowance : TRANSACTION_MEMORY_LIMIT;

    return value_parser_reserve(
        parser, value.format == NULL ? 0 : value.format->estimate_size(column, value.input, limit), error);
}

static OperationValues *values_at(Commit *commit, size_t position)
{
    if (commit->values == NULL)
        commit->values = arena_alloc(commit->arena, sizeof(CommitValues) +
                                                        commit->request->operations.count * sizeof(OperationValues));
    return &commit->values->operations[position];
}

static void return_unused(const WriterCache *cache, CommitValues *values)
{
    if (values->reserved > values->size) {
        budget_return(cache->values_memory, values->reserved - values->size);
        values->reserved = values->size;
    }
}

static void discard(const WriterCache *cache, Commit *commit, OperationValues *values)
{
    if (values->arena == NULL)
        return;
    commit->values->size -= arena_size(values->arena);
    arena_free(values->arena);
    values->arena = NULL;
    return_unused(cache, commit->values);
}

/* False if it gave up. */
static bool parse(const WriterCache *cache, Commit *commit, size_t position, ParseEffort effort, size_t used_before)
{
    const Operation *operation = &commit->request->operations.items[position];
    OperationValues *values = values_at(commit, position);
    ParseBudget budget = {
        .effort = effort, .lake = cache->values_memory, .commit = commit->values, .used_before = used_before};
    ValueParser parser = {.arena = arena_new(),
                          .layout = values->layout,
                          .prepared = commit->prepared == NULL ? NULL : commit->prepared[position],
                          .budget = &budget};
    Error error;

    update_allowance(&budget);
    bool is_valid = operation_type(operation)->parse_values(&parser, operation, &error);

    if (budget.gave_up) {
        arena_free(parser.arena);
    } else {
        values->parsed =
            (ParsedValues){parser.output, is_valid ? NULL : arena_copy(parser.arena, &error, sizeof error)};
        values->arena = parser.arena;
        values->used_before = used_before;
        commit->values->size += arena_size(parser.arena);
    }
    return_unused(cache, commit->values);
    return !budget.gave_up;
}

/* No time is spent on a table that the caller may not write. */
static SharedTable *guess_definition(const WriterCache *cache, Commit *commit, const ObjectName *name)
{
    SharedTable *recent = recent_tables_find(cache->recent_tables, text_lower(commit->arena, name->text));

    if (recent == NULL || history_level(recent->table.history, commit->rights) >= LEVEL_WRITE)
        return recent;
    shared_table_release(recent);
    return NULL;
}

/* If the columns have changed since the base, the layout needs those of the base, which are slow to rebuild. */
static bool is_quick(const TableHistory *history, int64_t base)
{
    return history->columns.count <= QUICK_COLUMN_LIMIT &&
           (base == NONE || !layout_columns_changed(history, base, FOREVER));
}

bool values_parse(const WriterCache *cache, Commit *commit, bool may_take_long)
{
    int64_t base = commit->request->base_snapshot;
    size_t used = 0;

    for (size_t i = 0; i < commit->request->operations.count; i++) {
        const Operation *operation = &commit->request->operations.items[i];

        if (operation_type(operation)->parse_values == NULL)
            continue;
        OperationValues *values = values_at(commit, i);

        if (values->definition == NULL)
            values->definition = guess_definition(cache, commit, &operation->target.name);
        if (values->definition == NULL)
            continue;
        if (!may_take_long && !is_quick(values->definition->table.history, base))
            return false;
        if (values->layout.table == NULL)
            values->layout = layout_of(&values->definition->table, base, FOREVER);
        if (values->arena == NULL &&
            !parse(cache, commit, i, may_take_long ? PARSE_WITHIN_BUDGET : PARSE_QUICKLY, used))
            return may_take_long;
        /* Unless the guess was wrong, the commit ends at this operation. */
        if (values->parsed.failure != NULL)
            break;
        used += arena_size(values->arena);
    }
    return true;
}

static size_t memory_used(const CommitContext *context)
{
    MemoryBudget budget = memory_budget_of(context);

    return arena_size(budget.arena) + budget.beside;
}

static bool is_usable(const CommitContext *context, const OperationValues *values, const TableLayout *layout)
{
    const Error *failure = values->parsed.failure;

    if (values->arena == NULL || !layouts_equal(&values->layout, layout))
        return false;
    /* A lack of memory may have been the fault of earlier operations that were parsed for a wrong guess. */
    return failure == NULL || failure->code != ERROR_TOO_LARGE || values->used_before <= memory_used(context);
}

bool values_find(CommitContext *context, const CachedTable *table, ParsedValues *parsed, Error *error)
{
    Commit *commit = context->commit;
    OperationValues *values = values_at(commit, context->position);
    TableLayout layout = layout_of(&table->definition->table, commit->request->base_snapshot, context->head.id);
    ParseEffort effort = commit->parsing_rounds < PARSING_ROUND_LIMIT ? PARSE_QUICKLY : PARSE_TO_THE_END;

    if (values->definition != table->definition)
        recent_tables_add(context->cache->recent_tables, table->definition);
    if (!is_usable(context, values, &layout)) {
        discard(context->cache, commit, values);
        shared_table_release(values->definition);
        values->definition = shared_table_hold(table->definition);
        values->layout = layout;
        if (!parse(context->cache, commit, context->position, effort, memory_used(context))) {
            commit->needs_parsing = context->is_provisional = true;
            context->deferred_count++;
            return error_set(error, ERROR_CONFLICT, "the values have yet to be parsed");
        }
    }
    context->values_size += arena_size(values->arena);
    *parsed = values->parsed;
    return true;
}

void values_trim(const WriterCache *cache, Commit *commit)
{
    if (commit->values == NULL || commit->parsing_rounds < PARSING_ROUND_LIMIT)
        return;
    for (size_t i = 0;
         i < commit->request->operations.count && commit->values->size > commit->values->reserved + QUICK_SIZE; i++)
        discard(cache, commit, &commit->values->operations[i]);
}

void values_free(const WriterCache *cache, Commit *commit)
{
    for (size_t i = 0; commit->values != NULL && i < commit->request->operations.count; i++) {
        discard(cache, commit, &commit->values->operations[i]);
        shared_table_release(commit->values->operations[i].definition);
    }
    commit->values = NULL;
}
