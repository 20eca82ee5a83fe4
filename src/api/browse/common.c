#include "common.h"

#include <ctype.h>
#include <string.h>

#include "api/codec/codec.h"
#include "tarn/base/text.h"
#include "tarn/lake/json.h"

bool get_switch(Call *call, const char *parameter, bool *is_on)
{
    const char *text = call_query(call, parameter);

    *is_on = text != NULL && text_same_name(text, "true");
    return text == NULL || *is_on || text_same_name(text, "false") ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "%s must be true or false, not \"%s\"", parameter, text);
}

bool get_snapshot_id(Call *call, const char *text, int64_t *id)
{
    return text_to_count(text, id) ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "a snapshot id is a whole number, not \"%s\"", text);
}

/* An unescaped + arrives as a blank. After a time of day, a blank before digits can have been nothing else. */
static const char *restore_offset_sign(Arena *arena, const char *timestamp)
{
    char *restored = arena_copy_text(arena, timestamp);
    char *time = restored == NULL ? NULL : strchr(restored, ':');
    char *blank = time == NULL ? NULL : strrchr(time, ' ');

    if (blank != NULL && isdigit((unsigned char)blank[1]))
        *blank = '+';
    return restored;
}

static bool read_choice(Call *call, SnapshotChoice *choice)
{
    const char *text = call_query(call, "snapshot");
    RawChoice raw = {.id = NONE,
                     .time_of_id = restore_offset_sign(call->arena, call_query(call, "snapshot_time")),
                     .timestamp = restore_offset_sign(call->arena, call_query(call, "timestamp")),
                     .tag = call_query(call, "tag")};

    return (text == NULL || get_snapshot_id(call, text, &raw.id)) &&
           decode_snapshot_choice(call->arena, "", &raw, choice, &call->error);
}

bool get_chosen_snapshot(Call *call, DbConnection *db, const SnapshotChoice *choice, Snapshot *snapshot)
{
    HeadNews news;

    db_read_head(db, call->arena, NONE, &news);
    return db_find_snapshot(db, choice, snapshot, &call->error);
}

bool get_queried_snapshot(Call *call, DbConnection *db, Snapshot *snapshot)
{
    SnapshotChoice choice;

    return read_choice(call, &choice) && get_chosen_snapshot(call, db, &choice, snapshot);
}

bool get_page_snapshot(Call *call, DbConnection *db, ListPage *page, Snapshot *snapshot)
{
    SnapshotChoice choice;

    if (!read_choice(call, &choice))
        return false;
    if (page->snapshot != NONE) {
        /* A time or a tag may have come to mean another snapshot since the first page. An id cannot. */
        if (choice.kind == AT_ID && choice.number != page->snapshot)
            return error_set(&call->error, ERROR_INVALID_REQUEST,
                             "the page_token continues a list at snapshot %" PRId64 ", not %" PRId64, page->snapshot,
                             choice.number);
        choice = (SnapshotChoice){.kind = AT_ID, .number = page->snapshot, .time_of_id = page->snapshot_time};
    }
    if (!get_chosen_snapshot(call, db, &choice, snapshot))
        return false;
    page->snapshot = snapshot->id;
    page->snapshot_time = snapshot->time;
    return true;
}

bool get_administered_table(Call *call, DbConnection *db, const char *name, int64_t *table_id)
{
    Grant object;
    bool found =
        access_find_object(db, call->arena, call->rights, &(GrantRequest){.table = name}, &object, &call->error);

    *table_id = object.table_id;
    return found;
}

bool get_is_admin_of(Call *call, DbConnection *db, int64_t table_id, ObjectLabel *label, bool *is_admin)
{
    if (!db_label_object(db, call->arena, NONE, table_id, label, &call->error))
        return false;
    *is_admin = rights_level(call->rights, &label->lineage, table_id) == LEVEL_ADMIN;
    return true;
}

void get_write_snapshot(JsonWriter *out, const char *key, const Snapshot *snapshot)
{
    json_write_key(out, key);
    snapshot_write_json(out, snapshot);
}

void get_write_schema_name(Call *call, JsonWriter *out, const char *key, const TextList *parts)
{
    json_write_member_text(out, key, parts->count == 1 ? parts->items[0] : name_join(call->arena, parts, NULL));
}

void get_write_columns(Call *call, JsonWriter *out, const Column *columns, size_t count)
{
    json_begin_member_array(out, "columns");
    for (size_t i = 0; i < count; i++)
        encode_column(out, call->arena, &columns[i]);
    json_end_array(out);
}

void get_write_options(JsonWriter *out, const ListedOptions *options)
{
    json_begin_member_object(out, "options");
    VECTOR_EACH (option, options)
        json_write_member_text(out, option->key, option->value);
    json_end_object(out);
}
