/* tarn describe. */
#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "cli/client/output.h"
#include "tarn/base/text.h"

static void add_columns(Grid *grid, const json_t *parent, const char *key, int depth)
{
    MEMBER_EACH (column, parent, key) {
        grid_add(grid, arena_printf(grid->arena, "%*s%s", 2 * depth, "", member_text(column, "name")));
        grid_add(grid, member_text(column, "type"));
        grid_add(grid, member_is_true(column, "nullable") ? "yes" : "no");
        grid_add_bytes(grid, member_show(grid->arena, column, "default"));
        grid_add(grid, member_text(column, "comment"));
        add_columns(grid, column, "children", depth + 1);
    }
}

static void print_fact(const char *name, const char *value)
{
    if (value[0] != '\0')
        terminal_line(stdout, "%-13s %s", name, value);
}

static const char *show_partitioning(Arena *arena, const json_t *table)
{
    Buffer text = {0};

    MEMBER_EACH (key, table, "partition_by") {
        const char *transform = member_text(key, "transform");

        buffer_printf(&text, "%s%s", text.size == 0 ? "" : ", ", member_text(key, "column"));
        if (!text_equal(transform, "identity"))
            buffer_printf(&text, " by %s", transform);
    }
    return buffer_finish(&text, arena);
}

static const char *show_sorting(Arena *arena, const json_t *table)
{
    Buffer text = {0};

    MEMBER_EACH (key, table, "sort_by")
        buffer_printf(&text, "%s%s %s", text.size == 0 ? "" : ", ", member_text(key, "expression"),
                      member_text(key, "direction"));
    return buffer_finish(&text, arena);
}

static void print_table(Arena *arena, const json_t *table, const json_t *counts)
{
    Grid columns = grid_new(arena, "COLUMN TYPE NULLABLE DEFAULT COMMENT");
    const char *name;
    json_t *value;

    print_fact("Table:", member_text(table, "table"));
    print_fact("Comment:", member_text(table, "comment"));
    print_fact("Snapshot:", arena_printf(arena, "%" PRId64 ", of %s", member_snapshot(table),
                                         member_time(arena, json_object_get(table, "snapshot"), "time")));
    print_fact("Rows:", lookup_show_rows(arena, counts, "rows"));
    print_fact("Stored as:",
               arena_printf(arena, "%s of %s, and %s", terminal_amount(arena, member_count(counts, "files"), "file"),
                            terminal_size(arena, member_count(counts, "size_bytes")),
                            terminal_amount(arena, member_count(counts, "inlined_rows"), "inlined row")));
    print_fact("Path:", member_text(table, "path"));
    print_fact("Partitioning:", show_partitioning(arena, table));
    print_fact("Sort order:", show_sorting(arena, table));
    json_object_foreach (json_object_get(table, "options"), name, value)
        print_fact("Option:", arena_printf(arena, "%s = %s", name,
                                           member_show(arena, json_object_get(table, "options"), name).data));
    putchar('\n');
    add_columns(&columns, table, "columns", 0);
    grid_print(&columns);
}

bool client_describe(Remote *remote, Error *error)
{
    json_t *table;
    json_t *counts;

    if (!lookup_table(remote, invocation_operand(remote->invocation, 0), TIME_TRAVEL_FLAGS, &table, error))
        return false;
    if (output_json(remote, table))
        return true;
    if (!lookup_table_counts(remote, member_count(table, "id"), NONE, member_snapshot(table), &counts, error))
        return false;
    print_table(remote->arena, table, counts);
    return true;
}
