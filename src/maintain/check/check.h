/* The check of one table, at one state of the catalog. */
#ifndef TARN_MAINTAIN_CHECK_CHECK_H
#define TARN_MAINTAIN_CHECK_CHECK_H

#include "maintain/job/run.h"
#include "maintain/rewrite/task.h"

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

/* `table` and `path` may be NULL. */
void check_report(RunningJob *run, const char *kind, const char *table, const char *path, const char *message,
                  const char *advice);
/* Call it for each live row. */
void check_note_row_id(TableCheck *check, int64_t id);

/* check_files.c */
bool check_files(TableCheck *check, Error *error);

/* check_bounds.c */
/* Holds a file's statistics, and the table's, against its footer. `columns` are those of the source's origins. */
void check_file_bounds(TableCheck *check, Arena *arena, const Source *source, const Column *columns, size_t count,
                       const FileStatsList *all);
void check_row_bounds(TableCheck *check, Arena *arena, const Column *columns, size_t count, const InlinedRow *row);

#endif
