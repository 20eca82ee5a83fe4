/* Creating the embedded cluster with initdb, choosing its version and user, and starting its server. */
#include "cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/log.h"

#define PROGRAM_FORMAT "/usr/lib/postgresql/%ld/bin/%s"
#define OLDEST_VERSION 14
#define NEWEST_VERSION 99
#define LOCK_WAIT_SECONDS 60
#define LOCK_POLL_MICROS 10000
#define WALK_DESCRIPTORS 16
#define LOG_TAIL_SIZE 600

static bool fail_on(const char *action, const char *path, Error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "cannot %s %s: %s", action, path, strerror(errno));
}

/* Reads the start of a file, or its end. An unreadable one reads as empty. */
static void read_text(int folder, const char *path, bool from_end, char *text, size_t capacity)
{
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t size = 0;

    if (file >= 0) {
        off_t start = from_end ? lseek(file, 0, SEEK_END) - (off_t)capacity + 1 : 0;

        size = pread(file, text, capacity - 1, MAX_OF(start, 0));
        close(file);
    }
    text[MAX_OF(size, 0)] = '\0';
}

void cluster_explain(const Cluster *cluster, const char *program, Error *error)
{
    char tail[LOG_TAIL_SIZE];

    read_text(AT_FDCWD, cluster->log, true, tail, sizeof tail);
    const char *first_end = strchr(tail, '\n');
    bool is_cut = strlen(tail) == sizeof tail - 1 && first_end != NULL;

    error_fill(error, ERROR_UNAVAILABLE, "%s failed on %s. %s ends:\n%s", program, cluster->folder, cluster->log,
               is_cut ? first_end + 1 : tail);
}

static bool lock_folder(const char *path, int *folder, Error *error)
{
    int64_t deadline = clock_monotonic_micros() + LOCK_WAIT_SECONDS * INT64_C(1000000);

    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return fail_on("open", path, error);
    while (flock(*folder, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_monotonic_micros() > deadline) {
            close(*folder);
            return error_set(error, ERROR_UNAVAILABLE, "processes of an earlier PostgreSQL still use %s", path);
        }
        clock_sleep_micros(LOCK_POLL_MICROS);
    }
    return true;
}

/* PostgreSQL refuses to run as root. */
static bool choose_user(Cluster *cluster, Error *error)
{
    struct stat status;

    cluster->user = geteuid();
    cluster->group = getegid();
    if (cluster->user != 0)
        return true;
    if (stat(cluster->folder, &status) == 0 && status.st_uid != 0) {
        cluster->user = status.st_uid;
        cluster->group = status.st_gid;
        return true;
    }
    const struct passwd *account = getpwnam("postgres");

    if (account == NULL)
        return error_set(error, ERROR_UNAVAILABLE, "as root, Tarn runs PostgreSQL as the user postgres; there is none");
    cluster->user = account->pw_uid;
    cluster->group = account->pw_gid;
    return true;
}

/* nftw's callbacks take no context. */
static const Cluster *new_owner;

static int change_owner(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    return lchown(path, new_owner->user, new_owner->group);
}

/* A folder that root has just made, or copied from a backup, belongs to root. */
static bool make_private(const Cluster *cluster, const char *path, Error *error)
{
    struct stat status;

    if (stat(path, &status) != 0 || chmod(path, 0700) != 0)
        return fail_on("take over", path, error);
    if (status.st_uid == cluster->user)
        return true;
    new_owner = cluster;
    int failed = nftw(path, change_owner, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH);

    new_owner = NULL;
    return failed == 0 || fail_on("change the owner of", path, error);
}

static int remove_below_top(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    return position->level == 0 ? 0 : remove(path);
}

static bool start_program(const Cluster *cluster, const char *const *arguments, int folder, int orphan_signal,
                          pid_t *pid, Error *error)
{
    Child child = {.arguments = arguments,
                   .folder = folder,
                   .orphan_signal = orphan_signal,
                   .log = cluster->log,
                   .changes_user = true,
                   .user = cluster->user,
                   .group = cluster->group};

    return child_start(&child, pid, error);
}

static bool run_initdb(const Cluster *cluster, const char *initdb, const char *incomplete, int folder, Error *error)
{
    const char *const arguments[] = {
        initdb, "--pgdata", CLUSTER_PATH, "--username",       CLUSTER_USER,        "--auth", "trust", "--encoding",
        "UTF8", "--locale", "C",          "--data-checksums", "--no-instructions", NULL};
    pid_t pid;

    if (nftw(incomplete, remove_below_top, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH) != 0)
        return fail_on("empty", incomplete, error);
    if (!make_private(cluster, incomplete, error) || !start_program(cluster, arguments, folder, SIGKILL, &pid, error))
        return false;
    if (child_wait(pid))
        return true;
    cluster_explain(cluster, "initdb", error);
    return false;
}

