/* Rewriting a CSV file that DuckDB cannot read as it is. */
#include "csv_reader.h"
#include "tarn/base/text.h"

#define FAULT_SIZE 100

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

static bool rewrite_row(LoadRun *run, LoadInput *input, const CsvReader *reader, Buffer *row, Error *error)
{
    const CsvLayout *layout = &input->csv;
    Bytes null_text = bytes_of(run->options->null_text == NULL ? "" : run->options->null_text);
    SourceColumn *column = input->columns.children.items;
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
        if ((layout->quotes_all || !is_quoted) && bytes_compare(value, null_text) == 0) {
            buffer_add_char(row, ',');
        } else {
            rewritten_add_field(row, value);
            column->classes |= csv_class_value(value);
        }
        column++;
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
    VECTOR_EACH (column, &input->columns.children)
        column->classes = 0;
    bool is_done = input_filter(run, input, rewrite, error);

    csv_doubt_classes(run, input);
    return is_done;
}

bool csv_prepare(LoadRun *run, LoadInput *input, Error *error)
{
    FILE *file;

    if (!input_open(run, input, &file, error))
        return false;
    bool is_counted = csv_find_layout(run, input, file, error) && csv_scan(run, input, file, error);

    (void)fclose(file);
    return is_counted && (input->csv.is_readable || csv_rewrite(run, input, error));
}
