/* Finding a CSV file's delimiter and header from its first rows. */
#include <fnmatch.h>
#include <string.h>

#include "csv_reader.h"
#include "tarn/base/text.h"

#define HEAD_ROWS 100
#define HEAD_SIZE MEBIBYTE
#define TAIL_SIZE 4096
/* Of delimiters that fit equally well the first wins, since a comma is the likeliest to be part of a value. */
#define DELIMITERS "\t;,|"

/* A row that is not blank. */
typedef struct {
    TextList values;      /* trimmed */
    size_t filled, width; /* how many are not empty, and how many there are up to the last of those */
    size_t first_gap;     /* the first field that is empty and has no quotes, or SIZE_MAX */
    bool is_sound, is_quoted, has_spaces, follows_blank, has_crlf;
    int64_t line, offset, next_line, next_offset;
} HeadRow;

typedef struct {
    char delimiter;
    VECTOR(HeadRow) rows;
    size_t usual_count, usual_rows; /* the commonest number of fields, and how many rows have it */
    size_t header;                  /* a position in `rows` */
    size_t known_names;             /* how many of its names the table has */
} CsvHead;

static HeadRow describe_row(Arena *arena, const CsvReader *reader)
{
    HeadRow row = {.is_sound = !reader->has_stray_quote && !reader->has_further_values &&
                               memchr(reader->text.data, '\0', reader->text.size) == NULL,
                   .first_gap = SIZE_MAX,
                   .is_quoted = true,
                   .has_spaces = true,
                   .has_crlf = reader->has_crlf,
                   .line = reader->line,
                   .next_line = reader->next_line,
                   .next_offset = ftell(reader->file)};

    for (size_t i = 0; i < reader->fields.count; i++) {
        Bytes value = csv_trim(csv_field_value(reader, i));

        *VECTOR_ADD(arena, &row.values) = arena_copy_bytes(arena, value);
        if (value.size == 0 && !reader->fields.items[i].is_quoted)
            row.first_gap = MIN_OF(row.first_gap, i);
        if (value.size == 0)
            continue;
        row.filled++;
        row.width = i + 1;
        row.has_spaces &= i == 0 || reader->fields.items[i].is_quoted || csv_field_value(reader, i).data[0] == ' ';
        row.is_quoted &= reader->fields.items[i].is_quoted;
    }
    return row;
}

/* Gives the step that ended the head early, or CSV_ROW. */
static CsvStep read_head(CsvReader *reader, int64_t start, CsvHead *head)
{
    bool follows_blank = false;
    size_t size = 0;

    (void)fseek(reader->file, start, SEEK_SET);
    while (head->rows.count < HEAD_ROWS && (size < HEAD_SIZE || head->rows.count < 2)) {
        int64_t offset = ftell(reader->file);
        CsvStep step = csv_read_row(reader);

        if (step != CSV_ROW)
            return step;
        if (csv_row_is_blank(reader, true)) {
            follows_blank = true;
            continue;
        }
        HeadRow *row = VECTOR_ADD(reader->arena, &head->rows);

        *row = describe_row(reader->arena, reader);
        row->offset = offset;
        row->follows_blank = follows_blank;
        follows_blank = false;
        size += reader->text.size;
    }
    return CSV_ROW;
}

/* A number, a date or a time. */
static bool is_value(const char *text)
{
    return text[strspn(text, "0123456789+-.,/: TZ")] == '\0' && strpbrk(text, "0123456789") != NULL && text[0] != 'T' &&
           text[0] != 'Z';
}

/* Years are common as the names of columns. */
static bool has_value_besides_years(const HeadRow *row)
{
    VECTOR_EACH (value, &row->values) {
        if (is_value(*value) && fnmatch("[12][09][0-9][0-9]", *value, 0) != 0)
            return true;
    }
    return false;
}

static bool has_value(const HeadRow *row)
{
    VECTOR_EACH (value, &row->values) {
        if (is_value(*value))
            return true;
    }
    return false;
}

