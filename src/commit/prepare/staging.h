/*
 * Writing the details of many files (tarn/db/file_details.h) before the writers' lock. The README has the rules.
 *
 * An operation takes its file ids as ever, and passes on the details before it writes anything else for the files. Few
 * are written at once. Many are only noted, and `context->is_provisional` tells the operation that it may skip the
 * rest. The attempt is rolled back, the details are written, and the next attempt finds them there if it passes on the
 * same.
 */
#ifndef TARN_COMMIT_PREPARE_STAGING_H
#define TARN_COMMIT_PREPARE_STAGING_H

#include "commit/data/append.h"
#include "tarn/db/file_details.h"

/* Files and their details, in one call. Fewer take less time under the lock than a second attempt would. */
#define STAGED_ROW_MINIMUM 10000

/* ---- For operations ---- */

void staging_add_details(CommitContext *context, int64_t table_id, const FileDetailsList *files);
void staging_copy_details(CommitContext *context, const FileCopies *copies);
/* In the same way, records that the new files have the bytes of the old ones, which may be in any order. */
void staging_add_origins(CommitContext *context, const FileCopies *copies);
/*
 * Call it before the append's details are passed on. `*are_new` says that its paths need no look-up in the catalog:
 * one outside the lock has not found them, or this attempt will be rolled back for that look-up.
 */
bool staging_check_paths(CommitContext *context, const Append *append, bool *are_new, Error *error);

/* ---- For the committer ---- */

/* The connection on which the next attempt must run, or NULL. */
DbConnection *staging_connection(Commit *commit);
/* Moves the attempt to the staged ids. Fails if other writers have passed them. */
bool staging_begin_attempt(CommitContext *context, Error *error);
/* After the operations, whose outcome is `passed`. Whether the attempt proves nothing until the commit is staged. */
bool staging_end_attempt(CommitContext *context, bool passed);
/* Rolls back an attempt on that connection. What is staged stays, if it is still of use. */
void staging_roll_back(Commit *commit);
/* Looks up the paths and writes the details that the last attempt has noted. Blocks. A failure only costs speed. */
void staging_run(Database *database, Commit *commit);
/* Rolls back what is staged, unless it has been committed, and gives the connection back. */
void staging_release(Commit *commit);
void staging_free(Commit *commit);

#endif
