#include "requests.h"

#include "codec.h"
#include "tarn/base/text.h"
#include "tarn/filter/json.h"

#define SCAN_LIMIT 1000
#define OPERATION_LIMIT 10000
#define CONDITION_LIMIT 1000
#define DECODED_LIMIT (512 * MEBIBYTE)

/* Filters and types take dozens of times the size of their text. `parsed` is the arena's size before decoding. */
static bool check_growth(const Arena *arena, size_t parsed, Error *error)
{
    if (arena_size(arena) - parsed <= DECODED_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the request needs more than the limit of %zu MiB once it is decoded",
               DECODED_LIMIT / MEBIBYTE);
    return error_hint(error, "split it into smaller requests");
}

static bool decode_scan(Arena *arena, json_t *json, const Storage *storage, ScanRequest *scan, ScanManner *manner,
                        Error *error)
{
    const char *table = NULL;
    json_t *filter = NULL;
    json_t *columns = NULL;
    json_t *stats = NULL;
    bool presign = false;
    const JsonMember members[] = {
        {"table", MEMBER_TEXT, &table, true},       {"filter", MEMBER_ANY, &filter, false},
        {"columns", MEMBER_ARRAY, &columns, false}, {"table_id", MEMBER_COUNT, &scan->table_id, false},
        {"stats", MEMBER_ARRAY, &stats, false},     {"summary_only", MEMBER_BOOL, &manner->summary_only, false},
        {"presign", MEMBER_BOOL, &presign, false},
    };

    scan->table_id = scan->since = NONE;
    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (presign && !storage_check_can_presign(storage, error))
        return error_under_key(error, "presign");
    manner->signer = presign ? storage : NULL;
    scan->all_columns = columns == NULL;
    return decode_object_name(arena, "table", table, &scan->table, error) &&
           decode_texts(arena, "columns", columns, &scan->columns, error) &&
           decode_texts(arena, "stats", stats, &scan->stats, error) &&
           (filter_parse(arena, filter, &scan->filter, error) || error_under_key(error, "filter"));
}

bool decode_plan(Arena *arena, json_t *body, const Storage *storage, PlanRequest *plan, Error *error)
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

    if (!json_read_members(body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, "", &at, &plan->choice, error))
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
    plan->manners = ARENA_ARRAY(arena, ScanManner, count);
    for (size_t i = 0; i < count; i++) {
        if (!decode_scan(arena, json_array_get(scans, i), storage, VECTOR_ADD(arena, &plan->scans), &plan->manners[i],
                         error) ||
            !check_growth(arena, parsed, error))
            return error_under_item(error, "scans", i);
    }
    return true;
}

/* Reads `require` or `reads`, whose items differ in what they call their filter. */
static bool decode_conditions(Arena *arena, size_t parsed, const Rights *rights, const char *key, json_t *array,
                              ScanRequests *requests, Error *error)
{
    bool is_requirement = text_equal(key, "require");
    const char *filter_key = is_requirement ? "no_rows_match" : "filter";

    if (json_array_size(array) > CONDITION_LIMIT) {
        error_fill(error, ERROR_TOO_LARGE, "\"%s\" has more than the limit of %d items", key, CONDITION_LIMIT);
        return error_under_key(error, key);
    }
    for (size_t i = 0; i < json_array_size(array); i++) {
        ScanRequest *request = VECTOR_ADD(arena, requests);
        const char *table = NULL;
        json_t *filter = NULL;
        const JsonMember members[] = {
            {"table", MEMBER_TEXT, &table, true},
            {"table_id", MEMBER_COUNT, &request->table_id, false},
            {filter_key, MEMBER_ANY, &filter, is_requirement},
        };

        request->table_id = request->since = NONE;
        request->rights = rights;
        if (!json_read_members(json_array_get(array, i), members, COUNT_OF(members), error) ||
            !decode_object_name(arena, "table", table, &request->table, error) ||
            !(filter_parse(arena, filter, &request->filter, error) || error_under_key(error, filter_key)) ||
            !check_growth(arena, parsed, error))
            return error_under_item(error, key, i);
    }
    return true;
}

bool decode_commit(json_t *body, Commit *commit, Error *error)
{
    Arena *arena = commit->arena;
    size_t parsed = arena_size(arena);
    json_t *operations = NULL;
    json_t *requirements = NULL;
    json_t *reads = NULL;
    RawChoice raw_base = {.id = NONE};
    SnapshotChoice base;
    const JsonMember members[] = {
        {"operations", MEMBER_ARRAY, &operations, true},
        {"base_snapshot", MEMBER_COUNT, &raw_base.id, false},
        {"base_snapshot_time", MEMBER_TEXT, &raw_base.time_of_id, false},
        {"author", MEMBER_TEXT, &commit->note.author, false},
        {"message", MEMBER_TEXT, &commit->note.message, false},
        {"extra_info", MEMBER_TEXT, &commit->note.extra_info, false},
        {"require", MEMBER_ARRAY, &requirements, false},
        {"reads", MEMBER_ARRAY, &reads, false},
    };

    if (!json_read_members(body, members, COUNT_OF(members), error))
        return false;
    if (!decode_snapshot_choice(arena, "base_", &raw_base, &base, error))
        return false;
    commit->base_snapshot = base.number;
    commit->base_time = base.time_of_id;
    if (!text_check_length("author", commit->note.author, error) ||
        !text_check_length("message", commit->note.message, error) ||
        !text_check_length("extra_info", commit->note.extra_info, error))
        return false;
    size_t count = json_array_size(operations);

    if (count == 0) {
        error_fill(error, ERROR_INVALID_REQUEST, "a commit needs at least one operation");
        return error_under_key(error, "operations");
    }
    if (count > OPERATION_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a commit has more than the limit of %d operations", OPERATION_LIMIT);
    commit->operations.items = ARENA_ARRAY(arena, Operation, count);
    commit->operations.count = count;
    for (size_t i = 0; i < count; i++) {
        if (!decode_operation(arena, json_array_get(operations, i), &commit->operations.items[i], error) ||
            !check_growth(arena, parsed, error))
            return error_under_item(error, "operations", i);
    }
    return decode_conditions(arena, parsed, commit->rights, "require", requirements, &commit->requirements, error) &&
           decode_conditions(arena, parsed, commit->rights, "reads", reads, &commit->reads, error);
}
