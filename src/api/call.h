/* One request on its way through the API, and what its handlers share. */
#ifndef TARN_API_CALL_H
#define TARN_API_CALL_H

#include "metrics.h"
#include "tarn/api.h"
#include "tarn/feed.h"

#define JSON_CONTENT_TYPE "application/json"

typedef struct {
    const LakeOptions *options;
    Database *database;
    Storage *storage;
    Planner *planner;
    Watcher *watcher;
    Committer *committer; /* NULL if the lake is read-only */
    LakeMetrics metrics;
} Lake;

struct Api {
    const ApiOptions *options;
    Pool *pool;
    Cache *cache;
    Budget parser_memory; /* of all large bodies together */
    Lake *lakes;
    size_t lake_count;
    RouteMetrics *route_metrics; /* one for each route, and a last for requests that have none */
};

typedef struct Call Call;

/* Answers the call, now or later, unless it returns false: then `call->error` is sent. */
typedef bool Starter(Call *call);
/* Runs on the pool. With a lake in the path, `store` is in a read transaction. Writes the whole reply, or fails. */
typedef bool Reader(Call *call, Store *store, JsonWriter *out);

typedef struct {
    const char *method;
    const char *path;       /* with {lake}, and at most one other parameter */
    const char *parameters; /* of the query, separated by blanks */
    /* Exactly one of these. A POST's `start` gets the parsed body, on the loop if that is small and else on the pool.
     */
    Starter *start;
    Reader *read;
    bool writes;
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

struct Call {
    Api *api;
    HttpRequest *request;
    Arena *arena;
    const Route *route;
    Lake *lake;
    const char *parameter; /* the path's, other than the lake */
    json_t *body;
    bool on_loop; /* while `start` runs */
    size_t parser_bytes;
    int64_t began; /* on the monotonic clock */
    Job job;
    Error error;
};

/* A query parameter, or NULL. */
const char *call_query(const Call *call, const char *name);
/* Each of these ends the call. call_reply takes the contents of `body`. */
void call_reply(Call *call, int status, Buffer *body);
void call_fail(Call *call);
/* Counts the call and gives back what it holds. The two above do it; a streamed reply does it when it closes. */
void call_release(Call *call, int status);

#endif
