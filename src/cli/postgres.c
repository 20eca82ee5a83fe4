/* Locking the data folder, and the thread that restarts its PostgreSQL. */
#include "postgres.h"

#include <errno.h>
#include <fcntl.h>
#include <libpq-fe.h>
#include <limits.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/thread.h"

#define POLL_MICROS 10000
#define SHORTEST_PAUSE_MICROS INT64_C(50000)
#define LONGEST_PAUSE_MICROS INT64_C(5000000)
#define PLAIN_PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

struct Postgres {
    Arena *arena;
    Cluster cluster;
    const char *data_dir, *data_path, *connection_string;
    const char *socket_link; /* NULL if clients can name the cluster's folder itself */
    int lock;
    bool is_another_tarns;

    pthread_t supervisor;
    pthread_mutex_t mutex; /* held to signal or reap `server`, so that a reused number is never signalled */
    pid_t server;          /* 0 while there is none */
    atomic_bool stopping;
};

static bool make_folders(Arena *arena, const char *path, Error *error)
{
    for (const char *end = path; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char *folder = arena_copy_bytes(arena, (Bytes){path, (size_t)(end - path)});

        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set(error, ERROR_UNAVAILABLE, "cannot create %s: %s", folder, strerror(errno));
    }
    return true;
}

static bool claim_data_dir(Postgres *self, const char *data_dir, Error *error)
{
    char real[PATH_MAX];

    if (!make_folders(self->arena, arena_printf(self->arena, "%s/data", data_dir), error))
        return false;
    if (realpath(data_dir, real) == NULL)
        return error_set(error, ERROR_UNAVAILABLE, "cannot use %s: %s", data_dir, strerror(errno));
    self->data_dir = arena_copy_text(self->arena, real);
    self->data_path = arena_printf(self->arena, "%s/data/", real);
    self->lock = open(arena_printf(self->arena, "%s/tarn.lock", real), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (self->lock >= 0 && flock(self->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    self->is_another_tarns = errno == EWOULDBLOCK;
    if (self->is_another_tarns)
        return error_set(error, ERROR_UNAVAILABLE, "%s is already in use by another Tarn", real);
    return error_set(error, ERROR_UNAVAILABLE, "cannot lock %s/tarn.lock: %s", real, strerror(errno));
}

static bool make_link(Postgres *self, const char *link, Error *error)
{
    unlink(link);
    if (symlink(self->cluster.folder, link) != 0)
        return error_set(error, ERROR_UNAVAILABLE, "cannot create the link %s: %s", link, strerror(errno));
    self->socket_link = link;
    return true;
}

/* The socket lies in the cluster's private folder. If that has an awkward name, clients reach it through a link. */
static bool choose_address(Postgres *self, Error *error)
{
    const char *host = self->cluster.folder;
    size_t size = strlen(host);

    if (size + sizeof("/" CLUSTER_SOCKET) > sizeof((struct sockaddr_un){0}.sun_path) ||
        strspn(host, PLAIN_PATH_CHARACTERS) < size) {
        unsigned char digest[SHA256_DIGEST_LENGTH];
        uint64_t name;

        memcpy(&name, SHA256((const unsigned char *)host, size, digest), sizeof name);
        host = arena_printf(self->arena, "/tmp/tarn-%016" PRIx64, name);
        if (!self->is_another_tarns && !make_link(self, host, error))
            return false;
    }
    self->connection_string =
        arena_printf(self->arena, "host=%s port=" CLUSTER_PORT " dbname=postgres user=" CLUSTER_USER, host);
    return true;
}

/* Recovery takes as long as it takes, so there is no deadline while the server lives. */
static bool wait_until_ready(const Postgres *self, Error *error)
{
    for (;;) {
        PGPing answer = PQping(self->connection_string);

        if (waitpid(self->server, NULL, WNOHANG) != 0) {
            cluster_explain(&self->cluster, "PostgreSQL", error);
            return false;
        }
        if (answer == PQPING_OK || answer == PQPING_NO_ATTEMPT)
            return true;
        clock_sleep_micros(POLL_MICROS);
    }
}

static void wait_for_exit(Postgres *self)
{
    siginfo_t ending;

    while (waitid(P_PID, (id_t)self->server, &ending, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    pthread_mutex_lock(&self->mutex);
    child_wait(self->server);
    self->server = 0;
    pthread_mutex_unlock(&self->mutex);
}

static void restart(Postgres *self)
{
    Error error;
    pid_t server;

    if (!cluster_start(&self->cluster, &server, &error)) {
        log_write(LOG_ERROR, "%s", error.message);
        return;
    }
    pthread_mutex_lock(&self->mutex);
    self->server = server;
    if (self->stopping)
        kill(server, SIGINT);
    pthread_mutex_unlock(&self->mutex);
}

static void *supervise(void *argument)
{
    Postgres *self = argument;
    int64_t pause = 0;

    for (;;) {
        int64_t started = clock_monotonic_micros();

        if (self->server != 0)
            wait_for_exit(self);
        if (self->stopping)
            return NULL;
        log_write(LOG_WARNING, "PostgreSQL has stopped (see %s); starting it again", self->cluster.log);
        bool ran_long = clock_monotonic_micros() - started > LONGEST_PAUSE_MICROS;

        pause = ran_long ? 0 : MIN_OF(pause * 2 + SHORTEST_PAUSE_MICROS, LONGEST_PAUSE_MICROS);
        for (int64_t slept = 0; slept < pause && !self->stopping; slept += POLL_MICROS)
            clock_sleep_micros(POLL_MICROS);
        if (!self->stopping)
            restart(self);
    }
}

static void release(Postgres *self)
{
    if (self->socket_link != NULL)
        unlink(self->socket_link);
    if (self->lock >= 0)
        close(self->lock);
    pthread_mutex_destroy(&self->mutex);
    arena_free(self->arena);
}

static bool start(const char *data_dir, bool may_join, Postgres **postgres, Error *error)
{
    Arena *arena = arena_new();
    Postgres *self = ARENA_NEW(arena, Postgres);

    *self = (Postgres){.arena = arena, .lock = -1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    /* Inherited as ignored, it would make the kernel discard the exit status of initdb. */
    (void)signal(SIGCHLD, SIG_DFL);
    /* libpq lets these outweigh or spoil a connection string that names a socket. */
    unsetenv("PGHOSTADDR");
    unsetenv("PGSERVICE");
    bool is_claimed = claim_data_dir(self, data_dir, error);

    if (may_join && self->is_another_tarns) {
        self->cluster.folder = arena_printf(arena, "%s/postgres", self->data_dir);
        *postgres = self;
        return choose_address(self, error);
    }
    if (!is_claimed || !cluster_prepare(arena, self->data_dir, &self->cluster, error) || !choose_address(self, error) ||
        !cluster_start(&self->cluster, &self->server, error) || !wait_until_ready(self, error)) {
        release(self);
        return false;
    }
    thread_start(&self->supervisor, supervise, self);
    *postgres = self;
    return true;
}

bool postgres_start(const char *data_dir, Postgres **postgres, Error *error)
{
    return start(data_dir, false, postgres, error);
}

bool postgres_start_or_join(const char *data_dir, Postgres **postgres, Error *error)
{
    return start(data_dir, true, postgres, error);
}

bool postgres_was_joined(const Postgres *postgres)
{
    return postgres->is_another_tarns;
}

const char *postgres_connection_string(const Postgres *postgres)
{
    return postgres->connection_string;
}

const char *postgres_data_dir(const Postgres *postgres)
{
    return postgres->data_dir;
}

const char *postgres_data_path(const Postgres *postgres)
{
    return postgres->data_path;
}

void postgres_stop(Postgres *postgres)
{
    pthread_mutex_lock(&postgres->mutex);
    postgres->stopping = true;
    /* The fast shutdown: it ends other clients' sessions and writes a checkpoint. */
    if (postgres->server != 0)
        kill(postgres->server, SIGINT);
    pthread_mutex_unlock(&postgres->mutex);
    if (!postgres->is_another_tarns)
        pthread_join(postgres->supervisor, NULL);
    release(postgres);
}
