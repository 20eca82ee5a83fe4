/*
 * What a lake holds besides table definitions and files: views, macros, options and tags, and the short form in which
 * a list shows any object. The database module fills these records, and front ends read them.
 */
#ifndef TARN_LAKE_OBJECTS_H
#define TARN_LAKE_OBJECTS_H

#include "tarn/lake/table.h"

/* ---- Views and macros ---- */

typedef struct {
    const char *column; /* as the view's query names it, before any alias */
    const char *text;
} ViewColumnComment;

typedef struct {
    const char *dialect, *sql, *comment;
    TextList column_aliases;
    VECTOR(ViewColumnComment) column_comments;
} ViewDefinition;

typedef struct {
    const char *name, *type;
    const char *default_value, *default_type; /* the value is NULL if there is none */
} MacroParameter;

/* One overload of a macro. */
typedef struct {
    int64_t id;
    const char *dialect, *sql, *type;
    VECTOR(MacroParameter) parameters;
} MacroImplementation;

typedef VECTOR(MacroImplementation) MacroDefinition;

/* ---- Lists ---- */

typedef enum {
    OBJECT_SCHEMA,
    OBJECT_TABLE,
    OBJECT_VIEW,
    OBJECT_MACRO,
} ObjectKind;

typedef struct {
    int64_t id;
    const char *name;
    const Schema *schema; /* the one that holds it; for a schema, itself */
} ListedObject;

typedef VECTOR(ListedObject) ListedObjects;

/* The part of a table's definition that a detailed list shows. */
typedef struct {
    const char *comment;
    const Column *columns;
    size_t column_count;
} TableDetails;

/* ---- Options and tags, which have no history ---- */

typedef struct {
    const char *key, *value;
} ListedOption;

typedef VECTOR(ListedOption) ListedOptions;

/* NULL if it is not set. */
const char *options_find(const ListedOptions *options, const char *key);

/* A name for a snapshot, which keeps it from expiring. */
typedef struct {
    const char *name;
    int64_t snapshot;
} Tag;

typedef VECTOR(Tag) Tags;

#endif
