/* Finding the files of an import and reading their footers, before its commit joins the queue. */
#ifndef TARN_COMMIT_IMPORT_FOOTERS_H
#define TARN_COMMIT_IMPORT_FOOTERS_H

#include "commit/transaction/writer_cache.h"

typedef struct {
    size_t pattern; /* which of the operation's paths found it */
    const char *path;
    int64_t size_bytes, footer_size;
    const ParquetFile *footer;
    uint64_t footer_digest;
    LoadedFile loaded;
} ImportedFile;

typedef struct {
    VECTOR(ImportedFile) files;
    int64_t table_id; /* for a confined caller, the table that the files were checked for */
} ImportedFiles;

/* Allocates from the commit's arena. Blocks. */
bool footers_read(const WriterCache *cache, Commit *commit, const ImportFiles *import, ImportedFiles *found,
                  Error *error);

#endif
