/* What the change feed reads beyond the log. tarn/db.h says how statements are queued. */
#ifndef TARN_DB_FEED_H
#define TARN_DB_FEED_H

#include "tarn/db.h"
#include "tarn/lake/feed.h"

/*
 * The files that began in one of the snapshots, each with one that ended there and has the same bytes and row ids. No
 * file is in two pairs of one snapshot. Blocks.
 */
bool db_load_replaced_files(DbConnection *db, Arena *arena, int64_t table_id, const IdList *snapshots,
                            ReplacedFiles *files, Error *error);

#endif
