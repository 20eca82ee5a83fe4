/*
 * The check of one table, within one read transaction. check.c goes through the tables and their inlined rows, files.c
 * compares files with the catalog, and bounds.c looks for statistics that would make a reader miss rows.
 */
#ifndef TARN_MAINTAIN_CHECK_CHECK_H
#define TARN_MAINTAIN_CHECK_CHECK_H

#include "maintain/job/run.h"
#include "maintain/table/state.h"
#include "tarn/maintain/source_file.h"

typedef struct {
    RunningJob *run;
    DbConnection *reader; /* holds the transaction */
    Arena *arena;
    TableState state;
    const char *name, *folder;
    TableStats stats;
    IdList reported_columns; /* whose table-level bounds are wrong */
    uint8_t *row_ids;        /* a bit for each id below `stats.next_row_id`, or NULL if there are too many */
    int64_t repeated_ids, unissued_ids, example_id;
} TableCheck;

typedef struct {
    int64_t file_id;
    ColumnStats stats;
} FileStats;

typedef VECTOR(FileStats) FileStatsList;

/* Adds a finding to the result, and copies its texts. `table` and `path` may be NULL. */
void check_report(RunningJob *run, const char *kind, const char *table, const char *path, const char *message,
                  const char *advice);
/* Call it for each live row, to find ids that repeat or that the table has not given out yet. */
void check_note_row_id(TableCheck *check, int64_t id);

bool check_files(TableCheck *check, Error *error);

/* Compares a file's statistics, and the table's, with its footer. `columns` are those of the source's origins. */
void check_file_bounds(TableCheck *check, Arena *arena, const SourceFile *source, const Column *columns, size_t count,
                       const FileStatsList *all);
void check_row_bounds(TableCheck *check, Arena *arena, const Column *columns, size_t count, const InlinedRow *row);

#endif
