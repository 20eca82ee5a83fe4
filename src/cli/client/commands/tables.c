/* tarn tables. */
#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "cli/client/output.h"

static void add_table(OutputList *list, Arena *scratch, const json_t *table, const json_t *counts)
{
    if (list->json != NULL) {
        json_begin_object(list->json);
        members_write_all(list->json, table);
        json_write_member_int(list->json, "rows", member_count(counts, "rows"));
        json_write_member_int(list->json, "files", member_count(counts, "files"));
        json_write_member_int(list->json, "size_bytes", member_count(counts, "size_bytes"));
        json_write_member_bool(list->json, "exact", member_is_true(counts, "exact"));
        json_end_object(list->json);
        return;
    }
    grid_add(&list->grid, member_text(table, "table"));
    grid_add(&list->grid, lookup_show_rows(scratch, counts, "rows"));
    grid_add(&list->grid, terminal_count(scratch, member_count(counts, "files")));
    grid_add(&list->grid, terminal_size(scratch, member_count(counts, "size_bytes")));
}

static bool add_page(Remote *remote, json_t *page, Arena *scratch, void *list, Error *error)
{
    int64_t snapshot = member_snapshot(page);
    IdList ids = {0};
    json_t *counts;

    MEMBER_EACH (table, page, "tables")
        *VECTOR_ADD(scratch, &ids) = member_count(table, "id");
    if (!lookup_counts(remote, scratch, &ids, &(IdList){&snapshot, 1, 1}, &counts, error))
        return false;
    MEMBER_EACH (table, page, "tables")
        add_table(list, scratch, table, lookup_find_counts(counts, member_count(table, "id"), snapshot));
    return true;
}

bool client_tables(Remote *remote, Error *error)
{
    const char *path = remote_query_flags(remote, "tables", FLAG_BIT(FLAG_SCHEMA) | TIME_TRAVEL_FLAGS);
    OutputList list = output_begin_list(remote, "TABLE >ROWS >FILES >SIZE");

    return remote_each_page(remote, path, "tables", INT64_MAX, add_page, &list, error) && output_end_list(&list);
}
