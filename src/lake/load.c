/* The names of formats, and checking the options of a load. */
#include "tarn/lake/load.h"

#include <iconv.h>
#include <string.h>

#include "tarn/base/text.h"

#define OPTION_LENGTH_LIMIT 200
/* Those of strptime that DuckDB reads without dropping a part of the value. */
#define TIME_CODES "aAdbBmyYHIpMSfgzj%"

static const char *const FORMAT_NAMES[] = {
    [ROW_FORMAT_CSV] = "csv",     [ROW_FORMAT_NDJSON] = "ndjson",   [ROW_FORMAT_JSON] = "json",
    [ROW_FORMAT_ARROW] = "arrow", [ROW_FORMAT_PARQUET] = "parquet",
};

bool row_format_parse(const char *text, RowFormat *format, Error *error)
{
    for (*format = ROW_FORMAT_CSV; *format < COUNT_OF(FORMAT_NAMES); ++*format) {
        if (text_same_name(text, FORMAT_NAMES[*format]))
            return true;
    }
    return error_set(error, ERROR_INVALID_REQUEST, "format is csv, ndjson, json, arrow or parquet");
}

const char *row_format_name(RowFormat format)
{
    return FORMAT_NAMES[format];
}

char load_options_delimiter(const LoadOptions *options)
{
    const char *text = options->delimiter == NULL ? "" : options->delimiter;

    return (char)(text_equal(text, "\\t") || text_same_name(text, "tab") ? '\t' : strlen(text) == 1 ? text[0] : '\0');
}

static bool is_time_format(const char *format)
{
    for (const char *at = format; (at = strchr(at, '%')) != NULL; at++) {
        at += at[1] == '-' && at[2] != '\0' && strchr("dmyHIMSj", at[2]) != NULL ? 2 : 1;
        if (*at == '\0' || strchr(TIME_CODES, *at) == NULL)
            return false;
    }
    return strcasestr(format, "%y") != NULL || strstr(format, "%-y") != NULL;
}

/* A slash would ask iconv to drop or replace what it cannot convert. */
static bool is_encoding(const char *name)
{
    if (name[0] == '\0' || strpbrk(name, "/,") != NULL)
        return false;
    iconv_t converter = iconv_open("UTF-8", text_same_name(name, "latin-1") ? "latin1" : name);

    return (intptr_t)converter != -1 && iconv_close(converter) == 0;
}

static bool refuse(const char *option, const char *expected, Error *error)
{
    error_fill(error, ERROR_INVALID_REQUEST, "%s must be %s", option, expected);
    return error_under_key(error, option);
}

bool load_options_check(const LoadOptions *options, Error *error)
{
    static const char TIME_FORMAT[] = "a format with a year, such as %d/%m/%Y %H:%M, of the codes %Y %y %m %b %B %d %j "
                                      "%a %A %H %I %p %M %S %f %g and %z";
    const char *names[] = {"null_text", "date_format", "timestamp_format", "encoding"};
    const char *texts[] = {options->null_text, options->date_format, options->timestamp_format, options->encoding};
    const char *separator = options->decimal_separator;
    char delimiter = load_options_delimiter(options);

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i] != NULL && (strlen(texts[i]) > OPTION_LENGTH_LIMIT || !text_is_utf8(bytes_of(texts[i]))))
            return refuse(names[i], "at most 200 bytes of UTF-8", error);
    }
    if (options->delimiter != NULL && (strchr("\"\r\n", delimiter) != NULL || (unsigned char)delimiter > '~'))
        return refuse("delimiter", "one ASCII character other than a quote or a line break, or \"tab\"", error);
    if (separator != NULL && !text_equal(separator, ".") && !text_equal(separator, ","))
        return refuse("decimal_separator", "\".\" or \",\"", error);
    if (options->date_format != NULL && !is_time_format(options->date_format))
        return refuse("date_format", TIME_FORMAT, error);
    if (options->timestamp_format != NULL && !is_time_format(options->timestamp_format))
        return refuse("timestamp_format", TIME_FORMAT, error);
    return options->encoding == NULL || is_encoding(options->encoding) ||
           refuse("encoding", "the name of an encoding, such as utf-8, utf-16le, latin1 or windows-1252", error);
}
