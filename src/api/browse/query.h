/* Decoding the query parameters that several GET routes share. Each function fails into `call->error`. */
#ifndef TARN_API_BROWSE_QUERY_H
#define TARN_API_BROWSE_QUERY_H

#include "api/paging.h"
#include "tarn/lake/snapshot.h"

/* A parameter that is `true` or `false`, and false if it is absent. */
bool query_read_flag(Call *call, const char *parameter, bool *is_set);
bool query_parse_snapshot_id(Call *call, const char *text, int64_t *id);
/* The parameters `snapshot`, `snapshot_time`, `timestamp` and `tag`. */
bool query_read_snapshot_choice(Call *call, SnapshotChoice *choice);
/* Those, and `limit` and `page_token`, for a list that shows one snapshot. `filter` is as for page_begin. */
bool query_read_page(Call *call, const char *filter, SnapshotChoice *choice, ListPage *page);

#endif
