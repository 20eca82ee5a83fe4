/* When a commit's values are parsed, shown by a front end that counts the calls. */
#include "tables.h"

#include "commit/prepare/values.h"
#include "tarn/base/text.h"

#define MANY_ROWS 20000

static size_t parsed_count;
static SharedBudget memory;
static WriterCache cache;

static bool parse_text(Arena *into, const Column *column, void *input, Value *value, Error *error)
{
    parsed_count++;
    return value_parse(into, column->type, TEXT_API, bytes_of(input), value, error);
}

static size_t estimate_nothing(const Column *column, void *input, size_t limit)
{
    (void)column, (void)input, (void)limit;
    return 0;
}

static bool read_row(Arena *into, void *input, size_t row, InputRecord *record, Error *error)
{
    static const InputFormat TEXT = {parse_text, estimate_nothing};

    (void)row, (void)error;
    record->fields.count = 0;
    *VECTOR_ADD(into, &record->fields) = (InputField){.value = {&TEXT, input}};
    return true;
}

/* Starts a lake, and gives a commit that inserts `count` rows with the value 300. */
static Commit *begin(size_t count)
{
    CommitRequest *request = ARENA_NEW(arena, CommitRequest);
    Commit *commit = ARENA_NEW(arena, Commit);

    parsed_count = 0;
    memory.limit = VALUES_MEMORY_LIMIT;
    cache = (WriterCache){.arena = arena, .recent_tables = recent_tables_new(), .values_memory = &memory};
    request->base_snapshot = NONE;
    *VECTOR_ADD(arena, &request->operations) = (Operation){
        .kind = OP_INSERT_ROWS,
        .insert_rows = {.table.name.text = "main.T", .rows = {count, read_row, arena_copy_text(arena, "300")}}};
    *commit = (Commit){.arena = arena, .request = request};
    return commit;
}

static void end(Commit *commit)
{
    values_free(&cache, commit);
    recent_tables_free(cache.recent_tables);
    ck_assert_uint_eq(memory.used, 0);
}

static SharedTable *load(const char *type)
{
    TableHistory *history = new_history();

    add_column(history, 1, "x", type, (Lifetime){1, FOREVER});
    return shared_table_new(arena_new(), table_at(history, 1));
}

static void remember(const char *type)
{
    SharedTable *table = load(type);

    recent_tables_add(cache.recent_tables, table);
    shared_table_release(table);
}

/* What the committer does under the lock, where it finds that the column has this type. */
static bool attempt(Commit *commit, const char *type, ParsedValues *parsed)
{
    CachedTable table = {.definition = load(type)};
    CommitContext context;

    commit->needs_parsing = false;
    context_begin(&context, &cache, commit, &(Snapshot){.id = 1}, 1);
    context_begin_operation(&context, 0);
    bool found = values_find(&context, &table, parsed, &(Error){0});

    shared_table_release(table.definition);
    ck_assert(commit->needs_parsing == !found);
    commit->parsing_rounds += !found;
    return found;
}

START_TEST(nothing_is_parsed_under_the_lock_while_the_layout_holds)
{
    Commit *commit = begin(3);
    ParsedValues parsed;

    remember("int32");
    ck_assert(values_parse(&cache, commit, false));
    ck_assert_uint_eq(parsed_count, 3);
    ck_assert(attempt(commit, "int32", &parsed) && parsed.failure == NULL);
    ck_assert(attempt(commit, "int32", &parsed));
    ck_assert_uint_eq(parsed_count, 3);
    end(commit);
}
END_TEST

START_TEST(a_failure_counts_only_if_the_guessed_layout_was_right)
{
    Commit *commit = begin(1);
    ParsedValues parsed;

    remember("int8");
    ck_assert(values_parse(&cache, commit, false));
    ck_assert(attempt(commit, "int8", &parsed));
    ck_assert_int_eq(parsed.failure->code, ERROR_SCHEMA_MISMATCH);
    ck_assert_str_eq(parsed.failure->pointer, "/rows/0/0");
    ck_assert(attempt(commit, "int16", &parsed) && parsed.failure == NULL);
    end(commit);
}
END_TEST