/* Whether some column has a word in this row, and a number or a date below it. */
static bool stands_over_values(const CsvHead *head, size_t position)
{
    const TextList *names = &head->rows.items[position].values;

    for (size_t below = position + 1; below < head->rows.count; below++) {
        const TextList *values = &head->rows.items[below].values;

        for (size_t i = 0; i < MIN_OF(names->count, values->count); i++) {
            if (names->items[i][0] != '\0' && !is_value(names->items[i]) && is_value(values->items[i]))
                return true;
        }
    }
    return false;
}

static size_t count_known_names(const Table *table, const HeadRow *row)
{
    size_t count = 0;

    for (size_t i = 0; i < MIN_OF(row->width, HEAD_ROWS); i++)
        count += column_find(table->columns, table->column_count, row->values.items[i]) != NULL;
    return count;
}

/* The row that names the most columns of the table, if those above it are too narrow to be rows of data. */
static bool find_known_header(const Table *table, CsvHead *head)
{
    size_t fullest = 0;

    VECTOR_EACH (row, &head->rows) {
        size_t known = count_known_names(table, row);

        if (known > head->known_names &&
            (row == head->rows.items ||
             (known * 2 > row->filled && fullest <= row->filled && (fullest < row->filled || row->follows_blank)))) {
            head->known_names = known;
            head->header = (size_t)(row - head->rows.items);
        }
        /* A header with more names may follow, where two exports have been joined. The rows before it are data. */
        if (row == &head->rows.items[head->header] && known > 1 && known * 2 > row->filled)
            break;
        fullest = MAX_OF(fullest, row->filled);
    }
    return head->known_names > 0;
}

/* It is nearly as full as the header, and is more than a label with its value. */
static bool is_of_table(const HeadRow *row, const HeadRow *header)
{
    return row->filled > 1 && row->filled * 2 > header->filled &&
           (row->filled > 2 || row->width >= header->width ||
            text_same_name(row->values.items[0], header->values.items[0]));
}

static bool is_title(const HeadRow *row, const HeadRow *header, bool header_is_evident)
{
    bool is_sentence = strpbrk(row->values.items[0], " :#") != NULL;

    if (is_of_table(row, header))
        return false;
    if (header->follows_blank)
        return true;
    if (row->width == 1)
        return is_sentence || header_is_evident;
    return is_sentence && header_is_evident && row->values.count < header->values.count;
}

/* Without a table to go by: the first of the fullest rows, if it has only words and those above it are titles. */
static void find_likely_header(CsvHead *head)
{
    const HeadRow *fullest = head->rows.items;

    VECTOR_EACH (row, &head->rows) {
        if (row->filled > fullest->filled && row->values.count <= head->usual_count)
            fullest = row;
    }
    size_t position = (size_t)(fullest - head->rows.items);
    bool is_evident = stands_over_values(head, position);

    /* In a single column of text, a few rows may hold the delimiter by chance. */
    if (head->usual_rows < 2 || (!is_evident && head->usual_rows * 2 < head->rows.count))
        return;
    for (size_t i = 0; i < position; i++) {
        if (has_value(fullest) || !is_title(&head->rows.items[i], fullest, is_evident))
            return;
    }
    head->header = position;
}

static void examine_head(const LoadRun *run, CsvHead *head)
{
    VECTOR_EACH (row, &head->rows) {
        size_t alike = 0;

        VECTOR_EACH (other, &head->rows)
            alike += other->is_sound && other->values.count == row->values.count;
        if (row->values.count > 1 && alike > 0 && alike >= head->usual_rows) {
            head->usual_rows = alike;
            head->usual_count = row->values.count;
        }
    }
    if (head->rows.count == 0 || run->options->header == TRUTH_FALSE)
        return;
    if (run->options->skip_lines != NONE)
        head->known_names = count_known_names(&run->table, head->rows.items);
    else if (!find_known_header(&run->table, head))
        find_likely_header(head);
}

