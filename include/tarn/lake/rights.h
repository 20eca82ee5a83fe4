/* What one caller may do in one lake. Wherever rights are taken, NULL allows everything. */
#ifndef TARN_LAKE_RIGHTS_H
#define TARN_LAKE_RIGHTS_H

#include "tarn/base/error.h"
#include "tarn/base/vector.h"

/* Each includes those before it. */
typedef enum {
    LEVEL_NONE,
    LEVEL_READ,
    LEVEL_WRITE,
    LEVEL_ADMIN,
} Level;

const char *level_name(Level level);
bool level_parse(const char *text, Level *level, Error *error);

/* Schemas and tables draw their ids from one counter, and no id is used twice. */
typedef struct {
    int64_t id;
    Level level;
} ObjectRight;

/* On whichever table has the name now. */
typedef struct {
    int64_t schema_id;
    const char *name;
    Level level;
} NameRight;

typedef struct {
    Level lake;
    VECTOR(ObjectRight) objects; /* by id; an id may repeat */
    VECTOR(NameRight) names;     /* by schema */
} Rights;

bool rights_cover_lake(const Rights *rights, Level level);
/* The highest level that the caller has on anything. */
Level rights_highest(const Rights *rights);
/*
 * The level on an object inside the schemas of `lineage`. With `id` NONE, the level on the innermost schema. It leaves
 * out rights by name, which are never `admin`: for less than that on a table, use the next function or history_level.
 */
Level rights_level(const Rights *rights, const IdList *lineage, int64_t id);
/* The level on a table that is now called `name`, in the innermost of the schemas. */
Level rights_table_level(const Rights *rights, const IdList *lineage, int64_t id, const char *name);

/* These three are always false. A hidden object must get the very error that a missing one gets. */
bool rights_hide_table(const char *name, Error *error);
bool rights_hide_schema(const char *name, Error *error);
bool rights_refuse(Level needed, const char *noun, const char *name, Error *error);
/* Whether an error says that there is no such table or schema. */
bool error_is_unknown_name(const Error *error);
/*
 * Whether the caller may create tables in a schema that was looked up. If that failed, `lineage` is NULL and `error`
 * has the cause, which only a writer of the whole lake is told.
 */
bool rights_check_found_schema(const Rights *rights, const IdList *lineage, const char *name, Error *error);

/* Fails unless the caller has `needed` on a table that has been found. `name` is how the request spelt it. */
bool rights_check_table(const Rights *rights, Level needed, const IdList *lineage, int64_t id, const char *name,
                        Error *error);
/* The same, for a level that is known. */
bool level_check_table(Level level, Level needed, const char *name, Error *error);
/* After a table was not found: takes from the error whatever would tell that case from a hidden table. Always false. */
bool rights_mask_not_found(const Rights *rights, const char *name, Error *error);

#endif
