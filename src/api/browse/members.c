/* The members that the replies of several GET routes share. */
#include "members.h"

#include "api/codec/codec.h"
#include "tarn/lake/json.h"
#include "tarn/lake/option_defaults.h"

void member_write_snapshot(JsonWriter *out, const char *key, const Snapshot *snapshot)
{
    json_write_key(out, key);
    snapshot_write_json(out, snapshot);
}

void member_write_schema_name(JsonWriter *out, Arena *arena, const char *key, const TextList *parts)
{
    json_write_member_text(out, key, parts->count == 1 ? parts->items[0] : name_join(arena, parts, NULL));
}

void member_write_columns(JsonWriter *out, Arena *arena, const Column *columns, size_t count)
{
    json_begin_member_array(out, "columns");
    for (size_t i = 0; i < count; i++)
        encode_column(out, arena, &columns[i]);
    json_end_array(out);
}

static void write_option_values(JsonWriter *out, const char *key, const ListedOptions *options)
{
    json_begin_member_object(out, key);
    VECTOR_EACH (option, options)
        json_write_member_text(out, option->key, option->value);
    json_end_object(out);
}

void member_write_options(JsonWriter *out, Arena *arena, const ListedOptions *options)
{
    ListedOptions effective = options_with_defaults(arena, options);

    write_option_values(out, "options", options);
    write_option_values(out, "effective_options", &effective);
}
