/*
 * Which rows of a data file a snapshot has, and what their ids are. Flushes and merges date rows and deletes inside
 * their files, so these may read storage. They block, and add to the set that they are given.
 */
#ifndef TARN_COMMIT_CLONE_FILE_ROWS_H
#define TARN_COMMIT_CLONE_FILE_ROWS_H

#include "contents.h"

typedef struct {
    const Storage *storage;
    Arena *scratch;
    bool is_confined; /* the caller may follow no link out of the table's folder */
    const TableContents *contents;
    const DataFile *file;
} FileRows;

TableFile file_rows_locate(const FileRows *rows);
TableFile file_rows_locate_deletes(const FileRows *rows, const DeleteFile *file);
/* An empty set for the file's positions, which lasts as long as the scratch arena. */
PositionSet *file_rows_new_set(const FileRows *rows);
/* The positions that are in `in` and not in `except`. For `in`, NULL stands for all, and for `except` for none. */
bool positions_add_difference(PositionSet *set, const PositionSet *in, const PositionSet *except, Error *error);

/* Whether a delete file that a snapshot has may also hold later deletes. */
bool delete_file_may_have_later(const DeleteFile *file, const Snapshot *snapshot);

/* The rows that came after a snapshot, deleted or not. */
bool file_rows_find_later(const FileRows *rows, int64_t snapshot, PositionSet *set, Error *error);
/* Those, and the rows that had been deleted by then. */
bool file_rows_find_hidden(const FileRows *rows, const Snapshot *snapshot, PositionSet *set, Error *error);

/* It must not move once it is open. */
typedef struct {
    bool has_column;
    IdRange bounds;
    StoredParquet stored;
} RowIdReader;

bool row_id_reader_open(const FileRows *rows, RowIdReader *reader, Error *error);
/* Gives the sink every row's id, in the file's order. */
bool row_id_reader_run(const RowIdReader *reader, Int64Sink *sink, void *argument, Error *error);

#endif
