/* One request on its way through the API, and what its handlers share. */
#ifndef TARN_API_CALL_CALL_H
#define TARN_API_CALL_CALL_H

#include "api/server/metrics.h"
#include "tarn/api.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/memory.h"
#include "tarn/plan/feed.h"

#define JSON_CONTENT_TYPE "application/json"
/* An audit line's subject stops growing at this size. */
#define SUBJECT_LIMIT 2000

typedef struct {
    const LakeOptions *options;
    Database *database;
    Storage *storage;
    Planner *planner;
    Watcher *watcher;
    Committer *committer;    /* NULL if the lake is read-only */
    GrantCache *grant_cache; /* NULL without authentication */
    LakeContext context;
    Maintainer *maintainer; /* NULL if the lake is read-only */
    LakeMetrics metrics;
} Lake;

struct Api {
    const ApiOptions *options;
    Arena *arena;
    Pool *pool;
    Pool *control_pool;   /* so that readiness and the lake's admins need no worker */
    Pool *admission_pool; /* so that unauthenticated requests take no worker */
    Issuer *issuer;       /* may be NULL */
    Cache *cache;
    SharedBudget parser_memory; /* of all large bodies together */
    Lake *lakes;
    size_t lake_count;
    RouteMetrics *route_metrics; /* one for each route, and a last for requests that have none */
};

typedef struct Call Call;

/* Answers the call, now or later, unless it returns false: then `call->error` is sent. */
typedef bool AsyncHandler(Call *call);
/* Runs on the pool. With a lake in the path, `db` is in a read transaction. Writes the whole reply, or fails. */
typedef bool ReadHandler(Call *call, DbConnection *db, JsonWriter *out);
/* The same with a parsed body, if it is a POST, and outside any transaction. */
typedef ReadHandler ChangeHandler;

/* What a caller must have to reach a route at all. Its handler checks each schema and table that the request names. */
typedef enum {
    NEEDS_LAKE_ADMIN,
    NEEDS_LAKE_READ,
    NEEDS_SOME_ADMIN, /* on anything in the lake */
    NEEDS_SOME_WRITE,
    NEEDS_SOME_READ,
    NEEDS_IDENTITY,
    NEEDS_MONITOR, /* an identity, as last known, unless the metrics are public */
    NEEDS_NOTHING,
} Need;

typedef struct {
    const char *method;
    const char *path;       /* with {lake}, and at most one other parameter */
    const char *parameters; /* of the query, separated by blanks */
    Need need;
    /* Exactly one of these. A POST's `start` gets the parsed body, on the loop if that is small and else on the pool.
     */
    AsyncHandler *start;
    ReadHandler *read;
    ChangeHandler *change;
    bool writes;
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

struct Call {
    Api *api;
    HttpRequest *request;
    Arena *arena;
    const Route *route;
    const char *lake_name; /* as the path spells it */
    Lake *lake;
    Caller caller;
    const Rights *rights;  /* in that lake; NULL without authentication */
    bool *sees_lake;       /* for a route without a lake: one for each; NULL if all are seen */
    const char *parameter; /* the path's, other than the lake */
    json_t *body;
    bool on_loop; /* while `start` runs */
    size_t parser_bytes;
    int64_t began; /* on the monotonic clock */
    /* For the audit line. */
    const char *subject;
    int64_t snapshot;
    WorkItem item;
    Error error;
};

/* A query parameter, or NULL. */
const char *call_query(const Call *call, const char *name);
/* Empty without authentication. */
const char *call_caller_name(const Call *call);
bool call_sees_lake(const Call *call, const Lake *lake);
/* Has a worker run a job, within the caller's share of the workers. */
void call_submit(const Call *call, WorkItem *item);
/* Each of these ends the call. call_reply takes the contents of `body`. */
void call_reply(Call *call, int status, Buffer *body);
void call_fail(Call *call);
/* Logs the message of a failure that is the server's. call_fail does it. */
void call_log_failure(const Call *call);
/* Counts the call and gives back what it holds. The two above do it; a streamed reply does it when it closes. */
void call_release(Call *call, int status);

#endif
