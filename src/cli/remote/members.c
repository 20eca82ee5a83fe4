#include "members.h"

#include <string.h>

#include "tarn/base/text.h"

bool member_is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return value != NULL && !json_is_null(value);
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text == NULL ? "" : text;
}

int64_t member_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool member_is_true(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_true(value);
}

json_t *member_first(const json_t *object, const char *key)
{
    return json_array_get(json_object_get(object, key), 0);
}

int64_t member_snapshot(const json_t *object)
{
    const json_t *snapshot = json_object_get(object, "snapshot");

    return json_is_object(snapshot) ? member_count(snapshot, "id") : json_integer_value(snapshot);
}

const char *member_time(Arena *arena, const json_t *object, const char *key)
{
    const char *time = member_text(object, key);
    size_t whole = strcspn(time, ".");

    return arena_printf(arena, "%.*s%s", (int)whole, time, time + whole + strspn(time + whole, ".0123456789"));
}

Bytes member_show(Arena *arena, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    Buffer text = {0};

    if (json_is_string(value))
        return (Bytes){json_string_value(value), json_string_length(value)};
    if (member_is_set(object, key))
        members_write_value(&(JsonWriter){.out = &text}, value);
    return bytes_of(buffer_finish(&text, arena));
}

void members_write_all(JsonWriter *out, const json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)object, key, value) {
        json_write_key(out, key);
        members_write_value(out, value);
    }
}

void members_write_value(JsonWriter *out, const json_t *value)
{
    if (json_is_object(value)) {
        json_begin_object(out);
        members_write_all(out, value);
        json_end_object(out);
    } else if (json_is_array(value)) {
        json_begin_array(out);
        for (size_t i = 0; i < json_array_size(value); i++)
            members_write_value(out, json_array_get(value, i));
        json_end_array(out);
    } else if (json_is_string(value)) {
        json_write_bytes(out, (Bytes){json_string_value(value), json_string_length(value)});
    } else if (json_is_integer(value)) {
        json_write_int(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        json_write_raw(out, bytes_of(json_real_text(value)));
    } else if (json_is_boolean(value)) {
        json_write_bool(out, json_is_true(value));
    } else {
        json_write_null(out);
    }
}

void members_write_flags(JsonWriter *out, const Invocation *invocation, FlagSet flags)
{
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        const char *value = invocation_text(invocation, id);

        if (value == NULL || !(flags & FLAG_BIT(id)))
            continue;
        json_write_key(out, FLAGS[id].member);
        if (FLAGS[id].kind == TAKES_TEXT)
            json_write_text(out, value);
        else
            json_write_raw(out, bytes_of(value));
    }
}
