/*
 * A quick look at every field of a CSV file. It counts the rows, tells whether DuckDB can read the file as it is, and
 * finds the columns whose values are all so plain that DuckDB's own parsing is exact. Checking those values in SQL
 * would take three times as long.
 */
#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "formats.h"
#include "load/sql/script.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"

#define CHUNK_SIZE ((size_t)384 * 1024)
/* A longer row may cross the end of what was read, and then its file is rewritten. */
#define OVERLAP ((size_t)16 * 1024)
#define PADDING 32
#define CHUNKS_PER_ROUND 256
/* Room after a chunk's classes, so that two threads do not write to one line of the cache. */
#define CACHE_LINE_WORDS 16
/* A double keeps a number of this many characters. */
#define PLAIN_NUMBER_SIZE 15
/* That of the longest timestamp. */
#define PLAIN_VALUE_SIZE ((size_t)32)
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* The rows that begin before `limit`. */
typedef struct {
    int64_t start, end; /* of those rows */
    int64_t limit;
    int64_t row_count;
    bool is_regular;
    int64_t *classes; /* for each field */
} CsvChunk;

typedef struct {
    const LoadInput *input;
    int descriptor;
    Bytes null_text;
    bool classes_values; /* not so if the delimiter can be part of a number or a time */
    CsvChunk *chunks;
} CsvScan;

/* ---- Fields. Each function takes eight bytes at a time, and relies on the padding of newlines. ---- */

static inline uint64_t load_word(const char *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* The lowest bit that is set is in the first such byte. */
static inline uint64_t mark_bytes(uint64_t word, char wanted)
{
    word ^= EACH_BYTE(wanted);
    return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

static inline const char *skip_digits(const char *at)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = load_word(at) ^ EACH_BYTE('0');
        uint64_t others = (word | (word + EACH_BYTE(0x76))) & EACH_BYTE(0x80);

        if (others != 0)
            return at + __builtin_ctzll(others) / 8;
    }
}

static inline const char *skip_field(const char *at, char delimiter)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = load_word(at);
        uint64_t ends = mark_bytes(word, delimiter) | mark_bytes(word, '\n') | mark_bytes(word, '\r');

        if (ends != 0)
            return at + __builtin_ctzll(ends) / 8;
    }
}

/* Such as `-12-31`, and no further digit. */
static inline bool has_two_pairs(const char *at, char separator)
{
    return at[0] == separator && skip_digits(at + 1) == at + 3 && at[3] == separator && skip_digits(at + 4) == at + 6;
}

/* From the end of the year. DuckDB refuses a day or a time that does not exist. */
static inline const char *take_instant(const char *at, int64_t *classes)
{
    if (!has_two_pairs(at, '-'))
        return at;
    at += 6;
    *classes = CLASS_DATE;
    if ((*at != ' ' && *at != 'T') || skip_digits(at + 1) != at + 3 || !has_two_pairs(at + 3, ':'))
        return at;
    at += 9;
    const char *end = *at == '.' ? skip_digits(at + 1) : at;

    if (end == at + 1 || end > at + 7)
        return at;
    size_t zone = *end == 'Z'                     ? 1
                  : *end != '+'                   ? 0
                  : memcmp(end, "+00:00", 6) == 0 ? 6
                  : memcmp(end, "+00", 3) == 0    ? 3
                                                  : 0;

    *classes = zone > 0 ? CLASS_ZONED : CLASS_TIMESTAMP;
    return end + zone;
}

/* Passes the plain value that the field begins with, and gives its classes. They hold only if the field ends there. */
static inline const char *take_value(const char *start, int64_t *classes)
{
    const char *digits = start + (*start == '-');
    const char *end = skip_digits(digits);

    *classes = CLASS_UNKNOWN;
    if (end == digits || (*digits == '0' && end > digits + 1))
        return end;
    if (*end == '-' && digits == start && end == start + 4)
        return take_instant(end, classes);
    const char *point = end;

    if (*point == '.')
        end = skip_digits(point + 1);
    bool is_negative_zero = digits > start && *digits == '0' && digits + strspn(digits, "0.") >= end;

    if (end - start <= PLAIN_NUMBER_SIZE && end != point + 1 && !is_negative_zero)
        *classes = end == point ? CLASS_INTEGER : CLASS_FLOAT | (int64_t)CLASS_SCALE << (end - point - 1);
    return end;
}

