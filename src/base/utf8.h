#ifndef TARN_BASE_UTF8_H
#define TARN_BASE_UTF8_H

#include <stddef.h>

/* The length of the well-formed UTF-8 character at the start of `size` bytes, or 0 if there is none. */
size_t utf8_character_size(const char *text, size_t size);

#endif
