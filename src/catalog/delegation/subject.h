/* The table, or the folder of a new one, that access is given to. */
#ifndef TARN_CATALOG_DELEGATION_SUBJECT_H
#define TARN_CATALOG_DELEGATION_SUBJECT_H

#include "catalog/browse/read.h"
#include "tarn/catalog/delegation.h"
#include "tarn/storage/delegation.h"

typedef struct {
    const CatalogSession *session;
    ReadTransaction transaction;
    int64_t id; /* NONE for a new table */
    const char *name;
    const char *folder;    /* of a new table: at first its schema's */
    const char *generated; /* the folder of its generated files; NULL for a new table */
    Level level;           /* the caller's */
    bool is_dropped;
    TextList unlisted; /* the paths to be signed that the catalog does not have */
} Subject;

/* Borrows a connection, which subject_close gives back after a success. With `may_be_new` a missing name is no error.
 */
bool subject_open(const CatalogSession *session, DelegatedTable *table, bool may_be_new, Subject *subject,
                  Error *error);
void subject_close(Subject *subject);
/* Refuses a folder or an unlisted path in a lake of another server. It reads storage, so close the subject first. */
bool subject_check_owner_files(const Subject *subject, Error *error);
/* Moves a new table from its schema's folder to the one below it that `path` is, or lies in. */
bool subject_place_new_table(Subject *subject, const char *path, Error *error);
bool subject_check_writable(const Subject *subject, Error *error);
/* Whether the folder may have files of a table on which the caller lacks `level`. */
bool subject_find_sharing(Subject *subject, Level level, bool *is_shared, Error *error);

#endif
