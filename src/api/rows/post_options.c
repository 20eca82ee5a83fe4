/* The options of POST rows, and the format of its body. */
#include "post_options.h"

#include <string.h>
#include <strings.h>

#include "api/browse/query.h"
#include "tarn/base/text.h"
#include "tarn/dispatch/idempotency_key.h"

static const struct {
    const char *name;
    RowFormat format;
} MEDIA_TYPES[] = {
    {"text/csv", ROW_FORMAT_CSV},
    {"application/csv", ROW_FORMAT_CSV},
    {"text/tab-separated-values", ROW_FORMAT_CSV},
    {"application/x-ndjson", ROW_FORMAT_NDJSON},
    {"application/ndjson", ROW_FORMAT_NDJSON},
    {"application/jsonl", ROW_FORMAT_NDJSON},
    {"application/jsonlines", ROW_FORMAT_NDJSON},
    {"application/x-jsonlines", ROW_FORMAT_NDJSON},
    {"application/json", ROW_FORMAT_JSON},
    {"application/vnd.apache.arrow.stream", ROW_FORMAT_ARROW},
    {"application/vnd.apache.arrow.file", ROW_FORMAT_ARROW},
    {"application/vnd.apache.parquet", ROW_FORMAT_PARQUET},
    {"application/x-parquet", ROW_FORMAT_PARQUET},
};

static const char *const CSV_OPTIONS[] = {"header",      "skip_lines",       "delimiter",        "null_text",
                                          "date_format", "timestamp_format", "decimal_separator"};

static RowFormat find_format(const char *content_type)
{
    size_t size = strcspn(content_type, "; \t");

    for (size_t i = 0; i < COUNT_OF(MEDIA_TYPES); i++) {
        if (strlen(MEDIA_TYPES[i].name) == size && strncasecmp(MEDIA_TYPES[i].name, content_type, size) == 0)
            return MEDIA_TYPES[i].format;
    }
    return ROW_FORMAT_UNKNOWN;
}

static bool read_format(Call *call, RowFormat *format)
{
    const char *name = call_query(call, "format");
    const char *type = http_header(call->request, "Content-Type");

    if (type != NULL && strncasecmp(type, "multipart/", strlen("multipart/")) == 0) {
        error_fill(&call->error, ERROR_INVALID_REQUEST, "the body is a form, and must be the rows themselves");
        return error_hint(&call->error, "with curl, use --data-binary @FILE or -T FILE -X POST instead of -F");
    }
    *format = type == NULL ? ROW_FORMAT_UNKNOWN : find_format(type);
    return name == NULL || row_format_parse(name, format, &call->error);
}

static bool read_csv_options(Call *call, LoadOptions *options)
{
    const char *skip_lines = call_query(call, "skip_lines");
    bool has_header;

    options->skip_lines = NONE;
    options->delimiter = call_query(call, "delimiter");
    options->null_text = call_query(call, "null_text");
    options->date_format = call_query(call, "date_format");
    options->timestamp_format = call_query(call, "timestamp_format");
    options->decimal_separator = call_query(call, "decimal_separator");
    options->encoding = call_query(call, "encoding");
    if (!query_read_flag(call, "header", &has_header))
        return false;
    if (call_query(call, "header") != NULL)
        options->header = has_header ? TRUTH_TRUE : TRUTH_FALSE;
    return skip_lines == NULL || text_to_count(skip_lines, &options->skip_lines) ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "skip_lines must be a whole number, not \"%.100s\"",
                     skip_lines);
}

