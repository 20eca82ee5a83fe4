/* The files that the catalog means, whatever its spelling of them. It can err only towards knowing a file. */
#ifndef TARN_MAINTAIN_REMOVE_KNOWN_FILES_H
#define TARN_MAINTAIN_REMOVE_KNOWN_FILES_H

#include "maintain/job/run.h"

typedef struct {
    const char *root;       /* the identity of the data path, with a final slash; the rest begins as zero */
    IdList settled, recent; /* hashes, each ascending */
    int64_t next_file_id;   /* files from this id on have not been read */
    TextList task_ids;
} KnownFiles;

/* Adds what has been committed since the last call, once any commit that is under way has ended. */
bool known_files_refresh(RunningJob *run, KnownFiles *known, Error *error);
/* Only before the first refresh. */
void known_files_add(RunningJob *run, KnownFiles *known, const char *identity);
/* Also true for the output of a task that may yet be committed. `identity` is from storage_identify. */
bool known_files_have(const KnownFiles *known, const char *identity);

#endif
