/* The parts of tarn load. */
#ifndef TARN_CLI_CLIENT_COMMANDS_LOAD_H
#define TARN_CLI_CLIENT_COMMANDS_LOAD_H

#include "cli/client/output.h"

#define STANDARD_INPUT "-"

/* One of the two is empty. */
typedef struct {
    TextList local;     /* to upload, with patterns expanded */
    TextList on_server; /* for a job, which expands them itself */
} LoadPaths;

/* load_paths.c. Fails before anything is loaded if a file is missing. */
bool load_sort_paths(Remote *remote, LoadPaths *paths, Error *error);

/* load_upload.c. `is_new` says that there is no such table yet. */
bool load_upload_files(Remote *remote, const TextList *paths, bool is_new, Error *error);

/* load.c. What a job or the uploads did, in one sentence or two. */
typedef struct {
    int64_t rows, files_read, files_skipped, bad_row_count;
    int64_t snapshot; /* NONE if nothing was committed */
} LoadTotals;

void load_print_totals(const Remote *remote, const LoadTotals *totals, bool is_new);

#endif
