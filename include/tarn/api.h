/*
 * Tarn's own HTTP protocol. It is a front end of the catalog: each handler decodes JSON into the model, calls the
 * catalog, and encodes what comes back.
 */
#ifndef TARN_API_H
#define TARN_API_H

#include "tarn/catalog.h"
#include "tarn/http.h"

typedef struct {
    size_t parser_memory_limit; /* for one request's JSON */
    size_t request_limit;       /* of those in progress */
    bool public_metrics;
    /* Without authentication, a request's Host must be loopback or one of these. */
    TextList allowed_hosts;
    bool allows_numeric_hosts;
} ApiOptions;

typedef struct Api Api;

/* `catalog` and `options` must outlive the result. */
Api *api_new(Catalog *catalog, const ApiOptions *options);
/* Call it once the HTTP server has stopped. */
void api_free(Api *api);
/* An HttpHandler whose context is the Api. */
void api_handle(void *api, HttpRequest *request);
/* For HttpOptions.identify_sender: the caller, if the request's credentials are known to be good. */
const char *api_identify_sender(void *api, HttpRequest *request);
/* Writes "METHOD /path/{template}" for each route, one to a line. */
void api_list_routes(Buffer *out);

#endif
