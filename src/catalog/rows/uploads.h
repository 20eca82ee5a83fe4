/* What all bodies of rows share: their threads, and their room in the work folder. */
#ifndef TARN_CATALOG_ROWS_UPLOADS_H
#define TARN_CATALOG_ROWS_UPLOADS_H

#include "tarn/base/memory.h"
#include "tarn/catalog/rows.h"
#include "tarn/duckdb.h"

typedef struct Uploads {
    /*
     * These threads wait for commits, which may need one of the server's workers. A large body takes long and needs
     * much memory, so few run at once, and no small one waits behind them.
     */
    Pool *small_bodies, *large_bodies;
    size_t size_limit;
    SharedBudget space;
} Uploads;

Uploads *uploads_new(size_t size_limit);
/* Waits until every file has been removed. */
void uploads_free(Uploads *uploads);

struct UploadFile {
    Uploads *uploads;
    DuckdbFolder folder; /* this struct lives in its arena */
    int descriptor;
    size_t size;
    WorkItem removal;
};

#endif
