#include "syntax.h"

#include "tarn/base/text.h"
#include "tarn/filter/json.h"

#define EXCERPT_LIMIT 160

unsigned order_mirror(unsigned order)
{
    return (order & ORDER_EQUAL) | ((order & ORDER_LESS) != 0 ? ORDER_GREATER : 0) |
           ((order & ORDER_GREATER) != 0 ? ORDER_LESS : 0);
}

bool syntax_count_term(FilterSyntax *filter, Error *error)
{
    if (++filter->term_count > FILTER_TERM_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the filter exceeds the limit of %d operators, names and literals",
                         FILTER_TERM_LIMIT);
    return true;
}

bool syntax_new(Arena *arena, FilterSyntax *filter, SyntaxKind kind, Syntax **node, Error *error)
{
    *node = ARENA_NEW(arena, Syntax);
    (*node)->kind = kind;
    return syntax_count_term(filter, error);
}

bool syntax_check_depth(unsigned depth, Error *error)
{
    if (depth > FILTER_DEPTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the filter exceeds the depth limit of %d levels", FILTER_DEPTH_LIMIT);
    return true;
}

void syntax_add_operand(Arena *arena, Syntax *node, Syntax *operand)
{
    *VECTOR_ADD(arena, &node->operands) = operand;
    node->depth = MAX_OF(node->depth, operand->depth + 1);
}

size_t syntax_position(const FilterSyntax *filter, const char *at)
{
    size_t position = 1;

    for (const char *byte = filter->text.data; byte < at; byte++)
        position += (*byte & 0xC0) != 0x80;
    return position;
}

const char *syntax_excerpt(Arena *arena, Bytes source)
{
    size_t size = MIN_OF(source.size, EXCERPT_LIMIT);

    while (size > 0 && size < source.size && (source.data[size] & 0xC0) == 0x80)
        size--;
    return arena_printf(arena, "%.*s%s", (int)size, source.data, size < source.size ? "..." : "");
}

bool syntax_locate_error(const TextLocation *location, Error *error)
{
    for (; location != NULL; location = location->parent) {
        if (location->key != NULL)
            error_prefix_key(error, location->key);
        else
            error_prefix_index(error, location->index);
    }
    return false;
}

bool filter_parse(Arena *arena, json_t *source, const FilterSyntax **syntax, Error *error)
{
    FilterSyntax *filter = ARENA_NEW(arena, FilterSyntax);

    *syntax = filter;
    if (source == NULL || json_is_null(source))
        return true;
    if (json_is_string(source))
        return sql_parse(arena, (Bytes){json_string_value(source), json_string_length(source)}, filter, error);
    if (json_is_object(source) || json_is_boolean(source))
        return iceberg_parse(arena, source, filter, error);
    return error_set(error, ERROR_INVALID_FILTER, "a filter is SQL text or an expression object, not %s",
                     json_describe(source));
}

bool filter_parse_sql(Arena *arena, const char *text, const FilterSyntax **syntax, Error *error)
{
    FilterSyntax *filter = ARENA_NEW(arena, FilterSyntax);

    *syntax = filter;
    return sql_parse(arena, bytes_of(text), filter, error);
}
