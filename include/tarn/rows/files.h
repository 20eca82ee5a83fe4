/* Writing rows as a table's data files, by its partitioning, sorting and options, in bounded memory. It blocks. */
#ifndef TARN_ROWS_FILES_H
#define TARN_ROWS_FILES_H

#include "tarn/base/memory.h"
#include "tarn/rows.h"

/* Takes bytes from what all bodies together may have in the work folder. */
bool work_space_take(SharedBudget *space, size_t size, Error *error);

typedef struct {
    const Table *table; /* its columns, partitioning and sorting; it need not exist yet */
    const char *folder;
    const ListedOptions *options;
    bool refuses_links;  /* in that folder */
    SharedBudget *space; /* in the work folder */
} FileDestination;

typedef struct {
    AppendFiles append; /* without its table */
    TextList paths;     /* complete, of every file that may exist */
    HeldRows inlined;   /* the rows with a value that Parquet would change */
} WrittenRows;

/* `written` is set after a failure too, so that the files can be removed. */
bool rows_write_files(Arena *arena, const RowBody *body, const FileDestination *destination, WrittenRows *written,
                      BadRows *bad_rows, Error *error);
/* For files that no commit can have. What cannot be removed is left to the search for orphans. */
void written_rows_remove(const Storage *storage, WrittenRows *written);

#endif
