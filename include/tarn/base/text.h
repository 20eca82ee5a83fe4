/* Comparing, checking and percent-encoding text. */
#ifndef TARN_BASE_TEXT_H
#define TARN_BASE_TEXT_H

#include "tarn/base/arena.h"

Bytes bytes_of(const char *text);
int bytes_compare(Bytes a, Bytes b);
/* Equality without regard to ASCII case, which is how DuckDB matches names. */
bool text_same_name(const char *a, const char *b);
bool text_equal(const char *a, const char *b); /* NULL equals only NULL */
bool text_starts_with(const char *text, const char *prefix);
char *text_lower(Arena *arena, const char *text);
bool text_is_utf8(Bytes bytes);
/* A copy in which each byte that is not part of a UTF-8 character has become U+FFFD. */
char *text_repair_utf8(Arena *arena, const char *text);
/* Decimal digits only: no sign, no blanks. */
bool text_to_count(const char *text, int64_t *count);
/* Leaves only letters, digits and -._~ as they are. */
const char *text_percent_encode(Arena *arena, const char *text, bool keep_slashes);
/* Replaces each %XX. Any other % stays as it is. */
Bytes text_percent_decode(Arena *arena, Bytes encoded);

#endif
