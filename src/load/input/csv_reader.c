/* Splitting CSV into rows and fields. */
#include "csv_reader.h"

#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"
/* Old programs end a file with it. */
#define END_OF_TEXT '\x1A'

/* Adds the character to the row's text. */
static int take(CsvReader *reader)
{
    int character = getc_unlocked(reader->file);

    if (character != EOF)
        buffer_add_char(&reader->text, (char)character);
    return character;
}

static bool take_if(CsvReader *reader, int wanted)
{
    int character = getc_unlocked(reader->file);

    if (character == wanted)
        buffer_add_char(&reader->text, (char)character);
    else if (character != EOF)
        (void)ungetc(character, reader->file);
    return character == wanted;
}

/* False unless it finds the closing quote. */
static bool read_quoted(CsvReader *reader)
{
    for (int last = 0, character; (character = take(reader)) != EOF && reader->text.size <= ROW_SIZE_LIMIT;
         last = character) {
        if (character == '"' && !take_if(reader, '"'))
            return true;
        reader->next_line += character == '\r' || (character == '\n' && last != '\r');
        buffer_add_char(&reader->values, (char)character);
    }
    return false;
}

/* Like DuckDB, it lets one space stand before the opening quote, and any after the closing one. */
static bool read_field(CsvReader *reader, CsvField *field, int *ending)
{
    int delimiter = (unsigned char)reader->delimiter;
    int character;

    *field = (CsvField){.start = reader->values.size};
    bool has_space = delimiter != ' ' && take_if(reader, ' ');

    field->is_quoted = take_if(reader, '"');
    if (field->is_quoted && !read_quoted(reader))
        return false;
    if (has_space && !field->is_quoted)
        buffer_add_char(&reader->values, ' ');
    while ((character = take(reader)) != EOF && character != delimiter && character != '\n' && character != '\r' &&
           reader->text.size <= ROW_SIZE_LIMIT) {
        if (!field->is_quoted)
            buffer_add_char(&reader->values, (char)character);
        else if (character != ' ')
            reader->has_stray_quote = true;
    }
    field->size = reader->values.size - field->start;
    *ending = character;
    return true;
}

CsvStep csv_read_row(CsvReader *reader)
{
    int ending = EOF;

    reader->text.size = reader->values.size = reader->fields.count = 0;
    reader->has_stray_quote = reader->has_further_values = false;
    reader->line = reader->next_line;
    (void)buffer_reserve(&reader->values, 1);
    do {
        CsvField field;
        bool is_closed = read_field(reader, &field, &ending);

        if (reader->text.size > ROW_SIZE_LIMIT)
            return CSV_LONG_ROW;
        if (!is_closed)
            return CSV_OPEN_QUOTE;
        if (reader->fields.count < CSV_FIELD_LIMIT)
            *VECTOR_ADD(reader->arena, &reader->fields) = field;
        else
            reader->has_further_values |= field.size > 0;
    } while (ending == (unsigned char)reader->delimiter);
    if (reader->text.size == 0)
        return CSV_END;
    /* Such a row may well be several, which a quote has joined. */
    if (reader->has_stray_quote && reader->next_line > reader->line)
        return CSV_OPEN_QUOTE;
    size_t size = reader->text.size - (ending != EOF);

    reader->has_crlf = ending == '\r' && take_if(reader, '\n');
    reader->text.size = size;
    reader->next_line++;
    return CSV_ROW;
}

void csv_reader_free(CsvReader *reader)
{
    buffer_free(&reader->text);
    buffer_free(&reader->values);
}

Bytes csv_field_value(const CsvReader *reader, size_t field)
{
    return (Bytes){reader->values.data + reader->fields.items[field].start, reader->fields.items[field].size};
}

static size_t blank_size(const char *text, size_t size, bool at_end)
{
    char character = text[at_end ? size - 1 : 0];

    if (character == ' ' || character == '\t' || character == END_OF_TEXT)
        return 1;
    return size >= 2 && memcmp(text + (at_end ? size - 2 : 0), NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

Bytes csv_trim(Bytes text)
{
    for (size_t size; text.size > 0 && (size = blank_size(text.data, text.size, false)) > 0;)
        text = (Bytes){text.data + size, text.size - size};
    for (size_t size; text.size > 0 && (size = blank_size(text.data, text.size, true)) > 0;)
        text.size -= size;
    return text;
}

bool csv_row_is_blank(const CsvReader *reader, bool quotes_all)
{
    for (size_t i = 0; i < reader->fields.count; i++) {
        if (csv_trim(csv_field_value(reader, i)).size > 0 || (reader->fields.items[i].is_quoted && !quotes_all))
            return false;
    }
    return !reader->has_stray_quote && !reader->has_further_values;
}

bool csv_refuse_step(const LoadInput *input, const CsvReader *reader, CsvStep step, Error *error)
{
    if (step == CSV_LONG_ROW)
        return input_refuse_long_row(input, reader->line, error);
    error_fill(error, ERROR_INVALID_FILE, "a quote is not closed");
    error_fill_hint(error, "a quote inside a quoted field is written twice");
    return input_blame(input, reader->line, error);
}