static bool sync_folder(const char *path, Error *error)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return fail_on("open", path, error);
    bool synced = fsync(folder) == 0 || fail_on("sync", path, error);

    close(folder);
    return synced;
}

/* The cluster gets its real name only when it is complete, so an interrupted attempt can be thrown away. */
static bool create(Arena *arena, const Cluster *cluster, const char *data_dir, long version, Error *error)
{
    const char *incomplete = arena_printf(arena, "%s.incomplete", cluster->folder);
    int folder;

    log_write(LOG_INFO, "creating a PostgreSQL %ld cluster in %s", version, cluster->folder);
    if (mkdir(incomplete, 0700) != 0 && errno != EEXIST)
        return fail_on("create", incomplete, error);
    if (!lock_folder(incomplete, &folder, error))
        return false;
    bool made = run_initdb(cluster, arena_printf(arena, PROGRAM_FORMAT, version, "initdb"), incomplete, folder, error);

    close(folder);
    return made && (rename(incomplete, cluster->folder) == 0 || fail_on("create", cluster->folder, error)) &&
           sync_folder(data_dir, error);
}

static bool is_installed(Arena *arena, long version)
{
    return access(arena_printf(arena, PROGRAM_FORMAT, version, "postgres"), X_OK) == 0;
}

/* A cluster needs the major version that made it; a new one gets the newest. */
static bool choose_version(Arena *arena, const Cluster *cluster, const char *recorded, long *version, Error *error)
{
    if (recorded[0] != '\0') {
        *version = strtol(recorded, NULL, 10);
        return is_installed(arena, *version) ||
               error_set(error, ERROR_UNAVAILABLE, "%s needs PostgreSQL %ld, which is not installed", cluster->folder,
                         *version);
    }
    for (*version = NEWEST_VERSION; *version >= OLDEST_VERSION; (*version)--) {
        if (is_installed(arena, *version))
            return true;
    }
    error_fill(error, ERROR_UNAVAILABLE, "--data-dir needs PostgreSQL %d or later under /usr/lib/postgresql",
               OLDEST_VERSION);
    return error_hint(error, "run apt-get install postgresql, or use --database");
}

bool cluster_prepare(Arena *arena, const char *data_dir, Cluster *cluster, Error *error)
{
    char recorded[16];
    long version;

    cluster->folder = arena_printf(arena, "%s/postgres", data_dir);
    cluster->log = arena_printf(arena, "%s/postgres.log", data_dir);
    if (access(cluster->folder, R_OK | W_OK | X_OK) != 0 && errno != ENOENT)
        return fail_on("use", cluster->folder, error);
    read_text(AT_FDCWD, arena_printf(arena, "%s/PG_VERSION", cluster->folder), false, recorded, sizeof recorded);
    if (!choose_version(arena, cluster, recorded, &version, error) || !choose_user(cluster, error))
        return false;
    cluster->server_program = arena_printf(arena, PROGRAM_FORMAT, version, "postgres");
    return recorded[0] != '\0' ? make_private(cluster, cluster->folder, error)
                               : create(arena, cluster, data_dir, version, error);
}

/*
 * PostgreSQL believes a lock file for as long as some process has its number, be that a zombie or an unrelated one.
 * With the folder locked, one that our own server wrote is certainly stale. That of a server started by hand is left
 * alone.
 */
static void remove_stale_lock_file(int folder, const char *name)
{
    char text[64];

    read_text(folder, name, false, text, sizeof text);
    if (strstr(text, "\n" CLUSTER_PATH "\n") != NULL)
        unlinkat(folder, name, 0);
}

bool cluster_start(const Cluster *cluster, pid_t *server, Error *error)
{
    const char *const arguments[] = {cluster->server_program,
                                     "-D",
                                     CLUSTER_PATH,
                                     "-k",
                                     CLUSTER_PATH,
                                     "-p",
                                     CLUSTER_PORT,
                                     "--listen_addresses=",
                                     "--unix_socket_permissions=0700",
                                     "--log_checkpoints=off",
                                     NULL};
    int folder;

    if (!lock_folder(cluster->folder, &folder, error))
        return false;
    remove_stale_lock_file(folder, "postmaster.pid");
    remove_stale_lock_file(folder, CLUSTER_SOCKET ".lock");
    bool started = start_program(cluster, arguments, folder, SIGINT, server, error);

    close(folder);
    return started;
}
