/*
 * A data file's details are its column statistics and its partition values. They name the file by its id and have no
 * snapshot, so they can be written apart from the file's own row. tarn/db.h says how statements are queued.
 */
#ifndef TARN_DB_FILE_DETAILS_H
#define TARN_DB_FILE_DETAILS_H

#include "tarn/db.h"

typedef struct {
    int64_t file_id;
    ColumnStatsList stats;
    TextList partition_values;
} FileDetails;

typedef VECTOR(FileDetails) FileDetailsList;

/* The two halves of db_add_file, gathered in the same way. */
void db_add_data_file(DbConnection *db, int64_t table_id, const DataFile *file);
void db_add_file_details(DbConnection *db, int64_t table_id, const FileDetails *details);

typedef struct {
    int64_t from_table_id, to_table_id;
    size_t column_count;     /* with statistics, roughly; it only says how much work this is */
    IdList old_ids, new_ids; /* of one length; the old ones ascend */
} FileCopies;

/* Adds the new files' own rows, live from `snapshot`. `paths` has one for each, relative to the table's folder. */
void db_copy_data_files(DbConnection *db, const FileCopies *copies, const TextList *paths, int64_t snapshot);
/* Gives the new files the details of the old ones, under the same column ids. */
void db_copy_file_details(DbConnection *db, const FileCopies *copies);

#endif
