/* The server's health, its description, and its lakes. */
#include "get_common.h"
#include "handlers.h"

extern const char embedded_openapi_json[];

static void write_ok(JsonWriter *out)
{
    writer_begin_object(out);
    writer_member_text(out, "status", "ok");
    writer_end_object(out);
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

static bool probe_lake(const Lake *lake, Error *error)
{
    Store *store;
    Snapshot head;

    if (!store_acquire(lake->database, &store, error))
        return false;
    bool answered = store_find_snapshot(store, &(SnapshotChoice){.kind = AT_HEAD}, &head, error);

    store_release(store);
    return answered;
}

bool read_readiness(Call *call, Store *store, JsonWriter *out)
{
    (void)store;
    for (const Lake *lake = call->api->lakes; lake < call->api->lakes + call->api->lake_count; lake++) {
        if (!probe_lake(lake, &call->error)) {
            call->error.code = ERROR_UNAVAILABLE;
            error_prefix_message(&call->error, "lake %s", lake->options->name);
            if (!call->api->options->authenticates)
                return false;
            /* Anyone may ask. */
            call_log_failure(call);
            return error_set(&call->error, ERROR_UNAVAILABLE, "a lake's database does not answer");
        }
    }
    write_ok(out);
    return true;
}

bool read_lakes(Call *call, Store *store, JsonWriter *out)
{
    VECTOR(const LakeOptions *) lakes = {0};
    Page page;

    (void)store;
    for (const Lake *lake = call->api->lakes; lake < call->api->lakes + call->api->lake_count; lake++) {
        if (call_sees_lake(call, lake))
            *VECTOR_ADD(call->arena, &lakes) = lake->options;
    }
    int64_t count = (int64_t)lakes.count;

    if (!page_begin(call, NULL, &page))
        return false;
    int64_t at = MAX_OF(page.start, 0);

    writer_begin_object(out);
    writer_member_array(out, "lakes");
    for (int64_t written = 0; at < count && written < page.limit; at++, written++) {
        writer_begin_object(out);
        writer_member_text(out, "name", lakes.items[at]->name);
        writer_member_bool(out, "read_only", lakes.items[at]->read_only);
        writer_end_object(out);
    }
    writer_end_array(out);
    page.snapshot = 0; /* the lakes come from the configuration, which has no snapshots */
    page_write_token(call, out, &page, at < count ? at : NONE);
    writer_end_object(out);
    return true;
}

bool read_lake(Call *call, Store *store, JsonWriter *out)
{
    const Lake *lake = call->lake;
    Truth is_owner = lake->site.ownership == NULL ? TRUTH_UNKNOWN : ownership_is_owner(lake->site.ownership);
    Snapshot head;
    ListedOptions options;

    if (!get_chosen_snapshot(call, store, &(SnapshotChoice){.kind = AT_HEAD}, &head) ||
        !store_list_options(store, call->arena, NONE, NONE, &options, &call->error))
        return false;
    writer_begin_object(out);
    writer_member_text(out, "name", lake->options->name);
    writer_member_text(out, "format", database_format_version(lake->database));
    writer_member_text(out, "data_path", database_data_path(lake->database));
    writer_member_bool(out, "encrypted", database_is_encrypted(lake->database));
    writer_member_bool(out, "read_only", lake->options->read_only);
    if (is_owner != TRUTH_UNKNOWN)
        writer_member_bool(out, "owns_data_path", is_owner == TRUTH_TRUE);
    get_write_snapshot(out, "head", &head);
    get_write_options(out, &options);
    writer_end_object(out);
    return true;
}
