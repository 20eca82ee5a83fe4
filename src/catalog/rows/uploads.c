/* Keeping a body in the work folder. */
#include "uploads.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "early.h"

#define SMALL_BODY_THREADS 8
#define LARGE_BODY_THREADS 3
#define UPLOADS_IN_SPACE 4
/* Arrow's compression and dictionaries pack far more into a body than gzip may. */
#define EXPANSION_FACTOR 4
#define FILE_MODE 0600

Uploads *uploads_new(size_t size_limit)
{
    Uploads *uploads = memory_alloc(sizeof(Uploads));

    uploads->small_bodies = pool_start(SMALL_BODY_THREADS);
    uploads->large_bodies = pool_start(LARGE_BODY_THREADS);
    uploads->size_limit = size_limit;
    uploads->space.limit = MIN_OF(size_limit, SIZE_MAX / 2 / UPLOADS_IN_SPACE) * UPLOADS_IN_SPACE;
    pthread_mutex_init(&uploads->inlining.mutex, NULL);
    for (size_t i = 0; i < TURN_COUNT; i++)
        pthread_mutex_init(&uploads->turns[i], NULL);
    return uploads;
}

void uploads_free(Uploads *uploads)
{
    pool_stop(uploads->large_bodies);
    pool_stop(uploads->small_bodies);
    pthread_mutex_destroy(&uploads->inlining.mutex);
    for (size_t i = 0; i < TURN_COUNT; i++)
        pthread_mutex_destroy(&uploads->turns[i]);
    free(uploads);
}

pthread_mutex_t *uploads_find_turn(Uploads *uploads, const char *table)
{
    size_t hash = 0;

    for (; *table != '\0'; table++)
        hash = hash * 31 + (size_t)tolower((unsigned char)*table);
    return &uploads->turns[hash % TURN_COUNT];
}

void uploads_allow_blocking(const LakeHandle *lake, RowBody *body)
{
    body->expansion_limit =
        MIN_OF(lake->catalog->uploads->size_limit, SIZE_MAX / 2 / EXPANSION_FACTOR) * EXPANSION_FACTOR;
    body->duckdb = &lake->options->maintenance.duckdb;
    body->storage = lake->storage;
}

static bool refuse_write(const UploadFile *file, Error *error)
{
    error_fill(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", file->folder.path, strerror(errno));
    return error_hint(error, "make room there, or give another folder with --work-dir");
}

static void remove_file(WorkItem *item)
{
    UploadFile *file = CONTAINER_OF(item, UploadFile, removal);

    early_reading_free(file->early);
    if (file->descriptor >= 0)
        close(file->descriptor);
    duckdb_close_folder(&file->folder);
    budget_return(&file->uploads->space, file->size);
    arena_free(file->folder.arena);
}

bool catalog_open_upload(const CatalogSession *session, Upload *upload, UploadFile **file, Error *error)
{
    const LakeHandle *lake = session->lake;

    if (!destination_check_early(session, upload, error))
        return false;
    Arena *arena = arena_new();
    UploadFile *opened = ARENA_NEW(arena, UploadFile);

    if (!duckdb_open_folder(&lake->options->maintenance.duckdb, lake->storage, arena, &opened->folder, error)) {
        arena_free(arena);
        return false;
    }
    upload->path = duckdb_file_path(&opened->folder, "body");
    opened->uploads = session->catalog->uploads;
    opened->removal.run = remove_file;
    opened->descriptor = open(upload->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    *file = opened;
    if (opened->descriptor < 0)
        return refuse_write(opened, error);
    opened->early = early_reading_start(session, upload, opened);
    return true;
}

bool upload_file_append(UploadFile *file, Bytes bytes, Error *error)
{
    Uploads *uploads = file->uploads;

    if (bytes.size > uploads->size_limit - file->size) {
        error_fill(error, ERROR_TOO_LARGE, "the rows are larger than the limit of %zu bytes", uploads->size_limit);
        return error_hint(error, "split them into smaller requests, or raise --max-upload");
    }
    if (!work_space_take(&uploads->space, bytes.size, error))
        return false;
    file->size += bytes.size;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(file->descriptor, bytes.data + done, bytes.size - done);

        if (count < 0 && errno != EINTR)
            return refuse_write(file, error);
        done += (size_t)MAX_OF(count, 0);
    }
    if (file->early != NULL)
        early_reading_note(file->early, bytes, file->size);
    return true;
}

void upload_file_close(UploadFile *file)
{
    if (file != NULL)
        pool_submit(file->uploads->small_bodies, &file->removal);
}
