/* Adding the rows in a request's body to a table. A body that is large, or that DuckDB reads, waits in a file. */
#ifndef TARN_CATALOG_ROWS_H
#define TARN_CATALOG_ROWS_H

#include "tarn/catalog.h"
#include "tarn/lake/load.h"

/* A larger body belongs in an UploadFile. */
#define SMALL_UPLOAD_LIMIT MEBIBYTE

/* A file in the lake's work folder. One that a killed Tarn leaves is removed at the next start. */
typedef struct UploadFile UploadFile;

/* Fails, before anything is written, if the caller may not add rows to the upload's table. Sets its path. Blocks. */
bool catalog_open_upload(const CatalogSession *session, Upload *upload, UploadFile **file, Error *error);
/* Fails past the limits on one upload and on all together. Blocks. */
bool upload_file_append(UploadFile *file, Bytes bytes, Error *error);
/* Has the file removed, and does not block. Accepts NULL. */
void upload_file_close(UploadFile *file);

/* It must not move until `done` has run, which may be before the call returns. */
typedef struct {
    /* Set by the front end. */
    Upload upload;    /* its format is known */
    UploadFile *file; /* CSV and Parquet need one */
    Bytes body;       /* if there is no file */
    bool may_block;   /* the calling thread is a worker */
    WorkItem done;    /* it may run on the committer's thread, so it must be quick */
    Error *error;
    /* Set by the catalog. */
    bool succeeded;
    LoadOutcome outcome;
} PostedRows;

/* Adds the rows in one snapshot, or none of them. It does not wait for I/O. */
void catalog_add_rows(const CatalogSession *session, PostedRows *rows);

#endif
