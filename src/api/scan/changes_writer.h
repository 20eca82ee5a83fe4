/* A page of the change feed as JSON, a piece at a time. */
#ifndef TARN_API_SCAN_CHANGES_WRITER_H
#define TARN_API_SCAN_CHANGES_WRITER_H

#include "api/codec/planned_files.h"
#include "tarn/plan/feed.h"

/* Zeroed may be freed. */
typedef struct {
    const FeedPage *page;
    Scan *scan; /* NULL if no snapshot of the page has rows */
    bool files_done;
    JsonWriter json;
    FileEncoder files;
} ChangesWriter;

/* Writes the start of the page. All pieces go to `out`. */
void changes_writer_begin(ChangesWriter *writer, Arena *arena, const FeedPage *page, Scan *scan, const char *next_token,
                          Buffer *out);
/* STEP_PAUSE once `out` has `size` bytes, or after a fair turn. */
ScanStep changes_writer_write(ChangesWriter *writer, size_t size, Error *error);
void changes_writer_free(ChangesWriter *writer);

#endif