/* A delimiter must at least divide the header. */
static bool fits_better(const CsvHead *head, const CsvHead *best)
{
    if (head->rows.count == 0 || head->rows.items[head->header].values.count < 2)
        return false;
    if (head->known_names != best->known_names)
        return head->known_names > best->known_names;
    if (best->rows.count == 0 || best->rows.items[best->header].values.count < 2)
        return true;
    if (head->usual_rows != best->usual_rows)
        return head->usual_rows > best->usual_rows;
    return head->usual_count > best->usual_count;
}

/* Passes a byte order mark, the lines to skip, and the line `sep=;` by which Excel names a delimiter. */
static void skip_preamble(const LoadOptions *options, FILE *file, CsvLayout *layout)
{
    char start[sizeof "\"sep=;\"\r\n"] = "";
    int character = 0;

    (void)!fread(start, 1, strlen(UTF8_MARK), file);
    (void)fseek(file, text_equal(start, UTF8_MARK) ? (long)strlen(UTF8_MARK) : 0, SEEK_SET);
    for (layout->line = 1; layout->line <= options->skip_lines && character != EOF;) {
        character = getc_unlocked(file);
        if (character == '\r' && (character = getc_unlocked(file)) != '\n') {
            (void)ungetc(character, file);
            character = '\n';
        }
        layout->line += character == '\n';
    }
    layout->offset = ftell(file);
    memset(start, 0, sizeof start);
    (void)!fread(start, 1, sizeof start - 1, file);
    size_t quotes = start[0] == '"';
    const char *end = start + quotes + strlen("sep=;") + quotes;

    if (strncasecmp(start + quotes, "sep=", 4) != 0 || (*end != '\r' && *end != '\n'))
        return;
    if (layout->delimiter == '\0')
        layout->delimiter = start[quotes + 4];
    layout->offset += end - start + (text_starts_with(end, "\r\n") ? 2 : 1);
    layout->line++;
}

static bool choose_head(LoadRun *run, LoadInput *input, CsvReader *reader, CsvHead *best, Error *error)
{
    const CsvLayout *layout = &input->csv;
    const char *candidates =
        layout->delimiter != '\0' ? arena_printf(reader->arena, "%c", layout->delimiter) : DELIMITERS;
    CsvHead plain = {0};
    CsvStep plain_step = CSV_ROW;

    for (const char *candidate = candidates; *candidate != '\0'; candidate++) {
        CsvHead head = {.delimiter = *candidate};

        reader->delimiter = *candidate;
        reader->next_line = layout->line;
        CsvStep step = read_head(reader, layout->offset, &head);

        examine_head(run, &head);
        if (fits_better(&head, best))
            *best = head;
        if (*candidate == ',' || layout->delimiter != '\0') {
            plain = head;
            plain_step = step;
        }
    }
    if (best->rows.count == 0 || plain.known_names > best->known_names)
        *best = plain;
    reader->line = layout->line;
    return best->rows.count > 0 || plain_step == CSV_END || csv_refuse_step(input, reader, plain_step, error);
}

static bool is_empty_below(const CsvHead *head, size_t field)
{
    VECTOR_EACH (row, &head->rows) {
        if (row >= head->rows.items + head->header && field < row->width && row->values.items[field][0] != '\0')
            return false;
    }
    return true;
}

