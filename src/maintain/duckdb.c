#include "duckdb.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "script.h"
#include "tarn/child.h"

#define FOLDER_PREFIX "tarn-task-"
#define NICENESS 10
#define POLL_MICROS 5000
#define OPEN_FOLDER_LIMIT 8
#define MESSAGE_LIMIT 600
/* A new folder is locked within this time. */
#define UNLOCKED_SECONDS 2

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool duckdb_find(const MaintenanceOptions *options, Arena *arena, const char **program, Error *error)
{
    char own[PATH_MAX] = "";
    const char *path = getenv("PATH");

    *program = options->duckdb;
    if (*program != NULL)
        return is_program(*program) ||
               error_set(error, ERROR_UNSUPPORTED, "--duckdb names %s, which is no program", *program) ||
               error_hint(error, "install the DuckDB command-line program, 1.5 or later, there");
    (void)!readlink("/proc/self/exe", own, sizeof own - 1);
    char *folders = arena_printf(arena, "%s:%s", dirname(own), path == NULL ? "" : path);

    for (const char *folder; (folder = strsep(&folders, ":")) != NULL;) {
        *program = arena_printf(arena, "%s/duckdb", folder);
        if (folder[0] == '/' && is_program(*program))
            return true;
    }
    error_fill(error, ERROR_UNSUPPORTED, "flush and compaction need the DuckDB command-line program");
    return error_hint(
        error,
        "install duckdb 1.5 or later on the PATH, or name it with --duckdb; in a checkout, `make duckdb` does it");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

static void remove_folder(const char *folder)
{
    (void)nftw(folder, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* The lock is held by the Tarn that made the folder, and by its child. -1 if it is taken. */
static int lock_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

void duckdb_remove_abandoned_folders(const MaintenanceOptions *options)
{
    char pattern[PATH_MAX];
    glob_t found;

    (void)snprintf(pattern, sizeof pattern, "%s/" FOLDER_PREFIX "??????", options->work_dir);
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        struct stat status;
        char script[PATH_MAX];

        (void)snprintf(script, sizeof script, "%s/task.sql", folder);
        if (lstat(folder, &status) != 0 || status.st_uid != geteuid() ||
            (access(script, F_OK) != 0 && time(NULL) - status.st_mtime < UNLOCKED_SECONDS))
            continue;
        int descriptor = lock_folder(folder);

        if (descriptor < 0)
            continue;
        remove_folder(folder);
        close(descriptor);
    }
    globfree(&found);
}

typedef struct {
    Run *run;
    const Task *task;
    const char *folder;
    int descriptor;
    const Storage *storage; /* of the folder alone */
} Workshop;

static const char *place_of(const Workshop *workshop, const char *name)
{
    return arena_printf(workshop->task->arena, "%s/%s", workshop->folder, name);
}

static bool write_file(const Workshop *workshop, const char *name, const Buffer *contents, Error *error)
{
    FILE *file = fopen(place_of(workshop, name), "wxe");
    bool written = file != NULL && (contents->size == 0 || fwrite(contents->data, contents->size, 1, file) == 1);

    written = (file == NULL || fclose(file) == 0) && written;
    return written || error_set(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", workshop->folder, strerror(errno));
}

static bool prepare(const Workshop *workshop, Error *error)
{
    const Site *site = workshop->run->site;
    const Task *task = workshop->task;
    Script script = script_write(task, workshop->folder, site->options->job_memory);
    bool prepared = write_file(workshop, "task.sql", &script.sql, error);

    VECTOR_EACH (input, &script.inputs)
        prepared = prepared && write_file(workshop, input->name, &input->contents, error);
    script_free(&script);
    VECTOR_EACH (source, &task->sources) {
        const char *copy = place_of(workshop, arena_printf(task->arena, "%td.parquet", source - task->sources.items));

        prepared =
            prepared &&
            (!site->distrusts_writers ||
             storage_check_own_file(site->storage, task->arena, task->table.version->path, source->path, error)) &&
            storage_copy(site->storage, source->path, workshop->storage, copy, true, error) &&
            run_save(workshop->run, error);
    }
    return prepared;
}

static bool explain_failure(const Workshop *workshop, int status, Error *error)
{
    FILE *log = fopen(place_of(workshop, "log"), "re");
    char line[MESSAGE_LIMIT] = "";

    if (log != NULL) {
        (void)!fgets(line, sizeof line, log);
        fclose(log);
    }
    line[strcspn(line, "\n")] = '\0';
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_INTERNAL, "DuckDB was ended by signal %d", WTERMSIG(status));
    error_fill(error, ERROR_INTERNAL, "DuckDB failed: %s", line);
    return text_starts_with(line, "Out of Memory") && error_hint(error, "raise --job-memory");
}

static bool execute(const Workshop *workshop, const char *program, Error *error)
{
    const char *const arguments[] = {program, "-no-init", "-batch", "-bail", NULL};
    Child child = {
        arguments,        workshop->descriptor, SIGKILL, place_of(workshop, "task.sql"), place_of(workshop, "log"),
        workshop->folder, .niceness = NICENESS};
    int status = -1;
    pid_t pid;

    if (!child_start(&child, &pid, error))
        return false;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        clock_sleep_micros(POLL_MICROS);
        if (!run_save(workshop->run, error)) {
            kill(pid, SIGKILL);
            (void)child_wait(pid);
            return false;
        }
    }
    return status == 0 || explain_failure(workshop, status, error);
}

static bool deliver(const Workshop *workshop, Error *error)
{
    const Site *site = workshop->run->site;
    const Task *task = workshop->task;

    VECTOR_EACH (output, &task->rewrite.outputs) {
        const char *made =
            place_of(workshop, arena_printf(task->arena, "out-%td.parquet", output - task->rewrite.outputs.items));
        const char *path = task_output_path(task, output);

        if ((site->distrusts_writers &&
             !storage_check_own_file(site->storage, task->arena, task->table.version->path, path, error)) ||
            !storage_copy(workshop->storage, made, site->storage, path, false, error))
            return false;
    }
    return true;
}

bool duckdb_run(Run *run, const char *program, const Task *task, Error *error)
{
    const char *work_dir = run->site->options->work_dir;
    char *folder = arena_printf(task->arena, "%s/" FOLDER_PREFIX "XXXXXX", storage_identify(task->arena, work_dir));

    if (task->rewrite.outputs.count == 0)
        return true;
    if (mkdtemp(folder) == NULL)
        return error_set(error, ERROR_UNAVAILABLE, "cannot make a folder in %s: %s", work_dir, strerror(errno)) ||
               error_hint(error, "give another with --work-dir");
    Workshop workshop = {run, task, folder, lock_folder(folder),
                         storage_narrow(run->site->storage, task->arena, folder)};
    bool done = (workshop.descriptor >= 0 || error_set(error, ERROR_UNAVAILABLE, "cannot lock %s", folder)) &&
                prepare(&workshop, error) && execute(&workshop, program, error) && deliver(&workshop, error);

    remove_folder(folder);
    if (workshop.descriptor >= 0)
        close(workshop.descriptor);
    return done;
}