START_TEST(many_values_are_parsed_neither_on_the_event_loop_nor_under_the_lock)
{
    Commit *commit = begin(MANY_ROWS);
    ParsedValues parsed;

    remember("int16");
    ck_assert(!values_parse(&cache, commit, false));
    ck_assert(!attempt(commit, "int32", &parsed));
    ck_assert_uint_eq(parsed_count, 0);
    ck_assert(values_parse(&cache, commit, true));
    ck_assert_uint_eq(parsed_count, MANY_ROWS);
    ck_assert_uint_gt(memory.used, 0);
    ck_assert(attempt(commit, "int32", &parsed) && parsed.failure == NULL);
    ck_assert_uint_eq(parsed_count, MANY_ROWS);
    end(commit);
}
END_TEST

START_TEST(a_table_that_changes_before_every_attempt_cannot_starve_a_commit)
{
    Commit *commit = begin(MANY_ROWS);
    ParsedValues parsed;
    int rounds = 0;

    for (; !attempt(commit, rounds % 2 == 0 ? "int32" : "int64", &parsed); rounds++) {
        ck_assert_int_lt(rounds, PARSING_ROUND_LIMIT);
        ck_assert(values_parse(&cache, commit, true));
    }
    ck_assert_ptr_null(parsed.failure);
    end(commit);
}
END_TEST

START_TEST(a_commit_goes_through_when_others_hold_all_the_memory_for_waiting_values)
{
    Commit *commit = begin(MANY_ROWS);
    ParsedValues parsed;

    memory.limit = 0;
    for (int rounds = 0; !attempt(commit, "int32", &parsed); rounds++) {
        ck_assert_int_lt(rounds, PARSING_ROUND_LIMIT);
        ck_assert(values_parse(&cache, commit, true));
        ck_assert_uint_eq(parsed_count, 0);
    }
    ck_assert_ptr_null(parsed.failure);
    end(commit);
}
END_TEST

START_TEST(nothing_is_parsed_for_a_caller_who_may_not_write_the_table)
{
    Commit *commit = begin(3);

    commit->rights = &(Rights){.lake = LEVEL_READ};
    remember("int32");
    ck_assert(values_parse(&cache, commit, true));
    ck_assert_uint_eq(parsed_count, 0);
    end(commit);
}
END_TEST

START_TEST(the_columns_of_an_older_base_are_not_rebuilt_on_the_event_loop)
{
    Commit *commit = begin(3);
    CommitRequest request = *commit->request;
    TableHistory *history = new_history();

    request.base_snapshot = 1;
    commit->request = &request;
    add_column(history, 1, "x", "int32", (Lifetime){1, FOREVER});
    add_column(history, 2, "y", "int32", (Lifetime){2, FOREVER});
    SharedTable *table = shared_table_new(arena_new(), table_at(history, 2));

    recent_tables_add(cache.recent_tables, table);
    shared_table_release(table);
    ck_assert(!values_parse(&cache, commit, false));
    ck_assert(values_parse(&cache, commit, true));
    ck_assert_uint_eq(parsed_count, 3);
    end(commit);
}
END_TEST

UNIT_MAIN("values", the_columns_of_an_older_base_are_not_rebuilt_on_the_event_loop,
          nothing_is_parsed_under_the_lock_while_the_layout_holds,
          a_failure_counts_only_if_the_guessed_layout_was_right,
          many_values_are_parsed_neither_on_the_event_loop_nor_under_the_lock,
          a_table_that_changes_before_every_attempt_cannot_starve_a_commit,
          a_commit_goes_through_when_others_hold_all_the_memory_for_waiting_values,
          nothing_is_parsed_for_a_caller_who_may_not_write_the_table)
