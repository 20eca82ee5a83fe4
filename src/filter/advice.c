#include "advice.h"

#include "tarn/base/text.h"

bool advice_refuse(Arena *arena, const FilterSyntax *filter, Bytes part, const char *complaint, Error *error)
{
    return error_set(error, ERROR_INVALID_FILTER, "%s at position %zu of the filter %s", syntax_excerpt(arena, part),
                     syntax_position(filter, part.data), complaint);
}

bool advice_refuse_unquoted(Arena *arena, const FilterSyntax *filter, Bytes value, const char *noun, Error *error)
{
    (void)advice_refuse(arena, filter, value, arena_printf(arena, "looks like %s without quotes", noun), error);
    return error_hint(error, "put it in single quotes: '%s'", syntax_excerpt(arena, value));
}

bool advice_refuse_infix(Arena *arena, const FilterSyntax *filter, const Infix *infix, Error *error)
{
    (void)advice_refuse(arena, filter, infix->symbol, "does not join conditions", error);
    return error_hint(error, "write %s", infix->symbol.data[0] == '&' ? "AND" : "OR");
}

bool advice_has_curly_quote(Bytes text)
{
    /* U+2018 to U+201F */
    for (size_t i = 0; i + 2 < text.size; i++) {
        if (text.data[i] == '\xE2' && text.data[i + 1] == '\x80' && (text.data[i + 2] & 0xF8) == 0x98)
            return true;
    }
    return false;
}

void advice_hint_text(Arena *arena, const Syntax *name, const char *similar_column, Error *error)
{
    const char *typed = syntax_excerpt(arena, bytes_of(name->path.items[0]));
    const char *guess = similar_column == NULL ? "" : arena_printf(arena, "did you mean \"%s\"? ", similar_column);

    if (advice_has_curly_quote(name->source))
        error_fill_hint(error, CURLY_QUOTES_HINT);
    else if (name->path.count == 1 && name->source.data[0] == '"')
        error_fill_hint(error, "%sdouble quotes name a column; a string takes single quotes: '%s'", guess, typed);
    else if (name->is_compared_with)
        error_fill_hint(error, "%sa string takes single quotes: '%s'", guess, syntax_excerpt(arena, name->source));
}
