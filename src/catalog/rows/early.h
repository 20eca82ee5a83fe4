/*
 * Writing the files of a large JSON body while it still arrives. This only saves time: if anything is amiss, be it a
 * bad row, a new column or a slow sender, the files are dropped and the whole body is read in the usual way.
 */
#ifndef TARN_CATALOG_ROWS_EARLY_H
#define TARN_CATALOG_ROWS_EARLY_H

#include "attempt.h"

typedef struct EarlyReading EarlyReading;

/* For a file that is still empty. NULL if it would not help, or no thread is free. Blocks. */
EarlyReading *early_reading_start(const CatalogSession *session, const Upload *upload, const UploadFile *file);
/* These bytes have been written to the file, which now has that size. */
void early_reading_note(EarlyReading *early, Bytes added, size_t file_size);
/*
 * Once the body is whole: waits for the files, which become the caller's, and returns the attempt that they were
 * written for, or NULL if there are none. Both last until the reading is freed.
 */
const RowsAttempt *early_reading_finish(EarlyReading *early, size_t file_size, WrittenRows *written);
/* Removes the files that nobody has taken. Accepts NULL. Blocks. */
void early_reading_free(EarlyReading *early);

#endif
