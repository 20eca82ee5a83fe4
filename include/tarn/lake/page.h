/*
 * Long lists come a page at a time. A cursor holds all the state of a list, so that any replica can continue it. A
 * front end gives the cursor to its client as a token of its own spelling.
 */
#ifndef TARN_LAKE_PAGE_H
#define TARN_LAKE_PAGE_H

#include "tarn/base/common.h"

#define PAGE_DEFAULT_LIMIT 1000
#define PAGE_LARGEST_LIMIT 10000

/* Where a list goes on. */
typedef struct {
    int64_t start; /* the key of the page's first item; NONE before the first page and after the last */
    /* The snapshot that every page of the list shows. Both are 0 if the items have no history. */
    int64_t snapshot, snapshot_time;
} PageCursor;

typedef struct {
    int64_t limit; /* of items; 0 for the default */
    PageCursor cursor;
} PageRequest;

/* The most items that the page may have. */
static inline int64_t page_limit(const PageRequest *request)
{
    return request->limit <= 0 ? PAGE_DEFAULT_LIMIT : MIN_OF(request->limit, PAGE_LARGEST_LIMIT);
}

#endif
