/* Lists in pages: the query parameters `limit` and `page_token`, and the reply's member `next_page_token`. */
#ifndef TARN_API_PAGING_H
#define TARN_API_PAGING_H

#include "tarn/dispatch/call.h"
#include "tarn/lake/page.h"

typedef struct {
    PageRequest request;
    const char *list; /* names the list, so that it takes no other list's token */
} ListPage;

/* Reads `limit` and `page_token`. `filter` is the full name that narrows the list, or NULL. */
bool page_begin(Call *call, const char *filter, ListPage *page);
/* The same for a list that the query parameter `table`, and one other, may narrow. `other` may be NULL. */
bool page_begin_by_table(Call *call, const char *other, ListPage *page);
/* Ends the open array, writes `next_page_token`, and ends the reply. */
void page_end(Call *call, JsonWriter *out, const ListPage *page, const PageCursor *next);
/* The same for a list whose items have no history. `next_start` is NONE after the last page. */
void page_end_unversioned(Call *call, JsonWriter *out, const ListPage *page, int64_t next_start);

#endif
