/*
 * Resolving a file to a snapshot. The index keeps a file as the catalog does: with a relative path, and with the
 * deletes of every snapshot. A reader needs complete paths, and only the deletes that concern it.
 */
#ifndef TARN_CATALOG_SCAN_RESOLVE_H
#define TARN_CATALOG_SCAN_RESOLVE_H

#include "tarn/plan.h"
#include "tarn/storage.h"

typedef struct {
    const Table *table;
    int64_t snapshot;
    /*
     * Without it, a file gets the delete files that are live at `snapshot`, and each deleted position once. With it, a
     * file gets every delete file that was live at some time after `since`, and every inlined delete up to `snapshot`.
     */
    bool with_history;
    int64_t since;
    const Storage *signer; /* if set, each file gets a signed URL */
} ResolveOptions;

/* The result points into `arena` and into `planned`. */
bool resolve_file(const ResolveOptions *options, Arena *arena, const PlannedFile *planned, ResolvedFile *resolved,
                  Error *error);

#endif
