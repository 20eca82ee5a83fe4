#include "tarn/base/json_writer.h"

#include <string.h>

#include "tarn/base/text.h"
#include "utf8.h"

static void begin_value(JsonWriter *writer)
{
    if (writer->needs_comma)
        buffer_add_char(writer->out, ',');
    writer->needs_comma = true;
}

static void open_with(JsonWriter *writer, char bracket)
{
    begin_value(writer);
    buffer_add_char(writer->out, bracket);
    writer->needs_comma = false;
}

static void close_with(JsonWriter *writer, char bracket)
{
    buffer_add_char(writer->out, bracket);
    writer->needs_comma = true;
}

void json_begin_object(JsonWriter *writer)
{
    open_with(writer, '{');
}

void json_end_object(JsonWriter *writer)
{
    close_with(writer, '}');
}

void json_begin_array(JsonWriter *writer)
{
    open_with(writer, '[');
}

void json_end_array(JsonWriter *writer)
{
    close_with(writer, ']');
}

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\';
}

/* How many bytes at the start of `text` need no care. */
static size_t count_plain(const char *text, size_t size)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    size_t count = 0;

    /* Eight at a time: each subtraction sets the high bit of a byte that is below 0x20, a quote or a backslash. */
    for (uint64_t word; size - count >= sizeof word; count += sizeof word) {
        memcpy(&word, text + count, sizeof word);
        if (((word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) &
             ones * 0x80) != 0)
            break;
    }
    while (count < size && is_plain((unsigned char)text[count]))
        count++;
    return count;
}

/* Writes the first character of `text`, which is not plain, and returns its length. */
static size_t add_special(Buffer *out, const char *text, size_t size)
{
    size_t length = utf8_character_size(text, size);

    if (length > 1)
        buffer_add(out, text, length);
    else if (length == 0)
        buffer_add_text(out, "\\ufffd");
    else if (*text == '"' || *text == '\\')
        buffer_add(out, (const char[]){'\\', *text}, 2);
    else
        buffer_printf(out, "\\u%04x", (unsigned)*text);
    return MAX_OF(length, 1);
}

/* Writes a string, and `after` unless that is NUL. */
static void write_string(JsonWriter *writer, Bytes text, char after)
{
    Buffer *out = writer->out;
    size_t done = count_plain(text.data, text.size);
    char *at = buffer_reserve(out, done + 4);

    *at = ',';
    at += writer->needs_comma;
    *at++ = '"';
    at = done == 0 ? at : mempcpy(at, text.data, done);
    while (done < text.size) {
        out->size = (size_t)(at - out->data);
        done += add_special(out, text.data + done, text.size - done);
        size_t plain = count_plain(text.data + done, text.size - done);

        at = mempcpy(buffer_reserve(out, plain + 2), text.data + done, plain);
        done += plain;
    }
    *at++ = '"';
    *at = after;
    out->size = (size_t)(at - out->data) + (after != '\0');
    writer->needs_comma = after == '\0';
}

void json_write_bytes(JsonWriter *writer, Bytes text)
{
    write_string(writer, text, '\0');
}

void json_write_key(JsonWriter *writer, const char *key)
{
    write_string(writer, bytes_of(key), ':');
}

void json_write_raw(JsonWriter *writer, Bytes json)
{
    begin_value(writer);
    buffer_add(writer->out, json.data, json.size);
}

void json_write_null(JsonWriter *writer)
{
    json_write_raw(writer, bytes_of("null"));
}

void json_write_bool(JsonWriter *writer, bool value)
{
    json_write_raw(writer, bytes_of(value ? "true" : "false"));
}

void json_write_int(JsonWriter *writer, int64_t value)
{
    begin_value(writer);
    buffer_add_int(writer->out, value);
}

void json_write_text(JsonWriter *writer, const char *text)
{
    if (text == NULL)
        json_write_null(writer);
    else
        json_write_bytes(writer, bytes_of(text));
}

void json_write_member_int(JsonWriter *writer, const char *key, int64_t value)
{
    json_write_key(writer, key);
    json_write_int(writer, value);
}

void json_write_member_bool(JsonWriter *writer, const char *key, bool value)
{
    json_write_key(writer, key);
    json_write_bool(writer, value);
}

void json_write_member_text(JsonWriter *writer, const char *key, const char *text)
{
    json_write_key(writer, key);
    json_write_text(writer, text);
}

void json_begin_member_object(JsonWriter *writer, const char *key)
{
    json_write_key(writer, key);
    json_begin_object(writer);
}

void json_begin_member_array(JsonWriter *writer, const char *key)
{
    json_write_key(writer, key);
    json_begin_array(writer);
}

/* A large plan is mostly these, so the key is copied without a look. */
void json_write_optional_int(JsonWriter *writer, const char *key, int64_t value)
{
    size_t size = strlen(key);

    if (value == NONE)
        return;
    char *at = buffer_reserve(writer->out, size + 4);

    *at = ',';
    at += writer->needs_comma;
    *at++ = '"';
    at = mempcpy(mempcpy(at, key, size), "\":", 2);
    writer->out->size = (size_t)(at - writer->out->data);
    writer->needs_comma = true;
    buffer_add_int(writer->out, value);
}

void json_write_optional_text(JsonWriter *writer, const char *key, const char *text)
{
    if (text != NULL)
        json_write_member_text(writer, key, text);
}
