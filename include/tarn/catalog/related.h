/* Tables that a reply refers to, and what the caller may do with them. */
#ifndef TARN_CATALOG_RELATED_H
#define TARN_CATALOG_RELATED_H

#include "tarn/catalog.h"

typedef struct {
    int64_t id;
    const char *name; /* the newest; NULL once expiry has removed the table */
    bool is_dropped;
    Level level;
} RelatedTable;

typedef struct {
    RelatedTable table; /* its level is LEVEL_NONE for no clone, and for an original that is hidden or dropped */
    int64_t snapshot;   /* of the original, when it was cloned or the clone was last published */
} CloneOriginal;

/* Blocks. */
bool catalog_find_original(const CatalogSession *session, int64_t clone_id, CloneOriginal *original, Error *error);

#endif
