/* Quoting the fields of a CSV reply. */
#include "get_csv.h"

#include <ctype.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/value/json.h"

static bool starts_with(Bytes text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Spreadsheets may trim a field first, and those of East Asia also take the signs in their full width. */
static bool looks_like_formula(Bytes text)
{
    static const char *const SIGNS[] = {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};

    if (starts_with(text, "\t") || starts_with(text, "\r"))
        return true;
    while (text.size > 0 && (unsigned char)text.data[0] <= ' ')
        text = (Bytes){text.data + 1, text.size - 1};
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (starts_with(text, SIGNS[i]))
            return true;
    }
    return false;
}

/* Quotes also tell a text such as 007 from a number, for the readers that heed them. */
static bool is_plain_word(Bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];

        if (byte < ' ' || strchr("\",;", byte) != NULL)
            return false;
    }
    return text.size > 0 && isalpha((unsigned char)text.data[0]) && text.data[text.size - 1] != ' ';
}

static void write_text(Buffer *out, Bytes text)
{
    if (is_plain_word(text)) {
        buffer_add(out, text.data, text.size);
        return;
    }
    buffer_add_text(out, looks_like_formula(text) ? "\"'" : "\"");
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            buffer_add_char(out, '"');
        buffer_add_char(out, text.data[i]);
    }
    buffer_add_char(out, '"');
}

static void write_value(Buffer *out, const Column *column, const Value *value)
{
    Buffer text = {0};

    if (!type_is_nested(column->type) && !type_holds_bytes(column->type)) {
        value_format(out, column->type, TEXT_API, value);
        return;
    }
    if (type_is_nested(column->type))
        value_write_json(&(JsonWriter){.out = &text}, column, value);
    else
        value_format(&text, column->type, TEXT_API, value);
    write_text(out, (Bytes){text.data, text.size});
    buffer_free(&text);
}

void csv_write_header(Buffer *out, const ColumnList *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        buffer_add_text(out, i == 0 ? "" : ",");
        write_text(out, bytes_of(columns->items[i]->name));
    }
    buffer_add_char(out, '\n');
}

void csv_write_row(Buffer *out, const ColumnList *columns, const Value *values)
{
    for (size_t i = 0; i < columns->count; i++) {
        buffer_add_text(out, i == 0 ? "" : ",");
        if (!values[i].is_null)
            write_value(out, columns->items[i], &values[i]);
    }
    buffer_add_char(out, '\n');
}
