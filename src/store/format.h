/* All that differs between the versions of the DuckLake format. */
#ifndef TARN_STORE_FORMAT_H
#define TARN_STORE_FORMAT_H

#include "tarn/base.h"

typedef struct {
    const char *version;
    const char *inlined_prefix; /* of row_id, begin_snapshot and end_snapshot in inlined tables */
    const char *parent_schema;  /* an expression on ducklake_schema */
} Format;

/* NULL for a version that Tarn does not know. */
const Format *format_find(const char *version);
/* The known versions, for messages. */
const char *format_known_versions(void);
bool format_reserves_column_name(const Format *format, const char *name);

#endif
