/*
 * Advice on what people type by habit of another language: values without quotes, and && or || between conditions.
 * Some of that is well-formed SQL with a meaning that nobody intends, and is refused rather than answered wrongly.
 */
#ifndef TARN_FILTER_ADVICE_H
#define TARN_FILTER_ADVICE_H

#include "syntax.h"

#define CURLY_QUOTES_HINT "curly quotes are not SQL: a string takes straight single quotes, as in 'Oslo'"
#define FULL_DATE_HINT "write a whole date in single quotes, with the year first, as in '2024-12-31'"
#define NUMBER_HINT "a number has a decimal point and no separators, as in 1234.5"

/* Refuses a part of SQL text with "PART at position N of the filter COMPLAINT". Always false. */
bool advice_refuse(Arena *arena, const FilterSyntax *filter, Bytes part, const char *complaint, Error *error);
/* Refuses a value that lacks its quotes. `noun` says what it looks like. Always false. */
bool advice_refuse_unquoted(Arena *arena, const FilterSyntax *filter, Bytes value, const char *noun, Error *error);
/* Always false. */
bool advice_refuse_infix(Arena *arena, const FilterSyntax *filter, const Infix *infix, Error *error);
bool advice_has_curly_quote(Bytes text);
/* For a name that is no column: hints that it may be a text in the wrong quotes, or in none. */
void advice_hint_text(Arena *arena, const Syntax *name, const char *similar_column, Error *error);

#endif
