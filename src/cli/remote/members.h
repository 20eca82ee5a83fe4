/* The members of replies and of requests. One that a reply lacks reads as empty, so no reply can crash a command. */
#ifndef TARN_CLI_REMOTE_MEMBERS_H
#define TARN_CLI_REMOTE_MEMBERS_H

#include "cli/usage/arguments.h"
#include "tarn/base/json_writer.h"
#include "tarn/json.h"

/* Present, and not null. */
bool member_is_set(const json_t *object, const char *key);
const char *member_text(const json_t *object, const char *key);
int64_t member_count(const json_t *object, const char *key);
bool member_is_true(const json_t *object, const char *key);
/* The first item of an array, or NULL. */
json_t *member_first(const json_t *object, const char *key);
/* The id of the member `snapshot`, which may be a number or have one. */
int64_t member_snapshot(const json_t *object);
/* A time without its fraction of a second. */
const char *member_time(Arena *arena, const json_t *object, const char *key);
/* A string as it is, and any other value as JSON. Empty if it is absent or null. */
Bytes member_show(Arena *arena, const json_t *object, const char *key);

#define MEMBER_EACH(item, object, key)                                                                                 \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                                       \
        for (json_t * item; ((item) = json_array_get(json_object_get(object, key), item##_index)) != NULL;             \
             item##_index++)

/* Writes a parsed value again, with every digit that it had. */
void members_write_value(JsonWriter *out, const json_t *value);
/* The same for all members of an object, into one that has been begun. */
void members_write_all(JsonWriter *out, const json_t *object);
/* Writes those of the flags that were given, under their names in the API. */
void members_write_flags(JsonWriter *out, const Invocation *invocation, FlagSet flags);

#endif
