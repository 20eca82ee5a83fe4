/* What the catalog knows of a path that is being registered. tarn/db.h says how statements are queued. */
#ifndef TARN_DB_REGISTRATIONS_H
#define TARN_DB_REGISTRATIONS_H

#include "tarn/db.h"

#define DIGEST_OF_FOOTER 0

/* Of a file's footer, or of the bounds that its writer gave. Only digests of one kind can be compared. */
typedef struct {
    int64_t kind; /* NONE if there is no digest */
    int64_t value;
} FileDigest;

typedef enum {
    PATH_DATA_FILE,    /* a row of ducklake_data_file, live or ended */
    PATH_REGISTRATION, /* Tarn's record of the row ids that the file was given, which outlasts that row */
    PATH_SCHEDULED,    /* the file waits for clean-up */
} PathEntryKind;

typedef struct {
    PathEntryKind kind;
    const char *path; /* complete, as the catalog spells it */
    const char *stored_path;
    int64_t table_id, file_id;
    Lifetime life;
    int64_t row_id_start, record_count, size_bytes;
    bool has_mapping;
    FileDigest digest;
} PathEntry;

typedef VECTOR(PathEntry) PathEntries;

/* Paths as each kind of entry may store them. Entries with other paths may come back too. */
typedef struct {
    TextList of_data_files, of_scheduled;
    TextList of_registrations;
    IdList table_ids; /* one for each of those */
} PathSpellings;

void db_read_path_entries(DbConnection *db, Arena *arena, const PathSpellings *spellings, PathEntries *entries);
/* Fails the transaction with a transient error if there are any. */
void db_assert_new_paths(DbConnection *db, const PathSpellings *spellings);

/* Gathered like db_add_file. `file` has the path that the writer gave. */
void db_add_registration(DbConnection *db, int64_t table_id, const DataFile *file, FileDigest digest);
/* Records those of the files that another client has imported, before their rows leave the catalog. */
void db_keep_registrations(DbConnection *db, const IdList *file_ids);
/* The table's files from `first` on that have a record, and so no column of row ids. Ascending. */
void db_read_registered_file_ids(DbConnection *db, Arena *arena, int64_t table_id, int64_t first, IdList *ids);

/* Two lists of one length. Each path is relative to its table's folder. */
void db_move_data_files(DbConnection *db, const IdList *ids, const TextList *paths);
/* Takes stored paths off the schedule, and counts the rows. Lists in `busy` those that a clean-up is removing. */
void db_unschedule_paths(DbConnection *db, Arena *arena, const TextList *paths, int64_t *count, TextList *busy);

/* Ranges of row ids, ascending and apart. */
typedef struct {
    IdList firsts, lasts;
} RowIdRanges;

/* Sets `*row_id` to a live one in the ranges, if there is any. */
void db_find_live_inlined_row(DbConnection *db, const InlinedTable *table, const RowIdRanges *ranges, int64_t *row_id);

#endif