static bool name_fields(LoadRun *run, LoadInput *input, const CsvHead *head, Error *error)
{
    const HeadRow *header = &head->rows.items[head->header];
    TextList *fields = &input->csv.fields;

    if (!header->is_sound)
        return error_set(error, ERROR_INVALID_FILE,
                         "the header has a stray quote, a NUL, or more than the limit of %d columns", CSV_FIELD_LIMIT);
    if (run->options->header == TRUTH_UNKNOWN && head->known_names == 0 && has_value(header) &&
        (has_value_besides_years(header) || !stands_over_values(head, head->header))) {
        error_fill(error, ERROR_INVALID_FILE, "this may be a header or a row, since it has a number or a date");
        return error_hint(error, "set header to true or false, or skip_lines if it is a title");
    }
    for (size_t i = 0; i < header->values.count; i++) {
        const char *name = header->values.items[i];

        if (name[0] != '\0')
            name = arena_copy_text(run->arena, name);
        else
            name = is_empty_below(head, i) ? NULL : arena_printf(run->arena, "column%zu", i + 1);
        /* A first column without a name is a data frame's index. Any other may be under a row of headings. */
        if (i > 0 && name != NULL && header->values.items[i][0] == '\0' && run->options->header == TRUTH_UNKNOWN &&
            head->known_names == 0) {
            error_fill(error, ERROR_INVALID_FILE, "this may not be the header, since it has no name for field %zu",
                       i + 1);
            return error_hint(error,
                              "set skip_lines if the header is further down, or else set header to true or false");
        }
        if (name != NULL && source_find_child(&input->columns, name, 0) != NULL)
            return error_set(error, ERROR_INVALID_FILE, "the header has the column %.200s twice", name);
        *VECTOR_ADD(run->arena, fields) = name;
        if (name != NULL)
            *VECTOR_ADD(run->arena, &input->columns.children) = (SourceColumn){.name = name, .type.id = TYPE_VARCHAR};
    }
    return true;
}

/* The fields are the table's first columns, in their order. */
static void number_fields(LoadRun *run, LoadInput *input, const CsvHead *head)
{
    const Table *table = &run->table;
    size_t count = MAX_OF(head->usual_count, 1);

    while (count > MAX_OF(table->column_count, 1) && table->history != NULL && is_empty_below(head, count - 1))
        count--;
    for (size_t i = 0; i < count; i++) {
        const char *name =
            i < table->column_count ? table->columns[i].name : arena_printf(run->arena, "column%zu", i + 1);

        *VECTOR_ADD(run->arena, &input->csv.fields) = name;
        *VECTOR_ADD(run->arena, &input->columns.children) = (SourceColumn){.name = name, .type.id = TYPE_VARCHAR};
    }
}

/* Whether a column has numbers or dates, and nothing else, in at least two rows of the head besides `odd`. */
static bool holds_values(const CsvHead *head, size_t field, const HeadRow *odd)
{
    size_t count = 0;

    for (size_t i = head->header + 1; i < head->rows.count; i++) {
        const HeadRow *row = &head->rows.items[i];

        if (row->offset == odd->offset || field >= row->width || row->values.items[field][0] == '\0')
            continue;
        if (!is_value(row->values.items[field]))
            return false;
        count++;
    }
    return count >= 2;
}

/* It has gaps, and words only where the other rows have numbers. */
static bool gives_units(const CsvHead *head, const HeadRow *row)
{
    for (size_t i = 0; i < row->width; i++) {
        const char *text = row->values.items[i];

        if (text[0] != '\0' && (is_value(text) || !holds_values(head, i, row)))
            return false;
    }
    return row->filled < head->rows.items[head->header].filled;
}

/* It begins with such a word, and has gaps or has the word where the other rows have numbers. */
static bool gives_totals(const CsvHead *head, const HeadRow *row)
{
    static const char *const WORDS[] = {"total", "total:", "totals", "grand total", "sum", "summe", "gesamt"};
    size_t first = 0;

    while (first + 1 < row->width && row->values.items[first][0] == '\0')
        first++;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text_same_name(row->values.items[first], WORDS[i]))
            return row->filled < head->rows.items[head->header].filled || holds_values(head, first, row);
    }
    return false;
}

