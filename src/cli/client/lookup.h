/* What several commands need to know about tables and snapshots. */
#ifndef TARN_CLI_CLIENT_LOOKUP_H
#define TARN_CLI_CLIENT_LOOKUP_H

#include "cli/remote/remote.h"

/* A table's definition, at the snapshot that `time_travel` chooses: TIME_TRAVEL_FLAGS, or 0 for the newest. */
bool lookup_table(Remote *remote, const char *name, FlagSet time_travel, json_t **table, Error *error);
/* The `id` and `time` of the snapshot that the flags choose, which is the newest if none is given. */
bool lookup_snapshot(Remote *remote, json_t **snapshot, Error *error);
/* The id of the last snapshot before this one that has not expired, or NONE. */
bool lookup_previous_snapshot(Remote *remote, int64_t snapshot, int64_t *previous, Error *error);
/* The reply of `GET counts`, in `arena`. */
bool lookup_counts(Remote *remote, Arena *arena, const IdList *tables, const IdList *snapshots, json_t **reply,
                   Error *error);
/* One table's counts at one snapshot in that reply, or NULL. */
json_t *lookup_find_counts(const json_t *reply, int64_t table, int64_t snapshot);
/* One table's counts at `snapshot`, with what has changed after `since` unless that is NONE. */
bool lookup_table_counts(Remote *remote, int64_t table, int64_t since, int64_t snapshot, json_t **counts, Error *error);
/* One of their counts of rows, with ~ before it if the server does not know it exactly. */
const char *lookup_show_rows(Arena *arena, const json_t *counts, const char *key);

#endif
