/* A streaming JSON writer that builds no tree, for replies and log lines. tarn/json.h reads JSON. */
#ifndef TARN_BASE_JSON_WRITER_H
#define TARN_BASE_JSON_WRITER_H

#include "tarn/base/buffer.h"

/* Appends to `out`, placing commas itself. Invalid UTF-8 is written as U+FFFD. */
typedef struct {
    Buffer *out;
    bool needs_comma;
} JsonWriter;

void json_begin_object(JsonWriter *writer);
void json_end_object(JsonWriter *writer);
void json_begin_array(JsonWriter *writer);
void json_end_array(JsonWriter *writer);
void json_write_key(JsonWriter *writer, const char *key);
void json_write_null(JsonWriter *writer);
void json_write_bool(JsonWriter *writer, bool value);
void json_write_int(JsonWriter *writer, int64_t value);
void json_write_text(JsonWriter *writer, const char *text); /* NULL is written as null */
void json_write_bytes(JsonWriter *writer, Bytes text);
void json_write_raw(JsonWriter *writer, Bytes json); /* one value that is JSON already */
/* A key and its value. */
void json_write_member_int(JsonWriter *writer, const char *key, int64_t value);
void json_write_member_bool(JsonWriter *writer, const char *key, bool value);
void json_write_member_text(JsonWriter *writer, const char *key, const char *text);
void json_begin_member_object(JsonWriter *writer, const char *key); /* begins it */
void json_begin_member_array(JsonWriter *writer, const char *key);  /* begins it */
/* The same, but nothing is written for NONE or NULL. The key must need no escaping. */
void json_write_optional_int(JsonWriter *writer, const char *key, int64_t value);
void json_write_optional_text(JsonWriter *writer, const char *key, const char *text);

#endif
