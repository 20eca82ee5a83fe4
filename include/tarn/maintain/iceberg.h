/*
 * What maintenance shares with the mirror, which generates the files for Iceberg readers: where those files are, and
 * whether a table's own files fit. Functions that take a LakeContext block.
 */
#ifndef TARN_MAINTAIN_ICEBERG_H
#define TARN_MAINTAIN_ICEBERG_H

#include "tarn/db/iceberg.h"
#include "tarn/maintain/source_file.h"
#include "tarn/manifest/fit.h"

/* A replica gives a part out for this long after it has leased it. */
#define LEASE_MICROS (INT64_C(10) * 1000000)
#define MARKER_NAME "marker"
/* A copy is made in memory. */
#define COPIED_FILE_LIMIT (256 * (int64_t)MEBIBYTE)

/* With a final slash. Two tables may share their own folder, but not this one. */
const char *generated_folder_of(Arena *arena, const Table *table);
/* With authentication, fails if a symbolic link leads to it. */
bool generated_folder_check(const LakeContext *lake, Arena *arena, const char *folder, Error *error);
/* Whether the folder's marker file agrees with the catalog's row. */
bool marker_matches(const LakeContext *lake, Arena *arena, const MirroredTable *table, bool *matches, Error *error);
/* Writes a new marker into the folder, and sets it in `table`, which the caller saves. */
bool marker_renew(const LakeContext *lake, Arena *arena, MirroredTable *table, Error *error);

/* Refuses what the lake and the table's definition show that Iceberg cannot serve. Does not block. */
bool iceberg_check_definition(const LakeContext *lake, Arena *arena, const Table *table, Error *error);
/* Reads the file's footer, and fills in `source` as source_file_describe does. */
bool iceberg_inspect_file(const LakeContext *lake, Arena *arena, const TableFit *table, SourceFile *source,
                          FileFit *fit, Error *error);
/* Adds a file that needs a copy to `*copied_bytes`, and refuses the table if the copies are not cheap. */
bool iceberg_allow_copy(const LakeContext *lake, const Table *table, int64_t size_bytes, const char *reason,
                        int64_t *copied_bytes, Error *error);
/* The same for the total alone. */
bool iceberg_check_copied_bytes(const LakeContext *lake, int64_t copied_bytes, const char *reason, Error *error);

/* The columns whose bounds a manifest has. */
ColumnList iceberg_metrics_columns(Arena *arena, const Table *table);
/* What a row of statistics proves. */
ColumnMetrics iceberg_read_metrics(Arena *arena, const Table *table, const Column *column, const DataFile *file,
                                   const ColumnStats *stats);

/* By the definition alone. Does not block. */
IcebergVerdict iceberg_judge_definition(const LakeContext *lake, Arena *arena, const Table *table);
/* By the table's files at `snapshot` too. Call it in a read transaction. It writes nothing. */
bool iceberg_judge_table(const LakeContext *lake, DbConnection *db, Arena *arena, const Table *table, int64_t snapshot,
                         IcebergVerdict *verdict, Error *error);

#endif
