/* Finding the DuckDB program, and running it confined to a folder. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "folder.h"
#include "tarn/base/buffer.h"
#include "tarn/base/child.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"

#define POLL_MICROS 2000
#define MESSAGE_LIMIT 600

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool duckdb_find(const DuckdbOptions *options, Arena *arena, const char *purpose, const char **program, Error *error)
{
    char own[PATH_MAX] = "";
    const char *path = getenv("PATH");

    *program = options->program;
    if (*program != NULL) {
        if (is_program(*program))
            return true;
        error_fill(error, ERROR_UNSUPPORTED, "--duckdb names %s, which is no program", *program);
        return error_hint(error, "install the DuckDB command-line program, 1.5 or later, there");
    }
    (void)!readlink("/proc/self/exe", own, sizeof own - 1);
    char *folders = arena_printf(arena, "%s:%s", dirname(own), path == NULL ? "" : path);

    for (const char *folder; (folder = strsep(&folders, ":")) != NULL;) {
        *program = arena_printf(arena, "%s/duckdb", folder);
        if (folder[0] == '/' && is_program(*program))
            return true;
    }
    error_fill(error, ERROR_UNSUPPORTED, "%s need the DuckDB command-line program", purpose);
    return error_hint(
        error,
        "install duckdb 1.5 or later on the PATH, or name it with --duckdb; in a checkout, `make duckdb` does it");
}

static bool write_script(const DuckdbFolder *folder, const DuckdbScript *script, Error *error)
{
    Buffer sql = {0};

    buffer_printf(&sql,
                  "SET threads = %zu; SET preserve_insertion_order = false; SET memory_limit = '%zu bytes';\n"
                  "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;\n"
                  "SET enable_external_file_cache = false; SET temp_directory = 'spill'; SET allowed_directories = [",
                  MAX_OF(script->threads, 1), (size_t)((double)folder->options->memory * DUCKDB_MANAGED_SHARE));
    buffer_add_quoted(&sql, duckdb_file_path(folder, ""), '\'');
    buffer_add_text(&sql, "];\nSET enable_external_access = false;\n");
    if (script->settings != NULL)
        buffer_printf(&sql, "%s\n", script->settings);
    /* This locks the configuration, and unlike that setting also stops the shell's own commands. */
    buffer_add_text(&sql, ".safe_mode\n");
    buffer_add(&sql, script->sql.data, script->sql.size);
    bool written = duckdb_write_file(folder, SCRIPT_NAME, (Bytes){sql.data, sql.size}, error);

    buffer_free(&sql);
    return written;
}

static bool explain_failure(const DuckdbFolder *folder, int status, Error *error)
{
    FILE *log = fopen(duckdb_file_path(folder, "log"), "re");
    char line[MESSAGE_LIMIT] = "";

    if (log != NULL) {
        (void)!fgets(line, sizeof line, log);
        fclose(log);
    }
    line[strcspn(line, "\n")] = '\0';
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_INTERNAL, "DuckDB was ended by signal %d", WTERMSIG(status));
    error_fill(error, ERROR_INTERNAL, "DuckDB failed: %s", line);
    if (text_starts_with(line, "Out of Memory"))
        error_fill_hint(error, "raise --job-memory");
    return false;
}

/* The resident memory that no file backs, or 0 if it is unknown. */
static size_t measure_memory(pid_t pid)
{
    char text[128];

    (void)snprintf(text, sizeof text, "/proc/%d/statm", (int)pid);
    FILE *file = fopen(text, "re");

    if (file == NULL)
        return 0;
    char *rest = fgets(text, sizeof text, file) == NULL ? NULL : strchr(text, ' ');
    size_t resident = rest == NULL ? 0 : strtoul(rest, &rest, 10);
    size_t shared = rest == NULL ? 0 : strtoul(rest, NULL, 10);

    fclose(file);
    return (resident - MIN_OF(shared, resident)) * (size_t)sysconf(_SC_PAGESIZE);
}

static bool may_go_on(const DuckdbScript *script, pid_t pid, int64_t started_at, Error *error)
{
    if (script->memory_ceiling > 0 && measure_memory(pid) > script->memory_ceiling)
        return error_set(error, ERROR_TOO_LARGE, "DuckDB took more than the limit of %zu MiB of memory",
                         script->memory_ceiling / MEBIBYTE);
    if (script->timeout_seconds > 0 && (clock_monotonic_micros() - started_at) / 1000000 >= script->timeout_seconds)
        return error_set(error, ERROR_TOO_LARGE, "DuckDB ran past the limit of %" PRId64 " seconds",
                         script->timeout_seconds);
    return script->poll == NULL || script->poll(script->context, error);
}

bool duckdb_execute(const DuckdbFolder *folder, const DuckdbScript *script, Error *error)
{
    const char *const arguments[] = {script->program, "-no-init", "-batch", "-bail", NULL};
    Child child = {.arguments = arguments,
                   .folder = folder->descriptor,
                   .orphan_signal = SIGKILL,
                   .input = duckdb_file_path(folder, SCRIPT_NAME),
                   .log = duckdb_file_path(folder, "log"),
                   .directory = folder->path,
                   .niceness = script->niceness};
    int64_t started_at = clock_monotonic_micros();
    int status = -1;
    pid_t pid;

    (void)remove(child.input);
    (void)remove(child.log);
    if (!write_script(folder, script, error) || !child_start(&child, &pid, error))
        return false;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        clock_sleep_micros(POLL_MICROS);
        if (!may_go_on(script, pid, started_at, error)) {
            kill(pid, SIGKILL);
            (void)child_wait(pid);
            return false;
        }
    }
    return status == 0 || explain_failure(folder, status, error);
}
