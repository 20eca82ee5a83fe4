/* All that differs between the versions of the DuckLake format. docs/operators/configuration.md describes it. */
#ifndef TARN_DB_DUCKLAKE_FORMAT_H
#define TARN_DB_DUCKLAKE_FORMAT_H

#include "tarn/value.h"

typedef struct {
    const char *version;
    const char *additions;      /* a script that follows ducklake.sql in a new lake, or NULL */
    const char *inlined_prefix; /* of row_id, begin_snapshot and end_snapshot in inlined tables */
    const char *parent_schema;  /* an expression on ducklake_schema */
    bool nests_schemas;
    bool has_exact_flags;      /* min_is_exact and max_is_exact, on both tables of column statistics */
    bool has_row_group_count;  /* on data files and delete files */
    bool has_view_column_tags; /* the table ducklake_view_column_tag */
    bool has_epoch_transforms;
    bool has_null_type;
    bool inlines_variant;
    bool inlines_time_ns; /* outside nested values, which are text anyway */
} DucklakeFormat;

/* NULL for a version that Tarn does not know. */
const DucklakeFormat *format_find(const char *version);
/* The known versions, for messages. */
const char *format_known_versions(void);
/* These two are about the columns of inlined tables. */
bool format_reserves_column_name(const DucklakeFormat *format, const char *name);
bool format_inlines_type(const DucklakeFormat *format, const Column *column);

#endif
