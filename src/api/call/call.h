/* One request on its way through the API, and what its handlers share. */
#ifndef TARN_API_CALL_CALL_H
#define TARN_API_CALL_CALL_H

#include "api/server/metrics.h"
#include "tarn/api.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/memory.h"
#include <catalog/lake.h> /* goes away with ReadHandler */

#define JSON_CONTENT_TYPE "application/json"
/* An audit line's subject stops growing at this size. */
#define SUBJECT_LIMIT 2000

struct Api {
    Catalog *catalog;
    const ApiOptions *options;
    SharedBudget parser_memory;  /* of all large bodies together */
    RouteMetrics *route_metrics; /* one for each route, and a last for requests that have none */
};

typedef struct Call Call;

/* Answers the call, now or later, unless it returns false: then `call->error` is sent. */
typedef bool AsyncHandler(Call *call);
/* Runs on a pool, so it may make catalog calls that block. Writes the whole reply, or fails. */
typedef bool BlockingHandler(Call *call, JsonWriter *out);
/* Runs on the pool. With a lake in the path, `db` is in a read transaction. Writes the whole reply, or fails. */
typedef bool ReadHandler(Call *call, DbConnection *db, JsonWriter *out);
/* The same with a parsed body, if it is a POST, and outside any transaction. */
typedef ReadHandler ChangeHandler;

typedef struct {
    const char *method;
    const char *path;       /* with {lake}, and at most one other parameter */
    const char *parameters; /* of the query, separated by blanks */
    AccessNeed need;
    /* Exactly one of these. A POST's `start` gets the parsed body, on the loop if that is small and else on the pool.
     */
    AsyncHandler *start;
    BlockingHandler *blocking;
    ReadHandler *read;
    ChangeHandler *change;
    bool writes;
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

struct Call {
    Api *api;
    HttpRequest *request;
    const Route *route;
    union {
        CatalogSession session;
        /* Aliases that go away: use `session` for all but `arena`. */
        struct {
            Catalog *catalog;
            Arena *arena;
            AdmissionRequest admission;
            LakeHandle *lake;
            LakeHandles visible_lakes;
            Caller caller;
            const Rights *rights;
        };
    };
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
