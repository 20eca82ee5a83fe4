/* Choosing the reader and the thread for a body of rows. */
#include "catalog/lake.h"
#include "tarn/catalog/load.h"
#include "uploads.h"

typedef struct {
    const CatalogSession *session;
    PostedRows *rows;
    WorkItem item;
} PendingRows;

static void add_on_own_thread(WorkItem *item)
{
    PendingRows *pending = CONTAINER_OF(item, PendingRows, item);
    PostedRows *rows = pending->rows;

    rows->succeeded = catalog_load_upload(pending->session, &rows->upload, &rows->outcome, rows->error);
    rows->done.run(&rows->done);
}

void catalog_add_rows(const CatalogSession *session, PostedRows *rows)
{
    PendingRows *pending = ARENA_NEW(session->arena, PendingRows);
    RowFormat format = rows->upload.options.format;

    if (format != ROW_FORMAT_CSV && format != ROW_FORMAT_PARQUET) {
        error_fill(rows->error, ERROR_UNSUPPORTED, "JSON and Arrow bodies are not built yet");
        rows->done.run(&rows->done);
        return;
    }
    *pending = (PendingRows){session, rows, {.run = add_on_own_thread}};
    pool_submit(session->catalog->uploads->large_bodies, &pending->item);
}
