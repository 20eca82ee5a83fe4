/* Finding the bad rows, and saying what is wrong with each. */
#include <string.h>

#include "load/sql/script.h"
#include "tarn/base/text.h"

#define DIGITS "0123456789"
/* The bytes of those that group thousands. */
#define SPACES " \xC2\xA0\xE2\x80\xAF"
#define QUOTED_SIZE 200

enum {
    INPUT,
    LINE,
    FAULT,
    RAW,
    POSITION,
    TEXT
};

/* The option that would tell how to read the text, or NULL. */
static const char *find_option(const LoadOptions *options, const Column *column, const char *text)
{
    TypeId type = column->type.id;

    text += strspn(text, " \t");
    size_t digits = strspn(text, DIGITS);

    if ((type == TYPE_DATE || (type >= TYPE_TIMESTAMP && type <= TYPE_TIMESTAMPTZ)) && strpbrk(text, DIGITS) != NULL &&
        (digits != 4 || text[digits] != '-'))
        return strchr(text, ':') != NULL ? "set timestamp_format, such as %d/%m/%Y %H:%M or %m/%d/%Y %I:%M:%S %p"
                                         : "set date_format, such as %d/%m/%Y or %m/%d/%Y";
    if (type >= TYPE_INT8 && type <= TYPE_DECIMAL && options->decimal_separator == NULL && strchr(text, ',') != NULL &&
        text[strspn(text, DIGITS "+-.," SPACES)] == '\0')
        return "set decimal_separator to \",\" if the comma begins a fraction, or to \".\" if it groups thousands";
    return NULL;
}

static const char *explain(const LoadRun *run, const Column *column, const char *text, const char **hint)
{
    Arena *arena = run->arena;

    if (text == NULL || (!column->nullable && text[strspn(text, " \t")] == '\0'))
        return "the column is NOT NULL, and the row has no value for it";
    const char *quoted = text_repair_utf8(
        arena, arena_printf(arena, "\"%.*s%s\"", QUOTED_SIZE, text, strlen(text) > QUOTED_SIZE ? "..." : ""));

    *hint = find_option(run->options, column, text);
    if (*hint != NULL)
        return arena_printf(arena, "%s can be read in more than one way, or not in the way that is set", quoted);
    return arena_printf(arena, "%s is not a value that %s can hold exactly", quoted, column->type_name);
}

static BadRow describe(const LoadRun *run, const DuckdbAnswer *answer, size_t row, const char **hint)
{
    Arena *arena = run->arena;
    BadRow bad = {.path = run->inputs.items[answer_number(answer, row, INPUT)].path,
                  .line = answer_number(answer, row, LINE),
                  .message = answer_text(arena, answer, row, FAULT),
                  .row = answer_text(arena, answer, row, RAW)};

    *hint = NULL;
    if (bad.message != NULL)
        return bad;
    const Column *column = &run->columns[answer_number(answer, row, POSITION)];

    bad.column = column->name;
    bad.text = answer_text(arena, answer, row, TEXT);
    bad.message = explain(run, column, bad.text, hint);
    return bad;
}

static bool refuse(const LoadRun *run, const DuckdbAnswer *answer, size_t row, Error *error)
{
    const LoadInput *input = &run->inputs.items[answer_number(answer, row, INPUT)];
    const char *hint;
    BadRow bad = describe(run, answer, row, &hint);

    if (bad.column != NULL)
        error_fill(error, ERROR_SCHEMA_MISMATCH, "column %.300s: %s", bad.column, bad.message);
    else
        error_fill(error, ERROR_INVALID_FILE, "%s", bad.message);
    if (hint == NULL && bad.column == NULL && input->format == ROW_FORMAT_CSV)
        hint = "check delimiter, header and skip_lines, or set skip_bad_rows to load the other rows";
    error_fill_hint(error, "%s",
                    hint != NULL                  ? hint
                    : run->options->skip_bad_rows ? ""
                                                  : "set skip_bad_rows to load the other rows");
    return input_blame(input, bad.line, error);
}

bool bad_rows_find(LoadRun *run, Error *error)
{
    bool may_skip = run->options->skip_bad_rows;
    DuckdbAnswer answer;
    Buffer sql = {0};

    buffer_add_text(&sql, "FROM (");
    if (!script_add_bad_rows(&sql, run, error))
        return false;
    buffer_printf(&sql, ") ORDER BY input, line LIMIT %d", may_skip ? BAD_ROW_LIMIT + 1 : 1);
    if (!script_ask(run, &sql, "nnttnt", &answer, error))
        return false;
    if (answer.row_count > 0 && !may_skip)
        return refuse(run, &answer, 0, error);
    if (answer.row_count > BAD_ROW_LIMIT) {
        (void)refuse(run, &answer, 0, error);
        error->code = ERROR_TOO_LARGE;
        return error_context(error, "the bad rows are past the limit of %d. The first", BAD_ROW_LIMIT);
    }
    run->outcome.bad_rows = (BadRows){0};
    for (size_t row = 0; row < answer.row_count; row++) {
        const char *hint;
        BadRow *bad = VECTOR_ADD(run->arena, &run->outcome.bad_rows);

        *bad = describe(run, &answer, row, &hint);
        /* The type of a new column must not rest on a guess. */
        if (hint != NULL && run->is_ambiguous)
            return refuse(run, &answer, row, error);
        if (hint != NULL)
            bad->message = arena_printf(run->arena, "%s; %s", bad->message, hint);
    }
    return true;
}