/* No number or boolean begins with such a letter, and a date that does ends with its year. */
static inline int64_t class_of_word(const char *start, const char *end)
{
    char first = (char)(*start | 0x20);

    if (first == 't' || first == 'f') {
        size_t size = first == 't' ? 4 : 5;
        uint64_t word = (load_word(start) | EACH_BYTE(0x20)) << (64 - 8 * size);

        return end == start + size && word == load_word(first == 't' ? "\0\0\0\0true" : "\0\0\0false") ? CLASS_BOOLEAN
                                                                                                       : CLASS_UNKNOWN;
    }
    if (end - start >= (ptrdiff_t)strlen("May 1 2024") && end[-5] == ' ' && end[-1] <= '9')
        return CLASS_UNKNOWN;
    return first >= 'a' && first <= 'z' && first != 'n' && first != 'i' ? CLASS_TEXT : CLASS_UNKNOWN;
}

int64_t csv_class_value(Bytes value)
{
    char text[PLAIN_VALUE_SIZE + PADDING];
    size_t size = MIN_OF(value.size, PLAIN_VALUE_SIZE);
    int64_t classes;

    memset(text, '\n', sizeof text);
    memcpy(text, value.data, size);
    if ((size_t)(take_value(text, &classes) - text) == value.size)
        return classes;
    return class_of_word(text, text + size);
}

/* NULL if the quote is not closed. */
static const char *skip_quoted(const char *at, const char *end)
{
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1))) != NULL && *++at == '"')
        continue;
    return at;
}

static const char *take_quoted(const CsvScan *scan, const char *start, const char *text_end, int64_t *classes)
{
    const char *end = skip_quoted(start, text_end);

    if (end == NULL)
        return NULL;
    if (bytes_compare((Bytes){start + 1, (size_t)(end - start - 2)}, scan->null_text) == 0)
        *classes = scan->input->csv.quotes_all ? 0 : CLASS_UNKNOWN;
    else if (take_value(start + 1, classes) != end - 1)
        *classes = class_of_word(start + 1, end - 1);
    return end;
}

static inline const char *take_field(const CsvScan *scan, const char *start, const char *text_end, int64_t *classes)
{
    char delimiter = scan->input->csv.delimiter;
    const char *end = start;

    if (*start == '"')
        return take_quoted(scan, start, text_end, classes);
    if (*start == ' ' && start[1] == '"')
        return NULL;
    *classes = CLASS_UNKNOWN;
    if (scan->classes_values && *start <= '9')
        end = take_value(start, classes);
    if (*end != delimiter && *end != '\n' && *end != '\r') {
        end = skip_field(end, delimiter);
        *classes = class_of_word(start, end);
    }
    if (end == start + scan->null_text.size &&
        (end == start || memcmp(start, scan->null_text.data, scan->null_text.size) == 0))
        *classes = 0;
    return end;
}

/* ---- Rows ---- */

/* Gives the start of the next row, or NULL if this one is not regular. */
static const char *take_row(const CsvScan *scan, const char *at, const char *text_end, int64_t *classes)
{
    const CsvLayout *layout = &scan->input->csv;
    size_t count = layout->fields.count;
    bool has_value = false;

    for (size_t field = 0; field < count; field++) {
        unsigned char first = (unsigned char)at[*at == '"'];
        int64_t found;

        has_value |= first > ' ' && first != '"' && first != 0xC2 && first != (unsigned char)layout->delimiter;
        at = take_field(scan, at, text_end, &found);
        if (at == NULL || (field + 1 < count && *at++ != layout->delimiter))
            return NULL;
        classes[field] |= found;
    }
    if (layout->has_crlf && at < text_end && *at++ != '\r')
        return NULL;
    return has_value && *at == '\n' ? at + 1 : NULL;
}

