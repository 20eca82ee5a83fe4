/* Fitting the footers of an import to its table. This is the import's `parse_values`, and so runs outside the lock. */
#ifndef TARN_COMMIT_IMPORT_FITS_H
#define TARN_COMMIT_IMPORT_FITS_H

#include "commit/prepare/values.h"
#include "footers.h"

typedef struct {
    bool does_fit;  /* a file that does not may yet be left out, as one that the table has loaded */
    size_t mapping; /* a position in `mappings` */
    ColumnStatsList stats;
} FileFit;

typedef struct {
    FileFit *files;    /* one for each that was found */
    Mappings mappings; /* distinct, and without ids */
} Fits;

/* Sets the parser's output to the Fits. */
bool fits_parse(ValueParser *parser, const ImportFiles *import, const ImportedFiles *found, Error *error);
/* Says why a file does not fit. Always false. */
bool fits_explain(Arena *arena, const ImportFiles *import, const ImportedFile *file, const Table *table, Error *error);

#endif
