#include "tarn/base.h"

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

void writer_begin_object(JsonWriter *writer)
{
    open_with(writer, '{');
}

void writer_end_object(JsonWriter *writer)
{
    close_with(writer, '}');
}

void writer_begin_array(JsonWriter *writer)
{
    open_with(writer, '[');
}

void writer_end_array(JsonWriter *writer)
{
    close_with(writer, ']');
}

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\';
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

void writer_bytes(JsonWriter *writer, Bytes text)
{
    begin_value(writer);
    buffer_add_char(writer->out, '"');
    for (size_t at = 0; at < text.size;) {
        size_t start = at;

        while (at < text.size && is_plain((unsigned char)text.data[at]))
            at++;
        buffer_add(writer->out, text.data + start, at - start);
        if (at < text.size)
            at += add_special(writer->out, text.data + at, text.size - at);
    }
    buffer_add_char(writer->out, '"');
}

void writer_key(JsonWriter *writer, const char *key)
{
    writer_bytes(writer, bytes_of(key));
    buffer_add_char(writer->out, ':');
    writer->needs_comma = false;
}

void writer_raw(JsonWriter *writer, Bytes json)
{
    begin_value(writer);
    buffer_add(writer->out, json.data, json.size);
}

void writer_null(JsonWriter *writer)
{
    writer_raw(writer, bytes_of("null"));
}

void writer_bool(JsonWriter *writer, bool value)
{
    writer_raw(writer, bytes_of(value ? "true" : "false"));
}

void writer_int(JsonWriter *writer, int64_t value)
{
    begin_value(writer);
    buffer_add_int(writer->out, value);
}

void writer_text(JsonWriter *writer, const char *text)
{
    if (text == NULL)
        writer_null(writer);
    else
        writer_bytes(writer, bytes_of(text));
}

void writer_member_int(JsonWriter *writer, const char *key, int64_t value)
{
    writer_key(writer, key);
    writer_int(writer, value);
}

void writer_member_bool(JsonWriter *writer, const char *key, bool value)
{
    writer_key(writer, key);
    writer_bool(writer, value);
}

void writer_member_text(JsonWriter *writer, const char *key, const char *text)
{
    writer_key(writer, key);
    writer_text(writer, text);
}

void writer_member_object(JsonWriter *writer, const char *key)
{
    writer_key(writer, key);
    writer_begin_object(writer);
}

void writer_member_array(JsonWriter *writer, const char *key)
{
    writer_key(writer, key);
    writer_begin_array(writer);
}

void writer_optional_int(JsonWriter *writer, const char *key, int64_t value)
{
    if (value != NONE)
        writer_member_int(writer, key, value);
}

void writer_optional_text(JsonWriter *writer, const char *key, const char *text)
{
    if (text != NULL)
        writer_member_text(writer, key, text);
}

void writer_error(JsonWriter *writer, const Error *error)
{
    writer_begin_object(writer);
    writer_member_object(writer, "error");
    writer_member_text(writer, "code", error_code_name(error->code));
    writer_member_text(writer, "message", error->message);
    writer_member_text(writer, "hint", error->hint[0] != '\0' ? error->hint : NULL);
    writer_member_text(writer, "pointer", error->pointer[0] != '\0' ? error->pointer : NULL);
    writer_end_object(writer);
    writer_end_object(writer);
}
