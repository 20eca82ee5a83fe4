/*
 * The input is a line of values separated by `|`, then a filter: JSON if it is an object or a boolean, otherwise SQL.
 * The table has a column of each scalar type, named c_int8 and so on, and the nested columns s, l and m.
 */
#include "tarn/filter.h"
#include "fuzz.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/filter/json.h"

#define ROW_COUNT 8
#define SAMPLE_LIMIT 8

static struct {
    Arena *arena; /* lasts for the whole run */
    VECTOR(Column) columns;
    int64_t next_id;
} table;

static void add_column(const char *name, const char *type)
{
    Column *column = VECTOR_ADD(table.arena, &table.columns);
    Error error;

    column->name = name;
    REQUIRE(type_parse(table.arena, type, column, &error), "%s", error.message);
}

static void make_table(void)
{
    table.arena = arena_new();
    for (int id = TYPE_NULL; id < TYPE_LIST; id++) {
        const char *type = id == TYPE_DECIMAL ? "decimal" : type_name(table.arena, (Type){.id = (TypeId)id});

        add_column(arena_printf(table.arena, "c_%s", type), type);
    }
    add_column("c_fraction", "decimal(38,37)");
    add_column("odd \"name\".x", "int32");
    add_column("s", "struct(a int32, b struct(c varchar))");
    add_column("l", "int32[]");
    add_column("m", "map(varchar, int32)");
    number_columns(table.columns.items, table.columns.count, &table.next_id);
}

static bool bind(Arena *arena, Bytes json_text, Filter *filter)
{
    json_t *json;
    const FilterSyntax *syntax;
    Error error = {0};

    return accepted(json_parse(arena, json_text, JSON_MEMORY_LIMIT, &json, &error) &&
                        filter_parse(arena, json, &syntax, &error) &&
                        filter_bind(arena, syntax, table.columns.items, table.columns.count, filter, &error),
                    &error);
}

static Bytes surround(Arena *arena, const char *before, Bytes text, const char *after)
{
    char *all = arena_alloc(arena, strlen(before) + text.size + strlen(after));
    char *end = mempcpy(mempcpy(mempcpy(all, before, strlen(before)), text.data, text.size), after, strlen(after));

    return (Bytes){all, (size_t)(end - all)};
}

static Bytes as_json_string(Arena *arena, Bytes text)
{
    Buffer json = {0};

    json_write_bytes(&(JsonWriter){.out = &json}, text);
    return bytes_of(buffer_finish(&json, arena));
}

/* The values that rows take in one column. */
typedef VECTOR(Value) Samples;

/* Checks the promises of FilterNode, and collects its values: mistakes show at the edges of a range. */
static void visit(Arena *arena, const Filter *filter, const FilterNode *node, Samples *samples)
{
    for (size_t i = 0; i < node->child_count; i++)
        visit(arena, filter, &node->children[i], samples);
    if (node->kind < FILTER_IS_NULL)
        return;
    REQUIRE(node->slot < filter->columns.count, "slot %zu", node->slot);
    const Column *column = filter->columns.items[node->slot];

    REQUIRE(node->kind < FILTER_RANGE || type_is_ordered(column->type), "%s", column->name);
    REQUIRE(node->kind < FILTER_IN || node->value_count > 0, "%s", column->name);
    for (size_t i = 0; i < node->value_count; i++) {
        REQUIRE(i == 0 || value_compare(column->type, &node->values[i - 1], &node->values[i]) < 0, "%s", column->name);
        *VECTOR_ADD(arena, &samples[column->id]) = node->values[i];
    }
    if (node->lower != NULL)
        *VECTOR_ADD(arena, &samples[column->id]) = *node->lower;
    if (node->upper != NULL)
        *VECTOR_ADD(arena, &samples[column->id]) = *node->upper;
}

static void add_samples(Arena *arena, const Filter *filter, const char *line, bool with_null, Samples *samples)
{
    VECTOR_EACH (item, &filter->columns) {
        Samples *own = &samples[(*item)->id];
        const char *at = line;
        Value value = {.integer = 0};
        Error ignored;

        if (own->count > 0)
            continue;
        *VECTOR_ADD(arena, own) = with_null ? (Value){.is_null = true} : value;
        for (int i = 0; i < SAMPLE_LIMIT && *at != '\0'; i++, at += *at == '|') {
            Bytes text = {at, strcspn(at, "|")};

            if (value_parse(arena, (*item)->type, TEXT_API, text, &value, &ignored))
                *VECTOR_ADD(arena, own) = value;
            at += text.size;
        }
    }
}

/* Whether the filter keeps a file that holds `count` rows from `first` on. */
static bool keeps(Arena *arena, const Filter *filter, const Samples *samples, size_t first, size_t count)
{
    ColumnFacts *facts = ARENA_ARRAY(arena, ColumnFacts, filter->columns.count);

    for (size_t slot = 0; slot < filter->columns.count; slot++) {
        const Column *column = filter->columns.items[slot];
        const Samples *own = &samples[column->id];

        for (size_t row = first; row < first + count; row++) {
            Bounds one = bounds_of_value(column->type, &own->items[(row + (size_t)column->id) % own->count]);

            bounds_widen(column->type, &facts[slot].bounds, &one);
        }
    }
    return filter_may_match(filter, facts);
}

static void fuzz(Arena *arena, Bytes input)
{
    const char *line = take_line(arena, &input);
    json_t *json;
    Error ignored;
    Filter filter;
    Filter opposite;

    if (table.arena == NULL)
        make_table();
    bool is_sql = !json_parse(arena, input, JSON_MEMORY_LIMIT, &json, &ignored) ||
                  !(json_is_object(json) || json_is_boolean(json));

    if (!bind(arena, is_sql ? as_json_string(arena, input) : input, &filter))
        return;
    /* JSON cannot say IS NOT TRUE, so its rows have no NULLs. */
    Bytes negated = is_sql ? as_json_string(arena, surround(arena, "(", input, "\n) IS NOT TRUE"))
                           : surround(arena, "{\"type\": \"not\", \"child\": ", input, "}");

    if (!bind(arena, negated, &opposite))
        opposite = (Filter){.root.kind = FILTER_ANY};
    Samples *samples = ARENA_ARRAY(arena, Samples, (size_t)table.next_id);

    add_samples(arena, &filter, line, is_sql, samples);
    add_samples(arena, &opposite, line, is_sql, samples);
    visit(arena, &filter, &filter.root, samples);
    visit(arena, &opposite, &opposite.root, samples);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        if (keeps(arena, &filter, samples, row, 1))
            REQUIRE(keeps(arena, &filter, samples, row, 3), "row %zu is kept, and a file that holds it is not", row);
        else
            REQUIRE(keeps(arena, &opposite, samples, row, 1), "neither the filter nor its opposite keeps row %zu", row);
    }
}
