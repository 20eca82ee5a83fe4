/*
 * The set of files that the catalog refers to, however it spells their paths. A job that removes files asks it just
 * before each removal. It holds hashes, so it can err only by taking an unknown file for a known one.
 * A file's identity is its path with every link resolved, as storage_identify gives it.
 */
#ifndef TARN_MAINTAIN_REMOVE_KNOWN_FILES_H
#define TARN_MAINTAIN_REMOVE_KNOWN_FILES_H

#include "maintain/job/run.h"

/* Set `arena` and `root`, and leave the rest zero. */
typedef struct {
    Arena *arena;
    const char *root; /* the identity of the data path, with a final slash */
    /*
     * The hashes from the first reading, and those from later ones. They are apart so that a refresh sorts only a few.
     */
    IdList initial, recent;
    int64_t next_file_id; /* files from this id on have not been read */
    TextList task_ids;    /* of the leased tasks */
} KnownFiles;

/* Waits for any commit that is under way, and adds what has been committed since the last call. Blocks. */
bool known_files_refresh(RunningJob *run, KnownFiles *known, Error *error);

/* What these two add is found after the next known_files_sort, with which a refresh ends. */
void known_files_add(KnownFiles *known, const char *identity);
/* For a row of the catalog. `identity` is empty if it cannot be told, and `stored_path` may be NULL. */
void known_files_add_row(KnownFiles *known, const char *identity, const char *stored_path);
void known_files_sort(KnownFiles *known);
/* Also true for the output of a task that may yet be committed. */
bool known_files_have(const KnownFiles *known, const char *identity);

#endif