/* It has no values if there is none after the header. */
static HeadRow read_last_row(CsvReader *reader, const LoadInput *input)
{
    HeadRow last = {0};

    reader->delimiter = input->csv.delimiter;
    (void)fseek(reader->file, MAX_OF(input->csv.offset, input->size - TAIL_SIZE), SEEK_SET);
    for (int64_t offset = ftell(reader->file); csv_read_row(reader) == CSV_ROW; offset = ftell(reader->file)) {
        if (!csv_row_is_blank(reader, true)) {
            last = describe_row(reader->arena, reader);
            last.offset = offset;
        }
    }
    return last;
}

/* Such a row would turn the columns of a new table into text. In an old table it is a bad row. */
static bool check_edge_rows(const LoadRun *run, const LoadInput *input, const CsvHead *head, CsvReader *reader,
                            Error *error)
{
    if (run->table.history != NULL || run->options->header != TRUTH_UNKNOWN || head->header + 1 == head->rows.count)
        return true;
    const HeadRow *first = &head->rows.items[head->header + 1];
    HeadRow last = read_last_row(reader, input);
    bool has_units = first->filled > 0 && gives_units(head, first);

    if (!has_units && (last.filled == 0 || !gives_totals(head, &last)))
        return true;
    error_fill(error, ERROR_INVALID_FILE,
               has_units ? "this row seems to give units, not data" : "its last row seems to give totals, not data");
    error_fill_hint(error, "remove the row, or set header to true to load it as data");
    return input_blame(input, has_units ? first->line : NONE, error);
}

/* R and Athena quote a header too, but write NULL without quotes, so that "" and "NA" are text. */
static bool quotes_its_nulls(const LoadOptions *options, const CsvHead *head)
{
    const HeadRow *header = &head->rows.items[head->header];

    for (const HeadRow *row = header + 1; row < head->rows.items + head->rows.count; row++) {
        if (options->null_text == NULL ? row->first_gap < header->width : !row->is_quoted)
            return false;
    }
    return header->is_quoted;
}

static bool take_layout(LoadRun *run, LoadInput *input, const CsvHead *head, Error *error)
{
    const HeadRow *header = &head->rows.items[head->header];
    CsvLayout *layout = &input->csv;

    layout->delimiter = head->delimiter;
    layout->has_header = run->options->header != TRUTH_FALSE;
    layout->has_crlf = header->has_crlf;
    layout->quotes_all = quotes_its_nulls(run->options, head);
    layout->line = layout->has_header ? header->next_line : header->line;
    layout->offset = layout->has_header ? header->next_offset : header->offset;
    layout->has_spaces = header->width > 1 && !header->is_quoted;
    for (size_t i = head->header; i < head->rows.count; i++)
        layout->has_spaces &= head->rows.items[i].has_spaces;
    VECTOR_EACH (value, &header->values) {
        if (!text_is_utf8(bytes_of(*value)))
            return input_refuse_encoding(input, header->line, error);
    }
    if (!layout->has_header)
        number_fields(run, input, head);
    else if (!name_fields(run, input, head, error))
        return input_blame(input, header->line, error);
    layout->is_readable = header->line == 1 && header->next_line == 2 && !layout->has_spaces &&
                          layout->fields.count == input->columns.children.count;
    if (head->header > 0)
        *VECTOR_ADD(run->arena, &run->outcome.remarks) =
            arena_printf(run->arena, "%s%swhat comes before the header on line %" PRId64 " was taken for a title",
                         input->path == NULL ? "" : input->path, input->path == NULL ? "" : ": ", header->line);
    return true;
}

bool csv_find_layout(LoadRun *run, LoadInput *input, FILE *file, Error *error)
{
    CsvReader reader = {.file = file, .arena = arena_new()};
    CsvHead head = {0};

    input->csv.delimiter = load_options_delimiter(run->options);
    skip_preamble(run->options, file, &input->csv);
    bool is_found = choose_head(run, input, &reader, &head, error) &&
                    (head.rows.count == 0 ||
                     (take_layout(run, input, &head, error) && check_edge_rows(run, input, &head, &reader, error)));

    csv_reader_free(&reader);
    arena_free(reader.arena);
    return is_found;
}
