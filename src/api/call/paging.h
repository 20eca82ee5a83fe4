/* Lists in pages. A token holds all of the state, so any replica can continue a list. */
#ifndef TARN_API_CALL_PAGING_H
#define TARN_API_CALL_PAGING_H

#include "call.h"

typedef struct {
    int64_t limit;
    int64_t snapshot; /* the one that the whole list shows; NONE until the first page has chosen it */
    int64_t snapshot_time;
    int64_t start;    /* the key at which this page begins; NONE on the first */
    const char *list; /* tells this list from every other */
} ListPage;

/* Reads `limit` and `page_token`. `filter` is the full name that narrows the list, or NULL. */
bool page_begin(Call *call, const char *filter, ListPage *page);
/* Writes the member next_page_token. `next_start` is NONE after the last page. */
void page_write_token(Call *call, JsonWriter *out, const ListPage *page, int64_t next_start);
/* Ends the array and the reply of a list whose items have no history, so that it is of no snapshot in particular. */
void page_end_unversioned(Call *call, JsonWriter *out, ListPage *page, int64_t next);

#endif
