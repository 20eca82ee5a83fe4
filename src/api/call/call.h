/*
 * One request on its way through the API. dispatch.c makes a Call, has the catalog admit it, and runs its route's
 * handler. Every call ends in call_release, which counts it, writes its audit line and gives up its lake.
 */
#ifndef TARN_API_CALL_CALL_H
#define TARN_API_CALL_CALL_H

#include "api/server/metrics.h"
#include "tarn/api.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/memory.h"
#include "tarn/http/router.h"
#include "tarn/json.h"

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

/*
 * Answers the call, now or later, unless it returns false: then `call->error` is sent. It runs on the event loop, and
 * must not block, unless the request's body is large or its admission had to wait.
 */
typedef bool AsyncHandler(Call *call);
/* Runs on a pool, so it may make catalog calls that block. Writes the whole reply, or fails. */
typedef bool BlockingHandler(Call *call, JsonWriter *out);

typedef struct {
    HttpRoute http; /* its path may have {lake}, and at most one other parameter */
    AccessNeed need;
    /* Exactly one of these. The handler of a POST finds the body parsed. */
    AsyncHandler *start;
    BlockingHandler *blocking;
    bool writes; /* so it is audited, and a read-only lake refuses it */
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

struct Call {
    Api *api;
    HttpRequest *request;
    const Route *route;
    Arena *arena; /* the request's, which the session shares */
    CatalogSession session;
    const char *parameter; /* the path's, other than the lake */
    json_t *body;
    bool on_loop;        /* `start` runs on the event loop */
    size_t parser_bytes; /* taken from the Api's `parser_memory` */
    int64_t began;       /* on the monotonic clock */
    /* For the audit line. */
    const char *subject;
    int64_t snapshot;
    WorkItem item;
    Error error;
};

/* A query parameter, or NULL. */
const char *call_query(const Call *call, const char *name);
/* For a failed call whose arguments came from the query, where there is no body to point into. Always false. */
bool call_drop_error_pointer(Call *call);
/* Each of these ends the call. call_reply takes the contents of `body`. */
void call_reply(Call *call, int status, Buffer *body);
void call_fail(Call *call);
/* Logs the message of a failure that is the server's. call_fail does it. */
void call_log_failure(const Call *call);
/* Counts the call and gives back what it holds. The two above do it; a streamed reply does it when it closes. */
void call_release(Call *call, int status);

#endif
