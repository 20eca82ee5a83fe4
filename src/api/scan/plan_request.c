/* The members of a plan request and of its scans. */
#include "plan_request.h"

#include "api/codec/codec.h"
#include "tarn/filter/json.h"

#define SCAN_LIMIT 1000

/* A client that filters the rows by the tree has to read every column that the tree names. */
static bool decode_filter_tree(Arena *arena, json_t *filter, ScanRequest *scan, Bytes *parsed_filter, Error *error)
{
    FilterTree tree;

    if (!filter_parse_tree(arena, filter, &scan->filter, &tree, error))
        return false;
    *parsed_filter = tree.json;
    scan->added_columns = tree.column_names;
    return true;
}

static bool decode_scan(Arena *arena, json_t *json, ScanRequest *scan, Bytes *parsed_filter, Error *error)
{
    const char *table = NULL;
    json_t *filter = NULL;
    json_t *columns = NULL;
    json_t *stats = NULL;
    bool wants_tree = false;
    const JsonMember members[] = {
        {"table", MEMBER_TEXT, &table, true},
        {"filter", MEMBER_ANY, &filter, false},
        {"columns", MEMBER_ARRAY, &columns, false},
        {"table_id", MEMBER_COUNT, &scan->table_id, false},
        {"stats", MEMBER_ARRAY, &stats, false},
        {"summary_only", MEMBER_BOOL, &scan->summary_only, false},
        {"bounds_only", MEMBER_BOOL, &scan->bounds_only, false},
        {"presign", MEMBER_BOOL, &scan->signs_urls, false},
        {"parse_filter", MEMBER_BOOL, &wants_tree, false},
    };

    scan->table_id = scan->since = NONE;
    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_object_name(arena, "table", table, &scan->table, error) ||
        !decode_texts(arena, "columns", columns, &scan->columns, error) ||
        !decode_texts(arena, "stats", stats, &scan->stats, error))
        return false;
    scan->all_columns = columns == NULL;
    bool has_filter = filter != NULL && !json_is_null(filter);
    bool decoded = wants_tree && has_filter ? decode_filter_tree(arena, filter, scan, parsed_filter, error)
                                            : filter_parse(arena, filter, &scan->filter, error);

    return decoded || error_under_key(error, "filter");
}

bool decode_plan(Arena *arena, json_t *body, DecodedPlan *plan, Error *error)
{
    size_t parsed = arena_size(arena);
    RawChoice at = {.id = NONE};
    json_t *scans = NULL;
    const JsonMember members[] = {
        {"scans", MEMBER_ARRAY, &scans, true},
        {"snapshot", MEMBER_COUNT, &at.id, false},
        {"snapshot_time", MEMBER_TEXT, &at.time_of_id, false},
        {"timestamp", MEMBER_TEXT, &at.timestamp, false},
        {"tag", MEMBER_TEXT, &at.tag, false},
    };

    *plan = (DecodedPlan){0};
    if (!json_read_members(body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, "", &at, &plan->request.choice, error))
        return false;
    size_t count = json_array_size(scans);

    if (count == 0) {
        error_fill(error, ERROR_INVALID_REQUEST, "a plan needs at least one scan");
        return error_under_key(error, "scans");
    }
    if (count > SCAN_LIMIT) {
        error_fill(error, ERROR_TOO_LARGE, "a plan has more than the limit of %d scans", SCAN_LIMIT);
        return error_under_key(error, "scans");
    }
    plan->parsed_filters = ARENA_ARRAY(arena, Bytes, count);
    for (size_t i = 0; i < count; i++) {
        if (!decode_scan(arena, json_array_get(scans, i), VECTOR_ADD(arena, &plan->request.scans),
                         &plan->parsed_filters[i], error) ||
            !decode_check_growth(arena, parsed, error))
            return error_under_item(error, "scans", i);
    }
    return true;
}