bool post_read_options(Call *call, Upload *upload)
{
    LoadOptions *options = &upload->options;

    upload->source = call_query(call, "source");
    upload->note.author = call_query(call, "author");
    upload->note.message = call_query(call, "message");
    if (!object_name_parse(call->arena, call->parameter, &upload->table, &call->error) ||
        !read_format(call, &options->format) || !query_read_flag(call, "create", &options->create) ||
        !query_read_flag(call, "merge_schema", &options->merge_schema) ||
        !query_read_flag(call, "ignore_extra_columns", &options->ignore_extra_columns) ||
        !query_read_flag(call, "skip_bad_rows", &options->skip_bad_rows) ||
        !query_read_flag(call, "skip_loaded", &options->skip_loaded) || !read_csv_options(call, options) ||
        !call_read_unhashed_key(call, &upload->key))
        return false;
    if (!load_options_check(options, &call->error))
        return call_drop_error_pointer(call);
    return !options->skip_loaded || upload->source != NULL ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "skip_loaded needs a source, which names the body");
}

static bool starts_with(Bytes body, const char *magic)
{
    return body.size >= strlen(magic) && memcmp(body.data, magic, strlen(magic)) == 0;
}

static RowFormat sniff_format(Bytes start)
{
    size_t at = 0;

    if (starts_with(start, "PAR1"))
        return ROW_FORMAT_PARQUET;
    if (starts_with(start, "ARROW1") || starts_with(start, "\xFF\xFF\xFF\xFF"))
        return ROW_FORMAT_ARROW;
    /* This passes byte order marks and the zeros of UTF-16 too, so that such JSON is not taken for CSV. */
    while (at < start.size && strchr(" \t\r\n\xEF\xBB\xBF\xFE\xFF", start.data[at]) != NULL)
        at++;
    return at == start.size || start.data[at] == '{' || start.data[at] == '[' ? ROW_FORMAT_JSON : ROW_FORMAT_CSV;
}

/* Otherwise such a body would be bad lines, which skip_bad_rows skips. */
static bool check_unpacked(Bytes start, Error *error)
{
    static const struct {
        const char *magic, *name;
    } PACKINGS[] = {{"\x28\xB5\x2F\xFD", "zstd"}, {"BZh", "bzip2"},      {"\xFD\x37zXZ", "xz"},
                    {"\x04\x22\x4D\x18", "LZ4"},  {"PK\x03\x04", "zip"}, {"\x1F\x8B", "gzip a second time"}};

    for (size_t i = 0; i < COUNT_OF(PACKINGS); i++) {
        if (starts_with(start, PACKINGS[i].magic)) {
            error_fill(error, ERROR_UNSUPPORTED, "the body is compressed with %s", PACKINGS[i].name);
            return error_hint(error, "send JSON and Arrow as they are, or gzipped once");
        }
    }
    return true;
}

bool post_settle_format(Call *call, Bytes start, LoadOptions *options)
{
    const char *encoding = options->encoding;

    if (options->format == ROW_FORMAT_UNKNOWN)
        options->format = sniff_format(start);
    if (options->format == ROW_FORMAT_CSV || options->format == ROW_FORMAT_PARQUET)
        return true;
    if (!check_unpacked(start, &call->error))
        return false;
    for (size_t i = 0; i < COUNT_OF(CSV_OPTIONS); i++) {
        if (call_query(call, CSV_OPTIONS[i]) != NULL)
            return error_set(&call->error, ERROR_INVALID_REQUEST, "%s is an option for CSV, and the body is %s",
                             CSV_OPTIONS[i], options->format == ROW_FORMAT_ARROW ? "Arrow" : "JSON");
    }
    return encoding == NULL || text_same_name(encoding, "utf-8") || text_same_name(encoding, "utf8") ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "JSON and Arrow must be UTF-8, not %.100s", encoding);
}

static void hash_text(Sha256 *hash, const char *text)
{
    sha256_add(hash, (Bytes){text, strlen(text) + 1});
}

void post_hash_options(const Call *call, const Upload *upload, Sha256 *hash)
{
    TextList settings = {0};

    VECTOR_EACH (parameter, &http_message(call->request)->query)
        *VECTOR_ADD(call->arena, &settings) = arena_printf(call->arena, "%s=%s", parameter->name, parameter->value);
    texts_sort(&settings);
    hash_text(hash, text_lower(call->arena, upload->table.text));
    VECTOR_EACH (setting, &settings)
        hash_text(hash, *setting);
    hash_text(hash, "");
}
