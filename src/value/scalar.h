/* Whole values to and from text: scalars, nested values, JSON text and variants. */
#ifndef TARN_VALUE_SCALAR_H
#define TARN_VALUE_SCALAR_H

#include "scanner.h"

/* value_parse without the message. Only types that hold bytes use the arena. */
ParseProblem scalar_read(Arena *arena, Type type, TextForm form, Bytes text, Value *value);
/* Fails with a message that names the text, the type and the problem. */
bool scalar_refuse(Type type, Bytes text, ParseProblem problem, Error *error);
/* Reads DuckDB's text of a list, struct or map. */
bool nested_read(Arena *arena, const Column *column, Bytes text, Value *value, Error *error);
/* Refuses a value whose cell DuckDB would misread. */
bool nested_check_readable(const Column *column, const Value *value, Error *error);
/* The same for an element of a list. */
bool nested_check_element(const Column *list, const Value *element, Error *error);
/* A struct whose fields are all NULL. */
Value nested_null_fields(Arena *arena, const Column *column);
/* Takes one JSON value. */
bool syntax_scan_json(Scanner *scanner);
bool syntax_is_json(Bytes text);

ParseProblem variant_check(Bytes bytes);
/* A value of a type that the encoding lacks becomes its text. */
Bytes variant_of_scalar(Arena *arena, Type type, const Value *value);

#endif
