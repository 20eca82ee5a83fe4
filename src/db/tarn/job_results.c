/* A job's progress and result, to and from their stored form. */
#include "job_results.h"

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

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
    return result;
}
