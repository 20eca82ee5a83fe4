/* What all bodies of rows share: their threads, and their room in the work folder. */
#ifndef TARN_CATALOG_ROWS_UPLOADS_H
#define TARN_CATALOG_ROWS_UPLOADS_H

#include "inlining.h"
#include "tarn/base/memory.h"
#include "tarn/catalog/rows.h"
#include "tarn/rows.h"

#define TURN_COUNT 64

typedef struct Uploads {
    /*
     * These threads wait for commits, which may need one of the server's workers. A body in a file takes long and needs
     * much memory, so few run at once, and no body in memory waits behind them.
     */
    Pool *small_bodies, *large_bodies;
    size_t size_limit;
    SharedBudget space;
    InliningLimits inlining;
    pthread_mutex_t turns[TURN_COUNT];
} Uploads;

Uploads *uploads_new(size_t size_limit);
/* Waits until every file has been removed. */
void uploads_free(Uploads *uploads);
/* The mutex of those who change the table with this name. Tables share them. */
pthread_mutex_t *uploads_find_turn(Uploads *uploads, const char *table);
/* Gives a body what it needs to be read on one of those threads. */
void uploads_allow_blocking(const LakeHandle *lake, RowBody *body);

struct UploadFile {
    Uploads *uploads;
    DuckdbFolder folder; /* this struct lives in its arena */
    int descriptor;
    size_t size;
    struct EarlyReading *early; /* may be NULL */
    WorkItem removal;
};

#endif
