/* The first rows of a table that match a filter. This is the one call in which the server reads rows for a client. */
#ifndef TARN_CATALOG_FIRST_ROWS_H
#define TARN_CATALOG_FIRST_ROWS_H

#include "tarn/base/buffer.h"
#include "tarn/catalog.h"
#include "tarn/lake/scan.h"

typedef struct {
    SnapshotChoice choice;
    ScanRequest scan; /* its table, filter and columns; the catalog sets the rest */
    int64_t limit;
} FirstRowsRequest;

typedef struct RowSink RowSink;

/* A front end embeds this in its own state for the request. The functions run on one thread, which may block. */
struct RowSink {
    Buffer output; /* the catalog keeps it within a limit */
    /* Runs once the rights are checked. If a file is replaced meanwhile, `output` is emptied and this runs again. */
    void (*begin)(RowSink *sink, const Snapshot *snapshot, const Table *table, const ColumnList *columns);
    /* A value for each of those columns. */
    void (*row)(RowSink *sink, const ColumnList *columns, const Value *values);
    /* The last call. Unless `succeeded`, the error is filled. */
    void (*finish)(RowSink *sink, bool succeeded, bool has_more);
};

/*
 * Gives the rows of the files, oldest file first, and then the inlined rows. It does not block, and may finish on
 * another thread before it returns. The session, the sink, the error and what the request points to must last until
 * then.
 */
void catalog_read_first_rows(CatalogSession *session, const FirstRowsRequest *request, RowSink *sink, Error *error);

#endif
