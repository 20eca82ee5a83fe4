/* A job's request, progress and result, to and from their stored form. */
#include "job_results.h"

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/lake/load_json.h"

const char *stored_progress_write(Arena *arena, const JobProgress *progress)
{
    Buffer text = {0};
    JsonWriter out = {.out = &text};

    json_begin_object(&out);
    json_write_member_text(&out, "phase", progress->phase);
    json_write_member_int(&out, "done", progress->done);
    json_write_optional_int(&out, "total", progress->total);
    json_end_object(&out);
    return buffer_finish(&text, arena);
}

static void write_notes(JsonWriter *out, const char *key, const JobNotes *notes)
{
    json_begin_member_array(out, key);
    VECTOR_EACH (note, notes) {
        json_begin_object(out);
        json_write_optional_text(out, "table", note->table);
        json_write_optional_text(out, "reason", note->reason);
        json_end_object(out);
    }
    json_end_array(out);
}

const char *stored_result_write(Arena *arena, JobType type, const JobResult *result)
{
    Buffer text = {0};
    JsonWriter out = {.out = &text};

    json_begin_object(&out);
    for (JobCountKind kind = 0; kind < COUNT_KIND_COUNT; kind++) {
        if (job_count_applies(kind, type))
            json_write_member_int(&out, job_count_name(kind), result->counts[kind]);
    }
    write_notes(&out, "skipped", &result->skipped);
    write_notes(&out, "failures", &result->failures);
    write_notes(&out, "iceberg_refusals", &result->iceberg_refusals);
    json_begin_member_array(&out, "files");
    VECTOR_EACH (path, &result->removed_paths) {
        json_begin_object(&out);
        json_write_member_text(&out, "path", *path);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_begin_member_array(&out, "findings");
    VECTOR_EACH (finding, &result->findings) {
        json_begin_object(&out);
        json_write_optional_text(&out, "kind", finding->kind);
        json_write_optional_text(&out, "table", finding->table);
        json_write_optional_text(&out, "path", finding->path);
        json_write_optional_text(&out, "message", finding->message);
        json_write_optional_text(&out, "advice", finding->advice);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_write_member_int(&out, "snapshot", result->snapshot);
    /* These come last, where db_forget_bad_rows cuts them off. */
    bad_rows_write_json(&out, &result->bad_rows);
    json_end_object(&out);
    return buffer_finish(&text, arena);
}

const char *stored_load_write(Arena *arena, const LoadRequest *load)
{
    const Caller *caller = &load->caller;
    Buffer text = {0};
    JsonWriter out = {.out = &text};

    json_begin_object(&out);
    load_request_write_json(&out, load);
    json_write_member_text(&out, "key", load->key);
    json_write_member_text(&out, "caller", caller->name);
    json_write_member_text(&out, "secret_hash", caller->secret_hash);
    if (caller->claims != NULL) {
        json_begin_member_array(&out, "claims");
        VECTOR_EACH (claim, caller->claims) {
            json_begin_object(&out);
            json_write_member_text(&out, "name", claim->name);
            json_write_member_text(&out, "value", claim->value);
            json_end_object(&out);
        }
        json_end_array(&out);
    }
    json_end_object(&out);
    return buffer_finish(&text, arena);
}

static bool parse(Arena *arena, const char *text, json_t **json)
{
    return text != NULL && json_parse(arena, bytes_of(text), SIZE_MAX, json, &(Error){0});
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const JobProgress *stored_progress_read(Arena *arena, const char *text)
{
    json_t *json;

    if (!parse(arena, text, &json))
        return NULL;
    JobProgress *progress = ARENA_NEW(arena, JobProgress);
    const json_t *total = json_object_get(json, "total");

    progress->phase = text_at(json, "phase");
    progress->done = json_integer_value(json_object_get(json, "done"));
    progress->total = total == NULL ? NONE : json_integer_value(total);
    return progress;
}

static void read_notes(Arena *arena, const json_t *array, JobNotes *notes)
{
    size_t index;
    json_t *item;

    json_array_foreach (array, index, item)
        *VECTOR_ADD(arena, notes) = (JobNote){text_at(item, "table"), text_at(item, "reason")};
}

const JobResult *stored_result_read(Arena *arena, const char *text)
{
    size_t index;
    json_t *json;
    json_t *item;

    if (!parse(arena, text, &json))
        return NULL;
    JobResult *result = ARENA_NEW(arena, JobResult);

    for (JobCountKind kind = 0; kind < COUNT_KIND_COUNT; kind++)
        result->counts[kind] = json_integer_value(json_object_get(json, job_count_name(kind)));
    read_notes(arena, json_object_get(json, "skipped"), &result->skipped);
    read_notes(arena, json_object_get(json, "failures"), &result->failures);
    read_notes(arena, json_object_get(json, "iceberg_refusals"), &result->iceberg_refusals);
    json_array_foreach (json_object_get(json, "files"), index, item)
        *VECTOR_ADD(arena, &result->removed_paths) = text_at(item, "path");
    json_array_foreach (json_object_get(json, "findings"), index, item)
        *VECTOR_ADD(arena, &result->findings) = (CheckFinding){.kind = text_at(item, "kind"),
                                                               .table = text_at(item, "table"),
                                                               .path = text_at(item, "path"),
                                                               .message = text_at(item, "message"),
                                                               .advice = text_at(item, "advice")};
    json_array_foreach (json_object_get(json, "bad_rows"), index, item)
        *VECTOR_ADD(arena, &result->bad_rows) = (BadRow){.path = text_at(item, "path"),
                                                         .line = json_integer_value(json_object_get(item, "line")),
                                                         .column = text_at(item, "column"),
                                                         .text = text_at(item, "text"),
                                                         .message = text_at(item, "message"),
                                                         .row = text_at(item, "row")};
    result->snapshot = json_integer_value(json_object_get(json, "snapshot"));
    return result;
}

const LoadRequest *stored_load_read(Arena *arena, const char *text)
{
    LoadRequest *load = ARENA_NEW(arena, LoadRequest);
    Claims *claims = ARENA_NEW(arena, Claims);
    const char *secret_hash = "";
    json_t *stored_claims = NULL;
    const JsonMember members[] = {
        {"key", MEMBER_TEXT, &load->key, true},
        {"caller", MEMBER_TEXT, &load->caller.name, false},
        {"secret_hash", MEMBER_TEXT, &secret_hash, false},
        {"claims", MEMBER_ARRAY, &stored_claims, false},
    };
    size_t index;
    json_t *json;
    json_t *item;

    if (!parse(arena, text, &json) ||
        !load_request_read_json(arena, json, members, COUNT_OF(members), load, &(Error){0}))
        return NULL;
    (void)snprintf(load->caller.secret_hash, sizeof load->caller.secret_hash, "%s", secret_hash);
    json_array_foreach (stored_claims, index, item)
        *VECTOR_ADD(arena, claims) = (Claim){text_at(item, "name"), text_at(item, "value")};
    load->caller.claims = stored_claims == NULL ? NULL : claims;
    return load;
}
