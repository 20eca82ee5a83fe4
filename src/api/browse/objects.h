/* What the lists of schemas, tables, views and macros share. */
#ifndef TARN_API_BROWSE_OBJECTS_H
#define TARN_API_BROWSE_OBJECTS_H

#include "common.h"

/* Writes the elements of a list's array. It may end the page early. */
typedef bool PageWriter(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out);

/* Answers with one page of what the caller may see, in an array named `key`. */
bool list_objects(Call *call, DbConnection *db, ObjectKind kind, const char *key, PageWriter *write, JsonWriter *out);
void list_write_identity(Call *call, JsonWriter *out, const ListedObject *object);

#endif
