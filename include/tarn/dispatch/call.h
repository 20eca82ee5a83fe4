/*
 * One request on its way through a protocol. dispatch.c makes a Call, has the catalog admit it, and runs its route's
 * handler. Every call ends in call_release, which counts it, writes its audit line and gives up its lake.
 */
#ifndef TARN_DISPATCH_CALL_H
#define TARN_DISPATCH_CALL_H

#include "tarn/base/json_writer.h"
#include "tarn/base/memory.h"
#include "tarn/base/metrics.h"
#include "tarn/dispatch.h"
#include "tarn/http/router.h"
#include "tarn/json.h"

#define JSON_CONTENT_TYPE "application/json"
/* An audit line's subject stops growing at this size. */
#define SUBJECT_LIMIT 2000
#define PLAN_LOG_SLOTS 256

typedef struct {
    const HttpRoute *route;
    Histogram duration;
    Counter successes, refusals, failures; /* below 400, 4xx and 5xx */
} RouteMetrics;

struct Dispatcher {
    Arena *arena;
    Catalog *catalog;
    const DispatchOptions *options;
    const Protocol *const *protocols;
    SharedBudget parser_memory;         /* of all large bodies together */
    VECTOR(RouteMetrics) route_metrics; /* one for each route, and a last for requests that have none */
    /* When a table's plans may next be logged, on the monotonic clock. Tables share slots, which bounds the log. */
    _Atomic int64_t next_slow_line[PLAN_LOG_SLOTS], next_unpruned_line[PLAN_LOG_SLOTS];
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
    HttpRoute http; /* its path may have {lake} */
    AccessNeed need;
    /* Exactly one of these. The handler of a POST finds the body parsed. */
    AsyncHandler *start;
    BlockingHandler *blocking;
    bool takes_upload; /* its body is not parsed, and may come in pieces */
    bool writes;       /* so it is audited, and a read-only lake refuses it */
} Route;

struct Protocol {
    const char *first_segment; /* of the paths that it claims */
    const Route *routes;
    size_t route_count;
    const char *routes_hint, *lakes_hint; /* for a route or a lake that does not exist */
    bool ignores_unknown_parameters;
    bool reads_plus_as_space; /* in the path too */
    bool reads_wide_integers; /* in a body, those past 64 bits become strings */
    /* Writes the error's document, and returns its status. */
    int (*write_error)(JsonWriter *out, const Error *error);
};

struct Call {
    Dispatcher *dispatcher;
    const Protocol *protocol;
    HttpRequest *request;
    const Route *route;
    Arena *arena; /* the request's, which the session shares */
    CatalogSession session;
    HttpParameters captures; /* the path's segments in braces */
    const char *parameter;   /* the last of those, other than the lake */
    json_t *body;
    bool on_loop;        /* `start` runs on the event loop */
    size_t parser_bytes; /* taken from the dispatcher's `parser_memory` */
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
/*
 * With --audit-reads, logs that the caller is given a table's rows, its files or access to them. Call it for each
 * table, from any thread, once the rights are checked and before the reply. The id and the snapshot may be NONE. A
 * route that answers through a StreamedReply need not call it.
 */
void call_audit_read(const Call *call, const char *table, int64_t table_id, int64_t snapshot);
/* Each of these ends the call. call_reply takes the contents of `body`. */
void call_reply(Call *call, int status, Buffer *body);
void call_fail(Call *call);
/* Logs the message of a failure that is the server's. call_fail does it. */
void call_log_failure(const Call *call);
/* Counts the call and gives back what it holds. The two above do it; a streamed reply does it when it closes. */
void call_release(Call *call, int status);

#endif
