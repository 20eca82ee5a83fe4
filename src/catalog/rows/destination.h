/* The table that a body of rows is for, or the place where it would be created. These functions block. */
#ifndef TARN_CATALOG_ROWS_DESTINATION_H
#define TARN_CATALOG_ROWS_DESTINATION_H

#include "catalog/lake.h"
#include "tarn/lake/load.h"

typedef struct {
    Snapshot head;
    bool exists;
    Table table; /* if it exists */
    Schema schema;
    ListedOptions options;
} Destination;

/* At the head. Fails unless the caller may write the table, or asks to create it and may. */
bool destination_find(const CatalogSession *session, DbConnection *db, Arena *arena, const Upload *upload,
                      Destination *destination, Error *error);
/* Whether the caller has landed a commit with the upload's key. */
bool upload_may_be_resend(const CatalogSession *session, DbConnection *db, const Upload *upload);
/* Refuses an upload that could not land whatever its body holds, unless it may be a resend. */
bool destination_check_early(const CatalogSession *session, const Upload *upload, Error *error);

#endif
