/* The connection that holds the leaders' locks of a database's lakes, and the lock under which a leader works. */
#include "tarn/db/leader.h"

#include <stdlib.h>

#include "db/ducklake/sql.h"
#include "db/pg/pool.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"

/* PostgreSQL 13 lacks this setting. NULL restores its default. */
#define SET_IDLE_TIMEOUT(value)                                                                                        \
    "CASE WHEN current_setting('idle_session_timeout', true) IS NOT NULL"                                              \
    " THEN set_config('idle_session_timeout', " value ", false) END"
/* It frees the locks of a process that is paused. The session's keepalives free those of a machine that is gone. */
#define LIMIT_IDLE_TIME SET_IDLE_TIMEOUT("'10min'")

struct LeaderLocks {
    pthread_mutex_t mutex;
    char *url;
    Database database; /* of no lake */
    DbConnection *db;
    int64_t connected_at; /* of the connection that `session` counts */
    int64_t session;
    /* A session gets a lock that it holds again, so this keeps two lakes of one catalog from both leading. */
    Arena *arena;
    IdList keys;
};

LeaderLocks *leader_locks_new(ConnectionPool *pool)
{
    LeaderLocks *locks = memory_alloc(sizeof(LeaderLocks));

    pthread_mutex_init(&locks->mutex, NULL);
    locks->database.pool = pool;
    locks->db = db_new(&locks->database);
    locks->arena = arena_new();
    return locks;
}

void leader_locks_free(LeaderLocks *locks)
{
    db_free(locks->db);
    arena_free(locks->arena);
    pthread_mutex_destroy(&locks->mutex);
    free(locks->url);
    free(locks);
}

/* After a failure it is not known which locks the session holds, so it ends. */
static bool flush(LeaderLocks *locks, Error *error)
{
    if (db_flush(locks->db, error))
        return true;
    db_disconnect(locks->db);
    return false;
}

void leader_locks_keep_alive(LeaderLocks *locks)
{
    pthread_mutex_lock(&locks->mutex);
    if (locks->db->connection != NULL) {
        db_execute(locks->db, "SELECT", NO_PARAMS);
        (void)flush(locks, &(Error){0});
    }
    pthread_mutex_unlock(&locks->mutex);
}

/* Advisory locks need no privilege, so the URL of any lake will do. The lake that asks has just connected with its. */
static bool connect_for(LeaderLocks *locks, const Database *lake, Error *error)
{
    if (!text_equal(locks->url, lake->url)) {
        free(locks->url);
        locks->database.url = locks->url = memory_copy_text(lake->url);
    }
    if (!db_ready(locks->db, error)) {
        db_disconnect(locks->db);
        return false;
    }
    if (locks->connected_at != locks->db->connected_at) {
        locks->connected_at = locks->db->connected_at;
        locks->session++;
        locks->keys.count = 0;
    }
    return true;
}

static int64_t *find_key(const LeaderLocks *locks, int64_t key)
{
    VECTOR_EACH (held, &locks->keys) {
        if (*held == key)
            return held;
    }
    return NULL;
}

static bool try_lock(LeaderLocks *locks, Leadership *leadership, Error *error)
{
    bool is_locked = false;

    if (leadership->session != 0)
        return leadership->session == locks->session ||
               error_set(error, ERROR_UNAVAILABLE, "the connection that held the leader's lock was lost");
    if (find_key(locks, leadership->key) != NULL)
        return true;
    db_queue(locks->db, "SELECT pg_try_advisory_lock(" LEADER_LOCK_CLASS ", $1), " LIMIT_IDLE_TIME,
             PARAMS(param_int(locks->db, leadership->key)), take_bool, &is_locked);
    if (!flush(locks, error))
        return false;
    if (is_locked) {
        *VECTOR_ADD(locks->arena, &locks->keys) = leadership->key;
        leadership->session = locks->session;
    }
    return true;
}

bool db_try_to_lead(DbConnection *db, Leadership *leadership, Error *error)
{
    LeaderLocks *locks = db->database->pool->leader_locks;

    if (leadership->session == 0)
        db_queue(db, "SELECT (" LAKE_KEY ")::bigint", NO_PARAMS, take_int, &leadership->key);
    if (!db_flush(db, error))
        return false;
    pthread_mutex_lock(&locks->mutex);
    bool tried = connect_for(locks, db->database, error) && try_lock(locks, leadership, error);

    pthread_mutex_unlock(&locks->mutex);
    return tried;
}

void db_resign(Database *database, Leadership *leadership)
{
    LeaderLocks *locks = database->pool->leader_locks;
    Error ignored;

    if (leadership->session == 0)
        return;
    pthread_mutex_lock(&locks->mutex);
    if (locks->db->connection != NULL && leadership->session == locks->session &&
        connect_for(locks, database, &ignored) && leadership->session == locks->session) {
        int64_t *held = find_key(locks, leadership->key);

        *held = locks->keys.items[--locks->keys.count]; // NOLINT(clang-analyzer-core.NullDereference): it is held
        db_execute(locks->db, "SELECT pg_advisory_unlock(" LEADER_LOCK_CLASS ", $1)",
                   PARAMS(param_int(locks->db, leadership->key)));
        (void)flush(locks, &ignored);
    }
    pthread_mutex_unlock(&locks->mutex);
    *leadership = (Leadership){0};
}

bool db_try_to_work(DbConnection *db, const Leadership *leadership, bool *works, Error *error)
{
    int64_t key = 0;

    db_queue(db, "SELECT (" LAKE_KEY ")::bigint", NO_PARAMS, take_int, &key);
    db_queue(db, "SELECT pg_try_advisory_lock(" WORKER_LOCK "), " LIMIT_IDLE_TIME, NO_PARAMS, take_bool, works);
    if (!db_flush(db, error))
        return false;
    return key == leadership->key || error_set(error, ERROR_UNAVAILABLE, "the catalog has been restored");
}

bool db_try_to_load(DbConnection *db, bool *loads, Error *error)
{
    db_queue(db, "SELECT pg_try_advisory_lock(" LOADER_LOCK "), " LIMIT_IDLE_TIME, NO_PARAMS, take_bool, loads);
    return db_flush(db, error);
}

bool db_stop_working(DbConnection *db, Error *error)
{
    db_rollback(db);
    db_execute(db, "SELECT pg_advisory_unlock_all(), " SET_IDLE_TIMEOUT("NULL"), NO_PARAMS);
    return db_flush(db, error);
}
