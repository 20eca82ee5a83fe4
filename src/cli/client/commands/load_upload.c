/* Uploading files to `POST rows`, one after another, and saying what became of each. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal/progress.h"
#include "job.h"
#include "load.h"
#include "tarn/base/text.h"

#define COPY_SIZE ((size_t)256 * 1024)
/* Unlike /tmp, it is on a disk. */
#define SPOOL_FOLDER "/var/tmp"

typedef struct {
    Remote *remote;
    const TextList *paths;
    bool creates;
    LoadTotals totals;
    JsonWriter *files, *bad_rows; /* two arrays, for --format json */
} UploadRun;

static const char *show_name(const char *path)
{
    return text_equal(path, STANDARD_INPUT) ? "standard input" : path;
}

/* The server knows the other formats by their first bytes. But CSV may begin like anything, and anything looks like
 * CSV. */
static const char *format_of(Arena *arena, const char *path)
{
    static const struct {
        const char *extension, *format;
    } FORMATS[] = {{".csv", "csv"},   {".tsv", "csv"},         {".ndjson", "ndjson"}, {".jsonl", "ndjson"},
                   {".json", "json"}, {".parquet", "parquet"}, {".arrow", "arrow"}};
    char *name = text_lower(arena, path);
    char *dot = strrchr(name, '.');

    if (text_equal(dot, ".gz")) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (text_equal(dot, FORMATS[i].extension))
            return FORMATS[i].format;
    }
    return NULL;
}

static bool copy_stream(Remote *remote, Arena *scratch, int input, FILE *spool, Error *error)
{
    char *data = arena_alloc(scratch, COPY_SIZE);
    int64_t total = 0;

    for (ssize_t size; (size = read(input, data, COPY_SIZE)) != 0; total += size) {
        if (interrupt_count() > 0)
            return remote_fail(remote, EXIT_INTERRUPTED, error, "interrupted");
        if (size < 0)
            return error_set(error, ERROR_INVALID_FILE, "cannot read it: %s", strerror(errno));
        if (fwrite(data, 1, (size_t)size, spool) != (size_t)size)
            break;
        if (!isatty(input) && progress_is_due())
            progress_draw(arena_printf(scratch, "%s read", terminal_size(scratch, total + size)));
    }
    return (fflush(spool) == 0 && !ferror(spool)) ||
           error_set(error, ERROR_UNAVAILABLE, "cannot keep a copy in TMPDIR: %s", strerror(errno));
}

static void close_file(void *file)
{
    fclose(file);
}

/* A pipe cannot be sent twice, and a slow one would run into the server's timeouts. So it goes to a file first. */
static bool spool_stream(Remote *remote, Arena *scratch, int *descriptor, Error *error)
{
    const char *folder = arguments_variable(scratch, "TMPDIR");
    char *path = arena_printf(scratch, "%s/tarn-load-XXXXXX", folder == NULL ? SPOOL_FOLDER : folder);
    int input = *descriptor;

    *descriptor = mkstemp(path);
    FILE *spool = *descriptor < 0 ? NULL : fdopen(*descriptor, "w");

    if (spool == NULL)
        return error_set(error, ERROR_UNAVAILABLE, "cannot keep a copy in TMPDIR: %s", strerror(errno));
    unlink(path);
    arena_on_free(scratch, close_file, spool);
    return copy_stream(remote, scratch, input, spool, error);
}

/* `*source` is the name by which the table remembers the file, as a job would. A stream has none. */
static bool open_upload(Remote *remote, Arena *scratch, const char *path, UploadFile *upload, const char **source,
                        Error *error)
{
    bool is_input = text_equal(path, STANDARD_INPUT);
    FILE *file = is_input ? stdin : fopen(path, "re");
    struct stat status;

    if (file != NULL && !is_input)
        arena_on_free(scratch, close_file, file);
    if (file == NULL || fstat(fileno(file), &status) != 0)
        return error_set(error, ERROR_INVALID_FILE, "cannot read it: %s", strerror(errno));
    *upload = (UploadFile){show_name(path), fileno(file)};
    *source = NULL;
    if (!S_ISREG(status.st_mode) || (is_input && lseek(upload->descriptor, 0, SEEK_CUR) != 0))
        return spool_stream(remote, scratch, &upload->descriptor, error);
    char *real = is_input ? NULL : realpath(path, NULL);

    if (real != NULL)
        *source =
            text_is_utf8(bytes_of(real)) ? arena_copy_text(scratch, real) : text_percent_encode(scratch, real, true);
    free(real);
    return true;
}

static bool send_file(UploadRun *run, Arena *scratch, const char *file, json_t **json, Error *error)
{
    Remote *remote = run->remote;
    const Invocation *invocation = remote->invocation;
    const char *path =
        arena_printf(scratch, "%s/rows", remote_path(remote, "tables", invocation_operand(invocation, 0)));
    const char *source;
    UploadFile upload;
    RemoteReply reply;

    remote->failure = EXIT_REFUSED;
    if (!open_upload(remote, scratch, file, &upload, &source, error))
        return false;
    path = remote_query_flags(remote, path, (READING_FLAGS & ~FLAG_BIT(FLAG_CREATE)) | COMMIT_FLAGS);
    if (invocation_text(invocation, FLAG_INPUT_FORMAT) == NULL)
        path = remote_query(remote, path, "format", format_of(scratch, file));
    path = remote_query(remote, path, "create", run->creates ? "true" : NULL);
    path = remote_query(remote, path, "source", source);
    if (source != NULL && !invocation_is_on(invocation, FLAG_RELOAD))
        path = remote_query(remote, path, "skip_loaded", "true");
    RemoteRequest request = {.method = "POST",
                             .path = path,
                             .upload = &upload,
                             .writes = true,
                             .key = remote_new_key(remote),
                             .arena = scratch};

    if (!remote_send(remote, &request, &reply, error))
        return false;
    *json = reply.json;
    return true;
}

