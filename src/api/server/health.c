/* The server's health, its description, and its lakes. */
#include "api/call/paging.h"
#include "api/handlers.h"

extern const char embedded_openapi_json[];

static void write_ok(JsonWriter *out)
{
    json_begin_object(out);
    json_write_member_text(out, "status", "ok");
    json_end_object(out);
}

bool start_health(Call *call)
{
    Buffer body = {0};

    write_ok(&(JsonWriter){.out = &body});
    call_reply(call, 200, &body);
    return true;
}

bool start_openapi(Call *call)
{
    Buffer body = {0};

    buffer_add_text(&body, embedded_openapi_json);
    call_reply(call, 200, &body);
    return true;
}

static bool probe_lake(const LakeHandle *lake, Error *error)
{
    DbConnection *db;
    Snapshot head;

    if (!db_acquire(lake->database, &db, error))
        return false;
    bool answered = db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error);

    db_release(db);
    return answered;
}

bool read_readiness(Call *call, DbConnection *db, JsonWriter *out)
{
    (void)db;
    VECTOR_EACH (each, &call->session.visible_lakes) {
        const LakeHandle *lake = *each;

        if (!probe_lake(lake, &call->error)) {
            call->error.code = ERROR_UNAVAILABLE;
            error_prefix_message(&call->error, "lake %s", lake->options->name);
            if (!catalog_authenticates(call->catalog))
                return false;
            /* Anyone may ask. */
            call_log_failure(call);
            return error_set(&call->error, ERROR_UNAVAILABLE, "a lake's database does not answer");
        }
    }
    write_ok(out);
    return true;
}

bool read_lakes(Call *call, DbConnection *db, JsonWriter *out)
{
    VECTOR(const LakeOptions *) lakes = {0};
    ListPage page;

    (void)db;
    VECTOR_EACH (each, &call->session.visible_lakes) {
        const LakeHandle *lake = *each;

        *VECTOR_ADD(call->arena, &lakes) = lake->options;
    }
    int64_t count = (int64_t)lakes.count;

    if (!page_begin(call, NULL, &page))
        return false;
    int64_t at = MAX_OF(page.request.cursor.start, 0);

    json_begin_object(out);
    json_begin_member_array(out, "lakes");
    for (int64_t written = 0; at < count && written < page.request.limit; at++, written++) {
        json_begin_object(out);
        json_write_member_text(out, "name", lakes.items[at]->name);
        json_write_member_bool(out, "read_only", lakes.items[at]->read_only);
        json_end_object(out);
    }
    page_end_unversioned(call, out, &page, at < count ? at : NONE);
    return true;
}
