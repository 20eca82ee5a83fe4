/*
 * The names of schemas, tables, views and macros, and the paths of their folders. Names are written as in DuckDB's SQL,
 * and match without regard to ASCII case.
 */
#ifndef TARN_LAKE_NAMES_H
#define TARN_LAKE_NAMES_H

#include "tarn/value.h"

#define NAME_LENGTH_LIMIT 1024
#define TEXT_LENGTH_LIMIT MEBIBYTE

/* A table, view or macro as a request names it. */
typedef struct {
    TextList schema; /* outermost first; `main` if none was given */
    const char *name;
    const char *text; /* qualified, and quoted where needed: equal objects have texts that differ only in case */
} ObjectName;

bool object_name_parse(Arena *arena, const char *text, ObjectName *name, Error *error);
bool schema_name_parse(Arena *arena, const char *text, TextList *parts, Error *error);
/* The parts, and then `last` unless it is NULL, as one SQL name. */
const char *name_join(Arena *arena, const TextList *parts, const char *last);
/* A column's name as DuckDB's SQL reads it: quoted only if it has to be. */
const char *name_as_expression(Arena *arena, const char *name);
/* How many of its first bytes are ASCII letters, digits, `_` or `-`. A name of only those can be a folder's. */
size_t name_plain_size(const char *name);
bool name_is_plain(const char *name);
/* Refuses an empty name and one past the limit. */
bool name_check(const char *name, Error *error);
/* Refuses a comment, a message or the like that is past the limit. It may be NULL. `key` is its member in a request. */
bool text_check_length(const char *key, const char *text, Error *error);

/* Of version 4, in the catalog's spelling. */
const char *uuid_random(Arena *arena);

/* A catalog path, which is either complete or relative to `folder`. */
const char *path_resolve(Arena *arena, const char *folder, const char *path, bool is_relative);

#endif
