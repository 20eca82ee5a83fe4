/* A request to read part of a table. Plans are made of these, and so are the conditions of a commit. */
#ifndef TARN_LAKE_SCAN_H
#define TARN_LAKE_SCAN_H

#include "tarn/lake/names.h"
#include "tarn/lake/rights.h"

typedef struct {
    ObjectName table;
    int64_t table_id;                  /* NONE, or the id that the name must have */
    const struct FilterSyntax *filter; /* of tarn/filter.h; NULL matches every row */
    bool all_columns;
    TextList columns; /* unless `all_columns` */
    TextList stats;
    /* NONE, or an earlier snapshot: then whatever was live from there on is included, in the widest types it had. */
    int64_t since;
    int64_t first_file_id;      /* files with lower ids may be left out, also of `files_total` */
    int64_t first_row_snapshot; /* inlined rows that began earlier and have not ended may be left out */
    const Rights *rights;
} ScanRequest;

#endif
