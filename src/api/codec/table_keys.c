/* Partition keys and sort keys, as SQL spells them or as objects. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "columns.h"
#include "tarn/base/text.h"

static char *trim(char *text)
{
    size_t size = strlen(text);

    while (size > 0 && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static const char *unquote(Arena *arena, const char *name)
{
    TextList parts = {0};
    Error ignored;

    return name_split(arena, name, &parts, &ignored) && parts.count == 1 ? parts.items[0] : name;
}

/* Splits `year(ts)` or `bucket(4, id)`. Anything else is a column's name. */
static void split_call(Arena *arena, const char *given, const char **transform, const char **column)
{
    char *text = trim(arena_copy_text(arena, given));
    char *open = strchr(text, '(');

    if (open == NULL || text[0] == '"' || text[strlen(text) - 1] != ')') {
        *column = unquote(arena, text);
        return;
    }
    text[strlen(text) - 1] = '\0';
    *open = '\0';
    char *argument = open + 1;
    char *comma = strchr(argument, ',');

    *transform = trim(text);
    if (text_same_name(*transform, "bucket") && comma != NULL) {
        *comma = '\0';
        *transform = arena_printf(arena, "bucket(%s)", trim(argument));
        argument = comma + 1;
    }
    *column = unquote(arena, trim(argument));
}

bool decode_partition_key(Arena *arena, json_t *json, PartitionBy *key, Error *error)
{
    const char *transform = "identity";
    int64_t ignored_id; /* so that the keys of a reply can be sent back */
    const JsonMember members[] = {
        {"column", MEMBER_TEXT, &key->column, true},
        {"transform", MEMBER_TEXT, &transform, false},
        {"column_id", MEMBER_COUNT, &ignored_id, false},
    };

    if (json_is_string(json))
        split_call(arena, json_string_value(json), &transform, &key->column);
    else if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    key->transform = transform_from_catalog(text_lower(arena, transform));
    if (key->transform.kind != TRANSFORM_UNKNOWN)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "there is no partition transform %s", transform);
    return error_hint(
        error, "write a column's name, year(column), month(column), day(column), hour(column) or bucket(N, column)");
}

/* Removes a last word, and the blanks before it, if it is `word`. It follows a blank or a quoted name. */
static bool cut_word(char *text, const char *word)
{
    size_t size = strlen(text);
    size_t length = strlen(word);

    if (size <= length || strcasecmp(text + size - length, word) != 0)
        return false;
    char before = text[size - length - 1];

    if (!isspace((unsigned char)before) && before != '"')
        return false;
    text[size - length] = '\0';
    (void)trim(text);
    return true;
}

static bool choose(const char *given, const char *first, const char *second, const char **choice, Error *error)
{
    *choice = text_same_name(given, first) ? first : second;
    return text_same_name(given, *choice) ||
           error_set(error, ERROR_INVALID_REQUEST, "expected %s or %s, not \"%s\"", first, second, given);
}

bool decode_sort_key(Arena *arena, json_t *json, SortKey *key, Error *error)
{
    const char *direction = "ASC";
    const char *null_order = "NULLS_LAST";
    int64_t ignored_id; /* so that the keys of a reply can be sent back */
    const JsonMember members[] = {
        {"expression", MEMBER_TEXT, &key->expression, true},
        {"direction", MEMBER_TEXT, &direction, false},
        {"null_order", MEMBER_TEXT, &null_order, false},
        {.name = "column_id", .kind = MEMBER_COUNT, .target = &ignored_id},
    };

    if (json_is_string(json)) {
        char *text = trim(arena_copy_text(arena, json_string_value(json)));

        if (cut_word(text, "FIRST"))
            null_order = "NULLS_FIRST";
        else
            (void)cut_word(text, "LAST");
        (void)cut_word(text, "NULLS");
        if (cut_word(text, "DESC"))
            direction = "DESC";
        else
            (void)cut_word(text, "ASC");
        key->expression = text;
    } else if (!json_read_members(json, members, COUNT_OF(members), error)) {
        return false;
    }
    key->dialect = "duckdb";
    return (choose(direction, "ASC", "DESC", &key->direction, error) || error_under_key(error, "direction")) &&
           (choose(null_order, "NULLS_FIRST", "NULLS_LAST", &key->null_order, error) ||
            error_under_key(error, "null_order"));
}
