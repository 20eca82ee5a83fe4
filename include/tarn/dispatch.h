/*
 * What the front ends share: routing a request, admitting its caller, the limits on load, the audit log and the metrics
 * of routes. A front end is a Protocol, which is a table of routes and a form for errors.
 */
#ifndef TARN_DISPATCH_H
#define TARN_DISPATCH_H

#include "tarn/catalog.h"
#include "tarn/http.h"

typedef struct {
    size_t parser_memory_limit; /* for one request's JSON */
    size_t request_limit;       /* of those in progress */
    bool public_metrics;
    bool audits_reads;
    size_t slow_plan_millis;
    /* Without authentication, a request's Host must be loopback or one of these. */
    TextList allowed_hosts;
    bool allows_numeric_hosts;
} DispatchOptions;

typedef struct Protocol Protocol;
typedef struct Dispatcher Dispatcher;

/* `protocols` ends with NULL. The first takes the requests that no other claims. All must outlive the result. */
Dispatcher *dispatcher_new(Catalog *catalog, const DispatchOptions *options, const Protocol *const *protocols);
/* Call it once the HTTP server has stopped. */
void dispatcher_free(Dispatcher *dispatcher);
/* An HttpHandler whose context is the Dispatcher. */
void dispatch_request(void *dispatcher, HttpRequest *request);
/* For HttpOptions.identify_sender: the caller, if the request's credentials are known to be good. */
const char *dispatch_identify_sender(void *dispatcher, HttpRequest *request);
/* For HttpOptions.is_upload. */
bool dispatch_is_upload(void *dispatcher, Arena *arena, const HttpMessage *message);

/* Writes "METHOD /path/{template}" for each route, one to a line. */
void protocols_list_routes(const Protocol *const *protocols, Buffer *out);

#endif