static void write_file(const UploadRun *run, const char *path, const char *state, const json_t *reply)
{
    json_begin_object(run->files);
    json_write_member_text(run->files, "path", path);
    json_write_member_text(run->files, "state", state);
    if (reply != NULL) {
        json_write_member_int(run->files, "rows", member_count(reply, "row_count"));
        json_write_member_int(run->files, "snapshot", member_snapshot(reply));
    }
    json_end_object(run->files);
}

/* Each line is flushed, so that a log has it even if the command is killed. */
static void note_file(UploadRun *run, const char *path, const json_t *reply)
{
    Remote *remote = run->remote;
    bool is_skipped = member_count(reply, "files_skipped") > 0;

    write_file(run, path, is_skipped ? "skipped" : "loaded", is_skipped ? NULL : reply);
    MEMBER_EACH (row, reply, "bad_rows") {
        json_begin_object(run->bad_rows);
        json_write_member_text(run->bad_rows, "path", path);
        members_write_all(run->bad_rows, row);
        json_end_object(run->bad_rows);
    }
    run->totals.files_skipped += is_skipped;
    run->totals.files_read += !is_skipped;
    run->totals.rows += member_count(reply, "row_count");
    run->totals.bad_row_count += member_count(reply, "bad_row_count");
    if (!is_skipped)
        run->totals.snapshot = member_snapshot(reply);
    if (remote->prints_json)
        return;
    client_print_bad_rows(remote, reply, show_name(path));
    if (run->paths->count > 1 && is_skipped)
        terminal_line(stdout, "%s: skipped", show_name(path));
    else if (run->paths->count > 1)
        terminal_line(stdout, "%s: %s, at snapshot %" PRId64, show_name(path),
                      terminal_amount(remote->arena, member_count(reply, "row_count"), "row"), member_snapshot(reply));
    fflush(stdout);
}

static void note_failure(const UploadRun *run, size_t failed, Error *error)
{
    bool is_unknown = run->remote->failure == EXIT_UNKNOWN_OUTCOME;

    for (size_t i = failed; i < run->paths->count; i++) {
        const char *path = run->paths->items[i];
        const char *state = i > failed ? "not tried" : is_unknown ? "unknown" : "not loaded";

        write_file(run, path, state, NULL);
        if (!run->remote->prints_json && run->paths->count > 1)
            terminal_line(stdout, "%s: %s", show_name(path), state);
    }
    error_prefix_message(error, "%s%s", show_name(run->paths->items[failed]), is_unknown ? "" : " was not loaded");
}

static void print_json(const UploadRun *run)
{
    JsonWriter *out = output_new_json(run->remote->arena);

    json_begin_object(out);
    json_write_member_int(out, "rows", run->totals.rows);
    json_write_member_int(out, "files_read", run->totals.files_read);
    json_write_member_int(out, "files_skipped", run->totals.files_skipped);
    json_write_member_int(out, "bad_row_count", run->totals.bad_row_count);
    json_write_key(out, "bad_rows");
    json_write_raw(out, bytes_of(buffer_text(run->bad_rows->out)));
    json_write_key(out, "snapshot");
    if (run->totals.snapshot == NONE)
        json_write_null(out);
    else
        json_write_int(out, run->totals.snapshot);
    json_write_key(out, "files");
    json_write_raw(out, bytes_of(buffer_text(run->files->out)));
    json_end_object(out);
    terminal_json(bytes_of(buffer_text(out->out)));
}

bool load_upload_files(Remote *remote, const TextList *paths, bool is_new, Error *error)
{
    UploadRun run = {.remote = remote,
                     .paths = paths,
                     .creates = is_new,
                     .totals.snapshot = NONE,
                     .files = output_new_json(remote->arena),
                     .bad_rows = output_new_json(remote->arena)};
    bool is_sent = true;

    json_begin_array(run.files);
    json_begin_array(run.bad_rows);
    for (size_t i = 0; i < paths->count && is_sent; i++) {
        Arena *scratch = arena_new();
        json_t *reply;

        is_sent = send_file(&run, scratch, paths->items[i], &reply, error);
        if (is_sent)
            note_file(&run, paths->items[i], reply);
        else
            note_failure(&run, i, error);
        arena_free(scratch);
    }
    json_end_array(run.files);
    json_end_array(run.bad_rows);
    if (remote->prints_json)
        print_json(&run);
    else if (is_sent || run.totals.files_read > 0)
        load_print_totals(remote, &run.totals, is_new);
    if (!is_sent && is_new && run.totals.files_read > 0 && error->code == ERROR_SCHEMA_MISMATCH)
        terminal_line(stderr, "note: the first file decided the new table's columns; with --on-server, all files do");
    return is_sent;
}
