/* Choosing the type of a new column, and a wider one for an old column. No I/O. */
#ifndef TARN_LOAD_COLUMN_TYPES_H
#define TARN_LOAD_COLUMN_TYPES_H

#include "tarn/value.h"

/* From a survey's classes of text. TYPE_NULL if they say nothing. `is_ambiguous` is set if the values need an option.
 */
Type type_of_classes(int64_t classes, bool *is_ambiguous);
/* The classes that further values may have without changing that type, or NONE if any will do. */
int64_t classes_of_guess(int64_t classes);
/* The scalar type that is likeliest to hold the values of both. Either may be TYPE_NULL. */
Type type_of_both(Type a, Type b);
/* The widest type that DuckLake lets a column of this type become, which may be the same. */
Type type_widest(Type type);

#endif
