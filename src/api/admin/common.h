/* What the handlers for access, jobs, tasks and consumers share. */
#ifndef TARN_API_ADMIN_COMMON_H
#define TARN_API_ADMIN_COMMON_H

#include "api/call/paging.h"

/* Writes a timestamp, or null for NONE and FOREVER. */
void admin_write_time(JsonWriter *out, const char *key, int64_t time);
/* page_begin for a list that the query parameter `table`, and one other, may narrow. `other` may be NULL. */
bool admin_begin_page(Call *call, const char *other, ListPage *page);
/* For a failed call whose arguments came from the query, where there is no body to point into. Always false. */
bool admin_fail_in_query(Call *call);

#endif