/* Unless the chunk's start is known, it takes the first newline for the end of a row. */
static void scan_chunk(const CsvScan *scan, CsvChunk *chunk, bool knows_start)
{
    const LoadInput *input = scan->input;
    char text[CHUNK_SIZE + OVERLAP + PADDING];
    int64_t offset = chunk->start - !knows_start;
    size_t size = (size_t)MIN_OF((int64_t)(CHUNK_SIZE + OVERLAP), input->size - offset);
    const char *at = text;

    memset(chunk->classes, 0, input->csv.fields.count * sizeof(int64_t));
    chunk->row_count = 0;
    chunk->is_regular = false;
    if (pread(scan->descriptor, text, size, offset) != (ssize_t)size)
        return;
    memset(text + size, '\n', PADDING);
    if (!knows_start)
        at = (const char *)memchr(text, '\n', size + 1) + 1;
    chunk->start = offset + (at - text);
    while (at != NULL && offset + (at - text) < chunk->limit) {
        /* DuckDB skips an empty line only if there are several columns. */
        if (input->csv.fields.count > 1 && at[0] == (input->csv.has_crlf ? '\r' : '\n') &&
            at[input->csv.has_crlf] == '\n') {
            at += 1 + input->csv.has_crlf;
        } else {
            at = take_row(scan, at, text + size, chunk->classes);
            chunk->row_count++;
        }
    }
    chunk->is_regular = at != NULL && (at <= text + size || offset + (int64_t)size == input->size);
    chunk->end = chunk->is_regular ? MIN_OF(offset + (at - text), input->size) : NONE;
}

static bool scan_step(void *context, size_t index, Arena *scratch, Error *error)
{
    const CsvScan *scan = context;

    (void)scratch;
    (void)error;
    scan_chunk(scan, &scan->chunks[index], index == 0);
    return true;
}

/* A chunk that has begun inside quotes is scanned again, from where the one before it has ended. */
static void scan_round(CsvScan *scan, LoadInput *input, int64_t *offset)
{
    size_t count = 0;

    for (int64_t start = *offset; start < input->size && count < CHUNKS_PER_ROUND; start += (int64_t)CHUNK_SIZE) {
        scan->chunks[count].start = start;
        scan->chunks[count++].limit = MIN_OF(start + (int64_t)CHUNK_SIZE, input->size);
    }
    (void)parallel_each(count, scan_step, scan, &(Error){0});
    for (CsvChunk *chunk = scan->chunks; chunk < scan->chunks + count && input->csv.is_readable; chunk++) {
        if (chunk->start != *offset) {
            chunk->start = *offset;
            scan_chunk(scan, chunk, true);
        }
        input->csv.is_readable = chunk->is_regular;
        input->row_count += chunk->row_count;
        *offset = chunk->end;
        for (size_t i = 0; i < input->csv.fields.count; i++)
            input->columns.children.items[i].classes |= chunk->classes[i];
    }
}

/* What the options would read in another way. */
static int64_t find_overruled_classes(const LoadOptions *options)
{
    return (text_equal(options->decimal_separator, ",") ? CLASS_FLOAT : 0) |
           (options->date_format != NULL || options->timestamp_format != NULL
                ? CLASS_DATE | CLASS_TIMESTAMP | CLASS_ZONED | CLASS_TEXT
                : 0);
}

void csv_doubt_classes(const LoadRun *run, LoadInput *input)
{
    /* A bad value may be a day that does not exist. */
    int64_t doubted =
        find_overruled_classes(run->options) | (run->finds_bad_rows ? CLASS_DATE | CLASS_TIMESTAMP | CLASS_ZONED : 0);

    VECTOR_EACH (column, &input->columns.children) {
        if ((column->classes & doubted) != 0)
            column->classes = CLASS_UNKNOWN;
    }
}

bool csv_scan(LoadRun *run, LoadInput *input, FILE *file, Error *error)
{
    Arena *scratch = arena_new();
    CsvLayout *layout = &input->csv;
    size_t chunk_count = MIN_OF((size_t)input->size / CHUNK_SIZE + 1, CHUNKS_PER_ROUND);
    CsvScan scan = {.input = input,
                    .descriptor = fileno(file),
                    .null_text = bytes_of(run->options->null_text == NULL ? "" : run->options->null_text),
                    .classes_values = strchr(",;|\t", layout->delimiter) != NULL,
                    .chunks = ARENA_ARRAY(scratch, CsvChunk, chunk_count)};
    bool goes_on = true;

    for (size_t i = 0; i < chunk_count; i++)
        scan.chunks[i].classes = ARENA_ARRAY(scratch, int64_t, layout->fields.count + CACHE_LINE_WORDS);
    for (int64_t offset = layout->offset; goes_on && layout->is_readable && offset < input->size;) {
        scan_round(&scan, input, &offset);
        goes_on = load_report(run, input - run->inputs.items, (int64_t)run->inputs.count, error);
    }
    arena_free(scratch);
    csv_doubt_classes(run, input);
    input->longest_row = MAX_OF(MIN_OF(CHUNK_SIZE + OVERLAP, (size_t)input->size), (size_t)layout->offset);
    layout->is_readable &= input->row_count > 0;
    return goes_on;
}
