/* Counting the rows of a CSV file, and rewriting one that DuckDB cannot read as it is. */
#include <string.h>

#include "csv_reader.h"
#include "tarn/base/text.h"

#define BLOCK_SIZE ((size_t)64 * 1024)
#define FAULT_SIZE 100

/* Finds the ends of rows by the number of quotes before them, which is several times faster than reading fields. */
typedef struct {
    LoadInput *input;
    size_t row_size;
    char last;
    bool is_quoted, has_value;
} RowCounter;

static void count_part(RowCounter *counter, const char *start, const char *end)
{
    for (const char *at = start; !counter->has_value && at < end; at++)
        counter->has_value =
            *at != counter->input->csv.delimiter && *at != '"' && (unsigned char)*at > ' ' && *at != '\xC2';
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))) != NULL; at++)
        counter->is_quoted = !counter->is_quoted;
    counter->row_size += (size_t)(end - start);
    if (end > start)
        counter->last = end[-1];
}

/* DuckDB skips an empty line only if there are several columns. */
static void count_row(RowCounter *counter)
{
    LoadInput *input = counter->input;
    bool is_empty = counter->row_size == (size_t)input->csv.has_crlf;

    input->csv.is_readable &= counter->has_value || (is_empty && input->csv.fields.count > 1);
    input->row_count += counter->has_value;
    input->longest_row = MAX_OF(input->longest_row, counter->row_size);
    *counter = (RowCounter){.input = input};
}

static bool count_rows(LoadRun *run, LoadInput *input, FILE *file, Error *error)
{
    CsvLayout *layout = &input->csv;
    RowCounter counter = {.input = input};
    char block[BLOCK_SIZE];

    (void)fseek(file, 0, SEEK_SET);
    for (size_t size; layout->is_readable && (size = fread(block, 1, sizeof block, file)) > 0;) {
        const char *at = block;

        for (const char *end; (end = memchr(at, '\n', (size_t)(block + size - at))) != NULL; at = end + 1) {
            count_part(&counter, at, end);
            counter.row_size += counter.is_quoted;
            if (counter.is_quoted)
                continue;
            layout->has_crlf |= input->row_count == 0 && counter.last == '\r';
            layout->is_readable &= layout->has_crlf == (counter.last == '\r');
            count_row(&counter);
        }
        count_part(&counter, at, block + size);
        if (!load_report(run, input - run->inputs.items, (int64_t)run->inputs.count, error))
            return false;
    }
    layout->is_readable &= !counter.is_quoted && counter.last != '\r' && !ferror(file);
    if (counter.row_size > 0)
        count_row(&counter);
    input->row_count -= layout->has_header;
    layout->is_readable &= input->longest_row <= ROW_SIZE_LIMIT && input->row_count > 0;
    return true;
}

static const char *find_fault(const CsvLayout *layout, const CsvReader *reader, char fault[FAULT_SIZE])
{
    size_t needed = layout->fields.count;
    size_t given = reader->fields.count;

    if (reader->has_stray_quote)
        return "a quoted field goes on after its closing quote";
    while (layout->fields.items[needed - 1] == NULL)
        needed--;
    while (given > needed && csv_trim(csv_field_value(reader, given - 1)).size == 0)
        given--;
    if (given != needed || reader->has_further_values) {
        (void)snprintf(fault, FAULT_SIZE, "the row has %zu %s, and should have %zu", given,
                       given == 1 ? "field" : "fields", needed);
        return fault;
    }
    for (size_t i = 0; i < needed; i++) {
        if (layout->fields.items[i] == NULL && csv_trim(csv_field_value(reader, i)).size > 0) {
            (void)snprintf(fault, FAULT_SIZE, "field %zu has a value, and no name in the header", i + 1);
            return fault;
        }
    }
    return NULL;
}

static bool rewrite_row(LoadRun *run, const LoadInput *input, const CsvReader *reader, Buffer *row, Error *error)
{
    const CsvLayout *layout = &input->csv;
    Bytes null_text = bytes_of(run->options->null_text == NULL ? "" : run->options->null_text);
    char room[FAULT_SIZE];
    const char *fault = find_fault(layout, reader, room);

    if (!rewritten_begin_row(input, row, reader->line, fault, (Bytes){reader->text.data, reader->text.size}, error))
        return false;
    for (size_t i = 0; i < layout->fields.count; i++) {
        if (layout->fields.items[i] == NULL)
            continue;
        bool is_quoted = fault == NULL && reader->fields.items[i].is_quoted;
        Bytes value = fault == NULL ? csv_field_value(reader, i) : null_text;

        if (fault == NULL && layout->has_spaces && i > 0 && !is_quoted && value.size > 0 && value.data[0] == ' ')
            value = (Bytes){value.data + 1, value.size - 1};
        if ((layout->quotes_all || !is_quoted) && bytes_compare(value, null_text) == 0)
            buffer_add_char(row, ',');
        else
            rewritten_add_field(row, value);
    }
    return true;
}

static bool rewrite(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error)
{
    const CsvLayout *layout = &input->csv;
    CsvReader reader = {.file = from, .arena = arena_new(), .delimiter = layout->delimiter, .next_line = layout->line};
    Buffer row = {0};
    bool is_done = true;

    (void)fseek(from, layout->offset, SEEK_SET);
    for (CsvStep step; is_done && layout->fields.count > 0 && (step = csv_read_row(&reader)) != CSV_END;) {
        if (step != CSV_ROW)
            is_done = csv_refuse_step(input, &reader, step, error);
        else if (!csv_row_is_blank(&reader, layout->quotes_all))
            is_done = rewrite_row(run, input, &reader, &row, error) && rewritten_end_row(run, input, &row, to, error);
    }
    buffer_free(&row);
    csv_reader_free(&reader);
    arena_free(reader.arena);
    return is_done;
}

bool csv_rewrite(LoadRun *run, LoadInput *input, Error *error)
{
    input->is_rewritten = true;
    input->row_count = 0;
    input->longest_row = 0;
    return input_filter(run, input, rewrite, error);
}

bool csv_prepare(LoadRun *run, LoadInput *input, Error *error)
{
    FILE *file;

    if (!input_open(run, input, &file, error))
        return false;
    bool is_counted = csv_find_layout(run, input, file, error) && count_rows(run, input, file, error);

    (void)fclose(file);
    return is_counted && (input->csv.is_readable || csv_rewrite(run, input, error));
}
