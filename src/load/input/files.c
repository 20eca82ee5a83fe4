/* Reading an input's file in the work folder, and writing it anew. */
#include <errno.h>
#include <string.h>

#include "formats.h"
#include "tarn/base/text.h"

#define ROWS_PER_REPORT 4096

static bool fail_on_file(const LoadRun *run, Error *error)
{
    error_fill(error, ERROR_UNAVAILABLE, "cannot use a file in %s: %s", run->folder.path, strerror(errno));
    return error_hint(error, "--work-dir needs room for a load's input and its output");
}

bool input_open(LoadRun *run, const LoadInput *input, FILE **file, Error *error)
{
    *file = fopen(duckdb_file_path(&run->folder, input->name), "re");
    return *file != NULL || fail_on_file(run, error);
}

bool input_read_start(LoadRun *run, const LoadInput *input, char *start, size_t size, size_t *count, Error *error)
{
    FILE *file;

    if (!input_open(run, input, &file, error))
        return false;
    memset(start, 0, size);
    *count = fread(start, 1, size, file);
    bool is_read = !ferror(file) || fail_on_file(run, error);

    (void)fclose(file);
    return is_read;
}

bool input_filter(LoadRun *run, LoadInput *input, InputFilter *filter, Error *error)
{
    const char *name = arena_printf(run->arena, "%s+", input->name);
    FILE *from;

    if (!input_open(run, input, &from, error))
        return false;
    FILE *to = fopen(duckdb_file_path(&run->folder, name), "wxe");
    bool is_done = to != NULL ? filter(run, input, from, to, error) : fail_on_file(run, error);

    if (is_done && (ferror(from) || fflush(to) != 0 || ferror(to)))
        is_done = fail_on_file(run, error);
    if (to != NULL) {
        input->size = ftell(to);
        if (fclose(to) != 0 && is_done)
            is_done = fail_on_file(run, error);
    }
    (void)fclose(from);
    if (input->name != input->staged)
        duckdb_remove(&run->folder, input->name);
    input->name = name;
    return is_done;
}

bool input_blame(const LoadInput *input, int64_t line, Error *error)
{
    const char *unit = input->format == ROW_FORMAT_PARQUET ? "row" : "line";

    if (input->path != NULL && line != NONE)
        return error_context(error, "%.1000s, %s %" PRId64, input->path, unit, line);
    if (line != NONE)
        return error_context(error, "%s %" PRId64, unit, line);
    return input->path != NULL && error_context(error, "%.1000s", input->path);
}

bool input_refuse_encoding(const LoadInput *input, int64_t line, Error *error)
{
    error_fill(error, ERROR_INVALID_FILE, "the text is not UTF-8");
    error_fill_hint(error, "set encoding, for example to windows-1252, latin1 or utf-16le");
    return input_blame(input, line, error);
}

bool input_refuse_long_row(const LoadInput *input, int64_t line, Error *error)
{
    error_fill(error, ERROR_TOO_LARGE, "a row is past the limit of %zu MiB", ROW_SIZE_LIMIT / MEBIBYTE);
    error_fill_hint(error, "look for a quote that is not closed");
    return input_blame(input, line, error);
}

void rewritten_add_field(Buffer *row, Bytes text)
{
    char *out = buffer_reserve(row, 2 * text.size + 3);

    *out++ = ',';
    *out++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            *out++ = '"';
        *out++ = text.data[i];
    }
    *out++ = '"';
    row->size = (size_t)(out - row->data);
}

bool rewritten_begin_row(const LoadInput *input, Buffer *row, int64_t line, const char *fault, Bytes text, Error *error)
{
    if (!text_is_utf8(text))
        return input_refuse_encoding(input, line, error);
    buffer_add_int(row, line);
    if (fault != NULL)
        rewritten_add_field(row, bytes_of(fault));
    else
        buffer_add_char(row, ',');
    rewritten_add_field(row, text);
    return true;
}

bool rewritten_end_row(LoadRun *run, LoadInput *input, Buffer *row, FILE *to, Error *error)
{
    size_t size = row->size + 1;

    buffer_add_char(row, '\n');
    row->size = 0;
    input->longest_row = MAX_OF(input->longest_row, size);
    if (fwrite(row->data, size, 1, to) != 1)
        return fail_on_file(run, error);
    return ++input->row_count % ROWS_PER_REPORT != 0 ||
           load_report(run, input - run->inputs.items, (int64_t)run->inputs.count, error);
}
