/*
 * Registering a path that the catalog may know. Two rules hold: a file's rows are in a table once, and no two entries
 * of the catalog share a path if Tarn can help it, because DuckDB's clean-up removes the file of whichever entry
 * expires first.
 */
#ifndef TARN_COMMIT_PATHS_PATHS_H
#define TARN_COMMIT_PATHS_PATHS_H

#include "commit/data/append.h"

typedef struct PathClaim PathClaim;

/* Tell it of every append, load, then claim each in order. */
typedef struct {
    WriterCache *cache;
    bool optimistic; /* that the catalog knows none of the paths, so that loading only queues a guard */
    const char *data_path;
    PathSpellings spellings;
    PathClaim *claims;
} PathCheck;

void path_check_add(PathCheck *check, const Append *append);
bool path_check_load(PathCheck *check, Error *error);
/* What the catalog has under a file's path, in ascending file id. */
PathEntries path_check_entries(const PathCheck *check, const NewFile *file);
/* Whether the catalog knows none of the paths, and no other table claims one. */
bool path_check_is_new(const PathCheck *check, const Append *append);
/*
 * Refuses a path that is claimed already. Claims made under an `owner` count only while it is true, so that a refused
 * commit blocks no other.
 */
bool path_check_claim(PathCheck *check, const Append *append, const bool *owner, Error *error);
void path_check_free(PathCheck *check);

/* ---- For an exclusive commit, whose paths are not all new ---- */

/* Fails with duplicate_file while the table has any row of one of the files. Ends their entries that have none. */
bool paths_refuse_duplicates(CommitContext *context, const PathCheck *check, const Append *append, Error *error);
/* Gives second paths to entries that would share one, and takes the files off the schedule for deletion. */
bool paths_protect(CommitContext *context, const PathCheck *check, Append *append, Error *error);
/* Whether an entry describes other contents than the file's. */
bool path_entry_differs(const PathEntry *entry, const NewFile *file);

/* For new delete files, by their complete paths. Those have no reason to take a path again, and are refused. */
bool paths_check_delete_files(CommitContext *context, const TextList *paths, Error *error);

#endif
