/* Starting a job, waiting for it, and showing what it did. */
#ifndef TARN_CLI_CLIENT_COMMANDS_JOB_H
#define TARN_CLI_CLIENT_COMMANDS_JOB_H

#include "cli/client/output.h"

/* job.c. Begins the body of `POST jobs`. `table` may be NULL. */
JsonWriter *client_begin_job(const Remote *remote, const char *type, const char *table);
bool client_queue_job(Remote *remote, JsonWriter *body, json_t **job, Error *error);
/* Replaces `*job` until it has ended. If it fails to, the error says that the job goes on. */
bool client_await_job(Remote *remote, json_t **job, Error *error);
/* Fails if a job that has ended was not done, or found damage. */
bool client_judge_job(Remote *remote, const json_t *job, Error *error);
/* For --no-wait. Returns true. */
bool client_print_job_id(const Remote *remote, const json_t *job);

/* job_report.c */
/* The table that a job is on, with what has become of it, or "the lake". */
const char *client_job_scope(Arena *arena, const json_t *job);
void client_print_job(const Remote *remote, const json_t *job);
/* One of a result's lists of reasons, such as `skipped`. */
void client_print_reasons(const json_t *result, const char *key, const char *heading);
/* `path` is the file's name if the rows do not have it. */
void client_print_bad_rows(const Remote *remote, const json_t *result, const char *path);

/* job_start.c. What a job that removes something is to do. */
typedef struct {
    const char *type, *table;
    int64_t table_id;       /* NONE until a preview has shown the table */
    const char *older_than; /* NULL for the lake's default */
    int64_t max_removals;   /* or NONE */
    bool purge;
    int64_t shown_files; /* out: how many the preview said would be removed */
} RemovingJob;

/* A RemovalPreview, from a dry run. It fixes the table's id, and the moment that an age stands for. */
bool client_preview_job(Remote *remote, void *removing_job, TextList *lines, Error *error);

#endif
